// How generated code reads.
#include <float.h>
#include <math.h>
#include <string.h>

#include "test/emit/fixture.h"

static void a_sum_reads_like_its_source(void **state) {
  Fixture *fixture = *state;
  begin_function(fixture, "dot", &type_double);
  Value *n = add_parameter(fixture, &type_int, "n");
  Value *x = add_parameter(fixture, pointer_to(fixture, &type_double), "x");
  Value *y = add_parameter(fixture, x->type, "y");
  Instruction *loop = build_for(&fixture->builder, integer(fixture, &type_int, 0), n, "i");
  loop_add_carried(fixture->module, loop, real(fixture, 0), "sum");
  Builder body = builder_in(&fixture->builder, loop->regions[0]);
  Value *i = build_convert(&body, loop_index(loop), &type_long);
  Value *left = build_load(&body, build_element(&body, x, i));
  Value *right = build_element(&body, y, i);
  Value *product = build_binary(&body, OP_MULTIPLY, left, build_load(&body, right));
  *loop_next(loop, 0) = named(build_binary(&body, OP_ADD, loop_argument(loop, 0), product), "sum");
  build_store(&body, right, real(fixture, 0.5));
  add_yield(fixture, RESULT(loop));
  add_entry(fixture);
  emit(fixture);
  assert_contains(fixture->source, "static double dot_body(int n, const double *x, double *y) {\n"
                                   "  double sum = 0.0;\n"
                                   "  for (int i = 0; i < n; i++) {\n"
                                   "    sum += x[i] * y[i];\n"
                                   "    y[i] = 0.5;\n"
                                   "  }\n"
                                   "  return sum;\n"
                                   "}\n");
  assert_null(strstr(fixture->source, "gad_context"));
}

static void loops_and_choices_take_their_usual_forms(void **state) {
  Fixture *fixture = *state;
  Module *module = fixture->module;
  begin_function(fixture, "collatz", &type_int);
  Instruction *loop = build_loop(&fixture->builder);
  loop_add_carried(module, loop, add_parameter(fixture, &type_int, "n"), "n");
  Value *n = loop_argument(loop, 0);
  Builder body = builder_in(&fixture->builder, loop->regions[0]);
  loop->regions[0]->condition = build_with_number(&body, OP_GREATER, n, 1);
  Instruction *test = build_if(&body, loop->regions[0]->condition);
  body = builder_in(&body, test->regions[0]);
  Value *is_odd = build_convert(&body, build_with_number(&body, OP_AND, n, 1), &type_bool);
  Instruction *branch = build_if(&body, is_odd);
  Builder odd = builder_in(&body, branch->regions[0]);
  Builder even = builder_in(&body, branch->regions[1]);
  Value *larger = build_with_number(&odd, OP_ADD, build_with_number(&odd, OP_MULTIPLY, n, 3), 1);
  Value *next = if_add_result(module, branch, larger, build_with_number(&even, OP_DIVIDE, n, 2));
  *loop_next(loop, 0) = if_add_result(module, test, next, n);
  add_yield(fixture, RESULT(loop));
  add_entry(fixture);
  emit(fixture);
  assert_contains(fixture->source, "  while (n > 1) {\n"
                                   "    n = (n & 1) != 0 ? n * 3 + 1 : n / 2;\n"
                                   "  }\n");
}

static void literals_are_short_and_exact(void **state) {
  Fixture *fixture = *state;
  Module *module = fixture->module;
  const struct {
    Value *value;
    const char *text;
  } cases[] = {{real(fixture, 0.1), "0.1"},
               {real(fixture, -0.0), "-0.0"},
               {real(fixture, 1e100), "1e+100"},
               {real(fixture, 123456789), "123456789.0"},
               {real(fixture, DBL_TRUE_MIN), "5e-324"},
               {real(fixture, -INFINITY), "-HUGE_VAL"},
               {real(fixture, NAN), "(double)NAN"},
               {constant_float(module, &type_float, 0.3), "0.3f"},
               {constant_float(module, &type_long_double, 0.7L), "0.7L"},
               {integer(fixture, &type_long, INT64_MIN), "-9223372036854775807LL - 1"},
               {integer(fixture, &type_unsigned, -1), "4294967295U"}};
  for (size_t index = 0; index < COUNT_OF(cases); index++) {
    begin_function(fixture, arena_format(fixture->arena, "f%zu", index), cases[index].value->type);
    add_yield(fixture, cases[index].value);
    add_entry(fixture);
  }
  emit(fixture);
  for (size_t index = 0; index < COUNT_OF(cases); index++) {
    assert_contains(fixture->source, arena_format(fixture->arena, "return %s;", cases[index].text));
  }
  run_program(fixture, ISO_GCC, "int main(void) { assert(f4() > 0 && f7() == 0.3f); }");
}

static void input_stays_text_and_names_stay_apart(void **state) {
  Fixture *fixture = *state;
  static const char *const names[] = {
      "y0", "sin", "int", "errno", "NAN",      "I",   "gad_context",      "context",
      "x",  "x",   "x_2", "t1",    "__LINE__", "a.b", "\xc3\xa9t\xc3\xa9"};
  const SourceFile file = {.path = "a*/b/*?\?/\n\xff\xe2\x80\xae.c\\"};
  fixture->options.sources.items[0] = file.path;
  begin_function(fixture, "nest", &type_double)->location = (Location){.file = &file, .line = 7};
  fixture->builder.location = fixture->function->location;
  Value *start = add_parameter(fixture, &type_double, "gamma");
  Value *values[COUNT_OF(names)];
  for (size_t index = 0; index < COUNT_OF(names); index++) {
    start = values[index] = named(build_unary(&fixture->builder, OP_SIN, start), names[index]);
  }
  start->definition->comment = "The end */ #error";
  for (size_t index = 0; index < COUNT_OF(names); index++) {
    start = build_binary(&fixture->builder, OP_ADD, start, values[index]);
  }
  add_yield(fixture, start);
  add_entry(fixture);
  emit(fixture);
  const char *program = "int main(void) { double x = 1, sum = 0;\n"
                        "  for (int i = 0; i < 15; i++) sum += x = sin(x);\n"
                        "  assert(fabs(nest(1) - sum - x) < 1e-14); }";
  run_program(fixture, ISO_GCC, program);
  run_program(fixture, ISO_CLANG, program);
  assert_contains(fixture->source, "/* The end * / #error (a* /b/ *? ?/\\x0a\\xff");
}

static void a_huge_sum_is_split_and_wrapped(void **state) {
  Fixture *fixture = *state;
  Builder *builder = &fixture->builder;
  begin_function(fixture, "total", &type_double);
  Value *terms = add_parameter(fixture, pointer_to(fixture, &type_double), "coefficients");
  Value *sum = build_load(builder, terms);
  for (int index = 1; index < 20000; index++) {
    Value *term =
        build_load(builder, build_element(builder, terms, integer(fixture, &type_int, index)));
    sum = build_binary(builder, OP_ADD, sum, term);
  }
  add_yield(fixture, sum);
  add_entry(fixture);
  emit(fixture);
  for (const char *line = fixture->source; *line; line = strchr(line, '\n') + 1) {
    assert_in_range(strcspn(line, "\n"), 0, 100);
  }
  run_program(fixture, ISO_CLANG,
              "int main(void) { static double x[20000];\n"
              "  for (int i = 0; i < 20000; i++) x[i] = i;\n"
              "  assert(total(x) == 199990000); }");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_sum_reads_like_its_source), TEST(loops_and_choices_take_their_usual_forms),
      TEST(literals_are_short_and_exact), TEST(input_stays_text_and_names_stay_apart),
      TEST(a_huge_sum_is_split_and_wrapped)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
