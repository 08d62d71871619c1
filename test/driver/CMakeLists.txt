gadc_unit_test(driver_slope_test slope_test.c gadc_run)
gadc_python_tests(driver)

# The same compiler, but it makes a wrong decision where GADC_FAULT=analysis:line says. Its own copy
# of this file is linked ahead of the library's.
add_executable(gadc_faulty ../../tool/main.c ../../tool/decisions.c)
target_compile_definitions(gadc_faulty PRIVATE GADC_FAULT_INJECTION)
target_link_libraries(gadc_faulty PRIVATE gadc_run)
set_target_properties(gadc_faulty PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
