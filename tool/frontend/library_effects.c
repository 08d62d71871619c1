// What the C library's functions may do, for those that have no opcode.
#include <string.h>

#include "tool/frontend/program.h"

typedef struct {
  const char *header;
  Effects effects;
  const char *names;
} LibraryGroup;

// These are known by name, as old code declares them itself or not at all.
static const LibraryGroup groups[] = {
    {"<stdio.h>", EFFECTS_OUTPUT,
     "printf fprintf vprintf vfprintf dprintf puts fputs putchar putc fputc fflush perror"},
    {"<stdlib.h>", EFFECTS_OUTPUT, "exit _Exit quick_exit abort"},
    {"<assert.h>", EFFECTS_OUTPUT, "__assert_fail __assert_perror_fail __assert_rtn"},
    {"<wchar.h>", EFFECTS_OUTPUT, "wprintf fwprintf"},
    {"<setjmp.h>", EFFECTS_OUTPUT, "longjmp siglongjmp _longjmp"},
    {"<math.h>", EFFECTS_NONE, "ilogb ilogbf ilogbl roundeven roundevenf roundevenl"},
    {"<ctype.h>", EFFECTS_NONE, "isalnum isalpha isdigit islower isspace isupper tolower toupper"},
    {"<stdio.h>", EFFECTS_ARGUMENTS, "sprintf snprintf sscanf"},
    {"<stdlib.h>", EFFECTS_ARGUMENTS, "rand srand atoi atol atof strtod strtol getenv"},
    {"<string.h>", EFFECTS_ARGUMENTS, "strlen strcmp strncmp strcpy strncpy strchr memcmp"},
    {"<gad/diagnostics.h>", EFFECTS_OUTPUT, "gad_record gad_record_metric"},
    {"<gad/profile.h>", EFFECTS_OUTPUT, "gad_deltas_start gad_deltas_checkpoint"},
    {"<gad/observer.h>", EFFECTS_OUTPUT, "gad_phase_begin gad_phase_end"},
    // The compiler has these built in: any header will do to say that they need no declaration.
    {"<stdlib.h>", EFFECTS_OUTPUT, "__builtin_trap __builtin_abort __builtin_printf"},
    {"<stdlib.h>", EFFECTS_NONE,
     "__builtin_popcount __builtin_popcountl __builtin_popcountll __builtin_clz __builtin_clzl "
     "__builtin_clzll __builtin_ctz __builtin_ctzl __builtin_ctzll __builtin_ffs "
     "__builtin_parity __builtin_bswap16 __builtin_bswap32 __builtin_bswap64"},
};

static const char standard_headers[] =
    "<assert.h> <complex.h> <ctype.h> <errno.h> <fenv.h> <inttypes.h> <locale.h> <math.h> "
    "<stdio.h> <stdlib.h> <string.h> <strings.h> <time.h> <uchar.h> <wchar.h> <wctype.h> "
    "<unistd.h> <malloc.h> <fcntl.h> <sys/time.h> <sys/resource.h> <sys/stat.h>";

static bool takes_callback(const Function *function) {
  EACH (index, function->parameters) {
    const Type *type = type_canonical(function->parameters.items[index].declared);
    if (type->kind == TYPE_POINTER && type->element->kind == TYPE_FUNCTION) {
      return true;
    }
  }
  return false;
}

void classify_library_function(Function *function) {
  function->is_noreturn |=
      is_one_of(function->name, "exit _Exit quick_exit abort __assert_fail __assert_perror_fail "
                                "__assert_rtn __builtin_trap __builtin_abort");
  if (starts_with(function->name, "omp_get_") || starts_with(function->name, "omp_set_") ||
      !strcmp(function->name, "omp_in_parallel")) {
    function->effects = EFFECTS_OUTPUT;
  }
  for (size_t index = 0; !function->label && index < sizeof groups / sizeof *groups; index++) {
    if (is_one_of(function->name, groups[index].names)) {
      function->header = function->header ? function->header : groups[index].header;
      function->effects = groups[index].effects;
      return;
    }
  }
  if (function->header && is_one_of(function->header, standard_headers) &&
      !takes_callback(function)) {
    function->effects = EFFECTS_ARGUMENTS;
  }
}
