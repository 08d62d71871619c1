gadc_python_tests(fuzz)
