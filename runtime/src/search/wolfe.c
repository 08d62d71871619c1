// A search for the strong Wolfe conditions: extrapolate until a minimum is bracketed, then close in
// by safeguarded interpolation.
#include "search/search.h"

// A minimum lies between `low`, the best trial so far, and `high`. Either may be the longer step.
typedef struct Bracket {
  Trial low;
  Trial high;
  bool closed; // There is a `high`.
} Bracket;

// These three give a position as a fraction of the way from `near` to `far`, or NaN.

static double cubic_minimum(const Trial *near, const Trial *far) {
  double width = far->alpha - near->alpha;
  double near_slope = near->slope * width;
  double far_slope = far->slope * width;
  double excess = near_slope + far_slope - 3 * (far->value - near->value);
  double scale = fmax(fabs(excess), fmax(fabs(near_slope), fabs(far_slope)));
  double root = scale * sqrt((excess / scale) * (excess / scale) -
                             (near_slope / scale) * (far_slope / scale));
  return (root + excess - near_slope) / (far_slope - near_slope + 2 * root);
}

static double quadratic_minimum(const Trial *near, const Trial *far) {
  double slope = near->slope * (far->alpha - near->alpha);
  return -slope / (2 * (far->value - near->value - slope));
}

static double secant_root(const Trial *near, const Trial *far) {
  return near->slope / (near->slope - far->slope);
}

static double interpolate(const Line *line, const Bracket *bracket, bool overshot) {
  const Trial *low = &bracket->low;
  const Trial *high = &bracket->high;
  double fraction = cubic_minimum(low, high);
  double quadratic = quadratic_minimum(low, high);
  if (gad_trial_is_in_noise(line, high)) {
    fraction = secant_root(low, high);
  } else if (isnan(fraction)) {
    fraction = quadratic;
  } else if (overshot && quadratic < fraction) {
    // Against a steep wall the cubic retreats too little and the quadratic too much.
    fraction = (fraction + quadratic) / 2;
  }
  fraction = fraction > 0 && fraction < 1 ? clamp(fraction, overshot ? 1e-3 : 0.1, 0.66) : 0.5;
  return low->alpha + fraction * (high->alpha - low->alpha);
}

static double extrapolate(const Line *line, const Trial *earlier, const Trial *latest) {
  double fraction = gad_trial_is_in_noise(line, latest) ? NAN : cubic_minimum(earlier, latest);
  fraction = fraction > 1 ? fraction : secant_root(earlier, latest);
  fraction = fraction > 1 ? clamp(fraction, 2.1, 10) : 10;
  return fmin(earlier->alpha + fraction * (latest->alpha - earlier->alpha), line->longest);
}

static bool points_back(const Bracket *bracket, const Trial *trial) {
  return trial->slope * (trial->alpha - bracket->low.alpha) > 0;
}

// No trial met both conditions, as can happen at a kink, a bound or the longest step. One that
// measurably lowered f is still progress.
static Outcome settle(gad_optimizer *optimizer, const Line *line, const Bracket *bracket,
                      Outcome otherwise, Trial *trial) {
  const Trial *low = &bracket->low;
  if (low->alpha == 0 || gad_trial_is_in_noise(line, low)) {
    return otherwise;
  }
  if (trial->alpha != low->alpha) {
    gad_trial_return_to(optimizer, low);
  }
  *trial = *low;
  return SEARCH_ACCEPTED;
}

// Takes in a trial that was not accepted. Returns the next alpha, or NaN if there is none to try.
static double advance(gad_optimizer *optimizer, const Line *line, Bracket *bracket,
                      const Trial *trial, bool improves) {
  if (!improves) {
    bracket->high = *trial;
    bracket->closed = true;
    return gad_trial_is_in_noise(line, trial) ? NAN : interpolate(line, bracket, true);
  }
  Trial earlier = bracket->low;
  if (points_back(bracket, trial)) {
    bracket->high = earlier;
    bracket->closed = true;
  }
  bracket->low = *trial;
  gad_trial_keep(optimizer, trial);
  if (!bracket->closed) {
    return trial->alpha < line->longest ? extrapolate(line, &earlier, trial) : NAN;
  }
  // Within the noise, only a change of sign in the slope shows that a minimum is near.
  if (gad_trial_is_in_noise(line, trial) && !(bracket->high.slope * trial->slope < 0)) {
    return NAN;
  }
  return interpolate(line, bracket, false);
}

static Outcome run(gad_optimizer *optimizer, const Line *line, Trial *trial) {
  Bracket bracket = {
      .low = {.value = line->value, .slope = line->slope, .fingerprint = optimizer->fingerprint}};
  double alpha = line->first;
  int halvings = 0;
  for (int count = 0; count - halvings < optimizer->options.max_trials; count++) {
    if (!gad_trial_try(optimizer, alpha, NEED_SLOPE, trial)) {
      return SEARCH_STOPPED;
    }
    if (trial->state == TRIAL_UNMOVED || trial->fingerprint == bracket.low.fingerprint) {
      return settle(optimizer, line, &bracket, gad_unmoved_outcome(trial, count, halvings), trial);
    }
    if (trial->state == TRIAL_NON_FINITE) {
      if ((halvings >= GENTLE_HALVINGS || halvings == optimizer->options.max_halvings) &&
          settle(optimizer, line, &bracket, SEARCH_FAILED, trial) == SEARCH_ACCEPTED) {
        return SEARCH_ACCEPTED;
      }
      if (!gad_trial_guard(optimizer, &halvings)) {
        return SEARCH_STOPPED;
      }
      bracket.high = (Trial){.alpha = alpha, .value = NAN, .slope = NAN};
      bracket.closed = true;
      alpha = bracket.low.alpha + (alpha - bracket.low.alpha) * gad_guard_factor(halvings);
      continue;
    }

    bool improves =
        gad_trial_is_in_noise(line, trial) && gad_trial_is_in_noise(line, &bracket.low)
            ? trial->state == TRIAL_FINITE
            : gad_trial_decreases(optimizer, line, trial) && trial->value < bracket.low.value;
    if (improves && fabs(trial->slope) <= -optimizer->options.curvature * line->slope) {
      return SEARCH_ACCEPTED;
    }
    alpha = advance(optimizer, line, &bracket, trial, improves);
    if (isnan(alpha)) {
      return settle(optimizer, line, &bracket, SEARCH_ROUND_OFF, trial);
    }
  }
  return settle(optimizer, line, &bracket, gad_exhausted_outcome(line, trial), trial);
}

const Search gad_wolfe_search = {.name = "wolfe", .needs_descent = true, .run = run};
