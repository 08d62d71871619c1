// Line searches: given a direction, choose how far to go.
#ifndef GAD_SEARCH_SEARCH_H
#define GAD_SEARCH_SEARCH_H

#include "search/trial.h"

typedef enum Outcome {
  SEARCH_ACCEPTED,
  SEARCH_UNMOVED, // The full step was too small to change the point.
  SEARCH_ROUND_OFF,
  SEARCH_FAILED,
  SEARCH_NON_FINITE, // At every step long enough to change the point.
  SEARCH_STOPPED,    // The run has ended.
} Outcome;

struct Search {
  const char *name;
  bool needs_descent;
  // An accepted trial is the point last built, and has its gradient.
  Outcome (*run)(gad_optimizer *optimizer, const Line *line, Trial *accepted);
};

extern const Search gad_static_search;
extern const Search gad_backtracking_search;
extern const Search gad_wolfe_search;

// Runs the optimizer's search along the space's direction, which has been aimed and has this slope.
// `is_last` says that no retry follows a failure.
Outcome gad_run_search(gad_optimizer *optimizer, double slope, double first, bool is_last,
                       Trial *trial);

// Null when out of range.
const Search *gad_find_search(gad_search search);

// What it means that trial number `count`, from 0, did not move, after that many halvings.
Outcome gad_unmoved_outcome(const Trial *trial, int count, int halvings);
// What it means that the trials ran out with this one.
Outcome gad_exhausted_outcome(const Line *line, const Trial *trial);

#endif
