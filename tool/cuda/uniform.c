// Finds what may differ between the lanes of a warp. When unsure we answer "varies", which costs
// an atomic, never correctness.
#include "tool/cuda/lowering.h"

typedef struct {
  const Aliases *aliases;
  Map varying; // Values, instructions, and the private objects whose contents vary.
  bool has_changed;
} Walk;

static void mark(Walk *walk, const void *thing, bool varies) {
  walk->has_changed |= varies && map_add(&walk->varying, thing);
}

static bool any_varies(const Walk *walk, ValueList values) {
  EACH (index, values) {
    if (map_has(&walk->varying, values.items[index])) {
      return true;
    }
  }
  return false;
}

static void walk_region(Walk *walk, const Region *region, bool diverges);

static void walk_control(Walk *walk, const Instruction *control, bool diverges) {
  bool is_loop = instruction_is_loop(control);
  ValueList deciding = {control->operands.items, control->opcode == OP_FOR ? 2 : 1, 0};
  bool splits = control->opcode == OP_LOOP ? map_has(&walk->varying, control->regions[0]->condition)
                                           : any_varies(walk, deciding);
  if (control->opcode == OP_FOR) {
    mark(walk, loop_index(control), splits);
  }
  EACH_REGION (region, control) {
    walk_region(walk, region, diverges || splits);
    EACH (index, control->results) {
      bool varies = splits || map_has(&walk->varying, region->yields.items[index]) ||
                    (is_loop && map_has(&walk->varying, *loop_start(control, index)));
      mark(walk, control->results.items[index], varies);
      mark(walk, is_loop ? loop_argument(control, index) : NULL, is_loop && varies);
    }
  }
}

static void walk_instruction(Walk *walk, const Instruction *instruction, bool diverges) {
  bool varies = any_varies(walk, instruction->operands);
  if (has_trait(instruction, TRAIT_READS | TRAIT_WRITES)) {
    ObjectList objects = aliases_targets(walk->aliases, OPERAND(instruction, 0));
    EACH (index, objects) {
      if (has_trait(instruction, TRAIT_WRITES)) {
        mark(walk, objects.items[index], varies || diverges);
      } else {
        varies |= map_has(&walk->varying, objects.items[index]);
      }
    }
  } else if (instruction->operands.count && instruction->results.count) {
    // Each thread's private memory has its own address, though equal offsets count as uniform.
    varies |= OPERAND(instruction, 0)->type->kind == TYPE_POINTER &&
              RESULT(instruction)->type->kind != TYPE_POINTER;
  }
  EACH (index, instruction->results) {
    mark(walk, instruction->results.items[index], varies);
  }
}

static void walk_region(Walk *walk, const Region *region, bool diverges) {
  EACH_INSTRUCTION (instruction, region) {
    mark(walk, instruction, diverges);
    (instruction->regions[0] ? walk_control : walk_instruction)(walk, instruction, diverges);
  }
}

Map find_varying(const Lowering *lowering, const Instruction *loop) {
  Walk walk = {lowering->aliases, {.arena = lowering->arena}, true};
  EACH (index, loop->regions[0]->arguments) {
    mark(&walk, loop->regions[0]->arguments.items[index], true);
  }
  while (walk.has_changed) {
    walk.has_changed = false;
    walk_region(&walk, loop->regions[0], false);
  }
  return walk.varying;
}
