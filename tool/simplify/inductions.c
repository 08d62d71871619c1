// Computes a variable that moves by a fixed step from the loop's index. It then no longer ties each
// iteration to the last, and subscripts become formulas that the analyses can compare.
//
//   for (i = 0; i < n; i++) { sum += *p; p += 3; }   =>   for (i = 0; i < n; i++) sum += p[3 * i];
#include "analyses/loop.h"
#include "ir/builder.h"
#include "tool/simplify/simplify.h"

static Value *advance(Builder *builder, Value *value, StepList steps, Value *times) {
  bool is_pointer = value->type->kind == TYPE_POINTER;
  const Type *type = is_pointer ? &type_long : value->type;
  EACH (index, steps) {
    Value *amount = build_convert(builder, steps.items[index].amount, type);
    Value *distance =
        build_binary(builder, OP_MULTIPLY, build_convert(builder, times, type), amount);
    value = is_pointer
                ? build_element(builder, value, distance)
                : build_binary(builder, steps.items[index].is_subtracted ? OP_SUBTRACT : OP_ADD,
                               value, distance);
  }
  return value;
}

static bool remove_induction(Module *module, Arena *arena, Instruction *loop, size_t position) {
  Region *body = loop->regions[0];
  Value *argument = loop_argument(loop, position);
  StepList steps = {0};
  if (argument->type->size < sizeof(int) ||
      !induction_steps(arena, *loop_next(loop, position), argument, body, &steps) || !steps.count) {
    return false;
  }
  Value *start = *loop_start(loop, position);
  Builder inside = builder_before(module, body->first);
  Value *done = loop->is_descending
                    ? build_binary(&inside, OP_SUBTRACT,
                                   build_with_number(&inside, OP_SUBTRACT, OPERAND(loop, 1), 1),
                                   loop_index(loop))
                    : build_binary(&inside, OP_SUBTRACT, loop_index(loop), OPERAND(loop, 0));
  value_replace(argument, advance(&inside, start, steps, done));
  Builder before = builder_before(module, loop);
  Value *count = build_trip_count(&before, OPERAND(loop, 0), OPERAND(loop, 1));
  value_replace(loop->results.items[position], advance(&before, start, steps, count));
  *loop_next(loop, position) = start;
  return true;
}

bool remove_inductions(Module *module, Function *function) {
  Arena arena = {0};
  bool changed = false;
  EACH_NESTED (loop, function->body) {
    for (size_t position = 0; loop->opcode == OP_FOR && position < loop->results.count;
         position++) {
      changed |= remove_induction(module, &arena, loop, position);
    }
  }
  region_resolve(function->body);
  arena_release(&arena);
  return changed;
}
