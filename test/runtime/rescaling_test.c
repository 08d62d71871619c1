// The More-Garbow-Hillstrom problems end alike in any units, and never converge falsely.
// Usage: runtime_rescaling [SEED]
#include <lapacke.h>

#include "problems.h"
#include "random.h"
#include "support/check.h"

enum { RESCALINGS = 4 };

static uint64_t seed = 1;

typedef struct Trial {
  const Problem *problem;
  gad_precision precision;
  gad_method method;
  bool boxed;
  double start[MAX_LENGTH];
  double lower[MAX_LENGTH];
  double upper[MAX_LENGTH];
  double value_unit;
  double units[MAX_LENGTH];

  union {
    double doubles[MAX_LENGTH];
    float floats[MAX_LENGTH];
  } storage;
  gad_status status;
  double x[MAX_LENGTH]; // In the problem's own units.
} Trial;

static double rounded(const Trial *trial, double number) {
  return trial->precision == GAD_FLOAT ? (float)number : number;
}

static void store(const Trial *trial, void *vector, int index, double number) {
  if (trial->precision == GAD_FLOAT) {
    ((float *)vector)[index] = (float)number;
  } else {
    ((double *)vector)[index] = number;
  }
}

static void read_point(Trial *trial) {
  for (int index = 0; index < trial->problem->length; index++) {
    trial->x[index] = (trial->precision == GAD_FLOAT ? trial->storage.floats[index]
                                                     : trial->storage.doubles[index]) /
                      trial->units[index];
  }
}

static int evaluate_residuals(void *context, const gad_call *call, double *residuals,
                              double *jacobian) {
  (void)call;
  Trial *trial = context;
  int length = trial->problem->length;
  read_point(trial);
  int count = problem_residuals(trial->problem, trial->x, residuals, jacobian);
  for (int row = 0; row < count; row++) {
    residuals[row] = rounded(trial, residuals[row] * sqrt(trial->value_unit));
    for (int column = 0; jacobian && column < length; column++) {
      double *entry = &jacobian[row * length + column];
      *entry = rounded(trial, *entry * sqrt(trial->value_unit) / trial->units[column]);
    }
  }
  return 0;
}

// Every partial sum is rounded, as it would be in a function written in that precision.
static int evaluate_sum(void *context, const gad_call *call, double *value) {
  Trial *trial = context;
  int length = trial->problem->length;
  double residuals[MAX_RESIDUALS] = {0}, jacobian[MAX_RESIDUALS * MAX_LENGTH] = {0};
  evaluate_residuals(trial, call, residuals, jacobian);
  for (int column = -1; column < length; column++) {
    double sum = 0;
    for (int row = 0; row < MAX_RESIDUALS; row++) {
      sum =
          rounded(trial, sum + residuals[row] * (column < 0 ? residuals[row]
                                                            : 2 * jacobian[row * length + column]));
    }
    if (column < 0) {
      *value = sum;
    } else {
      store(trial, call->gradient[0], column, sum);
    }
  }
  return 0;
}

static void solve(Trial *trial) {
  size_t length = (size_t)trial->problem->length;
  double residuals[MAX_RESIDUALS], lower[MAX_LENGTH], upper[MAX_LENGTH];
  size_t count = (size_t)problem_residuals(trial->problem, trial->start, residuals, NULL);
  for (size_t index = 0; index < length; index++) {
    store(trial, &trial->storage, (int)index, trial->start[index] * trial->units[index]);
    lower[index] = trial->lower[index] * trial->units[index];
    upper[index] = trial->upper[index] * trial->units[index];
  }
  gad_callbacks callbacks = {.size = sizeof callbacks, .value_gradient = evaluate_sum};
  gad_problem *problem = trial->method == GAD_METHOD_LM
                             ? gad_problem_create_least_squares(trial->precision, count,
                                                                evaluate_residuals, NULL, trial)
                             : gad_problem_create(trial->precision, &callbacks, trial);
  gad_problem_add(problem, "x", &trial->storage, length);
  if (trial->boxed) {
    gad_problem_set_box(problem, "x", lower, length, upper, length);
  }
  gad_optimizer *optimizer = gad_optimizer_create(problem, NULL, NULL);
  require(optimizer, "no optimizer");
  gad_solve(optimizer);
  trial->status = *gad_get_status(optimizer);
  read_point(trial);
  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
}

static double value_at(const Trial *trial, const double *x) {
  double residuals[MAX_RESIDUALS];
  double sum = 0;
  for (int row = problem_residuals(trial->problem, x, residuals, NULL); row-- > 0;) {
    sum += residuals[row] * residuals[row];
  }
  return sum;
}

// The judge owes nothing to libgad. It takes Gauss-Newton steps in double, at dampings from none to
// very heavy, with the variables that press on a bound held there, and returns the lowest f found.
static double lowest_nearby(const Trial *trial) {
  int length = trial->problem->length;
  double residuals[MAX_RESIDUALS], jacobian[MAX_RESIDUALS * MAX_LENGTH];
  int count = problem_residuals(trial->problem, trial->x, residuals, jacobian);
  double lowest = value_at(trial, trial->x);
  for (int power = -8; power <= 4; power++) {
    double matrix[MAX_LENGTH][MAX_RESIDUALS + MAX_LENGTH] = {{0}},
                                              step[MAX_RESIDUALS + MAX_LENGTH] = {0};
    for (int column = 0; column < length; column++) {
      double slope = 0, norm = 0;
      for (int row = 0; row < count; row++) {
        slope += residuals[row] * jacobian[row * length + column];
        norm = hypot(norm, jacobian[row * length + column]);
        step[row] = -residuals[row];
      }
      double bound = slope > 0 ? trial->lower[column] : trial->upper[column];
      bool held = fabs(trial->x[column] - bound) <= 1e-6 * fabs(trial->x[column]);
      for (int row = 0; !held && row < count; row++) {
        matrix[column][row] = jacobian[row * length + column];
      }
      matrix[column][count + column] = norm > 0 ? norm * pow(10, power) : 1;
    }
    LAPACKE_dgels(LAPACK_COL_MAJOR, 'N', count + length, length, 1, matrix[0],
                  MAX_RESIDUALS + MAX_LENGTH, step, MAX_RESIDUALS + MAX_LENGTH);
    for (int column = 0; column < length; column++) {
      step[column] =
          fmin(fmax(trial->x[column] + step[column], trial->lower[column]), trial->upper[column]);
    }
    lowest = fmin(lowest, value_at(trial, step));
  }
  return lowest;
}

// A share of f, and what rounding the point alone may add to it.
static double slack(const Trial *trial) {
  int length = trial->problem->length;
  double residuals[MAX_RESIDUALS], jacobian[MAX_RESIDUALS * MAX_LENGTH];
  double epsilon = trial->precision == GAD_FLOAT ? FLT_EPSILON : DBL_EPSILON;
  double sum = sqrt(epsilon) * value_at(trial, trial->x);
  for (int entry = length * problem_residuals(trial->problem, trial->x, residuals, jacobian);
       entry-- > 0;) {
    sum += pow(16 * epsilon * jacobian[entry] * fmax(fabs(trial->x[entry % length]), 1), 2);
  }
  return sum;
}

static int misses;

static void complain(const Trial *trial, const char *complaint, double expected) {
  print_error("%s, %s, %s%s: %s; f is %.9g, not %.9g; %s\n", trial->problem->name,
              gad_method_name(trial->method), trial->precision == GAD_FLOAT ? "float" : "double",
              trial->boxed ? ", boxed" : "", complaint, value_at(trial, trial->x), expected,
              trial->status.message);
  misses++;
}

static void judge(const Trial *trial, const Trial *plain) {
  double value = value_at(trial, trial->x);
  if (trial->status.converged && lowest_nearby(trial) < value - slack(trial)) {
    complain(trial, "a false claim", lowest_nearby(trial));
  }
  if (!trial->status.converged) {
    complain(trial, "no convergence", lowest_nearby(trial));
  }
  if (fabs(value - value_at(plain, plain->x)) > slack(trial) + slack(plain)) {
    complain(trial, "another answer than in the plain units", value_at(plain, plain->x));
  }
}

static Trial started(Trial plain, double factor, uint64_t *random) {
  int length = plain.problem->length;
  Task task = problem_task(plain.problem, factor);
  plain.value_unit = 1;
  for (int index = 0; index < length; index++) {
    double size = 2 * fmax(1, fabs(task.start[index]));
    plain.units[index] = 1;
    plain.start[index] = task.start[index];
    plain.lower[index] = plain.boxed ? task.start[index] - size * uniform(random) : -INFINITY;
    plain.upper[index] = plain.boxed ? task.start[index] + size * uniform(random) : INFINITY;
  }
  return plain;
}

static void try_units(Trial plain, uint64_t *random) {
  int length = plain.problem->length;
  plain = started(plain, 1, random);
  solve(&plain);
  judge(&plain, &plain);
  for (int count = 0; count < RESCALINGS; count++) {
    Trial trial = plain;
    double factor = count % 2 ? 1e9 : 1e-9;
    *(count < 2 ? &trial.value_unit : &trial.units[(int)(length * uniform(random))]) = factor;
    solve(&trial);
    judge(&trial, &plain);
  }
}

TEST(units_change_neither_the_answer_nor_the_verdict) {
  uint64_t random = seed;
  for (size_t problem = 0; problem < problem_count; problem++) {
    for (int kind = 0; kind < 8; kind++) {
      try_units((Trial){.problem = &problems[problem],
                        .precision = kind & 1 ? GAD_FLOAT : GAD_DOUBLE,
                        .boxed = kind & 2,
                        .method = kind & 4 ? GAD_METHOD_LM : GAD_METHOD_LBFGS},
                &random);
    }
  }
  assert_int_equal(misses, 0);
}

static const Problem *problem_named(const char *name) {
  const Problem *problem = problems;
  while (strcmp(problem->name, name) != 0) {
    problem++;
  }
  return problem;
}

TEST(distant_starts_reach_zero) {
  const struct {
    const char *name;
    gad_precision precision;
    gad_method method;
    double factor;
  } cases[] = {{"Powell badly scaled", GAD_DOUBLE, GAD_METHOD_LBFGS, 5},
               {"Powell badly scaled", GAD_DOUBLE, GAD_METHOD_LBFGS, 10},
               {"Wood", GAD_FLOAT, GAD_METHOD_LM, 3e4},
               {"Broyden banded", GAD_FLOAT, GAD_METHOD_LBFGS, 3e4}};
  for (size_t index = 0; index < COUNT(cases); index++) {
    Trial trial = started((Trial){.problem = problem_named(cases[index].name),
                                  .precision = cases[index].precision,
                                  .method = cases[index].method},
                          cases[index].factor, NULL);
    solve(&trial);
    require(trial.status.converged && trial.status.value < 1e-9, "%s: f = %g; %s",
            cases[index].name, trial.status.value, trial.status.message);
  }
}

int main(int argc, char **argv) {
  seed = argc > 1 ? strtoull(argv[1], NULL, 10) : seed;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(units_change_neither_the_answer_nor_the_verdict),
      cmocka_unit_test(distant_starts_reach_zero)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
