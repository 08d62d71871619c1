gadc_python_tests(passes)
