#include "tool/entry/reaches.h"

// Keeps the time linear in a long run of statements.
enum { MOST_COMPARED = 32 };

static bool is_same_proviso(Algebra *algebra, Proviso a, Proviso b) {
  return a.length ? b.length && polynomials_equal(algebra, a.length, b.length)
                  : a.condition == b.condition && a.holds == b.holds;
}

// Whether `b` has the first `count` provisos of `a`.
static bool shares_provisos(Algebra *algebra, const Reach *a, size_t count, const Reach *b) {
  for (size_t index = 0; index < count; index++) {
    bool is_shared = false;
    EACH (other, b->provisos) {
      is_shared |= is_same_proviso(algebra, a->provisos.items[index], b->provisos.items[other]);
    }
    if (!is_shared) {
      return false;
    }
  }
  return true;
}

// Whether they came from the two sides of one branch, and are otherwise alike.
static bool are_alternatives(Algebra *algebra, const Reach *a, const Reach *b) {
  size_t count = a->provisos.count;
  if (!count || count != b->provisos.count) {
    return false;
  }
  Proviso first = a->provisos.items[count - 1];
  Proviso second = b->provisos.items[count - 1];
  return first.condition && first.condition == second.condition && first.holds != second.holds &&
         shares_provisos(algebra, a, count - 1, b);
}

static void add_reach(Algebra *algebra, ReachList *list, Reach reach) {
  for (size_t back = 1; back <= list->count && back <= MOST_COMPARED; back++) {
    Reach *known = &list->items[list->count - back];
    int64_t beyond;
    if (known->root != reach.root || known->piece != reach.piece ||
        !polynomial_is_constant(polynomial_add(algebra, reach.end, -1, known->end), &beyond)) {
      continue;
    }
    if (beyond <= 0 && shares_provisos(algebra, known, known->provisos.count, &reach)) {
      return;
    }
    bool is_either_way = !beyond && are_alternatives(algebra, known, &reach);
    if (is_either_way ||
        (beyond >= 0 && shares_provisos(algebra, &reach, reach.provisos.count, known))) {
      reach.provisos.count -= is_either_way;
      *known = list->items[--list->count];
      add_reach(algebra, list, reach);
      return;
    }
  }
  APPEND(algebra->arena, *list, reach);
}

static void add_access(Rooms *rooms, ReachList *list, const Instruction *access, Value *pointer) {
  Algebra *algebra = &rooms->walls.algebra;
  if (!pointer_is_limited(rooms, pointer)) {
    return;
  }
  Address address = address_of(algebra, pointer);
  const Polynomial *size = access_size(algebra, access);
  Reach reach = {address.root,
                 walls_piece(&rooms->walls, pointer),
                 polynomial_add(algebra, address.offset, 1, size),
                 access->parent,
                 access->parent,
                 {0}};
  if (!is_scalar_access(access)) {
    APPEND(algebra->arena, reach.provisos, ((Proviso){.length = size}));
  }
  if (reach.end) {
    add_reach(algebra, list, reach);
  }
}

static bool depends_on(const Reach *reach, const Region *region) {
  bool depends = value_is_inside(reach->root, region);
  EACH (index, reach->provisos) {
    Proviso proviso = reach->provisos.items[index];
    depends |= proviso.length ? polynomial_factor_inside(proviso.length, region) != NULL
                              : value_is_inside(proviso.condition, region);
  }
  return depends;
}

// Moves a reach out of its region, if it can say the same from there.
static bool leave_region(Algebra *algebra, Reach *reach) {
  const Region *region = reach->region;
  const Instruction *owner = region->owner;
  int64_t constant;
  // A variable or member that may be touched counts as touched.
  if (owner && reach->piece && !reach->root->definition &&
      (reach->piece->field || reach->root->kind == VALUE_GLOBAL) &&
      polynomial_is_constant(reach->end, &constant)) {
    reach->provisos.count = 0;
    reach->region = owner->parent;
    return true;
  }
  const Polynomial *end = owner && !depends_on(reach, region)
                              ? range_bound(algebra, reach->end, reach->origin, region, true)
                              : NULL;
  if (!end || (owner->opcode == OP_FOR && !loop_length(algebra, owner))) {
    return false;
  }
  if (owner->opcode == OP_FOR) {
    APPEND(algebra->arena, reach->provisos, ((Proviso){.length = loop_length(algebra, owner)}));
  } else if (owner->opcode == OP_IF) {
    APPEND(algebra->arena, reach->provisos,
           ((Proviso){OPERAND(owner, 0), region == owner->regions[0], NULL}));
  }
  reach->end = end;
  reach->region = owner->parent;
  return true;
}

// Returns those that have left `region`; the rest go to `found`.
static ReachList gather(Rooms *rooms, Region *region, ReachList *found) {
  Algebra *algebra = &rooms->walls.algebra;
  ReachList here = {0};
  EACH_INSTRUCTION (instruction, region) {
    Opcode opcode = instruction->opcode;
    // The reverse sweep goes only where the forward sweep went.
    bool is_repeat = instruction->plane ||
                     (opcode == OP_LOAD && instruction->is_derivative && !instruction->is_punned);
    if (!is_repeat && (is_scalar_access(instruction) || opcode == OP_FILL || opcode == OP_COPY)) {
      add_access(rooms, &here, instruction, OPERAND(instruction, 0));
    }
    if (opcode == OP_COPY) {
      add_access(rooms, &here, instruction, OPERAND(instruction, 1));
    }
    EACH_REGION (nested, instruction) {
      ReachList inner = gather(rooms, nested, found);
      EACH (index, inner) {
        add_reach(algebra, &here, inner.items[index]);
      }
    }
  }
  ReachList leaving = {0};
  EACH (index, here) {
    ReachList *list = leave_region(algebra, &here.items[index]) ? &leaving : found;
    APPEND(algebra->arena, *list, here.items[index]);
  }
  return leaving;
}

void reaches_find(Rooms *rooms, Region *body, ReachList *found) {
  gather(rooms, body, found);
}

Value *build_overrun(Rooms *rooms, Builder *builder, const Reach *reach) {
  Value *overruns =
      set_against_room(rooms, builder, OP_LESS, reach->root, reach->piece, reach->end);
  EACH (index, reach->provisos) {
    Proviso proviso = reach->provisos.items[index];
    Value *holds = proviso.length
                       ? build_with_number(builder, OP_GREATER,
                                           polynomial_build(builder, proviso.length, NULL), 0)
                   : proviso.holds ? proviso.condition
                                   : build_unary(builder, OP_NOT, proviso.condition);
    overruns = build_binary(builder, OP_AND, holds, overruns);
  }
  return overruns;
}
