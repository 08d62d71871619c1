// The dense inverse Hessian H, in units, that BFGS and DFP update differently.
#ifndef GAD_METHOD_DENSE_H
#define GAD_METHOD_DENSE_H

#include "method/method.h"

typedef struct Dense {
  Matrix inverse;
  Matrix spare;  // For transposing; only on manifolds.
  void *product; // H y
  bool learned;  // H is no longer I.
} Dense;

// A Method that differs from the others of its kind only in how it updates H.
#define DENSE_METHOD(method_name, update)                                                          \
  {.name = (method_name),                                                                          \
   .search = GAD_SEARCH_BACKTRACKING,                                                              \
   .refuses_boxes = true,                                                                          \
   .works_in_units = true,                                                                         \
   .create = gad_dense_create,                                                                     \
   .direct = gad_dense_direct,                                                                     \
   .transport = gad_dense_transport,                                                               \
   .learn = (update),                                                                              \
   .forget = gad_dense_forget}

void *gad_dense_create(gad_optimizer *optimizer);
Direction gad_dense_direct(gad_optimizer *optimizer, void *state);
void gad_dense_transport(gad_optimizer *optimizer, void *state);
void gad_dense_forget(gad_optimizer *optimizer, void *state);

// Sets `product`, and returns y'Hy. A first pair also gives H its size.
double gad_dense_apply_to_change(gad_optimizer *optimizer, Dense *dense, const Secant *secant);
// H += factor left right'
void gad_dense_add_outer(gad_optimizer *optimizer, Dense *dense, double factor, const void *left,
                         const void *right);

#endif
