#include "tool/driver/compilation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool/driver/installation.h"
#include "tool/driver/path.h"
#include "tool/driver/selection.h"
#include "tool/driver/text.h"
#include "tool/pipeline.h"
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

static bool open_frontend(Compilation *compilation, const char *generated_header) {
  const Options *options = compilation->options;
  Arena *arena = compilation->arena;
  FrontendOptions frontend = {.files = options->files,
                              .diagnostic_globs = options->diagnostic_globs,
                              .build_folder = options->build_folder,
                              .generated_header = generated_header,
                              .openmp_flag = options->openmp_flag,
                              .embeds = options->embeds};
  if (options_run_program(options) && !options->openmp_flag) {
    frontend.openmp_flag = "-fno-openmp";
  }
  EACH (index, options->clang_arguments) {
    APPEND(arena, frontend.clang_arguments, options->clang_arguments.items[index]);
  }
  const char *runtime_headers = installation_find(arena).include_folder;
  if (runtime_headers) {
    APPEND(arena, frontend.clang_arguments, "-idirafter");
    APPEND(arena, frontend.clang_arguments, runtime_headers);
  }
  compilation->module = module_create(arena);
  compilation->frontend = frontend_open(compilation->module, &frontend, compilation->diagnostics);
  return compilation->frontend != NULL;
}

bool compilation_open(Compilation *compilation, const char *generated_header) {
  bool is_sound = true;
  EACH (index, compilation->options->files) {
    const char *path = compilation->options->files.items[index];
    is_sound &= check_language(compilation->diagnostics, path) &&
                check_readable(compilation->diagnostics, path);
  }
  if (!is_sound || !open_frontend(compilation, generated_header) || !select_requests(compilation)) {
    return false;
  }
  StringList dependencies = frontend_dependencies(compilation->frontend);
  EACH (index, dependencies) {
    APPEND(compilation->arena, compilation->inputs, dependencies.items[index]);
  }
  EACH (index, compilation->requests) {
    is_sound &= frontend_lower(compilation->frontend, compilation->requests.items[index].function);
  }
  return is_sound;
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
