#include "tool/entry/shortcuts.h"

#include "analyses/alias.h"
#include "analyses/loop.h"
#include "analyses/ranges.h"

static bool carries_only_extremes(const Uses *uses, const Instruction *loop) {
  bool is_only = loop->opcode == OP_FOR;
  for (size_t index = 0; is_only && index < loop->results.count; index++) {
    is_only = loop_carries_extreme(uses, loop, index, &(Extreme){0});
  }
  return is_only;
}

// A loop that ignores its index makes the same notes in each iteration.
static void run_once(Module *module, Instruction *loop) {
  Builder builder = builder_before(module, loop);
  Value *runs = build_binary(&builder, OP_LESS, OPERAND(loop, 0), OPERAND(loop, 1));
  OPERAND(loop, 1) = build_convert(&builder, runs, OPERAND(loop, 0)->type);
  OPERAND(loop, 0) = build_number(&builder, OPERAND(loop, 0)->type, 0);
}

// Whether it runs from start[i] to start[i + 1].
static bool is_row(Algebra *algebra, const Instruction *inner) {
  Address ends[2];
  for (size_t end = 0; end < 2; end++) {
    const Value *value = OPERAND(inner, end);
    const Instruction *load =
        defined_by(defined_by(value, OP_CONVERT) ? OPERAND(value->definition, 0) : value, OP_LOAD);
    if (!load) {
      return false;
    }
    ends[end] = address_of(algebra, OPERAND(load, 0));
  }
  const Polynomial *step;
  const Polynomial *rest;
  return ends[0].root == ends[1].root &&
         polynomial_split(algebra, ends[0].offset, loop_index(inner->parent->owner), &step,
                          &rest) &&
         polynomials_equal(algebra, polynomial_add(algebra, ends[0].offset, 1, step),
                           ends[1].offset);
}

// Whether its body needs nothing of the loop round it, and is safe for any index between two real
// ones.
static bool only_scans(Algebra *algebra, const Instruction *inner) {
  const Region *outer = inner->parent;
  const Region *body = inner->regions[0];
  EACH_INSTRUCTION (instruction, body) {
    EACH (index, instruction->operands) {
      if (value_is_inside(OPERAND(instruction, index), outer) &&
          !value_is_inside(OPERAND(instruction, index), body)) {
        return false;
      }
    }
    if (instruction->opcode == OP_LOAD
            ? !range_of_access(algebra, instruction, body).low
            : !has_trait(instruction, TRAIT_PURE) || instruction->opcode == OP_DIVIDE ||
                  instruction->opcode == OP_REMAINDER) {
      return false;
    }
  }
  return true;
}

// The position among the carried values of `outer` that one of `inner` alone continues; or
// SIZE_MAX.
static size_t continued_by(const Instruction *inner, size_t position) {
  const Instruction *outer = inner->parent->owner;
  EACH (index, outer->results) {
    if (*loop_start(inner, position) == loop_argument(outer, index) &&
        *loop_next(outer, index) == inner->results.items[position]) {
      return index;
    }
  }
  return SIZE_MAX;
}

static bool can_join_rows(Algebra *algebra, const Uses *uses, const Instruction *inner) {
  const Instruction *outer = inner->parent->owner;
  if (!outer || !carries_only_extremes(uses, outer) || !carries_only_extremes(uses, inner)) {
    return false;
  }
  EACH (index, inner->results) {
    if (continued_by(inner, index) == SIZE_MAX) {
      return false;
    }
  }
  return OPERAND(inner, 0)->type->size >= type_int.size && is_row(algebra, inner) &&
         only_scans(algebra, inner);
}

// The rows of a sparse matrix are short, and follow one another. One loop can scan them all.
static void join_rows(Module *module, Instruction *inner) {
  Instruction *outer = inner->parent->owner;
  Builder builder = builder_before(module, inner);
  const Type *type = OPERAND(inner, 0)->type;
  Value *greatest =
      constant_integer(module, type, type->size == type_int.size ? INT32_MAX : INT64_MAX);
  for (size_t end = 0; end < 2; end++) {
    size_t position = loop_add_carried(
        module, outer, end ? build_number(&builder, type, 0) : greatest, end ? "end" : "first");
    *loop_next(outer, position) = build_binary(&builder, end ? OP_LARGER : OP_LESSER,
                                               loop_argument(outer, position), OPERAND(inner, end));
    OPERAND(inner, end) = outer->results.items[position];
  }
  EACH (index, inner->results) {
    size_t position = continued_by(inner, index);
    *loop_next(outer, position) = loop_argument(outer, position);
    *loop_start(inner, index) = *loop_start(outer, position);
    exchange_results(outer, position, inner, index);
  }
  instruction_remove(inner);
  instruction_insert(inner, outer->parent, outer->next);
}

void take_shortcuts(Module *module, Region *body) {
  Arena arena = {0};
  Uses uses = {{.arena = &arena}};
  uses_collect(&uses, body);
  Algebra algebra = algebra_create(&arena);
  InstructionList rows = {0};
  EACH_NESTED (loop, body) {
    if (can_join_rows(&algebra, &uses, loop)) {
      APPEND(&arena, rows, loop);
    } else if (carries_only_extremes(&uses, loop) && !uses_of(&uses, loop_index(loop)).count) {
      run_once(module, loop);
    }
  }
  EACH (index, rows) {
    join_rows(module, rows.items[index]);
  }
  arena_release(&arena);
}
