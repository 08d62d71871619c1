#include "analyses/polynomial.h"

#include <string.h>

#include "analyses/alias.h"
#include "ir/clone.h"

Algebra algebra_create(Arena *arena) {
  Map empty = {.arena = arena};
  return (Algebra){arena, empty, empty, empty};
}

typedef struct {
  size_t count;
  Term terms[MOST_TERMS];
  bool overflowed;
} Sum;

bool terms_are_alike(const Term *a, const Term *b) {
  return a->degree == b->degree && !memcmp(a->factors, b->factors, a->degree * sizeof(Value *));
}

static void add_term(Sum *sum, Term term, int64_t factor) {
  sum->overflowed |= __builtin_mul_overflow(term.coefficient, factor, &term.coefficient);
  for (size_t index = 0; index < sum->count; index++) {
    Term *known = &sum->terms[index];
    if (terms_are_alike(known, &term)) {
      sum->overflowed |=
          __builtin_add_overflow(known->coefficient, term.coefficient, &known->coefficient);
      if (!known->coefficient) {
        memmove(known, known + 1, (--sum->count - index) * sizeof *known);
      }
      return;
    }
  }
  if (sum->count == MOST_TERMS) {
    sum->overflowed = true;
  } else if (term.coefficient) {
    sum->terms[sum->count++] = term;
  }
}

static const Polynomial *finish(Algebra *algebra, const Sum *sum) {
  if (sum->overflowed) {
    return NULL;
  }
  Polynomial *result = arena_allocate(algebra->arena, sizeof *result + sum->count * sizeof(Term));
  result->count = sum->count;
  memcpy(result->terms, sum->terms, sum->count * sizeof(Term));
  return result;
}

const Polynomial *polynomial_of_term(Algebra *algebra, const Term *term) {
  Sum sum = {0};
  add_term(&sum, *term, 1);
  return finish(algebra, &sum);
}

const Polynomial *polynomial_constant(Algebra *algebra, int64_t constant) {
  return polynomial_of_term(algebra, &(Term){.coefficient = constant});
}

const Polynomial *polynomial_add(Algebra *algebra, const Polynomial *a, int64_t factor,
                                 const Polynomial *b) {
  if (!a || !b) {
    return NULL;
  }
  Sum sum = {.count = a->count};
  memcpy(sum.terms, a->terms, a->count * sizeof(Term));
  EACH (index, *b) {
    add_term(&sum, b->terms[index], factor);
  }
  return finish(algebra, &sum);
}

const Polynomial *polynomial_offset(Algebra *algebra, const Polynomial *a, int64_t constant) {
  return polynomial_add(algebra, a, 1, polynomial_constant(algebra, constant));
}

static void insert_factor(const Algebra *algebra, Term *term, Value *factor) {
  size_t at = term->degree++;
  for (; at &&
         map_number(&algebra->ranks, term->factors[at - 1]) > map_number(&algebra->ranks, factor);
       at--) {
    term->factors[at] = term->factors[at - 1];
  }
  term->factors[at] = factor;
}

const Polynomial *polynomial_multiply(Algebra *algebra, const Polynomial *a, const Polynomial *b) {
  if (!a || !b) {
    return NULL;
  }
  Sum sum = {0};
  EACH (left, *a) {
    EACH (right, *b) {
      Term term = a->terms[left];
      const Term *other = &b->terms[right];
      if (term.degree + other->degree > MOST_FACTORS) {
        return NULL;
      }
      for (size_t index = 0; index < other->degree; index++) {
        insert_factor(algebra, &term, other->factors[index]);
      }
      add_term(&sum, term, other->coefficient);
    }
  }
  return finish(algebra, &sum);
}

const Polynomial *polynomial_divide(Algebra *algebra, const Polynomial *a, int64_t divisor) {
  if (!a || !divisor) {
    return NULL;
  }
  Sum sum = {0};
  EACH (index, *a) {
    Term term = a->terms[index];
    sum.overflowed |= term.coefficient % divisor != 0;
    term.coefficient /= divisor;
    add_term(&sum, term, 1);
  }
  return finish(algebra, &sum);
}

const Polynomial *polynomial_nearest_quotient(Algebra *algebra, const Polynomial *a,
                                              int64_t divisor) {
  Sum sum = {0};
  EACH (index, *a) {
    Term term = a->terms[index];
    int64_t remainder = term.coefficient % divisor;
    if (!term.degree || !remainder) {
      term.coefficient =
          term.coefficient / divisor + (remainder > divisor / 2) - (remainder < -divisor / 2);
      add_term(&sum, term, 1);
    }
  }
  return finish(algebra, &sum);
}

const Polynomial *polynomial_quotient(Algebra *algebra, const Polynomial *a, const Value *factor) {
  Sum sum = {0};
  EACH (index, *a) {
    const Term *term = &a->terms[index];
    Term others = {.coefficient = term->coefficient};
    bool is_found = false;
    for (size_t position = 0; position < term->degree; position++) {
      if (is_found || term->factors[position] != factor) {
        others.factors[others.degree++] = term->factors[position];
      }
      is_found |= term->factors[position] == factor;
    }
    add_term(&sum, others, is_found);
  }
  return finish(algebra, &sum);
}

int64_t greatest_common_divisor(int64_t a, int64_t b) {
  uint64_t larger = a < 0 ? -(uint64_t)a : (uint64_t)a;
  uint64_t smaller = b < 0 ? -(uint64_t)b : (uint64_t)b;
  while (smaller) {
    uint64_t remainder = larger % smaller;
    larger = smaller;
    smaller = remainder;
  }
  return larger > INT64_MAX ? 1 : (int64_t)larger;
}

int64_t polynomial_content(const Polynomial *a) {
  int64_t content = 0;
  EACH (index, *a) {
    content = greatest_common_divisor(content, a->terms[index].coefficient);
  }
  return content;
}

// Signed overflow is undefined, and 64 bits wrap as addresses do.
static bool is_exact(const Type *type) {
  return type->kind == TYPE_INTEGER &&
         (type->size == sizeof(int64_t) || (type->is_signed && type->size == sizeof(int)));
}

static const Polynomial *expand(Algebra *algebra, const Instruction *instruction) {
  const Type *type = RESULT(instruction)->type;
  Opcode opcode = instruction->opcode;
  if (!is_exact(type) || !has_trait(instruction, TRAIT_PURE) || !instruction->operands.count ||
      OPERAND(instruction, 0)->type->kind != TYPE_INTEGER) {
    return NULL;
  }
  const Polynomial *x = polynomial_of(algebra, OPERAND(instruction, 0));
  const Polynomial *zero = polynomial_constant(algebra, 0);
  if (opcode == OP_CONVERT) {
    size_t from = OPERAND(instruction, 0)->type->size;
    return from < type->size || from == sizeof(int64_t) * (type->size == sizeof(int64_t)) ? x
                                                                                          : NULL;
  }
  if (opcode == OP_NEGATE) {
    return polynomial_add(algebra, zero, -1, x);
  }
  if (opcode == OP_ADD || opcode == OP_SUBTRACT) {
    return polynomial_add(algebra, x, opcode == OP_ADD ? 1 : -1,
                          polynomial_of(algebra, OPERAND(instruction, 1)));
  }
  if (opcode == OP_MULTIPLY) {
    return polynomial_multiply(algebra, x, polynomial_of(algebra, OPERAND(instruction, 1)));
  }
  const Value *shift = opcode == OP_SHIFT_LEFT ? OPERAND(instruction, 1) : NULL;
  if (shift && shift->kind == VALUE_INTEGER && (uint64_t)shift->integer < 31) {
    return polynomial_add(algebra, zero, INT64_C(1) << shift->integer, x);
  }
  return NULL;
}

const Polynomial *polynomial_of(Algebra *algebra, Value *value) {
  value = value_resolve(value);
  const Polynomial *result = map_get(&algebra->of_value, value);
  if (result) {
    return result;
  }
  if (value->kind == VALUE_INTEGER) {
    result = polynomial_constant(algebra, value->integer);
  } else if (value->definition) {
    result = expand(algebra, value->definition);
  }
  if (!result) {
    map_put_number(&algebra->ranks, value, algebra->ranks.count + 1);
    result = polynomial_of_term(algebra, &(Term){1, 1, {value}});
  }
  map_put(&algebra->of_value, value, result);
  return result;
}

Address address_of(Algebra *algebra, Value *pointer) {
  pointer = value_resolve(pointer);
  const Instruction *step = pointer->definition;
  if (!is_pointer_arithmetic(step)) {
    return (Address){pointer, polynomial_constant(algebra, 0)};
  }
  Address *address = map_get(&algebra->of_pointer, pointer);
  if (address) {
    return *address;
  }
  address = NEW(algebra->arena, Address);
  *address = address_of(algebra, OPERAND(step, 0));
  if (step->opcode == OP_FIELD) {
    address->offset = polynomial_offset(algebra, address->offset, (int64_t)step->field->offset);
  } else if (step->opcode == OP_ELEMENT) {
    int64_t size = (int64_t)pointer->type->element->size;
    const Polynomial *index = polynomial_of(algebra, OPERAND(step, 1));
    address->offset = size ? polynomial_add(algebra, address->offset, size, index) : NULL;
  }
  map_put(&algebra->of_pointer, pointer, address);
  return *address;
}

bool polynomial_split(Algebra *algebra, const Polynomial *a, const Value *variable,
                      const Polynomial **slope, const Polynomial **rest) {
  if (!a) {
    return false;
  }
  Sum sums[2] = {0};
  EACH (index, *a) {
    const Term *term = &a->terms[index];
    Term others = {.coefficient = term->coefficient};
    for (size_t factor = 0; factor < term->degree; factor++) {
      if (term->factors[factor] != variable) {
        others.factors[others.degree++] = term->factors[factor];
      }
    }
    if (term->degree - others.degree > 1) {
      return false;
    }
    add_term(&sums[term->degree - others.degree], others, 1);
  }
  *rest = finish(algebra, &sums[0]);
  *slope = finish(algebra, &sums[1]);
  return true;
}

bool polynomial_is_constant(const Polynomial *a, int64_t *constant) {
  if (!a || a->count > 1 || (a->count && a->terms[0].degree)) {
    return false;
  }
  *constant = a->count ? a->terms[0].coefficient : 0;
  return true;
}

bool polynomials_equal(Algebra *algebra, const Polynomial *a, const Polynomial *b) {
  const Polynomial *difference = polynomial_add(algebra, a, -1, b);
  return difference && !difference->count;
}

Value *polynomial_factor_inside(const Polynomial *a, const Region *region) {
  EACH (index, *a) {
    for (size_t factor = 0; factor < a->terms[index].degree; factor++) {
      if (value_is_inside(a->terms[index].factors[factor], region)) {
        return a->terms[index].factors[factor];
      }
    }
  }
  return NULL;
}

Value *polynomial_build(Builder *builder, const Polynomial *a, const Map *values) {
  Value *sum = build_number(builder, &type_long, 0);
  // Constants go last, where they fold into what follows.
  for (int pass = 0; pass < 2; pass++) {
    EACH (index, *a) {
      const Term *term = &a->terms[index];
      if ((term->degree == 0) != pass) {
        continue;
      }
      bool is_negative = term->coefficient < 0 && term->coefficient != INT64_MIN;
      Value *product = constant_integer(builder->module, &type_long,
                                        is_negative ? -term->coefficient : term->coefficient);
      for (size_t factor = 0; factor < term->degree; factor++) {
        Value *value = values ? cloned(values, term->factors[factor]) : term->factors[factor];
        product =
            build_binary(builder, OP_MULTIPLY, product, build_convert(builder, value, &type_long));
      }
      sum = build_binary(builder, is_negative ? OP_SUBTRACT : OP_ADD, sum, product);
    }
  }
  return sum;
}
