// Source lines, as the reports of --check and --bisect name them.
#ifndef GADC_TOOL_RUN_CHECK_PLACES_H
#define GADC_TOOL_RUN_CHECK_PLACES_H

#include <jansson.h>

#include "diagnostics/location.h"
#include "ir/arena.h"

typedef LIST(Location) LocationList;

const char *printable(Arena *arena, const char *text);
const char *place_text(Arena *arena, Location location); // "a.c:3"
const char *source_text(Arena *arena, Location location);
// Such as " at a.c:3, a.c:9"; empty for no lines.
const char *places_text(Arena *arena, LocationList lines);
void print_source_lines(Arena *arena, LocationList lines);
// Each is an object with a file and a line.
json_t *places_json(Arena *arena, LocationList lines);

#endif
