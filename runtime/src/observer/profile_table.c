// Reading a profile's rows, and printing them as a table.
#include <inttypes.h>
#include <string.h>

#include "observer/profile.h"

static const gad_row *if_used(const gad_row *row) {
  return row && row->used ? row : NULL;
}

static const gad_row *first_child(const gad_row *row) {
  return row ? if_used(row->first_child) : NULL;
}

const gad_row *gad_profile_root(const gad_profile *profile) {
  return profile ? &profile->root : NULL;
}

size_t gad_row_child_count(const gad_row *row) {
  size_t count = 0;
  for (const gad_row *child = first_child(row); child; child = if_used(child->next)) {
    count++;
  }
  return count;
}

const gad_row *gad_row_child(const gad_row *row, size_t index) {
  const gad_row *child = first_child(row);
  for (; child && index > 0; index--) {
    child = if_used(child->next);
  }
  return child;
}

const gad_row *gad_row_find(const gad_row *row, const char *name) {
  const gad_row *child = name ? first_child(row) : NULL;
  while (child && strcmp(child->name, name) != 0) {
    child = if_used(child->next);
  }
  return child;
}

const char *gad_row_name(const gad_row *row) {
  return row ? row->name : NULL;
}

uint64_t gad_row_count(const gad_row *row) {
  return row ? row->count : 0;
}

// A checkpoint set keeps no time of its own, so it adds nothing to its level.
static int64_t level_total(const gad_row *row) {
  int64_t total = 0;
  for (const gad_row *child = first_child(row); child; child = if_used(child->next)) {
    total += child->nanoseconds;
  }
  return total;
}

int64_t gad_row_nanoseconds(const gad_row *row) {
  if (!row) {
    return 0;
  }
  return row->kind == ROW_ROOT || row->kind == ROW_SET ? level_total(row) : row->nanoseconds;
}

static bool is_user_phase(const gad_row *row) {
  static const char *const own[] = {GAD_PHASE_OBJECTIVE, GAD_PHASE_GRADIENT, GAD_PHASE_HESSIAN,
                                    GAD_PHASE_RETRACTION, GAD_PHASE_ALLREDUCE};
  for (size_t index = 0; index < sizeof own / sizeof *own; index++) {
    if (strcmp(row->name, own[index]) == 0) {
      return false;
    }
  }
  return row->kind == ROW_SCOPE;
}

typedef struct Table {
  FILE *stream;
  int name_width;
  int count_width;
  int time_width;
} Table;

static int64_t microseconds(int64_t nanoseconds) {
  return (nanoseconds + 500) / 1000;
}

static void widen(int *width, int needed) {
  *width = needed > *width ? needed : *width;
}

static void measure_level(Table *table, const gad_row *row, int indent) {
  widen(&table->name_width, indent + (int)strlen("TOTAL"));
  widen(&table->time_width, snprintf(NULL, 0, " %" PRId64, microseconds(level_total(row))));
  for (const gad_row *child = first_child(row); child; child = if_used(child->next)) {
    widen(&table->name_width, indent + (int)strlen(child->name) + 2 * is_user_phase(child));
    widen(&table->count_width, snprintf(NULL, 0, " %" PRIu64, child->count));
    measure_level(table, child, indent + 2);
  }
}

static void print_time(const Table *table, int64_t nanoseconds, double percent) {
  fprintf(table->stream, "%*" PRId64 "us%10.2f%%\n", table->time_width, microseconds(nanoseconds),
          percent);
}

static void print_level(const Table *table, const gad_row *row, int indent) {
  int64_t total = level_total(row);
  bool has_times = row->kind == ROW_ROOT;
  for (const gad_row *child = first_child(row); child; child = if_used(child->next)) {
    const char *quote = is_user_phase(child) ? "\"" : "";
    int used = fprintf(table->stream, "%*s%s%s%s", indent, "", quote, child->name, quote);
    if (child->kind == ROW_SET) {
      fputc('\n', table->stream);
    } else {
      has_times = true;
      fprintf(table->stream, "%*" PRIu64, table->name_width + table->count_width - used,
              child->count);
      print_time(table, child->nanoseconds,
                 total > 0 ? 100 * (double)child->nanoseconds / (double)total : 0);
    }
    print_level(table, child, indent + 2);
  }
  if (has_times) {
    fprintf(table->stream, "%*s%-*s", indent, "", table->name_width + table->count_width - indent,
            "TOTAL");
    print_time(table, total, 100);
  }
}

gad_code gad_profile_print(const gad_profile *profile, FILE *stream) {
  Table table = {.stream = stream, .name_width = 16, .count_width = 8, .time_width = 7};
  measure_level(&table, &profile->root, 0);
  fprintf(stream, "%-*s%*s%*s%11s\n", table.name_width, "Name", table.count_width, "Count",
          table.time_width + 2, "Time", "Rel. time");
  print_level(&table, &profile->root, 0);
  if (profile->dropped > 0) {
    fprintf(stream, "(%zu activations had no room for a row)\n", profile->dropped);
  }
  return gad_finish_printing(stream);
}
