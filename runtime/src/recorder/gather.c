#include "recorder/gather.h"

#include <string.h>

#include "support/ranks.h"

// A message is the number of values dropped, then one of these and a key for each series.
typedef struct Packed {
  Fold fold;
  uint64_t reducer;
} Packed;

size_t gad_gather_buffer_size(const SeriesTable *table) {
  return sizeof table->dropped + table->keys.capacity * sizeof(Packed) + table->keys.pool_size;
}

static char *put(char *target, const void *source, size_t size) {
  return (char *)memcpy(target, source, size) + size;
}

static size_t pack(SeriesTable *table, Stage stage, char *buffer) {
  char *next = put(buffer, &table->dropped, sizeof table->dropped);
  table->dropped = 0;
  for (size_t index = 0; index < table->keys.count; index++) {
    Packed packed = {table->series[index].folds[stage], table->series[index].reducer};
    if (packed.fold.count > 0) {
      next = put(next, &packed, sizeof packed);
      next = put(next, table->keys.texts[index], strlen(table->keys.texts[index]) + 1);
    }
  }
  return (size_t)(next - buffer);
}

static gad_code unpack(SeriesTable *table, Stage stage, const char *buffer, size_t size) {
  gad_code result = GAD_OK;
  uint64_t dropped;
  memcpy(&dropped, buffer, sizeof dropped);
  table->dropped += dropped;
  for (const char *next = buffer + sizeof dropped; next < buffer + size; next += strlen(next) + 1) {
    Packed packed;
    memcpy(&packed, next, sizeof packed);
    next += sizeof packed;
    if (gad_series_add(table, next, (gad_reducer)packed.reducer, stage, packed.fold) ==
        GAD_ERROR_REDUCER) {
      result = GAD_ERROR_REDUCER;
    }
  }
  return result;
}

// A binomial tree: log2(ranks) rounds, in a fixed order, with one buffer of a fixed size.
gad_code gad_gather(SeriesTable *table, Stage stage, const gad_ranks *ranks, char *buffer) {
  gad_code result = GAD_OK;
  for (int distance = 1; distance < ranks->count; distance *= 2) {
    if (ranks->rank & distance) {
      bool sent = ranks->send(ranks, ranks->rank - distance, buffer, pack(table, stage, buffer));
      return sent ? result : GAD_ERROR_COMMUNICATION;
    }
    if (ranks->rank + distance < ranks->count) {
      size_t size = 0;
      bool received = ranks->receive(ranks, ranks->rank + distance, buffer,
                                     gad_gather_buffer_size(table), &size);
      gad_code code = received ? unpack(table, stage, buffer, size) : GAD_ERROR_COMMUNICATION;
      result = result == GAD_OK ? code : result;
    }
  }
  return result;
}
