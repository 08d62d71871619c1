// Lowers the expressions in OpenMP clauses, such as `num_threads(n / 2)`, from their text. Clang
// does not parse them for gadc, since with OpenMP on it hides the statements under the pragmas.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tool/frontend/openmp.h"

typedef struct {
  Lowering *lowering;
  const Directive *directive;
  const char *next;
  bool has_failed;
} Parser;

static bool accept_symbol(Parser *parser, const char *symbol) {
  parser->next = past_blanks(parser->next);
  bool matches = starts_with(parser->next, symbol);
  parser->next += matches ? strlen(symbol) : 0;
  return matches;
}

static Operand give_up(Parser *parser) {
  parser->has_failed = true;
  parser->next = "";
  return zero_of(parser->lowering, &type_long);
}

static const char *read_name(Parser *parser) {
  const char *start = past_blanks(parser->next);
  parser->next = is_identifier_character(*start) ? past_token(start) : start;
  return arena_format(parser->lowering->arena, "%.*s", (int)(parser->next - start), start);
}

static Operand parse_choice(Parser *parser);

static Operand parse_call(Parser *parser, CXCursor function) {
  Lowering *lowering = parser->lowering;
  OperandList arguments = {0};
  while (!parser->has_failed && !accept_symbol(parser, ")")) {
    Operand argument = parse_choice(parser);
    APPEND(lowering->arena, arguments, argument);
    accept_symbol(parser, ",");
  }
  return call_symbol(lowering, symbol_of(lowering->frontend, function), arguments);
}

static Operand parse_name(Parser *parser) {
  Lowering *lowering = parser->lowering;
  CXCursor named =
      find_declaration(lowering->frontend, parser->directive->statement, read_name(parser));
  if (named.kind == CXCursor_EnumConstantDecl) {
    return scalar(long_constant(lowering, clang_getEnumConstantDeclValue(named)));
  }
  if (named.kind == CXCursor_FunctionDecl) {
    return accept_symbol(parser, "(") ? parse_call(parser, named) : give_up(parser);
  }
  const Place *variable = clang_Cursor_isNull(named) ? NULL : variable_place(lowering, named);
  if (!variable) {
    return give_up(parser);
  }
  Place place = *variable;
  for (bool is_arrow; (is_arrow = accept_symbol(parser, "->")) || accept_symbol(parser, ".");) {
    place = is_arrow && place.type->kind == TYPE_POINTER ? place_at(load_place(lowering, place))
                                                         : place;
    const Member *member = find_member(lowering->frontend, place.type, read_name(parser));
    if (!member || !*member->name) {
      return give_up(parser);
    }
    place = member_place(lowering, place, member);
  }
  return load_place(lowering, place);
}

static Operand parse_operand(Parser *parser) {
  Lowering *lowering = parser->lowering;
  Operand operand;
  if (accept_symbol(parser, "(")) {
    operand = parse_choice(parser);
    return accept_symbol(parser, ")") ? operand : give_up(parser);
  }
  if (accept_symbol(parser, "!")) {
    operand =
        scalar(build_unary(&lowering->builder, OP_NOT, truth_of(lowering, parse_operand(parser))));
  } else if (accept_symbol(parser, "-")) {
    operand = scalar(build_unary(&lowering->builder, OP_NEGATE, parse_operand(parser).value));
  } else if (isdigit((unsigned char)*parser->next)) {
    char *end;
    operand = scalar(long_constant(lowering, strtoll(parser->next, &end, 0)));
    if (*end && strchr(".eE", *end)) {
      operand = scalar(constant_float(lowering->module, &type_double, strtod(parser->next, &end)));
    }
    parser->next = end + strspn(end, "uUlLf");
  } else {
    operand = parse_name(parser);
  }
  return !operand.value || operand.type->kind > TYPE_FLOAT
             ? give_up(parser)
             : convert(lowering, operand,
                       operand.type->kind == TYPE_FLOAT ? &type_double : &type_long);
}

static Operand parse_binary(Parser *parser, int loosest) {
  static const struct {
    const char *symbol;
    Opcode opcode;
    int binding;
  } operators[] = {{"||", OP_OR, 1},         {"&&", OP_AND, 2},
                   {"==", OP_EQUAL, 3},      {"!=", OP_NOT_EQUAL, 3},
                   {"<<", OP_SHIFT_LEFT, 5}, {">>", OP_SHIFT_RIGHT, 5},
                   {"<=", OP_LESS_EQUAL, 4}, {">=", OP_GREATER_EQUAL, 4},
                   {"<", OP_LESS, 4},        {">", OP_GREATER, 4},
                   {"+", OP_ADD, 6},         {"-", OP_SUBTRACT, 6},
                   {"*", OP_MULTIPLY, 7},    {"/", OP_DIVIDE, 7},
                   {"%", OP_REMAINDER, 7}};
  enum { COUNT = sizeof operators / sizeof *operators };
  Lowering *lowering = parser->lowering;
  Operand left = parse_operand(parser);
  for (size_t index = 0; index < COUNT;) {
    if (!starts_with(past_blanks(parser->next), operators[index].symbol)) {
      index++;
      continue;
    }
    if (operators[index].binding < loosest) {
      break;
    }
    accept_symbol(parser, operators[index].symbol);
    Opcode opcode = operators[index].opcode;
    bool is_logic = opcode == OP_OR || opcode == OP_AND;
    Value *truth = is_logic ? truth_of(lowering, left) : NULL;
    Instruction *branch = is_logic ? build_if(&lowering->builder, truth) : NULL;
    lowering->builder.region = branch ? branch->regions[opcode == OP_OR] : lowering->builder.region;
    Operand right = parse_binary(parser, operators[index].binding + 1);
    if (branch) {
      Value *sides[] = {truth, truth};
      sides[opcode == OP_OR] = truth_of(lowering, right);
      lowering->builder.region = branch->parent;
      left = scalar(if_add_result(lowering->module, branch, sides[0], sides[1]));
    } else {
      left = right.type == &type_double ? convert(lowering, left, right.type) : left;
      left = apply_operator(lowering, opcode, left, right);
    }
    left = left.type == &type_bool ? convert(lowering, left, &type_long) : left;
    index = 0;
  }
  return left;
}

static Operand parse_choice(Parser *parser) {
  Lowering *lowering = parser->lowering;
  Operand test = parse_binary(parser, 1);
  if (!accept_symbol(parser, "?")) {
    return test;
  }
  Instruction *branch = build_if(&lowering->builder, truth_of(lowering, test));
  Value *sides[2];
  for (size_t side = 0; side < 2; side++) {
    lowering->builder.region = branch->regions[side];
    Operand operand = !side || accept_symbol(parser, ":") ? parse_choice(parser) : give_up(parser);
    sides[side] = convert(lowering, operand, &type_long).value;
  }
  lowering->builder.region = branch->parent;
  return scalar(if_add_result(lowering->module, branch, sides[0], sides[1]));
}

Value *lower_clause_value(Lowering *lowering, const Directive *directive, const char *text) {
  Parser parser = {lowering, directive, text, false};
  Operand operand = parse_choice(&parser);
  if (parser.has_failed || *past_blanks(parser.next)) {
    refuse(lowering, ERROR_CONSTRUCT, "compute it into a variable before the pragma",
           "gadc cannot read '%s' in an OpenMP clause", text);
  }
  return convert(lowering, operand, &type_long).value;
}
