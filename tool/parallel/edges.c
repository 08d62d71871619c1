#include "tool/parallel/edges.h"

#include "analyses/inequalities.h"
#include "analyses/loop.h"
#include "ir/clone.h"

// The body is written three times.
enum { WIDEST_EDGE = 4, FEWEST_TRIPS = 16, LARGEST_BODY = 300 };

// All but the first `low` and the last `high` of a loop's indices.
typedef struct {
  Algebra *algebra;
  const Instruction *loop;
  int low, high;
} Interior;

// What a comparison is there, or how many times a remainder's divisor goes into its dividend.
enum { UNKNOWN = -1 };

static const Polynomial *difference(Algebra *algebra, const Polynomial *a, const Polynomial *b,
                                    int less) {
  return polynomial_offset(algebra, polynomial_add(algebra, a, -1, b), -less);
}

// Whether a >= b + margin throughout.
static bool exceeds(const Interior *interior, const Polynomial *a, const Polynomial *b,
                    int margin) {
  Algebra *algebra = interior->algebra;
  const Polynomial *index = polynomial_of(algebra, loop_index(interior->loop));
  const Polynomial *start = polynomial_of(algebra, OPERAND(interior->loop, 0));
  const Polynomial *end = polynomial_of(algebra, OPERAND(interior->loop, 1));
  const Polynomial *denials[] = {difference(algebra, index, start, interior->low),
                                 difference(algebra, end, index, interior->high + 1),
                                 difference(algebra, b, a, 1 - margin)};
  const Constraint *constraints = NULL;
  for (size_t position = 0; position < 3; position++) {
    constraints = constrain_nonnegative(algebra, denials[position], constraints);
  }
  return constraints_conflict(constraints);
}

static int decide_order(const Interior *interior, const Polynomial *a, const Polynomial *b,
                        int margin) {
  return exceeds(interior, a, b, margin) ? 1 : exceeds(interior, b, a, 1 - margin) ? 0 : UNKNOWN;
}

static int outcome_of(const Interior *interior, const Instruction *test) {
  Algebra *algebra = interior->algebra;
  const Polynomial *x = polynomial_of(algebra, OPERAND(test, 0));
  const Polynomial *y = polynomial_of(algebra, OPERAND(test, 1));
  const Polynomial *zero = polynomial_constant(algebra, 0);
  bool needs_no_sign = !OPERAND(test, 0)->type->is_signed || test->opcode == OP_REMAINDER;
  if (needs_no_sign && !(exceeds(interior, x, zero, 0) && exceeds(interior, y, zero, 0))) {
    return UNKNOWN;
  }
  switch (test->opcode) {
  case OP_LESS:
  case OP_LESS_EQUAL:
    return decide_order(interior, y, x, test->opcode == OP_LESS);
  case OP_GREATER:
  case OP_GREATER_EQUAL:
    return decide_order(interior, x, y, test->opcode == OP_GREATER);
  case OP_REMAINDER:
    return exceeds(interior, polynomial_add(algebra, y, 1, y), x, 1)
               ? decide_order(interior, x, y, 0)
               : UNKNOWN;
  default:
    return exceeds(interior, x, y, 1) || exceeds(interior, y, x, 1) ? test->opcode == OP_NOT_EQUAL
                                                                    : UNKNOWN;
  }
}

// Polynomials hold only up to a multiple of 2^64, so a signed value that the loop computes unsigned
// may have wrapped round.
static bool may_have_wrapped(const Value *value, const Region *body, bool is_under_signed,
                             int depth) {
  enum { DEEPEST = 8 };
  const Instruction *definition = value_is_inside(value, body) ? value->definition : NULL;
  if (!definition || !has_trait(definition, TRAIT_PURE) || value->type->kind != TYPE_INTEGER) {
    return false;
  }
  bool is_unsigned_64 = !value->type->is_signed && value->type->size == sizeof(int64_t);
  if (is_under_signed && is_unsigned_64 && definition->opcode != OP_CONVERT) {
    return true;
  }
  EACH (index, definition->operands) {
    if (depth == DEEPEST ||
        may_have_wrapped(OPERAND(definition, index), body,
                         is_under_signed || value->type->is_signed, depth + 1)) {
      return true;
    }
  }
  return false;
}

static bool is_test(const Instruction *instruction, const Region *body) {
  Opcode opcode = instruction->opcode;
  bool compares = opcode == OP_LESS || opcode == OP_LESS_EQUAL || opcode == OP_GREATER ||
                  opcode == OP_GREATER_EQUAL || opcode == OP_EQUAL || opcode == OP_NOT_EQUAL;
  return (compares || opcode == OP_REMAINDER) &&
         OPERAND(instruction, 0)->type->kind == TYPE_INTEGER &&
         !may_have_wrapped(OPERAND(instruction, 0), body, false, 0) &&
         !may_have_wrapped(OPERAND(instruction, 1), body, false, 0) &&
         (value_is_inside(OPERAND(instruction, 0), body) ||
          value_is_inside(OPERAND(instruction, 1), body));
}

// Narrows the interior as little as it takes to settle `test`, if anything does.
static bool settle(Interior *interior, const Instruction *test) {
  Interior trial = {interior->algebra, interior->loop, WIDEST_EDGE, WIDEST_EDGE};
  if (outcome_of(&trial, test) == UNKNOWN) {
    return false;
  }
  int *const edges[] = {&trial.low, &trial.high};
  for (size_t side = 0; side < 2; side++) {
    *edges[side] = side ? interior->high : interior->low;
    while (outcome_of(&trial, test) == UNKNOWN) {
      ++*edges[side];
    }
  }
  *interior = trial;
  return true;
}

static bool might_take_lanes(Arena *arena, const Instruction *loop) {
  Region *body = loop->regions[0];
  if (has_inner_loop(loop) || region_size(body) > LARGEST_BODY ||
      (value_is_constant(OPERAND(loop, 0)) && value_is_constant(OPERAND(loop, 1)) &&
       OPERAND(loop, 1)->integer - OPERAND(loop, 0)->integer < FEWEST_TRIPS)) {
    return false;
  }
  EACH_NESTED (instruction, body) {
    if (!has_trait(instruction, TRAIT_PURE | TRAIT_CONTROL) && !is_scalar_access(instruction)) {
      return false;
    }
  }
  Uses uses = {{.arena = arena}};
  uses_collect(&uses, body);
  EACH (index, loop->results) {
    if (!loop_carries_reduction(&uses, loop, index, NULL)) {
      return false;
    }
  }
  return true;
}

static Value *at_most(Builder *builder, Value *count, int most) {
  return build_select(builder, build_with_number(builder, OP_LESS, count, most), count,
                      build_number(builder, count->type, most));
}

// Runs the iterations from `first` to `end` in a copy just ahead of the loop.
static Instruction *split_off(Builder *builder, Instruction *loop, Value *first, Value *end,
                              Map *values) {
  Instruction *part = clone_instruction(builder, loop, values);
  OPERAND(part, 0) = first;
  OPERAND(part, 1) = end;
  EACH (index, loop->results) {
    *loop_start(loop, index) = part->results.items[index];
  }
  return part;
}

static void replace_tests(Module *module, const Interior *interior, InstructionList tests,
                          const Map *values) {
  EACH (index, tests) {
    int outcome = outcome_of(interior, tests.items[index]);
    Value *result = cloned(values, RESULT(tests.items[index]));
    Instruction *copy = result->definition;
    Builder builder = builder_before(module, copy);
    instruction_resolve(copy);
    value_replace(
        result, copy->opcode != OP_REMAINDER ? build_number(&builder, result->type, outcome)
                : outcome ? build_binary(&builder, OP_SUBTRACT, OPERAND(copy, 0), OPERAND(copy, 1))
                          : OPERAND(copy, 0));
  }
}

static void split(Module *module, const Interior *interior, Instruction *loop,
                  InstructionList tests) {
  Arena *arena = interior->algebra->arena;
  Builder builder = builder_before(module, loop);
  Value *start = OPERAND(loop, 0);
  Value *end = OPERAND(loop, 1);
  Value *trips = build_trip_count(&builder, start, end);
  Value *low = at_most(&builder, trips, interior->low);
  Value *high = at_most(&builder, build_binary(&builder, OP_SUBTRACT, trips, low), interior->high);
  Value *cuts[] = {
      start,
      named(build_binary(&builder, OP_ADD, start, build_convert(&builder, low, start->type)),
            "inner_first"),
      named(build_binary(&builder, OP_SUBTRACT, end, build_convert(&builder, high, end->type)),
            "inner_end"),
      end};
  size_t earlier = loop->is_descending ? 2 : 0;
  bool has_edge[] = {interior->low, false, interior->high};
  Instruction *edges[] = {NULL, loop};
  if (has_edge[earlier]) {
    edges[0] = split_off(&builder, loop, cuts[earlier], cuts[earlier + 1], &(Map){.arena = arena});
  }
  Map values = {.arena = arena};
  Instruction *middle = split_off(&builder, loop, cuts[1], cuts[2], &values);
  replace_tests(module, interior, tests, &values);
  region_resolve(middle->regions[0]);
  OPERAND(loop, 0) = cuts[2 - earlier];
  OPERAND(loop, 1) = cuts[3 - earlier];
  for (size_t side = !edges[0]; side < 2; side++) {
    edges[side]->disabled |= ANALYSIS_LOOP;
    edges[side]->comment = "An end of the loop, where its index must be tested.";
  }
  if (!has_edge[2 - earlier]) {
    EACH (index, loop->results) {
      value_replace(loop->results.items[index], middle->results.items[index]);
    }
    instruction_remove(loop);
  }
}

bool split_edges(const Context *context, Algebra *algebra, Instruction *loop) {
  if (loop->opcode != OP_FOR || !analysis_is_on(context, ANALYSIS_LOOP, loop) ||
      !might_take_lanes(algebra->arena, loop)) {
    return false;
  }
  Interior interior = {algebra, loop, 0, 0};
  InstructionList tests = {0};
  EACH_NESTED (test, loop->regions[0]) {
    if (is_test(test, loop->regions[0]) && settle(&interior, test)) {
      APPEND(algebra->arena, tests, test);
    }
  }
  if (!tests.count || !decide(context, ANALYSIS_LOOP, loop)) {
    return false;
  }
  split(context->module, &interior, loop, tests);
  return true;
}
