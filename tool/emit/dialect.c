// Lets the output compile with the flags of the source, and stops it where they may be others.
#include <string.h>

#include "tool/emit/emitter.h"

void print_guards(Emitter *emitter) {
  const EmitOptions *options = emitter->options;
  if (options->guards.count) {
    text_comment(
        emitter->out,
        "gadc was not told how the source is compiled, and these would change its meaning.");
  }
  EACH (index, options->guards) {
    text_add(emitter->out, options->guards.items[index]);
  }
  if (options->predates_c99) {
    LINE("#if __STDC_VERSION__ < 199901L && !defined __clang__");
    LINE("#error \"generated code needs C99: compile this one file with -std=gnu11 added\"");
    LINE("#endif");
  }
}

// The source's own uses of them were expanded long ago.
static void print_undefinitions(Emitter *emitter, const char *code) {
  StringList macros = emitter->options->defined_macros;
  Map used = words_of(emitter, macros.count ? code : "");
  EACH (index, macros) {
    const char *name = macros.items[index];
    if (!name_is_reserved(name) && !macro_is_stand_in(name) &&
        map_has(&used, intern_string(&emitter->names.strings, name, strlen(name)))) {
      LINE("#undef %s", name);
    }
  }
}

void print_dialect(Emitter *emitter, const char *code) {
  text_gap(emitter->out);
  print_undefinitions(emitter, code);
  if (emitter->options->predates_c11) {
    text_comment(emitter->out,
                 "Compilers take the few words of C11 below in their older modes too.");
    LINE("#pragma GCC diagnostic ignored \"-Wpedantic\"");
  }
  if (emitter->options->has_fast_math) {
    text_comment(emitter->out, "The code below has uses for NaN and infinity.");
    LINE("#ifdef __clang__");
    LINE("#pragma float_control(precise, on)");
    LINE("#pragma clang diagnostic ignored \"-Wunknown-warning-option\"");
    LINE("#pragma clang diagnostic ignored \"-Wnan-infinity-disabled\"");
    LINE("#endif");
  }
}
