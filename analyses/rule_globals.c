#include "analyses/rule_globals.h"

#include "analyses/alias.h"

static bool only_reads(const Instruction *user, size_t operand) {
  if (instruction_is_opaque(user)) {
    return !may_write_operand(user, operand);
  }
  return is_pointer_arithmetic(user) || user->opcode == OP_LOAD ||
         (user->opcode == OP_COPY && operand == 1) || has_trait(user, TRAIT_COMPARES);
}

static void search(RuleGlobals *globals, Map *seen, const Region *body) {
  EACH_NESTED (user, body) {
    EACH (index, user->operands) {
      Value *root = pointer_root(OPERAND(user, index));
      if (root->kind != VALUE_GLOBAL || root->global->is_read_only) {
        continue;
      }
      if (map_add(seen, root)) {
        APPEND(seen->arena, globals->addresses, root);
      }
      if (!only_reads(user, index)) {
        map_add(&globals->written, root);
      }
    }
  }
}

static RuleGlobals *search_from(Arena *arena, Function *const *roots, size_t count) {
  RuleGlobals *globals = NEW(arena, RuleGlobals);
  Map seen = {.arena = arena};
  globals->written.arena = arena;
  for (size_t root = 0; root < count; root++) {
    FunctionList reached = roots[root] ? functions_reached(arena, roots[root]) : (FunctionList){0};
    EACH (index, reached) {
      if (reached.items[index]->body) {
        search(globals, &seen, reached.items[index]->body);
      }
    }
  }
  return globals;
}

RuleGlobals *rule_globals_find(Arena *arena, Function *callee) {
  RuleGlobals *globals =
      search_from(arena, (Function *[]){callee, callee->pullback, callee->tangent}, 3);
  if (!globals->written.count) {
    return globals;
  }
  const RuleGlobals *forward = search_from(arena, &callee, 1);
  const RuleGlobals *backward = search_from(arena, &callee->pullback, 1);
  EACH (index, backward->addresses) {
    Value *address = backward->addresses.items[index];
    if (map_has(&forward->written, address) && map_has(&backward->written, address)) {
      globals->handed.count = 0;
      break;
    }
    if (map_has(&forward->written, address)) {
      APPEND(arena, globals->handed, address);
    }
  }
  return globals;
}
