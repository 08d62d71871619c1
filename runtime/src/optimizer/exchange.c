#include "optimizer/exchange.h"

#include "observer/observer.h"
#include "optimizer/stopping.h"
#include "squares/squares.h"
#include "support/ranks.h"

// The numbers that go before the vector.
enum {
  SLOT_VALUE,
  SLOT_CALLBACK_FAILED,
  SLOT_DEVICE_FAILED,
  SLOT_CANCELLED,
  SLOT_OUT_OF_TIME,
  SLOT_DIGEST,
  SLOT_DIGEST_SQUARED,
  HEADER_LENGTH,
};

double *gad_exchange_create(const gad_optimizer *optimizer, Vectors *vectors, bool for_triangles) {
  size_t each = for_triangles ? (optimizer->length + 1) * (optimizer->length + 1) : 1;
  size_t length =
      HEADER_LENGTH + optimizer->length + each * (size_t)optimizer->options.ranks->count;
  return gad_new_host(vectors, length, sizeof(double));
}

bool gad_exchange_point(gad_optimizer *optimizer) {
  const gad_ranks *ranks = optimizer->options.ranks;
  gad_device *device = optimizer->vectors.device;
  for (size_t index = 0; ranks && index < optimizer->space.block_count; index++) {
    const Block *block = &optimizer->space.blocks[index];
    size_t size = block->length * optimizer->vectors.element_size;
    device->download(device, optimizer->exchange, block->trial, size);
    if (!ranks->broadcast(ranks, optimizer->exchange, size)) {
      return false;
    }
    device->upload(device, block->trial, optimizer->exchange, size);
  }
  return true;
}

static bool sum(gad_optimizer *optimizer, size_t length) {
  const gad_ranks *ranks = optimizer->options.ranks;
  gad_enter(optimizer->options.observer, GAD_PHASE_ALLREDUCE);
  bool summed = ranks->sum(ranks, optimizer->exchange, length);
  gad_exit(optimizer->options.observer, GAD_PHASE_ALLREDUCE);
  return summed || gad_stop(optimizer, GAD_COMMUNICATION_FAILED, "a sum over the ranks failed");
}

// Every rank knows that some callback failed. One more sum tells them whose, and with what code.
static bool share_failure(gad_optimizer *optimizer, const char *callback, int code) {
  const gad_ranks *ranks = optimizer->options.ranks;
  double *codes = optimizer->exchange;
  for (int rank = 0; rank < ranks->count; rank++) {
    codes[rank] = rank == ranks->rank ? code : 0;
  }
  if (!sum(optimizer, (size_t)ranks->count)) {
    return false;
  }
  int first = 0;
  while (first + 1 < ranks->count && codes[first] == 0) {
    first++;
  }
  optimizer->status.callback_code = (int)codes[first];
  return gad_stop(optimizer, GAD_CALLBACK_FAILED, "the %s callback failed on rank %d with code %d",
                  callback, first, optimizer->status.callback_code);
}

static bool read_header(gad_optimizer *optimizer, const char *callback, int code) {
  const double *header = optimizer->exchange;
  if (header[SLOT_CALLBACK_FAILED] > 0) {
    return share_failure(optimizer, callback, code);
  }
  if (header[SLOT_DEVICE_FAILED] > 0) {
    return gad_stop(optimizer, GAD_DEVICE_FAILED, "the device failed on another rank");
  }
  // The digests are all equal exactly when their variance is zero, which every rank sees alike.
  if (optimizer->options.ranks->count * header[SLOT_DIGEST_SQUARED] !=
      header[SLOT_DIGEST] * header[SLOT_DIGEST]) {
    return gad_stop(optimizer, GAD_COMMUNICATION_FAILED,
                    "the ranks' parameters differ: they need the same step lengths, rules, CPU "
                    "model and BLAS");
  }
  return gad_heed_interruptions(optimizer, header[SLOT_CANCELLED] > 0,
                                header[SLOT_OUT_OF_TIME] > 0);
}

// `fingerprint` is of whatever must be the same on every rank.
static bool exchange(gad_optimizer *optimizer, const char *callback, int code, uint64_t fingerprint,
                     double *value, void *vector) {
  Vectors *vectors = &optimizer->vectors;
  double *header = optimizer->exchange;
  double *payload = header + HEADER_LENGTH;
  size_t length = vector ? optimizer->length : 0;
  if (vector) {
    gad_download_doubles(vectors, length, payload, vector);
  }
  // Twelve bits keep the sums of squares exact on up to 16384 ranks.
  double digest = (double)(fingerprint >> 52);
  header[SLOT_VALUE] = *value;
  header[SLOT_CALLBACK_FAILED] = code != 0;
  header[SLOT_DEVICE_FAILED] = vectors->device->error.code != GAD_OK;
  header[SLOT_CANCELLED] = optimizer->current && atomic_load(&optimizer->cancel_requested);
  header[SLOT_OUT_OF_TIME] = optimizer->current && gad_is_out_of_time(optimizer);
  header[SLOT_DIGEST] = digest;
  header[SLOT_DIGEST_SQUARED] = digest * digest;
  if (!sum(optimizer, HEADER_LENGTH + length) || !read_header(optimizer, callback, code)) {
    return false;
  }

  double divisor = optimizer->options.average_ranks ? optimizer->options.ranks->count : 1;
  for (size_t index = 0; divisor != 1 && index < length; index++) {
    payload[index] /= divisor;
  }
  *value = header[SLOT_VALUE] / divisor;
  if (vector) {
    gad_upload_doubles(vectors, length, vector, payload);
  }
  return true;
}

bool gad_exchange_results(gad_optimizer *optimizer, const char *callback, int code, double *value,
                          void *vector) {
  return exchange(optimizer, callback, code, optimizer->current ? optimizer->fingerprint : 0, value,
                  vector);
}

// A rank whose own step were zero or NaN would stop alone, so this cannot wait for an evaluation.
bool gad_exchange_proposal(gad_optimizer *optimizer, int code) {
  Operands operands = {.in = {optimizer->space.direction}};
  Totals totals = gad_reduce(&optimizer->vectors, KERNEL_FINGERPRINT, optimizer->length, &operands);
  double unused = 0;
  return exchange(optimizer, "rule", code, totals.hash, &unused, NULL);
}

// Summing R'R would square its condition. Instead every rank gets all the triangles, and factors
// them.
bool gad_exchange_triangle(gad_optimizer *optimizer, double *triangle) {
  const gad_ranks *ranks = optimizer->options.ranks;
  Triangle *whole = optimizer->squares->triangle;
  size_t size = whole->order * whole->order;
  double factor = optimizer->options.average_ranks ? 1 / sqrt(ranks->count) : 1;
  memset(optimizer->exchange, 0, (size_t)ranks->count * size * sizeof(double));
  for (size_t index = 0; index < size; index++) {
    optimizer->exchange[(size_t)ranks->rank * size + index] = factor * triangle[index];
  }
  if (!sum(optimizer, (size_t)ranks->count * size)) {
    return false;
  }
  gad_triangle_clear(whole);
  for (size_t rank = 0; rank < (size_t)ranks->count; rank++) {
    gad_triangle_add(whole, optimizer->exchange + rank * size);
  }
  gad_triangle_copy(whole, triangle);
  return true;
}
