// What generated code shares with other files: records, globals, calls, and the header.
#include "test/emit/fixture.h"

static const Field *add_field(Fixture *fixture, Type *record, const char *name,
                              const Type *declared, size_t offset) {
  Field *field = NEW(fixture->arena, Field);
  *field = (Field){
      .name = name, .type = type_canonical(declared), .declared = declared, .offset = offset};
  APPEND(fixture->arena, record->fields, field);
  return field;
}

static Type *new_record(Fixture *fixture, const char *name, size_t size, size_t alignment) {
  Type *record = NEW(fixture->arena, Type);
  *record = (Type){.kind = TYPE_RECORD, .name = name, .size = size, .alignment = alignment};
  return record;
}

static Type *pair_type(Fixture *fixture, const char *name) {
  Type *pair = new_record(fixture, name, 16, 8);
  add_field(fixture, pair, "x", &type_double, 0);
  add_field(fixture, pair, "y", &type_double, 8);
  return pair;
}

static Value *member(Fixture *fixture, Value *record, size_t position) {
  return build_field(&fixture->builder, record, record->type->element->fields.items[position]);
}

static Value *call(Fixture *fixture, Function *callee, Value *x, Value *y) {
  Value *arguments[] = {x, y};
  Instruction *made =
      build_call(&fixture->builder, callee, (ValueList){arguments, (size_t)!!x + !!y, 2});
  return made->results.count ? RESULT(made) : NULL;
}

static Function *declare(Fixture *fixture, const char *name, const Type *result,
                         const Type *parameter) {
  Function *function = function_create(fixture->module, name);
  function->declared_result = result;
  APPEND(fixture->arena, function->parameters, ((Parameter){.name = "p", .declared = parameter}));
  return function;
}

static Global *new_global(Fixture *fixture, const char *name, const Type *type) {
  Global *global = NEW(fixture->arena, Global);
  *global = (Global){.name = name, .type = type, .declared = type, .is_defined = true};
  return global;
}

static void initialize(Fixture *fixture, Global *global, size_t offset, Value *value,
                       int64_t addend) {
  global->is_static = global->is_read_only = true;
  APPEND(fixture->arena, global->initializers, ((Initializer){offset, value, addend}));
}

static void run_everywhere(Fixture *fixture, const char *program) {
  emit(fixture);
  run_program(fixture, SANITIZED, program);
  run_program(fixture, CLANG " -O2 -std=c11", program);
}

// twice_swapped(p) is swap(swap(p)), once by name and once through a pointer to a static copy.
static void build_swaps(Fixture *fixture, const Type *pair) {
  Builder *builder = &fixture->builder;
  Function *own = begin_function(fixture, "own_swap", pair);
  Value *from = add_parameter(fixture, pair, "p");
  Value *spare =
      build_allocation(builder, OP_SCRATCH, &type_double, integer(fixture, &type_int, 1), "spare");
  for (size_t side = 0; side < 2; side++) {
    build_store(builder, spare, build_load(builder, member(fixture, from, side)));
    build_store(builder, member(fixture, own->body->arguments.items[0], 1 - side),
                build_load(builder, spare));
  }
  begin_function(fixture, "twice_swapped", pair);
  Value *p = add_parameter(fixture, pair, "p");
  Value *middle = build_variable(builder, pair, "middle");
  call(fixture, declare(fixture, "swap", pair, pair), middle, p);
  const Type *type = type_function(&fixture->module->types, pair, (TypeList){&pair, 1, 1}, false);
  add(builder, OP_CALL_INDIRECT, NULL, fixture->function->body->arguments.items[0], middle,
      constant_function(fixture->module, own, pointer_to(fixture, type)));
  add_entry(fixture);
}

static void aggregates_pass_by_value(void **state) {
  Fixture *fixture = *state;
  build_swaps(fixture, pair_type(fixture, "struct pair"));
  run_everywhere(fixture,
                 "struct pair { double x, y; };\n"
                 "struct pair swap(struct pair p) { return (struct pair){p.y, 10 * p.x}; }\n"
                 "int main(void) {\n"
                 "  struct pair p = twice_swapped((struct pair){1, 2});\n"
                 "  assert(p.x == 10 && p.y == 2);\n"
                 "}");
}

static void a_struct_with_no_tag_passes_by_value(void **state) {
  Fixture *fixture = *state;
  build_swaps(fixture, pair_type(fixture, "Pair"));
  const char *program = "typedef struct { double x, y; } Pair;\n"
                        "#ifdef __cplusplus\nextern \"C\"\n#endif\n"
                        "Pair swap(Pair p) { Pair q = {p.y, 10 * p.x}; return q; }\n"
                        "int main(void) { Pair p = {1, 2}; assert(twice_swapped(p).x == 10); }";
  run_everywhere(fixture, program);
  run_command(fixture, CLANG " -w -x c++ main.c -x none f.o -lm && ./a.out");
}

static void records_keep_their_layout(void **state) {
  Fixture *fixture = *state;
  Builder *builder = &fixture->builder;
  Type *packed = new_record(fixture, NULL, 9, 1);
  add_field(fixture, packed, "tag", &type_char, 0);
  add_field(fixture, packed, "weight", &type_double, 1);
  Type *record = new_record(fixture, "struct item", 64, 32);
  record->has_bit_fields = true;
  add_field(fixture, record, "errno", &type_float, 4);
  add_field(fixture, record, "inner", packed, 8);
  add_field(fixture, record, "v", type_array(&fixture->module->types, &type_double, 2), 24);
  begin_function(fixture, "total", &type_double);
  Value *items = add_parameter(fixture, pointer_to(fixture, record), "items");
  Value *one = integer(fixture, &type_int, 1);
  Value *item = build_element(builder, items, one);
  Value *weight = build_load(builder, member(fixture, member(fixture, item, 1), 1));
  weight->definition->is_punned = true;
  Value *last = build_load(builder, build_element(builder, member(fixture, item, 2), one));
  Value *first =
      build_convert(builder, build_load(builder, member(fixture, item, 0)), &type_double);
  add_yield(fixture,
            build_binary(builder, OP_ADD, build_binary(builder, OP_ADD, weight, last), first));
  add_entry(fixture);
  run_everywhere(fixture, "struct item { unsigned flag : 3; float f;\n"
                          "  struct __attribute__((packed)) { char tag; double weight; } inner;\n"
                          "  double v[2]; } __attribute__((aligned(32)));\n"
                          "int main(void) {\n"
                          "  struct item items[] = {{0}, {1, 1, {2, 20}, {3, 300}}};\n"
                          "  assert(total(items) == 321);\n"
                          "}");
  assert_contains(fixture->source, "_Static_assert(sizeof(struct item) == 64");
  assert_contains(fixture->source, "items[1].v[1]");
}

static void globals_are_copied_or_declared(void **state) {
  Fixture *fixture = *state;
  Module *module = fixture->module;
  Builder *builder = &fixture->builder;
  const Type *pointer = pointer_to(fixture, &type_double);
  Global *table = new_global(fixture, "table", type_array(&module->types, &type_double, 4));
  initialize(fixture, table, 0, real(fixture, 0.1), 0);
  initialize(fixture, table, 24, real(fixture, 20), 0);
  Global *last = new_global(fixture, "last", pointer);
  initialize(fixture, last, 0, constant_global(module, table), 24);
  Type *either = new_record(fixture, "union either", 8, 8);
  either->is_union = true;
  add_field(fixture, either, "count", &type_int, 0);
  add_field(fixture, either, "number", &type_double, 0);
  Global *chosen = new_global(fixture, "chosen", either);
  initialize(fixture, chosen, 0, real(fixture, 300), 0);
  Global *text = new_global(fixture, NULL, type_array(&module->types, &type_char, 5));
  text->string = "4000";
  text->is_static = text->is_read_only = true;
  Function *parse = declare(fixture, "atof", &type_double,
                            pointer_to(fixture, type_const(&module->types, &type_char)));
  parse->header = "<stdlib.h>";

  begin_function(fixture, "total", &type_double);
  Value *terms[] = {build_load(builder, build_load(builder, constant_global(module, last))),
                    build_load(builder, member(fixture, constant_global(module, chosen), 1)),
                    call(fixture, parse, constant_global(module, text), NULL)};
  // <math.h> has a function of this name.
  Value *sum =
      build_load(builder, constant_global(module, new_global(fixture, "y1", &type_double)));
  sum = build_unary(builder, OP_SQRT, sum);
  for (size_t index = 0; index < COUNT_OF(terms); index++) {
    sum = build_binary(builder, OP_ADD, sum, terms[index]);
  }
  add_yield(fixture, sum);
  add_entry(fixture);
  run_everywhere(fixture, "double table, own_y1 __asm__(\"y1\") = 1;\n"
                          "int main(void) { assert(total() == 4321); }");
  assert_contains(fixture->source, "= {0.1, [3] = 20.0};");
}

static void functions_recurse_and_return_several_values(void **state) {
  Fixture *fixture = *state;
  Builder *builder = &fixture->builder;
  Function *step = begin_function(fixture, "exp", &type_void);
  Value *n = add_parameter(fixture, &type_int, "n");
  Instruction *branch = build_if(builder, build_with_number(builder, OP_GREATER, n, 0));
  Value *zero = integer(fixture, &type_int, 0);
  add_yield(fixture, if_add_result(fixture->module, branch, zero, zero));
  add_yield(fixture, if_add_result(fixture->module, branch, zero, integer(fixture, &type_int, 1)));
  fixture->builder = builder_in(builder, branch->regions[0]);
  ValueList pair =
      call(fixture, step, build_with_number(builder, OP_SUBTRACT, n, 1), NULL)->definition->results;
  branch->regions[0]->yields.items[0] = pair.items[1];
  branch->regions[0]->yields.items[1] = build_binary(builder, OP_ADD, pair.items[0], pair.items[1]);

  begin_function(fixture, "fibonacci", &type_int);
  Value *number = call(fixture, step, add_parameter(fixture, &type_int, "n"), NULL);
  Instruction *verbatim = build_instruction(builder, OP_VERBATIM, &type_int, number, NULL, NULL);
  verbatim->text = "__builtin_abs(-$0)";
  add_yield(fixture, RESULT(verbatim));
  add_entry(fixture);
  run_everywhere(fixture, "int main(void) { assert(fibonacci(10) == 55); }");
}

static void an_exported_function_keeps_its_address(void **state) {
  Fixture *fixture = *state;
  Function *helper = begin_function(fixture, "helper", &type_int);
  helper->is_static = false;
  add_yield(fixture, integer(fixture, &type_int, 1));
  const Type *type =
      pointer_to(fixture, type_function(&fixture->module->types, &type_int, (TypeList){0}, false));
  begin_function(fixture, "is_helper", &type_int);
  Value *same = build_binary(&fixture->builder, OP_EQUAL, add_parameter(fixture, type, "candidate"),
                             constant_function(fixture->module, helper, type));
  add_yield(fixture, build_select(&fixture->builder, same, call(fixture, helper, NULL, NULL),
                                  integer(fixture, &type_int, 0)));
  add_entry(fixture);
  run_everywhere(fixture, "int helper(void) { return 2; }\n"
                          "int main(void) { assert(is_helper(helper) == 1 && !is_helper(rand)); }");
}

static void an_embedded_source_is_left_undisturbed(void **state) {
  Fixture *fixture = *state;
  Builder *builder = &fixture->builder;
  Types *types = &fixture->module->types;
  write_file(fixture, "macros.h", "#define bytes )\n#define result (\n");
  write_file(fixture, "input.c",
             "#include \"f.h\"\n#include \"macros.h\"\n"
             "typedef enum { false, true } bool;\n"
             "typedef struct { const double *w; } Model;\n"
             "static double y1 = 2, count_body, f_helper;\n"
             "#pragma gad gradient\n"
             "static double unused(void) { return count_body + f_helper; }\n"
             "int main(void) { Model m = {&(double){16}}; return count(&m) != 4 || y1 != 6; }\n");
  APPEND(fixture->arena, fixture->options.embedded, "input.c");
  fixture->request.name = "count";
  Type *model = new_record(fixture, "Model", 8, 8);
  add_field(fixture, model, "w", pointer_to(fixture, type_const(types, &type_double)), 0);
  Global *counter = new_global(fixture, "y1", &type_double);
  counter->is_static = true;
  begin_function(fixture, "count", &type_double);
  Value *m = add_parameter(fixture, pointer_to(fixture, type_const(types, model)), "m");
  Value *w = named(build_load(builder, member(fixture, m, 0)), "w");
  add(builder, OP_PUSH, NULL, build_unary(builder, OP_SQRT, build_load(builder, w)), NULL, NULL);
  Value *root = add(builder, OP_POP, &type_double, NULL, NULL, NULL);
  add(builder, OP_ACCUMULATE, NULL, constant_global(fixture->module, counter), root, NULL);
  add_yield(fixture, root);
  add_entry(fixture);
  emit(fixture);
  run_command(fixture, GCC " -O2 -Wall -Wextra -Werror f.c -lm && ./a.out");
  run_command(fixture, CLANG " -O2 -Wall -Wextra -Werror f.c -lm && ./a.out");
  assert_contains(fixture->header, "double count(const void *m);");
}

static void the_header_explains_and_finds_its_types(void **state) {
  Fixture *fixture = *state;
  run_command(fixture, "mkdir types");
  write_file(fixture, "types/real.h", "typedef double real;\n");
  Type *alias = NEW(fixture->arena, Type);
  *alias = (Type){.kind = TYPE_ALIAS,
                  .name = "real",
                  .element = &type_double,
                  .canonical = &type_double,
                  .header = arena_format(fixture->arena, "\"%s/types/real.h\"", fixture->folder)};
  begin_function(fixture, "f_grad", &type_void);
  add_parameter(fixture, pointer_to(fixture, type_const(&fixture->module->types, alias)), "new");
  add_parameter(fixture, pointer_to(fixture, pair_type(fixture, "struct pair")), "workspace");
  add_parameter(fixture, pointer_to(fixture, alias), "d_new");
  Entry *entry = add_entry(fixture);
  entry->parameters.items[0].is_input = true;
  entry->parameters.items[0].length_text = "n */ 2";
  entry->parameters.items[2].role = ROLE_ADJOINT;
  run_everywhere(fixture, "#include \"f.h\"\nint main(void) { f_grad(0, 0, 0); }");
  run_command(fixture, CLANG " -Wall -Wextra -Werror -pedantic -x c++ -fsyntax-only f.h");
  assert_string_equal(emit_signature(fixture->module, entry),
                      "void f_grad(const real *new_, struct pair *workspace, real *d_new)");
  assert_contains(fixture->header, "#include \"types/real.h\"");
  assert_contains(fixture->header, "new_       input; length n * / 2");
  assert_contains(fixture->header, "d_new      the derivative by new_ is added to it");
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(aggregates_pass_by_value),
                                     TEST(a_struct_with_no_tag_passes_by_value),
                                     TEST(records_keep_their_layout),
                                     TEST(globals_are_copied_or_declared),
                                     TEST(functions_recurse_and_return_several_values),
                                     TEST(an_exported_function_keeps_its_address),
                                     TEST(an_embedded_source_is_left_undisturbed),
                                     TEST(the_header_explains_and_finds_its_types)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
