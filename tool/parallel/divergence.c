#include "tool/parallel/divergence.h"

// The condition and the two arms of the select or branch that gives `value`.
static bool find_choice(const Value *value, Value **condition, Value *arms[2]) {
  const Instruction *choice = value->definition;
  if (!choice || (choice->opcode != OP_SELECT && choice->opcode != OP_IF)) {
    return false;
  }
  size_t position = 0;
  while (choice->results.items[position] != value) {
    position++;
  }
  *condition = OPERAND(choice, 0);
  for (size_t side = 0; side < 2; side++) {
    arms[side] = choice->opcode == OP_IF ? choice->regions[side]->yields.items[position]
                                         : OPERAND(choice, 1 + side);
  }
  return true;
}

// Notes all that follows from `flag` being `truth`, in the set for false or for true.
static void assume(Map truths[2], const Value *flag, bool truth) {
  const Instruction *test = flag->definition;
  Value *condition;
  Value *arms[2];
  if (!map_add(&truths[truth], flag) || !test) {
    return;
  }
  if (test->opcode == OP_NOT) {
    assume(truths, OPERAND(test, 0), !truth);
  } else if (test->opcode == (truth ? OP_AND : OP_OR)) {
    assume(truths, OPERAND(test, 0), truth);
    assume(truths, OPERAND(test, 1), truth);
  } else if (find_choice(flag, &condition, arms)) {
    for (size_t side = 0; side < 2; side++) {
      if (value_is_number(arms[side], !truth) || (arms[side] == condition && side == truth)) {
        assume(truths, condition, side);
        assume(truths, arms[!side], truth);
        return;
      }
    }
  }
}

static Value *given(const Map truths[2], Value *value) {
  Value *condition;
  Value *arms[2];
  while (find_choice(value, &condition, arms) &&
         (map_has(&truths[0], condition) || map_has(&truths[1], condition))) {
    value = arms[map_has(&truths[0], condition)];
  }
  return value;
}

void find_counters(Shape *shape) {
  Arena *arena = shape->algebra->arena;
  EACH_NESTED (loop, shape->body) {
    if (loop->opcode != OP_LOOP) {
      continue;
    }
    Map truths[2] = {{.arena = arena}, {.arena = arena}};
    assume(truths, loop->regions[0]->condition, true);
    EACH (index, loop->results) {
      StepList *steps = NEW(arena, StepList);
      Value *next = given(truths, *loop_next(loop, index));
      if (next != *loop_next(loop, index) &&
          induction_steps(arena, next, loop_argument(loop, index), loop->regions[0], steps)) {
        map_put(&shape->uniformity.counters, loop_argument(loop, index), steps);
      }
    }
  }
}

static bool holds_tape(const Region *region) {
  EACH_NESTED (instruction, region) {
    if (instruction->opcode == OP_PUSH || instruction->opcode == OP_POP) {
      return true;
    }
  }
  return false;
}

// Whether each loop round the pop runs the other way from its counterpart round the push.
static bool retraces(const Instruction *pop) {
  const Instruction *forward = enclosing_loop(pop->push);
  const Instruction *back = enclosing_loop(pop);
  for (; forward != back; forward = enclosing_loop(forward), back = enclosing_loop(back)) {
    if (!forward || !back || forward->is_descending == back->is_descending) {
      return false;
    }
  }
  return true;
}

bool tape_keeps_in_step(const Shape *shape) {
  EACH_NESTED (instruction, shape->body) {
    // Both sides of a varying branch run, and nothing says which of them pushed last.
    if (instruction->opcode == OP_IF && is_varying(shape, OPERAND(instruction, 0)) &&
        holds_tape(instruction->regions[0]) && holds_tape(instruction->regions[1])) {
      return false;
    }
    if (instruction->opcode == OP_POP && !retraces(instruction)) {
      return false;
    }
  }
  return true;
}

Value *trip_of(Shape *shape, const Instruction *loop) {
  Value *trip = map_get(&shape->trips, loop);
  if (!trip) {
    trip = NEW(shape->algebra->arena, Value);
    *trip = *loop_index(loop);
    map_put(&shape->trips, loop, trip);
  }
  return trip;
}

const Polynomial *offset_in_trips(Shape *shape, const Instruction *access) {
  Algebra *algebra = shape->algebra;
  const Polynomial *offset = address_of(algebra, OPERAND(access, 0)).offset;
  for (const Instruction *loop = enclosing_loop(access); loop != shape->loop;
       loop = enclosing_loop(loop)) {
    const Polynomial *slope;
    if (loop->opcode != OP_FOR || !is_varying(shape, loop_index(loop))) {
      continue;
    }
    if (!polynomial_split(algebra, offset, loop_index(loop), &slope, &offset)) {
      return NULL;
    }
    const Polynomial *index = polynomial_add(algebra, polynomial_of(algebra, OPERAND(loop, 0)), 1,
                                             polynomial_of(algebra, trip_of(shape, loop)));
    offset = polynomial_add(algebra, offset, 1, polynomial_multiply(algebra, slope, index));
  }
  offset = polynomial_divide(algebra, offset, (int64_t)OPERAND(access, 0)->type->element->size);
  return offset && is_uniform_polynomial(shape, offset) ? offset : NULL;
}
