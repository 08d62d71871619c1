// What a source file's build says about how to read it.
#ifndef GADC_TOOL_FRONTEND_SOURCE_FLAGS_H
#define GADC_TOOL_FRONTEND_SOURCE_FLAGS_H

#include <stdbool.h>

#include "ir/arena.h"

// The one flag of the linker's that changes what a call means. A name follows it.
#define WRAP_FLAG "-Wl,--wrap="

// Compilers that choose alike where C leaves the choice to them.
typedef enum { COMPILER_CLANG, COMPILER_GCC, COMPILER_GCC_X86, COMPILER_COUNT } CompilerKind;

typedef struct {
  CompilerKind compiler;
  StringList flags; // That Clang takes, each one word: -Ifolder, -includeheader, -Xclang=flag.
  // What the build's compiler predefines, each as NAME=BODY. If there are none, Clang's own hold.
  StringList macros;
  StringList library_folders; // Where that compiler finds the C library's headers, if known.
  const char *own_folder;     // Of the headers that come with it, if known.
  // What its preprocessor makes of a text. Null if it cannot be run.
  const char *(*preprocess)(void *preprocessor, const char *text);
  void *preprocessor;
  bool has_single_constants; // -fsingle-precision-constant.
  bool wraps_signed;         // -fwrapv.
  bool has_fast_math;
  bool recovers_infinities; // In complex products and quotients.
  // What GCC does and Clang cannot.
  bool has_unsigned_bit_fields;
  const char *charset_flag;
} SourceFlags;

// An #if of the user's that tests macros which a compiler or a flag may define.
typedef struct {
  StringList names;
  StringList enclosing;     // Those that the conditions around it test.
  StringList values;        // That it may compare them with.
  const char *from_pragmas; // Patterns for the macros that the source's pragmas may define.
  const char *path;
  unsigned line;
} MacroTest;
typedef LIST(MacroTest) MacroTestList;

// What Clang predefines under `flags`, each as NAME=BODY. Nothing if it rejects them.
StringList frontend_predefines(Arena *arena, StringList flags);
// Whether only a compiler would define it, as __AVX__.
bool is_compiler_macro(const char *name);
// Null if `macros` does not define it.
const char *macro_body(StringList macros, const char *name);

#endif
