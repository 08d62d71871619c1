"""What a checkpointed loop saves of its caller's memory, and what it cannot save."""

from project import Project


class State(Project):
    def test_an_optional_output_may_be_null(self):
        self.check(
            """double f(int n, double a, double *path) {
              #pragma gad checkpoint
              for (int t = 0; t < n; t++) { a *= 2; if (path) path[t] = a; }
              return a; }""",
            "double d_a = 0; CLOSE(f_grad(5, 1, NULL, &d_a, NULL), 32); CLOSE(d_a, 32);",
            "--fn f --wrt a --length path[n]",
        )

    def test_a_table_of_pointers_that_changes_after_the_loop(self):
        self.refused(
            """double f(int n, const double *x) {
              double a[2] = {x[0], x[1]}, b[2] = {x[2], x[3]}, *rows[2] = {a, b}, s = 0;
              for (int round = 0; round < n; round++) {
                #pragma gad checkpoint
                for (int t = 0; t < n; t++) s = sin(s + rows[t % 2][0]); // here
                double *swap = rows[0]; rows[0] = rows[1]; rows[1] = swap;
              }
              return s; }""",
            2140,
        )
