#include "geometry/space.h"

#include <stdlib.h>

#include "geometry/frame.h"
#include "support/error.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `block` is a name being declared.
#define FOR_EACH_BLOCK(block, space)                                                               \
  for (Block *block = (space)->blocks; (block) < (space)->blocks + (space)->block_count; (block)++)
// NOLINTEND(bugprone-macro-parentheses)

static void *new_bounds(Space *space, const gad_problem *problem, bool upper) {
  Vectors *vectors = space->vectors;
  void *bounds = gad_new_vector(vectors, space->length);
  double *host = bounds ? malloc(space->length * sizeof *host) : NULL;
  if (!host) {
    vectors->exhausted = true;
    return NULL;
  }
  double *next = host;
  for (size_t which = 0; which < problem->array_count; which++) {
    const Array *array = &problem->arrays[which];
    for (size_t index = 0; index < array->length; index++) {
      if (array->constraint == CONSTRAINT_BOX) {
        *next++ = array->bounds[upper ? array->length + index : index];
      } else {
        *next++ = upper ? INFINITY : -INFINITY;
      }
    }
  }
  gad_upload_doubles(vectors, space->length, bounds, host);
  free(host);
  return bounds;
}

void gad_space_init(Space *space, Vectors *vectors, const gad_problem *problem,
                    gad_retraction retraction) {
  static const Geometry *const geometries[] = {[CONSTRAINT_NONE] = &gad_euclidean_geometry,
                                               [CONSTRAINT_BOX] = &gad_box_geometry,
                                               [CONSTRAINT_STIEFEL] = &gad_stiefel_geometry,
                                               [CONSTRAINT_GRASSMANN] = &gad_grassmann_geometry};
  *space = (Space){.vectors = vectors, .length = problem->length};
  for (size_t index = 0; index < problem->array_count; index++) {
    space->bounded |= problem->arrays[index].constraint == CONSTRAINT_BOX;
  }
  space->blocks = gad_new_host(vectors, problem->array_count, sizeof *space->blocks);
  space->point = gad_new_vector(vectors, space->length);
  space->direction = gad_new_vector(vectors, space->length);
  if (space->bounded) {
    space->lower = new_bounds(space, problem, false);
    space->upper = new_bounds(space, problem, true);
  }

  size_t offset = 0;
  for (size_t index = 0; !vectors->exhausted && index < problem->array_count; index++) {
    const Array *array = &problem->arrays[index];
    Block *block = &space->blocks[space->block_count++];
    *block = (Block){.geometry = geometries[array->constraint],
                     .vectors = vectors,
                     .group = array->group,
                     .offset = offset,
                     .length = array->length,
                     .columns = array->columns,
                     .trial = array->data,
                     .point = gad_at(vectors, space->point, offset),
                     .direction = gad_at(vectors, space->direction, offset)};
    if (space->bounded) {
      block->lower = gad_part(block, space->lower);
      block->upper = gad_part(block, space->upper);
    }
    if (block->geometry->to_tangent) {
      space->curved = true;
      block->frame =
          gad_frame_create(vectors, array->length / array->columns, array->columns, retraction);
    }
    offset += array->length;
  }
}

gad_code gad_space_admit(Space *space, gad_error *error) {
  FOR_EACH_BLOCK(block, space) {
    // One drift correction takes a defect this small down to rounding.
    double defect = block->geometry->admit(block);
    if (!(defect <= sqrt(space->vectors->epsilon))) {
      return gad_fail(error, GAD_ERROR_INVALID,
                      "the start of group '%s' is off its manifold: |Y'Y - I| is %.3g; "
                      "gad_orthonormalize can fix that",
                      block->group, defect);
    }
    gad_copy(space->vectors, block->length, block->point, block->trial);
  }
  return GAD_OK;
}

void gad_space_restore(Space *space) {
  FOR_EACH_BLOCK(block, space) {
    gad_copy(space->vectors, block->length, block->trial, block->point);
  }
}

uint64_t gad_space_fingerprint(Space *space) {
  uint64_t hash = 0;
  FOR_EACH_BLOCK(block, space) {
    Operands operands = {.in = {block->trial}, .index = block->offset};
    hash += gad_reduce(space->vectors, KERNEL_FINGERPRINT, block->length, &operands).hash;
  }
  return hash;
}

double gad_space_screen(Space *space, void *gradient) {
  double squares = gad_dot(space->vectors, space->length, gradient, gradient);
  if (isfinite(squares) || !space->bounded) {
    return squares;
  }
  squares = 0;
  FOR_EACH_BLOCK(block, space) {
    Operands operands = {.out = {gad_part(block, gradient)},
                         .in = {block->trial, block->lower, block->upper}};
    squares += gad_reduce(space->vectors, KERNEL_BOX_FINITE, block->length, &operands).sum[0];
  }
  return squares;
}

bool gad_space_nudge(Space *space, const void *gradient) {
  double count = 0;
  FOR_EACH_BLOCK(block, space) {
    if (block->geometry == &gad_box_geometry) {
      Operands operands = {
          .out = {block->trial},
          .in = {block->trial, block->lower, block->upper, gad_part(block, gradient)}};
      count += gad_reduce(space->vectors, KERNEL_BOX_NUDGE, block->length, &operands).sum[0];
    }
  }
  return count > 0;
}

void gad_space_displacement(Space *space, double alpha, void *tangent) {
  FOR_EACH_BLOCK(block, space) {
    if (block->frame) {
      gad_scale(space->vectors, block->length, gad_part(block, tangent),
                fmin(alpha, gad_frame_longest_step(block)), block->direction);
    } else {
      gad_combine(space->vectors, block->length, gad_part(block, tangent), 1, block->trial, -1,
                  block->point);
    }
  }
}

double gad_space_measure(Space *space, const void *whitened_gradient) {
  double squares = 0;
  FOR_EACH_BLOCK(block, space) {
    const void *part = gad_part(block, whitened_gradient);
    squares += block->geometry->measure ? block->geometry->measure(block, part)
                                        : gad_dot(space->vectors, block->length, part, part);
  }
  return squares;
}

double gad_space_aim(Space *space, const void *gradient) {
  double slope = 0;
  FOR_EACH_BLOCK(block, space) {
    block->slope = block->geometry->aim(block, gad_part(block, gradient));
    slope += block->slope;
  }
  return slope;
}

double gad_space_move(Space *space, double alpha, const void *gradient) {
  double predicted = 0;
  FOR_EACH_BLOCK(block, space) {
    predicted += block->geometry->move(block, alpha, gad_part(block, gradient));
  }
  return predicted;
}

double gad_space_slope(Space *space, const void *gradient) {
  double slope = 0;
  FOR_EACH_BLOCK(block, space) {
    slope += block->geometry->slope(block, gad_part(block, gradient));
  }
  return slope;
}

void gad_space_to_tangent(Space *space, void *vector) {
  FOR_EACH_BLOCK(block, space) {
    if (block->geometry->to_tangent) {
      block->geometry->to_tangent(block, gad_part(block, vector));
    }
  }
}

static void whiten(Space *space, void *tangent, bool inverse) {
  FOR_EACH_BLOCK(block, space) {
    if (block->geometry->whiten) {
      block->geometry->whiten(block, gad_part(block, tangent), inverse);
    }
  }
}

void gad_space_whiten(Space *space, void *tangent) {
  whiten(space, tangent, false);
}

void gad_space_unwhiten(Space *space, void *tangent) {
  whiten(space, tangent, true);
}

void gad_space_hessian(Space *space, const void *gradient, const void *tangent, void *product) {
  FOR_EACH_BLOCK(block, space) {
    if (block->geometry->hessian) {
      block->geometry->hessian(block, gad_part(block, gradient), gad_part(block, tangent),
                               gad_part(block, product));
    }
  }
}

double gad_space_longest_step(const Space *space) {
  double longest = INFINITY;
  FOR_EACH_BLOCK(block, space) {
    if (block->frame) {
      longest = fmin(longest, gad_frame_longest_step(block));
    }
  }
  return longest;
}

// Kernels can only sum, but the mean of the crossings before the last mean soon falls to the least.
double gad_space_first_bound(Space *space) {
  double first = INFINITY;
  while (space->bounded) {
    Operands operands = {.in = {space->point, space->lower, space->upper, NULL, space->direction},
                         .scalar = {first}};
    Totals totals = gad_reduce(space->vectors, KERNEL_BOX_CROSSINGS, space->length, &operands);
    if (!(totals.sum[0] / totals.sum[1] < first)) {
      break;
    }
    first = totals.sum[0] / totals.sum[1];
  }
  return first;
}

void gad_space_transport(Space *space, void *tangent) {
  FOR_EACH_BLOCK(block, space) {
    if (block->frame) {
      gad_frame_transport(block, gad_part(block, tangent));
    }
  }
}

// On a manifold the step is the direction, carried to the new point, rather than the chord.
static void take_curved_step(Block *block, void *step) {
  const Frame *frame = block->frame;
  double alpha = frame->angle > 0 ? frame->angle / frame->speed : 0;
  gad_scale(block->vectors, block->length, step, alpha, block->direction);
  gad_frame_transport(block, step);
  if (block->geometry->whiten) {
    block->geometry->whiten(block, step, false);
  }
}

Movement gad_space_commit(Space *space, void *step) {
  double step_squares = 0;
  double point_squares = 0;
  FOR_EACH_BLOCK(block, space) {
    Operands operands = {.out = {block->point, gad_part(block, step)}, .in = {block->trial}};
    Totals totals = gad_reduce(space->vectors, KERNEL_COMMIT, block->length, &operands);
    if (block->frame) {
      take_curved_step(block, gad_part(block, step));
      totals.sum[0] = block->frame->angle * block->frame->angle;
    }
    step_squares += totals.sum[0];
    point_squares += totals.sum[1];
  }
  return (Movement){sqrt(step_squares), sqrt(point_squares)};
}
