gadc_python_tests(docs)
