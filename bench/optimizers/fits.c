#include "fits.h"

#include "random.h"

enum { SAMPLES = 200, FEATURES = 40, INPUTS = 3, HIDDEN = 6, ORDER = 100, SIDE = 30, RANK = 3 };

static const double pi = 3.141592653589793;

typedef struct Table {
  double features[SAMPLES][FEATURES];
  double targets[SAMPLES];
} Table;

static Table table;

static double dot(int length, const double *left, const double *right) {
  double sum = 0;
  for (int index = 0; index < length; index++) {
    sum += left[index] * right[index];
  }
  return sum;
}

static void add(int length, double *target, double factor, const double *source) {
  for (int index = 0; index < length; index++) {
    target[index] += factor * source[index];
  }
}

static double ridge(int length, const double *x, double *gradient) {
  add(length, gradient, 1e-3, x);
  return 1e-3 * dot(length, x, x) / 2;
}

// Neighbouring features are correlated, and their units span `decades` powers of ten. Leaves a
// linear function of them in the targets.
static void draw_table(uint64_t *random, double decades) {
  double units[FEATURES];
  double weights[FEATURES];
  for (int feature = 0; feature < FEATURES; feature++) {
    units[feature] = pow(10, decades * (uniform(random) - 0.5));
    weights[feature] = 0.2 * normal(random) / units[feature];
  }
  for (int sample = 0; sample < SAMPLES; sample++) {
    double level = normal(random);
    for (int feature = 0; feature < FEATURES; feature++) {
      level = 0.8 * level + 0.6 * normal(random);
      table.features[sample][feature] = units[feature] * level;
    }
    table.targets[sample] = dot(FEATURES, weights, table.features[sample]);
  }
}

static double logistic(const void *data, const double *x, double *gradient) {
  const Table *rows = data;
  double sum = 0;
  for (int sample = 0; sample < SAMPLES; sample++) {
    double margin = rows->targets[sample] * dot(FEATURES, x, rows->features[sample]);
    sum += fmax(-margin, 0) + log1p(exp(-fabs(margin)));
    add(FEATURES, gradient, -rows->targets[sample] / (1 + exp(margin)) / SAMPLES,
        rows->features[sample]);
  }
  return sum / SAMPLES + ridge(FEATURES, x, gradient);
}

static Task draw_labels(uint64_t *random, double decades) {
  draw_table(random, decades);
  for (int sample = 0; sample < SAMPLES; sample++) {
    table.targets[sample] = uniform(random) * (1 + exp(-table.targets[sample])) < 1 ? 1 : -1;
  }
  return (Task){.length = FEATURES, .evaluate = logistic, .data = &table};
}

static Task draw_logistic(uint64_t *random) {
  return draw_labels(random, 0);
}

static Task draw_raw_logistic(uint64_t *random) {
  return draw_labels(random, 2);
}

static double poisson(const void *data, const double *x, double *gradient) {
  const Table *rows = data;
  double sum = 0;
  for (int sample = 0; sample < SAMPLES; sample++) {
    double level = dot(FEATURES, x, rows->features[sample]);
    sum += exp(level) - rows->targets[sample] * level;
    add(FEATURES, gradient, (exp(level) - rows->targets[sample]) / SAMPLES, rows->features[sample]);
  }
  return sum / SAMPLES;
}

static Task draw_poisson(uint64_t *random) {
  draw_table(random, 1);
  for (int sample = 0; sample < SAMPLES; sample++) {
    double time_left = exp(table.targets[sample]) + log(uniform(random));
    int arrivals = 0;
    for (; time_left > 0; arrivals++) {
      time_left += log(uniform(random));
    }
    table.targets[sample] = arrivals;
  }
  return (Task){.length = FEATURES, .evaluate = poisson, .data = &table};
}

// Each hidden unit has its input weights, then a bias, then an output weight.
enum { UNIT = INPUTS + 2, WEIGHTS = HIDDEN * UNIT };

static double network(const void *data, const double *x, double *gradient) {
  const Table *rows = data;
  double sum = 0;
  for (int sample = 0; sample < SAMPLES; sample++) {
    double activations[HIDDEN];
    double error = -rows->targets[sample];
    for (size_t unit = 0; unit < HIDDEN; unit++) {
      const double *weights = x + unit * UNIT;
      activations[unit] = tanh(dot(INPUTS, weights, rows->features[sample]) + weights[INPUTS]);
      error += weights[INPUTS + 1] * activations[unit];
    }
    sum += error * error / 2;
    for (size_t unit = 0; unit < HIDDEN; unit++) {
      double *slopes = gradient + unit * UNIT;
      double inner = error * x[unit * UNIT + INPUTS + 1] *
                     (1 - activations[unit] * activations[unit]) / SAMPLES;
      add(INPUTS, slopes, inner, rows->features[sample]);
      slopes[INPUTS] += inner;
      slopes[INPUTS + 1] += error * activations[unit] / SAMPLES;
    }
  }
  return sum / SAMPLES + ridge(WEIGHTS, x, gradient);
}

static Task with_random_start(uint64_t *random, Task task) {
  for (int index = 0; index < task.length; index++) {
    task.start[index] = 0.5 * normal(random);
  }
  return task;
}

static Task draw_network(uint64_t *random) {
  draw_table(random, 0);
  for (int sample = 0; sample < SAMPLES; sample++) {
    const double *inputs = table.features[sample];
    table.targets[sample] = sin(2 * inputs[0]) + inputs[1] * inputs[2] / 2 + 0.1 * normal(random);
  }
  return with_random_start(random, (Task){.length = WEIGHTS, .evaluate = network, .data = &table});
}

static double quadratic(const void *data, const double *x, double *gradient) {
  double sum = 0;
  for (size_t row = 0; row < ORDER; row++) {
    const double *axis = (const double *)data + row * ORDER;
    double along = dot(ORDER, axis, x);
    sum += along * along / 2;
    add(ORDER, gradient, along, axis);
  }
  return sum;
}

// The eigenvalues are spread evenly in the logarithm, from 1 down to 1e-4. The eigenvectors are
// cosines, so that no scaling of the variables helps.
static Task draw_quadratic(uint64_t *random) {
  static double axes[ORDER][ORDER];
  for (int row = 0; row < ORDER; row++) {
    double size = sqrt(2 * pow(1e-4, uniform(random)) / ORDER);
    for (int column = 0; column < ORDER; column++) {
      axes[row][column] = size * cos(pi * (row + 0.5) * (column + 0.5) / ORDER);
    }
  }
  return with_random_start(random, (Task){.length = ORDER, .evaluate = quadratic, .data = axes});
}

// Fits the known entries of a square matrix with the product of two thin ones.
static double completion(const void *data, const double *x, double *gradient) {
  const double *entries = data;
  double sum = 0;
  for (int index = 0; index < SIDE * SIDE; index++) {
    if (!isnan(entries[index])) {
      int left = index / SIDE * RANK;
      int right = (SIDE + index % SIDE) * RANK;
      double error = dot(RANK, x + left, x + right) - entries[index];
      sum += error * error / 2;
      add(RANK, gradient + left, error / SIDE, x + right);
      add(RANK, gradient + right, error / SIDE, x + left);
    }
  }
  return sum / SIDE + ridge(2 * SIDE * RANK, x, gradient);
}

static Task draw_completion(uint64_t *random) {
  static double entries[SIDE * SIDE];
  Task task = {.length = 2 * SIDE * RANK, .evaluate = completion, .data = entries};
  Task truth = with_random_start(random, task);
  for (int index = 0; index < SIDE * SIDE; index++) {
    int left = index / SIDE * RANK;
    int right = (SIDE + index % SIDE) * RANK;
    double entry = 4 * dot(RANK, truth.start + left, truth.start + right) + 0.1 * normal(random);
    entries[index] = uniform(random) < 0.5 ? entry : NAN;
  }
  return with_random_start(random, task);
}

// Least squares with a smoothed penalty on total variation, which keeps the steps of a signal.
static double denoising(const void *data, const double *x, double *gradient) {
  const double *signal = data;
  double sum = 0;
  for (int index = 0; index < SAMPLES; index++) {
    sum += (x[index] - signal[index]) * (x[index] - signal[index]) / 2;
    gradient[index] += x[index] - signal[index];
    if (index > 0) {
      double jump = x[index] - x[index - 1];
      double size = sqrt(jump * jump + 1e-4);
      sum += size;
      gradient[index] += jump / size;
      gradient[index - 1] -= jump / size;
    }
  }
  return sum;
}

static Task draw_denoising(uint64_t *random) {
  double level = 0;
  for (int index = 0; index < SAMPLES; index++) {
    level += uniform(random) < 0.05 ? normal(random) : 0;
    table.targets[index] = level + 0.3 * normal(random);
  }
  return (Task){.length = SAMPLES, .evaluate = denoising, .data = table.targets};
}

const Fit fits[] = {
    {"logistic regression", draw_logistic},
    {"the same, with units spanning 100x", draw_raw_logistic},
    {"Poisson regression", draw_poisson},
    {"tanh network", draw_network},
    {"quadratic, condition up to 1e4", draw_quadratic},
    {"matrix completion", draw_completion},
    {"total-variation denoising", draw_denoising},
};

const size_t fit_count = sizeof fits / sizeof *fits;
