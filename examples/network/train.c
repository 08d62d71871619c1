// Fits the network to a sine, and records its probes every tenth step.
#include <gad/gad.h>
#include <math.h>
#include <stdio.h>

#include "network.h"
#include "network_grad.h"

enum { SAMPLES = 256 };

typedef struct {
  double x[SAMPLES], y[SAMPLES];
} Data;

static int evaluate(void *context, const gad_call *call, double *value) {
  const Data *data = context;
  *value = loss_grad(SAMPLES, call->x[0], data->x, data->y, call->gradient[0]);
  return 0;
}

static gad_recorder *open_recorder(const char *path, gad_error *error) {
  gad_recorder_options options;
  gad_recorder_options_defaults(&options, sizeof options);
  options.path = path;
  options.select = (const char *[]){"hidden/*", "output/*", "optimizer/update-ratio"};
  options.select_count = 3;
  options.every = 10;
  return gad_recorder_create(&options, error);
}

int main(int count, char **words) {
  Data data;
  for (int i = 0; i < SAMPLES; i++) {
    data.x[i] = 6.0 * i / SAMPLES - 3;
    data.y[i] = sin(2 * data.x[i]);
  }
  double weight[WEIGHTS];
  for (int i = 0; i < WEIGHTS; i++) {
    weight[i] = sin(1.0 + 5 * i);
  }
  gad_callbacks callbacks = {.size = sizeof callbacks, .value_gradient = evaluate};
  gad_problem *problem = gad_problem_create(GAD_DOUBLE, &callbacks, &data);
  gad_problem_add(problem, "weight", weight, WEIGHTS);

  gad_error error;
  gad_options options;
  gad_options_defaults(&options, sizeof options);
  options.max_iterations = 100;
  options.recorder = open_recorder(count > 1 ? words[1] : "run.jsonl", &error);
  gad_optimizer *optimizer =
      options.recorder ? gad_optimizer_create(problem, &options, &error) : NULL;
  if (!optimizer) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  gad_solve(optimizer);
  const gad_status *status = gad_get_status(optimizer);
  printf("loss %g after %ld steps\n", status->value, status->iterations);
  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
  if (gad_recorder_destroy(options.recorder, &error) != GAD_OK) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  return 0;
}
