// What each value and access in an independent loop becomes when its iterations run in lanes.
//
// A value is uniform if all lanes agree on it, else varying. Memory allocated in the body is
// private: each of its elements becomes a vector, unless all that is stored there is uniform.
#ifndef GADC_TOOL_PARALLEL_SHAPE_H
#define GADC_TOOL_PARALLEL_SHAPE_H

#include "analyses/independence.h"

typedef enum {
  ACCESS_UNIFORM,    // One address.
  ACCESS_CONTIGUOUS, // Neighbouring lanes touch neighbouring elements.
  ACCESS_STRIDED,
  ACCESS_INDEXED,
  ACCESS_PRIVATE,
  ACCESS_PRIVATE_INDEXED,
} AccessKind;

typedef struct {
  Value *index;
  int64_t factor;
} PathStep;

// An address, in scalars from its root.
typedef struct {
  Value *root;
  int64_t constant;
  LIST(PathStep) uniform, varying;
} Path;

typedef struct {
  AccessKind kind;
  const Polynomial *stride; // Between lanes, in scalars, if contiguous or strided.
  Path path;
  bool has_path;
} AccessShape;

typedef struct {
  Algebra *algebra;
  const Aliases *aliases;
  Instruction *loop;
  Region *body;
  Uses uses;
  Independence independence;
  Map varying;  // Values, and the sites of private memory that is.
  Map accesses; // AccessShape, by instruction.
  bool is_wide; // Nothing in lanes is wider than a float, so there are twice as many.
  bool has_inner_loops;
} Shape;

// Null if the loop is not independent, or holds something that lanes cannot do.
Shape *shape_analyze(Algebra *algebra, const Aliases *aliases, Instruction *loop);

// Marks as varying all that depends on the values marked so far.
void shape_spread(Shape *shape);
bool is_varying(const Shape *shape, const Value *value);
// Whether a varying branch encloses it.
bool is_masked(const Shape *shape, const Instruction *instruction);
const AccessShape *shape_of_access(const Shape *shape, const Instruction *access);
bool is_scalar_access(const Instruction *instruction);

// Whether a strided load is worth transposing once for each vector of iterations. If so, gives
// the inner loop that walks along the row; other loops read the row again.
const Instruction *row_loop_of(const Shape *shape, const Instruction *load);
// Whether it is a uniform accumulation that can go to lane-wide slots, summed after the loop.
bool can_use_slots(const Shape *shape, const Instruction *access);

#endif
