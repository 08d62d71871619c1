// Finds the line of source that a location points into.
#ifndef GADC_DIAGNOSTICS_SOURCE_LINE_H
#define GADC_DIAGNOSTICS_SOURCE_LINE_H

#include <stdbool.h>

#include "diagnostics/location.h"

// Without its line ending or a byte order mark. `start <= caret <= end`.
typedef struct {
  const char *start, *caret, *end;
} SourceLine;

// False if the text is unknown or has no such line.
bool source_line_find(Location location, SourceLine *line);

#endif
