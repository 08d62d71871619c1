// A fixed-capacity table of interned strings, numbered in order of arrival.
//
// Observers and recorders are handed names during steps, when they may not allocate and cannot know
// how long the caller's string will last.
#ifndef GAD_SUPPORT_NAMES_H
#define GAD_SUPPORT_NAMES_H

#include <gad/base.h>

#define NO_NAME SIZE_MAX

typedef struct Names {
  size_t count;
  size_t capacity;
  const char **texts;
  size_t *buckets; // An index plus one, or zero.
  size_t bucket_count;
  char *pool;
  size_t pool_used;
  size_t pool_size;
} Names;

// On failure the table can still be freed.
bool gad_names_init(Names *names, size_t capacity, size_t average_length);
void gad_names_free(Names *names);
size_t gad_names_find(const Names *names, const char *text);
// Returns NO_NAME when the table is full.
size_t gad_names_intern(Names *names, const char *text);

// FNV-1a. Pass a previous result as `seed` to continue it.
#define HASH_SEED UINT64_C(0xcbf29ce484222325)
uint64_t gad_hash_bytes(uint64_t seed, const void *data, size_t size);

#endif
