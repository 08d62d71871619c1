#include "tool/frontend/input_limits.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "tool/frontend/program.h"

typedef struct {
  size_t depth, operators, operator_run;
  size_t else_chains[MAXIMUM_BRACKET_DEPTH + 2]; // By depth.
  bool follows_else;
} Tally;

static Location location_at(const SourceFile *file, size_t offset) {
  Location location = {.file = file, .line = 1, .column = 1};
  for (size_t index = 0; index < offset; index++) {
    location.line += file->text[index] == '\n';
    location.column = file->text[index] == '\n' ? 1 : location.column + 1;
  }
  return location;
}

static void count_word(Tally *tally, const char *word, size_t length) {
  size_t *chain = &tally->else_chains[tally->depth];
  if (length == 2 && starts_with(word, "if")) {
    *chain = tally->follows_else ? *chain + 1 : 0;
  }
  tally->follows_else = length == 4 && starts_with(word, "else");
  tally->operator_run = 0;
}

static void count_punctuation(Tally *tally, char character) {
  if (strchr("([{", character)) {
    tally->depth++;
  } else if (strchr(")]}", character)) {
    tally->depth -= tally->depth > 0;
  }
  if (strchr(";,{}#", character)) {
    tally->operators = tally->operator_run = 0;
  } else if (strchr("+-*/%&|^!~<>=?", character)) {
    tally->operators++;
    tally->operator_run++;
  }
}

static const char *broken_limit(const Tally *tally, int *limit) {
  if (tally->depth > MAXIMUM_BRACKET_DEPTH) {
    *limit = MAXIMUM_BRACKET_DEPTH;
    return "nested brackets";
  }
  if (tally->operators > MAXIMUM_OPERATORS) {
    *limit = MAXIMUM_OPERATORS;
    return "operators in one expression";
  }
  if (tally->operator_run > MAXIMUM_OPERATOR_RUN) {
    *limit = MAXIMUM_OPERATOR_RUN;
    return "operators in a row";
  }
  *limit = MAXIMUM_ELSE_CHAIN;
  return tally->else_chains[tally->depth] > MAXIMUM_ELSE_CHAIN ? "'else if' in one chain" : NULL;
}

static bool check_nesting(const SourceFile *file, Diagnostics *diagnostics) {
  Tally tally = {0};
  for (const char *text = file->text, *end; *text; text = end) {
    end = past_token(text);
    if (is_identifier_character(*text)) {
      count_word(&tally, text, (size_t)(end - text));
    } else if (end == text + 1) {
      count_punctuation(&tally, *text);
    }
    int limit;
    const char *what = broken_limit(&tally, &limit);
    if (what) {
      Location location = location_at(file, (size_t)(text - file->text));
      report_error(diagnostics, ERROR_LIMIT, location, "more than %d %s", limit, what);
      report_note(diagnostics, (Location){0}, "split this into several statements or functions");
      return false;
    }
  }
  return true;
}

bool check_input_limits(const SourceFile *file, Diagnostics *diagnostics) {
  if (file->size > MAXIMUM_FILE_SIZE) {
    report_error(diagnostics, ERROR_LIMIT, (Location){0},
                 "'%s' is larger than %d MiB; move its data to a file that gadc is not given",
                 file->path, MAXIMUM_FILE_SIZE >> 20);
    return false;
  }
  if (memchr(file->text, '\0', file->size)) {
    report_error(diagnostics, ERROR_UNREADABLE, (Location){0},
                 "'%s' is binary or UTF-16, not C source; give gadc a .c file in UTF-8",
                 file->path);
    return false;
  }
  if (strspn(file->text, " \t\r\n") == file->size) {
    report_error(diagnostics, ERROR_UNREADABLE, (Location){0},
                 "'%s' is empty; give gadc the file that defines the function", file->path);
    return false;
  }
  return check_nesting(file, diagnostics);
}

// Signal handlers belong to the process, so this state has to as well.
static struct sigaction earlier_fault_action, earlier_timer_action;
static stack_t earlier_stack;
static long bytes_paid_for;

static void give_up(int signal_number) {
  (void)signal_number;
  static const char message[] =
      "gadc: error: the input is too large or too deep to parse; split up its "
      "largest statement or macro (GAD2003)\n";
  (void)!write(STDERR_FILENO, message, sizeof message - 1);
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
