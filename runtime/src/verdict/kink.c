#include "verdict/kink.h"

#include <cblas.h>
#include <lapacke.h>

enum { ROUNDS_PER_VARIABLE = 20 };

// All on the host, and in units.
struct Bundle {
  size_t length;
  size_t count;
  double *gradients; // Rows, with room for `length` + 2.
  double *weights;
  double *mean;
  double *own; // The gradient at the accepted point.
  double *free;
  double *wanted;
  double *matrix;
  double *work;
};

Bundle *gad_bundle_create(Vectors *vectors, size_t length) {
  Bundle *bundle = gad_new_host(vectors, 1, sizeof *bundle);
  if (!bundle) {
    return NULL;
  }
  bundle->length = length;
  bundle->gradients = gad_new_host(vectors, length + 2, length * sizeof(double));
  bundle->matrix = gad_new_host(vectors, length + 2, length * sizeof(double));
  double **lists[] = {&bundle->weights, &bundle->mean,   &bundle->own,
                      &bundle->free,    &bundle->wanted, &bundle->work};
  for (size_t index = 0; index < sizeof lists / sizeof *lists; index++) {
    *lists[index] = gad_new_host(vectors, 2 * length + 4, sizeof(double));
  }
  return bundle;
}

static double *gradient_at(const Bundle *bundle, size_t index) {
  return bundle->gradients + index * bundle->length;
}

// The weights, of any sign but with a sum of 1, that give the shortest mean.
static bool find_wanted(Bundle *bundle) {
  size_t length = bundle->length;
  size_t others = bundle->count - 1;
  const double *last = gradient_at(bundle, others);
  for (size_t entry = 0; entry < length; entry++) {
    bundle->wanted[entry] = -last[entry];
    for (size_t index = 0; index < others; index++) {
      bundle->matrix[index * length + entry] = gradient_at(bundle, index)[entry] - last[entry];
    }
  }
  lapack_int rows = (lapack_int)length;
  if (others > length ||
      (others > 0 &&
       LAPACKE_dgels_work(LAPACK_COL_MAJOR, 'N', rows, (lapack_int)others, 1, bundle->matrix, rows,
                          bundle->wanted, rows, bundle->work, 2 * rows) != 0)) {
    return false;
  }
  bundle->wanted[others] = 1;
  for (size_t index = 0; index < others; index++) {
    bundle->wanted[others] -= bundle->wanted[index];
  }
  return true;
}

// Moves the weights towards those wanted, but only until one reaches 0, whose gradient is then
// dropped. Returns whether that happened.
static bool approach(Bundle *bundle) {
  double share = 1;
  size_t dropped = bundle->count;
  for (size_t index = 0; index < bundle->count; index++) {
    double fall = bundle->weights[index] - bundle->wanted[index];
    if (bundle->wanted[index] < 0 && bundle->weights[index] < share * fall) {
      share = bundle->weights[index] / fall;
      dropped = index;
    }
  }
  for (size_t index = 0; index < bundle->count; index++) {
    bundle->weights[index] += share * (bundle->wanted[index] - bundle->weights[index]);
  }
  if (dropped == bundle->count) {
    return false;
  }
  bundle->weights[dropped] = bundle->weights[--bundle->count];
  memmove(gradient_at(bundle, dropped), gradient_at(bundle, bundle->count),
          bundle->length * sizeof(double));
  return true;
}

// Takes in the gradient in the next row, and returns the length of the shortest mean, or NaN.
static double add_gradient(Bundle *bundle) {
  bundle->weights[bundle->count] = bundle->count == 0;
  bundle->count++;
  do {
    if (!find_wanted(bundle)) {
      return NAN;
    }
  } while (approach(bundle));
  int length = (int)bundle->length;
  memset(bundle->mean, 0, bundle->length * sizeof(double));
  cblas_dgemv(CblasRowMajor, CblasTrans, (int)bundle->count, length, 1, bundle->gradients, length,
              bundle->weights, 1, 1, bundle->mean, 1);
  return cblas_dnrm2(length, bundle->mean, 1);
}

// Curvature means nothing here, so each variable's unit is its size.
static void begin(Bundle *bundle, const Prober *prober, const void *free) {
  gad_optimizer *optimizer = prober->optimizer;
  Vectors *vectors = &optimizer->vectors;
  size_t length = bundle->length;
  double *sizes = bundle->wanted;
  gad_download_doubles(vectors, length, sizes, prober->travel);
  gad_download_doubles(vectors, length, bundle->mean, optimizer->space.point);
  gad_download_doubles(vectors, length, bundle->own, optimizer->gradient);
  gad_download_doubles(vectors, length, bundle->free, free);
  for (size_t index = 0; index < length; index++) {
    sizes[index] = fmax(sizes[index], fabs(bundle->mean[index]));
    sizes[index] = sizes[index] > 0 ? sizes[index] : 1;
    bundle->own[index] *= sizes[index] * bundle->free[index];
  }
  gad_upload_doubles(vectors, length, optimizer->units.lengths, sizes);
  bundle->count = 0;
  memcpy(gradient_at(bundle, 0), bundle->own, length * sizeof(double));
}

// Goes against the mean until the slope there has halved, and leaves that gradient in the next row.
// The result is then PROFILE_KINKED.
static Profile sample(Bundle *bundle, Prober *prober, double norm) {
  gad_optimizer *optimizer = prober->optimizer;
  size_t length = bundle->length;
  double *found = gradient_at(bundle, bundle->count);
  double least = sqrt(optimizer->vectors.epsilon);
  for (int power = 0; ldexp(least, power) < 0.25; power += 2) {
    double reach = ldexp(least, power);
    for (size_t index = 0; index < length; index++) {
      found[index] = -reach * bundle->mean[index] / norm;
    }
    gad_upload_doubles(&optimizer->vectors, length, optimizer->step, found);
    Profile profile = gad_probe_once(prober, optimizer->step);
    if (profile != PROFILE_RISING) {
      return profile == PROFILE_LOWER ? gad_probe_further(prober) : profile;
    }
    if (isnan(prober->curvature)) {
      continue;
    }
    if (prober->rise > prober->noise && prober->slope + prober->curvature < 0) {
      break;
    }
    gad_download_doubles(&optimizer->vectors, length, found, optimizer->change);
    for (size_t index = 0; index < length; index++) {
      found[index] = bundle->own[index] + bundle->free[index] * found[index];
    }
    if (cblas_ddot((int)length, found, 1, bundle->mean, 1) <= norm * norm / 2) {
      return PROFILE_KINKED;
    }
  }
  return PROFILE_MISMATCHED;
}

Profile gad_judge_kink(Bundle *bundle, Prober *prober, const void *free) {
  begin(bundle, prober, free);
  double largest = 0;
  for (size_t round = 0; round < ROUNDS_PER_VARIABLE * bundle->length; round++) {
    largest =
        fmax(largest, cblas_dnrm2((int)bundle->length, gradient_at(bundle, bundle->count), 1));
    double norm = add_gradient(bundle);
    if (norm <= (1e-7 + 8 * prober->optimizer->vectors.epsilon) * largest) {
      return PROFILE_RISING;
    }
    Profile profile = isnan(norm) ? PROFILE_MISMATCHED : sample(bundle, prober, norm);
    if (profile != PROFILE_KINKED) {
      return profile == PROFILE_MISMATCHED ? PROFILE_KINKED : profile;
    }
  }
  return PROFILE_KINKED;
}
