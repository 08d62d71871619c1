// Collecting a profile's tree.
#include "observer/profile.h"

#include <stdlib.h>
#include <string.h>

#include "support/clock.h"
#include "support/error.h"

static gad_row *find_child(const gad_row *parent, const char *name, RowKind kind) {
  for (gad_row *child = parent->first_child; child; child = child->next) {
    if (child->kind == kind && strcmp(child->name, name) == 0) {
      return child;
    }
  }
  return NULL;
}

static gad_row *ensure_child(gad_row *parent, const char *name, RowKind kind) {
  if (!parent || !name) {
    return NULL;
  }
  gad_row *row = find_child(parent, name, kind);
  gad_profile *profile = parent->profile;
  if (row || profile->row_count == profile->capacity) {
    return row;
  }
  size_t interned = gad_names_intern(&profile->names, name);
  if (interned == NO_NAME) {
    return NULL;
  }
  row = &profile->rows[profile->row_count++];
  *row = (gad_row){
      .profile = profile, .parent = parent, .name = profile->names.texts[interned], .kind = kind};
  gad_row **end = &parent->first_child;
  while (*end) {
    end = &(*end)->next;
  }
  return *end = row;
}

// Moves a row ahead of its unused siblings, since rows may be made long before they are used.
static void mark_used(gad_row *row) {
  for (; row->parent && !row->used; row = row->parent) {
    gad_row **first_unused = &row->parent->first_child;
    while ((*first_unused)->used) {
      first_unused = &(*first_unused)->next;
    }
    gad_row **link = first_unused;
    while (*link != row) {
      link = &(*link)->next;
    }
    *link = row->next;
    row->next = *first_unused;
    *first_unused = row;
    row->used = true;
  }
}

// Even while disabled it follows the phases, so that it can be enabled inside one.
static void observe(void *context, const char *phase, gad_event event) {
  gad_profile *profile = context;
  if (event == GAD_ENTER) {
    gad_row *row = profile->lost_depth ? NULL : ensure_child(profile->current, phase, ROW_SCOPE);
    if (!row) {
      profile->lost_depth++;
      profile->dropped += profile->enabled;
      return;
    }
    profile->current = row;
    row->timing = profile->enabled;
    if (row->timing) {
      mark_used(row);
      row->mark = gad_clock_read(&profile->clock);
    }
  } else if (profile->lost_depth > 0) {
    profile->lost_depth--;
  } else {
    gad_row *row = profile->current;
    if (row->timing) {
      row->nanoseconds += gad_clock_read(&profile->clock) - row->mark;
      row->count++;
      row->timing = false;
    }
    profile->current = row->parent;
  }
}

gad_profile *gad_profile_create(size_t capacity, const gad_clock *clock, gad_error *error) {
  gad_error_clear(error);
  capacity = capacity ? capacity : 256;
  gad_profile *profile = calloc(1, sizeof *profile);
  if (profile) {
    profile->rows = calloc(capacity, sizeof *profile->rows);
  }
  // Spare names leave room for a few long ones, even in a tiny table.
  if (!profile || !profile->rows || !gad_names_init(&profile->names, capacity + 64, 64)) {
    gad_profile_destroy(profile);
    return gad_out_of_memory(error, "a profile");
  }
  profile->observer.function = observe;
  profile->observer.context = profile;
  profile->clock = clock ? *clock : (gad_clock){0};
  profile->capacity = capacity;
  profile->root = (gad_row){.profile = profile, .name = "", .kind = ROW_ROOT};
  profile->current = &profile->root;
  return profile;
}

void gad_profile_destroy(gad_profile *profile) {
  if (profile) {
    gad_names_free(&profile->names);
    free(profile->rows);
    free(profile);
  }
}

gad_observer *gad_profile_observer(gad_profile *profile) {
  return profile ? &profile->observer : NULL;
}

void gad_profile_enable(gad_profile *profile, bool enabled) {
  profile->enabled = enabled;
  // Intervals in progress are abandoned, since ending them would read the clock.
  for (size_t index = 0; !enabled && index < profile->row_count; index++) {
    profile->rows[index].timing = false;
  }
}

void gad_profile_reset(gad_profile *profile) {
  profile->dropped = 0;
  for (size_t index = 0; index < profile->row_count; index++) {
    gad_row *row = &profile->rows[index];
    row->count = 0;
    row->nanoseconds = 0;
    if (row->timing) {
      row->mark = gad_clock_read(&profile->clock);
    }
  }
}

size_t gad_profile_dropped(const gad_profile *profile) {
  return profile->dropped;
}

gad_row *gad_profile_scope(gad_profile *profile, gad_row *parent, const char *name) {
  return profile ? ensure_child(parent ? parent : &profile->root, name, ROW_SCOPE) : NULL;
}

// A gad_deltas is its row under another name, so that the two cannot be mixed up.
gad_deltas *gad_deltas_create(gad_row *scope, const char *name) {
  return (gad_deltas *)ensure_child(scope, name, ROW_SET);
}

const gad_row *gad_deltas_row(const gad_deltas *deltas) {
  return (const gad_row *)deltas;
}

void gad_deltas_start(gad_deltas *deltas) {
  gad_row *set = (gad_row *)deltas;
  if (set && set->profile->enabled) {
    set->timing = true;
    set->mark = gad_clock_read(&set->profile->clock);
  }
}

void gad_deltas_checkpoint(gad_deltas *deltas, const char *label) {
  gad_row *set = (gad_row *)deltas;
  if (!set || !set->timing) {
    return;
  }
  int64_t now = gad_clock_read(&set->profile->clock);
  gad_row *row = ensure_child(set, label, ROW_CHECKPOINT);
  if (row) {
    mark_used(row);
    row->nanoseconds += now - set->mark;
    row->count++;
  } else {
    set->profile->dropped++;
  }
  set->mark = now;
}
