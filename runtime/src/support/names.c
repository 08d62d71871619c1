#include "support/names.h"

#include <stdlib.h>
#include <string.h>

uint64_t gad_hash_bytes(uint64_t seed, const void *data, size_t size) {
  const unsigned char *bytes = data;
  for (size_t index = 0; index < size; index++) {
    seed = (seed ^ bytes[index]) * UINT64_C(0x100000001b3);
  }
  return seed;
}

bool gad_names_init(Names *names, size_t capacity, size_t average_length) {
  *names = (Names){.capacity = capacity, .bucket_count = 1};
  if (capacity > SIZE_MAX / 4 / average_length) {
    return false;
  }
  while (names->bucket_count < 2 * capacity) {
    names->bucket_count *= 2;
  }
  names->pool_size = capacity * average_length;
  names->texts = calloc(capacity, sizeof *names->texts);
  names->buckets = calloc(names->bucket_count, sizeof *names->buckets);
  names->pool = malloc(names->pool_size);
  return names->texts && names->buckets && names->pool;
}

void gad_names_free(Names *names) {
  free(names->texts);
  free(names->buckets);
  free(names->pool);
}

// The bucket that holds `text`, or the empty one where it belongs.
static size_t *bucket_of(const Names *names, const char *text) {
  size_t position = (size_t)gad_hash_bytes(HASH_SEED, text, strlen(text));
  for (;; position++) {
    size_t *bucket = &names->buckets[position & (names->bucket_count - 1)];
    if (*bucket == 0 || strcmp(names->texts[*bucket - 1], text) == 0) {
      return bucket;
    }
  }
}

size_t gad_names_find(const Names *names, const char *text) {
  size_t found = *bucket_of(names, text);
  return found ? found - 1 : NO_NAME;
}

size_t gad_names_intern(Names *names, const char *text) {
  size_t *bucket = bucket_of(names, text);
  if (*bucket == 0) {
    size_t size = strlen(text) + 1;
    if (names->count == names->capacity || size > names->pool_size - names->pool_used) {
      return NO_NAME;
    }
    names->texts[names->count] = memcpy(names->pool + names->pool_used, text, size);
    names->pool_used += size;
    *bucket = ++names->count;
  }
  return *bucket - 1;
}
