#include "tool/driver/flags/translation.h"

#include <stdlib.h>
#include <string.h>

#include "tool/driver/text.h"

// What a type's size or sign rests on. Clang must agree with the compiler on each.
static const char *const type_macros[] = {
    "__SIZEOF_INT__",    "__SIZEOF_LONG__",        "__SIZEOF_POINTER__",
    "__SIZEOF_DOUBLE__", "__SIZEOF_LONG_DOUBLE__", "__SIZEOF_WCHAR_T__",
    "__LDBL_MANT_DIG__", "__CHAR_UNSIGNED__",      "__BYTE_ORDER__"};

// GCC's flags that change meaning, and that Clang rejects or ignores. `gcc --help=c` lists the
// candidates; GCC's other flags tune the code that it makes.
static const char gcc_dialects[] =
    "-f*single-precision-constant -f*signed-bitfields -f*-charset=* -fsso-struct=* -f*openacc "
    "-f*plan9-extensions";

typedef struct {
  Arena *arena;
  const Command *command;
  const CompilerFacts *facts;
  SourceFlags *reading;
  Diagnostics *diagnostics;
} Translation;

static const char *compiler_name(const Command *command) {
  return command->compiler.count ? path_file_name(command->compiler.items[0]) : "cc";
}

const char *target_in_name(Arena *arena, const Command *command) {
  static const char *const tools[] = {"-gcc", "-clang", "-cc"};
  const char *name = compiler_name(command);
  for (size_t index = 0; index < sizeof tools / sizeof *tools; index++) {
    const char *end = strstr(name, tools[index]);
    const char *start = end ? arena_format(arena, "%.*s", (int)(end - name), name) : "";
    if (flag_matches(start, "*-*-* *-elf *-linux avr")) {
      return start;
    }
  }
  return NULL;
}

static bool refuse(const Translation *translation, const char *what, const char *way_out) {
  report_error(translation->diagnostics, ERROR_BUILD_FLAGS, (Location){0}, "%s", what);
  report_note(translation->diagnostics, (Location){0}, "%s", way_out);
  return false;
}

static bool check_language(const Translation *translation) {
  const char *name = compiler_name(translation->command);
  const char *language = flags_last(translation->command->flags, "-x*");
  if (flag_matches(name, "cl cl.exe *clang-cl*")) {
    return refuse(translation, "gadc reads the flags of GCC and Clang, and not those of cl",
                  "give gadc the build's flags, as GCC spells them, after '--'");
  }
  if (language && !text_equals(language, "-xnone") ? strstr(language, "++") : strstr(name, "++")) {
    return refuse(translation, "the build compiles this as C++, and gadc reads only C",
                  "compile it as C; the generated header works from C++");
  }
  return true;
}

static void add_flag(const Translation *translation, const char *flag) {
  APPEND(translation->arena, translation->reading->flags, flag);
}

// Makes the C library's headers see the compiler's own definition too.
static void adopt_macros(const Translation *translation, const char *patterns) {
  for (size_t index = 0; translation->facts && index < translation->facts->macros.count; index++) {
    const char *macro = translation->facts->macros.items[index];
    if (flag_matches(macro, patterns)) {
      add_flag(translation, arena_format(translation->arena, "-D%s", macro));
    }
  }
}

static void add_target(const Translation *translation) {
  Arena *arena = translation->arena;
  const CompilerFacts *facts = translation->facts;
  const char *target = facts ? facts->target : target_in_name(arena, translation->command);
  if (target) {
    add_flag(translation, arena_format(arena, "--target=%s", target));
  }
  if (!facts) {
    return;
  }
  add_flag(translation, "-nostdlibinc");
  EACH (index, facts->library_folders) {
    add_flag(translation, arena_format(arena, "-idirafter%s", facts->library_folders.items[index]));
  }
  // Defaults that differ from Clang's. The flags that follow override them.
  const char *version = macro_body(facts->macros, "__STDC_VERSION__");
  long year = version ? strtol(version, NULL, 10) / 100 : 0;
  add_flag(translation, year > 2017 ? "-std=gnu2x" : year ? "-std=gnu17" : "-std=gnu89");
  if (text_equals(macro_body(facts->macros, "__ARM_SIZEOF_MINIMAL_ENUM"), "1")) {
    add_flag(translation, "-fshort-enums");
  }
  adopt_macros(translation, "__FLT_EVAL_METHOD__=2");
}

static const char *other_charset(StringList flags, const char *pattern, const char *usual) {
  const char *flag = flags_last(flags, pattern);
  return flag && !flag_matches(flag, usual) ? flag : NULL;
}

static bool add_gcc_dialect(const Translation *translation) {
  StringList flags = translation->command->flags;
  SourceFlags *reading = translation->reading;
  if (text_equals(flags_last(flags, "-f*single-precision-constant"),
                  "-fsingle-precision-constant")) {
    reading->has_single_constants = true;
    add_flag(translation, "-Xclang=-cl-single-precision-constant");
    adopt_macros(translation, "__DBL_*");
  }
  if (text_equals(flags_last(flags, "-f*plan9-extensions"), "-fplan9-extensions")) {
    add_flag(translation, "-fms-extensions");
  }
  const char *bit_fields = flags_last(flags, "-f*signed-bitfields");
  reading->has_unsigned_bit_fields =
      bit_fields && flag_matches(bit_fields, "-funsigned-* -fno-signed-*");
  const char *utf8 = "*=[Uu][Tt][Ff]-8 *=[Uu][Tt][Ff]8";
  const char *stored = other_charset(flags, "-fexec-charset=*", utf8);
  reading->charset_flag = stored ? stored : other_charset(flags, "-finput-charset=*", utf8);

  if (text_equals(flags_last(flags, "-f*openacc"), "-fopenacc")) {
    return refuse(
        translation, "gadc does not read OpenACC, which the build turns on",
        "if its loops compute what they would one step at a time, give gadc -fno-openacc");
  }
  // Characters in EBCDIC or UTF-16, and scalars with their bytes reversed.
  const char *foreign = stored && flag_matches(stored, "*=[IE]B* *=[ie]b* *=U[TC]* *=u[tc]*")
                            ? stored
                            : other_charset(flags, "-fsso-struct=*", "*=native *=little-endian");
  return !foreign ||
         refuse(translation,
                arena_format(translation->arena, "gadc cannot read C as %s makes it", foreign),
                "compile this file and the generated one without that flag");
}

static bool clang_works(StringList flags, void *arena) {
  return frontend_predefines(arena, flags_without(arena, flags, PREPROCESSOR_FLAGS)).count > 0;
}

static bool check_types(const Translation *translation, StringList clang_macros) {
  for (size_t index = 0; index < sizeof type_macros / sizeof *type_macros; index++) {
    const char *built = macro_body(translation->facts->macros, type_macros[index]);
    const char *read = macro_body(clang_macros, type_macros[index]);
    if ((built || read) && !text_equals(built, read)) {
      return refuse(translation,
                    arena_format(translation->arena,
                                 "Clang cannot read C as '%s' does with these flags: %s is %s "
                                 "there, and %s in Clang",
                                 compiler_name(translation->command), type_macros[index],
                                 built ? built : "undefined", read ? read : "undefined"),
                    "compile this file and the generated one without the flag that changes it");
    }
  }
  return true;
}

// Leaves Clang with the flags that it takes.
static bool drop_unknown(const Translation *translation) {
  Arena *arena = translation->arena;
  StringList wanted = translation->reading->flags;
  StringList taken = flags_accepted(arena, wanted, clang_works, arena);
  EACH (index, wanted) {
    const char *flag = wanted.items[index];
    if (!list_holds(taken, flag) && flag_matches(flag, "--target=* -std=* -traditional*")) {
      return refuse(translation,
                    arena_format(arena, "Clang, which reads C for gadc, does not know %s", flag),
                    "give gadc the build's flags after '--', with the closest that Clang knows");
    }
  }
  translation->reading->flags = taken;
  return true;
}

bool translate_command(Arena *arena, const Command *command, const CompilerFacts *facts,
                       SourceFlags *reading, Diagnostics *diagnostics) {
  Translation translation = {arena, command, facts, reading, diagnostics};
  *reading = (SourceFlags){0};
  add_target(&translation);
  StringList flags =
      flags_without(arena, flags_without(arena, command->flags, gcc_dialects), "-x*");
  reading->flags = flags_joined(arena, reading->flags, flags);
  const char *overflow = flags_last(flags, "-fwrapv -fno-wrapv -f*strict-overflow");
  reading->wraps_signed = overflow && flag_matches(overflow, "-fwrapv -fno-strict-overflow");
  bool is_clang = facts ? macro_body(facts->macros, "__clang__") != NULL
                        : strstr(compiler_name(command), "clang") != NULL;
  if (!check_language(&translation) || (!is_clang && !add_gcc_dialect(&translation)) ||
      !drop_unknown(&translation)) {
    return false;
  }
  StringList clang_macros =
      frontend_predefines(arena, flags_without(arena, reading->flags, PREPROCESSOR_FLAGS));
  reading->macros = facts ? facts->macros : clang_macros;
  bool is_x86 =
      macro_body(reading->macros, "__x86_64__") || macro_body(reading->macros, "__i386__");
  reading->compiler = is_clang ? COMPILER_CLANG : is_x86 ? COMPILER_GCC_X86 : COMPILER_GCC;
  reading->has_fast_math = macro_body(reading->macros, "__FAST_MATH__") ||
                           macro_body(reading->macros, "__NO_SIGNED_ZEROS__");
  const char *range = flags_last(command->flags, "-f*cx-limited-range -f*cx-fortran-rules");
  reading->recovers_infinities =
      range ? starts_with(range, "-fno-") : !macro_body(reading->macros, "__FAST_MATH__");
  reading->library_folders = facts ? facts->library_folders : (StringList){0};
  reading->own_folder = facts ? facts->own_folder : NULL;
  return !facts || check_types(&translation, clang_macros);
}
