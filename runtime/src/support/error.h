// Filling in a gad_error.
#ifndef GAD_SUPPORT_ERROR_H
#define GAD_SUPPORT_ERROR_H

#include <gad/base.h>

// Each accepts a null `error`.
void gad_error_clear(gad_error *error);
// Returns `code`.
gad_code gad_fail(gad_error *error, gad_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// Returns null, for a `_create` function to pass on.
void *gad_out_of_memory(gad_error *error, const char *what);

// Overlays a caller's struct, whose first member is its size, on `defaults`. A caller built against
// an older, shorter struct keeps the defaults for the rest.
gad_code gad_adopt_struct(void *defaults, size_t size, const void *given, const char *type,
                          gad_error *error);
// The reverse: writes as much of `defaults` as the caller's struct holds, and then its size.
void gad_export_struct(void *target, size_t target_size, const void *defaults, size_t size);

#endif
