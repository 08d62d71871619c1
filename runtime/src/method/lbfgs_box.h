// The direction of L-BFGS-B: minimize the quadratic model along the projected gradient path to see
// which variables stay at their bounds, then minimize it over the others.
//
// The model's Hessian is kept in the compact form B = theta I - W M W', where W = [Y, theta S].
#ifndef GAD_METHOD_LBFGS_BOX_H
#define GAD_METHOD_LBFGS_BOX_H

#include "geometry/space.h"
#include "method/history.h"

typedef struct BoxModel BoxModel;

typedef enum CauchyResult {
  CAUCHY_INTERIOR, // Every variable is free, so plain L-BFGS minimizes the model.
  CAUCHY_BOUND,
  CAUCHY_SINGULAR, // Rounding has ruined the history.
} CauchyResult;

BoxModel *gad_box_model_create(Space *space, const History *history);
// Call when a pair has been written to `slot`.
void gad_box_learn(BoxModel *model, size_t slot);

// These go in order, with at least one pair in the history. After the first, vectors are in units.
void gad_box_find_room(BoxModel *model, const void *gradient, const void *units);
CauchyResult gad_box_find_cauchy_point(BoxModel *model, const void *gradient);
void gad_box_minimize_free(BoxModel *model, const void *gradient, void *direction);
// Brings the model's minimizer into the box, keeping it no worse than the Cauchy point.
void gad_box_project(BoxModel *model, const void *gradient, void *direction);

#endif
