// Calling the problem's callbacks, at the point in the caller's arrays.
//
// Each call is counted, observed, and summed over ranks. A false result means the run has stopped.
#ifndef GAD_OPTIMIZER_EVALUATE_H
#define GAD_OPTIMIZER_EVALUATE_H

#include "optimizer/optimizer.h"

bool gad_evaluate_value(gad_optimizer *optimizer, double *value);
// The gradient, and any diagnostics, go to the trial slot `slot`.
bool gad_evaluate_gradient(gad_optimizer *optimizer, int slot, double *value);
// The callback's own Hessian product.
bool gad_evaluate_product(gad_optimizer *optimizer, const void *direction, void *product);
// The Riemannian Hessian at the accepted point, times a step. Both that and the product are in
// units. It overwrites `tangent`.
bool gad_evaluate_hessian(gad_optimizer *optimizer, const void *step, void *tangent, void *product);

#endif
