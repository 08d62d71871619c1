#include "tool/driver/flags/builds.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "tool/driver/flags/database.h"
#include "tool/driver/flags/translation.h"
#include "tool/driver/installation.h"
#include "tool/driver/path.h"
#include "tool/driver/process.h"
#include "tool/driver/text.h"

typedef LIST(Command) CommandList;

typedef struct {
  Arena *arena;
  const Options *options;
  Diagnostics *diagnostics;
  Builds *builds;
  CompilerAnswers answers;
  Command early, late; // What gadc was given ahead of `--`, and after it.
  Command usual;       // $CC, or cc.
  bool is_whole;       // Whether the build's whole command is known.
  bool is_misused;
} Search;

static StringList environment_words(const Search *search, const char *variable) {
  const char *text = getenv(variable);
  return command_words(search->arena, text ? text : "");
}

static bool read_command(Search *search, StringList words, const char *folder, Command *command) {
  bool is_read = command_read(search->arena, words, folder, command, search->diagnostics);
  search->builds->flag_files =
      flags_joined(search->arena, search->builds->flag_files, command->response_files);
  return is_read;
}

static const CompilerFacts *ask(Search *search, const Command *command) {
  return compiler_ask(search->arena, &search->answers, command->compiler, command->flags);
}

typedef struct {
  Search *search;
  Command base;
} Trial;

static bool compiler_works(StringList flags, void *context) {
  const Trial *trial = context;
  return ask(trial->search, &(Command){.compiler = trial->base.compiler,
                                       .flags = flags_joined(trial->search->arena,
                                                             trial->base.flags, flags)}) != NULL;
}

// Those of `flags` that the compiler takes after its own; all, if it cannot be run.
static StringList taken_by(Search *search, Command base, StringList flags) {
  Trial trial = {search, base};
  return compiler_works(flags, &trial) || !ask(search, &base)
             ? flags
             : flags_accepted(search->arena, flags, compiler_works, &trial);
}

static bool runs_here(Search *search, const Command *command, const CompilerFacts *facts) {
  struct utsname machine;
  uname(&machine);
  if (!facts) {
    return !flags_last(command->flags, "--target=*") && !target_in_name(search->arena, command);
  }
  return starts_with(facts->target, machine.machine) && strstr(facts->target, "linux") &&
         text_equals(macro_body(facts->macros, "__SIZEOF_POINTER__"),
                     arena_format(search->arena, "%zu", sizeof(void *)));
}

static const char *run_defaults(const Search *search, StringList flags) {
  if (search->is_whole) {
    // Speed, with no change to what the source sees.
    return flags_last(flags, "-O*") ? "" : "-O2 -U__OPTIMIZE__ -D__NO_INLINE__";
  }
#ifdef __x86_64__
  return "-std=gnu17 -O2 -march=native";
#else
  return "-std=gnu17 -O2";
#endif
}

// Makes `command` the one that --check and its like compile with, which must suit this machine.
static bool plan_run(Search *search, Command *command, Build *build) {
  Arena *arena = search->arena;
  const CompilerFacts *facts = ask(search, command);
  bool is_native = runs_here(search, command, facts);
  StringList flags = flags_without(arena, command->flags, "-x* -fno-[pP][iI][cCeE]");
  if (!is_native) {
    flags = flags_without(arena, flags, "-m* -B* --target=* -*sysroot* -specs=* -nostdinc");
    if (facts && macro_body(facts->macros, "__CHAR_UNSIGNED__")) {
      APPEND(arena, flags, "-funsigned-char");
    }
  }
  build->run_compiler = environment_words(search, "CC");
  if (build->run_compiler.count == 0) {
    build->run_compiler = is_native && facts ? command->compiler : search->usual.compiler;
  }
  StringList extra = environment_words(search, "CFLAGS");
  const char *defaults = run_defaults(search, flags_joined(arena, extra, flags));
  StringList own = flags_joined(arena, command_words(arena, defaults), extra);
  if (!read_command(search, flags_joined(arena, build->run_compiler, own), NULL, command)) {
    return false;
  }
  const char *openmp = flags_last(flags, "-fopenmp -fopenmp=* -fno-openmp");
  // GCC does not take Clang's -fopenmp=LIBRARY.
  if (search->options->settings.uses_threads || (openmp && strchr(openmp, '='))) {
    APPEND(arena, flags, "-fopenmp");
  }
  flags = taken_by(search, *command, flags);
  build->run_flags = flags_joined(arena, own, flags_spelled(arena, flags));
  command->flags = flags_joined(arena, command->flags, flags);
  return true;
}

// A flag on gadc's own command line must mean something to Clang or to the compiler.
static bool check_given(Search *search, const Command *command) {
  Arena *arena = search->arena;
  StringList given = search->late.compiler.count
                         ? search->early.flags
                         : flags_joined(arena, search->early.flags, search->late.flags);
  StringList known = taken_by(search, (Command){.compiler = command->compiler}, command->flags);
  bool can_ask = ask(search, &(Command){.compiler = command->compiler, .flags = known}) != NULL;
  EACH (index, given) {
    const char *flag = given.items[index];
    if ((can_ask && list_holds(known, flag)) ||
        flag_matches(flag, PREPROCESSOR_FLAGS " -Xclang*")) {
      continue;
    }
    StringList trial = {0};
    EACH (other, given) {
      if (other == index || starts_with(given.items[other], "--target=")) {
        APPEND(arena, trial, given.items[other]);
      }
    }
    if (frontend_predefines(arena, trial).count == 0) {
      report_unknown_option(arena, flag, search->diagnostics);
      search->is_misused = true;
    }
  }
  return !search->is_misused;
}

static bool add_build(Search *search, Command command, BuildList *list) {
  Arena *arena = search->arena;
  const Options *options = search->options;
  Build build = {0};
  bool runs = options_run_program(options);
  if (!check_given(search, &command) || (runs && !plan_run(search, &command, &build))) {
    return false;
  }
  // Where the compiler is only a guess, flags that it rejects show that the guess is wrong.
  Command asked = command;
  if (search->is_whole && !flags_last(command.flags, "--target=*")) {
    asked.flags = taken_by(search, (Command){.compiler = command.compiler}, command.flags);
  }
  const CompilerFacts *facts = ask(search, &asked);
  build.is_settled = runs || (search->is_whole && facts);
  if (facts) {
    command.flags = flags_joined(arena, flags_joined(arena, facts->flags_before, command.flags),
                                 facts->flags_after);
  }
  if (!translate_command(arena, &command, facts, &build.reading, search->diagnostics)) {
    return false;
  }
  if (facts) {
    Preprocessor *preprocessor = build.reading.preprocessor = NEW(arena, Preprocessor);
    *preprocessor = (Preprocessor){.arena = arena, .command = asked};
    build.reading.preprocess = compiler_preprocess;
  }
  StringList *flags = &build.reading.flags;
  const char *openmp = search->is_whole || runs ? "-fno-openmp" : options->openmp_flag;
  if (openmp && !flags_last(*flags, "-fopenmp -fopenmp=* -fno-openmp")) {
    APPEND(arena, *flags, openmp);
  }
  const char *runtime_headers = installation_find(arena).include_folder;
  if (runtime_headers) {
    APPEND(arena, *flags, arena_format(arena, "-idirafter%s", runtime_headers));
  }
  APPEND(arena, *list, build);
  return true;
}

static bool are_alike(Arena *arena, const Command *left, const Command *right) {
  return text_equals(list_join(arena, flags_joined(arena, left->compiler, left->flags), "\n"),
                     list_join(arena, flags_joined(arena, right->compiler, right->flags), "\n"));
}

static void add_distinct(Arena *arena, CommandList *commands, Command command) {
  EACH (index, *commands) {
    if (are_alike(arena, &commands->items[index], &command)) {
      return;
    }
  }
  APPEND(arena, *commands, command);
}

static bool add_listed(Search *search, const Database *database, const char *file,
                       CommandList *commands) {
  Arena *arena = search->arena;
  StringList given = flags_joined(arena, search->early.flags, search->late.flags);
  EACH (index, database->entries) {
    const DatabaseEntry *entry = &database->entries.items[index];
    Command command;
    if (!text_equals(entry->file, file)) {
      continue;
    }
    if (!read_command(search, entry->words, entry->folder, &command)) {
      return false;
    }
    command.compiler = command.compiler.count ? command.compiler : search->usual.compiler;
    command.flags = flags_joined(arena, command.flags, given);
    add_distinct(arena, commands, command);
  }
  return true;
}

static bool find_listed(Search *search, const char *output, CommandList *commands) {
  Arena *arena = search->arena;
  StringList files = search->options->files, wanted = {0};
  EACH (index, files) {
    APPEND(arena, wanted, path_resolve(arena, files.items[index]));
  }
  output = path_resolve(arena, output);
  APPEND(arena, wanted, output ? output : "");
  Database database;
  if (!database_read(arena, search->options->build_folder, wanted, &database,
                     search->diagnostics)) {
    return false;
  }
  APPEND(arena, search->builds->flag_files, database.path);
  EACH (index, files) {
    if (!add_listed(search, &database, wanted.items[index], &commands[index]) ||
        (commands[index].count == 0 && search->options->embeds &&
         !add_listed(search, &database, output, &commands[index]))) {
      return false;
    }
    if (commands[index].count == 0) {
      report_error(search->diagnostics, ERROR_BUILD_FLAGS, (Location){0},
                   "'%s' has no entry for '%s'; add the file to the build, or give gadc the "
                   "build's command after '--' instead of -p",
                   database.path, files.items[index]);
      return false;
    }
  }
  return true;
}

static Command given_command(const Search *search) {
  Arena *arena = search->arena;
  if (search->late.compiler.count) {
    return (Command){.compiler = search->late.compiler,
                     .flags = flags_joined(arena, search->late.flags, search->early.flags)};
  }
  StringList given = flags_joined(arena, search->early.flags, search->late.flags);
  return (Command){.compiler = search->usual.compiler,
                   .flags = flags_joined(arena, search->usual.flags, given)};
}

static bool add_joint_build(Search *search, const CommandList *commands) {
  CommandList distinct = {0};
  EACH (index, search->options->files) {
    add_distinct(search->arena, &distinct, commands[index].items[0]);
  }
  if (distinct.count < 2 || !search->options->embeds) {
    return true;
  }
  Command joint = distinct.items[0];
  for (size_t index = 1; index < distinct.count; index++) {
    StringList flags = distinct.items[index].flags;
    EACH (place, flags) {
      // A header that is forced on both files may have no guard.
      if (!starts_with(flags.items[place], "-include") ||
          !list_holds(joint.flags, flags.items[place])) {
        joint.flags =
            flags_joined(search->arena, joint.flags, (StringList){&flags.items[place], 1, 0});
      }
    }
  }
  BuildList list = {0};
  bool is_added = add_build(search, joint, &list);
  search->builds->joint = list.items;
  return is_added;
}

static bool find_builds(Search *search, const char *output) {
  Arena *arena = search->arena;
  const Options *options = search->options;
  if (!read_command(search, options->compiler_flags, NULL, &search->early) ||
      !read_command(search, options->build_words, NULL, &search->late) ||
      !read_command(search, environment_words(search, "CC"), NULL, &search->usual)) {
    return false;
  }
  if (search->usual.compiler.count == 0) {
    APPEND(arena, search->usual.compiler, "cc");
  }
  search->is_whole = options->build_folder || search->late.compiler.count;
  CommandList *commands = NEW_ARRAY(arena, CommandList, options->files.count);
  if (options->build_folder && !find_listed(search, output, commands)) {
    return false;
  }
  EACH (file, options->files) {
    BuildList *list = &search->builds->files[file];
    if (!options->build_folder) {
      APPEND(arena, commands[file], given_command(search));
    }
    if (file > 0 && commands[file].count == 1 &&
        are_alike(arena, commands[file].items, commands[file - 1].items)) {
      APPEND(arena, *list, list[-1].items[0]);
      continue;
    }
    EACH (index, commands[file]) {
      if (!add_build(search, commands[file].items[index], list)) {
        return false;
      }
    }
  }
  return add_joint_build(search, commands);
}

Status builds_find(Arena *arena, const Options *options, const char *output, Builds *builds,
                   Diagnostics *diagnostics) {
  *builds = (Builds){.files = NEW_ARRAY(arena, BuildList, options->files.count)};
  Search search = {
      .arena = arena, .options = options, .diagnostics = diagnostics, .builds = builds};
  if (find_builds(&search, output)) {
    return STATUS_DONE;
  }
  return search.is_misused ? STATUS_USAGE : STATUS_FAILED;
}
