// Divides independent loops into shares, which threads take as they come free. Each share has its
// own sums and its own copy of the adjoints that it adds to. They are combined in order, so results
// repeat exactly, whichever thread took which.
//
//   for (i < n) d_w[bin[i]] += t;   =>   parallel for (each share s)
//                                          for (i in s) copy[s][bin[i]] += t;
//                                        for (each share s) add copy[s] to d_w;
#ifndef GADC_TOOL_PARALLEL_THREADS_H
#define GADC_TOOL_PARALLEL_THREADS_H

#include "tool/decisions.h"
#include "tool/parallel/bounds.h"

// Starting a thread takes about as long as this many cycles of scalar work.
enum { LEAST_SHARE = 100000 };
// Shares that may get lanes are whole vectors, and copies are whole cache lines.
enum { GRAIN = 32 };

// threads.c: chooses the loops, and divides each.
void divide_among_threads(const Context *context, Function *root);

// shares.c: wraps `loop` in a parallel for, with one iteration for each share. Shares are multiples
// of `grain` long.
void divide_into_shares(Module *module, Algebra *algebra, Instruction *loop,
                        const Independence *independence, TargetList targets, int grain);

// targets.c: measures the targets ahead of `loop`. If that cannot be done, builds nothing.
bool measure_targets(Module *module, Algebra *algebra, const Aliases *aliases, Instruction *loop,
                     TargetList targets);

#endif
