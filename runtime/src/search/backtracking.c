// Armijo backtracking. Only the first trial and the accepted one need a gradient.
#include "search/search.h"

enum { MAX_GROWTHS = 3 };

// Within the noise, a step counts as progress if it flattens the slope at least this much.
static const double flattening = 0.9;

// How far f lies above its tangent, over alpha squared.
static double bend(const Line *line, const Trial *trial) {
  return (trial->value - line->value - line->slope * trial->alpha) / (trial->alpha * trial->alpha);
}

static double quadratic_minimum(const Line *line, const Trial *trial) {
  return bend(line, trial) > 0 ? -line->slope / (2 * bend(line, trial)) : INFINITY;
}

// Of the cubic with the line's value and slope at 0 that passes through both trials.
static double cubic_minimum(const Line *line, const Trial *trial, const Trial *earlier) {
  double cubic = (bend(line, trial) - bend(line, earlier)) / (trial->alpha - earlier->alpha);
  double quadratic = bend(line, trial) - cubic * trial->alpha;
  double root = sqrt(quadratic * quadratic - 3 * cubic * line->slope);
  return quadratic > 0 ? -line->slope / (quadratic + root) : (root - quadratic) / (3 * cubic);
}

static double shrink(const Line *line, const Trial *trial, const Trial *earlier) {
  double guess;
  if (trial->slope > 0) {
    guess = trial->alpha * line->slope / (line->slope - trial->slope);
  } else if (earlier->alpha > 0) {
    guess = cubic_minimum(line, trial, earlier);
  } else {
    guess = quadratic_minimum(line, trial);
  }
  return isnan(guess) ? 0.5 * trial->alpha : clamp(guess, 0.1 * trial->alpha, 0.5 * trial->alpha);
}

// Tries longer steps than a first trial that was good enough.
static Outcome grow(gad_optimizer *optimizer, const Line *line, Trial *accepted) {
  Trial kept = *accepted; // The best that has a gradient.
  Trial best = kept;
  double built = kept.alpha;
  gad_trial_keep(optimizer, &kept);
  for (int count = 1; count <= MAX_GROWTHS && count < optimizer->options.max_trials; count++) {
    double wanted = quadratic_minimum(line, &best);
    if (wanted < 2 * best.alpha || best.alpha >= line->longest) {
      break;
    }
    Trial trial;
    built = fmin(fmin(wanted, 10 * best.alpha), line->longest);
    if (!gad_trial_try(optimizer, built, NEED_VALUE, &trial)) {
      return SEARCH_STOPPED;
    }
    if (!gad_trial_decreases(optimizer, line, &trial) || trial.value >= best.value) {
      break;
    }
    best = trial;
    if (trial.has_gradient) {
      kept = trial;
      gad_trial_keep(optimizer, &kept);
    }
  }

  if (best.alpha != built) {
    gad_trial_return_to(optimizer, &best);
  }
  if (!gad_trial_complete(optimizer, &best)) {
    return SEARCH_STOPPED;
  }
  if (best.state != TRIAL_FINITE || best.value > kept.value) {
    best = kept;
    gad_trial_return_to(optimizer, &best);
  }
  *accepted = best;
  return SEARCH_ACCEPTED;
}

// Decides a trial whose value is lost in rounding. SEARCH_FAILED asks for a shorter one.
static Outcome judge_by_slope(gad_optimizer *optimizer, const Line *line, Trial *trial,
                              bool first) {
  if (trial->state == TRIAL_SPENT) {
    return SEARCH_ROUND_OFF;
  }
  gad_trial_measure_slope(optimizer, trial);
  if (fabs(trial->slope) <= -flattening * line->slope) {
    return SEARCH_ACCEPTED;
  }
  if (trial->slope > 0) {
    return SEARCH_FAILED;
  }
  // Still as steep as at the start. After a rejection, that is what a wrong gradient looks like.
  return first && trial->value <= line->value ? SEARCH_ACCEPTED : SEARCH_ROUND_OFF;
}

static Outcome run(gad_optimizer *optimizer, const Line *line, Trial *trial) {
  Trial earlier = {.alpha = 0};
  double negligible = 128 * optimizer->vectors.epsilon * fabs(line->value);
  double alpha = line->first;
  int halvings = 0;
  for (int count = 0; count - halvings < optimizer->options.max_trials; count++) {
    if (!gad_trial_try(optimizer, alpha, count == 0 ? NEED_GRADIENT : NEED_VALUE, trial)) {
      return SEARCH_STOPPED;
    }
    if (trial->state == TRIAL_UNMOVED) {
      return gad_unmoved_outcome(trial, count, halvings);
    }
    // A direction that had to be cut down to nothing says little of the point; -g may do better.
    if (count > 0 && !line->is_last && fabs(trial->predicted) <= negligible) {
      return SEARCH_ROUND_OFF;
    }
    // The objective may differ from value+gradient in its last bits, so it only nominates a trial.
    bool nominated =
        gad_trial_decreases(optimizer, line, trial) || gad_trial_is_in_noise(line, trial);
    if (trial->state == TRIAL_FINITE && nominated && !gad_trial_complete(optimizer, trial)) {
      return SEARCH_STOPPED;
    }
    if (trial->state == TRIAL_NON_FINITE) {
      if (!gad_trial_guard(optimizer, &halvings)) {
        return SEARCH_STOPPED;
      }
      alpha *= gad_guard_factor(halvings);
      continue;
    }
    if (gad_trial_is_in_noise(line, trial)) {
      Outcome outcome = judge_by_slope(optimizer, line, trial, count == 0);
      if (outcome != SEARCH_FAILED) {
        return outcome;
      }
    } else if (gad_trial_decreases(optimizer, line, trial)) {
      return count == 0 ? grow(optimizer, line, trial) : SEARCH_ACCEPTED;
    }
    alpha = shrink(line, trial, &earlier);
    earlier = *trial;
  }
  return gad_exhausted_outcome(line, trial);
}

const Search gad_backtracking_search = {.name = "backtracking", .needs_descent = true, .run = run};
