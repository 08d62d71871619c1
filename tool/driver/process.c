#include "tool/driver/process.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tool/driver/path.h"

static volatile sig_atomic_t noted_signal, noted_count;

static void note_signal(int signal_number) {
  noted_signal = signal_number;
  noted_count++;
}

int interrupt_count(void) {
  return noted_count;
}

void interrupt_forget(void) {
  noted_signal = noted_count = 0;
}

const char *scratch_folder_create(Arena *arena) {
  static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
  for (size_t index = 0; index < sizeof signals / sizeof *signals; index++) {
    struct sigaction previous;
    sigaction(signals[index], &(struct sigaction){.sa_handler = note_signal}, &previous);
    if (previous.sa_handler == SIG_IGN && signals[index] == SIGHUP) {
      sigaction(signals[index], &previous, NULL); // It runs under nohup.
    }
  }
  const char *parent = getenv("TMPDIR");
  char *folder = arena_format(arena, "%s/gadc-XXXXXX", parent && *parent ? parent : "/tmp");
  return mkdtemp(folder) ? path_resolve(arena, folder) : NULL;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
  (void)facts, (void)kind, (void)walk;
  remove(path);
  return 0;
}

void scratch_folder_remove(const char *folder) {
  nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  if (noted_signal) {
    fflush(stdout);
    signal(noted_signal, SIG_DFL);
    raise(noted_signal);
  }
}

StringList command_words(Arena *arena, const char *text) {
  StringList words = {0};
  char *next = arena_allocate(arena, strlen(text) + 1);
  while (*(text += strspn(text, " \t\n\r\f\v"))) {
    APPEND(arena, words, next);
    for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); text++) {
      if (*text == quote) {
        quote = 0;
      } else if (!quote && (*text == '"' || *text == '\'')) {
        quote = *text;
      } else {
        text += *text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\$`", text[1])));
        *next++ = *text;
      }
    }
    next++;
  }
  return words;
}

pid_t process_start(Arena *arena, StringList command, const Redirection *redirections,
                    size_t count) {
  char **words = NEW_ARRAY(arena, char *, command.count + 1);
  memcpy(words, command.items, command.count * sizeof *words);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (size_t index = 0; index < count; index++) {
    posix_spawn_file_actions_adddup2(&actions, redirections[index].from, redirections[index].to);
  }
  pid_t process = -1;
  errno = posix_spawnp(&process, words[0], &actions, NULL, words, environ);
  int problem = errno;
  posix_spawn_file_actions_destroy(&actions);
  errno = problem;
  return problem ? -1 : process;
}

int process_wait(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
    kill(process, SIGTERM);
  }
  return status;
}

const char *describe_status(Arena *arena, int status) {
  if (!WIFSIGNALED(status)) {
    return arena_format(arena, "exited with status %d", WEXITSTATUS(status));
  }
  if (WTERMSIG(status) == SIGALRM) {
    return "did not return in time";
  }
  return arena_format(arena, "crashed (%s)", strsignal(WTERMSIG(status)));
}
