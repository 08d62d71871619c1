// The temporary folder and the child processes of a run, and what an interrupt does to them.
#ifndef GADC_TOOL_DRIVER_PROCESS_H
#define GADC_TOOL_DRIVER_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

#include "ir/arena.h"

// From here on SIGINT, SIGTERM and SIGHUP are only noted, so that the folder can be removed.
// Null, with errno set, on failure.
const char *scratch_folder_create(Arena *arena);
// Then ends the process by the signal that was noted, if one was.
void scratch_folder_remove(const char *folder);

// How many of those signals have come.
int interrupt_count(void);
// Says that an interrupt has been dealt with.
void interrupt_forget(void);

// The words of `text`, split at white space outside quotes. Nothing is expanded.
StringList command_words(Arena *arena, const char *text);

typedef struct {
  int from, to;
} Redirection;

// Starts a command with no input. Negative, with errno set, on failure.
pid_t process_start(Arena *arena, StringList command, const Redirection *redirections,
                    size_t count);
int process_wait(pid_t process); // Returns its wait status.
// Such as "exited with status 3".
const char *describe_status(Arena *arena, int status);

#endif
