"""Functions of the size that other programs write."""

from project import HEADERS, Project
from workplace import CLANG

COUNT = 20000


class Sizes(Project):
    def matches_differences(self, body):
        """Only one direction, and no optimiser: the C compiler takes longer than gadc."""
        self.write("f.c", f"{HEADERS}double f(const double *x) {{\n{body}\n}}\n")
        self.write(
            "main.c",
            """#include <math.h>
            double f(const double *), f_grad(const double *, double *);
            int main(void) {
              double x[8], above[8], below[8], d_x[8] = {0}, slope = 0;
              for (int i = 0; i < 8; i++) {
                x[i] = 0.1 * (i + 1), above[i] = x[i] + 1e-6 * (i + 1);
                below[i] = 2 * x[i] - above[i];
              }
              f_grad(x, d_x);
              for (int i = 0; i < 8; i++) slope += d_x[i] * (i + 1);
              return !(fabs((f(above) - f(below)) / 2e-6 - slope) < 1e-6 * fabs(slope));
            }""",
        )
        self.gadc("f.c -o d.c")
        self.call(CLANG, "main.c", "f.c", "d.c", "-lm")
        self.call("./a.out")

    def test_many_statements(self):
        steps = "".join(f"s = 0.5 * s + x[{index % 8}] * cos(s);\n" for index in range(COUNT))
        self.matches_differences(f"double s = x[0];\n{steps}return s;")

    def test_a_sum_of_many_terms(self):
        terms = (f"{index}.5 * x[{index % 8}] * x[{index % 7}]" for index in range(COUNT))
        self.matches_differences("return " + "\n+ ".join(terms) + ";")

    def test_macros_that_expand_without_end_are_stopped(self):
        levels = "".join(f"#define M{n + 1}(x) {f'M{n}(' * 8}x{')' * 8}\n" for n in range(7))
        self.write("f.c", f"#define M0(x) (x)\n{levels}double f(double x) {{ return M7(x); }}\n")
        self.assertIn("GAD2003", self.gadc("f.c", status=1).stderr)

    def test_a_large_header_gets_the_time_that_it_needs(self):
        self.write("table.h", "".join(f"extern double entry{n};\n" for n in range(600000)))
        self.write("f.c", '#include "table.h"\ndouble f(double x) { return x * x; }\n')
        self.gadc("f.c -fsyntax-only")
