// Heap blocks that never leave the call become locals or scratch. They then cost no system call,
// and outlive their `free`, so the reverse sweep can read them again.
#include "analyses/polynomial.h"
#include "tool/simplify/simplify.h"

enum { WORKSPACE_ALIGNMENT = 64 };

static bool runs_at_most_once(const Instruction *site, const Function *root) {
  const Region *region = site->parent;
  while (region->owner && region->owner->opcode == OP_IF) {
    region = region_parent(region);
  }
  return region == root->body;
}

static bool is_candidate(const Object *object, const Function *root) {
  const Instruction *site = object->site;
  if (!site || site->opcode != OP_MALLOC || object->is_escaped) {
    return false;
  }
  const Value *alignment = site->operands.count > 1 ? OPERAND(site, 1) : NULL;
  if (alignment && (alignment->kind != VALUE_INTEGER || alignment->integer > WORKSPACE_ALIGNMENT)) {
    return false;
  }
  // Scratch is kept to the end, so a loop must not take more and more of it.
  return !object->is_captured || runs_at_most_once(site, root);
}

static bool rule_out(Map *movable, ObjectList objects) {
  bool changed = false;
  EACH (index, objects) {
    changed |= map_has(movable, objects.items[index]);
    map_put(movable, objects.items[index], NULL);
  }
  return changed;
}

static bool all_movable(const Map *movable, ObjectList objects) {
  EACH (index, objects) {
    if (!map_has(movable, objects.items[index])) {
      return false;
    }
  }
  return true;
}

static void find_movable(const Aliases *aliases, Map *movable) {
  const Function *root = aliases->functions.items[0];
  ObjectList outside = {0};
  EACH (index, aliases->objects) {
    Object *object = aliases->objects.items[index];
    if (is_candidate(object, root)) {
      map_add(movable, object);
    } else if (!object->site) {
      APPEND(aliases->arena, outside, object);
    }
  }
  rule_out(movable, aliases_reachable(aliases, outside));
  EACH (index, root->body->yields) {
    rule_out(movable,
             aliases_reachable(aliases, aliases_targets(aliases, root->body->yields.items[index])));
  }
  for (bool changed = true; changed;) {
    changed = false;
    EACH (index, aliases->functions) {
      EACH_NESTED (instruction, aliases->functions.items[index]->body) {
        // Whatever resizes a block, or notes its size, needs a real one.
        bool needs_heap = instruction->opcode == OP_REALLOC || instruction->opcode == OP_SUPPORT;
        if ((needs_heap || instruction->opcode == OP_FREE) && instruction->operands.count) {
          ObjectList objects = aliases_targets(aliases, OPERAND(instruction, 0));
          changed |= (needs_heap || !all_movable(movable, objects)) && rule_out(movable, objects);
        }
      }
    }
  }
}

static void move_to_workspace(Module *module, Algebra *algebra, const Object *object,
                              const Function *root) {
  Instruction *site = object->site;
  Builder builder = builder_before(module, site);
  const Type *element = object->type && !object->group->is_punned ? object->type : &type_char;
  Value *bytes = OPERAND(site, 0);
  const Polynomial *exact =
      polynomial_divide(algebra, polynomial_of(algebra, bytes), (int64_t)element->size);
  Value *count =
      exact ? polynomial_build(&builder, exact, NULL)
            : build_with_number(&builder, OP_DIVIDE,
                                build_with_number(&builder, OP_ADD, bytes, (int)element->size - 1),
                                (int)element->size);
  bool fits_region = !object->is_captured || site->parent == root->body;
  Value *block =
      build_allocation(&builder, fits_region ? OP_LOCAL : OP_SCRATCH, element, count, NULL);
  block->definition->is_zeroed = site->is_zeroed;
  if (site->operands.count > 1 || element == &type_char) {
    block->definition->alignment = WORKSPACE_ALIGNMENT;
  }
  value_replace(RESULT(site), build_convert(&builder, block, RESULT(site)->type));
  instruction_remove(site);
}

bool localize_heap(const Context *context, const Aliases *aliases) {
  Module *module = context->module;
  Map movable = {.arena = aliases->arena};
  find_movable(aliases, &movable);
  InstructionList frees = {0};
  EACH (index, aliases->functions) {
    EACH_NESTED (instruction, aliases->functions.items[index]->body) {
      if (instruction->opcode == OP_FREE &&
          all_movable(&movable, aliases_targets(aliases, OPERAND(instruction, 0)))) {
        APPEND(aliases->arena, frees, instruction);
      }
    }
  }
  EACH (index, frees) {
    instruction_remove(frees.items[index]);
  }
  Algebra algebra = algebra_create(aliases->arena);
  bool changed = false;
  EACH (index, aliases->objects) {
    if (map_has(&movable, aliases->objects.items[index])) {
      move_to_workspace(module, &algebra, aliases->objects.items[index],
                        aliases->functions.items[0]);
      changed = true;
    }
  }
  EACH (index, aliases->functions) {
    region_resolve(aliases->functions.items[index]->body);
  }
  return changed;
}
