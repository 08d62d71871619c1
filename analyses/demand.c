#include "analyses/demand.h"

#include "analyses/flow.h"

unsigned demand_of(const Demand *demand, const Value *value) {
  return (unsigned)map_number(&demand->needs, value);
}

void demand_add(Demand *demand, const Value *value, unsigned needs) {
  if (value->type->kind == TYPE_FLOAT && !value_is_constant(value) &&
      needs & ~demand_of(demand, value)) {
    map_put_number(&demand->needs, value, needs | demand_of(demand, value));
    demand->changed = true;
  }
}

void demand_add_place(Demand *demand, const Instruction *reader, const Place *place,
                      unsigned needs) {
  for (size_t bit = 0; bit < MOST_NEEDS; bit++) {
    demand->changed |=
        ((needs & demand->lasting) >> bit & 1) && marks_add(&demand->loads[bit], reader, place);
  }
}

unsigned demand_of_outputs(const Demand *demand, const Instruction *instruction) {
  unsigned needs = 0;
  EACH (index, instruction->results) {
    needs |= demand_of(demand, instruction->results.items[index]);
  }
  AccessList accesses = aliases_accesses(demand->aliases, instruction);
  EACH (index, accesses) {
    for (size_t bit = 0; accesses.items[index].writes && bit < MOST_NEEDS; bit++) {
      if (marks_after(&demand->loads[bit], instruction, &accesses.items[index].place)) {
        needs |= 1U << bit;
      }
    }
  }
  return needs;
}

static void pass_through_memory(Demand *demand, const Instruction *instruction) {
  unsigned needs = demand_of_outputs(demand, instruction);
  AccessList accesses = needs ? aliases_accesses(demand->aliases, instruction) : (AccessList){0};
  EACH (index, accesses) {
    if (accesses.items[index].reads && accesses.items[index].pointer) {
      demand_add_place(demand, instruction, &accesses.items[index].place, needs);
    }
  }
  for (size_t index = 0;
       instruction->opcode != OP_ACCUMULATE && index < instruction->operands.count; index++) {
    demand_add(demand, OPERAND(instruction, index), needs);
  }
}

static void pass_handovers(Demand *demand, const Instruction *instruction, HandoverList *list) {
  handovers_of(demand->aliases->arena, instruction, list);
  EACH (index, *list) {
    demand_add(demand, list->items[index].from, demand_of(demand, list->items[index].to));
  }
}

static void visit(Demand *demand, const Region *region, DemandRule *rule, const void *context,
                  HandoverList *list) {
  for (const Instruction *instruction = region->last; instruction;
       instruction = instruction->previous) {
    pass_handovers(demand, instruction, list);
    if (has_trait(instruction, TRAIT_READS | TRAIT_WRITES) || instruction_is_opaque(instruction)) {
      pass_through_memory(demand, instruction);
    }
    if (has_trait(instruction, TRAIT_PURE | TRAIT_READS | TRAIT_WRITES) ||
        instruction_is_opaque(instruction)) {
      rule(demand, instruction, context);
    }
    EACH_REGION (nested, instruction) {
      visit(demand, nested, rule, context, list);
      pass_handovers(demand, instruction, list);
    }
  }
}

Demand *demand_analyze(Arena *arena, const Order *order, unsigned lasting, DemandRule *rule,
                       const void *context) {
  Demand *demand = NEW(arena, Demand);
  *demand = (Demand){
      .aliases = order->aliases, .needs = {.arena = arena}, .lasting = lasting, .changed = true};
  for (size_t bit = 0; bit < MOST_NEEDS; bit++) {
    demand->loads[bit] = marks_create(order, arena);
  }
  HandoverList list = {0};
  while (demand->changed) {
    demand->changed = false;
    EACH (index, order->aliases->functions) {
      visit(demand, order->aliases->functions.items[index]->body, rule, context, &list);
    }
  }
  return demand;
}
