"""Arguments that overlap where no formula gives their lengths. Each call is right, or fails."""

from project import Project

PRELUDE = """
#define FAILS(call) do { errno = 0; CHECK(isnan(call)); CHECK(errno == EINVAL); } while (0)
double a[32], d[32] = {0}; fill(a, 32, 0.2);
int from[] = {0, 1, 2, 3}; (void)from;
"""


class Overlap(Project):
    def arrays(self, body, flags="", helpers="", **options):
        """`body` reads four elements of x and writes four of y, if n is 4."""
        source = f"""{helpers}
        double f(int n, const double *x, const int *from, double *y) {{
          double sum = 0; (void)from; {body} return sum; }}"""
        main = """
        double plain = f(4, a, from, a + 4);
        CLOSE(f_grad(4, a, from, a + 4, d, d + 4), plain);
        CLOSE(f_grad(4, a + 4, from, a, d + 4, d), f(4, a + 4, from, a));
        fill(a, 32, 0.2); FAILS(f_grad(4, a, from, a + 1, d, d + 1));
        fill(a, 32, 0.2); FAILS(f_grad(4, a, from, a + 3, d, d + 16));
        fill(a, 32, 0.2); FAILS(f_grad(4, a + 3, from, a, d, d + 16));
        fill(a, 32, 0.2); FAILS(f_grad(4, a, from, a + 16, a + 3, d));
        fill(a, 32, 0.2); FAILS(f_grad(4, a, from, a + 16, d, d + 3));"""
        return self.check(source, PRELUDE + main, f"--fn f {flags}", **options)

    def test_an_index_array(self):
        done = self.arrays("for (int i = 0; i < n; i++) sum += y[i] = x[from[i]] * x[from[i]];")
        self.assertIn("f_grad: x overlaps other data of the call", done.stderr)

    def test_index_arrays_on_both_sides(self):
        self.arrays("for (int i = 0; i < n; i++) sum += y[from[i]] = sin(x[from[i]]);")

    def test_a_guard_at_the_end_of_a_stencil(self):
        self.arrays("for (int i = 0; i < n; i++) if (i + 1 < n) y[i] = x[i + 1]; else y[i] = *x;")

    def test_a_branch_on_the_data(self):
        self.arrays("for (int i = 0; i < 9; i++) if (exp(*x + i - *x) < 25) sum += y[i] = x[i];")

    def test_a_triangle(self):
        self.arrays(
            """for (int i = 0; i <= n; i++) for (int j = i + 1; j <= n; j++)
                 if (n > 1) sum += y[i] = x[j - 1] * x[i];"""
        )

    def test_pointers_that_walk(self):
        self.arrays("for (double t = 0; t < n; t++) sum += *y++ = sin(*x++);")

    def test_subscripts_that_the_function_computes_from_floats(self):
        self.arrays(
            """double at[4]; for (int i = 0; i < n; i++) at[i] = i + 0.1 * sin(x[0]);
            for (int i = 0; i < n; i++) sum += y[lround(at[i])] = x[lround(at[i])];"""
        )

    def test_subscripts_from_a_function_with_no_body(self):
        self.arrays(
            "for (int i = 0; i < n; i++) { int k = same(i); sum += y[k] = x[k] * x[k]; }",
            helpers="#pragma gad constant\nint same(int);",
            unseen="int same(int k) { return k; }",
        )

    def test_recursion(self):
        self.arrays(
            "sum = walk(n, x, y);",
            helpers="""static double walk(int n, const double *x, double *y) {
              return n ? (*y = *x * *x) + walk(n - 1, x + 1, y + 1) : 0; }""",
        )

    def test_a_copy(self):
        self.arrays("if (n > 1) memcpy(y, x, n * sizeof *x); sum = y[1];")

    def test_buffers_that_swap(self):
        self.check(
            """double f(int n, int steps, double *u, double *v) {
              while (steps--) {
                for (int i = 0; i < n; i++) v[i] = sin(u[i]);
                double *held = u; u = v; v = held;
              }
              return u[0]; }""",
            PRELUDE
            + """double expected = sin(sin(a[0])); CLOSE(f_grad(4, 2, a, a + 4, d, d + 4), expected);
            FAILS(f_grad(4, 2, a, a + 3, d, d + 3)); FAILS(f_grad(4, 2, a + 3, a, d + 3, d));""",
        )

    def test_ghost_cells_below_the_pointer(self):
        self.check(
            """double f(int n, const double *x, double *y) {
              for (int i = 0; i < n; i++) y[i] = x[i - 2] * x[i]; return y[0]; }""",
            PRELUDE
            + """CLOSE(f_grad(4, a + 6, a, d + 6, d), a[4] * a[6]);
            FAILS(f_grad(4, a + 5, a, d + 5, d));""",
        )

    def test_the_members_of_another_parameter(self):
        self.check(
            """struct model { int n; const double *w; };
            double f(const struct model *m, double *y) {
              for (int i = 0; i < m->n; i++) y[i] = m->w[i] * m->w[i]; return y[0]; }""",
            PRELUDE
            + """struct model m = {4, a + 4}, d_m = {0, d};
            CLOSE(f_grad(&m, a, &d_m, d + 8), a[4] * a[4]);
            CLOSE(f_grad(&m, a + 8, &d_m, d + 8), a[4] * a[4]);
            FAILS(f_grad(&m, a + 1, &d_m, d + 8)); FAILS(f_grad(&m, a + 4, &d_m, d + 8));
            FAILS(f_grad(&m, a + 7, &d_m, d + 8));""",
        )

    def test_the_rows_of_a_table(self):
        self.check(
            """double f(int n, double *const *row, double *y) {
              for (int i = 0; i < n; i++) y[i] = row[i][0] * row[i][1]; return y[1]; }""",
            PRELUDE
            + """double *row[] = {a + 4, a}, *d_row[] = {d + 4, d};
            CLOSE(f_grad(2, row, a + 2, d_row, d + 2), a[0] * a[1]);
            FAILS(f_grad(2, row, a, d_row, d + 2));""",
        )

    def test_an_argument_that_is_a_global_which_the_function_writes(self):
        self.check(
            """double work[8];
            double f(int n, const double *x) {
              for (int i = 0; i < n; i++) work[i] = 2 * x[n - 1 - i]; return work[n - 1]; }""",
            PRELUDE
            + """CLOSE(f_grad(4, work + 4, d), 0); HOLDS(d, 2, 0);
            FAILS(f_grad(4, work, d)); FAILS(f_grad(4, work + 3, d));""",
        )

    def test_such_a_global_in_a_function_that_is_not_inlined(self):
        self.check(
            """double work[8];
            static void put(int n, const double *x) { if (n) work[n - 1] = 2 * *x, put(n - 1, x + 1); }
            double f(int n, const double *x) { put(n, x); return work[n - 1]; }""",
            PRELUDE
            + "CLOSE(f_grad(4, work + 4, d), 0); HOLDS(d, 2, 0); FAILS(f_grad(4, work + 3, d));",
        )

    def test_arrays_between_the_members_of_a_struct_do_not_overlap_it(self):
        self.check(
            """struct { double gain, x[2], d_x[2], energy; } s = {2, {3, 5}, {0}, 0};
            double f(const double *x) { return s.energy = s.gain * x[0] * x[1]; }""",
            PRELUDE
            + """CLOSE(f_grad(s.x, s.d_x), 30); HOLDS(s.d_x, 10, 6);
            FAILS(f_grad(s.d_x + 1, d));""",
        )

    def test_may_alias_takes_derivatives_that_overlap_alike(self):
        self.check(
            """double f(int n, const double *x, const int *from, double *y) {
              double sum = 0;
              for (int i = 0; i < n; i++) sum += y[from[i]] = x[from[i]] * x[from[i]];
              return sum; }""",
            PRELUDE
            + """a[0] = 1; CLOSE(f_grad(3, a, from, a + 1, d, d + 1), 3); CLOSE(d[0], 14);
            FAILS(f_grad(3, a, from, a + 1, d, d + 16));
            FAILS(f_grad(3, a, from, a + 16, d, d + 1));""",
            "-fmay-alias",
        )

    def test_every_mode_checks(self):
        self.check(
            """double f(int n, const double *x, const int *from, double *y) {
              for (int i = 0; i < n; i++) y[i] = x[from[i]] * x[from[i]]; return y[2]; }""",
            PRELUDE
            + """double v[8] = {1}, w[32] = {0}, slope;
            FAILS(f_tangent(4, a, from, a + 1, v, v + 4, &slope));
            FAILS(f_pullback(4, a, from, a + 1, 1, d, d + 4));
            FAILS(f_hvp(4, a, from, a + 1, v, v + 4, d, d + 4, w, w + 4));
            CLOSE(f_hvp(4, a, from, a + 4, v, v + 4, d, d + 4, w, w + 4), a[2] * a[2]);""",
            "--mode=tangent,pullback,hvp",
        )
