// Questions about types as the user wrote them, with their typedefs and qualifiers.
#ifndef GADC_TOOL_DRIVER_DECLARED_H
#define GADC_TOOL_DRIVER_DECLARED_H

#include "ir/type.h"

// Whether it is a pointer to something that is not const.
static inline bool points_to_writable(const Type *declared) {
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

#endif
