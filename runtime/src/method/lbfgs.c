// Limited-memory BFGS. With boxes, lbfgs_box.c chooses the direction whenever a bound matters.
#include "method/history.h"
#include "method/lbfgs_box.h"
#include "method/method.h"
#include "search/search.h"

typedef struct Lbfgs {
  History history;
  double *weights;     // By pair, for the two-loop recursion.
  double *scales;      // By slot: s'y / y'y, as measured.
  double *ratios;      // By slot: what y has been multiplied by since.
  size_t revision_age; // Pairs learned since the units were revised.
  BoxModel *box;
} Lbfgs;

static void offer_spare_slot(gad_optimizer *optimizer, const History *history) {
  optimizer->step = gad_history_step(history, history->spare);
  optimizer->change = gad_history_change(history, history->spare);
}

static void *create(gad_optimizer *optimizer) {
  Vectors *vectors = &optimizer->vectors;
  Lbfgs *lbfgs = gad_new_host(vectors, 1, sizeof *lbfgs);
  if (!lbfgs) {
    return NULL;
  }
  size_t slots = optimizer->options.history + 1;
  lbfgs->history = (History){.vectors = vectors, .slot_count = slots};
  lbfgs->history.rows = gad_new_matrix(vectors, 2 * slots, optimizer->length);
  lbfgs->history.curvatures = gad_new_host(vectors, slots, sizeof(double));
  lbfgs->weights = gad_new_host(vectors, slots, sizeof(double));
  lbfgs->scales = gad_new_host(vectors, slots, sizeof(double));
  lbfgs->ratios = gad_new_host(vectors, slots, sizeof(double));
  if (optimizer->space.bounded) {
    lbfgs->box = gad_box_model_create(&optimizer->space, &lbfgs->history);
  }
  if (!vectors->exhausted) {
    offer_spare_slot(optimizer, &lbfgs->history);
  }
  return lbfgs;
}

// direction = -H gradient. Large problems are limited by memory, so each update also takes the dot
// product that the next one needs.
static void two_loop(Lbfgs *lbfgs, const void *gradient, void *direction) {
  const History *history = &lbfgs->history;
  Vectors *vectors = history->vectors;
  size_t length = history->rows.columns;
  size_t slot = gad_history_slot(history, history->count - 1);
  double dot = gad_dot(vectors, length, gradient, gad_history_step(history, slot));
  const void *source = gradient;
  for (size_t pair = history->count; pair-- > 0;) {
    double weight = lbfgs->weights[pair] = dot / history->curvatures[slot];
    const void *change = gad_history_change(history, slot);
    double factor = pair > 0 ? 1 : -history->scale;
    slot = pair > 0 ? gad_history_slot(history, pair - 1) : slot;
    dot = gad_combine_dot(vectors, length, direction, factor, source, -factor * weight, change,
                          pair > 0 ? gad_history_step(history, slot) : change);
    source = direction;
  }
  for (size_t pair = 0; pair < history->count; pair++) {
    double weight = -lbfgs->weights[pair] - dot / history->curvatures[slot];
    const void *step = gad_history_step(history, slot);
    if (pair + 1 == history->count) {
      gad_combine(vectors, length, direction, 1, direction, weight, step);
    } else {
      slot = gad_history_slot(history, pair + 1);
      dot = gad_combine_dot(vectors, length, direction, 1, direction, weight, step,
                            gad_history_change(history, slot));
    }
  }
}

// The scale serves the directions that the pairs have not explored. One pair's s'y / y'y is ruled
// by the stiffest direction in y, so it is often far too small for them, and BFGS is slow to
// recover from short steps.
static double mean_scale(const Lbfgs *lbfgs) {
  const History *history = &lbfgs->history;
  double sum = 0;
  for (size_t pair = 0; pair < history->count; pair++) {
    sum += lbfgs->scales[gad_history_slot(history, pair)];
  }
  return sum / (double)history->count;
}

static void choose_scale(const gad_optimizer *optimizer, Lbfgs *lbfgs) {
  History *history = &lbfgs->history;
  double newest = lbfgs->scales[gad_history_slot(history, history->count - 1)];
  history->scale = fmax(newest, optimizer->search->needs_descent ? mean_scale(lbfgs) : 0);
}

// The pairs show each variable's own curvature, which a multiple of I cannot hold, but units can.
static void revise_units(gad_optimizer *optimizer, Lbfgs *lbfgs) {
  const History *history = &lbfgs->history;
  Units *units = &optimizer->units;
  gad_units_clear(units);
  for (size_t pair = 0; pair < history->count; pair++) {
    size_t slot = gad_history_slot(history, pair);
    gad_units_observe(units, gad_history_step(history, slot), gad_history_change(history, slot),
                      history->curvatures[slot]);
  }
  gad_units_revise(units, NULL);
  for (size_t pair = 0; pair < history->count; pair++) {
    size_t slot = gad_history_slot(history, pair);
    double squares = gad_units_convert(units, gad_history_step(history, slot),
                                       gad_history_change(history, slot));
    lbfgs->scales[slot] = lbfgs->ratios[slot] * history->curvatures[slot] / squares;
    if (lbfgs->box) {
      gad_box_learn(lbfgs->box, slot);
    }
  }
  gad_scale_gradient(optimizer);
  lbfgs->revision_age = 0;
}

static Direction direct(gad_optimizer *optimizer, void *state) {
  Lbfgs *lbfgs = state;
  Space *space = &optimizer->space;
  if (lbfgs->history.count == 0) {
    return DIRECTION_STEEPEST;
  }
  // A revision rewrites the whole history, which for many variables costs more than a direction.
  if (optimizer->adapts_units &&
      lbfgs->revision_age >= (optimizer->length > FEW_VARIABLES ? 5 : 3)) {
    revise_units(optimizer, lbfgs);
  }
  choose_scale(optimizer, lbfgs);
  if (!lbfgs->box) {
    two_loop(lbfgs, optimizer->scaled, space->direction);
  } else {
    gad_box_find_room(lbfgs->box, optimizer->gradient, optimizer->units.lengths);
    CauchyResult cauchy = gad_box_find_cauchy_point(lbfgs->box, optimizer->scaled);
    if (cauchy == CAUCHY_SINGULAR) {
      lbfgs->history.count = 0;
      return DIRECTION_STEEPEST;
    }
    if (cauchy == CAUCHY_INTERIOR) {
      two_loop(lbfgs, optimizer->scaled, space->direction);
    } else {
      gad_box_minimize_free(lbfgs->box, optimizer->scaled, space->direction);
    }
    gad_box_project(lbfgs->box, optimizer->scaled, space->direction);
  }
  gad_units_direct(&optimizer->units, space->direction);
  return DIRECTION_OWN;
}

static void transport(gad_optimizer *optimizer, void *state) {
  const History *history = &((Lbfgs *)state)->history;
  for (size_t pair = 0; pair < history->count; pair++) {
    size_t slot = gad_history_slot(history, pair);
    gad_space_transport(&optimizer->space, gad_history_step(history, slot));
    gad_space_transport(&optimizer->space, gad_history_change(history, slot));
  }
}

// s'y is the mean curvature over the step, but the next step starts from its end. The cubic through
// both values and slopes estimates the curvature there (Biggs, 1971). Returns the ratio of the two.
static double end_curvature_ratio(const gad_optimizer *optimizer, const Secant *secant) {
  const double limit = 4;
  double excess = 2 * (secant->end_slope - secant->rise) - secant->curvature; // 0 for a quadratic.
  double noise = gad_noise(optimizer);
  return fabs(excess) > noise ? clamp(1 + 3 * excess / secant->curvature, 1 / limit, limit) : 1;
}

static void learn(gad_optimizer *optimizer, void *state, const Secant *secant) {
  Lbfgs *lbfgs = state;
  History *history = &lbfgs->history;
  size_t slot = history->spare;
  // Under Static, values may come from different minibatches, and nothing catches a long step.
  bool searching = optimizer->search->needs_descent;
  double ratio = searching ? end_curvature_ratio(optimizer, secant) : 1;
  if (ratio != 1) {
    gad_scale(history->vectors, optimizer->length, optimizer->change, ratio, optimizer->change);
  }
  history->curvatures[slot] = ratio * secant->curvature;
  lbfgs->scales[slot] = secant->curvature / secant->change_squares;
  lbfgs->ratios[slot] = ratio;
  lbfgs->revision_age++;
  if (lbfgs->box) {
    gad_box_learn(lbfgs->box, slot);
  }
  history->spare = (slot + 1) % history->slot_count;
  history->count += history->count + 1 < history->slot_count;
  offer_spare_slot(optimizer, history);
}

// Old pairs age even when no new one comes. Otherwise a run of skips would freeze the model of a
// region that has been left behind.
static void skip(void *state) {
  History *history = &((Lbfgs *)state)->history;
  history->count -= history->count > 1;
}

static void forget(gad_optimizer *optimizer, void *state) {
  (void)optimizer;
  ((Lbfgs *)state)->history.count = 0;
}

const Method gad_lbfgs_method = {.name = "lbfgs",
                                 .search = GAD_SEARCH_WOLFE,
                                 .works_in_units = true,
                                 .create = create,
                                 .direct = direct,
                                 .transport = transport,
                                 .learn = learn,
                                 .skip = skip,
                                 .forget = forget};
