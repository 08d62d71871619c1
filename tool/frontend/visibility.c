// Mends uses of values that structuring, or a switch, has put in another region.
#include "tool/frontend/flow.h"

typedef struct {
  const Flow *flow;
  const Region *body;
  Map open_regions, variables;
} Repair;

// The variable is made anew in each iteration of the source's loop, as the value was.
static Value *variable_holding(Repair *repair, Value *value) {
  Module *module = repair->flow->module;
  Value *variable = map_get(&repair->variables, value);
  if (variable) {
    return variable;
  }
  Region *home = value_region(value);
  while (home->owner && !map_has(&repair->flow->repeats, home->owner)) {
    home = region_parent(home);
  }
  Builder start = builder_before(module, home->first);
  variable = build_variable(&start, value->type, value->name);
  build_store(&start, variable, build_number(&start, value->type, 0));
  Builder after = builder_after(module, value->definition);
  build_store(&after, variable, value);
  if (value->definition->opcode == OP_LOCAL) {
    value->definition->opcode = OP_SCRATCH; // It has to outlive its region.
  }
  map_put(&repair->variables, value, variable);
  return variable;
}

static void repair_uses(Repair *repair, ValueList values, Region *region, Instruction *before) {
  EACH (index, values) {
    Value *value = values.items[index];
    if (value->definition && value_is_inside(value, repair->body) &&
        !map_has(&repair->open_regions, value->definition->parent)) {
      Builder builder = builder_before(repair->flow->module, value->definition);
      builder.region = region;
      builder.before = before;
      values.items[index] = build_load(&builder, variable_holding(repair, value));
    }
  }
}

static void repair_region(Repair *repair, Region *region) {
  map_add(&repair->open_regions, region);
  EACH_INSTRUCTION (instruction, region) {
    repair_uses(repair, instruction->operands, region, instruction);
    EACH_REGION (nested, instruction) {
      repair_region(repair, nested);
    }
  }
  repair_uses(repair, region->yields, region, NULL);
  map_put(&repair->open_regions, region, NULL);
}

void restore_visibility(const Flow *flow, Region *body) {
  Arena arena = {0};
  repair_region(&(Repair){flow, body, {.arena = &arena}, {.arena = &arena}}, body);
  arena_release(&arena);
}
