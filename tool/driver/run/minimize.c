#include "tool/driver/run/minimize.h"

#include <string.h>
#include <unistd.h>

#include "tool/driver/run/constraints.h"
#include "tool/driver/run/fit_report.h"
#include "tool/driver/run/lengths.h"
#include "tool/driver/run/process.h"
#include "tool/driver/text.h"

// Fills the image's extra room. With no image, it only counts the bytes.
typedef struct {
  const Run *run;
  char *bytes;
  size_t start, next;
} Packer;

static size_t reserve(Packer *packer, size_t size) {
  size_t offset = packer->next;
  packer->next += (size + sizeof(double) - 1) / sizeof(double) * sizeof(double);
  return offset;
}

static size_t put_at(const Packer *packer, size_t offset, const void *item, size_t size) {
  if (packer->bytes) {
    memcpy(packer->bytes + offset, item, size);
  }
  return offset;
}

static size_t put(Packer *packer, const void *item, size_t size) {
  return put_at(packer, reserve(packer, size), item, size);
}

static size_t put_text(Packer *packer, const char *text) {
  return put(packer, text, strlen(text) + 1);
}

static size_t put_path(Packer *packer, bool is_wanted, const char *name) {
  return is_wanted ? put_text(packer, run_path(packer->run, name)) : 0;
}

static gad_run_span put_bounds(Packer *packer, const Literal *bounds) {
  gad_run_span span = {packer->next, bounds->list.count};
  EACH (index, bounds->list) {
    put(packer, &bounds->list.items[index].real, sizeof(double));
  }
  return span;
}

static gad_run_group put_group(Packer *packer, const Group *group, const Constraint *constraint) {
  gad_run_group packed = {.name = put_text(packer, group->name),
                          .is_random = group->is_random,
                          .rows = group->numbers.count,
                          .columns = 1};
  packed.numbers = (gad_run_span){packer->next, group->numbers.count};
  EACH (index, group->numbers) {
    gad_run_number number =
        image_number(&packer->run->image, LAYER_VALUE, &group->numbers.items[index]);
    put(packer, &number, sizeof number);
  }
  packed.geometry = constraint ? constraint->geometry : GAD_RUN_FREE;
  if (packed.geometry == GAD_RUN_BOX) {
    packed.lower = put_bounds(packer, &constraint->first);
    packed.upper = put_bounds(packer, &constraint->second);
  } else if (packed.geometry >= GAD_RUN_STIEFEL) {
    packed.rows = (size_t)constraint->first.real;
    packed.columns = (size_t)constraint->second.real;
  }
  return packed;
}

static void put_groups(Packer *packer, ConstraintList constraints, gad_run_fit *fit) {
  const Run *run = packer->run;
  GroupList groups = run->arguments.groups;
  fit->groups.offset = reserve(packer, groups.count * sizeof(gad_run_group));
  fit->is_single = true;
  EACH (index, groups) {
    const Group *group = groups.items[index];
    if (group->is_input) {
      gad_run_group packed = put_group(packer, group, constraint_find(constraints, group->name));
      put_at(packer, fit->groups.offset + fit->groups.count++ * sizeof packed, &packed,
             sizeof packed);
      fit->is_single &= group->numbers.items[0].type->size == sizeof(float);
    } else if (group->parameter == run->request.function->parameters.count) {
      fit->result = image_number(&run->image, LAYER_VALUE, group->numbers.items);
    }
  }
}

static bool holds_input(const Run *run, const Block *block) {
  EACH (index, run->arguments.groups) {
    const Group *group = run->arguments.groups.items[index];
    if (group->is_input && group->parameter == block->parameter &&
        (!block->is_array || starts_with_name(group->name, block->path) ||
         starts_with_name(block->path, group->name))) {
      return true;
    }
  }
  return false;
}

static void put_resets(Packer *packer, gad_run_fit *fit) {
  const Run *run = packer->run;
  fit->resets.offset = packer->next;
  EACH (index, run->arguments.blocks) {
    const Block *block = run->arguments.blocks.items[index];
    const EntryParameter *parameter = original_parameter(run->recipe.entry, block->parameter);
    bool is_written = parameter && parameter->is_written;
    for (Layer layer = 0; layer < (fit->hvp_thunk ? LAYER_COUNT : LAYER_TANGENT); layer++) {
      // Integers may be written too, as a random generator's state is.
      bool may_change = layer == LAYER_VALUE
                            ? block->is_array && type_holds(block->element, TYPE_INTEGER)
                            : holds_input(run, block);
      if (is_written || may_change) {
        gad_run_span reset = {block->offset + layer * run->image.layer_size,
                              block->count * block->element->size};
        put(packer, &reset, sizeof reset);
        fit->resets.count++;
      }
    }
  }
}

// The program writes this file itself, step by step, so that it can be watched during a long fit.
static void put_recording(Packer *packer, gad_run_fit *fit) {
  const Options *options = packer->run->options;
  StringList globs = options->diagnostic_globs;
  if (!options->minimize.record_path) {
    return;
  }
  fit->record_path = put_text(packer, options->minimize.record_path);
  fit->globs = (gad_run_span){reserve(packer, globs.count * sizeof(size_t)), globs.count};
  EACH (index, globs) {
    size_t glob = put_text(packer, globs.items[index]);
    put_at(packer, fit->globs.offset + index * sizeof glob, &glob, sizeof glob);
  }
}

static void put_fit(Packer *packer, const Program *program, ConstraintList constraints) {
  const Run *run = packer->run;
  const MinimizeOptions *options = &run->options->minimize;
  gad_run_fit fit = {.to_adjoint = LAYER_ADJOINT * run->image.layer_size,
                     .to_tangent = LAYER_TANGENT * run->image.layer_size,
                     .to_product = LAYER_PRODUCT * run->image.layer_size,
                     .gradient_thunk = program_thunk(program, MODE_GRADIENT),
                     .value_thunk = program_thunk(program, MODE_VALUE),
                     .hvp_thunk = program_thunk(program, MODE_HVP),
                     .step = options->step,
                     .max_iterations = options->max_iterations,
                     .shows_progress = isatty(STDERR_FILENO) && !run->options->is_quiet};
  snprintf(fit.method, sizeof fit.method, "%s", options->method ? options->method : "");
  snprintf(fit.search, sizeof fit.search, "%s", options->line_search ? options->line_search : "");
  reserve(packer, sizeof fit);
  put_groups(packer, constraints, &fit);
  put_resets(packer, &fit);
  fit.timing_path = put_path(packer, options->prints_timing, "timing");
  fit.events_path = put_path(packer, options->prints_events, "events");
  fit.event_list_path = put_path(packer, options->prints_events, "event-list");
  fit.trace_path = put_path(packer, options->trace_path, "trace");
  fit.curve_path = put_path(packer, options->plot_path, "curve");
  put_recording(packer, &fit);
  put_at(packer, packer->start, &fit, sizeof fit);
}

static Status solve(const Program *program, ConstraintList constraints, OutputList *files) {
  Run *run = program->run;
  Packer counter = {.run = run};
  put_fit(&counter, program, constraints);
  if (!lay_out_arguments(run, counter.next)) {
    return STATUS_FAILED;
  }
  Image *image = &run->image;
  put_fit(&(Packer){run, image->bytes, image->extra, image->extra}, program, constraints);
  image->call->fit = image->extra;
  Outcome outcome = program_call(program, 0, false);
  const gad_run_fit *fit = (const gad_run_fit *)(image->bytes + image->extra);
  if (image->call->refusal[0] && !fit->reason[0]) {
    run_error(run, "cannot minimize '%s': %s", run->request.function->name, image->call->refusal);
    return STATUS_FAILED;
  }
  if (outcome.failure) {
    report_outcome(run, outcome);
    return STATUS_FAILED;
  }
  interrupt_forget();
  return report_fit(run, fit, files) && fit->has_converged ? STATUS_DONE : STATUS_FAILED;
}

// A long fit must not end by finding that its plot has nowhere to go.
static bool check_outputs(const Run *run) {
  const char *paths[] = {run->options->minimize.trace_path, run->options->minimize.plot_path,
                         run->options->minimize.record_path};
  OutputList files = {0};
  for (size_t index = 0; index < sizeof paths / sizeof *paths; index++) {
    if (paths[index]) {
      APPEND(run->arena, files, ((OutputFile){.path = paths[index]}));
    }
  }
  return outputs_check(run->arena, files, run->compilation->inputs, run->compilation->diagnostics);
}

static Status minimize_program(Program *program, OutputList *files) {
  Run *run = program->run;
  ConstraintList constraints = {0};
  if (!program_start(program)) {
    return STATUS_FAILED;
  }
  if (!constraints_parse(run, &constraints)) {
    return STATUS_USAGE;
  }
  if (!lengths_settle(program)) {
    return STATUS_FAILED;
  }
  return constraints_check(run, constraints) ? solve(program, constraints, files) : STATUS_USAGE;
}

Status run_minimize(Run *run, OutputList *files) {
  const Function *function = run->request.function;
  const char *method = run->options->minimize.method;
  if (type_canonical(function->declared_result)->kind != TYPE_FLOAT) {
    run_error(run, "'%s' returns no floating value to minimize", function->name);
    return STATUS_FAILED;
  }
  run->request.modes = 1U << MODE_GRADIENT | 1U << MODE_VALUE;
  run->request.modes |= method && starts_with(method, "newton") ? 1U << MODE_HVP : 0;
  Program program = {0};
  Status status = STATUS_FAILED;
  if (check_outputs(run) && program_derive(&program, run, run->options->settings)) {
    status = minimize_program(&program, files);
  }
  program_stop(&program);
  return status;
}
