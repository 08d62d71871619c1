#include "tool/driver/held_output.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ir/files.h"
#include "tool/driver/text.h"
#include "tool/frontend/parser_guard.h"

// Descriptors belong to the process, so this has to as well. Negative while nothing is held.
static int real_errors = -1;

void release_output(Diagnostics *diagnostics) {
  if (real_errors < 0) {
    return;
  }
  Arena arena = {0};
  const char *held = read_file(&arena, "/proc/self/fd/2", NULL);
  if (held && *held) {
    diagnostics_keep_output(diagnostics, held);
  }
  arena_release(&arena);
  dup2(real_errors, STDERR_FILENO);
  close(real_errors);
  real_errors = -1;
}

static void write_last_log(void) {
  if (real_errors >= 0) {
    Diagnostics *diagnostics = diagnostics_create();
    report_error(diagnostics, 0, (Location){0}, "gadc had to stop; its notification says why");
    release_output(diagnostics);
    diagnostics_render(diagnostics, DIAGNOSTICS_SARIF, stderr);
    diagnostics_destroy(diagnostics);
  }
}

static void write_log_on_abort(int signal_number) {
  (void)signal_number;
  write_last_log(); // NOLINT(bugprone-signal-handler): gadc's own checks raise it, and no other
                    // code.
}

void hold_output(Arena *arena) {
  int held = memfd_create("output", MFD_CLOEXEC);
  real_errors = held < 0 ? -1 : fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (real_errors < 0) {
    return;
  }
  dup2(held, STDERR_FILENO);
  close(held);
  atexit(write_last_log);
  sigaction(SIGABRT, &(struct sigaction){.sa_handler = write_log_on_abort}, NULL);

  Diagnostics *farewell = diagnostics_create();
  report_error(farewell, PARSER_FAREWELL_CODE, (Location){0}, PARSER_FAREWELL);
  StringStream text;
  diagnostics_render(farewell, DIAGNOSTICS_SARIF, string_stream_open(&text));
  diagnostics_destroy(farewell);
  set_parser_farewell(real_errors, string_stream_close(arena, &text));
}
