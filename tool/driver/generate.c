#include "tool/driver/generate.h"

#include <string.h>
#include <unistd.h>

#include "tool/driver/path.h"
#include "tool/driver/text.h"
#include "tool/emit/emit.h"

static const char *default_source_path(Arena *arena, const Options *options) {
  return path_with_suffix(arena, path_file_name(options->files.items[0]), "_grad.c");
}

static bool names_a_file(const Options *options) {
  return options->output && !output_is_stream(options->output);
}

static const char *source_path(Arena *arena, const Options *options) {
  return names_a_file(options) ? options->output : default_source_path(arena, options);
}

static const char *header_path(Arena *arena, const Options *options) {
  return path_with_suffix(arena, source_path(arena, options), ".h");
}

const char *generated_header_name(Arena *arena, const Options *options) {
  const char *header = header_path(arena, options);
  // With `-o model.c`, model.h may be the user's own. It must then be read, and never replaced.
  if (!text_ends_with(header, "_grad.h") && access(header, F_OK) == 0 &&
      !file_starts_with(header, GENERATED_MARK)) {
    return path_with_suffix(arena, default_source_path(arena, options), ".h");
  }
  return path_file_name(header);
}

// As Make and Ninja read file names.
static const char *escaped_for_make(Arena *arena, const char *path) {
  Text text;
  FILE *stream = text_open(&text);
  for (; *path; path++) {
    if (strchr(" \t#:$", *path)) {
      fputc(*path == '$' ? '$' : '\\', stream);
    }
    fputc(*path, stream);
  }
  return text_close(arena, &text);
}

static OutputFile dependency_file(const Compilation *compilation) {
  Arena *arena = compilation->arena;
  const Options *options = compilation->options;
  const char *source = source_path(arena, options);
  const char *target =
      options->dependency_target ? options->dependency_target : escaped_for_make(arena, source);
  StringList inputs = frontend_dependencies(compilation->frontend);

  Text text;
  FILE *stream = text_open(&text);
  fprintf(stream, "%s:", target);
  EACH (index, inputs) {
    fprintf(stream, " \\\n  %s", escaped_for_make(arena, inputs.items[index]));
  }
  fputc('\n', stream);
  for (size_t index = 0; options->adds_phony_targets && index < inputs.count; index++) {
    if (!list_holds(options->files, inputs.items[index])) {
      fprintf(stream, "%s:\n", escaped_for_make(arena, inputs.items[index]));
    }
  }
  if (options->dependency_file) {
    return (OutputFile){options->dependency_file, text_close(arena, &text), NULL};
  }
  return (OutputFile){path_with_suffix(arena, source, ".d"), text_close(arena, &text),
                      options->output ? NULL : target};
}

static EmitOptions emit_options(Arena *arena, const Options *options) {
  const char *header = header_path(arena, options);
  EmitOptions emit = {.sources = options->files,
                      .header_name = path_file_name(header),
                      .folder = path_folder(arena, header)};
  for (size_t index = 0; options->embeds && index < options->files.count; index++) {
    APPEND(arena, emit.embedded, path_relative(arena, emit.folder, options->files.items[index]));
  }
  return emit;
}

bool generate_files(Compilation *compilation, OutputList *files) {
  Arena *arena = compilation->arena;
  const Options *options = compilation->options;
  EmitOptions emit = emit_options(arena, options);
  const char *mark = options->output ? NULL : GENERATED_MARK;

  Text text;
  emit_source(compilation->module, &compilation->product, &emit, text_open(&text));
  const char *source = text_close(arena, &text);
  if (options->output && !names_a_file(options)) {
    APPEND(arena, *files, ((OutputFile){options->output, source, NULL}));
  } else {
    emit_header(compilation->module, &compilation->product, &emit, text_open(&text));
    const char *header = text_close(arena, &text);
    APPEND(arena, *files, ((OutputFile){source_path(arena, options), source, mark}));
    APPEND(arena, *files, ((OutputFile){header_path(arena, options), header, mark}));
  }
  if (options->writes_dependencies) {
    APPEND(arena, *files, dependency_file(compilation));
  }
  return true;
}
