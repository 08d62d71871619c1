// Judges one number of a derivative against central differences at a ladder of steps.
#ifndef GADC_TOOL_RUN_CHECK_SLOPE_H
#define GADC_TOOL_RUN_CHECK_SLOPE_H

#include <stdbool.h>
#include <stddef.h>

// From best to worst.
typedef enum {
  VERDICT_AGREES,
  VERDICT_UNRESOLVED, // Differences are too noisy to confirm it or refute it.
  VERDICT_KINK,       // The slopes on the two sides differ.
  VERDICT_EDGE,       // The function is not finite on one side.
  VERDICT_WRONG,
  VERDICT_COUNT
} Verdict;

typedef struct {
  Verdict verdict;
  double derivative, difference;
  double left, right; // One-sided slopes.
  double step;        // That they were taken over.
  bool has_sides;     // Of a kink: it is a corner between those slopes.
  double error;       // Relative, and at most the tolerance unless it is wrong.
} Slope;

// The function's values one step to either side of the point.
typedef struct {
  double step;
  double below, above; // NaN where the function failed.
} Rung;

enum { MOST_RUNGS = 48, RUNG_RATIO = 4 };

typedef struct {
  double value;
  Rung rungs[MOST_RUNGS]; // Each step is the one before over RUNG_RATIO.
  size_t count;
  size_t usual; // The rung that suits a function of ordinary scale.
  bool is_single;
} Ladder;

double slope_tolerance(bool is_single);

// Whether this one rung confirms the derivative, with the function smooth across it. A
// derivative of zero also needs the first rung.
bool slope_confirm(const Ladder *ladder, size_t rung, double derivative, Slope *slope);
Slope slope_judge(const Ladder *ladder, double derivative);

#endif
