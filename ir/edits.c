#include "ir/edits.h"

#include <stdlib.h>
#include <string.h>

// At one place, insertions come first and keep their order. Then the longest edit wins.
static int compare_edits(const void *left, const void *right) {
  const SourceEdit *a = *(const SourceEdit *const *)left, *b = *(const SourceEdit *const *)right;
  if (a->start != b->start) {
    return a->start < b->start ? -1 : 1;
  }
  if (a->end != b->end) {
    return a->end == a->start || (b->end != b->start && a->end > b->end) ? -1 : 1;
  }
  return (a > b) - (a < b);
}

const char *edited_text(const Module *module, const SourceFile *file, size_t start, size_t end) {
  LIST(const SourceEdit *) edits = {0};
  size_t room = end - start + 1;
  EACH (index, module->edits) {
    const SourceEdit *edit = &module->edits.items[index];
    if (edit->file == file && edit->start >= start && edit->end <= end) {
      APPEND(module->arena, edits, edit);
      room += strlen(edit->text);
    }
  }
  if (edits.count) {
    qsort((void *)edits.items, edits.count, sizeof *edits.items, compare_edits);
  }
  char *text = arena_allocate(module->arena, room), *next = text;
  EACH (index, edits) {
    const SourceEdit *edit = edits.items[index];
    if (edit->start >= start) {
      memcpy(next, file->text + start, edit->start - start);
      next = stpcpy(next + edit->start - start, edit->text);
      start = edit->end;
    }
  }
  memcpy(next, file->text + start, end - start);
  return text;
}
