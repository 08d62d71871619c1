// The inside of a profile, shared by the code that collects it and the code that reads it.
#ifndef GAD_OBSERVER_PROFILE_H
#define GAD_OBSERVER_PROFILE_H

#include <gad/profile.h>

#include "observer/observer.h"
#include "support/names.h"

typedef enum RowKind { ROW_ROOT, ROW_SCOPE, ROW_SET, ROW_CHECKPOINT } RowKind;

struct gad_row {
  gad_profile *profile;
  gad_row *parent;
  gad_row *first_child; // Used children come first, in first-use order.
  gad_row *next;
  const char *name;
  RowKind kind;
  bool used;
  bool timing; // `mark` is the start of an interval in progress.
  int64_t mark;
  uint64_t count;
  int64_t nanoseconds;
};

struct gad_profile {
  gad_observer observer;
  gad_clock clock;
  bool enabled;
  Names names;
  gad_row root;
  gad_row *rows;
  size_t row_count;
  size_t capacity;
  gad_row *current;  // The innermost open scope that has a row.
  size_t lost_depth; // Open scopes inside it, for which there was no room.
  size_t dropped;
};

#endif
