#include "method/lbfgs_box.h"

#include <lapacke.h>

enum { ENOUGH_PATH_POINTS = 6, MAX_PATH_POINTS = 60, MAX_PULLBACKS = 20 };

// A matrix of the model's order, and the pivots of its LU factors.
typedef struct Factored {
  double *entries;
  lapack_int *pivots;
} Factored;

struct BoxModel {
  Space *space;
  const History *history;
  double theta;
  size_t order; // The number of columns of W.

  // On the device.
  void *below; // The steps to the bounds.
  void *above;
  void *cauchy; // The step to the Cauchy point.
  void *free;   // 1 for each variable that is free there, else 0.
  void *work;
  void *row_values; // One number per row of the history.
  double *device_gram;

  // On the host.
  double *step_products; // By slot: its s times each row, of which only older ones are used.
  double *rows;          // `row_values`
  double *gram;
  Factored middle; // M^-1
  Factored reduced;
  double cauchy_value;
  double *cauchy_weights; // M W' cauchy
  double *small[2];
};

static Factored new_factored(Vectors *vectors, size_t order) {
  return (Factored){gad_new_host(vectors, order * order, sizeof(double)),
                    gad_new_host(vectors, order, sizeof(lapack_int))};
}

BoxModel *gad_box_model_create(Space *space, const History *history) {
  Vectors *vectors = space->vectors;
  BoxModel *model = gad_new_host(vectors, 1, sizeof *model);
  if (!model) {
    return NULL;
  }
  size_t rows = 2 * history->slot_count;
  model->space = space;
  model->history = history;
  model->below = gad_new_vector(vectors, space->length);
  model->above = gad_new_vector(vectors, space->length);
  model->cauchy = gad_new_vector(vectors, space->length);
  model->free = gad_new_vector(vectors, space->length);
  model->work = gad_new_vector(vectors, space->length);
  model->row_values = gad_new_vector(vectors, rows);
  model->device_gram = gad_new_device(vectors, rows * rows, sizeof(double));
  model->step_products = gad_new_host(vectors, history->slot_count * rows, sizeof(double));
  model->rows = gad_new_host(vectors, rows, sizeof(double));
  model->gram = gad_new_host(vectors, rows * rows, sizeof(double));
  model->middle = new_factored(vectors, rows);
  model->reduced = new_factored(vectors, rows);
  model->cauchy_weights = gad_new_host(vectors, rows, sizeof(double));
  model->small[0] = gad_new_host(vectors, rows, sizeof(double));
  model->small[1] = gad_new_host(vectors, rows, sizeof(double));
  return model;
}

// A column of W: which row of the history it is, and times what.
typedef struct Column {
  size_t pair;
  bool is_step;
  size_t row;
  double factor;
} Column;

static Column column_of(const BoxModel *model, size_t index) {
  const History *history = model->history;
  bool is_step = index >= history->count;
  size_t pair = is_step ? index - history->count : index;
  size_t slot = gad_history_slot(history, pair);
  return (Column){pair, is_step, is_step ? slot : history->slot_count + slot,
                  is_step ? model->theta : 1};
}

static void multiply_rows(BoxModel *model, const void *vector, double *products) {
  Vectors *vectors = model->space->vectors;
  Matrix rows = model->history->rows;
  gad_multiply(vectors, gad_matrix(model->row_values, 1, rows.rows), 1,
               gad_matrix(vector, 1, rows.columns), gad_transposed(rows), 0);
  gad_download_doubles(vectors, rows.rows, products, model->row_values);
}

void gad_box_learn(BoxModel *model, size_t slot) {
  multiply_rows(model, gad_history_step(model->history, slot),
                model->step_products + slot * model->history->rows.rows);
}

// result = W' vector
static void compress(BoxModel *model, const void *vector, double *result) {
  multiply_rows(model, vector, model->rows);
  for (size_t index = 0; index < model->order; index++) {
    Column column = column_of(model, index);
    result[index] = column.factor * model->rows[column.row];
  }
}

// vector += factor W weights
static void expand(BoxModel *model, double factor, const double *weights, void *vector) {
  Vectors *vectors = model->space->vectors;
  Matrix rows = model->history->rows;
  memset(model->rows, 0, rows.rows * sizeof(double));
  for (size_t index = 0; index < model->order; index++) {
    Column column = column_of(model, index);
    model->rows[column.row] = factor * column.factor * weights[index];
  }
  gad_upload_doubles(vectors, rows.rows, model->row_values, model->rows);
  gad_multiply(vectors, gad_matrix(vector, 1, rows.columns), 1,
               gad_matrix(model->row_values, 1, rows.rows), rows, 1);
}

// M^-1 = [-D, L'; L, theta S'S], where D is the diagonal of S'Y and L what lies below it.
static void fill_middle(const BoxModel *model, double *matrix) {
  const History *history = model->history;
  for (size_t first = 0; first < model->order; first++) {
    for (size_t second = 0; second <= first; second++) {
      Column later = column_of(model, first);
      Column earlier = column_of(model, second);
      double entry = 0;
      if (later.is_step && (earlier.is_step || later.pair > earlier.pair)) {
        entry = earlier.factor * model->step_products[later.row * history->rows.rows + earlier.row];
      } else if (first == second) {
        entry = -history->curvatures[gad_history_slot(history, later.pair)];
      }
      matrix[first * model->order + second] = matrix[second * model->order + first] = entry;
    }
  }
}

static bool factor(const BoxModel *model, Factored matrix) {
  lapack_int order = (lapack_int)model->order;
  return LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, order, order, matrix.entries, order,
                             matrix.pivots) == 0;
}

static void solve(const BoxModel *model, Factored matrix, const double *right, double *solution) {
  lapack_int order = (lapack_int)model->order;
  memcpy(solution, right, model->order * sizeof(double));
  LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', order, 1, matrix.entries, order, matrix.pivots,
                      solution, order);
}

static double small_dot(const BoxModel *model, const double *left, const double *right) {
  double sum = 0;
  for (size_t index = 0; index < model->order; index++) {
    sum += left[index] * right[index];
  }
  return sum;
}

// The model's value at a step, given the sums of gradient times step and of step squared. Leaves
// M W' step in `weights`.
static double value_at(BoxModel *model, const void *step, Totals totals, double *weights) {
  double *compressed = model->small[0];
  if (totals.sum[1] > 0) {
    compress(model, step, compressed);
  } else {
    memset(compressed, 0, model->order * sizeof(double));
  }
  solve(model, model->middle, compressed, weights);
  return totals.sum[0] + (model->theta * totals.sum[1] - small_dot(model, compressed, weights)) / 2;
}

void gad_box_find_room(BoxModel *model, const void *gradient, const void *units) {
  const Space *space = model->space;
  Operands operands = {.out = {model->below, model->above},
                       .in = {space->point, space->lower, space->upper, gradient, units}};
  gad_map(space->vectors, KERNEL_BOX_ROOM, space->length, &operands);
}

// The model at one time on the projected gradient path, with its derivatives from the right.
typedef struct PathPoint {
  double time;
  double slope;
  double curvature;
  double free_count;
  bool sufficient; // The model has fallen by a fair part of what the gradient predicts.
} PathPoint;

static PathPoint visit_path(BoxModel *model, const void *gradient, double time) {
  const Space *space = model->space;
  Operands operands = {.out = {model->cauchy, model->work, model->free},
                       .in = {NULL, model->below, model->above, gradient},
                       .scalar = {time}};
  Totals totals = gad_reduce(space->vectors, KERNEL_BOX_PATH, space->length, &operands);
  double linear = totals.sum[0];
  double speed_squared = totals.sum[2];
  model->cauchy_value = value_at(model, model->cauchy, totals, model->cauchy_weights);
  double *compressed = model->small[0];
  compress(model, model->work, compressed);
  solve(model, model->middle, compressed, model->small[1]);
  return (PathPoint){
      .time = time,
      .slope = (model->theta * time - 1) * speed_squared -
               small_dot(model, compressed, model->cauchy_weights),
      .curvature = model->theta * speed_squared - small_dot(model, compressed, model->small[1]),
      .free_count = totals.sum[3],
      .sufficient = model->cauchy_value <= 0.01 * linear,
  };
}

// The model is piecewise quadratic along the path. The textbook walks the pieces in order, one
// variable at a time; a bracketed Newton iteration instead needs only whole-vector operations, so
// it also suits a GPU. A step that stays within one piece lands on its minimum exactly.
CauchyResult gad_box_find_cauchy_point(BoxModel *model, const void *gradient) {
  model->theta = 1 / model->history->scale;
  model->order = 2 * model->history->count;
  fill_middle(model, model->middle.entries);
  if (!factor(model, model->middle)) {
    return CAUCHY_SINGULAR;
  }
  PathPoint point = visit_path(model, gradient, 0);
  if (point.slope < 0 && !(point.curvature > 0)) {
    return CAUCHY_SINGULAR;
  }
  double early = 0;
  double late = INFINITY;
  for (int count = 1; count < MAX_PATH_POINTS; count++) {
    double next = point.time - point.slope / point.curvature;
    if (point.sufficient && (count > ENOUGH_PATH_POINTS || point.slope == 0 ||
                             fabs(next - point.time) <= 0.01 * point.time)) {
      break;
    }
    if (point.sufficient && point.slope < 0) {
      early = point.time;
    } else {
      late = point.time;
    }
    if (!(next > early && next < late)) {
      next = isfinite(late) ? (early + late) / 2 : 2 * early;
    }
    point = visit_path(model, gradient, next);
  }
  if (!point.sufficient) {
    return CAUCHY_SINGULAR;
  }
  return point.free_count == (double)model->space->length ? CAUCHY_INTERIOR : CAUCHY_BOUND;
}

static void keep_free(BoxModel *model, void *vector) {
  gad_weigh(model->space->vectors, model->space->length, vector, vector, model->free);
}

// reduced = M^-1 - W'ZW / theta, where Z selects the free variables.
static bool factor_reduced(BoxModel *model) {
  Vectors *vectors = model->space->vectors;
  Matrix rows = model->history->rows;
  vectors->device->masked_gram(vectors->device, vectors->precision, model->device_gram, rows,
                               model->free);
  vectors->device->download(vectors->device, model->gram, model->device_gram,
                            rows.rows * rows.rows * sizeof(double));
  fill_middle(model, model->reduced.entries);
  for (size_t first = 0; first < model->order; first++) {
    for (size_t second = 0; second < model->order; second++) {
      Column left = column_of(model, first);
      Column right = column_of(model, second);
      model->reduced.entries[first * model->order + second] -=
          left.factor * right.factor * model->gram[left.row * rows.rows + right.row] / model->theta;
    }
  }
  return factor(model, model->reduced);
}

// With r the model's gradient at the Cauchy point, Woodbury's identity gives the further step as
// -Z(r + W reduced^-1 W'Zr / theta) / theta.
void gad_box_minimize_free(BoxModel *model, const void *gradient, void *direction) {
  Vectors *vectors = model->space->vectors;
  size_t length = model->space->length;
  if (!factor_reduced(model)) {
    gad_copy(vectors, length, direction, model->cauchy);
    return;
  }
  gad_combine(vectors, length, direction, 1, gradient, model->theta, model->cauchy);
  expand(model, -1, model->cauchy_weights, direction);
  keep_free(model, direction);
  compress(model, direction, model->small[0]);
  solve(model, model->reduced, model->small[0], model->small[1]);
  expand(model, 1 / model->theta, model->small[1], direction);
  keep_free(model, direction);
  gad_combine(vectors, length, direction, -1 / model->theta, direction, 1, model->cauchy);
}

// Projection can turn the step uphill, or so nearly level that the run seems to have converged. So
// retreat towards the Cauchy step until the model is at least as low as it is there.
void gad_box_project(BoxModel *model, const void *gradient, void *direction) {
  const Space *space = model->space;
  Operands operands = {.out = {model->work},
                       .in = {NULL, model->below, model->above, gradient, direction}};
  for (int count = 0; count < MAX_PULLBACKS; count++) {
    Totals totals = gad_reduce(space->vectors, KERNEL_BOX_SHORTEN, space->length, &operands);
    bool cut = totals.sum[2] > 0;
    if (totals.sum[0] < 0 &&
        (!cut || value_at(model, model->work, totals, model->small[1]) <= model->cauchy_value)) {
      gad_copy(space->vectors, space->length, direction, model->work);
      return;
    }
    gad_combine(space->vectors, space->length, direction, 0.5, direction, 0.5, model->cauchy);
  }
  gad_copy(space->vectors, space->length, direction, model->cauchy);
}
