// Lvalues: finding objects, and reading and writing them.
#include <string.h>

#include "tool/frontend/openmp.h"

Place new_variable(Lowering *lowering, const Type *type, const char *name) {
  Builder builder = lowering->builder;
  Value *count = flat_count(lowering, type);
  const Type *element = type_canonical(type);
  if (!is_variable_array(type) && (type->kind == TYPE_ARRAY || type->kind == TYPE_COMPLEX)) {
    count = long_constant(lowering, type->length ? (int64_t)type->length : 1);
    element = element->element;
  }
  if (builder.region != lowering->scope && value_is_constant(count)) {
    builder.region = lowering->scope;
    builder.before = lowering->scope->first;
  }
  return (Place){.type = type,
                 .address = build_allocation(&builder, OP_LOCAL, element, count, name)};
}

Place place_at(Operand pointer) {
  return (Place){
      .type = pointer.type->element, .address = pointer.value, .is_punned = pointer.is_punned};
}

Operand place_address(Lowering *lowering, Place place) {
  Value *address = build_pointer_to(&lowering->builder, place.address, type_canonical(place.type));
  return (Operand){
      .type = pointer_to(lowering, place.type), .value = address, .is_punned = place.is_punned};
}

Place member_place(Lowering *lowering, Place record, const Member *member) {
  Place place = record;
  place.type = member->type;
  place.address = place_address(lowering, record).value;
  place.is_punned |= record.type->is_union || member->is_misaligned;
  if (member->field) {
    place.address = build_field(&lowering->builder, place.address, member->field);
  } else {
    place.bit_field = member;
  }
  return place;
}

static Place complex_part(Lowering *lowering, Place number, int part) {
  number.type = number.type->element;
  number.address = build_element(&lowering->builder, place_address(lowering, number).value,
                                 long_constant(lowering, part));
  return number;
}

const Member *find_member(const Frontend *frontend, const Type *record, const char *name) {
  const MemberList *members = members_of(frontend, record);
  for (size_t index = 0; members && index < members->count; index++) {
    const Member *member = &members->items[index];
    if (*member->name ? !strcmp(member->name, name)
                      : find_member(frontend, member->type, name) != NULL) {
      return member;
    }
  }
  return NULL;
}

static void mark_access(Instruction *access, Place place) {
  access->is_punned = place.is_punned;
  access->is_pinned = place.is_volatile || place.is_atomic;
}

// The bits of a bit-field that lie in one byte.
typedef struct {
  Place byte;
  int shift, width, position; // In the byte, and in the value.
} Slice;

static Slice slice_at(Lowering *lowering, Place place, int position) {
  require_little_endian(lowering);
  size_t bit = place.bit_field->bit_offset + (size_t)position;
  int rest = (int)place.bit_field->bit_width - position;
  Slice slice = {.byte = place, .shift = (int)(bit % 8), .position = position};
  slice.width = rest < 8 - slice.shift ? rest : 8 - slice.shift;
  slice.byte.type = &type_unsigned_char;
  slice.byte.bit_field = NULL;
  slice.byte.is_punned = true;
  slice.byte.address = build_element(&lowering->builder, place_address(lowering, slice.byte).value,
                                     long_constant(lowering, (int64_t)(bit / 8)));
  return slice;
}

static Value *shifted(Builder *builder, Opcode opcode, Value *bits, int distance) {
  return distance ? build_with_number(builder, opcode, bits, distance) : bits;
}

static Operand bit_field_value(Lowering *lowering, Place place, Value *bits) {
  Builder *builder = &lowering->builder;
  int spare = (int)(8 * bits->type->size - place.bit_field->bit_width);
  bits = shifted(builder, OP_SHIFT_LEFT, bits, spare);
  bits = place.type->is_signed ? build_convert(builder, bits, &type_long) : bits;
  return convert(lowering, scalar(shifted(builder, OP_SHIFT_RIGHT, bits, spare)), place.type);
}

static Operand load_bit_field(Lowering *lowering, Place place) {
  Builder *builder = &lowering->builder;
  Value *bits = build_number(builder, &type_unsigned_long, 0);
  for (int position = 0; position < (int)place.bit_field->bit_width;) {
    Slice slice = slice_at(lowering, place, position);
    Value *byte = build_convert(builder, load_place(lowering, slice.byte).value, bits->type);
    byte = shifted(builder, OP_SHIFT_RIGHT, byte, slice.shift);
    bits = build_binary(builder, OP_OR, bits, shifted(builder, OP_SHIFT_LEFT, byte, position));
    position += slice.width;
  }
  return bit_field_value(lowering, place, bits);
}

static Operand store_bit_field(Lowering *lowering, Place place, Value *value) {
  Builder *builder = &lowering->builder;
  Value *bits = build_convert(builder, value, &type_unsigned_long);
  for (int position = 0; position < (int)place.bit_field->bit_width;) {
    Slice slice = slice_at(lowering, place, position);
    int mask = ((1 << slice.width) - 1) << slice.shift;
    Value *byte = shifted(builder, OP_SHIFT_LEFT, shifted(builder, OP_SHIFT_RIGHT, bits, position),
                          slice.shift);
    if (slice.width < 8) {
      Value *old = build_convert(builder, load_place(lowering, slice.byte).value, bits->type);
      old = build_with_number(builder, OP_AND, old, 0xFF & ~mask);
      byte = build_binary(builder, OP_OR, old, build_with_number(builder, OP_AND, byte, mask));
    }
    store_place(lowering, slice.byte, scalar(byte));
    position += slice.width;
  }
  return bit_field_value(lowering, place, bits);
}

Operand load_place(Lowering *lowering, Place place) {
  if (place.bit_field) {
    return load_bit_field(lowering, place);
  }
  Operand operand = {.type = place.type};
  switch (place.type->kind) {
  case TYPE_VOID:
    return operand;
  case TYPE_ARRAY:
    place.type = place.type->element;
    return place_address(lowering, place);
  case TYPE_FUNCTION:
    return place_address(lowering, place);
  case TYPE_RECORD:
    operand.value = place_address(lowering, place).value;
    operand.is_punned = place.is_punned;
    return operand;
  case TYPE_COMPLEX:
    operand.value = load_place(lowering, complex_part(lowering, place, 0)).value;
    operand.imaginary = load_place(lowering, complex_part(lowering, place, 1)).value;
    return operand;
  default:
    operand.value = build_load(&lowering->builder, place_address(lowering, place).value);
    mark_access(operand.value->definition, place);
    return operand;
  }
}

Operand store_place(Lowering *lowering, Place place, Operand operand) {
  Builder *builder = &lowering->builder;
  place.is_punned |= place.type->kind == TYPE_RECORD && operand.is_punned;
  operand = convert(lowering, operand, place.type);
  if (place.bit_field) {
    return store_bit_field(lowering, place, operand.value);
  }
  if (place.type->kind == TYPE_COMPLEX) {
    store_place(lowering, complex_part(lowering, place, 0), scalar(operand.value));
    store_place(lowering, complex_part(lowering, place, 1), scalar(operand.imaginary));
    return operand;
  }
  Value *address = place_address(lowering, place).value;
  if (place.type->kind == TYPE_RECORD) {
    mark_access(build_instruction(builder, OP_COPY, NULL, address, operand.value,
                                  size_in_bytes(lowering, place.type)),
                place);
    return load_place(lowering, place);
  }
  mark_access(build_store(builder, address, operand.value), place);
  return operand;
}

static Place missing_place(Lowering *lowering, Node *node, const char *what) {
  refuse_construct(lowering, node, what, NULL);
  return place_at(zero_of(lowering, pointer_to(lowering, type_of(lowering, node))));
}

const Place *variable_place(Lowering *lowering, CXCursor declaration) {
  Frontend *frontend = lowering->frontend;
  const Place *place = map_get(&lowering->variables, cursor_key(&frontend->keys, declaration));
  if (place || declaration.kind != CXCursor_VarDecl ||
      !clang_Cursor_hasVarDeclGlobalStorage(declaration)) {
    return place;
  }
  place = lowering->team ? map_get(&lowering->team->thread_locals, symbol_of(frontend, declaration))
                         : NULL;
  if (place) {
    return place;
  }
  Place *global = NEW(lowering->arena, Place);
  *global = global_place(lowering, declaration);
  return global;
}

static Place named_place(Lowering *lowering, Node *node) {
  CXCursor declaration = clang_getCursorReferenced(node->cursor);
  if (declaration.kind == CXCursor_FunctionDecl) {
    return function_place(lowering, declaration);
  }
  const Place *place = variable_place(lowering, declaration);
  if (!place && lowering->is_static_initializer) {
    return place_at(zero_of(
        lowering,
        pointer_to(lowering, type_of(lowering, node)))); // A const local, which Clang will fold.
  }
  return place ? *place : missing_place(lowering, node, "this name");
}

static Place lower_member(Lowering *lowering, Node *node) {
  Node *base = CHILD(node, 0);
  CXType base_type = canonical_type_of(base->cursor);
  Place place = base_type.kind == CXType_Record ? lower_place(lowering, base)
                                                : place_at(lower_value(lowering, base));
  const char *name = spelling_of(lowering->arena, node->cursor);
  // Libclang shows only some of the steps through anonymous members, so all are found by name.
  if (!*name || strchr(name, '(')) {
    return place;
  }
  const Member *member;
  do {
    member = place.type ? find_member(lowering->frontend, place.type, name) : NULL;
    if (!member) {
      return missing_place(lowering, node, "this member");
    }
    place = member_place(lowering, place, member);
  } while (!*member->name);
  return place;
}

static Place lower_subscript(Lowering *lowering, Node *node) {
  const Operand *operands = lower_operands(lowering, node).items;
  Operand element = apply_operator(lowering, OP_ADD, operands[0], operands[1]);
  return element.type->kind == TYPE_POINTER ? place_at(element)
                                            : missing_place(lowering, node, "this subscript");
}

static Place lower_compound_literal(Lowering *lowering, Node *node) {
  const Type *type = lower_written_type(lowering, node, clang_getCursorType(node->cursor));
  if (lowering->is_static_initializer) {
    Global *global = unnamed_global(lowering, type);
    global->is_read_only = is_const_type(clang_getCursorType(node->cursor)) ||
                           !literal_may_be_written(lowering->frontend, lowering->symbol, type);
    global->address.is_kept = true;
    initialize_global(lowering, global, last_child(node));
    return (Place){.type = type, .address = constant_global(lowering->module, global)};
  }
  Place place = new_variable(lowering, type, "literal");
  initialize_local(lowering, place, last_child(node));
  return place;
}

// Gives a home to a value, such as a returned record, so that its parts can be reached.
static Place materialize(Lowering *lowering, Node *node) {
  Operand operand = lower_value(lowering, node);
  if (operand.type->kind == TYPE_RECORD) {
    return (Place){.type = operand.type, .address = operand.value};
  }
  if (!operand.value) {
    return missing_place(lowering, node, "this use of a void value");
  }
  Place place = new_variable(lowering, operand.type, NULL);
  store_place(lowering, place, operand);
  return place;
}

static Place unary_place(Lowering *lowering, Node *node) {
  enum CXUnaryOperatorKind kind = unary_operator(node);
  if (kind == CXUnaryOperator_Deref) {
    return place_at(lower_value(lowering, CHILD(node, 0)));
  }
  if (kind != CXUnaryOperator_Real && kind != CXUnaryOperator_Imag) {
    return materialize(lowering, node);
  }
  Place number = lower_place(lowering, CHILD(node, 0));
  return number.type->kind == TYPE_COMPLEX
             ? complex_part(lowering, number, kind == CXUnaryOperator_Imag)
             : number;
}

static Place find_place(Lowering *lowering, Node *node) {
  Node *inner = transparent_child(lowering, node);
  if (inner) {
    return lower_place(lowering, inner);
  }
  switch (node->kind) {
  case CXCursor_DeclRefExpr:
    return named_place(lowering, node);
  case CXCursor_MemberRefExpr:
    return lower_member(lowering, node);
  case CXCursor_ArraySubscriptExpr:
    return lower_subscript(lowering, node);
  case CXCursor_UnaryOperator:
    return unary_place(lowering, node);
  case CXCursor_StringLiteral:
    return string_place(lowering, node);
  case CXCursor_CompoundLiteralExpr:
    return lower_compound_literal(lowering, node);
  default:
    return materialize(lowering, node);
  }
}

Place lower_place(Lowering *lowering, Node *node) {
  Location outer = move_to(lowering, node);
  Place place = find_place(lowering, node);
  CXType type = canonical_type_of(node->cursor);
  // A volatile floating local only stops the compiler from rearranging arithmetic.
  place.is_volatile |= clang_isVolatileQualifiedType(type) &&
                       !(place.type->kind == TYPE_FLOAT && defined_by(place.address, OP_LOCAL));
  place.is_atomic |= type.kind == CXType_Atomic;
  lowering->builder.location = outer;
  return place;
}
