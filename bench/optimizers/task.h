// A function to minimize, and where to start.
#ifndef BENCH_OPTIMIZERS_TASK_H
#define BENCH_OPTIMIZERS_TASK_H

enum { MAX_TASK_LENGTH = 256 };

typedef struct Task {
  int length;
  // Returns the value, and adds to `gradient`, which arrives zeroed.
  double (*evaluate)(const void *data, const double *x, double *gradient);
  const void *data;
  double start[MAX_TASK_LENGTH];
} Task;

#endif
