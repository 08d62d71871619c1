#include "tool/run/program/lengths.h"

#include <errno.h>
#include <string.h>

#include "tool/driver/text.h"
#include "tool/run/input/data_file.h"
#include "tool/run/program/thunks.h"

enum { LONGEST_MEASURED = 1 << 23, LONGEST_KNOWN = 1 << 26 };

// What is known of a length that is being measured.
typedef struct {
  const char *path;
  size_t least;
} Bound;

typedef struct {
  const Program *program;
  Run *run;
  LengthList known;
  StringList fixed; // Paths whose lengths have been computed.
  LIST(Bound) grown;
} Measurer;

bool lay_out_arguments(Run *run, size_t extra_size) {
  return image_lay_out(&run->image, &run->arguments, &run->recipe, extra_size) ||
         run_error(run, "cannot make room for the arguments: %s", strerror(errno));
}

static bool rebuild(const Measurer *measurer) {
  Run *run = measurer->run;
  return arguments_build(&run->arguments, &run->recipe, run->compilation->diagnostics) &&
         lay_out_arguments(run, measurer->known.count * sizeof(double));
}

static void set_extent(Run *run, const char *path, size_t count) {
  ExtentList *extents = &run->recipe.extents;
  EACH (index, *extents) {
    if (text_equals(extents->items[index].path, path)) {
      extents->items[index].count = count;
      return;
    }
  }
  APPEND(run->arena, *extents, ((Extent){arena_format(run->arena, "%s", path), count}));
}

static const Block *block_at(const Run *run, const char *path) {
  EACH (index, run->arguments.blocks) {
    const Block *block = run->arguments.blocks.items[index];
    if (block->is_array && text_equals(block->path, path)) {
      return block;
    }
  }
  return NULL;
}

static const Assignment *file_assignment(const Run *run, const char *path) {
  const Assignment *assignment = assignment_find(run->recipe.assignments, path);
  return assignment && assignment->shape.path && assignment->value.kind == LITERAL_LIST ? assignment
                                                                                        : NULL;
}

static void note_end_of_file(const Run *run, const char *path) {
  const Assignment *assignment = file_assignment(run, path);
  if (assignment) {
    const TableShape *shape = &assignment->shape;
    unsigned line = shape->ragged_line ? shape->ragged_line : shape->last_line;
    report_note(run->compilation->diagnostics, data_file_location(run->arena, shape->path, line),
                shape->ragged_line ? "line %u is not as long as the first row"
                                   : "the numbers end at line %u",
                line);
  }
}

bool report_outcome(const Run *run, Outcome outcome) {
  run_error(run, "'%s' %s", run->request.function->name, outcome.failure);
  if (outcome.block) {
    note_end_of_file(run, outcome.block->path);
  }
  return false;
}

// Numbers left over in a file may well be the wrong ones: an index column, or a decimal comma.
static bool check_surplus(const Run *run, const char *path, size_t given, size_t used) {
  const Assignment *assignment = file_assignment(run, path);
  if (!assignment || used >= given) {
    return true;
  }
  const TableShape *shape = &assignment->shape;
  size_t count = assignment->value.list.count;
  used *= count / given;
  if (!shape->ragged_line && shape->rows > 1 && used > shape->rows &&
      count - used < shape->columns) {
    return true; // It only has no use for the last columns.
  }
  unsigned line = shape->ragged_line ? shape->ragged_line : assignment->value.list.items[used].line;
  Diagnostics *diagnostics = run->compilation->diagnostics;
  report_error(diagnostics, 0, data_file_location(run->arena, shape->path, line),
               "the file has %zu numbers by line %u, but '%s' uses %zu of '%s'", count,
               shape->last_line, run->request.function->name, used, path);
  if (shape->ragged_line || (shape->columns > 1 && shape->rows > 1)) {
    report_note(diagnostics, (Location){0},
                "to read one column, write %s=@FILE:COLUMN; if its commas are decimal marks, save "
                "it with decimal points",
                path);
  }
  report_note(diagnostics, (Location){0}, "to leave the rest unused, add --length '%s[%zu]'", path,
              given);
  return false;
}

static bool can_grow(const Measurer *measurer, Outcome outcome) {
  return outcome.block && !outcome.block->is_listed && outcome.element >= 0 &&
         !list_holds(measurer->fixed, outcome.block->path);
}

static bool grow(Measurer *measurer, Outcome outcome) {
  Run *run = measurer->run;
  const char *path = arena_format(run->arena, "%s", outcome.block->path);
  size_t least = (size_t)outcome.element + 1, doubled = 2 * outcome.block->count;
  if (least > LONGEST_MEASURED) {
    return run_error(run, "cannot find where '%s' ends; give its values, or --length '%s[n]'", path,
                     path);
  }
  size_t place = 0;
  while (place < measurer->grown.count && !text_equals(measurer->grown.items[place].path, path)) {
    place++;
  }
  if (place == measurer->grown.count) {
    APPEND(run->arena, measurer->grown, ((Bound){path, 0}));
  }
  measurer->grown.items[place].least = least;
  set_extent(run, path, doubled > least ? doubled : least);
  return rebuild(measurer);
}

// Calls a thunk until no array of unknown length is too short for it. Any other failure is left in
// `*outcome`.
static bool call_growing(Measurer *measurer, size_t thunk, Outcome *outcome) {
  while (can_grow(measurer, *outcome = program_call(measurer->program, thunk, true))) {
    if (!grow(measurer, *outcome)) {
      return false;
    }
  }
  return true;
}

// Leaves the array at the least length, no less than `bound`, that the function stays inside.
static bool shrink(const Measurer *measurer, Bound bound, size_t *count) {
  Run *run = measurer->run;
  *count = block_at(run, bound.path)->count;
  for (bool is_first = true; bound.least < *count; is_first = false) {
    size_t middle = is_first ? *count - 1 : (bound.least + *count) / 2; // Often none is spare.
    set_extent(run, bound.path, middle);
    if (!rebuild(measurer)) {
      return false;
    }
    if (program_call(measurer->program, THUNK_ORIGINAL, true).failure) {
      bound.least = middle + 1;
    } else {
      *count = middle;
    }
  }
  set_extent(run, bound.path, *count);
  return rebuild(measurer);
}

static bool apply_length(Measurer *measurer, Length length, double value) {
  Run *run = measurer->run;
  const Block *block = block_at(run, length.parameter);
  if (!block) {
    return true;
  }
  if (!(value <= LONGEST_KNOWN)) {
    return run_error(run, "'%s' would have %.0f values (%s), and a run takes at most %d",
                     length.parameter, value, length.text, LONGEST_KNOWN);
  }
  size_t count = value > 0 ? (size_t)value : 0;
  const char *needed = arena_format(run->arena, "%zu", count);
  if (!text_equals(needed, length.text)) {
    needed = arena_format(run->arena, "%s (%s)", needed, length.text);
  }
  if (block->is_listed && block->count > count && !file_assignment(run, length.parameter) &&
      run->options->action == ACTION_MINIMIZE) {
    report_warning(run->compilation->diagnostics, 0, (Location){0},
                   "'%s' has %zu values, but only %s will be used", length.parameter, block->count,
                   needed);
  }
  if (block->is_listed && block->count < count) {
    run_error(run, "'%s' has %zu value%s, but needs %s", length.parameter, block->count,
              plural(block->count), needed);
    note_end_of_file(run, length.parameter);
    return false;
  }
  // A matrix is laid out by these lengths, so there a longer list is cut.
  if (!block->is_listed || (run->request.modes & (1U << MODE_JACOBIAN | 1U << MODE_HESSIAN))) {
    set_extent(run, length.parameter, count);
  }
  APPEND(run->arena, measurer->fixed, length.parameter);
  return check_surplus(run, length.parameter, block->count, count);
}

static bool apply_known_lengths(Measurer *measurer) {
  Outcome outcome;
  if (!call_growing(measurer, THUNK_LENGTHS, &outcome)) {
    return false;
  }
  if (outcome.failure) {
    return run_error(measurer->run, "computing the lengths %s", outcome.failure);
  }
  const Image *image = &measurer->run->image;
  const double *values = (const double *)(image->bytes + image->extra);
  EACH (index, measurer->known) {
    if (!apply_length(measurer, measurer->known.items[index], values[index])) {
      return false;
    }
  }
  return rebuild(measurer);
}

static bool needs_measuring(const Measurer *measurer) {
  const Run *run = measurer->run;
  EACH (index, run->arguments.blocks) {
    const Block *block = run->arguments.blocks.items[index];
    if (block->is_array && !list_holds(measurer->fixed, block->path) &&
        (!block->is_listed || file_assignment(run, block->path))) {
      return true;
    }
  }
  return false;
}

static bool measure_file(const Measurer *measurer, const char *path) {
  Run *run = measurer->run;
  if (!file_assignment(run, path) || !block_at(run, path) || list_holds(measurer->fixed, path)) {
    return true;
  }
  size_t given = block_at(run, path)->count, used = 0;
  if (!shrink(measurer, (Bound){path, 0}, &used) || !check_surplus(run, path, given, used)) {
    return false;
  }
  set_extent(run, path, file_assignment(run, path)->value.list.count);
  return rebuild(measurer);
}

static bool measure(Measurer *measurer) {
  Outcome outcome;
  if (!call_growing(measurer, THUNK_ORIGINAL, &outcome)) {
    return false;
  }
  // The caller meets any other failure again, this time with the function's own output.
  size_t count = 0;
  for (size_t index = 0; !outcome.failure && index < measurer->grown.count; index++) {
    Bound bound = measurer->grown.items[index];
    if (!list_holds(measurer->fixed, bound.path) && !shrink(measurer, bound, &count)) {
      return false;
    }
  }
  AssignmentList assignments = measurer->run->recipe.assignments;
  for (size_t index = 0; !outcome.failure && index < assignments.count; index++) {
    if (!measure_file(measurer, assignments.items[index].path)) {
      return false;
    }
  }
  return true;
}

bool lengths_settle(const Program *program) {
  Measurer measurer = {
      .program = program, .run = program->run, .known = known_lengths(program->run)};
  return rebuild(&measurer) && (measurer.known.count == 0 || apply_known_lengths(&measurer)) &&
         (!needs_measuring(&measurer) || measure(&measurer));
}
