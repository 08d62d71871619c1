// Trial points: building them, evaluating them at most once, and judging their values.
#ifndef GAD_SEARCH_TRIAL_H
#define GAD_SEARCH_TRIAL_H

#include "optimizer/optimizer.h"

typedef enum TrialState {
  TRIAL_FINITE,
  TRIAL_NON_FINITE,
  TRIAL_UNMOVED, // It is the accepted point.
  TRIAL_SPENT,   // Evaluated before. Its value is known but its gradient is gone, so it cannot win.
} TrialState;

typedef struct Trial {
  TrialState state;
  double alpha;
  double value;
  double predicted; // The change in f that the gradient at the accepted point predicts.
  double slope;     // NaN until measured.
  bool has_gradient;
  int slot; // Where that gradient is.
  double gradient_squares;
  uint64_t fingerprint;
} Trial;

typedef enum Need { NEED_VALUE, NEED_GRADIENT, NEED_SLOPE } Need;

// What a search knows of its line at alpha = 0.
typedef struct Line {
  double value;
  double slope;
  double first; // The alpha to try first.
  double longest;
  double noise; // Changes in f up to this may be rounding.
  bool is_last; // No retry follows a failure.
} Line;

// Builds the point at `alpha` in the caller's arrays, and evaluates nothing.
Trial gad_trial_build(gad_optimizer *optimizer, double alpha);

// These three return false if the run has stopped.

// Builds the point at `alpha` and evaluates it, unless that has been done before.
bool gad_trial_try(gad_optimizer *optimizer, double alpha, Need need, Trial *trial);
// Gives the point last built its gradient, if it lacks one. This also replaces its value.
bool gad_trial_complete(gad_optimizer *optimizer, Trial *trial);
// Counts one more halving by the NaN guard.
bool gad_trial_guard(gad_optimizer *optimizer, int *halvings);

// By how much halving number `halvings`, from 1, shortens the step. A step that is still too long
// after the gentle ones is on the wrong scale altogether.
enum { GENTLE_HALVINGS = 10 };
double gad_guard_factor(int halvings);

// Protects a trial's gradient from later trials, in place of the one protected before.
void gad_trial_keep(gad_optimizer *optimizer, const Trial *trial);
// Builds an earlier trial again, to accept it.
void gad_trial_return_to(gad_optimizer *optimizer, const Trial *trial);
// Requires the point last built, with its gradient.
void gad_trial_measure_slope(gad_optimizer *optimizer, Trial *trial);

// Armijo's condition.
bool gad_trial_decreases(const gad_optimizer *optimizer, const Line *line, const Trial *trial);
// Whether both the predicted and the actual change are within the noise, so that the value says
// nothing and only the slope can.
bool gad_trial_is_in_noise(const Line *line, const Trial *trial);

#endif
