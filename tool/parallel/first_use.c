#include "tool/parallel/first_use.h"

#include "analyses/flow.h"
#include "ir/builder.h"

enum { LEAST_COST = 20, DEEPEST_INVARIANT = 8 };

static bool is_invariant(const Value *value, const Region *body, int depth) {
  const Instruction *definition = value->definition;
  if (!value_is_inside(value, body)) {
    return true;
  }
  bool is_fixed = depth && definition && instruction_can_speculate(definition);
  for (size_t index = 0; is_fixed && index < definition->operands.count; index++) {
    is_fixed = is_invariant(OPERAND(definition, index), body, depth - 1);
  }
  return is_fixed;
}

// The outermost loop that does not change it, if a branch lies between them.
static Instruction *scope_of(const Instruction *instruction) {
  Instruction *scope = NULL;
  bool is_guarded = false;
  for (Instruction *owner = instruction->parent->owner; owner; owner = owner->parent->owner) {
    is_guarded |= owner->opcode == OP_IF;
    if (owner->opcode == OP_IF) {
      continue;
    }
    if (owner->is_parallel ||
        !is_invariant(RESULT(instruction), owner->regions[0], DEEPEST_INVARIANT)) {
      break;
    }
    scope = is_guarded ? owner : NULL;
  }
  return scope;
}

static void remember(Module *module, Instruction *instruction, Instruction *scope) {
  Value *result = RESULT(instruction);
  const char *name = result->name ? result->name : opcode_table[instruction->opcode].spelling;
  Builder ahead = builder_before(module, scope);
  Value *is_known =
      build_variable(&ahead, &type_bool, arena_format(module->arena, "knows_%s", name));
  Value *kept = build_variable(&ahead, result->type, arena_format(module->arena, "known_%s", name));
  is_known->definition->is_zeroed = kept->definition->is_zeroed = true;
  Builder builder = builder_before(module, instruction);
  Instruction *branch =
      build_if(&builder, build_unary(&builder, OP_NOT, build_load(&builder, is_known)));
  Instruction *load = build_load(&builder, kept)->definition;
  instruction_remove(instruction);
  instruction_insert(instruction, branch->regions[0], NULL);
  exchange_results(instruction, 0, load, 0);
  builder = builder_in(&builder, branch->regions[0]);
  build_store(&builder, kept, RESULT(instruction));
  build_store(&builder, is_known, build_number(&builder, &type_bool, 1));
}

void compute_at_first_use(const Context *context, Function *root) {
  Arena arena = {0};
  FunctionList functions = functions_entered(&arena, root);
  InstructionList costly = {0};
  InstructionList scopes = {0};
  EACH (index, functions) {
    EACH_NESTED (instruction, functions.items[index]->body) {
      bool is_costly = has_trait(instruction, TRAIT_MATH) &&
                       opcode_table[instruction->opcode].cost >= LEAST_COST &&
                       RESULT(instruction)->type->kind == TYPE_FLOAT;
      Instruction *scope = is_costly ? scope_of(instruction) : NULL;
      if (scope && decide(context, ANALYSIS_LOOP, scope)) {
        APPEND(&arena, costly, instruction);
        APPEND(&arena, scopes, scope);
      }
    }
  }
  EACH (index, costly) {
    remember(context->module, costly.items[index], scopes.items[index]);
  }
  arena_release(&arena);
}
