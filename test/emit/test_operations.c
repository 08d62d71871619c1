// Every pure opcode and memory access, on scalars and on lanes, against the same thing in plain C.
#include "test/emit/fixture.h"
#include "tool/emit/text.h"

enum { LENGTH = 16 }; // A multiple of every lane count.
typedef enum { SCALAR, LANES, WIDE_LANES } Form;

// One function of three arrays, which fills a row of `out` for each case.
typedef struct {
  Fixture *fixture;
  const Type *element;
  Form form;
  Builder builder;
  Value *index, *arrays[3], *out;
  Value *x, *y, *z, *less;
  Text *checks;
  int rows;
} Table;

static const Type *shaped(const Table *table, const Type *element) {
  return table->form == SCALAR
             ? element
             : type_lanes(&table->fixture->module->types, element, table->form == WIDE_LANES);
}

static Value *apply(Table *table, Opcode opcode, const Type *element, Value *x, Value *y) {
  return add(&table->builder, opcode, shaped(table, element), x, y, NULL);
}

// Starts a row that should hold `expected`, and returns the address of this iteration's part.
static Value *add_row(Table *table, const char *expected) {
  Value *row = build_element(&table->builder, table->out,
                             integer(table->fixture, &type_int, (int64_t)LENGTH * table->rows));
  text_line(table->checks, "CHECK(%d, %s);", table->rows++, expected);
  return build_element(&table->builder, row, table->index);
}

static void expect(Table *table, Value *value, const char *expected) {
  value = apply(table, OP_CONVERT, table->element, value, NULL);
  build_store(&table->builder, add_row(table, expected), value);
}

static void add_operators(Table *table) {
  const Type *type = table->element;
  bool is_float = type->kind == TYPE_FLOAT;
  for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++) {
    const OpcodeInfo *info = &opcode_table[opcode];
    bool takes_floats =
        opcode_has(opcode, TRAIT_ARITHMETIC | TRAIT_COMPARES) || opcode == OP_NEGATE;
    if (!opcode_has(opcode, TRAIT_OPERATOR) || (is_float && !takes_floats)) {
      continue;
    }
    const Type *result = info->traits & TRAIT_COMPARES ? &type_bool : type;
    const char *operation =
        arena_format(table->fixture->arena, "%s %s %s", info->operand_count == 1 ? "" : "x",
                     info->spelling, info->operand_count == 1 ? "x" : "y");
    expect(table,
           apply(table, opcode, result, table->x, info->operand_count == 1 ? NULL : table->y),
           operation);
  }
  Value *three = build_number(&table->builder, shaped(table, type), 3);
  Value *product = apply(table, OP_MULTIPLY, type, three, table->y);
  expect(table, apply(table, OP_SUBTRACT, type, three, product), "3 - 3 * y");
  expect(table, apply(table, OP_ADD, type, three, three), "6");
  expect(table, apply(table, OP_DETACH, type, table->x, NULL), "x");
  expect(table, apply(table, OP_PROXY, type, table->x, table->y), "x");
}

static void add_choices(Table *table) {
  const Type *type = shaped(table, table->element);
  Builder *builder = &table->builder;
  Value *is_set = apply(table, OP_CONVERT, &type_bool, table->z, NULL);
  expect(table, add(builder, OP_SELECT, type, table->less, table->x, table->z), "x < y ? x : z");
  expect(table, add(builder, OP_SELECT, type, is_set, table->x, build_number(builder, type, 0)),
         "z ? x : 0");
  Value *is_first = build_with_number(builder, OP_EQUAL, table->index, 0);
  expect(table, add(builder, OP_SELECT, type, is_first, table->x, table->y), "i < lanes ? x : y");
  expect(table, apply(table, OP_AND, &type_bool, table->less, is_set), "x < y && z");
  expect(table, apply(table, OP_OR, &type_bool, table->less, is_set), "x < y || z");
  expect(table, apply(table, OP_XOR, &type_bool, table->less, is_set), "(x < y) != !!z");
  expect(table, apply(table, OP_LESS, &type_bool, table->less, is_set), "(x < y) < !!z");
  expect(table, apply(table, OP_NOT, &type_bool, table->less, NULL), "!(x < y)");
  expect(table, apply(table, OP_CONVERT, &type_float, table->y, NULL), "(float)y");
  expect(table, apply(table, OP_CONVERT, &type_short, table->y, NULL), "(short)y");
}

static const char *math_reference(Arena *arena, Opcode opcode) {
  const OpcodeInfo *info = &opcode_table[opcode];
  const char *const arguments[] = {"", "x", "x, y", "x, y, z"};
  switch (opcode) {
  case OP_JN:
  case OP_YN:
    return arena_format(arena, "%s((int)y, fabs(x))", info->spelling);
  default:
    return arena_format(arena, "%s(%s)", info->spelling, arguments[info->operand_count]);
  }
}

static void add_maths(Table *table) {
  const Type *type = table->element;
  for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++) {
    if (!opcode_has(opcode, TRAIT_MATH)) {
      continue;
    }
    int count = opcode_table[opcode].operand_count;
    Value *x = table->x;
    Value *y = count > 1 ? table->y : NULL;
    if (opcode == OP_JN || opcode == OP_YN) {
      x = table->y;
      y = apply(table, OP_FABS, type, table->x, NULL);
    }
    if (opcode != OP_POLYGAMMA) {
      expect(table,
             add(&table->builder, opcode, shaped(table, type), x, y, count > 2 ? table->z : NULL),
             math_reference(table->fixture->arena, opcode));
    }
  }
  Value *one = build_number(&table->builder, shaped(table, type), 1);
  expect(table, apply(table, OP_POLYGAMMA, type, one, one), "M_PI * M_PI / 6");
  Value *root = apply(table, OP_SQRT, type, table->x, NULL);
  expect(table, apply(table, OP_SCALE, type, table->z, root), "z ? z * sqrt(x) : 0");
  expect(table, apply(table, OP_FMAX, type, root, table->z), "fmax(sqrt(x), z)");
  expect(table, apply(table, OP_FMIN, type, table->z, root), "fmin(z, sqrt(x))");
  if (type != &type_long_double) {
    const Type *word = type == &type_float ? &type_int : &type_long;
    Value *bits = apply(table, OP_BITS, word, table->x, NULL);
    expect(table, build_with_number(&table->builder, OP_LESS, bits, 0), "x < 0");
  }
}

static void add_scatter(Table *table, Opcode opcode, Value *position, Value *mask,
                        const char *expected) {
  Value *row = add_row(table, expected);
  Instruction *scatter = build_instruction(&table->builder, opcode, NULL, row, position, table->x);
  if (mask) {
    APPEND(table->fixture->arena, scatter->operands, mask);
  }
}

static void add_lane_operations(Table *table) {
  Builder *builder = &table->builder;
  const Type *element = table->element;
  const Type *type = shaped(table, element);
  Value *zero = integer(table->fixture, &type_int, 0);
  Value *one = integer(table->fixture, &type_int, 1);
  Value *numbers = apply(table, OP_LANE_NUMBERS, &type_int, NULL, NULL);
  Value *swapped = build_with_number(builder, OP_XOR, numbers, 1);
  Value *here = build_element(builder, table->arrays[0], table->index);
  expect(table, apply(table, OP_LANE_NUMBERS, element, NULL, NULL), "i % lanes");
  Value *scalars[] = {add(builder, OP_LANE, element, table->x, one, NULL),
                      add(builder, OP_LANE_SUM, element, table->y, NULL, NULL),
                      add(builder, OP_LANE_ANY, &type_bool, table->less, NULL, NULL),
                      add(builder, OP_LANE, &type_bool, table->less, one, NULL)};
  const char *expected[] = {"xs[first + 1]", "sum", "any", "xs[first + 1] < ys[first + 1]"};
  for (size_t index = 0; index < COUNT_OF(scalars); index++) {
    expect(table, apply(table, OP_SPLAT, scalars[index]->type, scalars[index], NULL),
           expected[index]);
  }
  expect(table, add(builder, OP_GATHER, type, here, zero, NULL), "xs[first]");
  expect(table, add(builder, OP_GATHER, type, here, one, table->less), "x < y ? x : 0");
  expect(table, add(builder, OP_GATHER, type, here, swapped, NULL), "xs[i ^ 1]");
  expect(table, add(builder, OP_GATHER, type, here, swapped, table->less), "x < y ? xs[i ^ 1] : 0");
  for (int adds = 0; adds < 2; adds++) {
    Opcode opcode = adds ? OP_SCATTER_ADD : OP_SCATTER;
    add_scatter(table, opcode, one, NULL, "x");
    add_scatter(table, opcode, one, table->less, "x < y ? x : 0");
    add_scatter(table, opcode, swapped, NULL, "xs[i ^ 1]");
    add_scatter(table, opcode, swapped, table->less, "xs[i ^ 1] < ys[i ^ 1] ? xs[i ^ 1] : 0");
  }
  add_scatter(table, OP_SCATTER, zero, NULL, "i == first ? xs[first + lanes - 1] : 0");
}

static void add_memory_operations(Table *table) {
  Builder *builder = &table->builder;
  const Type *type = shaped(table, table->element);
  Value *row = add_row(table, "x + y");
  add(builder, OP_ACCUMULATE, NULL, row, table->x, NULL);
  add(builder, OP_ACCUMULATE, NULL, row, table->y, NULL);
  add(builder, OP_PUSH, NULL, table->x, NULL, NULL);
  add(builder, OP_PUSH, NULL, table->less, NULL, NULL);
  expect(table, apply(table, OP_POP, &type_bool, NULL, NULL), "x < y");
  expect(table, apply(table, OP_POP, table->element, NULL, NULL), "x");
  Value *slot = build_variable(builder, type, "slot");
  slot->definition->is_zeroed = true;
  add(builder, OP_ACCUMULATE, NULL, slot, table->y, NULL);
  expect(table, build_load(builder, slot), "y");
  Value *flags = build_allocation(builder, OP_LOCAL, &type_bool,
                                  integer(table->fixture, &type_int, LENGTH), "flags");
  build_store(builder, flags, table->less);
  expect(table, apply(table, OP_LOAD, &type_bool, flags, NULL), "x < y");
}

static void begin_table(Table *table, const char *name) {
  Fixture *fixture = table->fixture;
  begin_function(fixture, name, &type_int);
  const Type *pointer = pointer_to(fixture, table->element);
  for (size_t index = 0; index < 3; index++) {
    table->arrays[index] = add_parameter(fixture, pointer, "in");
  }
  table->out = add_parameter(fixture, pointer, "out");
  Value *lanes = integer(fixture, &type_int, 1);
  if (table->form != SCALAR) {
    lanes = add(&fixture->builder, OP_LANE_COUNT, &type_int, NULL, NULL, NULL);
    lanes->definition->is_wide = table->form == WIDE_LANES;
  }
  Instruction *loop = build_for(&fixture->builder, integer(fixture, &type_int, 0),
                                integer(fixture, &type_int, LENGTH), "i");
  loop->stride = table->form == SCALAR ? NULL : lanes;
  add_yield(fixture, lanes);
  add_entry(fixture);
  table->builder = builder_in(&fixture->builder, loop->regions[0]);
  table->index = loop_index(loop);
  Value **inputs[] = {&table->x, &table->y, &table->z};
  for (size_t index = 0; index < 3; index++) {
    Value *address = build_element(&table->builder, table->arrays[index], table->index);
    *inputs[index] = apply(table, OP_LOAD, table->element, address, NULL);
  }
  table->less = apply(table, OP_LESS, &type_bool, table->x, table->y);
}

static const char prelude[] =
    "#define CHECK(row, expected) do { long double want = (T)(expected), got = out[row][i];\\\n"
    "  if (!(want == got || (isnan(want) && isnan(got)) ||\\\n"
    "        fabsl(want - got) <= tolerance * (fabsl(want) + 1))) {\\\n"
    "    printf(\"%s: %s, item %d: %Lg, not %Lg\\n\", name, #expected, i, got, want);\\\n"
    "    failures++; } } while (0)\n"
    "#define START(function) const char *name = #function; T out[120][16] = {0};\\\n"
    "  T ys[] = {1, 2, 3, 4, 1, 2, 3, 4, 4, 3, 2, 1, 1, 1, 2, 2};\\\n"
    "  T zs[] = {0, 1, 0, 5, 1, 0, 7, 0, 0, 0, 2, 1, 3, 0, 2, 9};\\\n"
    "  int lanes = function(xs, ys, zs, out[0]);\\\n"
    "  for (int i = 0; i < 16; i++) { T x = xs[i], y = ys[i], z = zs[i], sum = 0;\\\n"
    "    int first = i - i % lanes, any = 0;\\\n"
    "    for (int k = first; k < first + lanes; k++) { sum += ys[k]; any |= xs[k] < ys[k]; }\n"
    "int main(void) { int failures = 0;\n";

static void add_table(Fixture *fixture, Text *program, const Type *element, Form form) {
  Table table = {.fixture = fixture, .element = element, .form = form, .checks = program};
  bool is_float = element->kind == TYPE_FLOAT;
  const char *name = arena_format(fixture->arena, "table_%zu", fixture->product.entries.count);
  text_line(program, "{ typedef %s T; double tolerance = %g; T xs[] = {%s};", element->name,
            !is_float                ? 0
            : element == &type_float ? 2e-6
                                     : 1e-14,
            is_float ? "0.25, -0.5, 2.5, 4, -1.5, 0.75, 3, 1.25, 5.5, 7, 2.25, 6.5, -3.5, 1, 9, 0.1"
                     : "0, 1, 120, 4, 100, 2, 3, 77, 9, 8, 7, 6, 127, 0, 1, 33");
  text_line(program, "START(%s)", name);
  begin_table(&table, name);
  add_operators(&table);
  add_choices(&table);
  add_memory_operations(&table);
  if (is_float) {
    add_maths(&table);
  }
  if (form != SCALAR) {
    add_lane_operations(&table);
  }
  text_line(program, "} }");
}

static const char *build_tables(Fixture *fixture, const Type *const *elements, size_t count,
                                bool has_lanes) {
  Text program = {.arena = fixture->arena};
  text_add(&program, prelude);
  for (size_t index = 0; index < count; index++) {
    add_table(fixture, &program, elements[index], has_lanes ? LANES : SCALAR);
    if (has_lanes && elements[index]->size <= 4) {
      add_table(fixture, &program, elements[index], WIDE_LANES);
    }
  }
  text_add(&program, "return failures != 0; }");
  emit(fixture);
  return text_string(&program);
}

static void scalars_match_c(void **state) {
  const Type *types[] = {&type_double,        &type_float,         &type_long_double,
                         &type_int,           &type_long,          &type_signed_char,
                         &type_unsigned_long, &type_unsigned_short};
  const char *program = build_tables(*state, types, COUNT_OF(types), false);
  run_program(*state, ISO_GCC, program);
  run_program(*state, ISO_CLANG, program);
}

// Runs the program if this processor can, and else only compiles it.
static void check_targets(Fixture *fixture, const char *program) {
  run_program(fixture, GCC " -O1 -std=c11", program);
  run_program(fixture, CLANG " -O1", program);
#ifdef __x86_64__
  const struct {
    const char *compiler;
    bool runs;
  } targets[] = {{GCC " -O2 -mavx2 -mfma", __builtin_cpu_supports("avx2")},
                 {CLANG " -O0 -mavx", __builtin_cpu_supports("avx")},
                 {GCC " -O0 -mavx512f", __builtin_cpu_supports("avx512f")},
                 {CLANG " -O0 -mavx512f", __builtin_cpu_supports("avx512f")}};
  for (size_t index = 0; index < COUNT_OF(targets); index++) {
    if (targets[index].runs) {
      run_program(fixture, targets[index].compiler, program);
    } else {
      run_command(fixture, arena_format(fixture->arena, "%s -Wall -Wextra -Werror -c f.c",
                                        targets[index].compiler));
    }
  }
#endif
}

static void float_lanes_match_c(void **state) {
  const Type *types[] = {&type_double, &type_float};
  check_targets(*state, build_tables(*state, types, COUNT_OF(types), true));
}

static void integer_lanes_match_c(void **state) {
  const Type *types[] = {&type_int, &type_unsigned_long, &type_unsigned_char};
  check_targets(*state, build_tables(*state, types, COUNT_OF(types), true));
}

static void polygamma_is_accurate(void **state) {
  Fixture *fixture = *state;
  begin_function(fixture, "psi", &type_double);
  Value *order = add_parameter(fixture, &type_double, "order");
  Value *x = add_parameter(fixture, &type_double, "x");
  add_yield(fixture, build_binary(&fixture->builder, OP_POLYGAMMA, order, x));
  add_entry(fixture);
  emit(fixture);
  // Closed forms in Euler's constant, pi and zeta, and the recurrence across zero.
  run_program(fixture, ISO_GCC,
              "#define NEAR(a, b) assert(fabs((a) - (b)) <= 2e-15 * fabs(b))\n"
              "int main(void) {\n"
              "  NEAR(psi(0, 1), -0.5772156649015328606);\n"
              "  NEAR(psi(0, -0.5), 2 - 0.5772156649015328606L - 2 * M_LN2l);\n"
              "  NEAR(psi(0, 1e9), log(1e9) - 0.5e-9);\n"
              "  NEAR(psi(1, -0.5), M_PI * M_PI / 2 + 4);\n"
              "  NEAR(psi(2, 1), -2 * 1.2020569031595942854);\n"
              "  NEAR(psi(3, 0.5), powl(M_PIl, 4));\n"
              "  NEAR(psi(9, 1), 362880 * powl(M_PIl, 10) / 93555);\n"
              "  for (int n = 0; n < 30; n++)\n"
              "    NEAR(psi(n, -0.25), psi(n, 0.75) + tgammal(n + 1) * powl(4, n + 1));\n"
              "  assert(isnan(psi(0, -2)));\n"
              "}");
}

static void narrow_arithmetic_wraps(void **state) {
  Fixture *fixture = *state;
  Builder *builder = &fixture->builder;
  begin_function(fixture, "square", &type_int);
  Value *x = add_parameter(fixture, &type_unsigned_short, "x");
  Value *half = build_with_number(builder, OP_DIVIDE, build_binary(builder, OP_ADD, x, x), 2);
  Value *sum = build_binary(builder, OP_ADD, build_binary(builder, OP_MULTIPLY, x, x), half);
  add_yield(fixture, build_convert(builder, sum, &type_int));
  add_entry(fixture);
  emit(fixture);
  run_program(fixture, SANITIZED, "int main(void) { assert(square(65535) == 32768); }");
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(scalars_match_c), TEST(float_lanes_match_c),
                                     TEST(integer_lanes_match_c), TEST(polygamma_is_accurate),
                                     TEST(narrow_arithmetic_wraps)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
