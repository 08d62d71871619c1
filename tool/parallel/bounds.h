// What lanes and threads both need before iterations can add to memory side by side. Each lane or
// share adds to a private copy of the part of the array that the loop reaches, and the copies are
// added to the array afterwards:
//
//   for (i...) for (j < m) d_w[j] += t;  =>  first = 0; end = m;
//                                            for (i...) for (j < m) copy[j - first] += t;
//                                            for (at < end - first) d_w[first + at] += copy[at];
#ifndef GADC_TOOL_PARALLEL_BOUNDS_H
#define GADC_TOOL_PARALLEL_BOUNDS_H

#include "analyses/independence.h"

// The part of an array that a loop accumulates into.
typedef struct {
  Value *root;
  const Type *type;
  unsigned char plane;
  InstructionList sites; // The accumulations.
  Value *least, *end;    // Variables that hold its bounds while they are being found.
  Value *first, *count;  // Once they are found. All four are in scalars from the root.
  Value *copies;
} Target;
typedef LIST(Target *) TargetList;

// Lists an accumulation under its array, which it returns.
Target *add_to_target(Arena *arena, TargetList *targets, Instruction *site);

// The range of an access while `scope` runs, in scalars. Its bounds are null if not found.
Extent scalar_extent(Algebra *algebra, const Instruction *access, const Region *scope);

// Starts the bounds with those of the sites whose range is known. The others are mapped to the
// target in `unbounded`, for a trial run of their addresses to include.
void bounds_start(Builder *builder, Algebra *algebra, const Region *scope, Target *target,
                  Map *unbounded);
void bounds_include(Builder *builder, const Target *target, Value *first, Value *end);

// Adds the sum of the copies' elements at `position` to the array, unless it is zero: bounds may
// take in addresses that the loop never reached, and that are not the array's.
void add_back(Builder *builder, const Target *target, Value *position, Value *sum);

// Whether `so_far` holds, and the arrays pass all the checks that the proof left for run time.
Value *build_checks(Builder *builder, Algebra *algebra, const Independence *independence,
                    Value *so_far);

#endif
