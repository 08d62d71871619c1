#include "tool/parallel/rows.h"

#include "analyses/loop_memory.h"

const RowUse *row_use_of(const Shape *shape, const Instruction *access) {
  const RowUse *use = map_get(&shape->row_uses, access);
  // One pass along a row gains nothing from a copy.
  return use && (use->row->access_count > 1 || use->row->access->parent->owner != use->row->nest)
             ? use
             : NULL;
}

// The innermost loop whose index moves the address; null unless that is a for in the body.
static const Instruction *loop_along(const Shape *shape, const Instruction *access) {
  const Polynomial *offset = address_of(shape->algebra, OPERAND(access, 0)).offset;
  for (const Instruction *loop = enclosing_loop(access); loop != shape->loop;
       loop = enclosing_loop(loop)) {
    const Polynomial *step;
    const Polynomial *origin;
    if (loop->opcode == OP_FOR &&
        polynomial_split(shape->algebra, offset, loop_index(loop), &step, &origin) && step->count) {
      return is_varying(shape, loop_index(loop)) ? NULL : loop;
    }
  }
  return NULL;
}

// Whether `value` can be computed ahead of `nest`, given the index of `loop`.
static bool is_known_ahead(const Value *value, const Instruction *nest, const Instruction *loop,
                           size_t depth) {
  enum { DEEPEST_SUBSCRIPT = 12 };
  if (value == loop_index(loop) || !value_is_inside(value, nest->regions[0])) {
    return true;
  }
  const Instruction *step = value->definition;
  bool is_known = step && instruction_can_speculate(step) && depth < DEEPEST_SUBSCRIPT;
  for (size_t index = 0; is_known && index < step->operands.count; index++) {
    is_known = is_known_ahead(OPERAND(step, index), nest, loop, depth + 1);
  }
  return is_known;
}

// Whether only loops that all lanes run alike, with bounds known ahead of `nest`, lie between the
// access and the region of that.
static bool is_sure(const Shape *shape, const Instruction *access, const Instruction *nest) {
  for (const Region *region = access->parent; region != nest->parent;
       region = region_parent(region)) {
    const Instruction *loop = region->owner;
    if (loop->opcode != OP_FOR || is_divergent(shape, loop)) {
      return false;
    }
    for (size_t side = 0; side < 2; side++) {
      const Value *bound = OPERAND(loop, side);
      const Instruction *later = value_region(bound) == nest->parent ? bound->definition : NULL;
      while (later && later != nest) {
        later = later->previous;
      }
      if (later || (value_is_inside(bound, nest->parent) && value_region(bound) != nest->parent)) {
        return false;
      }
    }
  }
  return true;
}

// The outermost loop that the whole row can be reached ahead of, or null.
static const Instruction *find_nest(const Shape *shape, const Instruction *access,
                                    const Instruction *loop) {
  const Instruction *found = NULL;
  for (const Instruction *nest = loop; nest != shape->loop && is_sure(shape, access, nest) &&
                                       is_known_ahead(OPERAND(access, 0), nest, loop, 0);
       nest = nest->parent->owner) {
    found = nest;
  }
  return found;
}

static bool have_same_bounds(const Instruction *a, const Instruction *b) {
  return a->opcode == OP_FOR && OPERAND(a, 0) == OPERAND(b, 0) && OPERAND(a, 1) == OPERAND(b, 1);
}

static bool is_in_row(const Shape *shape, const Row *row, const Instruction *access,
                      const Instruction *loop) {
  Algebra *algebra = shape->algebra;
  Address own = address_of(algebra, OPERAND(access, 0));
  Address known = address_of(algebra, OPERAND(row->access, 0));
  const Polynomial *steps[2];
  const Polynomial *origins[2];
  polynomial_split(algebra, own.offset, loop_index(loop), &steps[0], &origins[0]);
  polynomial_split(algebra, known.offset, loop_index(row->loop), &steps[1], &origins[1]);
  if (own.root != known.root || access->opcode != row->access->opcode ||
      OPERAND(access, 0)->type != OPERAND(row->access, 0)->type ||
      access->plane != row->access->plane ||
      loop_index(loop)->type != loop_index(row->loop)->type ||
      // Sums are added back as soon as their nest ends.
      !region_is_inside(access->parent,
                        access->opcode == OP_LOAD ? row->nest->parent : row->nest->regions[0]) ||
      !polynomials_equal(algebra, steps[0], steps[1]) ||
      !polynomials_equal(algebra, origins[0], origins[1])) {
    return false;
  }
  // In a[k * (k + 1) / 2 + k], the origin moves with k too, so no other loop takes that way.
  const Region *along = row->loop->regions[0];
  if (loop != row->loop &&
      (value_is_inside(own.root, along) || polynomial_factor_inside(steps[0], along) ||
       polynomial_factor_inside(origins[0], along))) {
    return false;
  }
  const Polynomial *index = polynomial_of(algebra, loop_index(loop));
  const Polynomial *last =
      polynomial_offset(algebra, polynomial_of(algebra, OPERAND(row->loop, 1)), -1);
  return have_same_bounds(loop, row->loop) ||
         (range_is_nonnegative(
              algebra,
              polynomial_add(algebra, index, -1, polynomial_of(algebra, OPERAND(row->loop, 0))),
              access->parent) &&
          range_is_nonnegative(algebra, polynomial_add(algebra, last, -1, index), access->parent));
}

// Whether the row's first access must have run, if `access` does.
static bool follows_first_access(const Row *row, const Instruction *access) {
  for (const Region *region = row->access->parent; region != row->nest->parent;
       region = region_parent(region)) {
    const Instruction *twin = enclosing_loop(access);
    while (twin && !have_same_bounds(twin, region->owner)) {
      twin = enclosing_loop(twin);
    }
    if (!twin && region->owner != row->loop) {
      return false;
    }
  }
  return true;
}

static Row *join_row(Shape *shape, const Instruction *access, const Instruction *loop) {
  Arena *arena = shape->algebra->arena;
  EACH (index, shape->rows) {
    Row *row = shape->rows.items[index];
    if (!is_in_row(shape, row, access, loop)) {
      continue;
    }
    if (have_same_bounds(loop, row->loop) && is_sure(shape, access, row->nest)) {
      APPEND(arena, row->sure_accesses, (Instruction *)access);
      return row;
    }
    if (follows_first_access(row, access)) {
      return row;
    }
  }
  const Instruction *nest = find_nest(shape, access, loop);
  if (!nest) {
    return NULL;
  }
  Row *row = NEW(arena, Row);
  *row = (Row){.access = access, .loop = loop, .nest = nest};
  APPEND(arena, row->sure_accesses, (Instruction *)access);
  APPEND(arena, shape->rows, row);
  return row;
}

// Whether the loop does nothing else that the access could not be moved past.
static bool can_move(const Shape *shape, const LoopMemory *memory, const Instruction *access) {
  Place place = aliases_place(shape->aliases, access);
  return access->opcode == OP_LOAD
             ? !loop_may_write(memory, &place)
             : access->opcode == OP_ACCUMULATE && !accesses_overlap(memory->reads, &place) &&
                   !accesses_overlap(memory->writes, &place);
}

void find_rows(Shape *shape) {
  LoopMemory memory = loop_memory_collect(shape->aliases, shape->loop);
  EACH_NESTED (access, shape->body) {
    const AccessShape *form = shape_of_access(shape, access);
    if (!form || form->kind < ACCESS_STRIDED || form->kind > ACCESS_ADDRESSED) {
      continue;
    }
    const Instruction *loop = loop_along(shape, access);
    Row *row = loop && can_move(shape, &memory, access) ? join_row(shape, access, loop) : NULL;
    if (row) {
      RowUse *use = NEW(shape->algebra->arena, RowUse);
      *use = (RowUse){row, loop};
      map_put(&shape->row_uses, access, use);
      row->access_count++;
    }
  }
}
