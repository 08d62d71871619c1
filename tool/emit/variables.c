// Gives each unfolded value a C variable.
//
// Values are visited in program order, and one may take any variable in scope whose occupant is
// dead. It prefers the variable that it will be yielded to, then that of an earlier value with its
// name, so that few copies remain and the result looks like the source.
#include <string.h>

#include "tool/emit/names.h"
#include "tool/emit/plan.h"

typedef struct {
  Variable *variable;
  Value *occupant;
  const char *key;
  Variable *namesake;
} Undo;

typedef struct {
  Plan *plan;
  // Statements are numbered in order. A region has a number for its start and one for its yields.
  Map positions, ends;
  size_t clock;
  Map strings, by_name;
  LIST(Undo) undos;
  ValueList leaves;
} Allocator;

static void number_region(Allocator *allocator, const Region *region) {
  map_put_number(&allocator->positions, region, ++allocator->clock);
  EACH_INSTRUCTION (instruction, region) {
    map_put_number(&allocator->positions, instruction, ++allocator->clock);
    EACH_REGION (nested, instruction) {
      number_region(allocator, nested);
    }
  }
  map_put_number(&allocator->ends, region, ++allocator->clock);
}

static size_t position_of(const Allocator *allocator, const void *instruction_or_region) {
  return map_number(&allocator->positions, instruction_or_region);
}

static size_t end_of(const Allocator *allocator, const Region *region) {
  return map_number(&allocator->ends, region);
}

// A read in a loop that the value comes from outside of lasts until that loop's end.
static void note_read(Allocator *allocator, Value *value, const Region *region, size_t position) {
  allocator->leaves.count = 0;
  collect_leaves(allocator->plan, value, &allocator->leaves);
  EACH (index, allocator->leaves) {
    const Value *leaf = allocator->leaves.items[index];
    size_t until = position;
    for (const Region *at = region; at->owner && at != value_region(leaf); at = region_parent(at)) {
      until = instruction_is_loop(at->owner) ? end_of(allocator, at) : until;
    }
    ValuePlan *read = plan_of(allocator->plan, leaf);
    APPEND(allocator->plan->arena, read->reads, until);
  }
}

static void note_loop_reads(Allocator *allocator, const Instruction *loop) {
  const Region *body = loop->regions[0];
  EACH (index, loop->results) {
    if (plan_of(allocator->plan, loop->results.items[index])->is_needed) {
      note_read(allocator, *loop_start(loop, index), loop->parent, position_of(allocator, loop));
    }
  }
  Value *tested[] = {loop->opcode == OP_FOR ? OPERAND(loop, 0) : NULL,
                     loop->opcode == OP_FOR ? OPERAND(loop, 1) : NULL, loop->stride,
                     loop_exit(loop).is_decided ? NULL : body->condition};
  for (size_t index = 0; index < sizeof tested / sizeof *tested; index++) {
    if (tested[index]) {
      note_read(allocator, tested[index], body, end_of(allocator, body));
    }
  }
}

static void note_statement_reads(Allocator *allocator, const Instruction *instruction) {
  size_t position = position_of(allocator, instruction);
  for (size_t index = 0; index < printed_operand_count(instruction); index++) {
    note_read(allocator, OPERAND(instruction, index), instruction->parent, position);
  }
  if (!is_block(allocator->plan, instruction)) {
    EACH_REGION (region, instruction) {
      note_read(allocator, region->yields.items[0], instruction->parent, position);
    }
  }
}

static void note_reads(Allocator *allocator, const Region *region) {
  Plan *plan = allocator->plan;
  EACH_INSTRUCTION (instruction, region) {
    if (!is_statement(plan, instruction)) {
      continue;
    }
    if (instruction_is_loop(instruction)) {
      note_loop_reads(allocator, instruction);
    } else {
      note_statement_reads(allocator, instruction);
    }
    for (size_t side = 0; side < 2 && is_block(plan, instruction); side++) {
      if (instruction->regions[side]) {
        note_reads(allocator, instruction->regions[side]);
      }
    }
  }
  EACH (index, region->yields) {
    Value *yield = region->yields.items[index];
    Value *result = region->owner ? region->owner->results.items[index] : NULL;
    if (!result || plan_of(plan, result)->is_needed) {
      note_read(allocator, yield, region, end_of(allocator, region));
      if (value_region(yield) == region && !plan_of(plan, yield)->target) {
        plan_of(plan, yield)->target = result;
      }
    }
  }
}

// Whether `position` is in the else of an if whose then holds `region`.
static bool is_on_other_side(const Allocator *allocator, const Region *region, size_t position) {
  for (; region->owner && position > end_of(allocator, region); region = region_parent(region)) {
    const Region *other = region->owner->regions[1];
    if (other && position <= end_of(allocator, other)) {
      return true;
    }
  }
  return false;
}

// Whether `variable` can take a result of `instruction`.
static bool is_free(Allocator *allocator, const Variable *variable, const Instruction *instruction,
                    const Type *type) {
  if (!variable || variable->is_fixed || variable->type != type ||
      variable->claimant == instruction) {
    return false;
  }
  if (!variable->occupant) {
    return true;
  }
  bool is_branch = instruction->opcode == OP_IF && is_block(allocator->plan, instruction);
  size_t now =
      is_branch ? end_of(allocator, instruction->regions[1]) : position_of(allocator, instruction);
  const ValuePlan *occupant = plan_of(allocator->plan, variable->occupant);
  for (size_t index = occupant->reads.count; index-- > 0;) {
    size_t read = occupant->reads.items[index];
    if (read > now && !is_on_other_side(allocator, instruction->parent, read)) {
      return false;
    }
  }
  return true;
}

static const char *key_of(Allocator *allocator, const char *name) {
  return name ? intern_string(&allocator->strings, name, strlen(name)) : NULL;
}

static void occupy(Allocator *allocator, Variable *variable, Value *value) {
  Undo undo = {variable, variable->occupant, key_of(allocator, variable->wish), NULL};
  if (undo.key) {
    undo.namesake = map_get(&allocator->by_name, undo.key);
    map_put(&allocator->by_name, undo.key, variable);
  }
  APPEND(allocator->plan->arena, allocator->undos, undo);
  variable->occupant = value;
}

static void bind(Allocator *allocator, Variable *variable, Value *value) {
  plan_of(allocator->plan, value)->variable = variable;
  APPEND(allocator->plan->arena, variable->values, value);
}

static Variable *new_variable(Allocator *allocator, const Value *value, const char *wish) {
  Variable *variable = NEW(allocator->plan->arena, Variable);
  *variable = (Variable){.wish = wish, .type = value->type, .scope = value_region(value)};
  return variable;
}

static void give_own_variable(Allocator *allocator, Value *value, bool is_fixed) {
  Variable *variable = new_variable(allocator, value, value->name);
  variable->is_fixed = is_fixed;
  bind(allocator, variable, value);
  occupy(allocator, variable, value);
}

static bool suits(const Variable *variable, const char *name) {
  return variable && (!name || (variable->wish && !strcmp(variable->wish, name)));
}

// The variable of a value that reaches this result from before its if or loop.
static Variable *incoming_variable(Allocator *allocator, const Instruction *control, size_t index,
                                   const char *name) {
  EACH_REGION (region, control) {
    const Value *source =
        instruction_is_loop(control) ? *loop_start(control, index) : region->yields.items[index];
    Variable *variable = plan_of(allocator->plan, source)->variable;
    if (suits(variable, name) && is_free(allocator, variable, control, source->type)) {
      return variable;
    }
  }
  return NULL;
}

// The variable of an earlier value of this name, unless sharing it would mislead: from outside a
// loop it would seem to be carried, and a new block of memory deserves its own.
static Variable *namesake(Allocator *allocator, const Instruction *instruction, const char *name) {
  Variable *variable = name ? map_get(&allocator->by_name, key_of(allocator, name)) : NULL;
  if (!variable || has_trait(instruction, TRAIT_ALLOCATES)) {
    return NULL;
  }
  const Region *home = value_region(variable->occupant);
  for (const Region *at = instruction->parent; at->owner && at != home; at = region_parent(at)) {
    if (instruction_is_loop(at->owner)) {
      return NULL;
    }
  }
  return variable;
}

static Variable *choose_variable(Allocator *allocator, const Instruction *instruction,
                                 size_t index) {
  Plan *plan = allocator->plan;
  Value *result = instruction->results.items[index];
  const char *name = result->name;
  if (!name && instruction_is_loop(instruction)) {
    name = loop_argument(instruction, index)->name;
  }
  const ValuePlan *planned = plan_of(plan, result);
  Variable *variable = planned->target ? plan_of(plan, planned->target)->variable : NULL;
  bool is_apt = suits(variable, name) || planned->use_count == 1;
  if (is_apt && is_free(allocator, variable, instruction, result->type)) {
    return variable;
  }
  variable =
      is_block(plan, instruction) ? incoming_variable(allocator, instruction, index, name) : NULL;
  variable = variable ? variable : namesake(allocator, instruction, name);
  return is_free(allocator, variable, instruction, result->type)
             ? variable
             : new_variable(allocator, result, name);
}

static void allocate_region(Allocator *allocator, const Region *region);

static void allocate_statement(Allocator *allocator, const Instruction *instruction) {
  Plan *plan = allocator->plan;
  EACH (index, instruction->results) {
    Value *result = instruction->results.items[index];
    // A call's further results have their addresses taken, which would slow a shared variable.
    if (is_automatic(instruction) || (index && !instruction->regions[0])) {
      give_own_variable(allocator, result, true);
    } else if (plan_of(plan, result)->is_needed) {
      Variable *variable = choose_variable(allocator, instruction, index);
      variable->claimant = instruction;
      bind(allocator, variable, result);
      if (instruction_is_loop(instruction)) {
        bind(allocator, variable, loop_argument(instruction, index));
        occupy(allocator, variable, loop_argument(instruction, index));
      }
    }
  }
  if (is_block(plan, instruction)) {
    EACH_REGION (region, instruction) {
      allocate_region(allocator, region);
    }
  }
  EACH (index, instruction->results) {
    Variable *variable = plan_of(plan, instruction->results.items[index])->variable;
    if (variable) {
      occupy(allocator, variable, instruction->results.items[index]);
    }
  }
}

static void allocate_region(Allocator *allocator, const Region *region) {
  size_t mark = allocator->undos.count;
  EACH (index, region->arguments) {
    if (!region->owner || (region->owner->opcode == OP_FOR && index == 0)) {
      give_own_variable(allocator, region->arguments.items[index], region->owner != NULL);
    }
  }
  EACH_INSTRUCTION (instruction, region) {
    if (is_statement(allocator->plan, instruction)) {
      allocate_statement(allocator, instruction);
    }
  }
  while (allocator->undos.count > mark) {
    Undo undo = allocator->undos.items[--allocator->undos.count];
    undo.variable->occupant = undo.occupant;
    if (undo.key) {
      map_put(&allocator->by_name, undo.key, undo.namesake);
    }
  }
}

void plan_variables(Plan *plan, const Function *function) {
  Map empty = {.arena = plan->arena};
  Allocator allocator = {
      .plan = plan, .positions = empty, .ends = empty, .strings = empty, .by_name = empty};
  number_region(&allocator, function->body);
  note_reads(&allocator, function->body);
  allocate_region(&allocator, function->body);
}
