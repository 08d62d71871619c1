// Where may an adjoint be infinite though the function is finite, and which zeros may then silence
// it, so that the product counts as 0 and not as a NaN?
//
// In `sqrt(a * t)` at t = 0, the root's slope is infinite, and yet the derivative by `a` is 0.
//
// Such adjoints start at roots, and at the ends of the inverse functions. A square root's operand
// is least at 0, so if it has no slope there, neither has the root: any zero partial silences. A
// cube root can undo a zero, as in cbrt(x * x * x), so there only a lasting zero does: a factor
// that stays zero nearby. An adjoint that no steep operation can reach needs no silencing.
#ifndef GADC_ANALYSES_STEEP_H
#define GADC_ANALYSES_STEEP_H

#include "analyses/activity.h"
#include "analyses/useful.h"

typedef struct Steepness Steepness;

typedef enum {
  SILENCE_NOT_NEEDED,
  SILENCE_BY_ANY_ZERO,
  SILENCE_BY_LASTING_ZERO,
} Silence;

Steepness *steepness_analyze(Arena *arena, const Order *order, const Activity *activity,
                             const Usefulness *usefulness);
// For the adjoint of a pure instruction's result.
Silence silence_of(const Steepness *steepness, const Instruction *instruction);

// Whether the slope by its first operand may be infinite at a finite value.
bool is_steep(const Activity *activity, const Instruction *instruction);
// Whether it is steep enough to give a slope to an operand that has none, as in cbrt(x * x * x).
bool undoes_zeros(const Activity *activity, const Instruction *instruction);
// Whether it is a root, a division or a logarithm whose infinity the code after it takes back, as
// in cos(sqrt(x)), 1 / (1 / x) or exp(log(x)). Its adjoint is then zero at that point alone, and
// silences nothing.
bool is_undone(const Steepness *steepness, const Instruction *instruction);
// The divisions and logarithms whose infinities it takes back. `pole_operand` says which operand of
// each makes it infinite. A logarithm that is taken back anywhere, even past an array, lists
// itself.
InstructionList poles_undone_by(const Steepness *steepness, const Instruction *instruction);
size_t pole_operand(const Instruction *pole);
// Whether such a logarithm's infinity may end here, so that a NaN in its tangent must not.
bool may_level_logarithm(const Steepness *steepness, const Instruction *instruction);

// How many times `factor` is a factor of `product`, which may also divide, negate and convert.
int times_as_factor(const Value *product, const Value *factor);
// The factors of `product`, taken apart as far as they go in the same way.
ValueList factors_of(Arena *arena, Value *product);

#endif
