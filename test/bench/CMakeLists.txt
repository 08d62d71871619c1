gadc_python_tests(bench)
