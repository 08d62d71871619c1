add_library(gadc_decisions STATIC decisions.c)
target_link_libraries(gadc_decisions PUBLIC gadc_settings gadc_ir gadc_diagnostics)

add_library(gadc_pipeline STATIC pipeline.c)
target_link_libraries(gadc_pipeline PUBLIC gadc_cuda gadc_entry gadc_parallel gadc_probes)
