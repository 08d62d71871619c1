#include "tool/derive/formula.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "ir/strings.h"

enum { DEEPEST_FORMULA = 64 };

typedef struct {
  Builder *builder;
  const char *next;
  const Type *type;
  NameLookup *lookup;
  void *context;
  int depth;
} Parser;

static bool accept(Parser *parser, char symbol) {
  parser->next += strspn(parser->next, " \t");
  bool matches = *parser->next == symbol;
  parser->next += matches;
  return matches;
}

static bool is_name_letter(char letter) {
  return isalnum((unsigned char)letter) || letter == '_' || (letter & 0x80);
}

static Value *parse_sum(Parser *parser);

static Value *parse_call(Parser *parser, const char *name) {
  Builder *builder = parser->builder;
  Value *x = parse_sum(parser);
  bool has_two = accept(parser, ',');
  Value *y = has_two ? parse_sum(parser) : NULL;
  if (!x || (has_two && !y) || !accept(parser, ')') || parser->type->kind != TYPE_FLOAT) {
    return NULL;
  }
  if (!strcmp(name, "positive") || !strcmp(name, "same")) {
    Value *holds =
        y ? build_binary(builder, OP_EQUAL, x, y) : build_with_number(builder, OP_GREATER, x, 0);
    return build_convert(builder, holds, parser->type);
  }
  for (Opcode opcode = OP_SCALE; opcode <= OP_LDEXP; opcode++) {
    if (!strcmp(name, opcode_table[opcode].spelling)) {
      return build_pure(builder, opcode, parser->type, x, y, NULL);
    }
  }
  return NULL;
}

// Members may be written with `.` or `->`; the lookup sees dots.
static const char *parse_name(Parser *parser) {
  char *name = arena_allocate(parser->builder->module->arena, strlen(parser->next) + 1);
  for (char *out = name;; parser->next++) {
    bool is_arrow = !strncmp(parser->next, "->", 2);
    if (!is_arrow && *parser->next != '.' && !is_name_letter(*parser->next)) {
      return name;
    }
    *out++ = (char)(is_arrow ? '.' : *parser->next);
    parser->next += is_arrow;
  }
}

static Value *parse_factor(Parser *parser) {
  if (accept(parser, '(')) {
    Value *inner = parse_sum(parser);
    return accept(parser, ')') ? inner : NULL;
  }
  if (accept(parser, '-')) {
    Value *inner = parser->next[0] == '-' ? NULL : parse_factor(parser);
    return inner ? build_unary(parser->builder, OP_NEGATE, inner) : NULL;
  }
  Module *module = parser->builder->module;
  if (isdigit((unsigned char)*parser->next)) {
    char *end;
    Value *number = parser->type->kind == TYPE_FLOAT
                        ? constant_float(module, parser->type, strtold(parser->next, &end))
                        : constant_integer(module, parser->type, strtoll(parser->next, &end, 0));
    parser->next = end + strspn(end, "uUlL");
    return number;
  }
  const char *name = parse_name(parser);
  if (accept(parser, '(')) {
    return parse_call(parser, name);
  }
  Value *value = *name ? parser->lookup(parser->context, parser->builder, name) : NULL;
  return value ? build_convert(parser->builder, value, parser->type) : NULL;
}

static Value *parse_product(Parser *parser) {
  Value *left = parse_factor(parser);
  for (bool multiplies; left && ((multiplies = accept(parser, '*')) || accept(parser, '/'));) {
    Value *right = parse_factor(parser);
    left = right ? build_binary(parser->builder, multiplies ? OP_MULTIPLY : OP_DIVIDE, left, right)
                 : NULL;
  }
  return left;
}

static Value *parse_sum(Parser *parser) {
  Value *left = ++parser->depth < DEEPEST_FORMULA ? parse_product(parser) : NULL;
  for (bool adds; left && ((adds = accept(parser, '+')) || accept(parser, '-'));) {
    Value *right = parse_product(parser);
    left = right ? build_binary(parser->builder, adds ? OP_ADD : OP_SUBTRACT, left, right) : NULL;
  }
  parser->depth--;
  return left;
}

Value *formula_build(Builder *builder, const char *text, const Type *type, NameLookup *lookup,
                     void *context) {
  Parser parser = {builder, text, type, lookup, context, 0};
  Value *value = parse_sum(&parser);
  return accept(&parser, '\0') ? value : NULL;
}

bool formula_mentions(const char *text, char name) {
  for (const char *at = strchr(text, name); at; at = strchr(at + 1, name)) {
    if ((at == text || !is_name_letter(at[-1])) && !is_name_letter(at[1])) {
      return true;
    }
  }
  return false;
}

static Value *load_member(Builder *builder, Value *record, const char *name) {
  const Type *type = record->type->kind == TYPE_POINTER ? record->type->element : &type_void;
  EACH (index, type->fields) {
    const Field *field = type->fields.items[index];
    if (starts_with_name(name, field->name)) {
      Value *member = build_field(builder, record, field);
      return field->type->kind <= TYPE_POINTER ? build_load(builder, member) : member;
    }
  }
  return NULL;
}

Value *look_up_parameter(void *scope, Builder *builder, const char *name) {
  const ParameterScope *parameters = scope;
  Value *value = NULL;
  EACH (index, parameters->function->parameters) {
    const char *declared = parameters->function->parameters.items[index].name;
    if (declared && starts_with_name(name, declared)) {
      value = parameters->arguments[index];
    }
  }
  for (const char *dot = strchr(name, '.'); value && dot; dot = strchr(dot + 1, '.')) {
    value = load_member(builder, value, dot + 1);
  }
  return value && value->type->kind == TYPE_INTEGER ? value : NULL;
}
