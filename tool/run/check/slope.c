#include "tool/run/check/slope.h"

#include <float.h>
#include <math.h>

// A difference is credible when it is uncertain by less than this part of itself.
static const double credible = 0.02;
// A derivative is wrong only if it is off by this many times the uncertainty.
static const double margin = 4;

// A difference with its leading error taken out.
typedef struct {
  double slope, uncertainty;
} Estimate;

double slope_tolerance(bool is_single) {
  return is_single ? 2e-3 : 1e-6;
}

static double central(const Ladder *ladder, size_t index) {
  const Rung *rung = &ladder->rungs[index];
  return (rung->above - rung->below) / (2 * rung->step);
}

// The right slope less the left. It shrinks with the step wherever the function is smooth.
static double gap(const Ladder *ladder, size_t index) {
  const Rung *rung = &ladder->rungs[index];
  return ((rung->above - ladder->value) - (ladder->value - rung->below)) / rung->step;
}

static double rounding_noise(const Ladder *ladder, size_t index) {
  const Rung *rung = &ladder->rungs[index];
  double epsilon = ladder->is_single ? FLT_EPSILON : DBL_EPSILON;
  return epsilon * fmax(fabs(rung->above), fabs(rung->below)) / rung->step;
}

static Slope slope_at(const Ladder *ladder, size_t index, Verdict verdict, double derivative) {
  const Rung *rung = &ladder->rungs[index];
  return (Slope){.verdict = verdict,
                 .derivative = derivative,
                 .difference = central(ladder, index),
                 .step = rung->step,
                 .left = (ladder->value - rung->below) / rung->step,
                 .right = (rung->above - ladder->value) / rung->step};
}

static double relative_error(double derivative, double difference, double floor) {
  double scale = fmax(fmax(fabs(derivative), fabs(difference)), floor);
  double error = derivative == difference ? 0 : fabs(derivative - difference) / scale;
  return isnan(error) ? INFINITY : error;
}

static bool is_flat(const Ladder *ladder, size_t index) {
  return ladder->rungs[index].below == ladder->value && ladder->rungs[index].above == ladder->value;
}

bool slope_confirm(const Ladder *ladder, size_t rung, double derivative, Slope *slope) {
  *slope = slope_at(ladder, rung, VERDICT_AGREES, derivative);
  slope->error = relative_error(derivative, slope->difference, 0);
  // Rounding alone can make a short step look flat, so a zero needs the longest to be flat too.
  return isfinite(derivative) && (derivative != 0 || is_flat(ladder, 0)) &&
         slope->error <= slope_tolerance(ladder->is_single) &&
         fabs(gap(ladder, rung)) <= credible * fabs(derivative);
}

// At a kink the gap stays as the step shrinks, and at a cusp or a jump it grows. Noise makes it
// grow too, but never by the same factor twice.
static bool has_kink_at(const Ladder *ladder, size_t index) {
  if (index + 2 >= ladder->count) {
    return false;
  }
  double first = gap(ladder, index + 1) / gap(ladder, index);
  double second = gap(ladder, index + 2) / gap(ladder, index + 1);
  double least = fmax(64 * rounding_noise(ladder, index + 2),
                      slope_tolerance(ladder->is_single) * fabs(central(ladder, index)));
  return first > 0.8 && fabs(second - first) < 0.1 * first && fabs(gap(ladder, index + 2)) > least;
}

// Its two sides are alike, but their slope grows without end: as a cube root's does at zero, or
// across a jump whose middle is the value.
static bool is_vertical_at(const Ladder *ladder, size_t index) {
  double rises[3];
  for (size_t place = 0; place < 3; place++) {
    rises[place] = central(ladder, index + place + 1) - central(ladder, index + place);
  }
  double first = rises[1] / rises[0], second = rises[2] / rises[1];
  return first > 1.1 && fabs(second - first) < 0.01 * first &&
         fabs(rises[2]) > 64 * rounding_noise(ladder, index + 3);
}

static double extrapolated(const Ladder *ladder, size_t index) {
  const double weight = RUNG_RATIO * RUNG_RATIO;
  return (weight * central(ladder, index + 1) - central(ladder, index)) / (weight - 1);
}

// Needs two more rungs after this one. Its uncertainty is infinite if any of them failed.
static Estimate estimate_at(const Ladder *ladder, size_t index) {
  double slope = extrapolated(ladder, index);
  double spread = fabs(slope - extrapolated(ladder, index + 1));
  if (!isfinite(spread)) {
    return (Estimate){slope, INFINITY};
  }
  // Two noisy estimates may agree by chance, so the one before is asked too.
  double earlier = index > 0 ? fabs(slope - extrapolated(ladder, index - 1)) / 64 : 0;
  return (Estimate){slope, fmax(fmax(spread, earlier), 2 * rounding_noise(ladder, index + 1))};
}

static bool is_credible(Estimate estimate) {
  return estimate.uncertainty < credible * fabs(estimate.slope);
}

// The most credible estimate; failing that the steadiest, which is one of a slope near zero.
static size_t best_rung(const Ladder *ladder) {
  size_t best = ladder->usual;
  for (size_t index = 0; index + 2 < ladder->count; index++) {
    Estimate next = estimate_at(ladder, index), held = estimate_at(ladder, best);
    bool is_better = next.uncertainty < held.uncertainty && index + 2 >= ladder->usual;
    if (is_credible(next) || is_credible(held)) {
      is_better = is_credible(next) &&
                  (!is_credible(held) ||
                   next.uncertainty / fabs(next.slope) < held.uncertainty / fabs(held.slope));
    }
    best = is_better ? index : best;
  }
  return best;
}

static Slope judge_by(const Ladder *ladder, size_t index, double derivative) {
  Estimate estimate = estimate_at(ladder, index);
  double tolerance = slope_tolerance(ladder->is_single);
  Slope slope = slope_at(ladder, index + 1, VERDICT_WRONG, derivative);
  slope.difference = estimate.slope;
  slope.error =
      relative_error(derivative, estimate.slope, margin * estimate.uncertainty / tolerance);
  if (slope.error > tolerance) {
    slope.error = relative_error(derivative, estimate.slope, 0);
  } else {
    bool is_sharp = margin * estimate.uncertainty < credible * fabs(derivative);
    slope.verdict = is_sharp || derivative == 0 ? VERDICT_AGREES : VERDICT_UNRESOLVED;
  }
  return slope;
}

// A function may have one slope at long range and another close up, as a fine ripple does, or
// the flat side of a corner.
static bool agrees_at_another_scale(const Ladder *ladder, size_t best, double derivative,
                                    Slope *slope) {
  Estimate held = estimate_at(ladder, best);
  bool spans_corner = fabs(gap(ladder, best + 1)) > fabs(held.slope);
  for (size_t index = best + 1; index + 2 < ladder->count; index++) {
    Estimate other = estimate_at(ladder, index);
    if ((is_credible(other) || (spans_corner && is_flat(ladder, index))) &&
        fabs(other.slope - held.slope) > margin * (other.uncertainty + held.uncertainty) &&
        judge_by(ladder, index, derivative).verdict != VERDICT_WRONG) {
      *slope = judge_by(ladder, index, derivative);
      return true;
    }
  }
  return false;
}

// Whether even the shortest step changes the function wholesale, as in a chaotic system.
static bool is_rough(const Ladder *ladder) {
  const Rung *last = &ladder->rungs[ladder->count - 1];
  return fabs(central(ladder, ladder->count - 1)) > 1e3 * fabs(central(ladder, ladder->usual)) &&
         fabs(last->above - last->below) > 1e-3 * fmax(fabs(last->above), fabs(last->below));
}

Slope slope_judge(const Ladder *ladder, double derivative) {
  Slope slope;
  for (size_t index = 0; index < ladder->count; index++) {
    if (slope_confirm(ladder, index, derivative, &slope)) {
      return slope;
    }
  }
  if (!isfinite(central(ladder, ladder->count - 1))) {
    return slope_at(ladder, ladder->count - 1, VERDICT_EDGE, derivative);
  }
  // Rounding can mimic a jump over a few steps, but not down to the shortest.
  if (is_vertical_at(ladder, ladder->usual) &&
      is_vertical_at(ladder, ladder->usual + (ladder->is_single ? 1 : 6))) {
    return slope_at(ladder, ladder->usual + 1, VERDICT_KINK, derivative);
  }
  for (size_t index = ladder->usual - 1; index <= ladder->usual + 3; index++) {
    if (has_kink_at(ladder, index)) {
      slope = slope_at(ladder, index + 1, VERDICT_KINK, derivative);
      slope.has_sides = true;
      return slope;
    }
  }
  size_t best = best_rung(ladder);
  slope = judge_by(ladder, best, derivative);
  if (slope.verdict == VERDICT_WRONG &&
      !agrees_at_another_scale(ladder, best, derivative, &slope) &&
      !is_credible(estimate_at(ladder, best)) && is_rough(ladder)) {
    slope.verdict = VERDICT_UNRESOLVED;
    slope.error = 0;
  }
  return slope;
}
