// Records the models through their gradients. Usage: generated GLOB EVERY [pass]
#include <stdlib.h>

#include "data.h"
#include "models_grad.h"

typedef double Gradient(int, const double *, const double *, double *);

static int evaluate(void *context, size_t batch) {
  (void)batch;
  double w[SIZE], x[SIZE], d_w[SIZE];
  fill(w, x);
  for (int i = 0; i < SIZE; i++) {
    d_w[i] = 1; // As if from an earlier batch.
  }
  printf("%.17g", (*(Gradient **)context)(SIZE, w, x, d_w));
  for (int i = 0; i < SIZE; i++) {
    printf(" %.17g", d_w[i] - 1);
  }
  return puts("") < 0;
}

int main(int count, char **words) {
#define GRADIENT(name) name##_grad,
  Gradient *gradients[] = {MODELS(GRADIENT) NULL};
  gad_recorder *recorder = open_recorder("generated.jsonl", words[1], strtol(words[2], NULL, 10));
  gad_recorder_use(recorder);
  for (long index = 0; gradients[index]; index++) {
    gad_recorder_begin_step(recorder, index);
    if (count > 3) {
      gad_evaluate(recorder, 1, evaluate, &gradients[index], NULL);
    } else {
      evaluate(&gradients[index], 0);
      gad_recorder_flush(recorder);
    }
  }
  return gad_recorder_destroy(recorder, NULL) != GAD_OK;
}
