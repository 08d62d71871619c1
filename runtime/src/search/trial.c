#include "search/trial.h"

#include "observer/observer.h"
#include "optimizer/evaluate.h"
#include "search/visits.h"

static double move(gad_optimizer *optimizer, double alpha) {
  gad_enter(optimizer->options.observer, GAD_PHASE_RETRACTION);
  double predicted = gad_space_move(&optimizer->space, alpha, optimizer->gradient);
  gad_exit(optimizer->options.observer, GAD_PHASE_RETRACTION);
  return predicted;
}

Trial gad_trial_build(gad_optimizer *optimizer, double alpha) {
  Trial trial = {.alpha = alpha, .value = NAN, .slope = NAN, .predicted = move(optimizer, alpha)};
  trial.fingerprint = gad_space_fingerprint(&optimizer->space);
  optimizer->status.trials++;
  if (trial.fingerprint == optimizer->fingerprint) {
    trial.state = TRIAL_UNMOVED;
    trial.value = optimizer->status.value;
  }
  return trial;
}

static void remember(gad_optimizer *optimizer, Trial *trial, bool finite) {
  trial->state = finite ? TRIAL_FINITE : TRIAL_NON_FINITE;
  gad_visits_add(optimizer->visits,
                 (Visit){trial->fingerprint, finite ? trial->value : NAN, trial->has_gradient});
}

// A method that works in units never squares G, so it can come down from a start where that
// overflows.
static bool has_usable_gradient(gad_optimizer *optimizer, const Trial *trial) {
  if (isfinite(trial->gradient_squares)) {
    return true;
  }
  Operands operands = {.in = {optimizer->trial_gradients[trial->slot]}};
  return optimizer->adapts_units &&
         (!optimizer->current || isinf(optimizer->status.gradient_norm)) &&
         gad_reduce(&optimizer->vectors, KERNEL_SUM_KNOWN, optimizer->length, &operands).sum[1] ==
             (double)optimizer->length;
}

bool gad_trial_complete(gad_optimizer *optimizer, Trial *trial) {
  if (trial->has_gradient) {
    return true;
  }
  trial->slot = optimizer->free_slot;
  optimizer->differentiated = trial->fingerprint;
  if (!gad_evaluate_gradient(optimizer, trial->slot, &trial->value)) {
    return false;
  }
  trial->has_gradient = true;
  trial->gradient_squares =
      gad_space_screen(&optimizer->space, optimizer->trial_gradients[trial->slot]);
  remember(optimizer, trial, isfinite(trial->value) && has_usable_gradient(optimizer, trial));
  return true;
}

void gad_trial_measure_slope(gad_optimizer *optimizer, Trial *trial) {
  trial->slope = gad_space_slope(&optimizer->space, optimizer->trial_gradients[trial->slot]);
}

static bool complete_with_slope(gad_optimizer *optimizer, Trial *trial) {
  gad_enter(optimizer->options.observer, GAD_PHASE_RETRACTION);
  bool completed = gad_trial_complete(optimizer, trial);
  if (completed && trial->state == TRIAL_FINITE) {
    gad_trial_measure_slope(optimizer, trial);
  }
  gad_exit(optimizer->options.observer, GAD_PHASE_RETRACTION);
  return completed;
}

bool gad_trial_try(gad_optimizer *optimizer, double alpha, Need need, Trial *trial) {
  *trial = gad_trial_build(optimizer, alpha);
  if (trial->state == TRIAL_UNMOVED) {
    return true;
  }
  const Visit *visit = gad_visits_find(optimizer->visits, trial->fingerprint);
  if (visit) {
    trial->value = visit->value;
    trial->state = isnan(visit->value)   ? TRIAL_NON_FINITE
                   : visit->had_gradient ? TRIAL_SPENT
                                         : TRIAL_FINITE;
    if (trial->state != TRIAL_FINITE || need == NEED_VALUE) {
      return true;
    }
  }
  if (need == NEED_SLOPE) {
    return complete_with_slope(optimizer, trial);
  }
  if (need == NEED_GRADIENT || !gad_problem_has_objective(optimizer->problem)) {
    return gad_trial_complete(optimizer, trial);
  }
  if (!gad_evaluate_value(optimizer, &trial->value)) {
    return false;
  }
  remember(optimizer, trial, isfinite(trial->value));
  return true;
}

bool gad_trial_guard(gad_optimizer *optimizer, int *halvings) {
  if (++*halvings > optimizer->options.max_halvings) {
    return gad_stop(optimizer, GAD_NON_FINITE,
                    "f or its gradient is still not finite after shrinking the step %d times",
                    optimizer->options.max_halvings);
  }
  return true;
}

double gad_guard_factor(int halvings) {
  return halvings <= GENTLE_HALVINGS ? 0.5 : 1.0 / 16;
}

void gad_trial_keep(gad_optimizer *optimizer, const Trial *trial) {
  optimizer->free_slot = 1 - trial->slot;
}

void gad_trial_return_to(gad_optimizer *optimizer, const Trial *trial) {
  move(optimizer, trial->alpha);
}

bool gad_trial_decreases(const gad_optimizer *optimizer, const Line *line, const Trial *trial) {
  return trial->state == TRIAL_FINITE && trial->value < line->value &&
         trial->value <= line->value + optimizer->options.armijo * trial->predicted;
}

bool gad_trial_is_in_noise(const Line *line, const Trial *trial) {
  return fabs(trial->predicted) <= line->noise && fabs(trial->value - line->value) <= line->noise;
}
