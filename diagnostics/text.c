// Renders messages as a compiler does: a heading, the source line, and a caret.
#include <stddef.h>

#include "diagnostics/glyph.h"
#include "diagnostics/message.h"
#include "diagnostics/source_line.h"

enum {
  TAB_WIDTH = 8,
  LONGEST_QUOTE = 160, // Bytes of a line that are shown.
  LONGEST_CHAIN = 12,  // Calls that are shown: the innermost ones, and the outermost.
};

#define BOLD "\033[1m"
#define RED "\033[1;31m"
#define GREEN "\033[1;32m"
#define MAGENTA "\033[1;35m"
#define BLUE "\033[1;34m"
#define CYAN "\033[1;36m"
#define PLAIN "\033[0m"

typedef struct {
  FILE *stream;
  bool has_color;
} Printer;

static void set_style(const Printer *printer, const char *style) {
  if (printer->has_color) {
    fputs(style, printer->stream);
  }
}

// Steps back to the first byte of a character.
static const char *character_start(const char *text, const char *limit) {
  for (int step = 0; step < 3 && text > limit && (*text & 0xC0) == 0x80; step++) {
    text--;
  }
  return text;
}

// The part of a long line that surrounds the caret.
static SourceLine shorten(SourceLine line) {
  if (line.end - line.start > LONGEST_QUOTE && line.caret - line.start > LONGEST_QUOTE / 2) {
    line.start = character_start(line.caret - LONGEST_QUOTE / 2, line.start);
  }
  if (line.end - line.start > LONGEST_QUOTE) {
    line.end = character_start(line.start + LONGEST_QUOTE, line.caret);
  }
  return line;
}

// Returns the screen column of the caret.
static int write_source(SourceLine whole, FILE *stream) {
  SourceLine line = shorten(whole);
  int column = line.start > whole.start ? fprintf(stream, "...") : 0;
  int caret_column = column;
  for (const char *text = line.start; text < line.end;) {
    if (*text == '\t') {
      int spaces = TAB_WIDTH - column % TAB_WIDTH;
      fprintf(stream, "%*s", spaces, "");
      column += spaces;
      text++;
    } else {
      Glyph glyph = glyph_at(text, line.end);
      fputs(glyph.shown, stream);
      column += (int)glyph.width;
      text += glyph.size;
    }
    if (text <= line.caret) {
      caret_column = column;
    }
  }
  fputs(line.end < whole.end ? "...\n" : "\n", stream);
  return caret_column;
}

static void write_quote(const Printer *printer, Location location) {
  SourceLine line;
  if (!source_line_find(location, &line)) {
    return;
  }
  int margin = fprintf(printer->stream, "%5u | ", location.line);
  int caret_column = write_source(line, printer->stream);
  fprintf(printer->stream, "%*s%*s", margin, "| ", caret_column, "");
  set_style(printer, GREEN);
  fputc('^', printer->stream);
  set_style(printer, PLAIN);
  fputc('\n', printer->stream);
}

static void begin_line(const Printer *printer, Location location, const char *kind,
                       const char *color) {
  set_style(printer, BOLD);
  write_printable(location.file ? location.file->path : "gadc", printer->stream);
  if (location.file && location.line > 0) {
    fprintf(printer->stream, ":%u", location.line);
  }
  if (location.file && location.line > 0 && location.column > 0) {
    fprintf(printer->stream, ":%u", location.column);
  }
  fputs(": ", printer->stream);
  set_style(printer, color);
  fprintf(printer->stream, "%s: ", kind);
  set_style(printer, PLAIN);
}

static void end_line(const Printer *printer, Location location, int code) {
  if (code != 0) {
    fprintf(printer->stream, " (GAD%04d)", code);
  }
  fputc('\n', printer->stream);
  write_quote(printer, location);
}

static void write_call_chain(const Printer *printer, const CallSite *site) {
  size_t shown = 0, skipped = 0;
  for (; site; site = site->location.inlined_at) {
    if (++shown >= LONGEST_CHAIN && site->location.inlined_at) {
      skipped++;
      continue;
    }
    begin_line(printer, site->location, "note", CYAN);
    fputs("in '", printer->stream);
    write_printable(site->callee ? site->callee : "a function", printer->stream);
    fputs("', called here", printer->stream);
    if (skipped > 0) {
      fprintf(printer->stream, ", through %zu more calls", skipped);
    }
    end_line(printer, site->location, 0);
  }
}

static void write_message(const Printer *printer, const Message *message) {
  bool is_remark = message->analysis != NULL;
  begin_line(printer, message->location,
             is_remark             ? "remark"
             : message->is_warning ? "warning"
                                   : "error",
             is_remark             ? BLUE
             : message->is_warning ? MAGENTA
                                   : RED);
  set_style(printer, BOLD);
  write_printable(message->text, printer->stream);
  set_style(printer, PLAIN);
  if (is_remark) {
    fprintf(printer->stream, " [-Rgad-analysis=%s]", message->analysis);
  }
  end_line(printer, message->location, message->notes ? 0 : message->code);

  for (const Note *note = message->notes; note; note = note->next) {
    begin_line(printer, note->location, "note", CYAN);
    write_printable(note->text, printer->stream);
    end_line(printer, note->location, note->next ? 0 : message->code);
  }
  write_call_chain(printer, message->location.inlined_at);
}

void render_text(const Message *messages, size_t count, bool has_color, FILE *stream) {
  Printer printer = {stream, has_color};
  for (size_t index = 0; index < count; index++) {
    write_message(&printer, &messages[index]);
  }
}
