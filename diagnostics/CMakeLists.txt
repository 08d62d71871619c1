gadc_require_library(Jansson HEADER jansson.h LIBRARY jansson PACKAGE libjansson-dev)
gadc_component(diagnostics gadc::Jansson)
gadc_embed(gadc_diagnostics catalogue_files "${CMAKE_CURRENT_SOURCE_DIR}/catalogue/GAD*.md")
target_compile_definitions(gadc_diagnostics PUBLIC "GADC_VERSION=\"${PROJECT_VERSION}\"")
