#include "tool/frontend/parser_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

// Processor time for one file, as docs/supported-c.md states it.
enum {
  PARSE_MICROSECONDS = 1500000,
  PARSE_MICROSECONDS_PER_BYTE = 1,     // More, for the file and its headers.
  BLIND_PARSE_MICROSECONDS = 10000000, // Instead, where the bytes read cannot be counted.
};

// Signal handlers belong to the process, so this state has to as well.
static struct sigaction earlier_fault_action, earlier_timer_action;
static stack_t earlier_stack;
static long bytes_paid_for;
static int farewell_descriptor = STDERR_FILENO;
static const char *farewell = "gadc: error: " PARSER_FAREWELL " (GAD2003)\n";

void set_parser_farewell(int descriptor, const char *text) {
  farewell_descriptor = descriptor;
  farewell = text;
}

static void give_up(int signal_number) {
  (void)signal_number;
  (void)!write(farewell_descriptor, farewell, strlen(farewell));
  _exit(1);
}

// All that the process has read, or 0 where the system does not say. Safe in a signal handler.
static long bytes_read(void) {
  char text[32] = "";
  int descriptor = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
  if (descriptor >= 0) {
    (void)!read(descriptor, text, sizeof text - 1);
    close(descriptor);
  }
  long count = 0;
  for (const char *digit = text + strlen("rchar: "); *digit >= '0' && *digit <= '9'; digit++) {
    count = 10 * count + (*digit - '0');
  }
  return count;
}

static void allow_microseconds(long count) {
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {count / 1000000, count % 1000000}}, NULL);
}

// Large headers earn more time, and macros that expand without end read nothing. Libclang does not
// tell what it includes until it is done, so the kernel is asked.
static void extend_or_give_up(int signal_number) {
  enum { FEWEST_BYTES = 1 << 16 };
  int earlier_errno = errno;
  long more = bytes_read() - bytes_paid_for;
  if (more < FEWEST_BYTES) {
    give_up(signal_number);
  }
  bytes_paid_for += more;
  allow_microseconds(more * PARSE_MICROSECONDS_PER_BYTE);
  errno = earlier_errno;
}

void guard_parser(void) {
  static char handler_stack[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, &earlier_stack);
  struct sigaction action = {.sa_handler = give_up, .sa_flags = SA_ONSTACK | SA_RESTART};
  sigaction(SIGSEGV, &action, &earlier_fault_action);
  action.sa_handler = extend_or_give_up;
  sigaction(SIGPROF, &action, &earlier_timer_action);
  bytes_paid_for = bytes_read();
  allow_microseconds(bytes_paid_for ? PARSE_MICROSECONDS : BLIND_PARSE_MICROSECONDS);
}

void unguard_parser(void) {
  allow_microseconds(0);
  sigaction(SIGPROF, &earlier_timer_action, NULL);
  sigaction(SIGSEGV, &earlier_fault_action, NULL);
  sigaltstack(&earlier_stack, NULL);
}
