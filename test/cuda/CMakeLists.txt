if(TARGET gad::cuda_emulation)
  gadc_python_tests(cuda)
  set_tests_properties(cuda/toolkit PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped")
endif()
