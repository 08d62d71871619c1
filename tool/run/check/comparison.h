// Compares a whole derivative with differences: entry by entry, or along random directions when
// there are many inputs.
#ifndef GADC_TOOL_RUN_CHECK_COMPARISON_H
#define GADC_TOOL_RUN_CHECK_COMPARISON_H

#include <stdint.h>

#include "ir/arena.h"
#include "tool/run/check/slope.h"

// A function from `input_count` numbers to `output_count`, and what is said to be its derivative.
typedef struct {
  size_t input_count, output_count;
  const double *point;
  LIST(size_t) group_ends; // The inputs, cut into arguments.
  bool is_single;
  // Each is false if it could not be computed.
  bool (*evaluate)(void *context, const double *point, double *outputs);
  bool (*differentiate)(void *context, const double *direction, double *slopes);
  void *context;
} Comparand;

typedef struct {
  Slope slope;
  size_t input, output;
  bool is_direction; // It is along a direction in the group that starts at `input`,
  size_t end;        // and ends here.
  unsigned long seed;
} Finding;

enum { MOST_FINDINGS = 5 };

typedef struct {
  size_t counts[VERDICT_COUNT];
  size_t entry_count, direction_count;
  bool has_confirmed_slope; // One that is not zero.
  bool is_all_zero;
  double worst_error, worst_right_error;
  Finding worst[MOST_FINDINGS]; // The worst first.
  size_t finding_count;
} Comparison;

// False if the function or its derivative could not be computed at the point.
bool compare_with_differences(Arena *arena, const Comparand *comparand, unsigned long seed,
                              Comparison *comparison);

// Counts the wrong entries as kinks.
void comparison_blame_kink(Comparison *comparison);

// Sets the direction that a finding's slope was taken along.
void finding_direction(const Comparand *comparand, const Finding *finding, double *direction);
// Sets a random direction over the inputs in [first, end), each moved in proportion to its size.
void random_direction(const Comparand *comparand, size_t first, size_t end, unsigned long seed,
                      double *direction);

#endif
