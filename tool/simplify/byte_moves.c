// Generic routines move records a char or a word at a time, which hides their floats and pointers.
// Such moves become copies of whole blocks, which are then given types like any other copy.
//
//   for (k = 0; k < size; k++) {          copy(held, a, size);
//     char held = a[k];            =>     copy(other, b, size);
//     a[k] = b[k];                        copy(a, other, size);
//     b[k] = held;                        copy(b, held, size);
//   }
#include "tool/simplify/byte_moves.h"

#include "analyses/ranges.h"
#include "tool/simplify/simplify.h"

// Whether an integer access may be to the bytes of a float or a pointer.
static bool sees_bytes(const Aliases *aliases, const Instruction *access) {
  Place place = aliases_place(aliases, access);
  if (place.type->kind != TYPE_INTEGER || access->is_pinned ||
      (place.field && !access->is_punned)) {
    return false;
  }
  EACH (index, place.objects) {
    const Object *object = place.objects.items[index];
    bool is_recast = object->group->is_punned && !place.field;
    if (object->type ? type_leads_to_floats(object->type) && (place.type->size == 1 || is_recast)
                     : object->group->float_sizes && place.type->size == 1) {
      return true;
    }
  }
  return false;
}

// The load whose bits a store puts back unchanged, or null.
static Instruction *moved_by(const Instruction *store) {
  if (store->opcode != OP_STORE) {
    return NULL;
  }
  const Value *value = OPERAND(store, 1);
  size_t size = value->type->size;
  while (defined_by(value, OP_CONVERT) && value->type->kind == TYPE_INTEGER &&
         value->type->size >= size) {
    value = OPERAND(value->definition, 0);
  }
  return value->type->kind == TYPE_INTEGER && value->type->size == size ? defined_by(value, OP_LOAD)
                                                                        : NULL;
}

static InstructionList find_moves(const Aliases *aliases) {
  InstructionList stores = {0};
  EACH (index, aliases->functions) {
    EACH_NESTED (store, aliases->functions.items[index]->body) {
      const Instruction *load = moved_by(store);
      if (load && (sees_bytes(aliases, load) || sees_bytes(aliases, store))) {
        APPEND(aliases->arena, stores, store);
      }
    }
  }
  return stores;
}

// An access, and the block that it goes through in the whole loop.
typedef struct {
  Instruction *access;
  Extent extent;
  bool rises;
  Value *start;
} Sweep;
typedef LIST(Sweep) SweepList;

static bool find_sweep(Algebra *algebra, const Instruction *loop, Instruction *access,
                       Sweep *sweep) {
  const Polynomial *slope;
  const Polynomial *rest;
  int64_t step = 0;
  int64_t size = (int64_t)OPERAND(access, 0)->type->element->size;
  *sweep = (Sweep){.access = access, .extent = range_of_access(algebra, access, loop->regions[0])};
  bool is_even = polynomial_split(algebra, address_of(algebra, OPERAND(access, 0)).offset,
                                  loop_index(loop), &slope, &rest) &&
                 polynomial_is_constant(slope, &step);
  sweep->rises = (step > 0) != loop->is_descending;
  return is_even && sweep->extent.low && (step == size || step == -size) && !access->is_pinned;
}

// Whether the loop does nothing but move integers of one size, all in one direction.
static bool find_sweeps(Algebra *algebra, const Instruction *loop, SweepList *sweeps) {
  EACH_INSTRUCTION (instruction, loop->regions[0]) {
    if (has_trait(instruction, TRAIT_PURE)) {
      continue;
    }
    const Instruction *source =
        instruction->opcode == OP_LOAD ? instruction : moved_by(instruction);
    Sweep sweep;
    if (!source || source->parent != loop->regions[0] ||
        !find_sweep(algebra, loop, instruction, &sweep)) {
      return false;
    }
    const Sweep *first = sweeps->count ? &sweeps->items[0] : &sweep;
    if (first->rises != sweep.rises ||
        OPERAND(first->access, 0)->type->element->size != RESULT(source)->type->size) {
      return false;
    }
    APPEND(algebra->arena, *sweeps, sweep);
  }
  return !loop->results.count;
}

// Piece by piece and block by block differ where a store runs into what is yet to be touched.
static void require_same_effect(Builder *builder, SweepList sweeps, Value *bytes) {
  Value *differs = build_number(builder, &type_bool, 0);
  EACH (later, sweeps) {
    for (size_t earlier = 0; earlier < later; earlier++) {
      const Sweep *a = &sweeps.items[earlier];
      const Sweep *b = &sweeps.items[later];
      for (int is_above = 0; is_above < 2; is_above++) {
        bool is_harmless =
            a->access->opcode == OP_LOAD && (b->access->opcode == OP_LOAD || is_above != a->rises);
        if (is_harmless || a->start == b->start) {
          continue;
        }
        Value *high = build_convert(builder, (is_above ? b : a)->start, bytes->type);
        Value *gap = build_binary(builder, OP_SUBTRACT, high,
                                  build_convert(builder, (is_above ? a : b)->start, bytes->type));
        Value *meets =
            build_binary(builder, OP_AND, build_with_number(builder, OP_NOT_EQUAL, gap, 0),
                         build_binary(builder, OP_LESS, gap, bytes));
        differs = build_binary(builder, OP_OR, differs, meets);
      }
    }
  }
  build_fail_if(builder, differs,
                located_message(builder, "this loop moves the bytes of floats onto themselves"));
}

static void build_copy(Builder *builder, Value *to, Value *from, Value *bytes) {
  build_instruction(builder, OP_COPY, NULL, to, from, bytes)->is_punned = true;
}

static void copy_blocks(Module *module, Algebra *algebra, Instruction *loop, SweepList sweeps) {
  Builder builder = builder_before(module, loop);
  Value *runs = build_binary(&builder, OP_LESS, OPERAND(loop, 0), OPERAND(loop, 1));
  builder = builder_in(&builder, build_if(&builder, runs)->regions[0]);
  Extent first = sweeps.items[0].extent;
  Value *bytes = build_convert(
      &builder,
      polynomial_build(&builder, polynomial_add(algebra, first.high, -1, first.low), NULL),
      &type_unsigned_long);
  EACH (index, sweeps) {
    Sweep *sweep = &sweeps.items[index];
    sweep->start =
        build_address(&builder, algebra, sweep->extent.root, sweep->extent.low, &type_char, NULL);
  }
  require_same_effect(&builder, sweeps, bytes);
  Map sources = {.arena = algebra->arena};
  EACH (index, sweeps) {
    const Sweep *sweep = &sweeps.items[index];
    if (sweep->access->opcode == OP_STORE) {
      build_copy(&builder, sweep->start, map_get(&sources, moved_by(sweep->access)), bytes);
    } else if (sweeps.count == 2) {
      map_put(&sources, sweep->access, sweep->start);
    } else {
      Value *held = build_allocation(&builder, OP_LOCAL, &type_char, bytes, "held");
      build_copy(&builder, held, sweep->start, bytes);
      map_put(&sources, sweep->access, held);
    }
  }
  instruction_remove(loop);
}

// A word as large as a double holds whole floats and pointers, so it can be copied alone.
static void copy_word(Module *module, Instruction *store) {
  Instruction *load = moved_by(store);
  Builder builder = builder_before(module, load);
  Value *bytes = constant_integer(module, &type_unsigned_long, (int64_t)RESULT(load)->type->size);
  Value *held = build_allocation(&builder, OP_LOCAL, &type_char, bytes, "held");
  build_copy(&builder, held, build_pointer_to(&builder, OPERAND(load, 0), &type_char), bytes);
  builder = builder_before(module, store);
  build_copy(&builder, build_pointer_to(&builder, OPERAND(store, 0), &type_char), held, bytes);
  instruction_remove(store);
}

// Whatever the switches say, since they must not change what is accepted.
static void count_their_loops(Module *module, const Aliases *aliases, InstructionList stores) {
  EACH (index, stores) {
    Instruction *loop = (Instruction *)enclosing_loop(stores.items[index]);
    if (loop && !has_inner_loop(loop)) {
      loop->enabled |= ANALYSIS_LOOP;
      loop->disabled = 0;
    }
  }
  Context only_these = {.module = module,
                        .settings = &(Settings){0},
                        .product = &(Product){0},
                        .decided = &(Map){.arena = aliases->arena}};
  for (size_t index = 0; index < aliases->functions.count; index++) {
    count_loops(&only_these, aliases->functions.items[index]);
    clean_up(module, aliases->functions.items[index]);
    remove_inductions(module, aliases->functions.items[index]);
  }
}

static void copy_moves(Module *module, const Aliases *aliases) {
  Algebra algebra = algebra_create(aliases->arena);
  InstructionList stores = find_moves(aliases);
  Map done = {.arena = aliases->arena};
  EACH (index, stores) {
    Instruction *store = stores.items[index];
    Instruction *loop = store->parent->owner;
    SweepList sweeps = {0};
    if (loop && map_has(&done, loop)) {
      continue;
    }
    if (loop && loop->opcode == OP_FOR && find_sweeps(&algebra, loop, &sweeps)) {
      map_add(&done, loop);
      copy_blocks(module, &algebra, loop, sweeps);
    } else if (OPERAND(store, 1)->type->size >= sizeof(double)) {
      copy_word(module, store);
    }
  }
}

void copy_byte_moves(Module *module, Function *root) {
  Arena arena = {0};
  const Aliases *aliases = aliases_analyze(&arena, root, false);
  InstructionList stores = find_moves(aliases);
  if (stores.count) {
    count_their_loops(module, aliases, stores);
    tidy(module, root);
    copy_moves(module, aliases_analyze(&arena, root, false));
  }
  arena_release(&arena);
}
