#include "squares/region.h"

#include <cblas.h>
#include <limits.h>

enum { MAX_DAMPINGS = 64 };

Region *gad_region_create(Vectors *vectors, size_t length) {
  Region *region = gad_new_host(vectors, 1, sizeof *region);
  double work_length = (5.0 * (double)length + 200) * (double)length;
  if (!region || work_length > INT_MAX) {
    vectors->exhausted = true;
    return NULL;
  }
  *region = (Region){.length = length,
                     .cutoff = 4 * vectors->epsilon + 32 * DBL_EPSILON,
                     .work_length = (lapack_int)work_length};
  double **lists[] = {&region->scales, &region->below,         &region->above,
                      &region->step,   &region->values,        &region->weights,
                      &region->wanted, &region->candidates[0], &region->candidates[1],
                      &region->image};
  for (size_t index = 0; index < sizeof lists / sizeof *lists; index++) {
    *lists[index] = gad_new_host(vectors, length, sizeof(double));
  }
  region->free = gad_new_host(vectors, length, sizeof(size_t));
  region->left = gad_new_host(vectors, length, length * sizeof(double));
  region->right = gad_new_host(vectors, length, length * sizeof(double));
  region->work = gad_new_host(vectors, (size_t)region->work_length, sizeof(double));
  region->integers = gad_new_host(vectors, 8 * length, sizeof(lapack_int));
  return region;
}

static const double *column_of(const Region *region, size_t column) {
  return region->triangle + column * (region->length + 1);
}

// image = R step
static void apply(Region *region, const double *step) {
  int length = (int)region->length;
  memcpy(region->image, step, region->length * sizeof(double));
  cblas_dtrmv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, length, region->triangle,
              length + 1, region->image, 1);
}

double gad_region_decrease(Region *region, const double *step) {
  apply(region, step);
  const double *misfit = column_of(region, region->length);
  double decrease = 0;
  for (size_t row = 0; row < region->length; row++) {
    decrease -= region->image[row] * (2 * misfit[row] + region->image[row]);
  }
  return decrease;
}

double gad_region_size(const Region *region, const double *step) {
  double size = 0;
  for (size_t index = 0; index < region->length; index++) {
    size = hypot(size, region->scales[index] * step[index]);
  }
  return size;
}

static void decompose(Region *region) {
  size_t length = region->length;
  for (size_t place = 0; place < region->free_count; place++) {
    size_t index = region->free[place];
    for (size_t row = 0; row < length; row++) {
      region->left[place * length + row] = column_of(region, index)[row] / region->scales[index];
    }
  }
  region->rank = 0;
  lapack_int rows = (lapack_int)length;
  if (region->free_count > 0 &&
      LAPACKE_dgesdd_work(LAPACK_COL_MAJOR, 'O', rows, (lapack_int)region->free_count, region->left,
                          rows, region->values, NULL, 1, region->right, rows, region->work,
                          region->work_length, region->integers) == 0) {
    while (region->rank < region->free_count &&
           region->values[region->rank] > region->cutoff * region->values[0]) {
      region->rank++;
    }
  }
}

static void free_all(Region *region) {
  region->free_count = 0;
  for (size_t index = 0; index < region->length; index++) {
    if (region->scales[index] > 0 && region->below[index] < region->above[index]) {
      region->free[region->free_count++] = index;
    }
  }
  decompose(region);
  region->current = true;
}

// The damping, over the largest singular value squared, that brings the step within 1% of the
// radius. The reciprocal of its length is nearly linear in that, so Newton's method is quick.
static double find_damping(const Region *region, double radius) {
  double damping = 0;
  for (int count = 0; count < MAX_DAMPINGS; count++) {
    double squares = 0;
    double falloff = 0;
    for (size_t index = 0; index < region->rank; index++) {
      double value = region->values[index] / region->values[0];
      double entry =
          value * (region->weights[index] / region->values[0] / radius) / (value * value + damping);
      squares += entry * entry;
      falloff += entry * entry / (value * value + damping);
    }
    if (!(sqrt(squares) > 1.01)) {
      break;
    }
    damping += (sqrt(squares) - 1) * (squares / falloff);
  }
  return damping;
}

// step = D^-1 V weights, for the free variables.
static void expand(const Region *region, const double *weights, double *step) {
  for (size_t place = 0; place < region->free_count; place++) {
    size_t index = region->free[place];
    step[index] =
        cblas_ddot((int)region->rank, region->right + place * region->length, 1, weights, 1) /
        region->scales[index];
  }
}

// Sets `wanted`, in which the variables that are not free keep their `step`. Returns the most that
// the free ones could gain.
static double solve_free(Region *region, double radius) {
  size_t length = region->length;
  memcpy(region->wanted, region->step, length * sizeof(double));
  for (size_t place = 0; place < region->free_count; place++) {
    region->wanted[region->free[place]] = 0;
  }
  double used = fmin(gad_region_size(region, region->wanted) / radius, 0.999);
  apply(region, region->wanted);
  cblas_daxpy((int)length, 1, column_of(region, length), 1, region->image, 1);
  double gain = 0;
  for (size_t index = 0; index < region->rank; index++) {
    region->weights[index] =
        -cblas_ddot((int)length, region->left + index * length, 1, region->image, 1);
    gain += region->weights[index] * region->weights[index];
  }
  double damping = find_damping(region, radius * sqrt(1 - used * used));
  region->damping = damping;
  for (size_t index = 0; index < region->rank; index++) {
    double value = region->values[index] / region->values[0];
    region->weights[index] *= value / (value * value + damping) / region->values[0];
  }
  expand(region, region->weights, region->wanted);
  return gain;
}

double gad_region_prepare(Region *region) {
  free_all(region);
  memset(region->step, 0, region->length * sizeof(double));
  double gain = solve_free(region, INFINITY);
  memcpy(region->step, region->wanted, region->length * sizeof(double));
  return gain;
}

// The share of the way from `step` to `wanted` at which a variable meets a bound, if that is
// below 1.
static double share_to_bound(const Region *region, size_t index) {
  double wanted = region->wanted[index];
  double allowed = clamp(wanted, region->below[index], region->above[index]);
  return allowed == wanted ? 1 : (allowed - region->step[index]) / (wanted - region->step[index]);
}

// Moves `step` towards `wanted`, as far as the first bound or else onto every bound that it
// crosses, whichever is better. Those variables then stay there. Returns whether there were any.
static bool meet_bounds(Region *region) {
  double share = 1;
  for (size_t index = 0; index < region->length; index++) {
    share = fmin(share, share_to_bound(region, index));
  }
  double *stopped = region->candidates[0];
  double *projected = region->candidates[1];
  for (size_t index = 0; index < region->length; index++) {
    projected[index] = clamp(region->wanted[index], region->below[index], region->above[index]);
    stopped[index] =
        share_to_bound(region, index) == share
            ? projected[index]
            : region->step[index] + share * (region->wanted[index] - region->step[index]);
  }
  bool stops =
      share < 1 && gad_region_decrease(region, stopped) > gad_region_decrease(region, projected);
  size_t kept = 0;
  for (size_t place = 0; place < region->free_count; place++) {
    double own_share = share_to_bound(region, region->free[place]);
    if (stops ? own_share != share : !(own_share < 1)) {
      region->free[kept++] = region->free[place];
    }
  }
  memcpy(region->step, stops ? stopped : projected, region->length * sizeof(double));
  bool met = kept < region->free_count;
  region->free_count = kept;
  return met;
}

void gad_region_solve(Region *region, double radius) {
  if (!region->current) {
    free_all(region);
  }
  memset(region->step, 0, region->length * sizeof(double));
  solve_free(region, radius);
  while (meet_bounds(region)) {
    region->current = false;
    decompose(region);
    solve_free(region, radius);
  }
}

// The residuals at the end of the step are not those that the model gave. The correction is the
// damped step that would undo the difference, as in geodesic acceleration.
double gad_region_bend(Region *region, const double *chord) {
  int length = (int)region->length;
  double *correction = region->wanted;
  apply(region, region->step);
  cblas_daxpy(length, 1, column_of(region, region->length), 1, region->image, 1);
  cblas_dtrmv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, length, region->triangle,
              length + 1, region->image, 1);
  for (size_t row = 0; row < region->rank; row++) {
    double sum = 0;
    for (size_t place = 0; place < region->free_count; place++) {
      size_t index = region->free[place];
      sum += region->right[place * region->length + row] *
             (chord[index] / 2 - region->image[index]) / region->scales[index];
    }
    double value = region->values[row] / region->values[0];
    region->weights[row] =
        -sum / region->values[0] / region->values[0] / (value * value + region->damping);
  }
  memset(correction, 0, region->length * sizeof(double));
  expand(region, region->weights, correction);
  apply(region, correction);
  double gain = -cblas_ddot(length, chord, 1, correction, 1) -
                cblas_ddot(length, region->image, 1, region->image, 1);
  bool small = gad_region_size(region, correction) <= gad_region_size(region, region->step) / 2;
  cblas_daxpy(length, 1, correction, 1, region->step, 1);
  return small ? gain : 0;
}

void gad_region_step_from(const Region *region, const double *coordinates, double *step) {
  for (size_t index = 0; index < region->rank; index++) {
    region->weights[index] = coordinates[index] / region->values[index];
  }
  memset(step, 0, region->length * sizeof(double));
  expand(region, region->weights, step);
}

double gad_region_surprise(Region *region, const double *step, const double *change) {
  double distance = 0;
  for (size_t row = 0; row < region->rank; row++) {
    double value = region->values[row];
    double entry = 0;
    for (size_t place = 0; place < region->free_count; place++) {
      size_t index = region->free[place];
      double scale = region->scales[index];
      entry += region->right[place * region->length + row] *
               (change[index] / scale / (2 * value) - value * scale * step[index]);
    }
    distance = hypot(distance, entry);
  }
  return distance;
}
