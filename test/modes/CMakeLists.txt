gadc_python_tests(modes)
