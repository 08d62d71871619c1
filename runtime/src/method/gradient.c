// Steepest descent.
#include "method/method.h"

static Direction direct(gad_optimizer *optimizer, void *state) {
  (void)optimizer;
  (void)state;
  return DIRECTION_STEEPEST;
}

const Method gad_gradient_method = {
    .name = "gradient", .search = GAD_SEARCH_BACKTRACKING, .direct = direct};
