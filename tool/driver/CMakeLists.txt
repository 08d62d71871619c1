find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(gadc_driver STATIC ${sources})
target_link_libraries(gadc_driver PUBLIC gadc_settings gadc_ir gadc_diagnostics Threads::Threads)
gadc_embed(gadc_driver help_files "${CMAKE_CURRENT_SOURCE_DIR}/help.txt")

# Relative paths let the installed tree move.
file(RELATIVE_PATH headers "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(gadc_driver PRIVATE "GADC_INSTALLED_HEADERS=\"${headers}\""
                                               "GADC_INSTALLED_LIBRARIES=\"${libraries}\"")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/gad-runtime")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/runtime/include" "${PROJECT_BINARY_DIR}/gad-runtime/include"
     SYMBOLIC)

if(TARGET gadc_frontend AND TARGET gadc_emit AND TARGET gadc_pipeline)
  target_link_libraries(gadc_driver PUBLIC gadc_frontend gadc_pipeline gadc_emit)
  add_executable(gadc main.c)
  target_link_libraries(gadc PRIVATE gadc_driver)
  set_target_properties(gadc PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}>")
endif()
