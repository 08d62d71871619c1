// Writes source files into a temporary folder, and lowers them.
#ifndef GADC_TEST_FRONTEND_FIXTURE_H
#define GADC_TEST_FRONTEND_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tool/frontend/frontend.h"

typedef struct {
  Arena arena;
  const char *folder; // Also the current one.
  FrontendOptions options;
  Module *module;
  Frontend *frontend;
  const char *messages;
} Fixture;

int fixture_start(void **state);
int fixture_end(void **state);
#define TEST(name) cmocka_unit_test_setup_teardown(name, fixture_start, fixture_end)

void write_file(const char *name, const char *text);
// Lowers `f` from `text` as f.c, with the files in `options`. Null if it is refused.
Function *try_lowering(Fixture *fixture, const char *text);
// The same, but it must succeed with valid IR.
Function *lowered(Fixture *fixture, const char *text);
void assert_refused(Fixture *fixture, const char *text, const char *message);
void assert_reported(const Fixture *fixture, const char *message);

Function *reached(Fixture *fixture, Function *root, const char *name);
size_t count_opcode(const Function *function, Opcode opcode);
Instruction *first_with(const Function *function, Opcode opcode);
// `pattern` written `count` times, with each @ replaced by the number of the repeat.
const char *repeated(Fixture *fixture, const char *pattern, int count);

#endif
