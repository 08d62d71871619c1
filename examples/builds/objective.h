#ifndef OBJECTIVE_H
#define OBJECTIVE_H

#ifndef RIDGE
#define RIDGE 0.5
#endif

#ifdef __cplusplus
extern "C" {
#endif

// The ridge-penalised squared error of the line w[0] + w[1] t.
double loss(int n, const double *w, const double *t, const double *y);

#ifdef __cplusplus
}
#endif

#endif
