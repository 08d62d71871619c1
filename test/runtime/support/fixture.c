#include "support/fixture.h"

#include <ctype.h>

static void read_vector(const Fixture *fixture, const void *source, double *target) {
  for (int index = 0; source && index < fixture->task.length; index++) {
    target[index] = fixture->precision == GAD_FLOAT ? ((const float *)source)[index]
                                                    : ((const double *)source)[index];
  }
}

static void write_vector(const Fixture *fixture, const double *source, void *target) {
  for (int index = 0; target && index < fixture->task.length; index++) {
    if (fixture->precision == GAD_FLOAT) {
      ((float *)target)[index] = (float)source[index];
    } else {
      ((double *)target)[index] = source[index];
    }
  }
}

static double round_to_precision(const Fixture *fixture, double value) {
  return fixture->precision == GAD_FLOAT ? (float)value : value;
}

static void check_feasible(const Fixture *fixture, const double *x) {
  const Task *task = &fixture->task;
  for (int index = 0; task->shape == SHAPE_BOX && index < task->length; index++) {
    require(x[index] >= task->lower[index] && x[index] <= task->upper[index],
            "x[%d] = %.17g is outside its box", index, x[index]);
  }
  if (task->columns > 0) {
    assert_near(orthonormality_error(x, task->length / task->columns, task->columns), 0,
                fixture->precision == GAD_FLOAT ? 1e-6 : 1e-12);
  }
}

static uint64_t hash_vector(uint64_t hash, const double *vector, int length) {
  const unsigned char *bytes = (const unsigned char *)vector;
  for (size_t index = 0; index < (size_t)length * sizeof *vector; index++) {
    hash = (hash ^ bytes[index]) * UINT64_C(0x100000001b3);
  }
  return hash;
}

static void check_fresh(Fixture *fixture, char kind, const double *x, const double *direction) {
  if (fixture->may_repeat || fixture->call_count >= MAX_WATCHED_CALLS) {
    return;
  }
  uint64_t point = hash_vector(1, x, fixture->task.length);
  point = kind == 'H' ? hash_vector(point, direction, fixture->task.length) : point;
  for (long index = 0; index < fixture->call_count; index++) {
    const Call *earlier = &fixture->calls[index];
    require(earlier->point != point || (earlier->kind == 'O' && kind == 'G'),
            "%s, %s: call %ld (%c) repeats call %ld (%c)", fixture->task.name,
            gad_method_name(fixture->options.method), fixture->call_count, kind, index,
            earlier->kind);
  }
  fixture->calls[fixture->call_count] = (Call){kind, point};
}

static int evaluate(void *context, const gad_call *call, double *value) {
  Fixture *fixture = context;
  void *gradient_storage = call->gradient ? call->gradient[0] : NULL;
  void *product_storage = call->product ? call->product[0] : NULL;
  double x[MAX_LENGTH] = {0};
  double gradient[MAX_LENGTH] = {0};
  double direction[MAX_LENGTH] = {0};
  double product[MAX_LENGTH] = {0};
  assert_ptr_equal(call->x[0], &fixture->storage);
  read_vector(fixture, call->x[0], x);
  // Read rather than assumed zero, as a generated function would add to what it is given.
  read_vector(fixture, gradient_storage, gradient);
  read_vector(fixture, product_storage, product);
  read_vector(fixture, call->direction ? call->direction[0] : NULL, direction);
  check_feasible(fixture, x);
  check_fresh(fixture, (char)(product_storage ? 'H' : gradient_storage ? 'G' : 'O'), x, direction);

  *value = fixture->task.function(&fixture->task, x, gradient_storage ? gradient : NULL, direction,
                                  product_storage ? product : NULL);
  *value =
      round_to_precision(fixture, *value * (gradient_storage ? 1 : 1 + fixture->objective_bias));
  long position = fixture->call_count++ - fixture->first_faulty_call;
  Fault fault =
      position >= 0 && position < fixture->faulty_call_count ? fixture->fault : FAULT_NONE;
  if (fault == FAULT_NAN_VALUE) {
    *value = NAN;
  } else if (fault == FAULT_NAN_DERIVATIVE) {
    gradient[0] = product[0] = NAN;
  }
  write_vector(fixture, gradient, gradient_storage);
  write_vector(fixture, product, product_storage);
  return fault == FAULT_CODE ? INJECTED_CODE : 0;
}

Fixture *fixture_create(Task task, gad_method method, gad_search search) {
  Fixture *fixture = calloc(1, sizeof *fixture);
  require(fixture, "out of memory");
  fixture->task = task;
  fixture->faulty_call_count = 1;
  gad_options_defaults(&fixture->options, sizeof fixture->options);
  fixture->options.method = method;
  fixture->options.search = search;
  return fixture;
}

void fixture_destroy(Fixture *fixture) {
  gad_optimizer_destroy(fixture->optimizer);
  gad_problem_destroy(fixture->problem);
  free(fixture);
}

void constrain_as(gad_problem *problem, const char *group, const Task *task) {
  size_t length = (size_t)task->length;
  size_t columns = (size_t)task->columns;
  if (task->shape == SHAPE_BOX) {
    gad_problem_set_box(problem, group, task->lower, length, task->upper, length);
  } else if (task->shape == SHAPE_SPHERE) {
    gad_problem_set_sphere(problem, group);
  } else if (task->shape == SHAPE_STIEFEL) {
    gad_problem_set_stiefel(problem, group, length / columns, columns);
  } else if (task->shape == SHAPE_GRASSMANN) {
    gad_problem_set_grassmann(problem, group, length / columns, columns);
  }
}

gad_problem *fixture_problem(Fixture *fixture) {
  if (!fixture->problem) {
    gad_callbacks callbacks = {.size = sizeof callbacks,
                               .value_gradient = evaluate,
                               .objective = fixture->without_objective ? NULL : evaluate,
                               .hessian_product = evaluate};
    write_vector(fixture, fixture->task.start, &fixture->storage);
    fixture->problem = gad_problem_create(fixture->precision, &callbacks, fixture);
    gad_problem_add(fixture->problem, "x", &fixture->storage, (size_t)fixture->task.length);
    constrain_as(fixture->problem, "x", &fixture->task);
  }
  return fixture->problem;
}

void fixture_start(Fixture *fixture) {
  if (!fixture->optimizer) {
    gad_error error;
    fixture->optimizer = gad_optimizer_create(fixture_problem(fixture), &fixture->options, &error);
    require(fixture->optimizer, "%s", error.message);
    fixture->status = gad_get_status(fixture->optimizer);
  }
}

static gad_reason drive(Fixture *fixture, gad_reason (*driver)(gad_optimizer *)) {
  fixture_start(fixture);
  gad_reason reason = driver(fixture->optimizer);
  read_vector(fixture, &fixture->storage, fixture->x);
  return reason;
}

gad_reason fixture_step(Fixture *fixture) {
  return drive(fixture, gad_step);
}

gad_reason fixture_solve(Fixture *fixture) {
  return drive(fixture, gad_solve);
}

void disable_convergence(gad_options *options) {
  options->gradient_tolerance = GAD_OFF;
  options->step_tolerance = options->step_tolerance_relative = GAD_OFF;
  options->value_tolerance = options->value_tolerance_relative = GAD_OFF;
}

void assert_consistent(Fixture *fixture) {
  const Task *task = &fixture->task;
  double expected[MAX_LENGTH] = {0};
  double held[MAX_LENGTH] = {0};
  double value = task->function(task, fixture->x, expected, NULL, NULL);
  assert_near(fixture->status->value, round_to_precision(fixture, value), 0);
  assert_non_null(gad_get_gradient(fixture->optimizer, 0));
  read_vector(fixture, gad_get_gradient(fixture->optimizer, 0), held);
  for (int index = 0; task->columns == 0 && index < task->length; index++) {
    assert_near(held[index], round_to_precision(fixture, expected[index]), 0);
  }
}

const char *spell_events(const gad_event_log *log) {
  static char text[1 << 16];
  size_t length = 0;
  size_t count = gad_event_log_count(log);
  require(3 * count < sizeof text && gad_event_log_dropped(log) == 0, "too many events");
  for (size_t index = 0; index < count; index++) {
    gad_logged_event event = gad_event_log_at(log, index);
    bool follows_enter = index > 0 && gad_event_log_at(log, index - 1).event == GAD_ENTER;
    if (event.event == GAD_ENTER) {
      if (index > 0) {
        text[length++] = follows_enter ? '(' : ' ';
      }
      text[length++] = (char)toupper(event.phase[0]);
    } else if (!follows_enter) {
      text[length++] = ')';
    }
  }
  text[length] = '\0';
  return text;
}
