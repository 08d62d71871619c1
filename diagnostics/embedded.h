// Text files that the build compiles into gadc, with `gadc_embed`.
#ifndef GADC_DIAGNOSTICS_EMBEDDED_H
#define GADC_DIAGNOSTICS_EMBEDDED_H

// A table of these is sorted by name, and ends with a null name.
typedef struct {
  const char *name, *text;
} EmbeddedFile;

// The text of the file with this name, or null.
const char *embedded_text(const EmbeddedFile *table, const char *name);

#endif
