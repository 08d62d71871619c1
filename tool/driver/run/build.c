#include "tool/driver/run/build.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "diagnostics/embedded.h"
#include "ir/files.h"
#include "tool/driver/generate.h"
#include "tool/driver/installation.h"
#include "tool/driver/path.h"
#include "tool/driver/run/build_cuda.h"
#include "tool/driver/run/process.h"
#include "tool/driver/run/thunks.h"
#include "tool/driver/text.h"
#include "tool/emit/emit.h"
#include "tool/probes/probes.h"

extern const EmbeddedFile runner_files[];

enum { MOST_LOG_LINES = 12 };

static void add_words(Arena *arena, StringList *command, StringList words) {
  EACH (index, words) {
    APPEND(arena, *command, words.items[index]);
  }
}

static void add_flags(Arena *arena, StringList *command, const char *flags) {
  add_words(arena, command, command_words(arena, flags));
}

bool build_write_file(const Run *run, const char *name, const char *text) {
  OutputFile file = {run_path(run, name), text, NULL};
  return outputs_write(run->arena, (OutputList){&file, 1, 1}, (StringList){0},
                       run->compilation->diagnostics);
}

static void report_log(const Run *run, const char *path) {
  char *log = read_file(run->arena, path, NULL);
  bool has_undefined_names = log && strstr(log, "undefined");
  for (int count = 0; log && *log && count < MOST_LOG_LINES; count++) {
    report_note(run->compilation->diagnostics, (Location){0}, "%.300s", strsep(&log, "\n"));
  }
  if (has_undefined_names) {
    report_note(run->compilation->diagnostics, (Location){0},
                "give the other source files too, or name libraries with --link");
  }
}

bool run_compiler(const Run *run, StringList command, const char *variable) {
  const char *log = run_path(run, "compiler.log");
  int descriptor = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  Redirection redirections[] = {{descriptor, STDOUT_FILENO}, {descriptor, STDERR_FILENO}};
  pid_t process = descriptor < 0 ? -1 : process_start(run->arena, command, redirections, 2);
  if (process < 0) {
    run_error(run, "cannot run the compiler '%s': %s; set %s to one", command.items[0],
              strerror(errno), variable);
  }
  if (descriptor >= 0) {
    close(descriptor);
  }
  if (process >= 0 && process_wait(process) != 0) {
    run_error(run, "'%s' could not build a program around '%s'", command.items[0],
              run->request.function->name);
    report_log(run, log);
    return false;
  }
  return process >= 0;
}

static StringList compiler_words(const Run *run) {
  const char *compiler = getenv("CC");
  StringList command = command_words(run->arena, compiler ? compiler : "");
  if (command.count == 0) {
    APPEND(run->arena, command, "cc");
  }
  return command;
}

static void add_runtime_headers(const Run *run, StringList *command) {
  const char *folder = installation_find(run->arena).include_folder;
  if (folder) {
    APPEND(run->arena, *command, "-I");
    APPEND(run->arena, *command, folder);
  }
}

// Of the flags that the source was parsed with, those that decide its meaning. Any compiler takes
// these; the rest may be for Clang alone.
static void add_source_flags(const Run *run, StringList *command) {
  static const char *const valued[] = {"-I",       "-D",      "-U",         "-include", "-imacros",
                                       "-isystem", "-iquote", "-idirafter", NULL};
  static const char *const plain[] = {
      "-std=",         "-pthread",        "-funsigned-char", "-fsigned-char",
      "-fshort-enums", "-fms-extensions", "-fgnu89-inline",  NULL};
  StringList flags = {0};
  StringList files = run->options->files;
  for (size_t index = 0; index < (run->options->build_folder ? files.count : 1); index++) {
    frontend_add_arguments(run->compilation->frontend, files.items[index], &flags);
  }
  EACH (index, flags) {
    const char *flag = flags.items[index];
    if (starts_with_any(flag, valued) || starts_with_any(flag, plain)) {
      APPEND(run->arena, *command, flag);
    }
    if (text_is_among(flag, valued) && index + 1 < flags.count) {
      APPEND(run->arena, *command, flags.items[++index]);
    }
  }
}

StringList build_command(const Run *run) {
  Arena *arena = run->arena;
  const char *flags = getenv("CFLAGS");
  StringList command = compiler_words(run);
  add_flags(arena, &command, "-std=gnu17 -O2");
#ifdef __x86_64__
  add_flags(arena, &command, "-march=native");
#endif
  add_flags(arena, &command, run->options->settings.uses_threads ? "-fopenmp" : "");
  add_flags(arena, &command, flags ? flags : "");
  add_source_flags(run, &command);
  return command;
}

// The fixed parts are compiled once, and without the user's macros.
static bool add_fixed_part(const Run *run, const char *name, StringList *link) {
  Arena *arena = run->arena;
  const char *object = run_path(run, path_with_suffix(arena, name, ".o"));
  APPEND(arena, *link, object);
  if (access(object, F_OK) == 0) {
    return true;
  }
  for (const EmbeddedFile *file = runner_files; file->name; file++) {
    if (!build_write_file(run, file->name, file->text)) {
      return false;
    }
  }
  StringList command = compiler_words(run);
  add_flags(arena, &command, text_equals(name, "server.c") ? "-O0" : "-O2");
  add_runtime_headers(run, &command);
  add_flags(arena, &command, "-std=gnu11 -D_GNU_SOURCE -w -c -o");
  APPEND(arena, command, object);
  APPEND(arena, command, run_path(run, name));
  return run_compiler(run, command, "CC");
}

// The source may call its own gradient from functions that the linker will drop. These
// declarations let those compile, whatever signature they expect.
static const char *stand_in_header(const Run *run) {
  StringStream text;
  FILE *stream = string_stream_open(&text);
  fputs("#pragma once\n#if __has_include(<gad/gad.h>)\n#include <gad/gad.h>\n#endif\n", stream);
  EACH (index, run->compilation->requests) {
    const char *stem = run->compilation->requests.items[index].name;
    fprintf(stream, "typedef struct { void *state; } %s_workspace;\ndouble %s_grad();\n", stem,
            stem);
  }
  return string_stream_close(run->arena, &text);
}

// Each source is reached through a link in the temporary folder. Its includes are then looked up
// there first, where the stand-in hides any stale header beside the real file.
static bool link_sources(const Run *run, StringList *links, StringList *command) {
  Arena *arena = run->arena;
  const char *folder = run_path(run, "sources");
  mkdir(folder, 0700);
  EACH (index, run->options->files) {
    const char *file = run->options->files.items[index];
    const char *name = path_file_name(file);
    bool is_plain =
        run->options->files.count == 1 && !strpbrk(name, "\"\\\n?") && ends_with(name, ".c");
    const char *link = is_plain ? arena_format(arena, "sources/%s", name)
                                : arena_format(arena, "sources/file%zu.c", index + 1);
    if (symlink(path_resolve(arena, file), run_path(run, link)) != 0 && errno != EEXIST) {
      return run_error(run, "cannot write in '%s': %s", folder, strerror(errno));
    }
    APPEND(arena, *links, link);
    APPEND(arena, *command, "-iquote");
    APPEND(arena, *command, path_folder(arena, file));
  }
  APPEND(arena, *command, "-I");
  APPEND(arena, *command, folder);
  return build_write_file(
      run, arena_format(arena, "sources/%s", generated_header_name(arena, run->options)),
      stand_in_header(run));
}

static bool is_in_file(Location location, const char *path) {
  return location.file && path_is_same_file(location.file->path, path);
}

// The place of the function's file if the others can be compiled apart, which lets their static
// names clash; else the count of files, and all must be embedded.
static size_t sole_embedded_file(const Run *run) {
  StringList files = run->options->files;
  const Module *module = run->compilation->module;
  bool needs_all = files.count == 1 || run->options->run.setup || run->arguments.bindings.count > 0;
  EACH (index, module->globals) {
    const Global *global = module->globals.items[index];
    needs_all |= global->name && global->is_static && !global->is_read_only;
  }
  size_t place = 0;
  while (place < files.count && !is_in_file(run->request.function->location, files.items[place])) {
    place++;
  }
  return needs_all ? files.count : place;
}

static bool write_sources(const Run *run, const Product *product, StringList links,
                          StringList *command) {
  Arena *arena = run->arena;
  Module *module = run->compilation->module;
  bool has_code = product->entries.items[0]->function != NULL;
  size_t sole = has_code ? sole_embedded_file(run) : links.count;
  EmitOptions emit = {.sources = run->options->files,
                      .embedded = sole == links.count ? links : (StringList){0},
                      .folder = run->folder};
  StringStream code, thunks;
  string_stream_open(&code);
  string_stream_open(&thunks);
  bool is_cuda = has_code && run->options->settings.targets_cuda;
  if (has_code) {
    probes_finish(module, product);
  }
  if (has_code && !is_cuda) {
    emit_source(module, product, &emit, sole == links.count ? thunks.stream : code.stream);
  }
  EACH (index, links) {
    if (index == sole || !has_code || (is_cuda && sole == links.count)) {
      fprintf(thunks.stream, "#include \"%s\"\n", links.items[index]);
    } else if (sole < links.count) {
      APPEND(arena, *command, run_path(run, links.items[index]));
    }
  }
  if (sole < links.count || is_cuda) {
    emit_header(module, product, &emit, thunks.stream);
  }
  if (sole < links.count && !is_cuda) {
    APPEND(arena, *command, run_path(run, "derivative.c"));
  }
  write_thunks(run, product, thunks.stream);
  APPEND(arena, *command, run_path(run, "thunks.c"));
  const char *code_text = string_stream_close(arena, &code);
  return build_write_file(run, "thunks.c", string_stream_close(arena, &thunks)) &&
         build_write_file(run, "derivative.c", code_text) &&
         (!is_cuda || add_cuda_library(run, product, &emit, command));
}

static bool needs_runtime(const Run *run) {
  const Module *module = run->compilation->module;
  bool needs = run->options->action == ACTION_MINIMIZE || module->has_probes;
  EACH (index, module->functions) {
    const Function *function = module->functions.items[index];
    needs |= function->header && starts_with(function->name, "gad_") &&
             !starts_with(function->name, "gad_marker_");
  }
  return needs;
}

static bool add_runtime(const Run *run, StringList *command) {
  const char *library = installation_find(run->arena).static_library;
  if (!library) {
    return run_error(run, "cannot find libgad.a beside gadc; build or install all of gadc");
  }
  if (!add_fixed_part(run, "minimizer.c", command)) {
    return false;
  }
  APPEND(run->arena, *command, library);
  add_flags(run->arena, command, GADC_RUNTIME_LINK_FLAGS);
  return true;
}

const char *build_program(const Run *run, const Product *product) {
  Arena *arena = run->arena;
  StringList command = build_command(run), links = {0};
  add_runtime_headers(run, &command);
  // Old code and the stand-in header both rest on what newer compilers make errors.
  add_flags(arena, &command,
            "-w -Wno-implicit-function-declaration -Wno-implicit-int -Wno-int-conversion "
            "-Wno-incompatible-pointer-types -fcommon -ffunction-sections -fdata-sections "
            "-Wl,--gc-sections -include");
  APPEND(arena, command, run_path(run, "prelude.h"));
  if (!link_sources(run, &links, &command) || !write_sources(run, product, links, &command) ||
      !add_fixed_part(run, "server.c", &command) ||
      (needs_runtime(run) && !add_runtime(run, &command))) {
    return NULL;
  }
  EACH (index, run->options->run.link_flags) {
    add_flags(arena, &command, run->options->run.link_flags.items[index]);
  }
  const char *program = run_path(run, "program");
  unlink(program); // An earlier one may still be running.
  add_flags(arena, &command, "-lm -o");
  APPEND(arena, command, program);
  return run_compiler(run, command, "CC") ? program : NULL;
}
