gadc_unit_test(diagnostics_render_test render_test.c gadc_diagnostics)
gadc_python_tests(diagnostics)
add_test(NAME diagnostics/page
         COMMAND "${GAD_PYTHON}" "${PROJECT_SOURCE_DIR}/scripts/make-remarks-page" --check)
