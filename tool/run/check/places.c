#include "tool/run/check/places.h"

#include <stdlib.h>

#include "diagnostics/glyph.h"
#include "diagnostics/source_line.h"
#include "tool/driver/text.h"

const char *printable(Arena *arena, const char *text) {
  char *copy = printable_copy(text);
  const char *kept = arena_format(arena, "%s", copy);
  free(copy);
  return kept;
}

const char *place_text(Arena *arena, Location location) {
  return location.file
             ? arena_format(arena, "%s:%u", printable(arena, location.file->path), location.line)
             : "an unknown place";
}

const char *source_text(Arena *arena, Location location) {
  SourceLine line;
  if (!source_line_find(location, &line)) {
    return "";
  }
  const char *text = text_trimmed(arena, line.start, (size_t)(line.end - line.start));
  return printable(arena, arena_format(arena, "%.160s", text));
}

const char *places_text(Arena *arena, LocationList lines) {
  StringList places = {0};
  EACH (index, lines) {
    APPEND(arena, places, place_text(arena, lines.items[index]));
  }
  return lines.count > 0 ? arena_format(arena, " at %s", list_join(arena, places, ", ")) : "";
}

void print_source_lines(Arena *arena, LocationList lines) {
  EACH (index, lines) {
    printf("%5u | %s\n", lines.items[index].line, source_text(arena, lines.items[index]));
  }
}

json_t *places_json(Arena *arena, LocationList lines) {
  json_t *array = json_array();
  EACH (index, lines) {
    json_array_append_new(array, json_pack("{ss sI}", "file",
                                           printable(arena, lines.items[index].file->path), "line",
                                           (json_int_t)lines.items[index].line));
  }
  return array;
}
