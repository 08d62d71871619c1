// The shape of structured control flow, which the loop analysis relies on.
#include <string.h>

#include "test/frontend/fixture.h"

static Function *with_body(Fixture *fixture, const char *body) {
  return lowered(
      fixture,
      arena_format(&fixture->arena,
                   "double f(int n, double *x) { double s = 0; int i = 0;\n%s\nreturn s; }", body));
}

static bool has_flag(const Function *function) {
  EACH_NESTED (instruction, function->body) {
    if (instruction->opcode == OP_LOCAL && RESULT(instruction)->name &&
        !strcmp(RESULT(instruction)->name, "running")) {
      return true;
    }
  }
  return false;
}

static size_t depth_of(const Region *region) {
  size_t deepest = 0;
  EACH_INSTRUCTION (instruction, region) {
    EACH_REGION (nested, instruction) {
      size_t depth = 1 + depth_of(nested);
      deepest = depth > deepest ? depth : deepest;
    }
  }
  return deepest;
}

static void simple_jumps_need_no_flag(void **state) {
  assert_false(has_flag(with_body(*state, "for (; i < n; i++) { if (x[i] < 0) continue; s++; }")));
  assert_false(has_flag(with_body(*state, "while (i < n) { if (x[i] < 0) break; i++; }")));
  assert_false(has_flag(with_body(*state, "if (!n) return 1; if (n == 1) return 2; s = *x;")));
  assert_false(has_flag(with_body(*state, "if (n) goto done; s = *x; done:;")));
  assert_false(
      has_flag(with_body(*state, "switch (n) { case 0: s++; case 1: s++; break; default: s--; }")));
}

static void only_backward_jumps_add_loops(void **state) {
  Function *function = with_body(*state, "for (; i < n; i++) if (x[i] < 0) goto out; s = 1; out:;");
  assert_true(has_flag(function));
  assert_int_equal(count_opcode(function, OP_LOOP), 1);
  assert_int_equal(count_opcode(with_body(*state, "again: if (++i < n) goto again;"), OP_LOOP), 1);
}

static void loops_keep_their_places_and_locals(void **state) {
  const Instruction *loop =
      first_with(with_body(*state, "  for (; i < n;) { double t[2]; t[i++] = 0; }"), OP_LOOP);
  assert_int_equal(loop->location.line, 2);
  assert_int_equal(loop->location.column, 3);
  const Instruction *test = loop->regions[0]->last->previous;
  assert_int_equal(test->opcode, OP_IF);
  assert_int_equal(test->location.column, 10);
  assert_string_equal(RESULT(test->regions[0]->first)->name, "t");
}

static void thousands_of_jumps_stay_shallow(void **state) {
  Fixture *fixture = *state;
  const char *bodies[] = {
      repeated(fixture, "if (n == @) return x[@];\n", 3000),
      arena_format(&fixture->arena, "%s s = 1;",
                   repeated(fixture, "if (n == @) s = x[@]; else ", 300)),
      arena_format(&fixture->arena, "switch (n) { %s }",
                   repeated(fixture, "case @: s = x[@]; break;\n", 3000)),
      arena_format(&fixture->arena, "%s %s", repeated(fixture, "l@: s++;\n", 1000),
                   repeated(fixture, "if (s == @) goto l@;\n", 1000)),
  };
  for (size_t index = 0; index < sizeof bodies / sizeof *bodies; index++) {
    assert_in_range(depth_of(with_body(fixture, bodies[index])->body), 1, 40);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(simple_jumps_need_no_flag), TEST(only_backward_jumps_add_loops),
      TEST(loops_keep_their_places_and_locals), TEST(thousands_of_jumps_stay_shallow)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
