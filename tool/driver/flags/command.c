#include "tool/driver/flags/command.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "ir/files.h"
#include "tool/driver/process.h"
#include "tool/driver/text.h"
#include "tool/frontend/source_flags.h"

enum { DEEPEST_RESPONSE_FILE = 16 };

typedef enum {
  VALUE_TEXT,
  VALUE_FOLDER,
  VALUE_FILE, // Which is looked for elsewhere if the build's folder lacks it.
  VALUE_FOR_PREPROCESSOR,
  VALUE_FOR_CLANG,
} ValueKind;

// A flag whose value is joined to it, or is the next word.
typedef struct {
  const char *name, *kept_as;
  ValueKind kind;
} ValuedFlag;

// A name comes ahead of those that it starts with.
static const ValuedFlag valued_flags[] = {
    {"-D", "-D", VALUE_TEXT},
    {"--define-macro", "-D", VALUE_TEXT},
    {"-U", "-U", VALUE_TEXT},
    {"--undefine-macro", "-U", VALUE_TEXT},
    {"-A", "-A", VALUE_TEXT},
    {"-I", "-I", VALUE_FOLDER},
    {"--include-directory-after", "-idirafter", VALUE_FOLDER},
    {"--include-directory", "-I", VALUE_FOLDER},
    {"-isystem", "-isystem", VALUE_FOLDER},
    {"-iquote", "-iquote", VALUE_FOLDER},
    {"-idirafter", "-idirafter", VALUE_FOLDER},
    {"-iprefix", "-iprefix", VALUE_FOLDER},
    {"-iwithprefixbefore", "-iwithprefixbefore", VALUE_TEXT},
    {"-iwithprefix", "-iwithprefix", VALUE_TEXT},
    {"-isysroot", "-isysroot", VALUE_FOLDER},
    {"--sysroot", "--sysroot=", VALUE_FOLDER},
    {"-include-pch", "-include-pch=", VALUE_FOLDER},
    {"-include", "-include", VALUE_FILE},
    {"--include", "-include", VALUE_FILE},
    {"-imacros", "-imacros", VALUE_FILE},
    {"--imacros", "-imacros", VALUE_FILE},
    {"-B", "-B", VALUE_FOLDER},
    {"-specs", "-specs=", VALUE_FILE},
    {"--specs", "-specs=", VALUE_FILE},
    {"--config", "--config=", VALUE_FILE},
    {"-target", "--target=", VALUE_TEXT},
    {"--target", "--target=", VALUE_TEXT},
    {"--std", "-std=", VALUE_TEXT},
    {"-std", "-std=", VALUE_TEXT},
    {"-x", "-x", VALUE_TEXT},
    {"-Xpreprocessor", NULL, VALUE_FOR_PREPROCESSOR},
    {"-Xclang", NULL, VALUE_FOR_CLANG},
};

// These have no bearing on meaning, and neither has the word after them.
static const char idle_pairs[] =
    "-o --output -M[FTQJ] -[LlTuezG] -X[!cp]* -mllvm --param -aux-info -dumpbase* -dumpdir "
    "-wrapper "
    "-arch -framework -index-store-path -index-unit-output-path --serialize-diagnostics "
    "-serialize-diagnostic* -gen-cdb-fragment-path -dependency-file -dependency-dot "
    "-header-include-file -module-dependency-dir -diagnostic-log-file -load -plugin -add-plugin "
    "-plugin-arg-* -ferror-limit -fbracket-depth";

static const char idle_flags[] =
    // The action, and the output.
    "-[cSEPCHvQ] -CC -[#][#][#] -o* --output* -pipe -emit-* -fsyntax-only -fdriver-only -ccc-* "
    "--compile --preprocess --assemble --analyze* --verbose --version --help* -print-* --print-* "
    "-fdirectives-only -fworking-directory -stdlib=* -Q[uny]* --param=* -fwhole-program "
    // Messages, and limits that gadc sets itself.
    "-[WR]* -w -pedantic* --pedantic* --*-warnings -f*diagnostics* -f*error-limit* -fmax-errors* "
    "-fmessage-length* -fanalyzer* -fbracket-depth* -fspell-checking "
    // Files on the side, and reports.
    "-M* --*dependencies -sys-header-deps -fdeps-* -save-* --save-* -d* -fdump-* -ast-* -time* "
    "-ftime-* -fopt-info* -f*-report* -f*optimization-record* -fstack-usage -fcallgraph-info* "
    "-stats-file* -fcompare-debug* -fmodule* -fimplicit-module* -f*pch-* --trace-includes "
    "-gen-reproducer* -fplugin* -fpass-plugin* "
    // Debugging and profiling.
    "-g* -p -pg -coverage --coverage -ftest-coverage -f*profile* -fcoverage-* "
    "-finstrument-function* "
    // Linking.
    "-[Ll]* -[sr] -shared* -static* -rdynamic -pie -no-pie -nostdlib -nostartfiles -nodefaultlibs "
    "-fuse-ld* -flto* -rtlib* --rtlib*";

static const char launchers[] = "ccache sccache buildcache distcc icecc gomacc env cmake libtool";

bool flag_matches(const char *flag, const char *patterns) {
  while (*patterns) {
    char pattern[64] = {0};
    size_t size = strcspn(patterns, " ");
    if (fnmatch(memcpy(pattern, patterns, size), flag, 0) == 0) {
      return true;
    }
    patterns += size + (patterns[size] == ' ');
  }
  return false;
}

const char *flags_last(StringList flags, const char *patterns) {
  for (size_t index = flags.count; index-- > 0;) {
    if (flag_matches(flags.items[index], patterns)) {
      return flags.items[index];
    }
  }
  return NULL;
}

StringList flags_without(Arena *arena, StringList flags, const char *patterns) {
  StringList kept = {0};
  EACH (index, flags) {
    if (!flag_matches(flags.items[index], patterns)) {
      APPEND(arena, kept, flags.items[index]);
    }
  }
  return kept;
}

StringList flags_joined(Arena *arena, StringList first, StringList second) {
  StringList both = flags_without(arena, first, "");
  EACH (index, second) {
    APPEND(arena, both, second.items[index]);
  }
  return both;
}

StringList flags_spelled(Arena *arena, StringList flags) {
  StringList words = {0};
  EACH (index, flags) {
    const char *flag = flags.items[index];
    if (starts_with(flag, "-Xclang=")) {
      APPEND(arena, words, "-Xclang");
      flag += strlen("-Xclang=");
    }
    APPEND(arena, words, flag);
  }
  return words;
}

static StringList chosen_flags(Arena *arena, StringList flags, const bool *is_chosen) {
  StringList chosen = {0};
  EACH (index, flags) {
    if (is_chosen[index]) {
      APPEND(arena, chosen, flags.items[index]);
    }
  }
  return chosen;
}

StringList flags_accepted(Arena *arena, StringList flags, bool (*works)(StringList, void *),
                          void *context) {
  if (works(flags, context)) {
    return flags;
  }
  bool *is_chosen = NEW_ARRAY(arena, bool, flags.count + 1);
  EACH (index, flags) {
    is_chosen[index] = flag_matches(flags.items[index], PREPROCESSOR_FLAGS);
  }
  // Twice, since a flag may need one that comes after it. Those for Clang's own front end may be
  // each other's values, so they stand or fall together.
  for (size_t step = 0; step < 2 * flags.count; step++) {
    size_t tried = step % flags.count;
    bool *trial = memcpy(NEW_ARRAY(arena, bool, flags.count), is_chosen, flags.count);
    EACH (index, flags) {
      trial[index] |= index == tried || (starts_with(flags.items[tried], "-Xclang=") &&
                                         starts_with(flags.items[index], "-Xclang="));
    }
    if (!is_chosen[tried] && works(chosen_flags(arena, flags, trial), context)) {
      is_chosen = trial;
    }
  }
  return chosen_flags(arena, flags, is_chosen);
}

// Sets `*value` to what is joined to the name, which may be empty.
static const ValuedFlag *find_valued(const char *word, const char **value) {
  for (size_t index = 0; index < sizeof valued_flags / sizeof *valued_flags; index++) {
    const char *name = valued_flags[index].name;
    if (!starts_with(word, name)) {
      continue;
    }
    const char *rest = word + strlen(name);
    bool needs_sign = flag_matches(name, "--* -specs -std -target -X*");
    if (!needs_sign || !*rest || *rest == '=') {
      *value = rest + (needs_sign && *rest);
      *value += strspn(*value, " "); // As in a line "-I folder" of an options file.
      return &valued_flags[index];
    }
  }
  return NULL;
}

bool flag_takes_next_word(const char *flag) {
  const char *value = NULL;
  return (find_valued(flag, &value) && !*value && !ends_with(flag, "=")) ||
         flag_matches(flag, idle_pairs);
}

typedef struct {
  Arena *arena;
  const char *folder;
  Diagnostics *diagnostics;
  Command *command;
  StringList for_preprocessor, for_clang, for_linker;
} Reader;

static const char *resolved(const Reader *reader, const char *folder, const char *path) {
  bool is_rooted = *path == '/' || *path == '=' || starts_with(path, "$SYSROOT");
  return is_rooted || !folder ? path : arena_format(reader->arena, "%s/%s", folder, path);
}

static bool expand_response_files(Reader *reader, StringList words, int depth, StringList *all) {
  EACH (index, words) {
    if (words.items[index][0] != '@') {
      APPEND(reader->arena, *all, words.items[index]);
      continue;
    }
    const char *path = resolved(reader, reader->folder, words.items[index] + 1);
    const char *text = depth < DEEPEST_RESPONSE_FILE ? read_file(reader->arena, path, NULL) : NULL;
    if (!text) {
      report_error(reader->diagnostics, ERROR_BUILD_FLAGS, (Location){0},
                   "cannot read the flags in '%s': %s", path,
                   depth < DEEPEST_RESPONSE_FILE ? strerror(errno) : "it names itself");
      return false;
    }
    APPEND(reader->arena, reader->command->response_files, path);
    if (!expand_response_files(reader, command_words(reader->arena, text), depth + 1, all)) {
      return false;
    }
  }
  return true;
}

static void take_value(Reader *reader, const ValuedFlag *flag, const char *value) {
  Arena *arena = reader->arena;
  const char *path = resolved(reader, reader->folder, value);
  if (flag->kind == VALUE_FOR_PREPROCESSOR) {
    APPEND(arena, reader->for_preprocessor, value);
  } else if (flag->kind == VALUE_FOR_CLANG) {
    APPEND(arena, reader->for_clang, value);
  } else if (*value) {
    bool is_path =
        flag->kind == VALUE_FOLDER || (flag->kind == VALUE_FILE && access(path, F_OK) == 0);
    APPEND(arena, reader->command->flags,
           arena_format(arena, "%s%s", flag->kept_as, is_path ? path : value));
  }
}

typedef enum { WORDS_PLAIN, WORDS_FOR_PREPROCESSOR, WORDS_FOR_CLANG } WordsKind;

static void read_flags(Reader *reader, StringList words, WordsKind kind) {
  Arena *arena = reader->arena;
  EACH (index, words) {
    const char *word = words.items[index];
    const char *value = NULL;
    const ValuedFlag *valued = find_valued(word, &value);
    if (flag_takes_next_word(word) ||
        (kind == WORDS_FOR_PREPROCESSOR && flag_matches(word, "-MD -MMD"))) {
      value = ++index < words.count ? words.items[index] : "";
    }
    if (valued) {
      take_value(reader, valued, value);
    } else if (starts_with(word, "-Wp,")) {
      for (char *rest = arena_format(arena, "%s", word + strlen("-Wp,")); rest;) {
        APPEND(arena, reader->for_preprocessor, strsep(&rest, ","));
      }
    } else if (starts_with(word, "-Wl,") || text_equals(word, "-Xlinker")) {
      for (char *rest = arena_format(arena, "%s", word[1] == 'X' ? value : word); rest;) {
        APPEND(arena, reader->for_linker, strsep(&rest, ","));
      }
    } else if (flag_matches(word, idle_pairs) || flag_matches(word, idle_flags)) {
      continue;
    } else if (kind == WORDS_FOR_CLANG && !starts_with(word, "-fopenmp")) {
      APPEND(arena, reader->command->flags, arena_format(arena, "-Xclang=%s", word));
    } else if (word[0] == '-' && !flag_matches(word, "- --")) {
      APPEND(arena, reader->command->flags, word);
    }
  }
}

static void keep_wraps(Reader *reader) {
  StringList words = flags_without(reader->arena, reader->for_linker, "-Wl");
  EACH (index, words) {
    const char *word = words.items[index];
    if (flag_matches(word, "-wrap=* --wrap=*") ||
        (index > 0 && flag_matches(words.items[index - 1], "-wrap --wrap"))) {
      APPEND(
          reader->arena, reader->command->flags,
          arena_format(reader->arena, WRAP_FLAG "%s", *word == '-' ? strchr(word, '=') + 1 : word));
    }
  }
}

static bool is_launcher(const char *word) {
  return flag_matches(path_file_name(word), launchers) || flag_matches(word, "[A-Za-z_]*=*");
}

// Returns how many words the launchers and the compiler take.
static size_t find_compiler(Reader *reader, StringList words) {
  size_t first = 0;
  while (first < words.count && (is_launcher(words.items[first]) ||
                                 (first > 0 && flag_matches(words.items[first], "-E --*")))) {
    first++;
  }
  if (first == words.count || flag_matches(words.items[first], "[-@]*")) {
    return first;
  }
  // A launcher of the project's own is known by the compiler that follows it.
  size_t place = first;
  for (size_t index = first; index < words.count && words.items[index][0] != '-'; index++) {
    const char *name = path_file_name(words.items[index]);
    place =
        flag_matches(name, "*cc *cc-* *clang*") && !flag_matches(name, "*.[cho]") ? index : place;
  }
  bool is_subcommand = place > first && text_equals(path_file_name(words.items[place - 1]), "zig");
  for (size_t index = place - is_subcommand; index <= place; index++) {
    const char *word = words.items[index];
    APPEND(reader->arena, reader->command->compiler,
           strchr(word, '/') ? resolved(reader, reader->folder, word) : word);
  }
  return place + 1;
}

// A forced header that the build's folder lacks must not be taken from gadc's.
static const char *found_header(const Reader *reader, const char *name) {
  static const char *const searches[] = {"-iquote", "-I", "-isystem"};
  StringList flags = reader->command->flags;
  for (size_t search = 0; search < sizeof searches / sizeof *searches; search++) {
    EACH (index, flags) {
      if (starts_with(flags.items[index], searches[search])) {
        const char *path = resolved(reader, flags.items[index] + strlen(searches[search]), name);
        if (access(path, F_OK) == 0) {
          return path;
        }
      }
    }
  }
  return name;
}

// A precompiled header suits one version of one compiler, so gadc reads what it was made from.
static bool replace_precompiled(Reader *reader, size_t place, StringList *flags) {
  StringList given = reader->command->flags;
  const char *path = given.items[place] + strlen("-include-pch=");
  const char *dot = strrchr(path, '.');
  const char *header = arena_format(reader->arena, "%.*s", dot ? (int)(dot - path) : 0, path);
  EACH (index, given) {
    if (flag_matches(given.items[index], "-include[!-]*") &&
        text_equals(path_file_name(given.items[index] + strlen("-include")),
                    path_file_name(header))) {
      return true;
    }
  }
  header = access(header, F_OK) == 0 ? header : found_header(reader, path_file_name(header));
  if (access(header, F_OK) != 0) {
    report_error(reader->diagnostics, ERROR_BUILD_FLAGS, (Location){0},
                 "cannot find the header that '%s' was made from; give gadc the build's command "
                 "after '--', with -include HEADER in place of -include-pch",
                 path);
    return false;
  }
  APPEND(reader->arena, *flags, arena_format(reader->arena, "-include%s", header));
  return true;
}

static bool settle_forced_headers(Reader *reader) {
  StringList given = reader->command->flags, flags = {0};
  EACH (index, given) {
    const char *flag = given.items[index];
    if (starts_with(flag, "-include-pch=")) {
      if (!replace_precompiled(reader, index, &flags)) {
        return false;
      }
      continue;
    }
    if (reader->folder && flag_matches(flag, "-include[!/]* -imacros[!/]*")) {
      int size = (int)strlen("-include");
      flag = arena_format(reader->arena, "%.*s%s", size, flag, found_header(reader, flag + size));
    }
    APPEND(reader->arena, flags, flag);
  }
  reader->command->flags = flags;
  return true;
}

bool command_read(Arena *arena, StringList words, const char *folder, Command *command,
                  Diagnostics *diagnostics) {
  *command = (Command){0};
  Reader reader = {
      .arena = arena, .folder = folder, .diagnostics = diagnostics, .command = command};
  size_t used = find_compiler(&reader, words);
  StringList rest = {0};
  if (used < words.count &&
      !expand_response_files(&reader, (StringList){words.items + used, words.count - used, 0}, 0,
                             &rest)) {
    return false;
  }
  // Both compilers put the wrapped flags after the others.
  read_flags(&reader, rest, WORDS_PLAIN);
  read_flags(&reader, reader.for_preprocessor, WORDS_FOR_PREPROCESSOR);
  read_flags(&reader, reader.for_clang, WORDS_FOR_CLANG);
  keep_wraps(&reader);
  return settle_forced_headers(&reader);
}
