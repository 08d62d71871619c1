#include "method/method.h"

void gad_scale_gradient(gad_optimizer *optimizer) {
  if (optimizer->method->works_in_units) {
    gad_weigh(&optimizer->vectors, optimizer->length, optimizer->scaled, optimizer->whitened,
              optimizer->units.lengths);
  }
}

void gad_forget_curvature(gad_optimizer *optimizer) {
  if (optimizer->method->forget) {
    optimizer->method->forget(optimizer, optimizer->method_state);
  }
}

const Method *gad_find_method(gad_method method) {
  static const Method *const methods[] = {
      [GAD_METHOD_LBFGS] = &gad_lbfgs_method,
      [GAD_METHOD_BFGS] = &gad_bfgs_method,
      [GAD_METHOD_DFP] = &gad_dfp_method,
      [GAD_METHOD_NEWTON] = &gad_newton_method,
      [GAD_METHOD_NEWTON_CG] = &gad_newton_cg_method,
      [GAD_METHOD_GRADIENT] = &gad_gradient_method,
      [GAD_METHOD_MOMENTUM] = &gad_momentum_method,
      [GAD_METHOD_ADAM] = &gad_adam_method,
      [GAD_METHOD_SCALAR_ADAM] = &gad_scalar_adam_method,
      [GAD_METHOD_USER] = &gad_user_method,
      [GAD_METHOD_LM] = &gad_lm_method,
  };
  return (size_t)method < sizeof methods / sizeof *methods ? methods[method] : NULL;
}

const char *gad_method_name(gad_method method) {
  const Method *found = gad_find_method(method);
  return found ? found->name : NULL;
}
