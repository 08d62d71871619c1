// Divergent loops in lanes: each runs until no lane is live, and a lane that is done keeps its
// results. See divergence.h.
#include "tool/parallel/widen.h"

static Vectors carry_vectors(Widener *widener, Instruction *wide, Vectors starts, const char *name,
                             size_t *first) {
  *first = wide->results.count;
  for (size_t part = 0; part < widener->parts; part++) {
    size_t position =
        loop_add_carried(widener->module, wide, starts.parts[part], part_name(widener, name, part));
    starts.parts[part] = loop_argument(wide, position);
  }
  return starts;
}

// Where the wide loop carries what stands for one carried value. One that is uniform in the body
// still leaves a different result in each lane, so it is carried both ways.
typedef struct {
  size_t scalar, vectors;
} Carried;

static Carried *carry_values(Widener *widener, const Instruction *loop, Instruction *wide) {
  Builder ahead = builder_before(widener->module, wide);
  Carried *carried = NEW_ARRAY(widener->arena, Carried, loop->results.count);
  EACH (index, loop->results) {
    const Value *argument = loop_argument(loop, index);
    Value *start = *loop_start(loop, index);
    Vectors arguments = carry_vectors(widener, wide, vectors_of(widener, &ahead, start),
                                      argument->name, &carried[index].vectors);
    if (is_varying(widener->shape, argument)) {
      bind_vectors(widener, argument, arguments);
    } else {
      carried[index].scalar =
          loop_add_carried(widener->module, wide, cloned(&widener->scalars, start), argument->name);
      map_put(&widener->scalars, argument, loop_argument(wide, carried[index].scalar));
    }
  }
  return carried;
}

// The branch that would step a counter may have been skipped, so it is stepped here.
static Value *step_counter(Widener *widener, Builder *outer, Value *counter, StepList steps) {
  Instruction *goes_on = build_if(outer, outer->region->condition);
  Builder builder = builder_in(outer, goes_on->regions[0]);
  Value *next = counter;
  EACH (index, steps) {
    Value *amount = cloned(&widener->scalars, steps.items[index].amount);
    next = next->type->kind == TYPE_POINTER
               ? build_element(&builder, next, amount)
               : build_binary(&builder, steps.items[index].is_subtracted ? OP_SUBTRACT : OP_ADD,
                              next, amount);
  }
  return if_add_result(widener->module, goes_on, next, counter);
}

static void yield_values(Widener *widener, Builder *builder, const Instruction *loop,
                         const Carried *carried, const Vectors *live) {
  Instruction *wide = builder->region->owner;
  EACH (index, loop->results) {
    Vectors next = vectors_of(widener, builder, *loop_next(loop, index));
    Vectors results = {0};
    for (size_t part = 0; part < widener->parts; part++) {
      size_t position = carried[index].vectors + part;
      *loop_next(wide, position) =
          build_select(builder, live->parts[part], next.parts[part], loop_argument(wide, position));
      results.parts[part] = wide->results.items[position];
    }
    bind_vectors(widener, loop->results.items[index], results);
  }
  EACH (index, loop->results) {
    const StepList *steps =
        map_get(&widener->shape->uniformity.counters, loop_argument(loop, index));
    size_t position = carried[index].scalar;
    if (!is_varying(widener->shape, loop_argument(loop, index))) {
      *loop_next(wide, position) =
          steps ? step_counter(widener, builder, loop_argument(wide, position), *steps)
                : cloned(&widener->scalars, *loop_next(loop, index));
    }
  }
}

static void widen_uncounted(Widener *widener, Builder *builder, const Instruction *loop,
                            const Vectors *mask) {
  Vectors all = vectors_of(widener, builder, build_number(builder, &type_bool, 1));
  Instruction *wide = build_loop(builder);
  wide->comment = "Lanes leave this loop one by one, and it runs until the last has.";
  size_t first;
  Vectors live = carry_vectors(widener, wide, mask ? *mask : all, "live", &first);
  const Carried *carried = carry_values(widener, loop, wide);
  Builder inside = builder_in(builder, wide->regions[0]);
  note_occupancy(widener, &inside, loop->regions[0], &live);
  widen_region(widener, &inside, loop->regions[0], &live);
  Vectors stays = vectors_of(widener, &inside, loop->regions[0]->condition);
  for (size_t part = 0; part < widener->parts; part++) {
    stays.parts[part] = build_binary(&inside, OP_AND, live.parts[part], stays.parts[part]);
    *loop_next(wide, first + part) = stays.parts[part];
  }
  wide->regions[0]->condition = named(build_any_lane(widener, &inside, &stays), "more");
  yield_values(widener, &inside, loop, carried, &live);
}

static Value *build_greater(Builder *builder, Value *a, Value *b) {
  return build_select(builder, build_binary(builder, OP_GREATER, a, b), a, b);
}

Value *build_greatest(Widener *widener, Builder *outer, Vectors values, const Vectors *mask,
                      Value *least) {
  Value *floor = splat(widener, outer, least);
  Value *lanes = NULL;
  for (size_t part = 0; part < widener->parts; part++) {
    Value *value = values.parts[part];
    value = mask ? build_select(outer, mask->parts[part], value, floor) : value;
    lanes = lanes ? build_greater(outer, value, lanes) : value;
  }
  Instruction *loop =
      build_for(outer, build_number(outer, &type_int, 0), widener->lane_count, "lane");
  Builder builder = builder_in(outer, loop->regions[0]);
  loop_add_carried(widener->module, loop, least, "most");
  Value *lane = build_pure(&builder, OP_LANE, least->type, lanes, loop_index(loop), NULL);
  *loop_next(loop, 0) = build_greater(&builder, lane, loop_argument(loop, 0));
  return RESULT(loop);
}

static void widen_counted(Widener *widener, Builder *builder, const Instruction *loop,
                          const Vectors *mask) {
  const Value *index = loop_index(loop);
  bool counts_trips = is_varying(widener->shape, index);
  Value *first = counts_trips ? build_number(builder, index->type, 0)
                              : cloned(&widener->scalars, OPERAND(loop, 0));
  Vectors starts = vectors_of(widener, builder, OPERAND(loop, 0));
  Vectors ends = vectors_of(widener, builder, OPERAND(loop, 1));
  for (size_t part = 0; part < widener->parts; part++) {
    Value *start = starts.parts[part];
    Value *runs = build_binary(builder, OP_LESS, start, ends.parts[part]);
    runs = mask ? build_binary(builder, OP_AND, mask->parts[part], runs) : runs;
    Value *end = build_select(builder, runs, ends.parts[part], start);
    ends.parts[part] = named(counts_trips ? build_binary(builder, OP_SUBTRACT, end, start) : end,
                             part_name(widener, counts_trips ? "trips" : "end", part));
  }
  Instruction *wide = build_for(builder, first, build_greatest(widener, builder, ends, NULL, first),
                                counts_trips ? "trip" : index->name);
  wide->is_descending = loop->is_descending;
  wide->comment = "Each lane has its own bounds, and waits while it is outside them.";
  const Carried *carried = carry_values(widener, loop, wide);
  Builder inside = builder_in(builder, wide->regions[0]);
  Value *position = splat(widener, &inside, loop_index(wide));
  Vectors live = {0};
  for (size_t part = 0; part < widener->parts; part++) {
    live.parts[part] = named(build_binary(&inside, OP_LESS, position, ends.parts[part]),
                             part_name(widener, "live", part));
    starts.parts[part] = build_binary(&inside, OP_ADD, starts.parts[part], position);
  }
  if (counts_trips) {
    bind_vectors(widener, index, starts);
    index = map_get(&widener->shape->trips, loop);
  }
  if (index) {
    map_put(&widener->scalars, index, loop_index(wide));
  }
  note_occupancy(widener, &inside, loop->regions[0], &live);
  widen_region(widener, &inside, loop->regions[0], &live);
  yield_values(widener, &inside, loop, carried, &live);
}

void widen_divergent(Widener *widener, Builder *builder, const Instruction *loop,
                     const Vectors *mask) {
  (loop->opcode == OP_FOR ? widen_counted : widen_uncounted)(widener, builder, loop, mask);
}

void widen_tape(Widener *widener, Builder *builder, const Instruction *instruction) {
  const Instruction *push = instruction->opcode == OP_POP ? instruction->push : instruction;
  Value *value = OPERAND(push, 0);
  if (!is_held_in_parts(widener->shape, value)) {
    clone_instruction(builder, instruction, &widener->scalars);
    return;
  }
  Vectors vectors = push == instruction ? vectors_of(widener, builder, value) : (Vectors){0};
  if (push == instruction) {
    Instruction **pushes = NEW_ARRAY(widener->arena, Instruction *, widener->parts);
    for (size_t part = 0; part < widener->parts; part++) {
      pushes[part] = build_instruction(builder, OP_PUSH, NULL, vectors.parts[part], NULL, NULL);
    }
    map_put(&widener->vectors, push, pushes);
    return;
  }
  Instruction **pushes = map_get(&widener->vectors, push);
  for (size_t part = widener->parts; part--;) {
    Instruction *pop =
        build_instruction(builder, OP_POP, OPERAND(pushes[part], 0)->type, NULL, NULL, NULL);
    pop->push = pushes[part];
    vectors.parts[part] = RESULT(pop);
  }
  bind_vectors(widener, RESULT(instruction), vectors);
}
