find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c flags/*.c run/*.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(gadc_driver STATIC ${sources})
target_link_libraries(gadc_driver PUBLIC gadc_frontend gadc_pipeline gadc_emit Threads::Threads)
gadc_embed(gadc_driver help_files "${CMAKE_CURRENT_SOURCE_DIR}/help.txt")
gadc_embed(gadc_driver runner_files "${CMAKE_CURRENT_SOURCE_DIR}/runner/*.[ch]")
set(emulation "${PROJECT_SOURCE_DIR}/runtime/gpu/emulation")
gadc_embed(gadc_driver emulation_files "${emulation}/include/cuda_runtime.h;${emulation}/src/*")
target_link_libraries(gadc_driver PUBLIC gadc_cuda ${CMAKE_DL_LIBS})

# gadc compiles these as it runs. They are built here too, for the warnings and the linter.
if(GAD_BUILD_TESTS)
  add_library(gadc_runner OBJECT runner/minimizer.c runner/server.c)
  target_link_libraries(gadc_runner PRIVATE gadc_settings gad)
endif()

# Relative paths let the installed tree move.
file(RELATIVE_PATH headers "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(gadc_driver PRIVATE
  "GADC_INSTALLED_HEADERS=\"${headers}\""
  "GADC_INSTALLED_LIBRARIES=\"${libraries}\""
  "GADC_RUNTIME_LINK_FLAGS=\"'${gad_lapacke_LIBRARY}' '${gad_blas_LIBRARY}'\"")

# In the build tree, gadc finds the runtime through these links.
set(staged "${PROJECT_BINARY_DIR}/gad-runtime")
file(MAKE_DIRECTORY "${staged}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/runtime/include" "${staged}/include" SYMBOLIC)

add_executable(gadc main.c)
add_executable(gad::gadc ALIAS gadc)
target_link_libraries(gadc PRIVATE gadc_driver)
add_dependencies(gadc gad)
add_custom_command(TARGET gadc POST_BUILD VERBATIM COMMAND "${CMAKE_COMMAND}" -E create_symlink
                   "$<TARGET_FILE:gad>" "${staged}/libgad.a")
set_target_properties(gadc PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}>")
