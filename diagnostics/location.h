// Places in the user's source.
#ifndef GADC_DIAGNOSTICS_LOCATION_H
#define GADC_DIAGNOSTICS_LOCATION_H

#include <stddef.h>

typedef struct {
  const char *path; // As the user or the #include spelled it.
  const char *text; // The raw bytes, for quoting; null if unknown.
  size_t size;
} SourceFile;

typedef struct {
  const SourceFile *file; // Null for code with no source.
  unsigned line, column;  // From 1. Columns count bytes.
  const struct CallSite *inlined_at;
} Location;

// The call through which inlined code was reached. Its location continues the chain.
typedef struct CallSite {
  Location location;
  const char *callee;
} CallSite;

#endif
