"""The user's rules in forward mode, in second derivatives and in matrices."""

from workplace import Workplace

# The rules make `cube` twice as steep as it is, so a result shows whether they were used.
SOURCE = """\
double cube(double x);
#ifdef BODY
double cube(double x) { return x * x * x; }
#endif
#ifdef PULLBACK
void cube_pullback(double x, double seed, double *d_x) { *d_x += STEEP * 3 * x * x * seed; }
#endif
#ifdef TANGENT
double cube_tangent(double x, double d_x, double *d_result) {
  *d_result = STEEP * 3 * x * x * d_x;
  return x * x * x;
}
#endif
double f(int m, int n, const double *x, double *y) {
  double sum = 0;
  for (int j = 0; j < n; j++) sum += cube(x[j]);
  for (int i = 0; i < m; i++) y[i] = (i + 1) * sum;
  return sum;
}
"""

# The array is overwritten after the call, so the rule needs the journal, as the sweeps do.
ARRAY_SOURCE = """\
static double product(int n, const double *v) {
  double all = 1;
  for (int i = 0; i < n; i++) all *= v[i];
  return all;
}
void product_pullback(int n, const double *v, double seed, double *d_v) {
  for (int i = 0; d_v && i < n; i++) d_v[i] += seed * product(n, v) / v[i];
}
double f(int n, double x[n]) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += x[i] = product(n, x) + 1;
  return sum;
}
"""


class Rules(Workplace):
    def check(self, flags, sizes="m=1,n=2", status=0):
        self.write("a.c", SOURCE)
        line = f"a.c --fn f --wrt x {flags} --check --at '{sizes},x={{2,3}}'"
        return self.gadc_json(line, status=status)

    def test_rules_stand_in_for_a_missing_body(self):
        self.write("cube.c", "double cube(double x) { return x * x * x; }\n")
        self.call("cc", "-c", "cube.c")
        modes = "--mode=tangent,hvp,jacobian,hessian"
        for setting in ("", "-fdisable-analysis=all"):
            flags = f"-DSTEEP=1 -DTANGENT -DPULLBACK {modes} --link cube.o {setting}"
            result = self.check(flags, "m=3,n=2")
            self.assertEqual(result["hessian"], [[12, 0], [0, 18]])
            self.assertEqual(result["jacobian"][2], [36, 81])

    def test_a_tangent_rule_replaces_a_body(self):
        self.assertTrue(self.check("-DBODY -DTANGENT -DSTEEP=1 --mode=tangent")["ok"])
        self.assertFalse(self.check("-DBODY -DTANGENT -DSTEEP=2 --mode=tangent", status=1)["ok"])

    def test_a_hessian_passes_through_a_pullback_rule(self):
        result = self.check("-DBODY -DPULLBACK -DSTEEP=2 --mode=hessian", status=1)
        self.assertEqual(result["hessian"], [[24, 0], [0, 36]])

    def test_the_sizes_do_not_decide_whether_a_rule_counts(self):
        for rule in ("PULLBACK", "TANGENT"):
            for rows in (1, 3):
                with self.subTest(rule=rule, rows=rows):
                    flags = f"-DBODY -D{rule} -DSTEEP=2 --mode=jacobian"
                    result = self.check(flags, f"m={rows},n=2", status=1)
                    self.assertEqual(result["jacobian"][0], [24, 54])

    def test_a_rule_sees_memory_as_it_was_in_every_sweep(self):
        self.write("a.c", ARRAY_SOURCE)
        line = "a.c --fn f --mode=hvp,jacobian,hessian --check --at n=3"
        result = self.gadc_json(line, env={"CC": "gcc -fsanitize=address"})
        self.assertEqual(result["verdict"], "agrees")

    def test_one_rule_stands_in_for_a_missing_body(self):
        self.write("cube.c", "double cube(double x) { return x * x * x; }\n")
        self.call("cc", "-c", "cube.c")
        for rule in ("PULLBACK", "TANGENT"):
            result = self.check(f"-DSTEEP=1 -D{rule} --mode=tangent,hessian --link cube.o")
            self.assertEqual(result["hessian"], [[12, 0], [0, 18]])
