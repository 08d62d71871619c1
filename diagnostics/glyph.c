#include "diagnostics/glyph.h"

#include <locale.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>

#include "diagnostics/message.h"

// The length of the well-formed UTF-8 sequence at `text`, or 0.
static size_t decode(const unsigned char *text, size_t available, uint32_t *point) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  unsigned lead = text[0];
  if (lead < 0x80) {
    *point = lead;
    return 1;
  }
  size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC0 || lead >= 0xF8 || size > available) {
    return 0;
  }
  *point = lead & (0x7FU >> size);
  for (size_t index = 1; index < size; index++) {
    if ((text[index] & 0xC0) != 0x80) {
      return 0;
    }
    *point = *point << 6 | (text[index] & 0x3FU);
  }
  bool is_surrogate = *point >= 0xD800 && *point <= 0xDFFF;
  return *point < smallest[size] || *point > 0x10FFFF || is_surrogate ? 0 : size;
}

// These reorder or break the text around them.
static bool is_layout_control(uint32_t point) {
  return (point >= 0x2028 && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069) ||
         point == 0xFEFF;
}

// Negative if it cannot be printed.
static int width_of(uint32_t point) {
  if (point < 0xA0) {
    return point >= ' ' && point <= '~' ? 1 : -1;
  }
  if (is_layout_control(point)) {
    return -1;
  }
  // Sources are UTF-8 whatever the user's locale is.
  static locale_t unicode;
  if (!unicode) {
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  }
  if (!unicode) {
    return 1;
  }
  locale_t previous = uselocale(unicode);
  int width = wcwidth((wchar_t)point);
  uselocale(previous);
  return width;
}

Glyph glyph_at(const char *text, const char *end) {
  Glyph glyph = {0};
  uint32_t point = 0;
  glyph.size = decode((const unsigned char *)text, (size_t)(end - text), &point);
  int width = glyph.size ? width_of(point) : -1;
  if (glyph.size == 0) {
    glyph.size = 1;
    width = snprintf(glyph.shown, sizeof glyph.shown, "<%02X>", (unsigned char)*text);
  } else if (width < 0) {
    width = snprintf(glyph.shown, sizeof glyph.shown, "<U+%04X>", point);
  } else {
    memcpy(glyph.shown, text, glyph.size);
  }
  glyph.width = (unsigned)width;
  return glyph;
}

void write_printable(const char *text, FILE *stream) {
  for (const char *end = text + strlen(text); text < end;) {
    Glyph glyph = glyph_at(text, end);
    fputs(glyph.shown, stream);
    text += glyph.size;
  }
}

char *printable_copy(const char *text) {
  char *copy = NULL;
  size_t size = 0;
  FILE *stream = require_memory(open_memstream(&copy, &size));
  write_printable(text, stream);
  fclose(stream);
  return require_memory(copy);
}
