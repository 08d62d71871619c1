gadc_python_tests(numbers)
