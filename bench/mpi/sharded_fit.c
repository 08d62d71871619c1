// Fits a logistic regression whose samples are spread over the ranks, and says where the time went.
//
// Usage: mpirun -n RANKS bench_sharded_fit [SAMPLES [PARAMETERS]]
#include <math.h>
#include <stdlib.h>

#include <gad/gad.h>
#include <gad/mpi.h>

enum { ITERATIONS = 30, ACTIVE = 16 };

// Each sample has a few nonzero features, so that samples and parameters can be varied apart.
typedef struct Sample {
  uint32_t positions[ACTIVE];
  float values[ACTIVE];
  float label;
} Sample;

typedef struct Data {
  Sample *samples;
  size_t count;
} Data;

static double next_random(uint64_t *state) {
  *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return (double)(*state >> 11) * 0x1p-53;
}

// Depends only on the sample's number, so that the data is the same for any number of ranks.
static Sample make_sample(size_t number, size_t parameters) {
  uint64_t state = (number + 1) * UINT64_C(0x9e3779b97f4a7c15);
  state ^= state >> 29;
  Sample sample;
  double logit = 0;
  for (int index = 0; index < ACTIVE; index++) {
    double place = next_random(&state);
    sample.positions[index] = (uint32_t)(place * place * (double)parameters);
    sample.values[index] = (float)(next_random(&state) * (1 + sample.positions[index] % 7) / 4);
    logit += sample.values[index] * (sample.positions[index] % 2 ? 1.0 : -1.0);
  }
  sample.label = next_random(&state) < 1 / (1 + exp(-logit)) ? 1 : 0;
  return sample;
}

static int evaluate(void *context, const gad_call *call, double *value) {
  const Data *data = context;
  const double *w = call->x[0];
  double *gradient = call->gradient[0];
  double loss = 0;
  for (const Sample *sample = data->samples; sample < data->samples + data->count; sample++) {
    double logit = 0;
    for (int index = 0; index < ACTIVE; index++) {
      logit += sample->values[index] * w[sample->positions[index]];
    }
    loss += fmax(logit, 0) + log1p(exp(-fabs(logit))) - sample->label * logit;
    double residual = 1 / (1 + exp(-logit)) - sample->label;
    for (int index = 0; index < ACTIVE; index++) {
      gradient[sample->positions[index]] += residual * sample->values[index];
    }
  }
  *value = loss;
  return 0;
}

static int solve(void *optimizer) {
  return gad_solve(optimizer);
}

static void need(bool condition, const char *message) {
  if (!condition) {
    fprintf(stderr, "%s\n", message);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
  }
}

static void report(const gad_status *status, const gad_timer *timer, double seconds) {
  int rank;
  int rank_count;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
  if (rank != 0) {
    return;
  }
  double scale = 1e-3 / (double)status->gradient_evaluations;
  double own = (double)(gad_timer_find(timer, "solve").nanoseconds +
                        gad_timer_find(timer, GAD_PHASE_RETRACTION).nanoseconds);
  printf("%d ranks: %.3f s for %ld evaluations, f = %.10g; us per evaluation: gradient %.1f, "
         "allreduce %.1f, optimizer %.1f\n",
         rank_count, seconds, status->gradient_evaluations, status->value,
         scale * (double)gad_timer_find(timer, GAD_PHASE_GRADIENT).nanoseconds,
         scale * (double)gad_timer_find(timer, GAD_PHASE_ALLREDUCE).nanoseconds, scale * own);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  long samples = argc > 1 ? strtol(argv[1], NULL, 10) : 2000000;
  long parameters = argc > 2 ? strtol(argv[2], NULL, 10) : 1000;
  need(argc <= 3 && samples > 0 && parameters > 0 && parameters <= INT32_MAX,
       "usage: bench_sharded_fit [SAMPLES [PARAMETERS]], both positive");
  gad_error error;
  gad_ranks *ranks = gad_mpi_create(MPI_COMM_WORLD, &error);
  need(ranks, error.message);
  gad_shard shard = gad_mpi_shard(ranks, (size_t)samples);
  Data data = {calloc(shard.count + 1, sizeof(Sample)), shard.count};
  double *w = calloc((size_t)parameters, sizeof *w);
  gad_timer *timer = gad_timer_create(NULL, NULL);
  need(data.samples && w && timer, "out of memory");
  for (size_t index = 0; index < shard.count; index++) {
    data.samples[index] = make_sample(shard.first + index, (size_t)parameters);
  }

  gad_callbacks callbacks = {.size = sizeof callbacks, .value_gradient = evaluate};
  gad_problem *problem = gad_problem_create(GAD_DOUBLE, &callbacks, &data);
  gad_problem_add(problem, "w", w, (size_t)parameters);
  gad_options options;
  gad_options_defaults(&options, sizeof options);
  options.max_iterations = ITERATIONS;
  options.ranks = ranks;
  options.observer = gad_timer_observer(timer);
  gad_optimizer *optimizer = gad_optimizer_create(problem, &options, &error);
  need(optimizer, error.message);
  double began = MPI_Wtime();
  gad_phase_run(options.observer, "solve", solve, optimizer);
  report(gad_get_status(optimizer), timer, MPI_Wtime() - began);

  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
  gad_timer_destroy(timer);
  free(w);
  free(data.samples);
  gad_mpi_destroy(ranks);
  MPI_Finalize();
  return 0;
}
