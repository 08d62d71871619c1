// Reading files, for the emitter and the driver.
#ifndef GADC_IR_FILES_H
#define GADC_IR_FILES_H

#include <stdbool.h>

#include "ir/arena.h"

// The bytes, followed by a null. Null, with errno set, on failure. `size` may be null.
char *read_file(Arena *arena, const char *path, size_t *size);
bool file_starts_with(const char *path, const char *prefix);
bool path_is_same_file(const char *left, const char *right);

#endif
