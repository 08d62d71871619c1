// Writes a number as the enumerator that it stands for, where its place has an enum's type.
#include <inttypes.h>
#include <string.h>

#include "tool/emit/emitter.h"

// Whether one of the standard headers that generated code includes may have such a macro.
static bool may_be_macro(const char *name) {
  static const char *const families[] = {"M_",    "FP_",   "MATH_", "HUGE_", "INT",    "UINT",
                                         "SIG_",  "SEEK_", "EXIT_", "L_",    "FLT_",   "DBL_",
                                         "LDBL_", "CHAR_", "FD_",   "BYTE_", "RENAME_"};
  static const char *const endings[] = {"_MAX", "_MIN", "_WIDTH", "_ENDIAN"};
  const char *ending = strrchr(name, '_');
  bool may_be = !ending && name_is_reserved(name) && strchr("BEINSW", *name);
  for (size_t index = 0; index < sizeof families / sizeof *families; index++) {
    may_be |= starts_with(name, families[index]);
  }
  for (size_t index = 0; ending && index < sizeof endings / sizeof *endings; index++) {
    may_be |= !strcmp(ending, endings[index]);
  }
  return may_be;
}

// Defines it in the generated file. Null if something else there may have its name.
static const char *own_enumerator(Emitter *emitter, const Enumerator *enumerator) {
  const char *name = map_get(&emitter->spellings, enumerator);
  if (!name) {
    bool is_upper = !strpbrk(enumerator->name, "abcdefghijklmnopqrstuvwxyz");
    bool is_free = is_upper ? !may_be_macro(enumerator->name) : !name_is_reserved(enumerator->name);
    // The support code may include <omp.h>.
    if (!is_free || starts_with(enumerator->name, "omp_") ||
        names_has(&emitter->names, enumerator->name)) {
      return NULL;
    }
    name = enumerator->name;
    names_reserve(&emitter->names, name);
    map_put(&emitter->spellings, enumerator, name);
    APPEND(emitter->arena, emitter->enumerators,
           FORMAT("enum { %s = %" PRId64 " };", name, enumerator->value));
  }
  return name;
}

const char *enumerator_name(Emitter *emitter, const Type *declared, const Value *number,
                            bool is_declared) {
  while (declared && !declared->enumerators.count &&
         (declared->kind == TYPE_CONST || declared->kind == TYPE_ALIAS)) {
    declared = declared->element;
  }
  // Where several sources are embedded, their private names may have changed.
  if (!declared || number->kind != VALUE_INTEGER || emitter->options->embedded.count > 1) {
    return NULL;
  }
  EACH (index, declared->enumerators) {
    const Enumerator *enumerator = &declared->enumerators.items[index];
    if (enumerator->value != number->integer || enumerator->value != (int)enumerator->value) {
      continue;
    }
    if (is_declared && !names_has(&emitter->names, enumerator->name)) {
      return enumerator->name;
    }
    // A system header may be included for another reason.
    bool may_clash = is_declared || (declared->header && *declared->header == '<');
    return may_clash ? NULL : own_enumerator(emitter, enumerator);
  }
  return NULL;
}
