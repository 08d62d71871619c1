"""What a derivative saves: a few copies of a matrix to factorise it, and no more for a test."""

from workplace import ROOT, Workplace

CASE = ROOT / "test/cases/tuned/factorisations_in_place.c"
LARGER_MATRIX_BYTES = 150 * 150 * 8

MAIN = """\
#include <stdio.h>
#include <stdlib.h>
double f_grad(int n, const double *x, double *d_x);
static size_t taken;
void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size) { return taken += size, __real_malloc(size); }
int main(void) {
  double x[30], d_x[30] = {0};
  for (int i = 0; i < 30; i++) x[i] = 0.1 * i;
  f_grad(30, x, d_x);
  printf("%zu\\n", taken);
}
"""


class Tapes(Workplace):
    def matrices_taken(self, flags):
        self.write("main.c", MAIN)
        self.gadc(f"'{CASE}' --fn f -o a.c {flags}")
        self.call("gcc", "main.c", "a.c", "-Wl,--wrap=malloc", "-lm", "-o", "main")
        return int(self.call("./main").stdout) / LARGER_MATRIX_BYTES

    def test_finished_rows_are_not_saved(self):
        self.assertLess(self.matrices_taken(""), 30)
        self.assertGreater(self.matrices_taken("-fdisable-analysis=tbr"), 150)

    def test_a_test_of_malloc_costs_no_fusion(self):
        reports = []
        for test in ("", "if (!a) return NAN;"):
            self.write(
                "f.c",
                f"""#include <math.h>
                #include <stdlib.h>
                double f(int n, const double *x) {{
                  double s = 0, *a = malloc(n * sizeof *a); {test}
                  for (int i = 0; i < n; i++) a[i] = exp(x[i]);
                  for (int i = 1; i < n; i++) s += a[i] * a[i - 1];
                  free(a); return s; }}""",
            )
            errors = self.gadc("f.c -fsyntax-only -Rgad-analysis=loop").stderr
            reports.append(errors.splitlines()[-1])
        self.assertEqual(reports, ["gadc: f_grad: 2 loops examined, 1 fused, 2 in SIMD lanes"] * 2)
