// Heavy-ball momentum.
#include "method/method.h"

typedef struct Momentum {
  void *moment;
  bool moving;
} Momentum;

static void *create(gad_optimizer *optimizer) {
  Momentum *momentum = gad_new_host(&optimizer->vectors, 1, sizeof *momentum);
  if (momentum) {
    momentum->moment = gad_new_vector(&optimizer->vectors, optimizer->length);
  }
  return momentum;
}

static Direction direct(gad_optimizer *optimizer, void *state) {
  Momentum *momentum = state;
  gad_combine(&optimizer->vectors, optimizer->length, momentum->moment, optimizer->options.momentum,
              momentum->moment, 1, optimizer->tangent);
  if (!momentum->moving) {
    momentum->moving = optimizer->options.momentum > 0;
    return DIRECTION_STEEPEST;
  }
  gad_scale(&optimizer->vectors, optimizer->length, optimizer->space.direction, -1,
            momentum->moment);
  return DIRECTION_OWN;
}

static void transport(gad_optimizer *optimizer, void *state) {
  gad_space_transport(&optimizer->space, ((Momentum *)state)->moment);
}

const Method gad_momentum_method = {.name = "momentum",
                                    .search = GAD_SEARCH_BACKTRACKING,
                                    .create = create,
                                    .direct = direct,
                                    .transport = transport};
