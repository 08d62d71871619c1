// The table of support/ranks.h, over MPI.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include <gad/mpi.h>

#include "support/ranks.h"

typedef struct MpiRanks {
  gad_ranks table;
  MPI_Comm communicator;
} MpiRanks;

static MPI_Comm communicator_of(const gad_ranks *ranks) {
  return ((const MpiRanks *)ranks)->communicator;
}

// MPI counts in int, so long transfers go in pieces.
static int next_piece(size_t done, size_t total) {
  return total - done < INT_MAX ? (int)(total - done) : INT_MAX;
}

static bool sum(const gad_ranks *ranks, double *values, size_t count) {
  for (size_t done = 0; done < count; done += INT_MAX) {
    if (MPI_Allreduce(MPI_IN_PLACE, values + done, next_piece(done, count), MPI_DOUBLE, MPI_SUM,
                      communicator_of(ranks)) != MPI_SUCCESS) {
      return false;
    }
  }
  return true;
}

static bool broadcast(const gad_ranks *ranks, void *data, size_t size) {
  for (size_t done = 0; done < size; done += INT_MAX) {
    if (MPI_Bcast((char *)data + done, next_piece(done, size), MPI_BYTE, 0,
                  communicator_of(ranks)) != MPI_SUCCESS) {
      return false;
    }
  }
  return true;
}

static bool send_message(const gad_ranks *ranks, int target, const void *data, size_t size) {
  return size <= INT_MAX &&
         MPI_Send(data, (int)size, MPI_BYTE, target, 0, communicator_of(ranks)) == MPI_SUCCESS;
}

static bool receive_message(const gad_ranks *ranks, int source, void *data, size_t capacity,
                            size_t *size) {
  MPI_Status status;
  int count = 0;
  bool received = MPI_Recv(data, next_piece(0, capacity), MPI_BYTE, source, 0,
                           communicator_of(ranks), &status) == MPI_SUCCESS &&
                  MPI_Get_count(&status, MPI_BYTE, &count) == MPI_SUCCESS;
  *size = (size_t)count;
  return received;
}

static gad_ranks *refuse(gad_error *error, gad_code code, const char *message) {
  if (error) {
    error->code = code;
    snprintf(error->message, sizeof error->message, "%s", message);
  }
  return NULL;
}

gad_ranks *gad_mpi_create(MPI_Comm communicator, gad_error *error) {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  if (!initialized || finalized || communicator == MPI_COMM_NULL) {
    return refuse(error, GAD_ERROR_INVALID,
                  "gad_mpi_create needs a communicator, between MPI_Init and MPI_Finalize");
  }
  MpiRanks draft = {
      .table = {
          .sum = sum, .broadcast = broadcast, .send = send_message, .receive = receive_message}};
  if (MPI_Comm_dup(communicator, &draft.communicator) != MPI_SUCCESS) {
    return refuse(error, GAD_ERROR_COMMUNICATION, "the communicator could not be duplicated");
  }
  MPI_Comm_rank(draft.communicator, &draft.table.rank);
  MPI_Comm_size(draft.communicator, &draft.table.count);

  MpiRanks *ranks = malloc(sizeof *ranks);
  double failures = ranks == NULL;
  bool summed = sum(&draft.table, &failures, 1);
  if (!ranks || !summed || failures > 0) {
    free(ranks);
    MPI_Comm_free(&draft.communicator);
    return summed ? refuse(error, GAD_ERROR_MEMORY, "a rank is out of memory")
                  : refuse(error, GAD_ERROR_COMMUNICATION, "the ranks could not communicate");
  }
  *ranks = draft;
  if (error) {
    *error = (gad_error){GAD_OK, ""};
  }
  return &ranks->table;
}

void gad_mpi_destroy(gad_ranks *ranks) {
  if (ranks) {
    MPI_Comm_free(&((MpiRanks *)ranks)->communicator);
    free(ranks);
  }
}

gad_shard gad_mpi_shard(const gad_ranks *ranks, size_t total) {
  size_t rank = ranks ? (size_t)ranks->rank : 0;
  size_t count = ranks ? (size_t)ranks->count : 1;
  size_t longer = total % count;
  return (gad_shard){rank * (total / count) + (rank < longer ? rank : longer),
                     total / count + (rank < longer)};
}
