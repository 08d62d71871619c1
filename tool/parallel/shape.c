#include "tool/parallel/shape.h"

#include "tool/parallel/bounds.h"
#include "tool/simplify/loop_memory.h"

bool is_varying(const Shape *shape, const Value *value) {
  return map_has(&shape->varying, value);
}

bool is_masked(const Shape *shape, const Instruction *instruction) {
  for (const Region *region = instruction->parent; region != shape->body;
       region = region_parent(region)) {
    if (region->owner->opcode == OP_IF && is_varying(shape, OPERAND(region->owner, 0))) {
      return true;
    }
  }
  return false;
}

const AccessShape *shape_of_access(const Shape *shape, const Instruction *access) {
  return map_get(&shape->accesses, access);
}

bool is_scalar_access(const Instruction *instruction) {
  return instruction->opcode == OP_LOAD || instruction->opcode == OP_STORE ||
         instruction->opcode == OP_ACCUMULATE;
}

static const Instruction *private_site(const Shape *shape, Value *pointer) {
  const Instruction *site = defined_by(pointer_root(pointer), OP_LOCAL);
  return site && region_is_inside(site->parent, shape->body) ? site : NULL;
}

static bool spread(Shape *shape, const Instruction *instruction, HandoverList *handovers) {
  bool has_varying_operand = false;
  EACH (index, instruction->operands) {
    has_varying_operand |= is_varying(shape, OPERAND(instruction, index));
  }
  bool changed = false;
  const Instruction *site = has_trait(instruction, TRAIT_READS | TRAIT_WRITES)
                                ? private_site(shape, OPERAND(instruction, 0))
                                : NULL;
  if (site && has_trait(instruction, TRAIT_WRITES) &&
      (has_varying_operand || is_masked(shape, instruction))) {
    changed |= map_add(&shape->varying, site);
  }
  if (!instruction_is_loop(instruction) &&
      (has_varying_operand || (site && map_has(&shape->varying, site)))) {
    EACH (index, instruction->results) {
      changed |= map_add(&shape->varying, instruction->results.items[index]);
    }
  }
  handovers_of(shape->algebra->arena, instruction, handovers);
  EACH (index, *handovers) {
    if (is_varying(shape, handovers->items[index].from)) {
      changed |= map_add(&shape->varying, handovers->items[index].to);
    }
  }
  return changed;
}

void shape_spread(Shape *shape) {
  HandoverList handovers = {0};
  for (bool changed = true; changed;) {
    changed = false;
    EACH_NESTED (instruction, shape->body) {
      changed |= spread(shape, instruction, &handovers);
      // A carried value and its result are one variable.
      for (size_t index = 0; instruction_is_loop(instruction) && index < instruction->results.count;
           index++) {
        if (is_varying(shape, instruction->results.items[index])) {
          changed |= map_add(&shape->varying, loop_argument(instruction, index));
        }
      }
    }
  }
}

static bool fits_lanes(const Type *type) {
  return type->kind >= TYPE_BOOL && type->kind <= TYPE_FLOAT && type->size <= sizeof(double);
}

static void add_step(const Shape *shape, Path *path, Value *index, int64_t factor) {
  const Instruction *sum = index->definition;
  if (index->kind == VALUE_INTEGER) {
    path->constant += index->integer * factor;
  } else if (!is_varying(shape, index)) {
    APPEND(shape->algebra->arena, path->uniform, ((PathStep){index, factor}));
  } else if (sum && (sum->opcode == OP_ADD || sum->opcode == OP_SUBTRACT) &&
             index->type->is_signed && index->type->size >= sizeof(int) &&
             !(is_varying(shape, OPERAND(sum, 0)) && is_varying(shape, OPERAND(sum, 1)))) {
    // Neighbouring elements then share one vector of indices.
    add_step(shape, path, OPERAND(sum, 0), factor);
    add_step(shape, path, OPERAND(sum, 1), sum->opcode == OP_ADD ? factor : -factor);
  } else {
    APPEND(shape->algebra->arena, path->varying, ((PathStep){index, factor}));
  }
}

static bool find_path(const Shape *shape, Value *pointer, size_t size, Path *path) {
  const Instruction *step = pointer->definition;
  if (!is_pointer_arithmetic(step)) {
    path->root = pointer;
    return true;
  }
  size_t bytes = step->opcode == OP_FIELD     ? step->field->offset
                 : step->opcode == OP_ELEMENT ? pointer->type->element->size
                                              : 0;
  if (bytes % size || !find_path(shape, OPERAND(step, 0), size, path)) {
    return false;
  }
  if (step->opcode == OP_ELEMENT) {
    add_step(shape, path, OPERAND(step, 1), (int64_t)(bytes / size));
  } else {
    path->constant += (int64_t)(bytes / size);
  }
  return true;
}

static bool is_uniform_polynomial(const Shape *shape, const Polynomial *polynomial) {
  EACH (index, *polynomial) {
    for (size_t factor = 0; factor < polynomial->terms[index].degree; factor++) {
      if (is_varying(shape, polynomial->terms[index].factors[factor])) {
        return false;
      }
    }
  }
  return true;
}

static bool classify_access(Shape *shape, const Instruction *instruction) {
  Algebra *algebra = shape->algebra;
  Value *pointer = OPERAND(instruction, 0);
  const Type *type = pointer->type->element;
  AccessShape *access = NEW(algebra->arena, AccessShape);
  map_put(&shape->accesses, instruction, access);
  access->has_path = type->size && find_path(shape, pointer, type->size, &access->path);
  const Instruction *site = private_site(shape, pointer);
  if (site && map_has(&shape->varying, site)) {
    access->kind = access->path.varying.count ? ACCESS_PRIVATE_INDEXED : ACCESS_PRIVATE;
    return access->has_path && type == type_sole_scalar(RESULT(site)->type->element) &&
           fits_lanes(type) && (access->kind == ACCESS_PRIVATE || type != &type_bool);
  }
  if (!is_varying(shape, pointer)) {
    return instruction->opcode != OP_STORE || !is_varying(shape, OPERAND(instruction, 1));
  }
  const Polynomial *slope;
  const Polynomial *rest;
  if (polynomial_split(algebra, address_of(algebra, pointer).offset, loop_index(shape->loop),
                       &slope, &rest) &&
      is_uniform_polynomial(shape, slope) && is_uniform_polynomial(shape, rest)) {
    access->stride = polynomial_divide(algebra, slope, (int64_t)type->size);
  }
  int64_t stride;
  access->kind = !access->stride ? ACCESS_INDEXED
                 : polynomial_is_constant(access->stride, &stride) && stride == 1
                     ? ACCESS_CONTIGUOUS
                     : ACCESS_STRIDED;
  return fits_lanes(type) && !instruction->is_punned && (access->stride || access->has_path);
}

static bool can_take_lanes(Shape *shape, const Instruction *instruction) {
  shape->has_inner_loops |= instruction_is_loop(instruction);
  bool reaches_memory = is_scalar_access(instruction) || is_pointer_arithmetic(instruction);
  EACH (index, instruction->operands) {
    Value *operand = OPERAND(instruction, index);
    bool is_address = operand->type->kind == TYPE_POINTER;
    if (is_address && !(reaches_memory && index == 0) &&
        (is_varying(shape, operand) || private_site(shape, operand))) {
      return false;
    }
  }
  EACH (index, instruction->results) {
    const Value *result = instruction->results.items[index];
    if (is_varying(shape, result) && !fits_lanes(result->type) &&
        !is_pointer_arithmetic(instruction)) {
      return false;
    }
  }
  EACH_REGION (region, instruction) {
    EACH (index, region->yields) {
      if (region->yields.items[index]->type->kind == TYPE_POINTER &&
          private_site(shape, region->yields.items[index])) {
        return false;
      }
    }
  }
  switch (instruction->opcode) {
  case OP_LOOP:
    return !is_varying(shape, instruction->regions[0]->condition);
  case OP_FOR:
    return !is_varying(shape, OPERAND(instruction, 0)) &&
           !is_varying(shape, OPERAND(instruction, 1)) && !instruction->stride;
  case OP_LOCAL:
  case OP_SUPPORT:
    return !is_varying(shape, RESULT(instruction));
  default:
    return is_scalar_access(instruction) ? classify_access(shape, instruction)
                                         : has_trait(instruction, TRAIT_PURE | TRAIT_CONTROL);
  }
}

// The widest value that must be held in lanes for `value`. Addresses that move with the index are
// not.
static size_t widest_for(const Shape *shape, const Value *value, Map *seen) {
  if (!is_varying(shape, value) || !map_add(seen, value)) {
    return 0;
  }
  size_t widest = value->type->size;
  const Instruction *definition = value->definition;
  for (size_t index = 0;
       definition && has_trait(definition, TRAIT_PURE) && index < definition->operands.count;
       index++) {
    size_t width = widest_for(shape, OPERAND(definition, index), seen);
    widest = width > widest ? width : widest;
  }
  return widest;
}

static bool fits_wide_lanes(const Shape *shape) {
  Map seen = {.arena = shape->algebra->arena};
  ValueList held = {0};
  EACH (index, shape->loop->results) {
    APPEND(seen.arena, held, *loop_next(shape->loop, index));
    if (!loop_carries_sum(&shape->uses, shape->loop, index, NULL)) {
      APPEND(seen.arena, held, loop_index(shape->loop));
    }
  }
  EACH_NESTED (instruction, shape->body) {
    const AccessShape *access = shape_of_access(shape, instruction);
    if (access && (access->kind == ACCESS_INDEXED || access->kind == ACCESS_PRIVATE_INDEXED)) {
      if (access->path.varying.count != 1 ||
          (access->kind == ACCESS_INDEXED && access->path.varying.items[0].factor != 1)) {
        return false;
      }
      APPEND(seen.arena, held, access->path.varying.items[0].index);
    }
    if (access && access->kind != ACCESS_UNIFORM &&
        OPERAND(instruction, 0)->type->element->size > sizeof(float)) {
      return false;
    }
    for (size_t index = access != NULL;
         !has_trait(instruction, TRAIT_PURE) && index < instruction->operands.count; index++) {
      APPEND(seen.arena, held, OPERAND(instruction, index));
    }
    if (instruction->opcode == OP_ACCUMULATE &&
        OPERAND(instruction, 1)->type->size > sizeof(float)) {
      return false;
    }
    EACH_REGION (region, instruction) {
      EACH (index, region->yields) {
        APPEND(seen.arena, held, region->yields.items[index]);
      }
    }
  }
  EACH (index, held) {
    if (widest_for(shape, held.items[index], &seen) > sizeof(float)) {
      return false;
    }
  }
  return true;
}

Shape *shape_analyze(Algebra *algebra, const Aliases *aliases, Instruction *loop) {
  Shape *shape = NEW(algebra->arena, Shape);
  Map empty = {.arena = algebra->arena};
  *shape = (Shape){.algebra = algebra,
                   .aliases = aliases,
                   .loop = loop,
                   .body = loop->regions[0],
                   .uses = {empty},
                   .varying = empty,
                   .accesses = empty};
  uses_collect(&shape->uses, shape->body);
  EACH (index, loop->results) {
    Extreme extreme;
    // Which of equal candidates wins depends on the order, and lanes run upwards.
    if (!fits_lanes(loop->results.items[index]->type) ||
        (loop->is_descending && !loop_carries_sum(&shape->uses, loop, index, NULL) &&
         !(loop_carries_extreme(&shape->uses, loop, index, &extreme) && !extreme.wins))) {
      return NULL;
    }
  }
  shape->independence = independence_analyze(algebra, aliases, &shape->uses, loop);
  if (shape->independence.dependence != DEPENDENCE_NONE ||
      loop_index(loop)->type->size < sizeof(int)) {
    return NULL;
  }
  EACH (index, shape->body->arguments) {
    map_add(&shape->varying, shape->body->arguments.items[index]);
  }
  shape_spread(shape);
  EACH_NESTED (instruction, shape->body) {
    if (!can_take_lanes(shape, instruction) ||
        (instruction->opcode == OP_ACCUMULATE && !fits_lanes(OPERAND(instruction, 1)->type))) {
      return NULL;
    }
  }
  shape->is_wide = fits_wide_lanes(shape);
  return shape;
}

// As by a forward loop and its reverse.
static bool is_read_twice(const Shape *shape, const Instruction *load) {
  const Value *root = pointer_root(OPERAND(load, 0));
  EACH_NESTED (other, shape->body) {
    if (other->opcode == OP_LOAD && other->parent != load->parent && other->parent != shape->body &&
        pointer_root(OPERAND(other, 0)) == root) {
      return true;
    }
  }
  return false;
}

const Instruction *row_loop_of(const Shape *shape, const Instruction *load) {
  const AccessShape *access = shape_of_access(shape, load);
  const Polynomial *offset = address_of(shape->algebra, OPERAND(load, 0)).offset;
  if (load->opcode != OP_LOAD || access->kind != ACCESS_STRIDED ||
      value_is_inside(pointer_root(OPERAND(load, 0)), shape->body)) {
    return NULL;
  }
  const Instruction *row = NULL;
  size_t depth = 0;
  for (const Region *region = load->parent; region != shape->body;
       region = region_parent(region), depth++) {
    const Instruction *loop = region->owner;
    const Polynomial *slope;
    if (loop->opcode != OP_FOR || value_is_inside(OPERAND(loop, 0), shape->body) ||
        value_is_inside(OPERAND(loop, 1), shape->body) ||
        !polynomial_split(shape->algebra, offset, loop_index(loop), &slope, &offset) ||
        (slope->count && row) || polynomial_factor_inside(slope, shape->body)) {
      return NULL;
    }
    row = slope->count ? loop : row;
  }
  const Polynomial *slope;
  polynomial_split(shape->algebra, offset, loop_index(shape->loop), &slope, &offset);
  if (!row || (depth < 2 && !is_read_twice(shape, load)) ||
      polynomial_factor_inside(offset, shape->body) ||
      polynomial_factor_inside(slope, shape->body)) {
    return NULL;
  }
  LoopMemory memory = loop_memory_collect(shape->aliases, shape->loop);
  Place place = aliases_place(shape->aliases, load);
  return loop_may_write(&memory, &place) ? NULL : row;
}

bool can_use_slots(const Shape *shape, const Instruction *instruction) {
  const AccessShape *access = shape_of_access(shape, instruction);
  if (instruction->opcode != OP_ACCUMULATE || access->kind != ACCESS_UNIFORM || !access->has_path ||
      value_is_inside(access->path.root, shape->body) ||
      map_has(&shape->independence.ordered, instruction)) {
    return false;
  }
  // Without bounds, the addresses are found by a trial run, which cannot enter varying branches.
  return scalar_extent(shape->algebra, instruction, shape->body).low ||
         !is_masked(shape, instruction);
}
