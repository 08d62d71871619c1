// Chooses how each accumulation in a grid reaches shared memory:
//
//   d_x[i] += t;           Plainly, since no other iteration adds there.
//   d_w[0] += t;           In a register, since the address never changes.
//   d_w[j] += t;           Summed over the warp, if all its lanes have the same j.
//   d_x[which[i]] += t;    With an atomic.
#include "analyses/uniformity.h"
#include "tool/cuda/lowering.h"

// If a check fails, one thread runs the loop in order, and its additions must not be put off.
static bool is_checked(const Nest *nest, const Value *root) {
  EACH (index, nest->independence.checks) {
    const OverlapCheck *check = &nest->independence.checks.items[index];
    if (check->first.root == root || check->second.root == root) {
      return true;
    }
  }
  return false;
}

// The size in bytes of the parameter or allocation that starts at `root`, or null.
static const Polynomial *whole_size(Lowering *lowering, const Value *root) {
  Value *size = map_get(&lowering->sizes, root);
  if (size) {
    return polynomial_of(&lowering->algebra, size);
  }
  bool is_allocation = defined_by(root, OP_LOCAL) || defined_by(root, OP_SCRATCH);
  return is_allocation ? allocation_size(&lowering->algebra, root->definition) : NULL;
}

static Slots *share_slots(Lowering *lowering, Nest *nest, Slots wanted) {
  EACH (index, nest->slots) {
    Slots *slots = nest->slots.items[index];
    if (slots->root == wanted.root && slots->element == wanted.element &&
        slots->is_in_register == wanted.is_in_register &&
        polynomials_equal(&lowering->algebra, slots->low, wanted.low) &&
        polynomials_equal(&lowering->algebra, slots->bytes, wanted.bytes)) {
      return slots;
    }
  }
  Slots *slots = NEW(lowering->arena, Slots);
  *slots = wanted;
  APPEND(lowering->arena, nest->slots, slots);
  return slots;
}

// Null unless all lanes add to one address, in a range whose size the host knows.
static Slots *find_slots(Lowering *lowering, Nest *nest, const Uniformity *uniformity,
                         const Instruction *access) {
  Algebra *algebra = &lowering->algebra;
  const Region *body = nest->loops.items[0]->regions[0];
  Value *pointer = OPERAND(access, 0);
  Address address = address_of(algebra, pointer);
  if (value_is_inside(address.root, body) || is_checked(nest, address.root)) {
    return NULL;
  }
  Slots slots = {.root = address.root, .element = pointer->type->element};
  if (address.offset && !polynomial_factor_inside(address.offset, body)) {
    slots.low = address.offset;
    slots.bytes = access_size(algebra, access);
    slots.is_in_register = true;
    return share_slots(lowering, nest, slots);
  }
  if (varies(uniformity, pointer) || uniformity_is_masked(uniformity, access) ||
      nest->loops.count > 1) {
    return NULL;
  }
  Extent extent = range_of_access(algebra, access, body);
  slots.low = extent.low;
  slots.bytes = extent.low ? polynomial_add(algebra, extent.high, -1, extent.low) : NULL;
  if (!host_can_compute(lowering, slots.bytes)) {
    slots.low = polynomial_constant(algebra, 0);
    slots.bytes = whole_size(lowering, address.root);
  }
  return host_can_compute(lowering, slots.bytes) ? share_slots(lowering, nest, slots) : NULL;
}

static bool may_collide(Lowering *lowering, const Nest *nest, const Instruction *a,
                        const Instruction *b) {
  Place first = aliases_place(lowering->aliases, a);
  Place second = aliases_place(lowering->aliases, b);
  for (size_t index = 0; index < nest->loops.count && places_overlap(&first, &second); index++) {
    if (!accesses_keep_apart(&lowering->algebra, nest->loops.items[index], a, b)) {
      return true;
    }
  }
  return false;
}

static void note_adjoints(Lowering *lowering, Nest *nest, const Instruction *access) {
  ObjectList objects = aliases_place(lowering->aliases, access).objects;
  EACH (index, objects) {
    Value *parameter = objects.items[index]->address;
    bool is_new = parameter && map_has(&lowering->sizes, parameter);
    EACH (known, nest->adjoints) {
      is_new &= nest->adjoints.items[known] != parameter;
    }
    if (is_new) {
      APPEND(lowering->arena, nest->adjoints, parameter);
    }
  }
}

void plan_accumulations(Lowering *lowering, Nest *nest) {
  const Instruction *loop = nest->loops.items[0];
  Uniformity uniformity = {.body = loop->regions[0],
                           .varying = {.arena = lowering->arena},
                           .aliases = lowering->aliases};
  uniformity_spread(&uniformity, loop->regions[0]->arguments);
  nest->accumulations.count = nest->adjoints.count = 0;
  EACH_NESTED (access, loop->regions[0]) {
    if (access->opcode == OP_ACCUMULATE &&
        !objects_are_local(aliases_place(lowering->aliases, access).objects, loop)) {
      Slots *slots = find_slots(lowering, nest, &uniformity, access);
      Adding adding = !slots                  ? ADDS_PLAINLY
                      : slots->is_in_register ? ADDS_IN_REGISTER
                                              : ADDS_BY_WARP;
      APPEND(lowering->arena, nest->accumulations, ((Accumulation){access, adding, slots}));
    }
  }
  EACH (index, nest->accumulations) {
    Accumulation *own = &nest->accumulations.items[index];
    if (own->slots) {
      continue;
    }
    note_adjoints(lowering, nest, own->instruction);
    for (size_t at = 0; at < nest->accumulations.count && own->adding == ADDS_PLAINLY; at++) {
      const Accumulation *other = &nest->accumulations.items[at];
      if (!other->slots && may_collide(lowering, nest, own->instruction, other->instruction)) {
        own->adding = ADDS_ATOMICALLY;
      }
    }
  }
}
