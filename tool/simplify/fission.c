// A recurrence makes its loop sequential, but the terms that are summed beside it need not wait.
// They move to a second, independent loop, which reads the recurrence's values from arrays.
//
//   for (i...) {                        for (i...) levels[i] = level = 0.5 * level + x[i];
//     level = 0.5 * level + x[i];  =>   for (i...) sum += log(levels[i]) + exp(levels[i]);
//     sum += log(level) + exp(level);
//   }
#include "analyses/loop.h"
#include "analyses/loop_memory.h"
#include "ir/clone.h"
#include "tool/simplify/simplify.h"

// The terms must cost about a call to libm, and need few values, to repay the arrays.
enum { LEAST_COST = 20, MOST_CROSSING = 4 };

typedef struct {
  const Activity *activity;
  Instruction *loop;
  Region *body;
  Map stays; // Instructions and carried arguments of the recurrence.
} Split;

static void keep_value(Split *split, const Value *value);

static void keep_instruction(Split *split, const Instruction *instruction) {
  if (map_add(&split->stays, instruction)) {
    ValueList used = free_values(split->stays.arena, instruction);
    EACH (index, used) {
      keep_value(split, used.items[index]);
    }
  }
}

static void keep_value(Split *split, const Value *value) {
  if (value->definition && value->definition->parent == split->body) {
    keep_instruction(split, value->definition);
  }
  EACH (index, split->loop->results) {
    if (value == loop_argument(split->loop, index) && map_add(&split->stays, value)) {
      keep_value(split, *loop_next(split->loop, index));
    }
  }
}

// The cost of an instruction that can run later instead, or -1.
static int cost_if_movable(const Split *split, const LoopMemory *memory,
                           const Instruction *instruction) {
  int cost = opcode_table[instruction->opcode].cost;
  if (instruction->opcode == OP_LOAD && !instruction->is_pinned) {
    Place place = aliases_place(split->activity->aliases, instruction);
    return loop_may_write(memory, &place) || objects_are_local(place.objects, split->loop) ? -1
                                                                                           : cost;
  }
  EACH_REGION (region, instruction) {
    EACH_INSTRUCTION (nested, region) {
      int more = cost_if_movable(split, memory, nested);
      if (more < 0) {
        return -1;
      }
      cost += more;
    }
  }
  return !instruction->is_pinned &&
                 (has_trait(instruction, TRAIT_PURE) || instruction->opcode == OP_IF)
             ? cost
             : -1;
}

// Index arithmetic and loads of steady data are cheaper to repeat than to store.
static bool is_repeatable(const Split *split, const LoopMemory *memory, const Value *value) {
  const Instruction *definition = value->definition;
  if (!value_is_inside(value, split->body) || value == loop_index(split->loop)) {
    return true;
  }
  if (!definition || (value->type->kind == TYPE_FLOAT && definition->opcode != OP_LOAD) ||
      definition->regions[0] || cost_if_movable(split, memory, definition) < 0) {
    return false;
  }
  EACH (index, definition->operands) {
    const Value *operand = OPERAND(definition, index);
    if (operand->type->kind == TYPE_FLOAT || !is_repeatable(split, memory, operand)) {
      return false;
    }
  }
  return true;
}

static void bring_over(Builder *builder, const Split *split, Value *value, Map *values) {
  if (value_is_inside(value, split->body) && !map_has(values, value)) {
    EACH (index, value->definition->operands) {
      bring_over(builder, split, OPERAND(value->definition, index), values);
    }
    clone_instruction(builder, value->definition, values);
  }
}

static Value *slot(Builder *builder, Value *array, const Instruction *loop) {
  return build_element(builder, array,
                       build_binary(builder, OP_SUBTRACT, loop_index(loop), OPERAND(loop, 0)));
}

static void split_off(Module *module, const Split *split, ValueList crossing) {
  Instruction *loop = split->loop;
  Map values = {.arena = split->stays.arena};
  Builder ahead = builder_before(module, loop);
  Builder after = builder_after(module, loop);
  Builder first = builder_in(&ahead, split->body);
  Instruction *last = split->body->last;
  Instruction *terms =
      build_for(&after, OPERAND(loop, 0), OPERAND(loop, 1), loop_index(loop)->name);
  terms->is_descending = loop->is_descending;
  Builder second = builder_in(&after, terms->regions[0]);
  map_put(&values, loop_index(loop), loop_index(terms));
  EACH (index, crossing) {
    Value *value = crossing.items[index];
    Value *array = build_allocation(
        &ahead, OP_LOCAL, value->type, build_trip_count(&ahead, OPERAND(loop, 0), OPERAND(loop, 1)),
        arena_format(module->arena, "%s_series", value->name ? value->name : "value"));
    build_store(&first, slot(&first, array, loop), value);
    map_put(&values, value, named(build_load(&second, slot(&second, array, terms)), value->name));
  }
  EACH (index, loop->results) {
    Value *argument = loop_argument(loop, index);
    if (!map_has(&split->stays, argument)) {
      map_put(&values, argument,
              loop_argument(terms, loop_add_carried(module, terms, *loop_start(loop, index),
                                                    argument->name)));
    }
  }
  for (Instruction *instruction = split->body->first; instruction != last->next;
       instruction = instruction->next) {
    if (!map_has(&split->stays, instruction)) {
      ValueList used = free_values(values.arena, instruction);
      EACH (index, used) {
        bring_over(&second, split, used.items[index], &values);
      }
      clone_instruction(&second, instruction, &values);
    }
  }
  for (size_t index = 0, moved = 0; index < loop->results.count; index++) {
    if (!map_has(&split->stays, loop_argument(loop, index))) {
      *loop_next(terms, moved) = cloned(&values, *loop_next(loop, index));
      value_replace(loop->results.items[index], terms->results.items[moved++]);
    }
  }
}

static bool try_split(const Context *context, const Activity *activity, Instruction *loop) {
  Arena *arena = activity->aliases->arena;
  Split split = {activity, loop, loop->regions[0], {.arena = arena}};
  Uses uses = {{.arena = arena}};
  uses_collect(&uses, split.body);
  // An active recurrence is taped anyway, so the arrays add no new kind of cost.
  bool is_taped = false;
  EACH (index, loop->results) {
    if (!loop_carries_reduction(&uses, loop, index, NULL)) {
      is_taped |= activity_is_active(activity, loop_argument(loop, index));
    }
    if (!loop_carries_sum(&uses, loop, index, NULL)) {
      keep_value(&split, loop_argument(loop, index));
    }
  }
  if (!is_taped) {
    return false;
  }
  LoopMemory memory = loop_memory_collect(activity->aliases, loop);
  EACH_INSTRUCTION (instruction, split.body) {
    if (cost_if_movable(&split, &memory, instruction) < 0) {
      keep_instruction(&split, instruction);
    }
  }
  int cost = 0;
  ValueList crossing = {0};
  Map seen = {.arena = arena};
  EACH_INSTRUCTION (instruction, split.body) {
    ValueList used =
        map_has(&split.stays, instruction) ? (ValueList){0} : free_values(arena, instruction);
    cost += used.count ? cost_if_movable(&split, &memory, instruction) : 0;
    EACH (index, used) {
      Value *value = used.items[index];
      bool stays =
          map_has(&split.stays, value->definition ? (const void *)value->definition : value);
      if (stays && !is_repeatable(&split, &memory, value) && map_add(&seen, value)) {
        APPEND(arena, crossing, value);
        cost -= value->type->kind == TYPE_POINTER ? LEAST_COST * (int)region_size(split.body) : 0;
      }
    }
  }
  if (cost < LEAST_COST || crossing.count > MOST_CROSSING ||
      !decide(context, ANALYSIS_LOOP, loop)) {
    return false;
  }
  split_off(context->module, &split, crossing);
  return true;
}

// Only outermost loops: within another, the lanes go to that one's iterations.
static bool split_in(const Context *context, const Activity *activity, Region *region) {
  bool changed = false;
  EACH_INSTRUCTION_SAFELY (instruction, region) {
    instruction_resolve(instruction);
    if (instruction->opcode == OP_IF) {
      changed |= split_in(context, activity, instruction->regions[0]);
      changed |= split_in(context, activity, instruction->regions[1]);
    } else if (instruction->opcode == OP_FOR && !instruction->is_checkpointed) {
      region_resolve(instruction->regions[0]);
      changed |= try_split(context, activity, instruction);
    }
  }
  return changed;
}

bool split_recurrences(const Context *context, const Activity *activity) {
  Region *body = activity->aliases->functions.items[0]->body;
  bool changed = context->settings->vectorizes && split_in(context, activity, body);
  region_resolve(body);
  return changed;
}
