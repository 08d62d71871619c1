"""Custom rules, and the pragmas."""

from project import Project

CUBE = "double cube(double u) { return u * u * u; }\n"
CUBE_RULE = """double cube(double u);
void cube_pullback(double u, double seed, double *d_u) { if (d_u) *d_u += 3 * u * u * seed; }
"""
DOT = """double dot(int n, const double *a, const double *b) {
  double s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }
"""
DOT_RULE = """double dot(int n, const double *a, const double *b);
void dot_pullback(int n, const double *a, const double *b, double seed, double *d_a, double *d_b) {
  for (int i = 0; i < n; i++) { if (d_a) d_a[i] += seed * b[i]; if (d_b) d_b[i] += seed * a[i]; }
}
"""
SQUARE = "void square(int n, double *y) { for (int i = 0; i < n; i++) y[i] *= y[i]; }\n"
WRITES = "#ifdef __GADC__\n#pragma gad writes(y[n])\n#endif\n"
SQUARE_RULE = """void square(int n, double *y);
void square_pullback(int n, double *y, double *d_y) {
  for (int i = 0; d_y && i < n; i++) d_y[i] *= 2 * y[i]; }
"""


def f(body):
    return f"double f(int n, const double *x) {{ double s = 0; {body} return s; }}\n"


COPY = "double y[n]; memcpy(y, x, sizeof y);"
SUM = "for (int i = 0; i < n; i++) s += sin(y[i]);"


class Rules(Project):
    def test_a_rule_replaces_the_derivative_of_a_body(self):
        self.check(
            """double step(double u) { return floor(u); }
            double step_pullback(double u, double seed, double *d_u) { *d_u += seed;
              return step(u); }
            double f(double a) { return 3 * step(a); }""",
            "double d_a = 0; CLOSE(f_grad(2.5, &d_a), 6); CLOSE(d_a, 3);",
        )

    def test_a_rule_with_no_body_in_a_fused_loop(self):
        self.differences(CUBE_RULE + f("for (int i = 0; i < n; i++) s += cube(x[i]);"), unseen=CUBE)

    def test_a_rule_in_a_sequential_loop(self):
        self.differences(CUBE_RULE + f("while (n--) s = sin(cube(s + x[n]));"), unseen=CUBE)

    def test_a_rule_that_has_no_body_either(self):
        self.differences(
            "double cube(double); void cube_pullback(double, double, double *);"
            + f("s = cube(x[0] * x[1]);"),
            unseen=CUBE + CUBE_RULE,
        )

    def test_a_rule_for_a_library_function(self):
        self.check(
            """void floor_pullback(double u, double seed, double *d_u) { (void)u; *d_u += seed; }
            double f(double a) { return 3 * floor(a); }""",
            "double d_a = 0; CLOSE(f_grad(2.5, &d_a), 6); CLOSE(d_a, 3);",
        )

    def test_a_rule_through_a_function_pointer(self):
        body = "double (*g)(double) = n > 3 ? cube : sin; s = g(x[0]);"
        self.differences(CUBE_RULE + f(body), unseen=CUBE)

    def test_a_function_pointer_that_may_overwrite_what_a_rule_reads(self):
        targets = """static void halve(double *y) { y[1] /= 2; }
        static void keep(double *y) { (void)y; }
        double f(int n, double *y) { double s = dot(n, y, y);
          (n > 1 ? halve : keep)(y); return s; }"""
        self.check(
            DOT_RULE + targets,
            """double y[] = {1, 4}, d_y[] = {0, 1}; CLOSE(f_grad(2, y, d_y), 17);
            HOLDS(y, 1, 2); HOLDS(d_y, 2, 8.5);""",
            "--fn f",
            unseen=DOT,
        )

    def test_constant_data_gets_a_null_adjoint(self):
        self.check(
            """double g(double a, double b, const double *c);
            void g_pullback(double a, double b, const double *c, double seed, double *d_a,
                            double *d_b, double *d_c) {
              (void)a; if (d_b || d_c) abort(); *d_a += seed * b * *c; }
            double f(double a, double b, const double *c) { return g(a, 2 * b, c); }""",
            "double c = 5, d_a = 0; f_grad(1, 3, &c, &d_a); CLOSE(d_a, 30);",
            "--fn f --wrt a",
            unseen="double g(double a, double b, const double *c) { return a * b * *c; }",
        )

    def test_one_array_as_both_arguments(self):
        self.differences(DOT_RULE + f("s = sqrt(dot(n, x, x));"), unseen=DOT)

    def test_memory_overwritten_after_the_call(self):
        body = f"{COPY} s = dot(n, y, x); for (int i = 0; i < n; i++) y[i] *= s; {SUM}"
        self.differences(DOT_RULE + f(body), unseen=DOT)

    def test_constant_memory_overwritten_after_the_call(self):
        body = """double c[2]; for (int i = 0; i + 1 < n; i++) {
          c[0] = i; c[1] = 1; s += dot(2, c, x + i); }"""
        self.differences(DOT_RULE + f(body), unseen=DOT)

    def test_memory_freed_after_the_call(self):
        body = """for (int k = 1; k < 4; k++) { double *y = malloc(n * sizeof *y);
          for (int i = 0; i < n; i++) y[i] = sin(k * x[i]);
          s = sin(s + dot(n, y, y)); free(y); }"""
        self.differences(DOT_RULE + f(body), unseen=DOT)

    def test_memory_reallocated_after_the_call(self):
        body = """double *y = NULL; for (int k = 1; k < 6; k++) { y = realloc(y, k * sizeof *y);
          y[k - 1] = x[k] + s; s = sin(dot(k, y, y)); } free(y);"""
        self.differences(DOT_RULE + f(body), unseen=DOT)

    def test_a_local_of_a_function_that_has_returned(self):
        helper = """__attribute__((noinline)) static double g(double u, double v) {
          double y[2] = {u, v * u}; return dot(2, y, y); }"""
        body = "for (int i = 0; i < n; i++) s = sin(g(x[i], s));"
        self.differences(DOT_RULE + helper + f(body), unseen=DOT)

    def test_rows_in_a_fused_loop(self):
        body = "for (int i = 0; i + 3 < n; i++) s += tanh(dot(3, x + i, x));"
        self.differences(DOT_RULE + f(body), unseen=DOT)

    def test_in_place_with_a_body(self):
        self.differences(SQUARE + SQUARE_RULE + f(f"{COPY} square(n, y); square(n, y); {SUM}"))

    def test_in_place_with_no_body(self):
        body = f"{COPY} for (int k = 0; k < 3; k++) {{ square(n - k, y + k); {SUM} }}"
        self.differences(WRITES + SQUARE_RULE + f(body), unseen=SQUARE)

    def test_in_place_on_the_callers_memory(self):
        self.check(
            WRITES
            + SQUARE_RULE
            + "void f(double *y) { square(2, y); y[1] *= y[0]; square(2, y); }",
            """double y[] = {1, 2}, d_y[] = {0, 1}; f_grad(y, d_y);
            HOLDS(y, 1, 16); HOLDS(d_y, 64, 32);""",
            "--fn f",
            unseen=SQUARE,
        )

    def test_a_rule_that_runs_the_function_again(self):
        rule = """void square(int n, double *y);
        void square_pullback(int n, double *y, double *d_y) {
          for (int i = 0; d_y && i < n; i++) d_y[i] *= 2 * y[i];
          square(n, y); }
        """
        body = f"{COPY} s = y[0] * y[1]; square(n, y); square(n, y); {SUM}"
        self.differences(WRITES + rule + f(body), unseen=SQUARE)

    def test_a_rule_that_overwrites_active_data_with_constants(self):
        source = """void reset(double *y, double to) { *y = to; }
        void reset_pullback(double *y, double to, double *d_y, double *d_to) {
          (void)y, (void)to; if (d_y && d_to) *d_to += *d_y; if (d_y) *d_y = 0; }"""
        self.differences(source + f(f"{COPY} reset(y + 2, 1); reset(y, x[5]); {SUM}"))

    def test_structs_by_value_and_as_the_result(self):
        source = """struct v { double a, b; };
        struct v mix(struct v p) { p.a *= p.b; return p; }
        void mix_pullback(struct v p, struct v seed, struct v *d_p) {
          d_p->a += seed.a * p.b; d_p->b += seed.a * p.a + seed.b; }"""
        body = """struct v p = {x[0], x[1]};
          for (int i = 0; i < 3; i++) { p = mix(p); p.b += x[i]; } s = p.a * p.b;"""
        self.differences(source + f(body))

    def test_a_struct_of_pointers_changed_after_the_call(self):
        source = """struct view { const double *at; };
        double peek(const struct view *v) { return *v->at * *v->at; }
        void peek_pullback(const struct view *v, double seed, struct view *d_v) {
          *(double *)d_v->at += 2 * *v->at * seed; }"""
        self.differences(source + f("struct view v = {x}; for (; n--; v.at++) s += peek(&v);"))

    def test_a_global_changed_after_the_call(self):
        source = """double gain; double amplify(double u) { return gain * u; }
        void amplify_pullback(double u, double seed, double *d_u) { (void)u;
              *d_u += gain * seed; }"""
        self.differences(source + f("gain = 2; s = amplify(x[0]); gain = 3; s *= amplify(x[1]);"))

    def test_a_global_that_the_function_with_the_rule_changes(self):
        source = """int calls; double counted(double u) { calls++; return 2 * u; }
        void counted_pullback(double u, double seed, double *d_u) { (void)u; *d_u += 2 * seed; }"""
        self.differences(source + f("calls = 1; s = counted(x[0]); s *= calls;"))

    def test_a_global_in_which_the_function_leaves_a_value_for_its_rule(self):
        source = """double last; double grow(double u) { return last = exp(u); }
        void grow_pullback(double u, double seed, double *d_u) { (void)u; *d_u += last * seed; }"""
        self.differences(source + f("for (int i = 0; i < n; i++) s = s / 2 + grow(x[i]);"))
        self.differences(source + f("s = grow(x[0]); last = 0;"))

    def test_a_rule_that_keeps_its_own_stack(self):
        source = """double kept[9]; int top; double grow(double u) {
          return kept[top++ % 9] = exp(u); }
        void grow_pullback(double u, double seed, double *d_u) { (void)u;
              *d_u += kept[--top % 9] * seed; }"""
        self.differences(source + f("s = grow(x[0]); s *= grow(x[1]);"))

    def test_a_global_that_another_function_with_a_rule_changes(self):
        source = """int gain; double amplify(double u) { return gain * u; }
        void amplify_pullback(double u, double seed, double *d_u) { (void)u; *d_u += gain * seed; }
        double turn(double u, int to) { gain = to; return u; }
        void turn_pullback(double u, int to, double seed, double *d_u) { (void)u, (void)to;
              *d_u += seed; }"""
        self.differences(source + f("s = amplify(turn(x[0], 2)); s *= amplify(turn(x[1], 3));"))

    def test_a_rule_cannot_see_both_sides_of_its_call(self):
        source = """double last; void grow(double *u) { *u = last = exp(*u); }
        void grow_pullback(double *u, double *d_u) { (void)u; *d_u *= last; }
        double f(double a) { grow(&a); return a; } // here"""
        self.assertIn("compute that value again", self.refused(source, 2108))

    def test_a_tangent_rule(self):
        self.check(
            """double cube(double u);
            double cube_tangent(double u, double d_u, double *d_result) {
              *d_result = 3 * u * u * d_u; return cube(u); }
            double f(double a) { return cube(2 * a); }""",
            "double slope; CLOSE(f_tangent(1, 0.5, &slope), 8); CLOSE(slope, 12);",
            "--fn f --mode=tangent",
            unseen=CUBE,
        )


class Pragmas(Project):
    def test_gradient_chooses_the_function_and_its_inputs(self):
        self.check(
            """double other(double a) { return a; }
            #pragma gad gradient wrt(b)
            static double f(double a, double b) { return a * b * b; }""",
            "double d_b = 0; f_grad(2, 3, &d_b); CLOSE(d_b, 12);",
        )
        self.assertNotIn("other_grad", self.read("d.h"))

    def test_constant_cuts_the_derivative_of_a_body(self):
        self.check(
            "#pragma gad constant\nstatic double frozen(double u) { return u * u; }\n"
            "double f(double a) { return a * frozen(a); }",
            "double d_a = 0; CLOSE(f_grad(3, &d_a), 27); CLOSE(d_a, 9);",
        )

    def test_constant_accepts_a_function_with_no_body(self):
        self.check(
            "#pragma gad constant\ndouble cube(double);\n"
            "double f(double a) { return a * cube(a); }",
            "double d_a = 0; CLOSE(f_grad(2, &d_a), 16); CLOSE(d_a, 8);",
            unseen=CUBE,
        )

    def test_writes_gives_a_constant_function_a_buffer(self):
        source = f"#pragma gad constant\n{WRITES}void square(int n, double *y);\n"
        body = """double c[2] = {1.1, 0.9};
          for (int i = 0; i < 3; i++) { s += c[0] * x[i]; square(2, c); }"""
        self.differences(source + f(body), unseen=SQUARE)

    def test_disable_in_a_helper_keeps_the_gradient(self):
        helper = """#pragma gad disable(tbr, activity, useful, loop)
        static double g(int n, const double *x) {
          double s = 0; for (int i = 0; i < n; i++) s += x[i] * x[i] * i; return s; }
        """
        self.differences(helper + f("for (int i = 0; i < n; i++) s += sin(0.1 * g(i, x));"))

    def test_disable_and_enable_override_the_flags(self):
        loop = f("for (int i = 0; i < n; i++) s += sin(x[i]);")
        self.write("off.c", f"#include <math.h>\n#pragma gad disable(loop)\n{loop}")
        self.write("on.c", f"#include <math.h>\n#pragma gad enable(loop)\n{loop}")
        self.assertNotIn("Fused", self.gadc("off.c -o -").stdout)
        self.assertIn("Fused", self.gadc("on.c -fdisable-analysis=loop -o -").stdout)
