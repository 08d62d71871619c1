// Adam with one second moment per array, which does not depend on the choice of coordinates.
#include "method/method.h"

typedef struct ScalarAdam {
  void *first;
  double *second;
  double count;
} ScalarAdam;

static void *create(gad_optimizer *optimizer) {
  ScalarAdam *adam = gad_new_host(&optimizer->vectors, 1, sizeof *adam);
  if (adam) {
    adam->first = gad_new_vector(&optimizer->vectors, optimizer->length);
    adam->second = gad_new_host(&optimizer->vectors, optimizer->space.block_count, sizeof(double));
  }
  return adam;
}

static Direction direct(gad_optimizer *optimizer, void *state) {
  ScalarAdam *adam = state;
  Vectors *vectors = &optimizer->vectors;
  const gad_options *options = &optimizer->options;
  const void *measured =
      options->scalar_moment_euclidean ? optimizer->gradient : optimizer->whitened;
  adam->count++;
  gad_combine(vectors, optimizer->length, adam->first, options->beta1, adam->first,
              1 - options->beta1, optimizer->tangent);
  for (size_t index = 0; index < optimizer->space.block_count; index++) {
    const Block *block = &optimizer->space.blocks[index];
    double squares =
        gad_dot(vectors, block->length, gad_part(block, measured), gad_part(block, measured));
    adam->second[index] = options->beta2 * adam->second[index] + (1 - options->beta2) * squares;
    double second = adam->second[index] / (1 - pow(options->beta2, adam->count));
    double divisor = (1 - pow(options->beta1, adam->count)) * sqrt(second + options->delta);
    gad_scale(vectors, block->length, block->direction, -1 / divisor, gad_part(block, adam->first));
  }
  return DIRECTION_OWN;
}

static void transport(gad_optimizer *optimizer, void *state) {
  gad_space_transport(&optimizer->space, ((ScalarAdam *)state)->first);
}

const Method gad_scalar_adam_method = {.name = "scalar-adam",
                                       .search = GAD_SEARCH_STATIC,
                                       .create = create,
                                       .direct = direct,
                                       .transport = transport};
