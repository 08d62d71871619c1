#include "tool/driver/flags/compiler.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ir/files.h"
#include "tool/driver/run/process.h"
#include "tool/driver/text.h"
#include "tool/emit/paths.h"

// The answer must be in English, name only the compiler's own folders, and leave no file behind.
static char **quiet_environment(Arena *arena) {
  StringList variables = {0};
  for (char **variable = environ; *variable; variable++) {
    if (!flag_matches(*variable, "LC_ALL=* CPATH=* C_INCLUDE_PATH=* *DEPENDENCIES* CC_PRINT_*")) {
      APPEND(arena, variables, *variable);
    }
  }
  APPEND(arena, variables, "LC_ALL=C");
  APPEND(arena, variables, "CCACHE_DISABLE=1");
  APPEND(arena, variables, NULL);
  return (char **)variables.items;
}

// Sets what the command printed on standard output and standard error. False if it failed.
static bool capture(Arena *arena, StringList command, char *printed[2]) {
  APPEND(arena, command, NULL);
  int files[] = {memfd_create("output", MFD_CLOEXEC), memfd_create("errors", MFD_CLOEXEC)};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t process = 0;
  bool is_done = posix_spawn_file_actions_adddup2(&actions, files[0], STDOUT_FILENO) == 0 &&
                 posix_spawn_file_actions_adddup2(&actions, files[1], STDERR_FILENO) == 0 &&
                 posix_spawnp(&process, command.items[0], &actions, NULL, (char **)command.items,
                              quiet_environment(arena)) == 0 &&
                 process_wait(process) == 0;
  posix_spawn_file_actions_destroy(&actions);
  for (int index = 0; index < 2; index++) {
    printed[index] = read_file(arena, arena_format(arena, "/proc/self/fd/%d", files[index]), NULL);
    close(files[index]);
  }
  return is_done && printed[0] && printed[1];
}

static bool holds(Arena *arena, const char *folder, const char *name) {
  return access(arena_format(arena, "%s/%s", folder, name), F_OK) == 0;
}

static void read_report(Arena *arena, char *report, CompilerFacts *facts) {
  for (bool is_in_list = false; report;) {
    const char *line = strsep(&report, "\n");
    if (starts_with(line, "Target: ")) {
      facts->target = line + strlen("Target: ");
    }
    is_in_list = starts_with(line, "#include <...>") || (is_in_list && *line == ' ');
    const char *folder = is_in_list && *line == ' ' ? real_path(arena, line + 1) : NULL;
    if (folder && !ends_with(folder, "/include-fixed") &&
        (!holds(arena, folder, "stddef.h") || holds(arena, folder, "stdio.h"))) {
      APPEND(arena, facts->library_folders, folder);
    }
  }
}

static void read_macros(Arena *arena, char *definitions, CompilerFacts *facts) {
  while (definitions) {
    const char *line = strsep(&definitions, "\n");
    if (starts_with(line, "#define ")) {
      const char *name = line + strlen("#define ");
      int size = (int)strcspn(name, " ");
      APPEND(arena, facts->macros,
             arena_format(arena, "%.*s=%s", size, name, name + size + (name[size] == ' ')));
    }
  }
}

const CompilerFacts *compiler_ask(Arena *arena, CompilerAnswers *answers, StringList compiler,
                                  StringList flags) {
  flags = flags_spelled(arena, flags_without(arena, flags, PREPROCESSOR_FLAGS));
  StringList command = flags_joined(arena, flags_joined(arena, compiler, flags),
                                    command_words(arena, "-w -E -dM -v -xc /dev/null"));
  const char *question = list_join(arena, command, "\n");
  EACH (index, answers->questions) {
    if (text_equals(answers->questions.items[index], question)) {
      return answers->facts.items[index];
    }
  }
  CompilerFacts *facts = NEW(arena, CompilerFacts);
  char *printed[2];
  if (capture(arena, command, printed)) {
    read_macros(arena, printed[0], facts);
    read_report(arena, printed[1], facts);
  }
  facts = facts->target && facts->macros.count ? facts : NULL;
  APPEND(arena, answers->questions, question);
  APPEND(arena, answers->facts, facts);
  return facts;
}
