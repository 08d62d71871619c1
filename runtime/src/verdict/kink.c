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
  double *errors;  // By row: how far f at the accepted point is from that gradient's plane.
  double rounding; // What rounding the variables alone can do to f.
  double *mean;
  double *steepest; // By variable, of all the gradients so far.
  double *own;      // The gradient at the accepted point.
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
  double **lists[] = {&bundle->weights, &bundle->errors, &bundle->steepest, &bundle->mean,
                      &bundle->own,     &bundle->free,   &bundle->wanted,   &bundle->work};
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
  bundle->errors[dropped] = bundle->errors[bundle->count];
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
  bundle->rounding = 0;
  for (size_t index = 0; index < length; index++) {
    bundle->rounding += 4 * vectors->epsilon * fabs(bundle->mean[index] * bundle->own[index]);
    bundle->steepest[index] = 0;
    sizes[index] = fmax(sizes[index], fabs(bundle->mean[index]));
    sizes[index] = sizes[index] > 0 ? sizes[index] : 1;
    bundle->own[index] *= sizes[index] * bundle->free[index];
  }
  gad_upload_doubles(vectors, length, optimizer->units.lengths, sizes);
  bundle->count = 0;
  bundle->errors[0] = 0;
  memcpy(gradient_at(bundle, 0), bundle->own, length * sizeof(double));
}

// Goes against the mean until the slope there has halved, and leaves that gradient in the next row.
// The result is then PROFILE_KINKED.
static Profile sample(Bundle *bundle, Prober *prober, double norm) {
  gad_optimizer *optimizer = prober->optimizer;
  size_t length = bundle->length;
  double *found = gradient_at(bundle, bundle->count);
  double noise = fmax(prober->noise, bundle->rounding);
  // No further at first than it takes to show in f.
  double epsilon = optimizer->vectors.epsilon;
  double largest = cblas_dnrm2((int)length, bundle->steepest, 1);
  double least = clamp(16 * noise / largest, epsilon * epsilon, sqrt(epsilon));
  // If f rises and yet the slope has not halved, rounding has turned the step aside.
  prober->rise = 0;
  for (int power = 0; ldexp(least, power) < 0.25 && !(prober->rise > 64 * noise); power += 2) {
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
    if (prober->rise > noise && prober->slope + prober->curvature < 0) {
      break;
    }
    gad_download_doubles(&optimizer->vectors, length, found, optimizer->change);
    for (size_t index = 0; index < length; index++) {
      found[index] = bundle->own[index] + bundle->free[index] * found[index];
    }
    if (cblas_ddot((int)length, found, 1, bundle->mean, 1) <= norm * norm / 2) {
      bundle->errors[bundle->count] = fabs(prober->slope + prober->curvature - prober->rise);
      return PROFILE_KINKED;
    }
  }
  return PROFILE_MISMATCHED;
}

// Whether the mean is zero in each variable, beside that one's own slopes, and is of gradients from
// close by.
static bool shows_minimum(const Bundle *bundle, const Prober *prober) {
  double epsilon = prober->optimizer->vectors.epsilon;
  double slight = sqrt(epsilon) * fabs(prober->optimizer->status.value);
  for (size_t entry = 0; entry < bundle->length; entry++) {
    if (!(fabs(bundle->mean[entry]) <= (1e-7 + 8 * epsilon) * bundle->steepest[entry] + slight)) {
      return false;
    }
  }
  return cblas_ddot((int)bundle->count, bundle->weights, 1, bundle->errors, 1) <=
         16 * fmax(prober->noise, bundle->rounding) + slight;
}

Profile gad_judge_kink(Bundle *bundle, Prober *prober, const void *free) {
  begin(bundle, prober, free);
  for (size_t round = 0; round < ROUNDS_PER_VARIABLE * bundle->length; round++) {
    for (size_t entry = 0; entry < bundle->length; entry++) {
      bundle->steepest[entry] =
          fmax(bundle->steepest[entry], fabs(gradient_at(bundle, bundle->count)[entry]));
    }
    double norm = add_gradient(bundle);
    if (!isnan(norm) && shows_minimum(bundle, prober)) {
      return PROFILE_RISING;
    }
    Profile profile = norm > 0 ? sample(bundle, prober, norm) : PROFILE_MISMATCHED;
    if (profile != PROFILE_KINKED) {
      return profile == PROFILE_MISMATCHED ? PROFILE_KINKED : profile;
    }
  }
  return PROFILE_KINKED;
}
