// Rewrites a loop's body in lanes. Uniform code is copied; varying branches become masks.
#include "tool/parallel/widen.h"

#include "analyses/sign.h"
#include "tool/parallel/cost.h"

const Type *lanes_of_type(const Widener *widener, const Type *type) {
  return type_lanes(&widener->module->types, type->kind == TYPE_POINTER ? &type_address : type,
                    widener->shape->is_wide);
}

Value *splat(const Widener *widener, Builder *builder, Value *scalar) {
  const Type *type = lanes_of_type(widener, scalar->type);
  return build_pure(builder, OP_SPLAT, type, build_convert(builder, scalar, type->element), NULL,
                    NULL);
}

const char *part_name(const Widener *widener, const char *name, size_t part) {
  return name && widener->parts > 1
             ? arena_format(widener->module->arena, "%s_%c", name, (char)('a' + part))
             : name;
}

Vectors vectors_of(Widener *widener, Builder *builder, Value *value) {
  const Vectors *known = map_get(&widener->vectors, value);
  if (known) {
    return *known;
  }
  Vectors same;
  same.parts[0] = splat(widener, builder, cloned(&widener->scalars, value));
  for (size_t part = 1; part < MOST_PARTS; part++) {
    same.parts[part] = same.parts[0];
  }
  return same;
}

void bind_vectors(Widener *widener, const Value *value, Vectors vectors) {
  Vectors *kept = NEW(widener->arena, Vectors);
  *kept = vectors;
  map_put(&widener->vectors, value, kept);
  for (size_t part = 0; part < widener->parts; part++) {
    named(vectors.parts[part], part_name(widener, value->name, part));
  }
}

void bind_index(Widener *widener, Builder *builder, Value *first) {
  Value *index = loop_index(widener->shape->loop);
  map_put(&widener->scalars, index, first);
  Value *numbers =
      build_pure(builder, OP_LANE_NUMBERS, lanes_of_type(widener, index->type), NULL, NULL, NULL);
  Vectors *indices = NEW(widener->arena, Vectors);
  for (size_t part = 0; part < widener->parts; part++) {
    indices->parts[part] = build_binary(builder, OP_ADD, splat(widener, builder, first), numbers);
    named(indices->parts[part],
          part_name(widener,
                    index->name ? arena_format(widener->module->arena, "%s_lanes", index->name)
                                : NULL,
                    part));
    first = build_binary(builder, OP_ADD, first,
                         build_convert(builder, widener->lane_count, index->type));
  }
  map_put(&widener->vectors, index, indices);
}

Value *build_any_lane(const Widener *widener, Builder *builder, const Vectors *mask) {
  Value *live = mask->parts[0];
  for (size_t part = 1; part < widener->parts; part++) {
    live = build_binary(builder, OP_OR, live, mask->parts[part]);
  }
  return build_pure(builder, OP_LANE_ANY, &type_bool, live, NULL, NULL);
}

// Index arithmetic is also done for the first lane alone, which is all that a strided access needs.
static bool has_first_lane(const Widener *widener, const Instruction *instruction) {
  Opcode opcode = instruction->opcode;
  TypeKind kind = RESULT(instruction)->type->kind;
  if ((kind != TYPE_INTEGER && kind != TYPE_POINTER) ||
      !(is_pointer_arithmetic(instruction) || opcode == OP_ADD || opcode == OP_SUBTRACT ||
        opcode == OP_MULTIPLY || opcode == OP_NEGATE || opcode == OP_SHIFT_LEFT ||
        opcode == OP_CONVERT)) {
    return false;
  }
  EACH (index, instruction->operands) {
    if (is_varying(widener->shape, OPERAND(instruction, index)) &&
        !map_has(&widener->scalars, OPERAND(instruction, index))) {
      return false;
    }
  }
  return true;
}

static void widen_pure(Widener *widener, Builder *builder, const Instruction *instruction,
                       const Vectors *mask) {
  const Value *result = RESULT(instruction);
  if (has_first_lane(widener, instruction)) {
    clone_instruction(builder, instruction, &widener->scalars);
  }
  if (is_pointer_arithmetic(instruction)) {
    widen_address(widener, builder, instruction);
    return;
  }
  Vectors operands[3] = {0};
  EACH (index, instruction->operands) {
    operands[index] = vectors_of(widener, builder, OPERAND(instruction, index));
  }
  bool is_select = instruction->opcode == OP_SELECT;
  Vectors results = {0};
  for (size_t part = 0; part < widener->parts; part++) {
    Value *x = is_select && !is_varying(widener->shape, OPERAND(instruction, 0))
                   ? cloned(&widener->scalars, OPERAND(instruction, 0))
                   : operands[0].parts[part];
    Value *given[] = {x, operands[1].parts[part], operands[2].parts[part]};
    results.parts[part] =
        build_masked(widener, builder, instruction, given, mask ? mask->parts[part] : NULL);
    if (has_trait(instruction, TRAIT_APPROXIMATE)) {
      results.parts[part]->definition->is_exact = instruction->is_exact;
    }
  }
  bind_vectors(widener, result, results);
}

// What each part holds for a value that is held in parts.
static const Type *part_type(const Widener *widener, Value *value) {
  return private_site(widener->shape, value)
             ? type_pointer(&widener->module->types,
                            lanes_of_type(widener, type_sole_scalar(value->type->element)))
             : lanes_of_type(widener, value->type);
}

// Adds what stands for `value`, which goes to `target`, to a list of operands or yields.
static void append_value(Widener *widener, Builder *builder, ValueList *list, Value *value,
                         Value *target) {
  bool in_parts = is_held_in_parts(widener->shape, target);
  Vectors vectors = in_parts ? vectors_of(widener, builder, value)
                             : (Vectors){{cloned(&widener->scalars, value)}};
  for (size_t part = 0; part < (in_parts ? widener->parts : 1); part++) {
    APPEND(widener->module->arena, *list,
           in_parts && value_is_number(value, 0) && private_site(widener->shape, target)
               ? build_number(builder, part_type(widener, target), 0)
               : vectors.parts[part]);
  }
}

// Adds results to `owner`, or arguments to `region`, that stand for `value`.
static void define_value(Widener *widener, Instruction *owner, Region *region, Value *value) {
  bool in_lanes = is_held_in_parts(widener->shape, value);
  const Type *type = in_lanes ? part_type(widener, value) : value->type;
  Vectors vectors = {0};
  for (size_t part = 0; part < (in_lanes ? widener->parts : 1); part++) {
    vectors.parts[part] = region ? region_add_argument(widener->module, region, type, NULL)
                                 : instruction_add_result(widener->module, owner, type);
  }
  if (in_lanes) {
    bind_vectors(widener, value, vectors);
  } else {
    map_put(&widener->scalars, value, named(vectors.parts[0], value->name));
  }
}

// A loop or branch that all lanes take together.
static void widen_control(Widener *widener, Builder *builder, const Instruction *control,
                          const Vectors *mask) {
  size_t fixed =
      control->operands.count - (instruction_is_loop(control) ? control->results.count : 0);
  ValueList operands = {0};
  EACH (index, control->operands) {
    append_value(widener, builder, &operands, OPERAND(control, index),
                 index < fixed ? OPERAND(control, index) : control->results.items[index - fixed]);
  }
  Instruction *copy = clone_shell(builder, control);
  copy->operands = operands;
  for (size_t side = 0; side < 2 && control->regions[side]; side++) {
    const Region *from = control->regions[side];
    Region *to = copy->regions[side] = region_create(widener->module, copy);
    EACH (index, from->arguments) {
      define_value(widener, NULL, to, from->arguments.items[index]);
    }
    Builder inside = builder_in(builder, to);
    widen_region(widener, &inside, from, mask);
    EACH (index, from->yields) {
      append_value(widener, &inside, &to->yields, from->yields.items[index],
                   control->results.items[index]);
    }
    to->condition = from->condition ? cloned(&widener->scalars, from->condition) : NULL;
  }
  EACH (index, control->results) {
    define_value(widener, copy, NULL, control->results.items[index]);
  }
}

// Uniform code runs for real, so it may run only if some lane wants it.
static bool needs_a_live_lane(const Shape *shape, const Region *region) {
  EACH_NESTED (instruction, region) {
    const AccessShape *access = shape_of_access(shape, instruction);
    bool is_lane_wise =
        access ? access->kind != ACCESS_UNIFORM && access->kind != ACCESS_PRIVATE
               : instruction->opcode == OP_IF ||
                     (has_trait(instruction, TRAIT_PURE) && is_varying(shape, RESULT(instruction)));
    if (!is_lane_wise && (!instruction_can_speculate(instruction) || may_raise(instruction))) {
      return true;
    }
  }
  return false;
}

// Runs one side of a varying branch, and returns its yields.
static Vectors *widen_side(Widener *widener, Builder *builder, const Region *region,
                           const Vectors *mask) {
  Instruction *skip = NULL;
  Builder inside = *builder;
  if (needs_a_live_lane(widener->shape, region) || is_worth_skipping(widener->shape, region)) {
    skip = build_if(builder, build_any_lane(widener, builder, mask));
    inside = builder_in(builder, skip->regions[0]);
  }
  note_occupancy(widener, &inside, region, mask);
  widen_region(widener, &inside, region, mask);
  Vectors *yields = NEW_ARRAY(widener->arena, Vectors, region->yields.count);
  Builder ahead = skip ? builder_before(widener->module, skip) : *builder;
  EACH (index, region->yields) {
    Value *yield = region->yields.items[index];
    bool is_inner = skip && value_is_inside(yield, region);
    bool is_scalar =
        private_site(widener->shape, yield) && !is_held_in_parts(widener->shape, yield);
    yields[index] = is_scalar ? (Vectors){{cloned(&widener->scalars, yield)}}
                              : vectors_of(widener, is_inner ? &inside : builder, yield);
    for (size_t part = 0; is_inner && part < (is_scalar ? 1 : widener->parts); part++) {
      Value **vector = &yields[index].parts[part];
      *vector = named(
          if_add_result(widener->module, skip, *vector, build_number(&ahead, (*vector)->type, 0)),
          (*vector)->name);
    }
  }
  return yields;
}

static void widen_branch(Widener *widener, Builder *builder, const Instruction *branch,
                         const Vectors *mask) {
  Vectors condition = vectors_of(widener, builder, OPERAND(branch, 0));
  Vectors *yields[2];
  for (size_t side = 0; side < 2; side++) {
    Vectors taken = {0};
    for (size_t part = 0; part < widener->parts; part++) {
      Value *lanes =
          side ? build_unary(builder, OP_NOT, condition.parts[part]) : condition.parts[part];
      taken.parts[part] =
          named(mask ? build_binary(builder, OP_AND, mask->parts[part], lanes) : lanes,
                part_name(widener, "taken", part));
    }
    yields[side] = widen_side(widener, builder, branch->regions[side], &taken);
  }
  EACH (index, branch->results) {
    Value *result = branch->results.items[index];
    bool is_array = private_site(widener->shape, result);
    Vectors merged = yields[value_is_number(branch->regions[0]->yields.items[index], 0)][index];
    for (size_t part = 0; !is_array && part < widener->parts; part++) {
      merged.parts[part] = build_select(builder, condition.parts[part],
                                        yields[0][index].parts[part], yields[1][index].parts[part]);
    }
    if (is_held_in_parts(widener->shape, result)) {
      bind_vectors(widener, result, merged);
    } else {
      map_put(&widener->scalars, result, merged.parts[0]);
    }
  }
}

void widen_instruction(Widener *widener, Builder *outer, Instruction *instruction,
                       const Vectors *mask) {
  const Shape *shape = widener->shape;
  Builder builder = builder_before(widener->module, instruction);
  builder = builder_in(&builder, outer->region);
  const Instruction *site =
      is_pointer_arithmetic(instruction) ? private_site(shape, RESULT(instruction)) : NULL;
  if (site && map_has(&shape->uniformity.varying, site)) {
    return; // Each access follows its own path from the allocation.
  }
  if (is_scalar_access(instruction)) {
    widen_access(widener, &builder, instruction, mask);
  } else if (instruction->opcode == OP_IF && is_varying(shape, OPERAND(instruction, 0))) {
    widen_branch(widener, &builder, instruction, mask);
  } else if (is_divergent(shape, instruction)) {
    widen_divergent(widener, &builder, instruction, mask);
  } else if (has_trait(instruction, TRAIT_CONTROL)) {
    transpose_rows(widener, &builder, instruction, mask);
    widen_control(widener, &builder, instruction, mask);
    add_rows_back(widener, &builder, instruction, mask);
  } else if (instruction->opcode == OP_PUSH || instruction->opcode == OP_POP) {
    widen_tape(widener, &builder, instruction);
  } else if (map_has(&shape->uniformity.varying, instruction)) {
    widen_allocation(widener, &builder, instruction, mask);
  } else if (instruction->results.count && is_varying(shape, RESULT(instruction))) {
    widen_pure(widener, &builder, instruction, mask);
  } else {
    clone_instruction(&builder, instruction, &widener->scalars);
  }
}

void widen_region(Widener *widener, Builder *builder, const Region *region, const Vectors *mask) {
  EACH_INSTRUCTION (instruction, region) {
    widen_instruction(widener, builder, instruction, mask);
  }
}
