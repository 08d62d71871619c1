add_library(gadc_decisions STATIC decisions.c)
target_link_libraries(gadc_decisions PUBLIC gadc_settings gadc_ir gadc_diagnostics)

# In the build tree, gadc finds the runtime through these links.
set(staged "${PROJECT_BINARY_DIR}/gad-runtime")
file(MAKE_DIRECTORY "${staged}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/runtime/include" "${staged}/include" SYMBOLIC)

add_executable(gadc main.c)
add_executable(gad::gadc ALIAS gadc)
target_link_libraries(gadc PRIVATE gadc_run)
add_dependencies(gadc gad)
add_custom_command(TARGET gadc POST_BUILD VERBATIM COMMAND "${CMAKE_COMMAND}" -E create_symlink
                   "$<TARGET_FILE:gad>" "${staged}/libgad.a")
set_target_properties(gadc PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}>")
