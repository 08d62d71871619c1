// The private copies of variables in an OpenMP construct: how they start, and what becomes of them.
#include <math.h>
#include <string.h>

#include "tool/frontend/openmp.h"

typedef struct {
  const char *name;
  Opcode opcode;
  int identity;
} Reducer;

static const Reducer *reducer_named(const char *name) {
  static const Reducer reducers[] = {{"+", OP_ADD, 0},   {"-", OP_ADD, 0}, {"*", OP_MULTIPLY, 1},
                                     {"&", OP_AND, -1},  {"|", OP_OR, 0},  {"^", OP_XOR, 0},
                                     {"&&", OP_AND, 1},  {"||", OP_OR, 0}, {"max", OP_GREATER, 0},
                                     {"min", OP_LESS, 0}};
  for (size_t index = 0; index < sizeof reducers / sizeof *reducers; index++) {
    if (!strcmp(reducers[index].name, name)) {
      return &reducers[index];
    }
  }
  return NULL;
}

static Operand identity_of(Lowering *lowering, const Reducer *reducer, const Type *type) {
  bool is_maximum = reducer->opcode == OP_GREATER;
  if (!is_maximum && reducer->opcode != OP_LESS) {
    return scalar(long_constant(lowering, reducer->identity));
  }
  if (type->kind == TYPE_FLOAT) {
    return scalar(constant_float(lowering->module, type, is_maximum ? -INFINITY : INFINITY));
  }
  uint64_t lowest = type->is_signed ? UINT64_MAX << (8 * type->size - 1) : 0;
  return scalar(constant_integer(lowering->module, type, (int64_t)(is_maximum ? lowest : ~lowest)));
}

static Operand reduce(Lowering *lowering, const Reducer *reducer, Operand total, Operand part) {
  if (reducer->opcode == OP_GREATER || reducer->opcode == OP_LESS) {
    Value *wins = build_binary(&lowering->builder, reducer->opcode, part.value, total.value);
    return scalar(build_select(&lowering->builder, wins, part.value, total.value));
  }
  bool is_logical = strlen(reducer->name) == 2;
  const Type *type = is_logical                         ? &type_bool
                     : total.type->size < type_int.size ? &type_int
                                                        : total.type;
  return apply_operator(lowering, reducer->opcode, convert(lowering, total, type),
                        convert(lowering, part, type));
}

static const Type *innermost(const Type *type) {
  return type->kind == TYPE_ARRAY ? innermost(type->element) : type;
}

// How many numbers an object of this type is.
static Value *number_count(Lowering *lowering, const Type *type) {
  Value *bytes = build_convert(&lowering->builder, size_in_bytes(lowering, type), &type_long);
  return build_with_number(&lowering->builder, OP_DIVIDE, bytes, (int)innermost(type)->size);
}

// The first of the numbers that a variable is, or points to.
static Value *numbers_of(Lowering *lowering, Place place) {
  bool is_pointer = place.type->kind == TYPE_POINTER;
  return build_pointer_to(&lowering->builder,
                          is_pointer ? load_place(lowering, place).value : place.address,
                          innermost(is_pointer ? place.type->element : place.type));
}

// Sets each number of the copy to the identity; or, with `is_end`, reduces it into the original.
static void for_each_number(Lowering *lowering, const Environment *environment, size_t index,
                            bool is_end) {
  Builder outside = lowering->builder;
  const Reducer *reducer = reducer_named(environment->sharings.items[index].operation);
  Value *starts[] = {numbers_of(lowering, environment->originals[index]),
                     numbers_of(lowering, environment->copies[index])};
  Value *position = environment->first[index];
  if (!value_is_number(environment->count[index], 1)) {
    Value *end = build_binary(&outside, OP_ADD, position, environment->count[index]);
    Instruction *loop = build_for(&outside, position, end, "i");
    lowering->builder.region = loop->regions[0];
    position = loop_index(loop);
  }
  Place total = place_at(scalar(build_element(&lowering->builder, starts[0], position)));
  Place part = place_at(scalar(build_element(&lowering->builder, starts[1], position)));
  if (is_end) {
    Operand so_far = load_place(lowering, total);
    store_place(lowering, total, reduce(lowering, reducer, so_far, load_place(lowering, part)));
  } else {
    store_place(lowering, part, identity_of(lowering, reducer, part.type));
  }
  lowering->builder = outside;
}

static void start_reduction(Lowering *lowering, const Directive *directive,
                            Environment *environment, size_t index) {
  Builder *builder = &lowering->builder;
  Sharing sharing = environment->sharings.items[index];
  Place copy = environment->copies[index];
  StringList bounds =
      sharing.section ? split_group(lowering->arena, sharing.section, ':') : (StringList){0};
  bool is_pointer = copy.type->kind == TYPE_POINTER;
  if (!reducer_named(sharing.operation) ||
      innermost(is_pointer ? copy.type->element : copy.type)->kind == TYPE_RECORD ||
      (is_pointer && !bounds.count)) {
    refuse_directive(
        lowering,
        "a reduction that the program declares itself, in a region that depends on its threads");
    return;
  }
  if (bounds.count && !copy.type->element) {
    refuse_directive(lowering, "a section of something that is not an array");
    return;
  }
  Value *count = is_pointer ? NULL : number_count(lowering, copy.type);
  Value *first = long_constant(lowering, 0);
  if (bounds.count) {
    Value *row = number_count(lowering, copy.type->element);
    first = *bounds.items[0]
                ? build_binary(builder, OP_MULTIPLY,
                               lower_clause_value(lowering, directive, bounds.items[0]), row)
                : first;
    count = bounds.count == 1 ? row
            : *bounds.items[1] || !count
                ? build_binary(builder, OP_MULTIPLY,
                               lower_clause_value(lowering, directive, bounds.items[1]), row)
                : build_binary(builder, OP_SUBTRACT, count, first);
  }
  if (is_pointer) {
    Value *end = build_binary(builder, OP_ADD, first, count);
    store_place(
        lowering, copy,
        scalar(build_allocation(builder, OP_LOCAL, innermost(copy.type->element), end, NULL)));
  }
  environment->first[index] = first;
  environment->count[index] = count;
  for_each_number(lowering, environment, index, false);
}

void copy_place(Lowering *lowering, Place to, Place from) {
  if (to.type->kind == TYPE_ARRAY) {
    build_instruction(&lowering->builder, OP_COPY, NULL, to.address, from.address,
                      size_in_bytes(lowering, to.type));
  } else {
    store_place(lowering, to, load_place(lowering, from));
  }
}

// One thread alone can work on the original of a variable whose last value is kept.
static bool needs_copy(SharingKind kind, bool has_team) {
  return kind <= SHARING_FIRST || (has_team && kind <= SHARING_REDUCTION);
}

Environment open_environment(Lowering *lowering, Directive *directive, bool has_team) {
  Arena *arena = lowering->arena;
  SharingList all = sharing_of(lowering->frontend, directive);
  Environment environment = {{0},
                             NEW_ARRAY(arena, Place, all.count),
                             NEW_ARRAY(arena, Place, all.count),
                             NEW_ARRAY(arena, Place *, all.count),
                             NEW_ARRAY(arena, Value *, all.count),
                             NEW_ARRAY(arena, Value *, all.count)};
  bool is_read_and_written = false;
  EACH (position, all) {
    Sharing sharing = all.items[position];
    if (!needs_copy(sharing.kind, has_team)) {
      continue;
    }
    size_t index = environment.sharings.count;
    APPEND(arena, environment.sharings, sharing);
    const void *key = cursor_key(&lowering->frontend->keys, sharing.variable);
    environment.hidden[index] = map_get(&lowering->variables, key);
    // A private copy of a static needs no access to the static.
    bool is_apart = sharing.kind == SHARING_PRIVATE && !environment.hidden[index];
    Place *original = &environment.originals[index];
    *original = is_apart ? (Place){.type = convert_type(lowering->frontend,
                                                        clang_getCursorType(sharing.variable))}
                         : *variable_place(lowering, sharing.variable);
    Place *copy = &environment.copies[index];
    *copy = new_variable(lowering, original->type, spelling_of(arena, sharing.variable));
    if (sharing.kind == SHARING_REDUCTION) {
      start_reduction(lowering, directive, &environment, index);
    } else if (sharing.kind == SHARING_LINEAR) {
      environment.first[index] = load_place(lowering, *original).value;
    } else if (sharing.kind == SHARING_FIRST || sharing.kind == SHARING_FIRST_AND_LAST) {
      copy_place(lowering, *copy, *original);
    } else if (!strcmp(sharing.operation, "conditional")) {
      refuse_directive(lowering,
                       "a conditional lastprivate in a region that depends on its threads");
    }
    is_read_and_written |= sharing.kind == SHARING_FIRST_AND_LAST || sharing.kind == SHARING_LINEAR;
    map_put(&lowering->variables, key, copy);
  }
  if (is_read_and_written) {
    build_barrier(lowering);
  }
  return environment;
}

void start_iteration(Lowering *lowering, const Directive *directive, const Environment *environment,
                     Value *iteration) {
  EACH (index, environment->sharings) {
    Sharing sharing = environment->sharings.items[index];
    if (sharing.kind == SHARING_LINEAR) {
      Value *step =
          lower_clause_value(lowering, directive, *sharing.operation ? sharing.operation : "1");
      Operand moved = scalar(build_binary(&lowering->builder, OP_MULTIPLY, iteration, step));
      store_place(lowering, environment->copies[index],
                  apply_operator(lowering, OP_ADD, scalar(environment->first[index]), moved));
    }
  }
}

void copy_last_values(Lowering *lowering, const Environment *environment) {
  EACH (index, environment->sharings) {
    SharingKind kind = environment->sharings.items[index].kind;
    if (kind >= SHARING_LAST && kind <= SHARING_LINEAR) {
      copy_place(lowering, environment->originals[index], environment->copies[index]);
    }
  }
}

void close_environment(Lowering *lowering, const Environment *environment) {
  EACH (index, environment->sharings) {
    if (environment->count[index]) {
      for_each_number(lowering, environment, index, true);
    }
    map_put(&lowering->variables,
            cursor_key(&lowering->frontend->keys, environment->sharings.items[index].variable),
            environment->hidden[index]);
  }
}
