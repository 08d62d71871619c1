// Run under mpirun. Each rank compares the shared run with one that it makes alone on all the data.
#define GAD_RECORD

#include <gad/mpi.h>

#include "support/records.h"
#include "support/tasks.h"

enum { SAMPLES = 101, FEATURES = 3, FAILURE_CODE = 42 };

typedef enum Mishap { MISHAP_NONE, MISHAP_CODE, MISHAP_NAN, MISHAP_CANCEL, MISHAP_TIME } Mishap;

static int rank;
static int rank_count;
static gad_ranks *ranks;
static double features[SAMPLES][FEATURES];
static double labels[SAMPLES];

typedef struct Fit {
  gad_shard shard;
  double w[FEATURES];
  Mishap mishap;
  long calls;
  gad_options options;
  gad_problem *problem;
  gad_optimizer *optimizer;
} Fit;

// Uneven on purpose, and with three ranks the first has nothing.
static gad_shard own_shard(void) {
  static const size_t edges[3][4] = {{0, SAMPLES}, {0, 90, SAMPLES}, {0, 0, 13, SAMPLES}};
  const size_t *edge = &edges[rank_count - 1][rank];
  return (gad_shard){edge[0], edge[1] - edge[0]};
}

// Logistic regression.
static int evaluate(void *context, const gad_call *call, double *value) {
  Fit *fit = context;
  *value = 0;
  for (size_t sample = fit->shard.first; sample < fit->shard.first + fit->shard.count; sample++) {
    const double *x = features[sample];
    double logit = 0, turn = 0;
    for (int index = 0; index < FEATURES; index++) {
      logit += x[index] * fit->w[index];
      turn += call->direction ? x[index] * ((const double *)call->direction[0])[index] : 0;
    }
    GAD_DIAGNOSTIC("logit", logit, GAD_MAX);
    GAD_DIAGNOSTIC("margin", fabs(logit), GAD_MIN, "quarter", sample / 26);
    GAD_METRIC("samples", 1, GAD_SUM);
    double chance = GAD_DIAGNOSTIC("chance", 1 / (1 + exp(-logit)), GAD_MEAN);
    *value += log1p(exp(logit)) - labels[sample] * logit;
    for (int index = 0; call->gradient && index < FEATURES; index++) {
      ((double *)call->gradient[0])[index] += (chance - labels[sample]) * x[index];
      if (call->product) {
        ((double *)call->product[0])[index] += chance * (1 - chance) * turn * x[index];
      }
    }
  }
  bool due = ++fit->calls > 3;
  *value = due && fit->mishap == MISHAP_NAN ? NAN : *value;
  return due && fit->mishap == MISHAP_CODE ? FAILURE_CODE : 0;
}

static void prepare(Fit *fit, bool shared, gad_method method) {
  *fit = (Fit){.shard = shared ? own_shard() : (gad_shard){0, SAMPLES}};
  fit->w[0] = shared ? rank : 0; // Only rank 0's start counts.
  gad_callbacks callbacks = {sizeof callbacks, evaluate, evaluate, evaluate, NULL};
  fit->problem = gad_problem_create(GAD_DOUBLE, &callbacks, fit);
  gad_problem_add(fit->problem, "w", fit->w, FEATURES);
  gad_options_defaults(&fit->options, sizeof fit->options);
  fit->options.method = method;
  fit->options.ranks = shared ? ranks : NULL;
}

static const gad_status *solve(Fit *fit) {
  gad_error error;
  fit->optimizer = gad_optimizer_create(fit->problem, &fit->options, &error);
  require(fit->optimizer, "%s", error.message);
  gad_solve(fit->optimizer);
  return gad_get_status(fit->optimizer);
}

static void finish(Fit *fit) {
  gad_optimizer_destroy(fit->optimizer);
  gad_recorder_destroy(fit->options.recorder, NULL);
  gad_problem_destroy(fit->problem);
}

static void assert_same_on_all_ranks(const Fit *fit) {
  const gad_status *status = gad_get_status(fit->optimizer);
  double own[] = {fit->w[0], fit->w[1], fit->w[2], status->value, (double)status->iterations};
  double first[COUNT(own)];
  memcpy(first, own, sizeof own);
  MPI_Bcast(first, COUNT(own), MPI_DOUBLE, 0, MPI_COMM_WORLD);
  assert_memory_equal(own, first, sizeof own);
}

TEST(every_method_finds_the_same_parameters) {
  for (int method = GAD_METHOD_LBFGS; method < GAD_METHOD_USER; method++) {
    Fit alone, shared;
    prepare(&alone, false, (gad_method)method);
    prepare(&shared, true, (gad_method)method);
    alone.options.gradient_tolerance = shared.options.gradient_tolerance = 1e-4;
    gad_timer *timer = gad_timer_create(NULL, NULL);
    shared.options.observer = gad_timer_observer(timer);
    assert_int_equal(solve(&shared)->iterations, solve(&alone)->iterations);
    assert_same_on_all_ranks(&shared);
    for (int index = 0; index < FEATURES; index++) {
      assert_near(shared.w[index], alone.w[index], 1e-8);
    }
    assert_int_equal(gad_timer_find(timer, "allreduce").entries, shared.calls);
    gad_timer_destroy(timer);
    finish(&alone);
    finish(&shared);
  }
}

static int evaluate_residuals(void *context, const gad_call *call, double *residuals,
                              double *jacobian) {
  (void)call;
  const Fit *fit = context;
  for (size_t row = 0; row < fit->shard.count; row++) {
    const double *x = features[fit->shard.first + row];
    double chance = 1 / (1 + exp(-x[0] * fit->w[0] - x[1] * fit->w[1] - x[2] * fit->w[2]));
    residuals[row] = chance - labels[fit->shard.first + row];
    for (size_t index = 0; jacobian && index < FEATURES; index++) {
      jacobian[row * FEATURES + index] = chance * (1 - chance) * x[index];
    }
  }
  return 0;
}

TEST(least_squares_and_their_errors_are_as_on_one_rank) {
  Fit fits[3];
  gad_uncertainty *found[3];
  for (int way = 0; way < 3; way++) {
    Fit *fit = &fits[way];
    prepare(fit, way > 0, GAD_METHOD_LM);
    gad_problem_destroy(fit->problem);
    fit->problem = gad_problem_create_least_squares(GAD_DOUBLE, fit->shard.count,
                                                    evaluate_residuals, NULL, fit);
    gad_problem_add(fit->problem, "w", fit->w, FEATURES);
    fit->options.average_ranks = way == 2;
    assert_true(solve(fit)->converged);
    assert_same_on_all_ranks(fit);
    found[way] = gad_uncertainty_create(fit->optimizer, NULL);
    require(found[way], "no standard errors");
    assert_int_equal(found[way]->degrees_of_freedom, SAMPLES - FEATURES);
    for (int index = 0; index < FEATURES; index++) {
      assert_near(fit->w[index], fits[0].w[index], 1e-6);
      assert_near(found[way]->standard_errors[index], found[0]->standard_errors[index], 1e-6);
    }
  }
  for (int way = 0; way < 3; way++) {
    gad_uncertainty_destroy(found[way]);
    finish(&fits[way]);
  }
}

TEST(averaging_divides_by_the_ranks_and_the_sum_is_a_nested_phase) {
  Fit fit;
  prepare(&fit, true, GAD_METHOD_LBFGS);
  gad_event_log *log = gad_event_log_create(8, NULL);
  fit.options.observer = gad_event_log_observer(log);
  fit.options.average_ranks = true;
  fit.options.max_iterations = 0;
  assert_near(solve(&fit)->value, SAMPLES * log1p(1) / rank_count, 1e-12);
  assert_string_equal(gad_event_log_at(log, 1).phase, "allreduce");
  assert_string_equal(gad_event_log_at(log, 3).phase, "gradient");
  gad_event_log_destroy(log);
  finish(&fit);
}

static int evaluate_batch(void *context, size_t index) {
  double value;
  return index == 0 ? evaluate(context, &(gad_call){0}, &value) : 0;
}

TEST(series_fold_as_if_on_one_rank) {
  static Records records[2];
  for (int shared = 0; shared <= 1; shared++) {
    Fit fit;
    prepare(&fit, shared, GAD_METHOD_LBFGS);
    gad_recorder_options options = collect_into(&records[shared], &(const char *){"*"});
    options.ranks = fit.options.ranks;
    options.every = 2;
    fit.options.recorder = create_recorder(&options);
    fit.options.max_iterations = 4;
    solve(&fit);
    gad_recorder_begin_step(fit.options.recorder, 99);
    assert_int_equal(
        gad_evaluate(fit.options.recorder, 1 + (size_t)rank, evaluate_batch, &fit, NULL), GAD_OK);
    fit.mishap = rank == rank_count - 1 ? MISHAP_CODE : MISHAP_NONE;
    assert_int_equal(gad_evaluate(fit.options.recorder, 1, evaluate_batch, &fit, NULL) != GAD_OK,
                     shared || fit.mishap);
    finish(&fit);
  }
  assert_int_equal(records[1].count, rank == 0 ? 4 * 7 + 2 + 2 * 5 : 0);
  for (size_t index = 0; index < records[1].count; index++) {
    const Record *folded = &records[1].items[index];
    const Record *expected = get_record(&records[0], folded->step, folded->name, folded->meta);
    assert_near(folded->value, expected->value, 1e-11);
    assert_int_equal(folded->count, expected->count);
    assert_string_equal(folded->split, expected->split);
  }
}

static int maybe_cancel(void *context, const gad_status *status) {
  return ((Fit *)context)->mishap == MISHAP_CANCEL && status->iterations == 2;
}

TEST(a_mishap_on_one_rank_stops_them_all) {
  const gad_reason reasons[] = {[MISHAP_CODE] = GAD_CALLBACK_FAILED,
                                [MISHAP_NAN] = GAD_NON_FINITE,
                                [MISHAP_CANCEL] = GAD_CANCELLED,
                                [MISHAP_TIME] = GAD_TIME_LIMIT};
  const gad_method methods[] = {GAD_METHOD_LBFGS, GAD_METHOD_GRADIENT, GAD_METHOD_ADAM};
  for (int culprit = 0; culprit < rank_count; culprit++) {
    for (int mishap = MISHAP_CODE; mishap <= MISHAP_TIME; mishap++) {
      for (size_t method = 0; method < COUNT(methods); method++) {
        Fit fit;
        prepare(&fit, true, methods[method]);
        fit.mishap = rank == culprit ? (Mishap)mishap : MISHAP_NONE;
        fit.options.on_iteration = maybe_cancel;
        fit.options.iteration_context = &fit;
        fit.options.max_seconds = fit.mishap == MISHAP_TIME ? 1e-12 : 0;
        const gad_status *status = solve(&fit);
        assert_int_equal(status->reason, reasons[mishap]);
        assert_int_equal(status->callback_code, mishap == MISHAP_CODE ? FAILURE_CODE : 0);
        assert_true(mishap != MISHAP_CANCEL || status->iterations == 2);
        assert_true(isfinite(status->value));
        assert_same_on_all_ranks(&fit);
        finish(&fit);
      }
    }
  }
}

// Fails on the last rank if `context` is set; otherwise proposes NaN on rank 1 alone.
static int unruly(void *context, const gad_update *update) {
  ((double *)update->step)[0] = rank == 1 ? NAN : 0.01;
  return context && rank == rank_count - 1 ? FAILURE_CODE : 0;
}

TEST(a_rule_that_fails_or_differs_on_one_rank_stops_them_all) {
  for (int fails = 0; fails <= 1; fails++) {
    Fit fit;
    prepare(&fit, true, GAD_METHOD_USER);
    fit.options.rule = unruly;
    fit.options.rule_context = fails ? &fit : NULL;
    fit.options.max_iterations = 5;
    gad_reason diverged = rank_count > 1 ? GAD_COMMUNICATION_FAILED : GAD_ITERATION_LIMIT;
    assert_int_equal(solve(&fit)->reason, fails ? GAD_CALLBACK_FAILED : diverged);
    finish(&fit);
  }
}

TEST(a_bad_setup_on_one_rank_fails_on_all) {
  Fit fit;
  gad_error error;
  prepare(&fit, true, GAD_METHOD_LBFGS);
  fit.options.history = rank == rank_count - 1 ? 0 : 10;
  assert_null(gad_optimizer_create(fit.problem, &fit.options, &error));
  assert_contains(error.message, rank == rank_count - 1 ? "history" : "another rank");
  if (rank_count > 1) {
    fit.options.history = 5 + (size_t)rank;
    assert_null(gad_optimizer_create(fit.problem, &fit.options, &error));
    assert_contains(error.message, "differ");
  }
  finish(&fit);

  static Records records;
  gad_recorder_options options = collect_into(&records, NULL);
  options.ranks = ranks;
  options.path = "no-such-folder/out.csv";
  assert_null(gad_recorder_create(&options, &error));
  assert_int_equal(error.code, rank == 0 ? GAD_ERROR_IO : GAD_ERROR_COMMUNICATION);
}

TEST(shards_tile_the_data) {
  for (unsigned long total = 0; total < 8; total++) {
    gad_shard shard = gad_mpi_shard(ranks, total);
    unsigned long count = shard.count, end = 0;
    MPI_Scan(&count, &end, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
    assert_int_equal(shard.first + shard.count, end);
    assert_in_range(shard.count, total / (size_t)rank_count, total / (size_t)rank_count + 1);
    assert_true(rank + 1 < rank_count || end == total);
  }
}

int main(int argc, char **argv) {
  if (gad_mpi_create(MPI_COMM_WORLD, NULL)) {
    fputs("gad_mpi_create must fail before MPI_Init\n", stderr);
    return 1;
  }
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
  ranks = gad_mpi_create(MPI_COMM_WORLD, NULL);
  if (!ranks || rank_count > 3) {
    fputs("this test needs from 1 to 3 ranks\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  unsigned seed = 3;
  for (int sample = 0; sample < SAMPLES; sample++) {
    for (int index = 0; index < FEATURES; index++) {
      features[sample][index] = (index + 1) * next_random(&seed);
    }
    labels[sample] = features[sample][0] - features[sample][1] > 2 * next_random(&seed);
  }
  // A rank that failed and went on would leave the others waiting.
  setenv("CMOCKA_TEST_ABORT", "1", 1);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_method_finds_the_same_parameters),
      cmocka_unit_test(least_squares_and_their_errors_are_as_on_one_rank),
      cmocka_unit_test(averaging_divides_by_the_ranks_and_the_sum_is_a_nested_phase),
      cmocka_unit_test(series_fold_as_if_on_one_rank),
      cmocka_unit_test(a_mishap_on_one_rank_stops_them_all),
      cmocka_unit_test(a_rule_that_fails_or_differs_on_one_rank_stops_them_all),
      cmocka_unit_test(a_bad_setup_on_one_rank_fails_on_all),
      cmocka_unit_test(shards_tile_the_data),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  gad_mpi_destroy(ranks);
  MPI_Finalize();
  return failures;
}
