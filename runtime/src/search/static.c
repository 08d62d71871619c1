// A fixed step, shortened only by the NaN guard.
#include "optimizer/stopping.h"
#include "search/search.h"
#include "search/visits.h"

static Outcome run(gad_optimizer *optimizer, const Line *line, Trial *accepted) {
  if (!isfinite(line->slope)) {
    gad_stop(optimizer, GAD_NON_FINITE, "the proposed step is not finite");
    return SEARCH_STOPPED;
  }
  // Each step may have its own minibatch, so what earlier steps found at a point no longer holds.
  gad_visits_clear(optimizer->visits);
  double alpha = optimizer->options.step;
  for (int halvings = 0;;) {
    *accepted = gad_trial_build(optimizer, alpha);
    if (accepted->state == TRIAL_UNMOVED && halvings == 0 && gad_standstill_ends_run(optimizer)) {
      return SEARCH_UNMOVED;
    }
    // Against a bound or a manifold's cap, half the step can reach the same bad point.
    bool known_bad = gad_visits_find(optimizer->visits, accepted->fingerprint) ||
                     (accepted->state == TRIAL_UNMOVED && halvings > 0);
    if (!known_bad) {
      if (!gad_trial_complete(optimizer, accepted)) {
        return SEARCH_STOPPED;
      }
      if (accepted->state == TRIAL_FINITE) {
        return SEARCH_ACCEPTED;
      }
    }
    if (!gad_trial_guard(optimizer, &halvings)) {
      return SEARCH_STOPPED;
    }
    alpha *= gad_guard_factor(halvings);
  }
}

const Search gad_static_search = {.name = "static", .run = run};
