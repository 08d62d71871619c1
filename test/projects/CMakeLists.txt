gadc_python_tests(projects)
