"""Checkpointing bounds memory, and leaves effects and the caller's memory as they would be."""

from workplace import Workplace

SETTINGS = ("", "-fdisable-analysis=all")

PROGRAM = """\
#include <math.h>
#include <stdio.h>
double relax(int n, int steps, double rate, double *u) {
#ifdef SNAPSHOTS
#pragma gad checkpoint SNAPSHOTS_HERE
#endif
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n; i++) u[i] += rate * sin(u[i - 1] - u[i]);
    if (t % 400 == 0) printf("step %d\\n", t);
  }
  return u[n - 1];
}
"""

MAIN = """\
#include <stdio.h>
#include <stdlib.h>
#include "a_grad.h"
static size_t taken;
void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size) { return taken += size, __real_malloc(size); }
int main(void) {
  static double u[500], d_u[500];
  double d_rate = 0;
  for (int i = 0; i < 500; i++) u[i] = i % 7 * 0.1;
  double value = relax_grad(500, 1000, 0.4, u, &d_rate, d_u);
  printf("%zu %.17g %.17g %.17g %.17g\\n", taken, value, d_rate, d_u[100], u[321]);
}
"""


class Checkpoints(Workplace):
    def outcome(self, clause, flags=""):
        """The lines printed, the bytes allocated, and the numbers."""
        self.write("a.c", PROGRAM.replace("SNAPSHOTS_HERE", clause or ""))
        self.write("main.c", MAIN)
        define = "" if clause is None else "-DSNAPSHOTS"
        self.gadc(f"a.c --length 'u[n]' {define} {flags}")
        self.call("gcc", "-O1", "main.c", "a_grad.c", "-Wl,--wrap=malloc", "-lm", "-o", "main")
        *lines, last = self.call("./main").stdout.splitlines()
        taken, *numbers = map(float, last.split())
        return lines, taken, numbers

    def test_it_changes_nothing_but_memory(self):
        lines, taped, numbers = self.outcome(None)
        self.assertEqual(lines, ["step 0", "step 400", "step 800"])
        for flags in SETTINGS:
            for clause, share in (("", 5), ("snapshots(4)", 20)):
                with self.subTest(clause=clause, flags=flags):
                    printed, taken, got = self.outcome(clause, flags)
                    self.assertEqual(printed, lines)
                    self.assert_close(got, numbers, 1e-12)
                    self.assertLess(taken, taped / share)

    def refusal(self, source):
        self.write("a.c", source)
        messages = {self.gadc(f"a.c {flags}", status=1).stderr for flags in SETTINGS}
        self.assertEqual(len(messages), 1)
        return messages.pop()

    def test_an_effect_that_would_repeat_is_refused(self):
        message = self.refusal(
            "#include <stdlib.h>\n"
            "double f(int n, double x) {\n"
            "#pragma gad checkpoint\n"
            "  for (int t = 0; t < n; t++)\n"
            "    x *= rand();\n"
            "  return x;\n"
            "}\n"
        )
        self.assertIn("a.c:4:3: error: this loop cannot be checkpointed", message)
        self.assertIn("a.c:5:10: note: this has an effect", message)

    def test_state_of_unknown_length_asks_for_it(self):
        message = self.refusal(
            "double f(int n, const int *at, double *u) {\n"
            "#pragma gad checkpoint\n"
            "  for (int t = 0; t < n; t++) u[at[t]] *= u[0];\n"
            "  return u[0];\n"
            "}\n"
        )
        self.assertIn("--length 'u[...]'", message)
