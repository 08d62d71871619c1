// Keeps the integers of a small global, such as a generator's state, in variables while a loop
// changes them. Later passes can follow a variable from one iteration to the next, and not memory.
//
//   for (i...)                          s = state;
//     state = state * 69069 + 1;   =>   for (i...) s = s * 69069 + 1;
//                                       if (s != state) state = s;
#include "ir/builder.h"
#include "tool/simplify/fixed_address.h"
#include "tool/simplify/simplify.h"

enum { LARGEST_GLOBAL = 64 };

// The loop's accesses to `global`; none unless all are to whole integers of one type, by name.
static InstructionList find_accesses(const Aliases *aliases, const Instruction *loop,
                                     const Instruction *store, const Value *global) {
  const Type *type = OPERAND(store, 1)->type;
  Place whole = {.objects = aliases_targets(aliases, global)};
  InstructionList found = {0};
  EACH_NESTED (instruction, loop->regions[0]) {
    if (instruction->is_pinned || has_trait(instruction, TRAIT_EFFECT) ||
        instruction->opcode == OP_PROBE || instruction->opcode == OP_COPY) {
      return (InstructionList){0};
    }
    AccessList accesses = aliases_accesses(aliases, instruction);
    if (!accesses.count || !places_overlap(&accesses.items[0].place, &whole)) {
      continue;
    }
    FixedAddress address = fixed_address(OPERAND(instruction, 0));
    if ((instruction->opcode != OP_LOAD && instruction->opcode != OP_STORE) ||
        instruction->is_punned || address.base != global ||
        OPERAND(instruction, 0)->type->element != type || address.offset < 0 ||
        (size_t)address.offset + type->size > global->global->type->size ||
        (size_t)address.offset % type->size) {
      return (InstructionList){0};
    }
    APPEND(aliases->arena, found, instruction);
  }
  return found;
}

static void borrow(Module *module, Instruction *loop, Value *global, InstructionList accesses) {
  const Type *type = OPERAND(accesses.items[0], 0)->type->element;
  Builder before = builder_before(module, loop);
  Builder after = builder_after(module, loop);
  Value *variables[LARGEST_GLOBAL] = {0};
  EACH (index, accesses) {
    Value **pointer = &OPERAND(accesses.items[index], 0);
    int64_t position = fixed_address(*pointer).offset / (int64_t)type->size;
    if (!variables[position]) {
      Value *home = build_element(&before, build_pointer_to(&before, global, type),
                                  constant_integer(module, &type_long, position));
      variables[position] = build_variable(&before, type, global->global->name);
      Value *initial = build_load(&before, home);
      build_store(&before, variables[position], initial);
      // A call that would have left it alone must not undo what another thread wrote.
      Value *final = build_load(&after, variables[position]);
      Instruction *has_changed =
          build_if(&after, build_binary(&after, OP_NOT_EQUAL, final, initial));
      Builder inside = builder_in(&after, has_changed->regions[0]);
      build_store(&inside, home, final);
    }
    *pointer = variables[position];
  }
}

static bool borrow_one(const Context *context, const Aliases *aliases, Instruction *loop) {
  Map tried = {.arena = aliases->arena};
  EACH_NESTED (store, loop->regions[0]) {
    Value *root = store->opcode == OP_STORE ? pointer_root(OPERAND(store, 0)) : NULL;
    if (!root || root->kind != VALUE_GLOBAL || root->global->type->size > LARGEST_GLOBAL ||
        OPERAND(store, 1)->type->kind != TYPE_INTEGER ||
        type_sole_scalar(root->global->type) != OPERAND(store, 1)->type || !map_add(&tried, root)) {
      continue;
    }
    InstructionList accesses = find_accesses(aliases, loop, store, root);
    if (accesses.count && decide(context, ANALYSIS_LOOP, loop)) {
      borrow(context->module, loop, root, accesses);
      return true;
    }
  }
  return false;
}

bool borrow_globals(const Context *context, const Aliases *aliases) {
  const Region *body = aliases->functions.items[0]->body;
  bool changed = false;
  for (Instruction *loop = body->first; loop;) {
    // The new variables are unknown to `aliases`, so other globals wait for the next round.
    bool moved = loop->opcode == OP_FOR && borrow_one(context, aliases, loop);
    loop = moved ? walk_past(loop, body) : walk_next(loop, body);
    changed |= moved;
  }
  return changed;
}
