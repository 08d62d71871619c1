// A logistic regression in which each rank holds a shard of the data: mpirun -n 2 ./sharded
#include <gad/gad.h>
#include <gad/mpi.h>
#include <math.h>
#include <stdio.h>

#include "logistic_grad.h"

enum { SAMPLES = 10001, FEATURES = 3 };

static double feature[SAMPLES * FEATURES];
static double label[SAMPLES];

// Stands in for reading part of a file. A sample depends only on its place in the whole data set.
static void load(gad_shard shard) {
  for (size_t sample = 0; sample < shard.count; sample++) {
    double place = (double)(shard.first + sample);
    double *row = &feature[sample * FEATURES];
    row[0] = 1;
    row[1] = sin(place);
    row[2] = cos(0.37 * place);
    double chance = 1 / (1 + exp(-(0.5 + 2 * row[1] - row[2])));
    label[sample] = fmod(place * sqrt(2), 1) < chance ? 1 : -1;
  }
}

static int fit(const gad_ranks *ranks, bool prints) {
  gad_shard shard = gad_mpi_shard(ranks, SAMPLES);
  load(shard);
  double weight[FEATURES] = {0};
  gad_problem *problem =
      logistic_problem((int)shard.count, SAMPLES, FEATURES, weight, feature, label);

  gad_options options;
  gad_options_defaults(&options, sizeof options);
  options.ranks = ranks; // Every evaluation is now summed over the ranks.
  gad_error error;
  gad_optimizer *optimizer = gad_optimizer_create(problem, &options, &error);
  if (!optimizer) {
    fprintf(stderr, "%s\n", error.message);
    gad_problem_destroy(problem);
    return 1;
  }
  gad_solve(optimizer);
  gad_status status = *gad_get_status(optimizer);
  if (prints) {
    printf("%s\nsamples on rank 0: %zu\nweights: %.9f %.9f %.9f\n", status.message, shard.count,
           weight[0], weight[1], weight[2]);
  }

  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
  return status.converged ? 0 : 1;
}

int main(int count, char **words) {
  MPI_Init(&count, &words);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  gad_error error;
  gad_ranks *ranks = gad_mpi_create(MPI_COMM_WORLD, &error);
  int result = 1;
  if (ranks) {
    result = fit(ranks, rank == 0);
    gad_mpi_destroy(ranks);
  } else {
    fprintf(stderr, "%s\n", error.message);
  }
  MPI_Finalize();
  return result;
}
