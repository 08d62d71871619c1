gadc_component(cuda gadc_entry gadc_parallel gadc_emit)
gadc_embed(gadc_cuda cuda_support_files "${CMAKE_CURRENT_SOURCE_DIR}/support/*.cu")
