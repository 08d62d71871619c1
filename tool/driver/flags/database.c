#include "tool/driver/flags/database.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>

#include "ir/files.h"
#include "tool/driver/path.h"
#include "tool/driver/process.h"
#include "tool/driver/text.h"

static const char *member_text(const json_t *object, const char *name) {
  return json_string_value(json_object_get(object, name));
}

static const char *from_folder(Arena *arena, const char *folder, const char *path) {
  return *path == '/' ? arena_format(arena, "%s", path)
                      : arena_format(arena, "%s/%s", folder, path);
}

static StringList words_of(Arena *arena, const json_t *entry) {
  const json_t *arguments = json_object_get(entry, "arguments");
  if (!arguments) {
    const char *command = member_text(entry, "command");
    return command_words(arena, command ? command : "");
  }
  StringList words = {0};
  for (size_t index = 0; index < json_array_size(arguments); index++) {
    const char *word = json_string_value(json_array_get(arguments, index));
    if (!word) {
      return (StringList){0};
    }
    APPEND(arena, words, arena_format(arena, "%s", word));
  }
  return words;
}

// Returns what is wrong with them, or null.
static const char *add_entries(Arena *arena, const json_t *list, StringList wanted,
                               Database *database) {
  if (!json_is_array(list)) {
    return "it is not a list of commands";
  }
  for (size_t index = 0; index < json_array_size(list); index++) {
    const json_t *object = json_array_get(list, index);
    const char *folder = member_text(object, "directory"), *file = member_text(object, "file");
    if (!folder || !file) {
      return arena_format(arena, "entry %zu lacks its \"directory\" or \"file\"", index + 1);
    }
    DatabaseEntry entry = {.folder =
                               from_folder(arena, path_folder(arena, database->path), folder)};
    entry.file = path_resolve(arena, from_folder(arena, entry.folder, file));
    if (entry.file && list_holds(wanted, entry.file)) {
      entry.words = words_of(arena, object);
      if (entry.words.count == 0) {
        return arena_format(arena, "entry %zu lacks its \"command\" or \"arguments\"", index + 1);
      }
      APPEND(arena, database->entries, entry);
    }
  }
  return NULL;
}

bool database_read(Arena *arena, const char *place, StringList wanted, Database *database,
                   Diagnostics *diagnostics) {
  *database = (Database){.path = ends_with(place, ".json")
                                     ? place
                                     : arena_format(arena, "%s/compile_commands.json", place)};
  const char *text = read_file(arena, database->path, NULL);
  if (!text) {
    report_error(diagnostics, ERROR_BUILD_FLAGS, (Location){0},
                 "cannot read '%s': %s; configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, or give "
                 "gadc the build's command after '--' instead of -p",
                 database->path, strerror(errno));
    return false;
  }
  json_error_t error;
  json_t *list = json_loads(text + (starts_with(text, "\xEF\xBB\xBF") ? 3 : 0), 0, &error);
  const char *problem = list ? add_entries(arena, list, wanted, database)
                             : arena_format(arena, "line %d: %s", error.line, error.text);
  json_decref(list);
  if (problem) {
    report_error(diagnostics, ERROR_BUILD_FLAGS, (Location){0}, "cannot read '%s': %s",
                 database->path, problem);
  }
  return !problem;
}
