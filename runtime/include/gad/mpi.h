// Data-parallel runs over MPI: each rank evaluates its own shard, and libgad sums the results.
//
// Give the result of gad_mpi_create to gad_options.ranks, and to gad_recorder_options.ranks if
// there is a recorder. Creating either, gad_step, gad_solve, gad_invalidate, gad_recorder_flush and
// gad_evaluate are then collective: every rank must make the same calls.
#ifndef GAD_MPI_H
#define GAD_MPI_H

#include <mpi.h>

#include <gad/base.h>

// Collective. It works on a duplicate of `communicator`, and keeps its error handler.
GAD_API gad_ranks *gad_mpi_create(MPI_Comm communicator, gad_error *error);
// Collective. Call it before MPI_Finalize.
GAD_API void gad_mpi_destroy(gad_ranks *ranks);

typedef struct gad_shard {
  size_t first;
  size_t count;
} gad_shard;

// This rank's share of `total` items, in consecutive runs that differ in length by at most one.
GAD_API gad_shard gad_mpi_shard(const gad_ranks *ranks, size_t total);

#endif
