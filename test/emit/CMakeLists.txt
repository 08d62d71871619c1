# Tests that build IR, emit it, and compile and run the result.
add_library(emit_fixture STATIC fixture.c)
target_link_libraries(emit_fixture PUBLIC gadc_emit gadc::cmocka)
target_compile_definitions(emit_fixture PUBLIC "GCC=\"${GAD_GCC}\"" "CLANG=\"${GAD_CLANG}\"")

foreach(name operations random memory linkage text)
  gadc_unit_test(test_emit_${name} test_${name}.c emit_fixture)
endforeach()
