// Steps allocate nothing, and a failed allocation is reported and leaks nothing. The linker routes
// this program's and libgad's allocations through the wrappers here.
#include "support/fixture.h"

static long attempts;
static long live;
static long doomed = -1; // The attempt that fails.

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);

static void *counted(void *memory) {
  live += memory != NULL;
  return memory;
}

void *__wrap_malloc(size_t size) {
  return attempts++ == doomed ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
  return attempts++ == doomed ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t size) {
  if (attempts++ == doomed) {
    return NULL;
  }
  live += memory == NULL;
  return __real_realloc(memory, size);
}

void __wrap_free(void *memory) {
  live -= memory != NULL;
  __real_free(memory);
}

typedef struct Extras {
  gad_event_log *log;
  gad_timer *timer;
  gad_profile *profile;
  gad_chrome_trace *trace;
  gad_observer *progress;
  gad_observer *fan_out;
  gad_recorder *recorder;
} Extras;

static bool create_extras(Extras *extras, gad_error *error) {
  gad_recorder_options options;
  gad_recorder_options_defaults(&options, sizeof options);
  options.path = "/dev/null";
  options.select = (const char *[]){"*"};
  options.select_count = 1;
  *extras = (Extras){0};
  extras->log = gad_event_log_create(16, error);
  extras->timer = extras->log ? gad_timer_create(NULL, error) : NULL;
  extras->profile = extras->timer ? gad_profile_create(0, NULL, error) : NULL;
  extras->trace = extras->profile ? gad_chrome_trace_create(16, 0, NULL, error) : NULL;
  extras->progress = extras->trace ? gad_progress_create(stderr, INFINITY, error) : NULL;
  gad_observer *all[] = {gad_event_log_observer(extras->log), gad_timer_observer(extras->timer),
                         gad_profile_observer(extras->profile),
                         gad_chrome_trace_observer(extras->trace), extras->progress};
  extras->fan_out = extras->progress ? gad_fan_out_create(all, COUNT(all), error) : NULL;
  extras->recorder = extras->fan_out ? gad_recorder_create(&options, error) : NULL;
  return extras->recorder != NULL;
}

static void destroy_extras(Extras *extras) {
  gad_recorder_destroy(extras->recorder, NULL);
  gad_observer_destroy(extras->fan_out);
  gad_observer_destroy(extras->progress);
  gad_chrome_trace_destroy(extras->trace);
  gad_profile_destroy(extras->profile);
  gad_timer_destroy(extras->timer);
  gad_event_log_destroy(extras->log);
}

static void for_each_method_and_geometry(void (*check)(const Task *task, gad_method method)) {
  const Task tasks[] = {wood_task(), boxed_rosenbrock_task(), procrustes_task()};
  for (size_t task = 0; task < COUNT(tasks); task++) {
    for (int method = GAD_METHOD_LBFGS; method < GAD_METHOD_USER; method++) {
      bool dense = method >= GAD_METHOD_BFGS && method <= GAD_METHOD_NEWTON_CG;
      if (tasks[task].shape == SHAPE_FREE ||
          (tasks[task].shape == SHAPE_BOX ? !dense : method != GAD_METHOD_NEWTON)) {
        check(&tasks[task], (gad_method)method);
      }
    }
  }
}

static void check_steps(const Task *task, gad_method method) {
  Extras extras;
  assert_true(create_extras(&extras, NULL));
  gad_profile_enable(extras.profile, true);
  Fixture *fixture = fixture_create(*task, method, GAD_SEARCH_DEFAULT);
  fixture->options.observer = extras.fan_out;
  fixture->options.recorder = extras.recorder;
  fixture->options.trace_capacity = 4;
  fixture->options.max_iterations = 40;
  fixture_start(fixture);
  long before = attempts;
  fixture_solve(fixture);
  assert_int_equal(attempts, before);
  assert_true(before > 0 && fixture->status->iterations > 4);
  fixture_destroy(fixture);
  destroy_extras(&extras);
}

TEST(steps_never_allocate) {
  for_each_method_and_geometry(check_steps);
}

static void check_failures(const Task *task, gad_method method) {
  for (long position = 0, failed = true; failed; position++) {
    long before = live;
    Fixture *fixture = fixture_create(*task, method, GAD_SEARCH_DEFAULT);
    Extras extras;
    gad_error error;
    doomed = attempts + position;
    if (create_extras(&extras, &error)) {
      fixture->options.recorder = extras.recorder;
      fixture->optimizer =
          gad_optimizer_create(fixture_problem(fixture), &fixture->options, &error);
    }
    failed = attempts > doomed;
    doomed = -1;
    assert_int_equal(fixture->optimizer == NULL, failed);
    if (failed) {
      assert_int_equal(error.code, GAD_ERROR_MEMORY);
      assert_contains(error.message, "out of memory");
    }
    fixture_destroy(fixture);
    destroy_extras(&extras);
    assert_int_equal(live, before);
  }
}

TEST(each_allocation_can_fail_cleanly) {
  for_each_method_and_geometry(check_failures);
}

static int evaluate_residuals(void *context, const gad_call *call, double *residuals,
                              double *jacobian) {
  (void)context;
  const double *x = call->x[0];
  memcpy(residuals, (double[]){10 * (x[1] - x[0] * x[0]), 1 - x[0], x[1]}, 3 * sizeof(double));
  if (jacobian) {
    memcpy(jacobian, (double[]){-20 * x[0], 10, -1, 0, 0, 1}, 6 * sizeof(double));
  }
  return 0;
}

TEST(least_squares_keep_both_promises) {
  for (long position = 0, failed = true; failed; position++) {
    long before = live;
    double x[] = {-1.2, 1};
    gad_error error;
    doomed = attempts + position;
    gad_problem *problem =
        gad_problem_create_least_squares(GAD_DOUBLE, 3, evaluate_residuals, NULL, NULL);
    gad_problem_add(problem, "x", x, 2);
    gad_optimizer *optimizer = gad_optimizer_create(problem, NULL, &error);
    gad_uncertainty *found = NULL;
    if (optimizer) {
      long attempts_before = attempts;
      assert_int_equal(gad_solve(optimizer), GAD_GRADIENT_CONVERGED);
      assert_int_equal(attempts, attempts_before);
      found = gad_uncertainty_create(optimizer, &error);
    }
    failed = attempts > doomed;
    doomed = -1;
    assert_int_equal(error.code, failed ? GAD_ERROR_MEMORY : GAD_OK);
    assert_int_equal(found == NULL, failed);
    gad_uncertainty_destroy(found);
    gad_optimizer_destroy(optimizer);
    gad_problem_destroy(problem);
    assert_int_equal(live, before);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(steps_never_allocate),
      cmocka_unit_test(each_allocation_can_fail_cleanly),
      cmocka_unit_test(least_squares_keep_both_promises),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
