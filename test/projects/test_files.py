"""Programs of several files, old styles of C, and files as people save them."""

import json

from project import HERE, Project

PRODUCT = "double f(double a, double b) {\n\treturn a * b; /* note */\n}\n"
PRODUCT_MAIN = """#include "checks.h"
double f_grad(double, double, double *, double *);
int main(void) { double d[2] = {0}; CLOSE(f_grad(2, 3, d, d + 1), 6); HOLDS(d, 3, 2); }
"""


class Programs(Project):
    def test_a_body_in_another_file(self):
        self.write("g.c", "double g(double u) { return u * u; }")
        source = "double g(double); double f(int n, const double *x) { return g(x[n - 1] * x[0]); }"
        self.differences(source, files=["g.c"])

    def test_statics_of_one_name_in_two_files(self):
        helper = "static const double k[] = {{{0}, 1}};\n__attribute__((noinline)) static double "
        helper += "h(double u) {{ return k[u > 9] * u * {1}; }}\n"
        self.write("g.c", helper.format(2, "u") + "double g(double u) { return h(u); }")
        source = (
            "double g(double); double f(int n, const double *x) { return h(x[1]) * g(x[n / 2]); }"
        )
        self.differences(helper.format(5, "3") + source, files=["g.c"])

    def test_a_struct_and_a_global_shared_by_two_files(self):
        self.write("s.h", "struct s { double a, *p; }; extern double total; void g(struct s *);")
        self.write(
            "g.c", '#include "s.h"\ndouble total; void g(struct s *s) { total += s->a * *s->p; }'
        )
        source = """#include "s.h"
        double f(int n, const double *x) { total = 0;
          for (int i = 1; i < n; i++) { double u = x[i - 1]; g(&(struct s){x[i], &u}); }
          return sin(total); }"""
        self.differences(source, files=["g.c"])

    def test_a_rule_in_another_file(self):
        self.write("rule.c", "void g_pullback(double u, double s, double *d) { *d += 2 * u * s; }")
        self.differences(
            "double g(double); double f(int n, const double *x) { return g(x[n - 1]); }",
            files=["rule.c"],
            unseen="double g(double u) { return u * u; }",
        )

    def test_flags_from_a_compilation_database(self):
        self.write("include/gain.h", "#define GAIN (BASE + 1)\n")
        command = "cc -I../include -DBASE=2 -c ../f.c"
        entry = {"directory": str(self.folder / "build"), "file": "../f.c", "command": command}
        self.write("build/compile_commands.json", json.dumps([entry]))
        self.check(
            '#include "gain.h"\ndouble f(double a) { return GAIN * a; }',
            "double d_a = 0; f_grad(1, &d_a); CLOSE(d_a, 3);",
            "-p build",
            cc=["-Iinclude", "-DBASE=2"],
        )

    def test_old_style_definitions(self):
        self.differences(
            """static double g(u, k) float u; short k; { return u * k; }
            double h();
            double f(n, x) int n; const double *x; { return h(x[0], n) * g(0.5, 3); }
            double h(u, k) double u; { return k * u * u; }""",
            "-std=gnu89",
        )

    def test_translated_fortran(self):
        self.check(
            """typedef long integer; typedef double doublereal;
            int f_(integer *n, doublereal *x, doublereal *r) {
              integer i__1; doublereal d__1; static integer i__; static doublereal t;
              --x; t = 0.; i__1 = *n;
              for (i__ = 1; i__ <= i__1; ++i__) {
                if (x[i__] < 0.) goto L10;
                d__1 = x[i__]; t += d__1 * d__1;
            L10: ; }
              *r = t * t; return 0; }""",
            """long n = 3; double x[] = {0, 1, -2, 3}, d_x[4] = {0}, r, d_r;
            EACH (round, 2) { d_r = 1; f__grad(&n, x + 1, &r, d_x + 1, &d_r); }
            CLOSE(r, 100); HOLDS(d_x, 0, 80, 0, 240);""",
            "--fn f_ --embed",
        )

    def test_embed_shares_static_state_with_the_source(self):
        self.check(
            """static double gain = 1, last; void set(double g) { gain = g; }
            double f(double a) { double s = gain * a * a + last; last = a; return s; }""",
            """double d_a = 0; set(3); CLOSE(f(1), 3); CLOSE(f_grad(2, &d_a), 13);
            CLOSE(d_a, 12); CLOSE(f(0), 2);""",
            "--fn f --embed",
        )

    def test_static_state_needs_embed(self):
        self.write(
            "f.c", "static double g; void set(void) { g++; } double f(double a) { return g * a; }"
        )
        self.assertIn("--embed", self.gadc("f.c", status=1).stderr)


class Files(Project):
    def gives_the_gradient(self, content, name="f.c"):
        self.write(name, content)
        self.write("main.c", PRODUCT_MAIN)
        self.gadc(f"'{name}' -o d.c")
        self.call("gcc", "-Wall", "-Wextra", "-Werror", f"-I{HERE}", "main.c", "d.c", "-lm")
        self.call("./a.out")

    def test_crlf_with_a_continued_pragma(self):
        self.gives_the_gradient(f"#pragma gad \\\ngradient\n{PRODUCT}".replace("\n", "\r\n"))

    def test_a_byte_order_mark(self):
        self.gives_the_gradient(f"\ufeff#pragma gad gradient\nstatic {PRODUCT}")

    def test_a_latin_1_comment(self):
        self.gives_the_gradient(PRODUCT.replace("note", "déjà").encode("latin-1"))

    def test_utf_8_names(self):
        self.gives_the_gradient(
            "double f(double α, double β) { double γ = α * β; return γ; }", "é.c"
        )

    def test_no_final_newline(self):
        self.gives_the_gradient(PRODUCT + "// the end")

    def test_spaces_and_comment_marks_in_the_path(self):
        self.gives_the_gradient(PRODUCT, 'my files*/ /*"%s??/f\\.c')

    def test_empty_and_binary_files_are_refused(self):
        for content in (b"", bytes(range(256)) * 50):
            self.write("f.c", content)
            self.assertIn("error", self.gadc("f.c", status=1).stderr)
            self.assertEqual(list(self.snapshot()), ["f.c"])
