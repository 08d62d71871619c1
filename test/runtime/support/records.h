// A recorder whose output is kept in memory.
#ifndef TEST_RUNTIME_RECORDS_H
#define TEST_RUNTIME_RECORDS_H

#include "support/check.h"

typedef struct Record {
  long step;
  char name[64];
  char split[8];
  char meta[96];
  gad_reducer reducer;
  double value;
  uint64_t count;
} Record;

typedef struct Records {
  size_t count;
  Record items[1024];
} Records;

// Empties `records`, and gives options that select `*glob` and collect into it.
gad_recorder_options collect_into(Records *records, const char *const *glob);
gad_recorder *create_recorder(const gad_recorder_options *options);

// Null if there is none. A null `meta` matches any.
const Record *find_record(const Records *records, long step, const char *name, const char *meta);
// The same, but fails the test if there is none.
const Record *get_record(const Records *records, long step, const char *name, const char *meta);

#endif
