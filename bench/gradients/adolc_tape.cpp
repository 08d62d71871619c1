// ADOL-C's gradient of a workload, which is compiled unchanged with adouble in place of double.
//
// The first call records a tape in memory, and the rest only replay it. That is ADOL-C at its
// fastest: at a new point, a workload with branches would have to be recorded again.
#include <adolc/adolc.h>
#include <math.h>
#include <stdlib.h>

#include <vector>

#include "calls.h"

static adouble *new_zeros(size_t count) {
  adouble *array = new adouble[count];
  for (size_t index = 0; index < count; index++) {
    array[index] = 0;
  }
  return array;
}

namespace taped {
#define double adouble
#define malloc(bytes) new_zeros((bytes) / sizeof(adouble))
#define calloc(count, size) new_zeros(count)
#define free(array) delete[] (array)
#include SOURCE
#undef free
#undef calloc
#undef malloc
#undef double
} // namespace taped

enum { TAG = 1 };
// Entries in each of the tape's buffers. Pages that stay unused cost nothing, and a tape that
// overflows goes to disk.
static const unsigned buffer_length = 1U << 29;

static std::vector<double> point;

static adouble *input(const void *array, size_t length) {
  const double *values = static_cast<const double *>(array);
  adouble *active = new adouble[length];
  for (size_t index = 0; index < length; index++) {
    active[index] <<= values[index];
  }
  point.insert(point.end(), values, values + length);
  return active;
}

[[maybe_unused]] static adouble *data(const void *array, size_t length) {
  const double *values = static_cast<const double *>(array);
  adouble *active = new adouble[length];
  for (size_t index = 0; index < length; index++) {
    active[index] = values[index];
  }
  return active;
}

static void record(void *const *arrays) {
  trace_on(TAG, 0, buffer_length, buffer_length, buffer_length, buffer_length);
  DECLARE_ARGUMENTS
  double value;
  adouble result = taped::CALL;
  result >>= value;
  trace_off();
}

double call_gradient(void *const *arrays, double *gradient) {
  if (point.empty()) {
    record(arrays);
  }
  int length = static_cast<int>(point.size());
  double value = NAN;
  double seed = 1;
  if (zos_forward(TAG, 1, length, 1, point.data(), &value) < 0 ||
      fos_reverse(TAG, 1, length, &seed, gradient) < 0) {
    return NAN;
  }
  return value;
}
