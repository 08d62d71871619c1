gadc_python_tests(speed)
