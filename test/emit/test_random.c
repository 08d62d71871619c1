// Random nests of ifs and loops, compiled and compared with an interpreter. Few names and many
// carried values make variables compete, which is where sharing them could go wrong.
#include <stdlib.h>

#include "test/emit/fixture.h"
#include "tool/emit/text.h"

enum { CELLS = 4, FUNCTIONS = 120 };

typedef struct {
  Fixture *fixture;
  uint64_t seed;
  ValueList visible;
  Value *memory;
} Generator;

static size_t below(Generator *generator, size_t limit) {
  generator->seed = generator->seed * 6364136223846793005u + 1442695040888963407u;
  return limit ? (generator->seed >> 33) % limit : 0;
}

static Value *number(Generator *generator, size_t value) {
  return integer(generator->fixture, &type_unsigned, (int64_t)value);
}

static const char *any_name(Generator *generator) {
  static const char *const names[] = {"a", "b", "t1", NULL, NULL, NULL};
  return names[below(generator, COUNT_OF(names))];
}

static void offer(Generator *generator, Value *value) {
  APPEND(generator->fixture->arena, generator->visible, named(value, any_name(generator)));
}

static Value *pick(Generator *generator) {
  size_t count = generator->visible.count;
  size_t reach = below(generator, 2) && count > 3 ? 3 : count;
  return generator->visible.items[count - 1 - below(generator, reach)];
}

static Value *pick_below(Generator *generator, Builder *builder, size_t limit) {
  return add(builder, OP_REMAINDER, &type_unsigned, pick(generator), number(generator, limit),
             NULL);
}

static Value *pick_condition(Generator *generator, Builder *builder) {
  Value *left = pick_below(generator, builder, 5);
  return add(builder, OP_LESS, &type_bool, left, number(generator, 1 + below(generator, 4)), NULL);
}

static void fill_region(Generator *generator, Builder *builder, int depth);

static void fill_side(Generator *generator, Builder *builder, Region *side, size_t results,
                      int depth) {
  size_t mark = generator->visible.count;
  Builder inner = builder_in(builder, side);
  fill_region(generator, &inner, depth);
  for (size_t index = 0; index < results; index++) {
    APPEND(generator->fixture->arena, side->yields, pick(generator));
  }
  generator->visible.count = mark;
}

static Instruction *add_if(Generator *generator, Builder *builder, Value *condition, size_t results,
                           int depth) {
  Instruction *branch = build_if(builder, condition);
  EACH_REGION (side, branch) {
    fill_side(generator, builder, side, results, depth);
  }
  for (size_t index = 0; index < results; index++) {
    offer(generator, instruction_add_result(builder->module, branch, &type_unsigned));
  }
  return branch;
}

// Ends a loop's body in one of the shapes that have their own form in C. Its first carried value
// counts down, so that it ends.
static void end_loop(Generator *generator, Builder *builder, Instruction *loop, int depth) {
  Module *module = builder->module;
  Value *left = loop_argument(loop, 0);
  size_t shape = below(generator, 4);
  Value *fewer = shape < 2 ? NULL : build_with_number(builder, OP_SUBTRACT, left, 1);
  Value *goes_on = build_with_number(builder, OP_GREATER, shape == 3 ? fewer : left, 1);
  loop->regions[0]->condition = goes_on;
  if (fewer) {
    *loop_next(loop, 0) = fewer;
    return;
  }
  size_t count = loop->results.count - 1;
  Instruction *branch = add_if(generator, builder, goes_on, count, depth);
  for (size_t index = 0; index < count; index++) {
    if (below(generator, 4)) {
      branch->regions[1]->yields.items[index] = loop_argument(loop, index + 1);
      *loop_next(loop, index + 1) = branch->results.items[index];
    }
  }
  Builder staying = builder_in(builder, branch->regions[0]);
  fewer = build_with_number(&staying, OP_SUBTRACT, left, 1);
  *loop_next(loop, 0) = if_add_result(module, branch, fewer, left);
  if (shape == 1) {
    Value *again = below(generator, 2) ? build_with_number(&staying, OP_NOT_EQUAL, fewer, 2)
                                       : constant_number(module, &type_bool, 1);
    loop->regions[0]->condition =
        if_add_result(module, branch, again, constant_number(module, &type_bool, 0));
  }
}

static void add_loop(Generator *generator, Builder *builder, int depth) {
  bool is_counted = below(generator, 2);
  Value *count = pick_below(generator, builder, 5);
  Instruction *loop = NULL;
  if (is_counted) {
    loop = build_for(builder, pick_below(generator, builder, 2), count, any_name(generator));
    loop->is_descending = below(generator, 2);
  } else {
    count = build_with_number(builder, OP_ADD, count, 1);
    loop = build_loop(builder);
    loop_add_carried(builder->module, loop, count, any_name(generator));
  }
  for (size_t carried = below(generator, 4); carried; carried--) {
    loop_add_carried(builder->module, loop, pick(generator), any_name(generator));
  }
  size_t mark = generator->visible.count;
  EACH (index, loop->regions[0]->arguments) {
    offer(generator, loop->regions[0]->arguments.items[index]);
  }
  Builder inner = builder_in(builder, loop->regions[0]);
  fill_region(generator, &inner, depth);
  for (size_t index = !is_counted; index < loop->results.count; index++) {
    *loop_next(loop, index) = pick(generator);
  }
  if (!is_counted) {
    end_loop(generator, &inner, loop, depth);
  }
  generator->visible.count = mark;
  EACH (index, loop->results) {
    offer(generator, loop->results.items[index]);
  }
}

static void add_access(Generator *generator, Builder *builder) {
  Value *cell = build_element(builder, generator->memory, pick_below(generator, builder, CELLS));
  if (below(generator, 3)) {
    offer(generator, build_load(builder, cell));
  }
  if (below(generator, 2)) {
    add(builder, below(generator, 2) ? OP_STORE : OP_ACCUMULATE, NULL, cell, pick(generator), NULL);
  }
}

static void fill_region(Generator *generator, Builder *builder, int depth) {
  static const Opcode opcodes[] = {OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_XOR};
  for (size_t count = below(generator, 4) + (depth == 3 ? 4 : 0); count; count--) {
    size_t kind = below(generator, depth ? 10 : 6);
    if (kind < 4) {
      Value *x = pick(generator);
      Value *y = below(generator, 3) ? pick(generator) : number(generator, 1 + below(generator, 9));
      offer(generator, add(builder, x == y ? OP_ADD : opcodes[kind], &type_unsigned, x, y, NULL));
    } else if (kind < 6) {
      add_access(generator, builder);
    } else if (kind < 8) {
      Value *condition = pick_condition(generator, builder);
      add_if(generator, builder, condition, below(generator, 4), depth - 1);
    } else {
      add_loop(generator, builder, depth - 1);
    }
  }
}

typedef struct {
  Map values; // An address is the number of a cell.
  unsigned cells[CELLS];
} Machine;

static unsigned get(const Machine *machine, const Value *value) {
  return value_is_constant(value) ? (unsigned)value->integer
                                  : (unsigned)map_number(&machine->values, value);
}

static void set_all(Machine *machine, Value *const *to, Value *const *from, size_t count) {
  unsigned *values = NEW_ARRAY(machine->values.arena, unsigned, count);
  for (size_t index = 0; index < count; index++) {
    values[index] = get(machine, from[index]);
  }
  for (size_t index = 0; index < count; index++) {
    map_put_number(&machine->values, to[index], values[index]);
  }
}

static void interpret(Machine *machine, const Region *region);

static void interpret_loop(Machine *machine, const Instruction *loop) {
  const Region *body = loop->regions[0];
  size_t count = loop->results.count;
  size_t is_counted = loop->opcode == OP_FOR;
  Value *const *carried = body->arguments.items + is_counted;
  set_all(machine, carried, loop->operands.items + 2 * is_counted, count);
  unsigned start = is_counted ? get(machine, OPERAND(loop, 0)) : 0;
  unsigned end = is_counted ? get(machine, OPERAND(loop, 1)) : UINT32_MAX;
  bool goes_on = true;
  for (unsigned step = start; step < end && goes_on; step++) {
    if (is_counted) {
      map_put_number(&machine->values, loop_index(loop),
                     loop->is_descending ? end - 1 - (step - start) : step);
    }
    interpret(machine, body);
    goes_on = is_counted || get(machine, body->condition);
    set_all(machine, carried, body->yields.items, count);
  }
  set_all(machine, loop->results.items, carried, count);
}

static unsigned compute(Machine *machine, Opcode opcode, unsigned x, unsigned y) {
  switch (opcode) {
  case OP_SUBTRACT:
    return x - y;
  case OP_MULTIPLY:
    return x * y;
  case OP_XOR:
    return x ^ y;
  case OP_REMAINDER:
    return y ? x % y : 0;
  case OP_LESS:
    return x < y;
  case OP_GREATER:
    return x > y;
  case OP_NOT_EQUAL:
    return x != y;
  case OP_LOAD:
    return machine->cells[x];
  case OP_STORE:
    return machine->cells[x] = y;
  case OP_ACCUMULATE:
    return machine->cells[x] += y;
  default:
    assert_true(opcode == OP_ADD || opcode == OP_ELEMENT);
    return x + y;
  }
}

static void interpret(Machine *machine, const Region *region) {
  EACH_INSTRUCTION (instruction, region) {
    if (instruction_is_loop(instruction)) {
      interpret_loop(machine, instruction);
      continue;
    }
    unsigned x = get(machine, OPERAND(instruction, 0));
    if (instruction->opcode == OP_IF) {
      const Region *side = instruction->regions[!x];
      interpret(machine, side);
      set_all(machine, instruction->results.items, side->yields.items, side->yields.count);
      continue;
    }
    unsigned y = instruction->operands.count > 1 ? get(machine, OPERAND(instruction, 1)) : 0;
    unsigned result = compute(machine, instruction->opcode, x, y);
    if (instruction->results.count) {
      map_put_number(&machine->values, RESULT(instruction), result);
    }
  }
}

static void add_check(Generator *generator, Text *program) {
  const Function *function = generator->fixture->function;
  Machine machine = {.values = {.arena = generator->fixture->arena}, .cells = {11, 22, 33, 44}};
  size_t a = below(generator, 1000);
  size_t b = below(generator, 1000);
  map_put_number(&machine.values, function->body->arguments.items[1], a);
  map_put_number(&machine.values, function->body->arguments.items[2], b);
  interpret(&machine, function->body);
  text_line(program, "CHECK(%s, %zu, %zu, %uu, %uu, %uu, %uu, %uu);", function->name, a, b,
            get(&machine, function->body->yields.items[0]), machine.cells[0], machine.cells[1],
            machine.cells[2], machine.cells[3]);
}

static void add_function(Generator *generator, Text *program, int serial) {
  Fixture *fixture = generator->fixture;
  begin_function(fixture, arena_format(fixture->arena, "random_%d", serial), &type_unsigned);
  generator->memory = add_parameter(fixture, pointer_to(fixture, &type_unsigned), "cells");
  generator->visible.count = 0;
  offer(generator, add_parameter(fixture, &type_unsigned, "a"));
  offer(generator, add_parameter(fixture, &type_unsigned, "b"));
  fill_region(generator, &fixture->builder, 3);
  Value *result = pick(generator);
  for (int term = 0; term < 3; term++) {
    result = build_with_number(&fixture->builder, OP_MULTIPLY, result, 31);
    result = build_binary(&fixture->builder, OP_ADD, result, pick(generator));
  }
  add_yield(fixture, result);
  add_entry(fixture);
  for (int trial = 0; trial < 4; trial++) {
    add_check(generator, program);
  }
}

static void random_control_flow_matches_the_interpreter(void **state) {
  Fixture *fixture = *state;
  const char *seed = getenv("GAD_SEED");
  Generator generator = {.fixture = fixture, .seed = seed ? strtoull(seed, NULL, 10) : 1};
  Text program = {.arena = fixture->arena};
  text_add(&program, "#define CHECK(f, a, b, result, ...) { unsigned m[] = {11, 22, 33, 44};\\\n"
                     "  unsigned want[] = {__VA_ARGS__};\\\n"
                     "  assert(f(m, a, b) == result && !memcmp(m, want, sizeof m)); }\n"
                     "int main(void) {\n");
  for (int serial = 0; serial < FUNCTIONS; serial++) {
    add_function(&generator, &program, serial);
  }
  text_add(&program, "}");
  emit(fixture);
  run_program(fixture, ISO_CLANG, text_string(&program));
  run_command(fixture, ISO_GCC " -Wall -Wextra -Werror -fsyntax-only f.c");
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(random_control_flow_matches_the_interpreter)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
