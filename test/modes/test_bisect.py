"""--check and --bisect find a wrong decision in each higher mode."""

import json
import shlex

from workplace import BUILD, Workplace

PROGRAM = """\
#include <math.h>
double fit(int m, const double *p, const double *t, double *r) {
  double sum = 0;
  for (int i = 0; i < m; i++) {
    double rate = p[1] * t[i];
    r[i] = p[0] * exp(rate);
    sum += r[i] * r[i];
  }
  return sum;
}
"""


class Bisect(Workplace):
    def faulty(self, fault, flags, status):
        self.write("a.c", PROGRAM)
        words = shlex.split(f"a.c --wrt p --at m=5 --json {flags}")
        done = self.call(BUILD / "gadc_faulty", *words, status=status, env={"GADC_FAULT": fault})
        return json.loads(done.stdout)

    def test_each_mode_is_traced_to_its_line(self):
        for mode in ("tangent", "hvp", "jacobian", "hessian"):
            with self.subTest(mode):
                self.assertFalse(self.faulty("activity:5", f"--mode={mode} --check", 1)["ok"])
                result = self.faulty("activity:5", f"--mode={mode} --bisect", 1)
                self.assertEqual((result["analysis"], result["line"]), ("activity", 5))

    def test_sound_modes_pass(self):
        self.assertTrue(self.faulty("", "--mode=tangent,hvp,jacobian,hessian --bisect", 0)["ok"])
