# Tests that lower small programs and look at the IR or the errors. What the IR computes is tested
# by the cases in test/cases/frontend/.
add_library(frontend_fixture STATIC fixture.c)
target_link_libraries(frontend_fixture PUBLIC gadc_frontend gadc::cmocka)

foreach(name flow program pragmas refusals)
  gadc_unit_test(test_frontend_${name} test_${name}.c frontend_fixture)
endforeach()
