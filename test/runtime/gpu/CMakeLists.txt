enable_language(CXX)

foreach(name device emulation)
  set_source_files_properties(${name}_test.cu PROPERTIES LANGUAGE CXX)
  add_executable(runtime_gpu_${name} ${name}_test.cu)
  gad_compile_strictly(runtime_gpu_${name})
  target_link_libraries(runtime_gpu_${name} PRIVATE gad_test_support gad::cuda_emulated)
  add_test(NAME runtime_gpu_${name} COMMAND runtime_gpu_${name})
  set_tests_properties(runtime_gpu_${name} PROPERTIES ENVIRONMENT OPENBLAS_NUM_THREADS=1 TIMEOUT 300)
endforeach()

# A source file has one language per folder, so the build with nvcc has its own.
if(TARGET gad::cuda)
  add_subdirectory(toolkit)
endif()
