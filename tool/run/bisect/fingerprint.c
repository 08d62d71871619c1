#include "tool/run/bisect/fingerprint.h"

#include <math.h>

enum { DIRECTION_COUNT = 3 };

static void add_run(Arena *arena, Fingerprint *fingerprint, const double *numbers, size_t count) {
  for (size_t index = 0; index < count; index++) {
    APPEND(arena, fingerprint->numbers, numbers[index]);
  }
  APPEND(arena, fingerprint->ends, fingerprint->numbers.count);
}

static void add_claim(Arena *arena, Fingerprint *fingerprint, const Claim *claim) {
  const Comparand *comparand = &claim->comparand;
  if (claim->matrix) {
    add_run(arena, fingerprint, claim->matrix, comparand->input_count * comparand->output_count);
    return;
  }
  double *direction = NEW_ARRAY(arena, double, comparand->input_count + 1);
  double *slopes = NEW_ARRAY(arena, double, comparand->output_count + 1);
  for (unsigned long seed = 0; seed < DIRECTION_COUNT; seed++) {
    random_direction(comparand, 0, comparand->input_count, seed, direction);
    comparand->differentiate(comparand->context, direction, slopes);
    add_run(arena, fingerprint, slopes, comparand->output_count);
  }
}

Fingerprint fingerprint_take(const Program *program, const Baseline *baseline, double shift) {
  Fingerprint fingerprint = {0};
  ClaimList claims = claims_of(program, baseline, shift);
  EACH (index, claims) {
    add_claim(program->run->arena, &fingerprint, claims.items[index]);
    fingerprint.failure = fingerprint.failure ? fingerprint.failure : claims.items[index]->failure;
  }
  return fingerprint;
}

static double largest(const Fingerprint *fingerprint, size_t first, size_t end) {
  double size = 0;
  for (size_t index = first; !fingerprint->failure && index < end; index++) {
    double number = fingerprint->numbers.items[index];
    size = isfinite(number) ? fmax(size, fabs(number)) : size;
  }
  return size;
}

double fingerprint_distance(const Fingerprint *fingerprint, const Fingerprint *reference,
                            const Fingerprint *nearby) {
  if (fingerprint->failure || reference->failure) {
    return fingerprint->failure && reference->failure ? 0 : INFINITY;
  }
  double distance = 0;
  size_t first = 0;
  EACH (run, reference->ends) {
    size_t end = reference->ends.items[run];
    double scale = fmax(largest(reference, first, end), largest(nearby, first, end));
    for (; first < end; first++) {
      double left = fingerprint->numbers.items[first], right = reference->numbers.items[first];
      if (left != right && !(isnan(left) && isnan(right))) {
        double difference = fabs(left - right) / scale;
        distance = fmax(distance, isnan(difference) ? INFINITY : difference);
      }
    }
  }
  return distance;
}
