// Fits whose parameters lie along a valley: one that bends, is level, or falls for ever.
#include <complex.h>

#include "support/check.h"

enum { POINTS = 12, MOST = 3 };

typedef double complex Number;
typedef Number Model(const Number *p, double t);

typedef struct Fit {
  Model *model;
  size_t length;
  double p[MOST];
  double y[POINTS];
  bool single;
  bool by_lbfgs;
  double huber;
  const double *lower;
  float narrow[MOST];
  gad_status status;
} Fit;

static double time_at(int point) {
  return 0.2 * (point + 1);
}

static double rounded(const Fit *fit, double number) {
  return fit->single ? (float)number : number;
}

static int evaluate(void *context, const gad_call *call, double *residuals, double *jacobian) {
  (void)call;
  const Fit *fit = context;
  for (size_t column = 0; column < fit->length; column++) {
    Number p[MOST];
    for (size_t index = 0; index < fit->length; index++) {
      p[index] = fit->single ? fit->narrow[index] : fit->p[index];
    }
    double step = 1e-20 * (p[column] == 0 ? 1 : cabs(p[column]));
    p[column] += step * I;
    for (int point = 0; point < POINTS; point++) {
      Number value = fit->model(p, time_at(point));
      residuals[point] = rounded(fit, rounded(fit, creal(value)) - fit->y[point]);
      if (jacobian) {
        jacobian[(size_t)point * fit->length + column] = rounded(fit, cimag(value) / step);
      }
    }
  }
  return 0;
}

static Fit with_data(Fit fit, Model *source, const Number *truth, double scatter) {
  for (int point = 0; point < POINTS; point++) {
    fit.y[point] = creal(source(truth, time_at(point))) + scatter * sin(7.0 * point * point);
  }
  return fit;
}

// The two lowest bits of `kind` choose the precision and the method.
static Fit solved(Fit fit, int kind) {
  fit.single = kind & 1;
  fit.by_lbfgs = kind & 2;
  for (size_t index = 0; index < fit.length; index++) {
    fit.narrow[index] = (float)fit.p[index];
  }
  gad_problem *problem = gad_problem_create_least_squares(fit.single ? GAD_FLOAT : GAD_DOUBLE,
                                                          POINTS, evaluate, NULL, &fit);
  gad_problem_add(problem, "p", fit.single ? (void *)fit.narrow : (void *)fit.p, fit.length);
  if (fit.huber > 0) {
    gad_problem_set_loss(problem, GAD_LOSS_HUBER, fit.huber);
  }
  if (fit.lower) {
    gad_problem_set_box(problem, "p", fit.lower, fit.length, NULL, 0);
  }
  gad_options options;
  gad_options_defaults(&options, sizeof options);
  options.prefer_lm = !fit.by_lbfgs;
  gad_optimizer *optimizer = gad_optimizer_create(problem, &options, NULL);
  require(optimizer, "no optimizer");
  gad_solve(optimizer);
  fit.status = *gad_get_status(optimizer);
  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
  return fit;
}

static Fit from(Fit fit, double first, double second, double third) {
  memcpy(fit.p, (double[]){first, second, third}, sizeof fit.p);
  return fit;
}

// Returns whether it converged.
static bool check_claim(Fit fit, double least) {
  require(!fit.status.converged || fit.status.value <= 1.01 * least, "%s, %s: f = %g, not %g; %s",
          fit.single ? "float" : "double", fit.by_lbfgs ? "lbfgs" : "lm", fit.status.value, least,
          fit.status.message);
  return fit.status.converged;
}

static Number arrhenius(const Number *p, double t) {
  return p[0] * cexp(-p[1] / (290 + 25 * t));
}

TEST(a_bent_valley_is_followed_to_its_end_in_float) {
  int converged = 0;
  for (int kind = 0; kind < 4; kind++) {
    double unit = kind & 2 ? 1e9 : 1;
    Fit fit = with_data((Fit){.model = arrhenius, 2, .huber = kind & 1 ? 3 * unit : 0}, arrhenius,
                        (Number[]){1e10 * unit, 6000}, 2 * unit);
    double least = solved(from(fit, 1e10 * unit, 6000, 0), 0).status.value;
    for (int start = 0; start < 50; start++) {
      Fit tried = from(fit, unit * pow(10, 7 + start % 5), 3000 * (1 + floor(start / 5.0)), 0);
      converged += check_claim(solved(tried, 1), least) + check_claim(solved(tried, 3), least);
    }
  }
  assert_in_range(converged, 340, 400); // Some of these starts are hopeless.
}

static Number saturating(const Number *p, double t) {
  return p[0] * t / (p[1] + t);
}

static Number steepening(const Number *p, double t) {
  return p[0] * t * (1 + p[1] * t);
}

TEST(a_run_towards_infinity_has_not_converged) {
  Fit fit = with_data((Fit){.model = saturating, 2, {1, 1}}, steepening, (Number[]){1, 0.1}, 0.01);
  fit.lower = (double[]){0, 0};
  for (int kind = 0; kind < 4; kind++) {
    gad_status status = solved(fit, kind).status;
    require(status.reason == GAD_PLATEAU, "kind %d: %s", kind, status.message);
    assert_contains(status.message, "p[1] runs towards infinity");
  }
}

static Number product(const Number *p, double t) {
  return p[0] * p[1] * t + p[2];
}

static Number circle(const Number *p, double t) {
  return (p[0] * p[0] + p[1] * p[1]) * t + p[2];
}

static Number shifted_growth(const Number *p, double t) {
  return p[0] * cexp(p[1] + p[2] * t);
}

static Number ratio(const Number *p, double t) {
  return p[0] * t / (p[1] + p[2] * t);
}

TEST(a_level_valley_is_a_minimum) {
  Model *models[] = {product, circle, shifted_growth, ratio};
  for (size_t model = 0; model < COUNT(models); model++) {
    Fit fit =
        with_data((Fit){.model = models[model], 3}, models[model], (Number[]){2, 1.5, 0.7}, 0.01);
    double least = solved(from(fit, 2, 1.5, 0.7), 0).status.value;
    for (int kind = 0; kind < 32; kind++) {
      fit.lower = kind & 4 ? (double[]){0, 0, 0} : NULL;
      Fit found = solved(from(fit, 0.5 + 0.1 * kind, 2 - 0.05 * kind, 1), kind);
      require(check_claim(found, least), "model %zu, kind %d: %s", model, kind,
              found.status.message);
    }
  }
}

static Number decay(const Number *p, double t) {
  return p[0] * cexp(-p[1] * t);
}

// The amplitude falls by many powers of ten, and f with it, long before either is really small.
// From the last start, the gradient's squares overflow.
TEST(a_steep_fall_is_not_taken_for_f_going_to_zero) {
  Fit fit = with_data((Fit){.model = decay, 2}, decay, (Number[]){2, 0.5}, 0.01);
  for (int rate = 20; rate <= 100; rate += 20) {
    for (int kind = 0; kind < 4; kind += 2) {
      gad_status status = solved(from(fit, 1, -rate, 0), kind).status;
      require(status.value < 100 || (kind == 2 && !status.converged && status.iterations > 0),
              "rate %d, kind %d: f = %g; %s", rate, kind, status.value, status.message);
    }
  }
}

// The model then meets the last point alone, and f is level to rounding for a long way.
TEST(a_level_valley_is_named_however_far_f_fell_to_it) {
  Fit fit = with_data((Fit){.model = decay, 2}, decay, (Number[]){2, 0.5}, 0.01);
  fit.y[POINTS - 2] = 0;
  for (int rate = 100; rate <= 140; rate += 5) {
    for (int kind = 0; kind < 4; kind += 2) {
      gad_status status = solved(from(fit, 1, -rate, 0), kind).status;
      require(!status.converged || status.value < 1 || strstr(status.message, "valley"),
              "rate %d, kind %d: f = %g; %s", rate, kind, status.value, status.message);
    }
  }
}

static Number clock_line(const Number *p, double t) {
  return p[0] + p[1] * (1.7e9 + 400 * t);
}

TEST(a_valley_that_ends_at_a_bound_converges_there) {
  for (int kind = 0; kind < 400; kind += 2) {
    Fit fit = with_data((Fit){.model = clock_line, 2}, clock_line, (Number[]){-1.7e6, 1e-3},
                        0.01 + 1e-4 * kind);
    fit.lower = (double[]){-1.6e6, 0};
    gad_status status = solved(from(fit, -1e6 - 1e3 * kind, 1e-3, 0), kind).status;
    require(status.converged, "kind %d: %s", kind, status.message);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_bent_valley_is_followed_to_its_end_in_float),
      cmocka_unit_test(a_run_towards_infinity_has_not_converged),
      cmocka_unit_test(a_level_valley_is_a_minimum),
      cmocka_unit_test(a_steep_fall_is_not_taken_for_f_going_to_zero),
      cmocka_unit_test(a_level_valley_is_named_however_far_f_fell_to_it),
      cmocka_unit_test(a_valley_that_ends_at_a_bound_converges_there),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
