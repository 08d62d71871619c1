// Shows arbitrary bytes on a terminal, where they can neither move the cursor nor hide text.
#ifndef GADC_DIAGNOSTICS_GLYPH_H
#define GADC_DIAGNOSTICS_GLYPH_H

#include <stdio.h>

// One character of the input, as it is shown.
typedef struct {
  size_t size;    // Bytes of input.
  unsigned width; // Columns on the screen.
  char shown[16]; // Itself, `<U+001B>` for a control character, or `<E9>` for a stray byte.
} Glyph;

// The character at `text`, which must be before `end`.
Glyph glyph_at(const char *text, const char *end);

// Writes `text` glyph by glyph. What comes out is printable UTF-8 on one line.
void write_printable(const char *text, FILE *stream);

// The same, as a string that the caller frees.
char *printable_copy(const char *text);

#endif
