// Runs promote.c, clean_up.c and dead_code.c until none helps, since each makes work for the
// others. It follows most passes, which can therefore build plain, wasteful code.
//
//   double t = 2; double u = t * x; if (t > 0) y = x; else y = u;   =>   y = x;
#include "ir/clone.h"
#include "tool/simplify/simplify.h"

void tidy(Module *module, Function *root) {
  enum { MOST_ROUNDS = 12 };
  Arena arena = {0};
  FunctionList functions = functions_reached(&arena, root);
  bool changed = true;
  for (int round = 0; changed && round < MOST_ROUNDS; round++) {
    changed = false;
    EACH (index, functions) {
      if (functions.items[index]->body) {
        changed |= promote_locals(module, functions.items[index]);
        changed |= clean_up(module, functions.items[index]);
      }
    }
    remove_dead_code(root);
  }
  arena_release(&arena);
}

void substitute(Region *region, const Map *values) {
  EACH_INSTRUCTION (instruction, region) {
    EACH (index, instruction->operands) {
      OPERAND(instruction, index) = cloned(values, OPERAND(instruction, index));
    }
    if (instruction->stride) {
      instruction->stride = cloned(values, instruction->stride);
    }
    EACH_REGION (nested, instruction) {
      substitute(nested, values);
    }
  }
  EACH (index, region->yields) {
    region->yields.items[index] = cloned(values, region->yields.items[index]);
  }
  if (region->condition) {
    region->condition = cloned(values, region->condition);
  }
}
