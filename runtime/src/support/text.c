#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Text gad_text_in(char *buffer, size_t capacity) {
  buffer[0] = '\0';
  return (Text){.data = buffer, .capacity = capacity};
}

void gad_text_add_bytes(Text *text, const char *bytes, size_t count) {
  if (count >= text->capacity - text->length) {
    text->overflowed = true;
    return;
  }
  memcpy(text->data + text->length, bytes, count);
  text->length += count;
  text->data[text->length] = '\0';
}

void gad_text_add(Text *text, const char *string) {
  gad_text_add_bytes(text, string, strlen(string));
}

void gad_text_add_integer(Text *text, long long integer) {
  char digits[24];
  snprintf(digits, sizeof digits, "%lld", integer);
  gad_text_add(text, digits);
}

void gad_text_add_number(Text *text, double number) {
  char digits[48];
  for (int precision = 15; precision <= 17; precision++) {
    snprintf(digits, sizeof digits, "%.*g", precision, number);
    if (strtod(digits, NULL) == number) {
      break;
    }
  }
  // Whatever is not part of a C number is the locale's decimal separator.
  static const char number_characters[] = "0123456789+-e";
  size_t whole = strspn(digits, number_characters);
  gad_text_add_bytes(text, digits, whole);
  if (digits[whole]) {
    gad_text_add(text, ".");
    gad_text_add(text, digits + whole + strcspn(digits + whole, number_characters));
  }
}

// The length of the well-formed multibyte sequence at `bytes`, or 0 (Unicode, table 3-7).
static size_t utf8_length(const unsigned char *bytes) {
  unsigned lead = bytes[0];
  if (lead < 0xc2 || lead > 0xf4) {
    return 0;
  }
  unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (bytes[1] < low || bytes[1] > high) {
    return 0;
  }
  size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  for (size_t index = 2; index < length; index++) {
    if ((bytes[index] & 0xc0) != 0x80) {
      return 0;
    }
  }
  return length;
}

void gad_text_add_json_string(Text *text, const char *string) {
  gad_text_add(text, "\"");
  while (*string) {
    unsigned char byte = (unsigned char)*string;
    size_t length = byte < 0x80 ? 1 : utf8_length((const unsigned char *)string);
    if (byte < 0x20 || length == 0) {
      char escape[8];
      snprintf(escape, sizeof escape, "\\u%04x", length ? byte : 0xfffdU);
      gad_text_add(text, escape);
      string++;
      continue;
    }
    if (byte == '"' || byte == '\\') {
      gad_text_add(text, "\\");
    }
    gad_text_add_bytes(text, string, length);
    string += length;
  }
  gad_text_add(text, "\"");
}
