#include "tool/driver/declared.h"

#include "tool/driver/text.h"

static const Type *pointee_of(const Type *declared) {
  while (declared->kind != TYPE_POINTER) {
    declared = declared->element;
  }
  return declared->element;
}

bool points_to_writable(const Type *declared) {
  if (type_canonical(declared)->kind != TYPE_POINTER) {
    return false;
  }
  const Type *element = pointee_of(declared);
  while (element->kind == TYPE_ALIAS || element->kind == TYPE_ARRAY) {
    element = element->element;
  }
  return element->kind != TYPE_CONST;
}

const char *element_count_text(Arena *arena, const Entry *entry, size_t position) {
  const EntryParameter *parameter = &entry->parameters.items[position];
  const char *count = parameter->length_text;
  if (!count || !*count || type_canonical(parameter->declared)->kind != TYPE_POINTER) {
    return NULL;
  }
  if (!text_equals(count, entry->request->function->parameters.items[position].length_text)) {
    return count;
  }
  // In `a[n][m]`, n counts rows, and rows of variable length are not elements.
  for (const Type *row = pointee_of(parameter->declared);
       row->kind == TYPE_ARRAY && row->length_text; row = row->element) {
    if (text_equals(row->length_text, "*")) {
      return NULL;
    }
    count = arena_format(arena, "(%s) * (%s)", count, row->length_text);
  }
  return count;
}
