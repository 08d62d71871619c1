gadc_python_tests(remarks)
