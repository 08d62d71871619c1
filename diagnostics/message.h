// The stored form of a message, shared by the collector and the renderers.
#ifndef GADC_DIAGNOSTICS_MESSAGE_H
#define GADC_DIAGNOSTICS_MESSAGE_H

#include <stdbool.h>
#include <stdio.h>

#include "diagnostics/location.h"

typedef struct Note {
  Location location;
  char *text;
  struct Note *next;
} Note;

typedef struct {
  int code;
  char *analysis; // Of a remark; else null.
  bool is_warning;
  Location location;
  char *text;
  Note *notes;
  size_t sequence; // Its place in the order of reporting.
} Message;

void render_text(const Message *messages, size_t count, bool has_color, FILE *stream);
// `output` may be null.
void render_sarif(const Message *messages, size_t count, const char *output, FILE *stream);

// Returns `memory`, or ends the process with a message if that is null.
void *require_memory(void *memory);

#endif
