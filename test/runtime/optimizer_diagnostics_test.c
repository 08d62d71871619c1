// What an optimizer records: probes at accepted points, and the sizes of its updates.
#define GAD_RECORD

#include "support/fixture.h"
#include "support/records.h"

static Records records;
static TaskFunction *unprobed;

static double probed(const Task *task, const double *x, double *gradient, const double *direction,
                     double *product) {
  gad_recorder_use(gad_recorder_use(NULL)); // Pausing must not let a rejected trial through.
  return GAD_DIAGNOSTIC("value", unprobed(task, x, gradient, direction, product), GAD_SUM);
}

TEST(only_accepted_points_report) {
  long rejected = 0;
  for (int method = GAD_METHOD_LBFGS; method < GAD_METHOD_USER; method++) {
    for (int search = GAD_SEARCH_BACKTRACKING; search <= GAD_SEARCH_WOLFE; search++) {
      gad_recorder_options options = collect_into(&records, &(const char *){"value"});
      Fixture *fixture = fixture_create(wood_task(), (gad_method)method, (gad_search)search);
      unprobed = fixture->task.function;
      fixture->task.function = probed;
      fixture->without_objective = method % 2;
      fixture->options.max_iterations = 30;
      fixture->options.trace_capacity = 31;
      fixture->options.recorder = create_recorder(&options);
      fixture_solve(fixture);
      gad_trace trace = gad_get_trace(fixture->optimizer);
      rejected += fixture->call_count - (long)trace.count;
      assert_int_equal(records.count, trace.count);
      for (size_t step = 0; step < trace.count; step++) {
        const Record *record = get_record(&records, (long)step, "diagnostics/value", "{}");
        assert_true(record->count == 1 && record->value == trace.entries[step].value);
      }
      assert_null(gad_recorder_use(NULL));
      gad_recorder_destroy(fixture->options.recorder, NULL);
      fixture_destroy(fixture);
    }
  }
  assert_true(rejected > 100);
}

// The gradient is 1 on the first array and 3 on the others.
static int slope(void *context, const gad_call *call, double *value) {
  (void)context;
  *value = 0;
  for (size_t index = 0; index < 6; index++) {
    double gradient = ((double *)call->gradient[index / 2])[index % 2] = index < 2 ? 1 : 3;
    *value += gradient * ((const double *)call->x[index / 2])[index % 2];
  }
  return 0;
}

static int rule(void *context, const gad_update *update) {
  (void)context;
  for (size_t index = 0; index < update->length; index++) {
    ((double *)update->step)[index] = -0.5 * ((const double *)update->gradient)[index];
  }
  GAD_DIAGNOSTIC("optimizer/own", update->length, GAD_SUM);
  assert_int_equal(gad_update_diagnostics_part(update, "tail", 1, 2), GAD_ERROR_INVALID);
  assert_int_equal(gad_update_diagnostics_part(update, "tail", 1, 1), GAD_OK);
  return gad_update_diagnostics(update);
}

static double measured(const char *name, const char *meta) {
  char full_name[64];
  snprintf(full_name, sizeof full_name, "diagnostics/optimizer/%s", name);
  return get_record(&records, 1, full_name, meta)->value;
}

TEST(update_sizes_fold_over_each_group) {
  for (int own_rule = 0; own_rule <= 1; own_rule++) {
    double x[] = {1.5, 1.5, 11.5, 11.5, 0.6, 0.8};
    gad_callbacks callbacks = {.size = sizeof callbacks, .value_gradient = slope};
    gad_problem *problem = gad_problem_create(GAD_DOUBLE, &callbacks, NULL);
    gad_problem_add(problem, "w", x, 2);
    gad_problem_add(problem, "w", x + 2, 2);
    gad_problem_add(problem, "u", x + 4, 2);
    gad_problem_set_sphere(problem, "u");
    gad_recorder_options recording = collect_into(&records, &(const char *){"optimizer/*"});
    gad_options options;
    gad_options_defaults(&options, sizeof options);
    options.method = own_rule ? GAD_METHOD_USER : GAD_METHOD_GRADIENT;
    options.rule = own_rule ? rule : NULL;
    options.search = GAD_SEARCH_STATIC;
    options.step = own_rule ? 1 : 0.5;
    options.recorder = create_recorder(&recording);
    gad_optimizer *optimizer = gad_optimizer_create(problem, &options, NULL);
    gad_step(optimizer);

    const char *group = "{\"param\":\"w\"}";
    assert_near(measured("grad-rms", group), (1 + 3) / 2.0, 1e-15);
    assert_near(measured("param-rms", group), (1 + 10) / 2.0, 1e-15);
    assert_near(measured("update-rms", group), (0.5 + 1.5) / 2, 1e-15);
    assert_near(measured("update-ratio", group), 0.5, 1e-15);
    assert_near(measured("constraint-error", group), 0, 0);
    assert_near(measured("constraint-error", "{\"param\":\"u\"}"), 0, 1e-15);
    assert_near(measured("grad-rms", "{\"param\":\"u\"}"), 0.6 / sqrt(2), 1e-15);
    assert_int_equal(records.count, own_rule ? 22 : 10);
    if (own_rule) {
      assert_near(measured("own", group), 4, 0);
      assert_near(measured("param-rms", "{\"param\":\"u\",\"part\":\"tail\"}"), x[5], 1e-15);
    }
    gad_optimizer_destroy(optimizer);
    gad_recorder_destroy(options.recorder, NULL);
    gad_problem_destroy(problem);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_accepted_points_report),
      cmocka_unit_test(update_sizes_fold_over_each_group),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
