// The manual's entry for each code, from the files in catalogue/.
#ifndef GADC_DIAGNOSTICS_CATALOGUE_H
#define GADC_DIAGNOSTICS_CATALOGUE_H

#include <stdio.h>

// The number in "GAD1001", "CLAD1001" or "1001", in either case; 0 if the text is none of these.
int catalogue_parse_code(const char *text);

// The entry as Markdown, or null if there is no such code.
const char *catalogue_entry(int code);

// The title within an entry, which is `*size` bytes long.
const char *catalogue_title(const char *entry, size_t *size);

// Writes an entry as plain text.
void catalogue_explain(const char *entry, FILE *stream);

// Writes each code with its title.
void catalogue_list(FILE *stream);

#endif
