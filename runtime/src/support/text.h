// Building text in a caller's buffer. JSON libraries allocate, which a step may not.
#ifndef GAD_SUPPORT_TEXT_H
#define GAD_SUPPORT_TEXT_H

#include <gad/base.h>

// Always terminated. What does not fit is left out, and sets `overflowed`.
typedef struct Text {
  char *data;
  size_t capacity;
  size_t length;
  bool overflowed;
} Text;

Text gad_text_in(char *buffer, size_t capacity);
void gad_text_add(Text *text, const char *string);
void gad_text_add_bytes(Text *text, const char *bytes, size_t count);
void gad_text_add_integer(Text *text, long long integer);
// A finite number, in few digits that read back exactly, whatever the locale.
void gad_text_add_number(Text *text, double number);
// Quoted and escaped, with U+FFFD for each byte that is not UTF-8. At most 6 bytes per byte.
void gad_text_add_json_string(Text *text, const char *string);

#endif
