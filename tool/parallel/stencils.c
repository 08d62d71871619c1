// Accumulations at neighbouring offsets, as in the reverse sweep of a stencil.
#include "tool/parallel/widen.h"

// Vectors that overlap in part stall the processor, each waiting for the last to reach the cache.
static bool is_near(const Shape *shape, const Instruction *a, const Instruction *b) {
  enum { NEAR_BYTES = 256 };
  Address first = address_of(shape->algebra, OPERAND(a, 0));
  Address second = address_of(shape->algebra, OPERAND(b, 0));
  int64_t distance;
  return first.root == second.root &&
         polynomial_is_constant(polynomial_add(shape->algebra, first.offset, -1, second.offset),
                                &distance) &&
         distance && distance > -NEAR_BYTES && distance < NEAR_BYTES;
}

void plan_deferred(Widener *widener, Builder *builder) {
  const Shape *shape = widener->shape;
  InstructionList kept = {0};
  Map buffers = {.arena = widener->arena};
  for (Instruction *add = shape->body->first; add && widener->parts == 1; add = add->next) {
    if (add->opcode != OP_ACCUMULATE || shape_of_access(shape, add)->kind != ACCESS_CONTIGUOUS) {
      continue;
    }
    bool stalls = false;
    EACH (index, kept) {
      stalls |= is_near(shape, kept.items[index], add);
    }
    if (!stalls || map_has(&shape->independence.ordered, add) ||
        !range_of_access(shape->algebra, add, shape->body).low) {
      APPEND(widener->arena, kept, add);
      continue;
    }
    Value *term = OPERAND(add, 1);
    bool is_new = !map_has(&buffers, term);
    if (is_new) {
      const char *name =
          term->name ? arena_format(widener->module->arena, "%s_row", term->name) : "terms";
      map_put(&buffers, term,
              build_allocation(
                  builder, OP_LOCAL, term->type,
                  build_binary(builder, OP_SUBTRACT, widener->whole_end, widener->start), name));
    }
    Deferred *deferred = NEW(widener->arena, Deferred);
    *deferred = (Deferred){add, map_get(&buffers, term), is_new};
    map_put(&widener->deferred_of, add, deferred);
    APPEND(widener->arena, widener->deferred, deferred);
  }
}

void add_deferred(Widener *widener, Builder *outer) {
  const Shape *shape = widener->shape;
  EACH (index, widener->deferred) {
    const Deferred *deferred = widener->deferred.items[index];
    const Type *type = OPERAND(deferred->site, 1)->type;
    Instruction *loop =
        build_for(outer, widener->start, widener->whole_end, loop_index(shape->loop)->name);
    loop->stride = widener->step;
    loop->comment = index ? NULL
                          : "Overlapping vectors would wait for each other, so each offset is "
                            "added in its own pass.";
    Builder builder = builder_in(outer, loop->regions[0]);
    map_put(&widener->scalars, loop_index(shape->loop), loop_index(loop));
    Address address = address_of(shape->algebra, OPERAND(deferred->site, 0));
    Value *source =
        build_element(&builder, deferred->buffer,
                      build_binary(&builder, OP_SUBTRACT, loop_index(loop), widener->start));
    Value *terms = RESULT(
        build_instruction(&builder, OP_LOAD, lanes_of_type(widener, type), source, NULL, NULL));
    build_access(widener, &builder, deferred->site,
                 build_address(&builder, shape->algebra, address.root, address.offset, type,
                               &widener->scalars),
                 NULL, terms, NULL);
  }
}
