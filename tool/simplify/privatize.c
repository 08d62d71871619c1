// Gives each iteration its own copy of a buffer that it rewrites before reading. That removes the
// only tie between the iterations, and lets the reverse sweep read the buffer again.
//
//   double row[m];                           for (i...) {
//   for (i...) {                               double row[m];
//     for (j < m) row[j] = x[i] * j;    =>     for (j < m) row[j] = x[i] * j;
//     for (j < m) sum += row[j];               for (j < m) sum += row[j];
//   }                                        }
#include "analyses/coverage.h"
#include "analyses/independence.h"
#include "ir/clone.h"
#include "tool/simplify/simplify.h"

// Whether no read outside `loop` can see what the loop leaves in the buffer.
static bool is_dead_outside(Algebra *algebra, const Instruction *site, const Instruction *loop) {
  const Region *home = site->parent;
  const Instruction *checked = NULL;
  EACH_NESTED (read, home) {
    if (!reads_allocation(read, site) || region_is_inside(read->parent, loop->regions[0])) {
      continue;
    }
    const Instruction *other = NULL;
    for (const Region *region = read->parent; !region_is_inside(loop->parent, region);
         region = region_parent(region)) {
      other = instruction_is_loop(region->owner) ? region->owner : other;
    }
    if (!other || (other != checked && coverage_find_exposed_read(algebra, site, other))) {
      return false;
    }
    checked = other;
  }
  return true;
}

static void rebase(Builder *builder, Value *pointer, Map *values) {
  if (!map_has(values, pointer)) {
    rebase(builder, OPERAND(pointer->definition, 0), values);
    clone_instruction(builder, pointer->definition, values);
  }
}

static void move_inside(Module *module, Arena *arena, const Instruction *site, Instruction *loop) {
  Map values = {.arena = arena};
  ValueList used = free_values(arena, loop);
  Region copies = {0};
  Builder builder = {.module = module, .region = &copies};
  clone_instruction(&builder, site, &values)->is_zeroed = false;
  EACH (index, used) {
    if (used.items[index]->type->kind == TYPE_POINTER &&
        pointer_root(used.items[index]) == RESULT(site)) {
      rebase(&builder, used.items[index], &values);
    }
  }
  substitute(loop->regions[0], &values);
  region_splice(&copies, loop->regions[0], loop->regions[0]->first);
}

static bool privatize_for(const Context *context, const Aliases *aliases, Algebra *algebra,
                          Instruction *loop) {
  Map seen = {.arena = aliases->arena};
  Map chosen = {.arena = aliases->arena};
  InstructionList sites = {0};
  EACH_NESTED (write, loop->regions[0]) {
    ObjectList objects = has_trait(write, TRAIT_WRITES)
                             ? aliases_targets(aliases, OPERAND(write, 0))
                             : (ObjectList){0};
    const Object *object = objects.count == 1 ? objects.items[0] : NULL;
    if (object && object->site && object->site->opcode == OP_LOCAL && !object->is_captured &&
        !objects_are_local(objects, loop) && map_add(&seen, object) &&
        !coverage_find_exposed_read(algebra, object->site, loop) &&
        is_dead_outside(algebra, object->site, loop)) {
      map_add(&chosen, object);
      APPEND(aliases->arena, sites, object->site);
    }
  }
  // A loop that stays sequential would only pay for a fresh buffer and twin at each step.
  if (!sites.count ||
      independence_of_memory(algebra, aliases, loop, &chosen).dependence == DEPENDENCE_MEMORY ||
      !decide(context, ANALYSIS_LOOP, loop)) {
    return false;
  }
  EACH (index, sites) {
    move_inside(context->module, aliases->arena, sites.items[index], loop);
  }
  return true;
}

bool privatize_buffers(const Context *context, const Aliases *aliases) {
  Algebra algebra = algebra_create(aliases->arena);
  bool changed = false;
  EACH (index, aliases->functions) {
    const Region *body = aliases->functions.items[index]->body;
    for (Instruction *loop = body->first; loop;) {
      // The new buffers are unknown to `aliases`, so inner loops wait for the next round.
      bool moved = loop->opcode == OP_FOR && privatize_for(context, aliases, &algebra, loop);
      loop = moved ? walk_past(loop, body) : walk_next(loop, body);
      changed |= moved;
    }
  }
  return changed;
}
