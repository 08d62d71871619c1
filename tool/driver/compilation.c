#include "tool/driver/compilation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool/driver/flags/readings.h"
#include "tool/driver/generate.h"
#include "tool/driver/path.h"
#include "tool/driver/selection.h"
#include "tool/driver/text.h"
#include "tool/pipeline/pipeline.h"
#include "tool/probes/probes.h"

static bool check_language(Diagnostics *diagnostics, const char *path) {
  static const char *const cuda[] = {".cu", ".cuh", NULL};
  static const char *const cxx[] = {".cc", ".cpp", ".cxx", ".c++", ".C", ".hpp", NULL};
  if (text_is_among(path_extension(path), cuda)) {
    report_error(diagnostics, 0, (Location){0}, "'%s' is CUDA, and gadc reads only C", path);
    report_note(diagnostics, (Location){0},
                "write the objective as plain loops in a .c file; gadc finds the parallel ones");
    return false;
  }
  if (text_is_among(path_extension(path), cxx)) {
    report_error(diagnostics, 0, (Location){0}, "'%s' is C++, and gadc reads only C", path);
    report_note(diagnostics, (Location){0},
                "move the objective to a .c file; the generated header works from C++");
    return false;
  }
  return true;
}

static bool check_readable(Diagnostics *diagnostics, const char *path) {
  struct stat facts;
  const char *problem = NULL;
  if (stat(path, &facts) != 0 || access(path, R_OK) != 0) {
    problem = strerror(errno);
  } else if (!S_ISREG(facts.st_mode)) {
    problem = S_ISDIR(facts.st_mode) ? "it is a folder" : "it is not a regular file";
  }
  if (problem) {
    report_error(diagnostics, 0, (Location){0}, "cannot read '%s': %s", path, problem);
  }
  return !problem;
}

SourceFlags *compilation_flags(const Compilation *compilation) {
  SourceFlags *flags =
      NEW_ARRAY(compilation->arena, SourceFlags, compilation->options->files.count);
  EACH (index, compilation->options->files) {
    flags[index] = compilation->builds.files[index].items[0].reading;
  }
  return flags;
}

bool compilation_read(Compilation *compilation, const SourceFlags *flags) {
  const Options *options = compilation->options;
  Arena *arena = compilation->arena;
  FrontendOptions frontend = {.files = options->files,
                              .flags = flags,
                              .macro_tests = &compilation->macro_tests,
                              .diagnostic_globs = options->diagnostic_globs,
                              .generated_header = generated_header_path(arena, options),
                              .writes_header = generates_header(options),
                              .embeds = options->embeds};
  EACH (index, options->choices) {
    const Choice *choice = &options->choices.items[index];
    if (choice->function) {
      APPEND(arena, frontend.stems, choice->request.name ? choice->request.name : choice->function);
    }
  }
  compilation->module = module_create(arena);
  compilation->frontend = frontend_open(compilation->module, &frontend, compilation->diagnostics);
  if (!compilation->frontend || !select_requests(compilation)) {
    return false;
  }
  bool is_sound = true;
  FunctionList roots = {0};
  EACH (index, compilation->requests) {
    APPEND(arena, roots, compilation->requests.items[index].function);
    is_sound &= frontend_lower(compilation->frontend, roots.items[index]);
  }
  frontend_find_exposure(compilation->frontend, roots);
  return is_sound;
}

bool compilation_can_embed(const Compilation *compilation) {
  const Builds *builds = &compilation->builds;
  const Build *build = builds->joint ? builds->joint : builds->files[0].items;
  return frontend_check_embedding(compilation->frontend, &build->reading);
}

Status compilation_open(Compilation *compilation) {
  const Options *options = compilation->options;
  Arena *arena = compilation->arena;
  bool is_sound = true;
  EACH (index, options->files) {
    const char *path = options->files.items[index];
    is_sound &= check_language(compilation->diagnostics, path) &&
                check_readable(compilation->diagnostics, path);
  }
  Status status = is_sound ? builds_find(arena, options, generated_source_path(arena, options),
                                         &compilation->builds, compilation->diagnostics)
                           : STATUS_FAILED;
  if (status != STATUS_DONE) {
    return status;
  }
  if (!compilation_read(compilation, compilation_flags(compilation))) {
    suggest_other_branch(compilation);
    return STATUS_FAILED;
  }
  compilation->inputs =
      flags_joined(arena, frontend_dependencies(compilation->frontend),
                   flags_joined(arena, compilation->builds.flag_files, options->options_files));
  // A run may not have to join the files, and finds out later.
  is_sound = compare_readings(compilation) &&
             (options_run_program(options) || compilation_can_embed(compilation));
  return is_sound ? STATUS_DONE : STATUS_FAILED;
}

bool compilation_differentiate(Compilation *compilation) {
  Settings settings = compilation->options->settings;
  settings.dump_stream = compilation_report_stream(compilation);
  bool is_sound = true;
  EACH (index, compilation->requests) {
    is_sound &= pipeline_run(compilation->module, &compilation->requests.items[index], &settings,
                             compilation->diagnostics, &compilation->product);
  }
  probes_finish(compilation->module, &compilation->product);
  return is_sound;
}

void compilation_close(Compilation *compilation) {
  if (compilation->frontend) {
    frontend_close(compilation->frontend);
  }
  diagnostics_destroy(compilation->diagnostics);
}

static DiagnosticsFormat message_format(const Options *options) {
  if (options->uses_sarif) {
    return DIAGNOSTICS_SARIF;
  }
  const char *no_color = getenv("NO_COLOR");
  if (options->color == COLOR_NEVER || (no_color && *no_color)) {
    return DIAGNOSTICS_TEXT;
  }
  bool is_terminal = isatty(STDERR_FILENO) && !text_equals(getenv("TERM"), "dumb");
  return is_terminal || options->color == COLOR_ALWAYS ? DIAGNOSTICS_COLOR_TEXT : DIAGNOSTICS_TEXT;
}

void compilation_show_messages(Compilation *compilation) {
  // Standard error has no buffer, and a message is written in many small pieces.
  StringStream text;
  diagnostics_render(compilation->diagnostics, message_format(compilation->options),
                     string_stream_open(&text));
  fflush(stdout);
  fputs(string_stream_close(compilation->arena, &text), stderr);
  diagnostics_destroy(compilation->diagnostics);
  compilation->diagnostics = diagnostics_create();
}

Diagnostics *mute_messages(Compilation *compilation) {
  Diagnostics *kept = compilation->diagnostics;
  compilation->diagnostics = diagnostics_create();
  return kept;
}

void unmute_messages(Compilation *compilation, Diagnostics *kept) {
  diagnostics_destroy(compilation->diagnostics);
  compilation->diagnostics = kept;
}

FILE *compilation_report_stream(const Compilation *compilation) {
  const Options *options = compilation->options;
  return text_equals(options->output, "-") || options->run.prints_json ? stderr : stdout;
}

Function *find_definition(const Compilation *compilation, const char *name) {
  DefinitionList definitions = frontend_definitions(compilation->frontend);
  Function *found = NULL;
  EACH (index, definitions) {
    Function *function = definitions.items[index].function;
    if (text_equals(function->name, name) && (!found || !function->is_static)) {
      found = function;
    }
  }
  return found;
}

const Entry *find_entry(const Product *product, const Request *request, Mode mode) {
  EACH (index, product->entries) {
    const Entry *entry = product->entries.items[index];
    if (entry->request == request && entry->mode == mode) {
      return entry;
    }
  }
  return NULL;
}
