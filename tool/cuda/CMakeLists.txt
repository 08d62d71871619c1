gadc_component(cuda gadc_entry gadc_simplify gadc_emit)
gadc_embed(gadc_cuda cuda_support_files "${CMAKE_CURRENT_SOURCE_DIR}/support/*.cu")
