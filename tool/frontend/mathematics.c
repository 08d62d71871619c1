// <math.h> and <complex.h>, as opcodes and compositions of them.
#include <float.h>
#include <math.h>
#include <string.h>

#include "tool/frontend/lowering.h"

typedef struct {
  Lowering *lowering;
  Builder *builder;
  Symbol *callee;
  const char *name; // Without the suffix for its precision.
  const Type *real;
  OperandList arguments;
} MathCall;

static bool is_named(const MathCall *call, const char *names, size_t argument_count) {
  return call->arguments.count == argument_count && is_one_of(call->name, names);
}

static Value *real_argument(const MathCall *call, size_t index) {
  return convert(call->lowering, call->arguments.items[index], call->real).value;
}

static Value *real_number(const MathCall *call, long double number) {
  return constant_float(call->builder->module, call->real, number);
}

static void store_output(const MathCall *call, size_t index, const Type *type, Value *value) {
  Operand pointer =
      convert(call->lowering, call->arguments.items[index], pointer_to(call->lowering, type));
  store_place(call->lowering, place_at(pointer), scalar(value));
}

static Value *plain_opcode(const MathCall *call) {
  static const char *const aliases[][2] = {{"scalbn scalbln scalb", "ldexp"},
                                           {"nearbyint lrint llrint", "rint"},
                                           {"lround llround", "round"},
                                           {"gamma", "lgamma"},
                                           {"drem", "remainder"},
                                           {"pow10", "exp10"},
                                           {"powi", "pow"}};
  const char *name = call->name;
  for (size_t index = 0; index < sizeof aliases / sizeof *aliases; index++) {
    name = is_one_of(call->name, aliases[index][0]) ? aliases[index][1] : name;
  }
  for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++) {
    const OpcodeInfo *info = &opcode_table[opcode];
    if (info->traits & TRAIT_MATH && opcode != OP_POLYGAMMA && !strcmp(info->spelling, name) &&
        call->arguments.count == (size_t)info->operand_count) {
      Value *operands[3] = {0};
      EACH (index, call->arguments) {
        operands[index] = real_argument(call, index);
      }
      return build_pure(call->builder, opcode, call->real, operands[0], operands[1], operands[2]);
    }
  }
  return NULL;
}

static Value *is_nan(const MathCall *call, Value *x) {
  return build_binary(call->builder, OP_NOT_EQUAL, x, x);
}

static Value *is_infinite(const MathCall *call, Value *x) {
  return build_binary(call->builder, OP_EQUAL, build_unary(call->builder, OP_FABS, x),
                      real_number(call, INFINITY));
}

static Value *is_finite(const MathCall *call, Value *x) {
  return build_unary(call->builder, OP_NOT,
                     build_binary(call->builder, OP_OR, is_nan(call, x), is_infinite(call, x)));
}

// Unlike C's operators, the library's tests raise no exception at a NaN.
static Value *compare_quietly(const MathCall *call, Opcode opcode, Value *x, Value *y) {
  Builder *builder = call->builder;
  Value *ordered = build_binary(builder, OP_AND, build_binary(builder, OP_EQUAL, x, x),
                                build_binary(builder, OP_EQUAL, y, y));
  Value *left = build_select(builder, ordered, x, real_number(call, 0));
  Value *right = build_select(builder, ordered, y, real_number(call, 0));
  return build_binary(builder, OP_AND, ordered, build_binary(builder, opcode, left, right));
}

static Value *has_sign_bit(const MathCall *call, Value *x) {
  return build_with_number(call->builder, OP_LESS,
                           build_binary(call->builder, OP_COPYSIGN, real_number(call, 1), x), 0);
}

static Value *is_at_least_normal(const MathCall *call, Value *x) {
  long double least = call->real == &type_float    ? FLT_MIN
                      : call->real == &type_double ? DBL_MIN
                                                   : LDBL_MIN;
  return compare_quietly(call, OP_GREATER_EQUAL, build_unary(call->builder, OP_FABS, x),
                         real_number(call, least));
}

static Value *as_sign(const MathCall *call, Value *is_negative) {
  return build_select(call->builder, is_negative, build_number(call->builder, &type_int, -1),
                      build_number(call->builder, &type_int, 1));
}

static Value *classify(const MathCall *call) {
  Builder *builder = call->builder;
  Value *x = real_argument(call, 5);
  const Operand *classes = call->arguments.items; // NaN, infinite, normal, subnormal, zero.
  Value *kind = build_select(builder, build_with_number(builder, OP_EQUAL, x, 0), classes[4].value,
                             classes[3].value);
  kind = build_select(builder, is_at_least_normal(call, x), classes[2].value, kind);
  kind = build_select(builder, is_infinite(call, x), classes[1].value, kind);
  return build_select(builder, is_nan(call, x), classes[0].value, kind);
}

static Value *test_one(const MathCall *call) {
  Builder *builder = call->builder;
  if (!is_named(call, "isnan isinf isinf_sign isfinite finite isnormal signbit", 1)) {
    return NULL;
  }
  Value *x = real_argument(call, 0);
  if (is_named(call, "isnan signbit", 1)) {
    return is_named(call, "isnan", 1) ? is_nan(call, x) : has_sign_bit(call, x);
  }
  if (is_named(call, "isinf isinf_sign", 1)) {
    Value *sign = as_sign(call, has_sign_bit(call, x));
    return build_select(builder, is_infinite(call, x), sign, build_number(builder, &type_int, 0));
  }
  return is_named(call, "isnormal", 1)
             ? build_binary(builder, OP_AND, is_finite(call, x), is_at_least_normal(call, x))
             : is_finite(call, x);
}

static Value *test_two(const MathCall *call) {
  Builder *builder = call->builder;
  if (!is_named(call, "isless islessequal isgreater isgreaterequal islessgreater isunordered", 2)) {
    return NULL;
  }
  Value *x = real_argument(call, 0);
  Value *y = real_argument(call, 1);
  if (is_named(call, "isunordered islessgreater", 2)) {
    Value *has_nan = is_nan(call, x);
    has_nan = build_binary(builder, OP_OR, has_nan, is_nan(call, y));
    // A NaN is unequal to everything.
    return is_named(call, "isunordered", 2)
               ? has_nan
               : build_binary(builder, OP_XOR, has_nan, build_binary(builder, OP_NOT_EQUAL, x, y));
  }
  Opcode opcode = starts_with(call->name, "isless") ? OP_LESS : OP_GREATER;
  return compare_quietly(call, opcode + ends_with(call->name, "equal"), x, y);
}

static Value *lower_frexp(const MathCall *call) {
  Builder *builder = call->builder;
  Value *x = real_argument(call, 0);
  // logb(0) would divide by zero.
  Value *sized =
      build_select(builder, build_with_number(builder, OP_EQUAL, x, 0), real_number(call, 0.5), x);
  Value *power = build_with_number(builder, OP_ADD, build_unary(builder, OP_LOGB, sized), 1);
  power = build_select(builder, is_finite(call, power), power, real_number(call, 0));
  if (call->arguments.count == 1) { // significand
    power = build_with_number(builder, OP_SUBTRACT, power, 1);
  } else {
    store_output(call, 1, &type_int, power);
  }
  return build_binary(builder, OP_LDEXP, x, build_unary(builder, OP_NEGATE, power));
}

static Value *lower_modf(const MathCall *call) {
  Builder *builder = call->builder;
  Value *x = real_argument(call, 0);
  Value *whole = build_unary(builder, OP_TRUNC, x);
  store_output(call, 1, call->real, whole);
  Value *rest = build_binary(builder, OP_SUBTRACT, x, whole);
  rest = build_select(builder, is_infinite(call, x), real_number(call, 0), rest);
  return build_binary(builder, OP_PROXY, build_binary(builder, OP_COPYSIGN, rest, x), x);
}

// The quotient's last three bits, with its sign.
static Value *lower_remquo(const MathCall *call) {
  Builder *builder = call->builder;
  Value *x = real_argument(call, 0);
  Value *y = real_argument(call, 1);
  Value *rest = build_binary(builder, OP_IEEE_REMAINDER, x, y);
  Value *reduced = build_binary(builder, OP_FMOD, x, build_with_number(builder, OP_MULTIPLY, y, 8));
  Value *quotient = build_unary(
      builder, OP_RINT,
      build_binary(builder, OP_DIVIDE, build_binary(builder, OP_SUBTRACT, reduced, rest), y));
  store_output(call, 2, &type_int,
               build_select(builder, is_nan(call, quotient), real_number(call, 0), quotient));
  return rest;
}

// Gamma is negative where floor(x) is negative and odd.
static Value *lower_lgamma_with_sign(const MathCall *call) {
  Builder *builder = call->builder;
  Value *x = real_argument(call, 0);
  Value *parity = build_with_number(builder, OP_FMOD, build_unary(builder, OP_FLOOR, x), 2);
  store_output(call, 1, &type_int, as_sign(call, build_with_number(builder, OP_LESS, parity, 0)));
  return build_unary(builder, OP_LGAMMA, x);
}

static Value *lower_sincos(const MathCall *call) {
  Value *x = real_argument(call, 0);
  store_output(call, 1, call->real, build_unary(call->builder, OP_SIN, x));
  store_output(call, 2, call->real, build_unary(call->builder, OP_COS, x));
  return x;
}

static Value *lower_bessel(const MathCall *call) {
  return build_binary(call->builder, call->name[0] == 'j' ? OP_JN : OP_YN,
                      real_number(call, call->name[1] - '0'), real_argument(call, 0));
}

// The direction is a long double, which may differ from x by less than x's type can tell.
static Value *lower_nexttoward(const MathCall *call) {
  Builder *builder = call->builder;
  Value *x = real_argument(call, 0);
  Value *wide = build_convert(builder, x, &type_long_double);
  Value *goal = build_convert(builder, call->arguments.items[1].value, &type_long_double);
  Value *toward = real_argument(call, 1);
  toward = build_select(builder, build_binary(builder, OP_LESS, wide, goal),
                        real_number(call, INFINITY), toward);
  toward = build_select(builder, build_binary(builder, OP_GREATER, wide, goal),
                        real_number(call, -INFINITY), toward);
  return build_binary(builder, OP_NEXTAFTER, x, toward);
}

static Value *lower_special_value(const MathCall *call) {
  return real_number(call, call->arguments.count ? NAN : INFINITY);
}

static Value *lower_real(const MathCall *call) {
  static const struct {
    const char *names;
    size_t argument_count;
    Value *(*lower)(const MathCall *call);
  } composed[] = {{"frexp", 2, lower_frexp},
                  {"significand", 1, lower_frexp},
                  {"modf", 2, lower_modf},
                  {"remquo", 3, lower_remquo},
                  {"lgamma_r", 2, lower_lgamma_with_sign},
                  {"sincos", 3, lower_sincos},
                  {"j0 j1 y0 y1", 1, lower_bessel},
                  {"nexttoward", 2, lower_nexttoward},
                  {"inf huge_val", 0, lower_special_value},
                  {"nan nans", 1, lower_special_value},
                  {"fpclassify", 6, classify}};
  for (size_t index = 0; index < sizeof composed / sizeof *composed; index++) {
    if (is_named(call, composed[index].names, composed[index].argument_count)) {
      return composed[index].lower(call);
    }
  }
  Value *value = plain_opcode(call);
  value = value ? value : test_one(call);
  return value ? value : test_two(call);
}

// The library gives the value, and a formula in reals the derivative. Where the formula is as
// accurate as the library, it gives both.
static Operand lower_complex_function(const MathCall *call) {
  Lowering *lowering = call->lowering;
  OperandList arguments = {0};
  OperandList detached = {0};
  EACH (index, call->arguments) {
    Operand z = convert(lowering, call->arguments.items[index],
                        type_complex(&lowering->module->types, call->real));
    APPEND(lowering->arena, arguments, z);
    z.value = build_unary(call->builder, OP_DETACH, z.value);
    z.imaginary = build_unary(call->builder, OP_DETACH, z.imaginary);
    APPEND(lowering->arena, detached, z);
  }
  const char *name = arena_format(lowering->arena, "complex_%s", call->name + 1);
  Operand formula =
      call_symbol(lowering, prelude_function(lowering->frontend, name, call->real), arguments);
  if (is_one_of(call->name, "cexp clog csin ccos csinh ccosh cproj") ||
      call->callee == lowering->symbol || !function_of(lowering->frontend, call->callee)->header) {
    return formula;
  }
  // A second Function for the same name, as the first gets a body if its address is taken.
  Symbol *library = NEW(lowering->arena, Symbol);
  *library = (Symbol){.name = call->callee->name, .cursor = call->callee->cursor};
  Operand exact =
      call_symbol(lowering, call->callee->is_address_taken ? library : call->callee, detached);
  formula.value = build_binary(call->builder, OP_PROXY, exact.value, formula.value);
  formula.imaginary = build_binary(call->builder, OP_PROXY, exact.imaginary, formula.imaginary);
  return formula;
}

static bool lower_complex(const MathCall *call, Operand *result) {
  const Type *type = type_complex(&call->lowering->module->types, call->real);
  if (is_named(call, "complex", 2)) {
    *result = (Operand){.type = type, .value = real_argument(call, 0)};
    result->imaginary = real_argument(call, 1);
    return true;
  }
  if (is_named(call, "cpow", 2) || is_named(call,
                                            "cexp clog csqrt csin ccos ctan csinh ccosh ctanh "
                                            "casin cacos catan casinh cacosh catanh cproj",
                                            1)) {
    *result = lower_complex_function(call);
    return true;
  }
  if (!is_named(call, "creal cimag conj cabs carg", 1)) {
    return false;
  }
  Operand z = convert(call->lowering, call->arguments.items[0], type);
  if (is_named(call, "conj", 1)) {
    *result = z;
    result->imaginary = build_unary(call->builder, OP_NEGATE, z.imaginary);
  } else if (is_named(call, "creal cimag", 1)) {
    *result = scalar(is_named(call, "creal", 1) ? z.value : z.imaginary);
  } else {
    *result = scalar(is_named(call, "cabs", 1)
                         ? build_binary(call->builder, OP_HYPOT, z.value, z.imaginary)
                         : build_binary(call->builder, OP_ATAN2, z.imaginary, z.value));
  }
  return true;
}

static bool lower_in_precision(const MathCall *call, Operand *result) {
  // A program may use these old names for functions of its own.
  if (is_one_of(call->name, "gamma drem scalb significand finite pow10 powi inf huge_val complex "
                            "nans j0 j1 jn y0 y1 yn") &&
      !starts_with(call->callee->name, "__builtin_") &&
      !function_of(call->lowering->frontend, call->callee)->header) {
    return false;
  }
  Value *value = lower_real(call);
  if (value) {
    *result = scalar(value);
  }
  return value || lower_complex(call, result);
}

bool lower_mathematics(Lowering *lowering, Symbol *callee, const char *name, OperandList arguments,
                       Operand *result) {
  MathCall call = {lowering, &lowering->builder, callee, name, &type_double, arguments};
  EACH (index, arguments) {
    const Type *type = arguments.items[index].type;
    if (type->kind == TYPE_RECORD) {
      return false;
    }
    // These builtins have one name for all precisions.
    if (type->kind == TYPE_FLOAT &&
        (starts_with(name, "is") || is_one_of(name, "signbit fpclassify complex"))) {
      call.real = type;
    }
  }
  if (lower_in_precision(&call, result)) {
    return true;
  }
  const char *ending = ends_with(name, "_r") ? "_r" : "";
  int stem = (int)(strlen(name) - strlen(ending)) - 1;
  if (stem < 1 || !strchr("fl", name[stem])) {
    return false;
  }
  call.real = name[stem] == 'f' ? &type_float : &type_long_double;
  call.name = arena_format(lowering->arena, "%.*s%s", stem, name, ending);
  return lower_in_precision(&call, result);
}
