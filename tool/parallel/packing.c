#include "tool/parallel/packing.h"

#include "analyses/loop_memory.h"

typedef struct {
  Module *module;
  const Shape *shape;
  Instruction *outer;
  Value *first, *count; // The inner loop's indices, over the whole outer loop.
} Packer;

static bool can_pack(const Shape *shape, const Instruction *outer, const LoopMemory *memory,
                     const Instruction *access) {
  const AccessShape *form = shape_of_access(shape, access);
  if (!form || form->kind != ACCESS_STRIDED || access->opcode == OP_STORE) {
    return false;
  }
  Address address = address_of(shape->algebra, OPERAND(access, 0));
  const Polynomial *slope;
  const Polynomial *rest;
  polynomial_split(shape->algebra, address.offset, loop_index(shape->loop), &slope, &rest);
  const Region *scope = outer->regions[0];
  if (value_is_inside(address.root, scope) || polynomial_factor_inside(slope, scope) ||
      polynomial_factor_inside(rest, scope)) {
    return false;
  }
  Place place = aliases_place(shape->aliases, access);
  return access->opcode == OP_LOAD ? !loop_may_write(memory, &place)
                                   : !accesses_overlap(memory->reads, &place) &&
                                         !accesses_overlap(memory->writes, &place);
}

static void pack(const Packer *packer, Instruction *access) {
  Module *module = packer->module;
  const Shape *shape = packer->shape;
  const Type *type = OPERAND(access, 0)->type->element;
  Address address = address_of(shape->algebra, OPERAND(access, 0));
  bool is_load = access->opcode == OP_LOAD;
  Builder ahead = builder_before(module, packer->outer);
  Value *packed = build_allocation(
      &ahead, OP_LOCAL, type, packer->count,
      arena_format(module->arena, "%s_packed", address.root->name ? address.root->name : "array"));
  packed->definition->is_zeroed = !is_load;

  Builder outside = is_load ? ahead : builder_after(module, packer->outer);
  Instruction *loop = build_for(&outside, build_number(&ahead, &type_long, 0), packer->count, "at");
  Builder builder = builder_in(&outside, loop->regions[0]);
  Map values = {.arena = shape->algebra->arena};
  map_put(&values, loop_index(shape->loop),
          build_binary(&builder, OP_ADD, packer->first, loop_index(loop)));
  Value *spread =
      build_address(&builder, shape->algebra, address.root, address.offset, type, &values);
  Value *slot = build_element(&builder, packed, loop_index(loop));
  Value *value = build_load(&builder, is_load ? spread : slot);
  value->definition->plane = access->plane;
  build_instruction(&builder, is_load ? OP_STORE : OP_ACCUMULATE, NULL, is_load ? slot : spread,
                    value, NULL)
      ->plane = access->plane;

  builder = builder_before(module, access);
  Value *index = build_convert(&builder, loop_index(shape->loop), &type_long);
  OPERAND(access, 0) =
      build_element(&builder, packed, build_binary(&builder, OP_SUBTRACT, index, packer->first));
}

bool pack_strided_arrays(Module *module, const Shape *shape) {
  Algebra *algebra = shape->algebra;
  const Instruction *inner = shape->loop;
  Instruction *outer = inner->parent->owner;
  // With one bound fixed, some run of the inner loop covers all that is copied.
  if (!outer || outer->opcode != OP_FOR || outer->is_parallel ||
      (value_is_inside(OPERAND(inner, 0), inner->parent) &&
       value_is_inside(OPERAND(inner, 1), inner->parent))) {
    return false;
  }
  const Polynomial *low = range_bound(algebra, polynomial_of(algebra, OPERAND(inner, 0)),
                                      inner->parent, inner->parent, false);
  const Polynomial *high = range_bound(algebra, polynomial_of(algebra, OPERAND(inner, 1)),
                                       inner->parent, inner->parent, true);
  LoopMemory memory = loop_memory_collect(shape->aliases, outer);
  Packer packer = {module, shape, outer, NULL, NULL};
  EACH_INSTRUCTION (access, shape->body) {
    if (!low || !high || !can_pack(shape, outer, &memory, access)) {
      continue;
    }
    if (!packer.first) {
      Builder ahead = builder_before(module, outer);
      packer.first = polynomial_build(&ahead, low, NULL);
      Value *span =
          build_binary(&ahead, OP_SUBTRACT, polynomial_build(&ahead, high, NULL), packer.first);
      Value *runs = build_binary(&ahead, OP_LESS, OPERAND(outer, 0), OPERAND(outer, 1));
      packer.count = named(build_select(&ahead, runs, span, build_number(&ahead, &type_long, 0)),
                           "packed_count");
    }
    pack(&packer, access);
  }
  return packer.first != NULL;
}
