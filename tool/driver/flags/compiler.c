#include "tool/driver/flags/compiler.h"

#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ir/files.h"
#include "tool/driver/process.h"
#include "tool/driver/text.h"
#include "tool/emit/paths.h"
#include "tool/frontend/source_flags.h"

// The answer must be in English, and leave no file behind.
static char **quiet_environment(Arena *arena, const char *hidden) {
  StringList variables = {0};
  for (char **variable = environ; *variable; variable++) {
    if (!flag_matches(*variable, "LC_ALL=* *DEPENDENCIES* CC_PRINT_*") &&
        !flag_matches(*variable, hidden)) {
      APPEND(arena, variables, *variable);
    }
  }
  APPEND(arena, variables, "LC_ALL=C");
  APPEND(arena, variables, "CCACHE_DISABLE=1");
  APPEND(arena, variables, NULL);
  return (char **)variables.items;
}

// Sets what the command printed on standard output and standard error. False if it failed.
static bool capture(Arena *arena, StringList command, const char *input, const char *hidden,
                    char *printed[2]) {
  APPEND(arena, command, NULL);
  int files[] = {memfd_create("output", MFD_CLOEXEC), memfd_create("errors", MFD_CLOEXEC)};
  int source = memfd_create("input", MFD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  pid_t process = 0;
  bool is_done = pwrite(source, input, strlen(input), 0) == (ssize_t)strlen(input) &&
                 posix_spawn_file_actions_adddup2(&actions, source, STDIN_FILENO) == 0 &&
                 posix_spawn_file_actions_adddup2(&actions, files[0], STDOUT_FILENO) == 0 &&
                 posix_spawn_file_actions_adddup2(&actions, files[1], STDERR_FILENO) == 0 &&
                 posix_spawnp(&process, command.items[0], &actions, NULL, (char **)command.items,
                              quiet_environment(arena, hidden)) == 0 &&
                 process_wait(process) == 0;
  posix_spawn_file_actions_destroy(&actions);
  close(source);
  for (int index = 0; index < 2; index++) {
    printed[index] = read_file(arena, arena_format(arena, "/proc/self/fd/%d", files[index]), NULL);
    close(files[index]);
  }
  return is_done && printed[0] && printed[1];
}

static bool holds(Arena *arena, const char *folder, const char *name) {
  return access(arena_format(arena, "%s/%s", folder, name), F_OK) == 0;
}

// A wrapper's flags stand before and after these, which enclose the ones that it was given.
#define FIRST_MARK "-UGADC_FIRST"
#define LAST_MARK "-UGADC_LAST"

// GCC lists its flags as it got them. Clang shows those of its front end, most of them its own.
static void read_added_flags(Arena *arena, const char *line, CompilerFacts *facts) {
  bool is_gcc = starts_with(line, "COLLECT_GCC_OPTIONS=");
  if (!is_gcc && !strstr(line, "\" -cc1 ")) {
    return;
  }
  Command command;
  Diagnostics *unheard = diagnostics_create();
  command_read(arena, command_words(arena, is_gcc ? strchr(line, '=') + 1 : strstr(line, " -cc1 ")),
               NULL, &command, unheard);
  diagnostics_destroy(unheard);
  StringList *added = &facts->flags_before;
  facts->flags_before = facts->flags_after = (StringList){0};
  EACH (index, command.flags) {
    const char *flag = command.flags.items[index];
    if (text_equals(flag, FIRST_MARK) || text_equals(flag, LAST_MARK)) {
      added = text_equals(flag, LAST_MARK) ? &facts->flags_after : NULL;
    } else if (added && (is_gcc ? !flag_matches(flag, "-[BImx]* -i[ds]* --sysroot* -specs*")
                                : flag_matches(flag, "-[DU]* -include* -imacros* -iquote* -std=* "
                                                     "-fwrapv -f*signed-char -fshort-enums "
                                                     "-fpack-struct* -fms-extensions -fopenmp"))) {
      APPEND(arena, *added, flag);
    }
  }
}

static void read_report(Arena *arena, char *report, CompilerFacts *facts) {
  for (bool is_in_list = false; report;) {
    const char *line = strsep(&report, "\n");
    if (starts_with(line, "Target: ")) {
      facts->target = line + strlen("Target: ");
    }
    read_added_flags(arena, line, facts);
    is_in_list = starts_with(line, "#include <...>") || (is_in_list && *line == ' ');
    const char *folder = is_in_list && *line == ' ' ? real_path(arena, line + 1) : NULL;
    if (folder && holds(arena, folder, "stddef.h") && !holds(arena, folder, "stdio.h")) {
      facts->own_folder = folder;
    } else if (folder && !ends_with(folder, "/include-fixed")) {
      APPEND(arena, facts->library_folders, folder);
    }
  }
}

// Up to the first header that a wrapper forces on it, which gadc will read for itself.
static void read_macros(Arena *arena, char *definitions, CompilerFacts *facts) {
  while (definitions) {
    const char *line = strsep(&definitions, "\n");
    if (flag_matches(line, "#?1?\"[!<]*\"?1*") && !strstr(line, "/stdc-predef.h")) {
      return;
    }
    if (!starts_with(line, "#define ") && !starts_with(line, "#undef ")) {
      continue;
    }
    const char *name = strchr(line, ' ') + 1;
    int size = (int)strcspn(name, " ");
    facts->macros = macros_without(arena, facts->macros, arena_format(arena, "%.*s", size, name));
    if (starts_with(line, "#define ")) {
      APPEND(arena, facts->macros,
             arena_format(arena, "%.*s=%s", size, name, name + size + (name[size] == ' ')));
    }
  }
}

StringList macros_without(Arena *arena, StringList macros, const char *name) {
  if (!macro_body(macros, name)) {
    return macros;
  }
  StringList kept = {0};
  const char *start = arena_format(arena, "%s=", name);
  EACH (index, macros) {
    if (!starts_with(macros.items[index], start)) {
      APPEND(arena, kept, macros.items[index]);
    }
  }
  return kept;
}

const CompilerFacts *compiler_ask(Arena *arena, CompilerAnswers *answers, StringList compiler,
                                  StringList flags) {
  flags = flags_spelled(arena, flags_without(arena, flags, PREPROCESSOR_FLAGS));
  StringList command = flags_joined(arena, compiler, command_words(arena, FIRST_MARK));
  command = flags_joined(arena, flags_joined(arena, command, flags),
                         command_words(arena, LAST_MARK " -w -E -dD -v -xc /dev/null"));
  const char *question = list_join(arena, command, "\n");
  EACH (index, answers->questions) {
    if (text_equals(answers->questions.items[index], question)) {
      return answers->facts.items[index];
    }
  }
  CompilerFacts *facts = NEW(arena, CompilerFacts);
  char *printed[2];
  // The folders that it names must be its own.
  if (capture(arena, command, "", "CPATH=* C_INCLUDE_PATH=*", printed)) {
    read_macros(arena, printed[0], facts);
    read_report(arena, printed[1], facts);
  }
  facts = facts->target && facts->macros.count ? facts : NULL;
  APPEND(arena, answers->questions, question);
  APPEND(arena, answers->facts, facts);
  return facts;
}

const char *compiler_preprocess(void *data, const char *text) {
  Preprocessor *preprocessor = data;
  Arena *arena = preprocessor->arena;
  EACH (index, preprocessor->questions) {
    if (text_equals(preprocessor->questions.items[index], text)) {
      return preprocessor->answers.items[index];
    }
  }
  const Command *own = &preprocessor->command;
  StringList command = flags_joined(arena, own->compiler, flags_spelled(arena, own->flags));
  char *printed[2];
  // One word that it cannot be asked about is an error, and the other answers still hold.
  capture(arena, flags_joined(arena, command, command_words(arena, "-w -E -P -xc -")), text, "",
          printed);
  APPEND(arena, preprocessor->questions, arena_format(arena, "%s", text));
  APPEND(arena, preprocessor->answers, printed[0] ? printed[0] : "");
  return printed[0] ? printed[0] : "";
}
