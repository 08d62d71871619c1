#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *gad_code_text(gad_code code) {
  static const char *const texts[] = {
      [GAD_OK] = "no error",
      [GAD_ERROR_INVALID] = "invalid argument",
      [GAD_ERROR_MEMORY] = "out of memory",
      [GAD_ERROR_CAPACITY] = "a fixed-size table is full",
      [GAD_ERROR_CALLBACK] = "a callback failed",
      [GAD_ERROR_ORDER] = "phase ended out of order",
      [GAD_ERROR_REDUCER] = "unknown or conflicting reducer",
      [GAD_ERROR_IO] = "input or output failed",
      [GAD_ERROR_COMMUNICATION] = "communication between ranks failed",
      [GAD_ERROR_DEVICE] = "the device failed",
  };
  return (size_t)code < sizeof texts / sizeof *texts ? texts[code] : "unknown error code";
}

void gad_error_clear(gad_error *error) {
  if (error) {
    error->code = GAD_OK;
    error->message[0] = '\0';
  }
}

gad_code gad_fail(gad_error *error, gad_code code, const char *format, ...) {
  if (error) {
    va_list arguments;
    va_start(arguments, format);
    error->code = code;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
  }
  return code;
}

void *gad_out_of_memory(gad_error *error, const char *what) {
  gad_fail(error, GAD_ERROR_MEMORY, "out of memory for %s", what);
  return NULL;
}

gad_code gad_adopt_struct(void *defaults, size_t size, const void *given, const char *type,
                          gad_error *error) {
  size_t given_size = *(const size_t *)given;
  if (given_size <= sizeof(size_t) || given_size > size) {
    return gad_fail(error, GAD_ERROR_INVALID,
                    "%s.size is %zu but this library's is %zu: the struct is uninitialised, or "
                    "from a newer libgad",
                    type, given_size, size);
  }
  memcpy(defaults, given, given_size);
  *(size_t *)defaults = size;
  return GAD_OK;
}

void gad_export_struct(void *target, size_t target_size, const void *defaults, size_t size) {
  if (!target || target_size < sizeof(size_t)) {
    return;
  }
  memset(target, 0, target_size);
  memcpy(target, defaults, target_size < size ? target_size : size);
  *(size_t *)target = target_size;
}
