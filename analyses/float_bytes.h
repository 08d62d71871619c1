// Which accesses may see floats, or pointers to floats, as mere bytes or words?
//
// If `x` points to doubles, `((char *)x)[k]` does. A derivative would be lost there, since integers
// have none. When unsure we suspect the access, which costs time: what is suspected is settled at
// run time (tool/simplify/byte_tracing.h).
#ifndef GADC_ANALYSES_FLOAT_BYTES_H
#define GADC_ANALYSES_FLOAT_BYTES_H

#include "analyses/order.h"
#include "analyses/polynomial.h"

// How sure it is that an integer holds the bits of a float, in rising order.
typedef enum {
  BITS_NONE,
  BITS_UNLIKELY, // It shares storage with floats. Arithmetic on it shows that it is a number.
  BITS_POSSIBLE, // It may as well be a number that is kept beside them.
  BITS_LIKELY,
  BITS_COPIED,  // Certainly a float's.
  BITS_CHANGED, // Certainly computed from a float's.
  BITS_COUNT
} Bits;

typedef struct {
  const Aliases *aliases;
  Algebra algebra;
  Map raw_pointers;    // Cast from pointers to floats.
  Map carved_pointers; // To integers that get room behind floats, as by (int *)(work + n).
  Map member_pointers; // Into a member that is an array of integers.
  // The groups that get floats in such a member, and in memory that has no floats by its type.
  Map with_floats_in_members, with_stray_floats;
} FloatBytes;

FloatBytes *float_bytes_find(Arena *arena, const Order *order);
// What a load or store of an integer, or one side of a copy, may see: BITS_LIKELY at most.
Bits bits_seen(FloatBytes *bytes, const Instruction *access, size_t operand);
// Whether it has one type for life, as a variable has and a block from malloc has not.
bool is_declared(const Object *object);
// Whether it goes through one of the `carved_pointers`, other than at a constant subscript.
bool indexes_carved(const FloatBytes *bytes, const Instruction *access);
// Whether a store is of an integer, through a pointer that was one to floats.
bool writes_over_floats(FloatBytes *bytes, const Instruction *store);
// Whether it is a copy that stayed one of bytes, and yet may move parts of floats.
bool copies_pieces(const Instruction *instruction);

#endif
