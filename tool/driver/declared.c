#include "tool/driver/declared.h"

bool points_to_writable(const Type *declared) {
  if (type_canonical(declared)->kind != TYPE_POINTER) {
    return false;
  }
  while (declared->kind != TYPE_POINTER) {
    declared = declared->element;
  }
  const Type *element = declared->element;
  while (element->kind == TYPE_ALIAS || element->kind == TYPE_ARRAY) {
    element = element->element;
  }
  return element->kind != TYPE_CONST;
}
