// The table of programs that judge.py writes for runner.c.
#ifndef GADC_TEST_RANDOM_RUNNER_H
#define GADC_TEST_RANDOM_RUNNER_H

typedef double Original(int n, int m, const int *k, const double *x, double *y, const double *c);
typedef double Gradient(int n, int m, const int *k, const double *x, double *y, const double *c,
                        double *d_x, double *d_y);
typedef double Tangent(int n, int m, const int *k, const double *x, double *y, const double *c,
                       const double *d_x, double *d_y, double *d_result);

typedef struct {
  const char *name;
  Gradient *gradient;
  Tangent *tangent;
} Variant;

enum { MOST_VARIANTS = 12 };

typedef struct {
  long seed;
  int has_floats;
  Original *original;
  Variant variants[MOST_VARIANTS]; // The oracle first, and a null name last.
} Program;

extern const Program programs[]; // A null original ends it.

#endif
