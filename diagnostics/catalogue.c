#include "diagnostics/catalogue.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "diagnostics/embedded.h"

extern const EmbeddedFile catalogue_files[];

// The constructs that Clad reports under the same numbers.
enum { FIRST_CLAD_CODE = 1001, LAST_CLAD_CODE = 1005 };

int catalogue_parse_code(const char *text) {
  bool is_clad = strncasecmp(text, "CLAD", 4) == 0;
  const char *digits = text + (is_clad ? 4 : strncasecmp(text, "GAD", 3) == 0 ? 3 : 0);
  if (strlen(digits) != 4 || strspn(digits, "0123456789") != 4) {
    return 0;
  }
  int code = (int)strtol(digits, NULL, 10);
  return is_clad && (code < FIRST_CLAD_CODE || code > LAST_CLAD_CODE) ? 0 : code;
}

const char *catalogue_entry(int code) {
  char name[32];
  snprintf(name, sizeof name, "GAD%04d.md", code);
  return embedded_text(catalogue_files, name);
}

const char *catalogue_title(const char *entry, size_t *size) {
  const char *title = entry + strcspn(entry, ":\n");
  title += strspn(title, ": ");
  *size = strcspn(title, "\n");
  return title;
}

void catalogue_explain(const char *entry, FILE *stream) {
  bool is_in_code = false;
  while (*entry) {
    int size = (int)strcspn(entry, "\n");
    if (strncmp(entry, "```", 3) == 0) {
      is_in_code = !is_in_code;
    } else if (is_in_code) {
      fprintf(stream, "%s%.*s\n", size > 0 ? "    " : "", size, entry);
    } else {
      int marks = entry[0] == '#' ? (int)strspn(entry, "# ") : 0;
      bool is_section = strncmp(entry, "## ", 3) == 0;
      fprintf(stream, "%.*s%s\n", size - marks, entry + marks, is_section ? ":" : "");
    }
    entry += size + (entry[size] == '\n');
  }
}

void catalogue_list(FILE *stream) {
  for (const EmbeddedFile *file = catalogue_files; file->name; file++) {
    size_t size = 0;
    const char *title = catalogue_title(file->text, &size);
    fprintf(stream, "%.*s  %.*s\n", (int)strcspn(file->name, "."), file->name, (int)size, title);
  }
}
