// Adam, with one second moment per entry.
#include "method/method.h"

typedef struct Adam {
  void *first;
  void *second; // Not a tangent, so not transported.
  double count;
} Adam;

static void *create(gad_optimizer *optimizer) {
  Adam *adam = gad_new_host(&optimizer->vectors, 1, sizeof *adam);
  if (adam) {
    adam->first = gad_new_vector(&optimizer->vectors, optimizer->length);
    adam->second = gad_new_vector(&optimizer->vectors, optimizer->length);
  }
  return adam;
}

static Direction direct(gad_optimizer *optimizer, void *state) {
  Adam *adam = state;
  const gad_options *options = &optimizer->options;
  adam->count++;
  Operands operands = {.out = {adam->first, adam->second, optimizer->space.direction},
                       .in = {optimizer->tangent},
                       .scalar = {options->beta1, options->beta2,
                                  1 / (1 - pow(options->beta1, adam->count)),
                                  1 / (1 - pow(options->beta2, adam->count)), options->delta}};
  gad_map(&optimizer->vectors, KERNEL_ADAM, optimizer->length, &operands);
  gad_space_to_tangent(&optimizer->space, optimizer->space.direction);
  return DIRECTION_OWN;
}

static void transport(gad_optimizer *optimizer, void *state) {
  gad_space_transport(&optimizer->space, ((Adam *)state)->first);
}

const Method gad_adam_method = {.name = "adam",
                                .search = GAD_SEARCH_STATIC,
                                .create = create,
                                .direct = direct,
                                .transport = transport};
