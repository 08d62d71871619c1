#include "analyses/finite.h"

#include <math.h>

bool value_is_finite(const Finiteness *finiteness, const Value *value) {
  if (value->kind == VALUE_FLOAT) {
    return isfinite(value->real);
  }
  return value->type->kind != TYPE_FLOAT ||
         (!finiteness->expects_nans && !map_has(&finiteness->doubtful, value));
}

typedef enum { SIGN_UNKNOWN, SIGN_NONNEGATIVE, SIGN_CLEAR_OF_ZERO } Sign;

static Sign sign_of(const Value *value, int depth) {
  if (value->kind == VALUE_FLOAT) {
    return value->real > 0    ? SIGN_CLEAR_OF_ZERO
           : value->real == 0 ? SIGN_NONNEGATIVE
                              : SIGN_UNKNOWN;
  }
  const Instruction *definition = value->definition;
  if (!definition || !depth) {
    return SIGN_UNKNOWN;
  }
  Opcode opcode = definition->opcode;
  if (opcode == OP_ADD) {
    Sign left = sign_of(OPERAND(definition, 0), depth - 1);
    Sign right = sign_of(OPERAND(definition, 1), depth - 1);
    if (left == SIGN_UNKNOWN || right == SIGN_UNKNOWN) {
      return SIGN_UNKNOWN;
    }
    return left == SIGN_CLEAR_OF_ZERO || right == SIGN_CLEAR_OF_ZERO ? SIGN_CLEAR_OF_ZERO
                                                                     : SIGN_NONNEGATIVE;
  }
  if (opcode == OP_SQRT) {
    return sign_of(OPERAND(definition, 0), depth - 1);
  }
  bool is_square = opcode == OP_MULTIPLY && OPERAND(definition, 0) == OPERAND(definition, 1);
  return is_square || opcode == OP_FABS || opcode == OP_EXP ? SIGN_NONNEGATIVE : SIGN_UNKNOWN;
}

bool keeps_finite(const Instruction *instruction) {
  enum { DEEPEST_SUM = 6 };
  Opcode opcode = instruction->opcode;
  if (opcode == OP_DIVIDE) {
    const Value *divisor = OPERAND(instruction, 1);
    return value_is_constant(divisor) ? !value_is_number(divisor, 0)
                                      : sign_of(divisor, DEEPEST_SUM) == SIGN_CLEAR_OF_ZERO;
  }
  if (opcode == OP_SQRT || opcode == OP_LOG) {
    return sign_of(OPERAND(instruction, 0), DEEPEST_SUM) >=
           (opcode == OP_LOG ? SIGN_CLEAR_OF_ZERO : SIGN_NONNEGATIVE);
  }
  return opcode != OP_BITS &&
         (!has_trait(instruction, TRAIT_MATH) || has_trait(instruction, TRAIT_BOUNDED));
}

static void doubt(Finiteness *finiteness, const Value *value) {
  if (value->type->kind == TYPE_FLOAT) {
    finiteness->changed |= map_add(&finiteness->doubtful, value);
  }
}

static bool tests_for_nan(const Instruction *instruction) {
  if (instruction->callee) {
    return !instruction->callee->body && instruction->callee->effects == EFFECTS_NONE &&
           instruction->operands.count && OPERAND(instruction, 0)->type->kind == TYPE_FLOAT;
  }
  if (!has_trait(instruction, TRAIT_COMPARES) ||
      OPERAND(instruction, 0)->type->kind != TYPE_FLOAT) {
    return false;
  }
  const Value *right = OPERAND(instruction, 1);
  return OPERAND(instruction, 0) == right || (right->kind == VALUE_FLOAT && isinf(right->real));
}

static bool table_is_finite(const Finiteness *finiteness, ObjectList objects) {
  EACH (index, objects) {
    const Global *global =
        objects.items[index]->kind == OBJECT_GLOBAL ? objects.items[index]->address->global : NULL;
    for (size_t entry = 0; global && entry < global->initializers.count; entry++) {
      if (!value_is_finite(finiteness, global->initializers.items[entry].value)) {
        return false;
      }
    }
  }
  return true;
}

static void visit(Finiteness *finiteness, const Instruction *instruction) {
  bool has_finite_operands = true;
  EACH (index, instruction->operands) {
    has_finite_operands &= value_is_finite(finiteness, OPERAND(instruction, index));
  }
  if (has_trait(instruction, TRAIT_PURE)) {
    if (!has_finite_operands || !keeps_finite(instruction)) {
      doubt(finiteness, RESULT(instruction));
    }
    return;
  }
  bool is_opaque = instruction_is_opaque(instruction);
  bool stores_number = (instruction->opcode == OP_STORE || instruction->opcode == OP_ACCUMULATE) &&
                       !instruction->is_punned;
  AccessList accesses = aliases_accesses(finiteness->aliases, instruction);
  EACH (index, accesses) {
    const Access *access = &accesses.items[index];
    bool clears = instruction->opcode == OP_FILL && value_is_number(OPERAND(instruction, 1), 0);
    if (access->writes && !access->ends_life && !clears &&
        !(stores_number && has_finite_operands)) {
      finiteness->changed |= marks_add(&finiteness->stores, instruction, &access->place);
    }
    if (instruction->opcode == OP_LOAD && RESULT(instruction)->type->kind == TYPE_FLOAT &&
        (marks_before(&finiteness->stores, instruction, &access->place) ||
         !table_is_finite(finiteness, access->place.objects))) {
      doubt(finiteness, RESULT(instruction));
    }
  }
  if (is_opaque && instruction->results.count) {
    doubt(finiteness, RESULT(instruction));
  }
}

Finiteness *finiteness_analyze(Arena *arena, const Order *order) {
  Finiteness *finiteness = NEW(arena, Finiteness);
  *finiteness =
      (Finiteness){order->aliases, {.arena = arena}, marks_create(order, arena), false, true};
  FunctionList functions = order->aliases->functions;
  HandoverList handovers = {0};
  while (finiteness->changed && !finiteness->expects_nans) {
    finiteness->changed = false;
    EACH (index, functions) {
      EACH_NESTED (instruction, functions.items[index]->body) {
        finiteness->expects_nans |= tests_for_nan(instruction);
        visit(finiteness, instruction);
        handovers_of(arena, instruction, &handovers);
        EACH (position, handovers) {
          if (!value_is_finite(finiteness, handovers.items[position].from)) {
            doubt(finiteness, handovers.items[position].to);
          }
        }
      }
    }
  }
  return finiteness;
}
