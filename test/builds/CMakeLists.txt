if(GAD_INSTALL)
  gadc_python_tests(builds)
endif()
