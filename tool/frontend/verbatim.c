// What has no opcode and no derivative, and goes to the output as C text: inline assembly,
// variable arguments, atomics and builtins.
#include <string.h>

#include "tool/frontend/lowering.h"

static Operand build_verbatim(Lowering *lowering, const char *text, OperandList operands,
                              const Type *type) {
  if (type->kind > TYPE_POINTER) {
    refuse(lowering, ERROR_CONSTRUCT, "pass a pointer to it instead",
           "gadc cannot read a struct or complex number from a builtin or va_arg");
    return zero_of(lowering, type);
  }
  Instruction *instruction =
      build_instruction(&lowering->builder, OP_VERBATIM, type_canonical(type), NULL, NULL, NULL);
  instruction->text = text;
  EACH (index, operands) {
    APPEND(lowering->arena, instruction->operands, operands.items[index].value);
  }
  return type == &type_void ? zero_of(lowering, type) : scalar(RESULT(instruction));
}

// The IR has a record of its own for a va_list. GCC warns of a cast, but not of this.
#define ARGUMENT_LIST(number)                                                                      \
  "*__extension__({ __builtin_va_list *gad_list = (void *)$" #number "; gad_list; })"

Operand lower_argument_list(Lowering *lowering, Node *node) {
  const Type *type = type_of(lowering, node);
  bool has_decayed = type->kind == TYPE_ARRAY ||
                     (type->kind == TYPE_POINTER && type->element->kind == TYPE_RECORD);
  return has_decayed ? lower_value(lowering, node)
                     : place_address(lowering, lower_place(lowering, without_wrappers(node)));
}

Operand call_verbatim(Lowering *lowering, const char *name, OperandList arguments,
                      const Type *result) {
  if (ends_with(name, "_va_start")) {
    // The second operand has to be the parameter itself, not a copy of it.
    const Region *body = region_outermost(lowering->builder.region);
    APPEND(lowering->arena, arguments, scalar(body->arguments.items[body->arguments.count - 1]));
    return build_verbatim(lowering, "__builtin_va_start(" ARGUMENT_LIST(0) ", $1)", arguments,
                          result);
  }
  if (!strcmp(name, "__builtin_va_end")) {
    return build_verbatim(lowering, "__builtin_va_end(" ARGUMENT_LIST(0) ")", arguments, result);
  }
  if (!strcmp(name, "__builtin_va_copy")) {
    return build_verbatim(lowering, "__builtin_va_copy(" ARGUMENT_LIST(0) ", " ARGUMENT_LIST(1) ")",
                          arguments, result);
  }
  const char *text = arena_format(
      lowering->arena, "%s(",
      starts_with(name, "__c11_") ? arena_format(lowering->arena, "__%s", name + strlen("__c11_"))
                                  : name);
  EACH (index, arguments) {
    text = arena_format(lowering->arena, "%s%s$%zu", text, index ? ", " : "", index);
  }
  return build_verbatim(lowering, arena_format(lowering->arena, "%s)", text), arguments, result);
}

static Operand lower_va_arg(Lowering *lowering, Node *node) {
  const Type *type = type_of(lowering, node);
  Operand list = lower_argument_list(lowering, last_child(node));
  const Type *fetched = type->kind == TYPE_POINTER ? pointer_to(lowering, &type_void) : type;
  const char *text = arena_format(lowering->arena, "__builtin_va_arg(" ARGUMENT_LIST(0) ", %s)",
                                  fetched->name ? fetched->name : "void *");
  return convert(lowering, build_verbatim(lowering, text, (OperandList){&list, 1, 1}, fetched),
                 type);
}

// Clang lists an atomic builtin's operands as: object, order, value, second order, second value.
// They become GCC's builtins, which both compilers have, at the strongest order.
static Operand lower_atomic(Lowering *lowering, Node *node, const char *name) {
  Arena *arena = lowering->arena;
  const char *verb = strstr(name, "atomic_") + strlen("atomic_");
  bool is_direct = starts_with(name, "__c11_") || ends_with(name, "_n") || strstr(verb, "fetch");
  bool compares = starts_with(verb, "compare_exchange");
  if (!is_direct) {
    return refuse_construct(lowering, node, "this atomic builtin",
                            "use its _n form, or <stdatomic.h>");
  }
  OperandList arguments = {0};
  Operand pointer = lower_value(lowering, CHILD(node, 0));
  APPEND(arena, arguments, pointer);
  for (size_t index = 1; index < node->children.count; index++) {
    Operand operand = lower_value(lowering, CHILD(node, index));
    if (index % 2 == 0 || !strcmp(verb, "init")) {
      APPEND(arena, arguments, operand);
    }
  }
  Place object = place_at(pointer);
  object.is_atomic = true;
  if (starts_with(verb, "load") && object.type->kind == TYPE_FLOAT) {
    return load_place(lowering, object);
  }
  if (!strcmp(verb, "init") || (starts_with(verb, "store") && object.type->kind == TYPE_FLOAT)) {
    return convert(lowering, store_place(lowering, object, arguments.items[1]), &type_void);
  }
  if (object.type->kind == TYPE_FLOAT ||
      (object.type->kind == TYPE_POINTER && strstr(verb, "fetch"))) {
    return refuse_construct(lowering, node, "this atomic operation on a pointer or floating value",
                            "use a plain variable");
  }
  Operand order = scalar(build_number(&lowering->builder, &type_int, __ATOMIC_SEQ_CST));
  if (compares) {
    APPEND(arena, arguments, zero_of(lowering, &type_int));
    APPEND(arena, arguments, order);
  }
  APPEND(arena, arguments, order);
  verb = compares ? "compare_exchange" : verb;
  name = arena_format(arena, "__atomic_%s%s", verb,
                      strstr(verb, "fetch") || ends_with(verb, "_n") ? "" : "_n");
  return call_verbatim(lowering, name, arguments, type_of(lowering, node));
}

Operand lower_unexposed(Lowering *lowering, Node *node) {
  const char *name = first_token(lowering->arena, node->cursor);
  int64_t integer;
  if (!strcmp(name, "__builtin_va_arg")) {
    return lower_va_arg(lowering, node);
  }
  if (starts_with(name, "__c11_atomic_") || starts_with(name, "__atomic_")) {
    return lower_atomic(lowering, node, name);
  }
  if (is_one_of(name, "__builtin_offsetof __builtin_types_compatible_p __builtin_LINE") &&
      evaluate_integer(node, &integer)) {
    return scalar(constant_integer(lowering->module, type_of(lowering, node), integer));
  }
  return refuse_construct(lowering, node, arena_format(lowering->arena, "this use of '%s'", name),
                          NULL);
}

// In the text of a verbatim, $ starts an operand.
static const char *without_dollars(Arena *arena, const char *text) {
  const char *dollar = strchr(text, '$');
  return dollar ? arena_format(arena, "%.*s\\044%s", (int)(dollar - text), text,
                               without_dollars(arena, dollar + 1))
                : text;
}

// Rewrites `"=r" (a), "m" (b)` in terms of operands, each object by its address.
static const char *lower_constraints(Lowering *lowering, const Node *node, const char *text,
                                     OperandList *operands) {
  Arena *arena = lowering->arena;
  StringList items = split_group(arena, arena_format(arena, "(%s)", text), ',');
  const char *written = "";
  for (size_t index = 0;
       index < items.count && *items.items[index] && operands->count < node->children.count;
       index++) {
    const char *item = items.items[index];
    int length = (int)strcspn(item, "(");
    Node *expression = CHILD(node, operands->count);
    const char *constraint = arena_format(arena, "%.*s", length, item);
    bool is_object = strpbrk(constraint, "=+") || strstr(constraint, "\"m\"");
    Operand operand = is_object ? place_address(lowering, lower_place(lowering, expression))
                                : lower_value(lowering, expression);
    written = arena_format(arena, "%s%s %s(%s$%zu)", written, index ? "," : "", constraint,
                           is_object ? "*" : "", operands->count);
    APPEND(arena, *operands, operand);
  }
  return written;
}

void lower_assembly(Lowering *lowering, Node *node) {
  Arena *arena = lowering->arena;
  StringList parts = printed_parts(lowering, node, ':');
  if (!parts.count || parts.count > 4) {
    refuse_construct(lowering, node, parts.count ? "asm goto" : "this asm statement", NULL);
    return;
  }
  const char *text =
      arena_format(arena, "__asm__ __volatile__(%s", without_dollars(arena, parts.items[0]));
  OperandList operands = {0};
  for (size_t index = 1; index < parts.count; index++) {
    text = arena_format(arena, "%s :%s", text,
                        index < 3 ? lower_constraints(lowering, node, parts.items[index], &operands)
                                  : parts.items[index]);
  }
  build_verbatim(lowering, arena_format(arena, "%s)", text), operands, &type_void);
}
