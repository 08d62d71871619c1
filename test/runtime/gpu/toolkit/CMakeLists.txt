enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

# Without a GPU this still shows that everything compiles and links, and then skips.
add_executable(runtime_gpu_real ../device_test.cu)
set_target_properties(runtime_gpu_real PROPERTIES CUDA_STANDARD 17)
target_link_libraries(runtime_gpu_real PRIVATE gad_test_support gad::cuda)
add_test(NAME runtime_gpu_real COMMAND runtime_gpu_real)
set_tests_properties(runtime_gpu_real PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
