// What a source file's build says about how to read it.
#ifndef GADC_TOOL_FRONTEND_SOURCE_FLAGS_H
#define GADC_TOOL_FRONTEND_SOURCE_FLAGS_H

#include <stdbool.h>

#include "ir/arena.h"

// Compilers that choose alike where C leaves the choice to them.
typedef enum { COMPILER_CLANG, COMPILER_GCC, COMPILER_GCC_X86, COMPILER_COUNT } CompilerKind;

typedef struct {
  CompilerKind compiler;
  StringList flags; // That Clang takes, each one word: -Ifolder, -includeheader, -Xclang=flag.
  // What the build's compiler predefines, each as NAME=BODY. If there are none, Clang's own hold.
  StringList macros;
  StringList library_folders; // Where that compiler finds the C library's headers, if known.
  bool has_single_constants;  // -fsingle-precision-constant.
  bool wraps_signed;          // -fwrapv.
  bool has_fast_math;
  // What GCC does and Clang cannot.
  bool has_unsigned_bit_fields;
  const char *charset_flag;
} SourceFlags;

// An #if of the user's that tests macros which only a compiler would define, such as __AVX__.
typedef struct {
  StringList names;
  StringList enclosing; // Those that the conditions around it test.
  const char *path;
  unsigned line;
} MacroTest;
typedef LIST(MacroTest) MacroTestList;

// What Clang predefines under `flags`, each as NAME=BODY. Nothing if it rejects them.
StringList frontend_predefines(Arena *arena, StringList flags);
// Null if `macros` does not define it.
const char *macro_body(StringList macros, const char *name);

#endif
