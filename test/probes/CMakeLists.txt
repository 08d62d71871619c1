gadc_python_tests(probes)
