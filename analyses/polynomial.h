// Polynomials with integer coefficients over IR values, for reasoning about indices.
//
// The address of `a[i * n + j]`, for doubles, is `a` plus 8*i*n + 8*j. What cannot be expanded,
// such as a load, is a factor of its own.
#ifndef GADC_ANALYSES_POLYNOMIAL_H
#define GADC_ANALYSES_POLYNOMIAL_H

#include "ir/builder.h"

enum { MOST_FACTORS = 4, MOST_TERMS = 24 };

typedef struct {
  int64_t coefficient;
  size_t degree;
  Value *factors[MOST_FACTORS];
} Term;

// Null stands for one that grew too large, and every operation passes it on.
typedef struct {
  size_t count;
  Term terms[];
} Polynomial;

// Start one with `algebra_create`. It goes stale when the values that it has seen change.
typedef struct {
  Arena *arena;
  Map of_value, of_pointer;
  Map ranks; // Orders factors by when they were first seen, so that output is repeatable.
} Algebra;

// A pointer, as another pointer plus bytes.
typedef struct {
  Value *root;
  const Polynomial *offset;
} Address;

Algebra algebra_create(Arena *arena);
const Polynomial *polynomial_constant(Algebra *algebra, int64_t constant);
const Polynomial *polynomial_of_term(Algebra *algebra, const Term *term);
// Expands an integer through the arithmetic that cannot wrap. Never null.
const Polynomial *polynomial_of(Algebra *algebra, Value *value);
Address address_of(Algebra *algebra, Value *pointer);

// a + factor * b
const Polynomial *polynomial_add(Algebra *algebra, const Polynomial *a, int64_t factor,
                                 const Polynomial *b);
const Polynomial *polynomial_offset(Algebra *algebra, const Polynomial *a, int64_t constant);
const Polynomial *polynomial_multiply(Algebra *algebra, const Polynomial *a, const Polynomial *b);
// Null unless every coefficient is a multiple of `divisor`.
const Polynomial *polynomial_divide(Algebra *algebra, const Polynomial *a, int64_t divisor);

// Leaves out the terms that do not divide, and rounds the constant.
const Polynomial *polynomial_nearest_quotient(Algebra *algebra, const Polynomial *a,
                                              int64_t divisor);
// The terms that have this factor, divided by it.
const Polynomial *polynomial_quotient(Algebra *algebra, const Polynomial *a, const Value *factor);
// What divides every coefficient; 0 for no terms.
int64_t polynomial_content(const Polynomial *a);
int64_t greatest_common_divisor(int64_t a, int64_t b);
bool terms_are_alike(const Term *a, const Term *b); // Their coefficients aside.

// Writes `a` as slope * variable + rest. False if it is not linear in `variable`.
bool polynomial_split(Algebra *algebra, const Polynomial *a, const Value *variable,
                      const Polynomial **slope, const Polynomial **rest);
bool polynomial_is_constant(const Polynomial *a, int64_t *constant);
bool polynomials_equal(Algebra *algebra, const Polynomial *a, const Polynomial *b);
// A factor that is defined in `region`, or null.
Value *polynomial_factor_inside(const Polynomial *a, const Region *region);

// Computes it as a long. Each factor is looked up in `values`, if given, as by `cloned`.
Value *polynomial_build(Builder *builder, const Polynomial *a, const Map *values);

#endif
