"""Pragmas count wherever they stand, and a name that matches nothing is reported."""

from project import Project

CONSTANT = "static double frozen(double a) { return a; }\n"
USE = "double f(double a) { return frozen(a) * a; }"
MAIN = "double d_a = 0; CLOSE(f_grad(3, &d_a), 9); CLOSE(d_a, 3);"
QUIET = ["-Wno-unknown-pragmas", "-isystem", "system"]


class Places(Project):
    def test_in_macros(self):
        for macro, use in (
            ('#define FROZEN _Pragma("gad constant")', "FROZEN"),
            ("#define PRAGMA(text) _Pragma(#text)", "PRAGMA(gad constant)"),
            (
                "#define PRAGMA(text) _Pragma(#text)\n#define GAD(what) PRAGMA(gad what)",
                "GAD(constant)",
            ),
        ):
            with self.subTest(use):
                self.check(f"{macro}\n{use}\n{CONSTANT}{USE}", MAIN, "--fn f", cc=QUIET)

    def test_whatever_the_warning_flags(self):
        source = f'#define FROZEN _Pragma("gad constant")\nFROZEN {CONSTANT}{USE}'
        for flags in ("-w", "-Wno-unknown-pragmas", "-Werror -Wfatal-errors"):
            with self.subTest(flags):
                self.check(source, MAIN, f"--fn f {flags}", cc=QUIET)
        silence = '#pragma GCC diagnostic ignored "-Wunknown-pragmas"\n'
        self.check(silence + source, MAIN, "--fn f", cc=QUIET)

    def test_in_a_system_header(self):
        self.write("system/frozen.h", f"#pragma gad constant\n{CONSTANT}")
        self.check(f"#include <frozen.h>\n{USE}", MAIN, "--fn f -isystem system", cc=QUIET)

    def test_in_a_header_that_is_included_twice(self):
        self.write("twice.h", "#pragma gad constant\nstatic T NAME(T a) { return a; }\n")
        self.check(
            """#define T float
            #define NAME narrow
            #include "twice.h"
            #undef NAME
            #define NAME frozen
            #include "twice.h"
            double f(double a) { return (frozen(a) + narrow(a)) / 2 * a; }""",
            MAIN,
            "--fn f",
            cc=QUIET,
        )

    def test_not_in_skipped_code_comments_or_strings(self):
        self.check(
            f"""#if 0
            #pragma gad constant
            #endif
            // #pragma gad constant
            #define UNUSED _Pragma("gad constant")
            {CONSTANT}
            double f(double a) {{ int gad = sizeof "#pragma gad" > 1, omp = gad, weak = omp;
              return weak * frozen(a) * a; }}""",
            "double d_a = 0; f_grad(3, &d_a); CLOSE(d_a, 6);",
            "--fn f",
        )


class Names(Project):
    WRITER = """#pragma gad writes({}) // here
    void fill_in(int count, double *y);
    double f(double a) {{ double y[2]; fill_in(2, y); return a * y[1]; }}"""

    def test_in_writes(self):
        for names, culprit in (("z", "'z'"), ("y[cuont]", "'cuont'")):
            with self.subTest(names):
                self.assertIn(culprit, self.refused(self.WRITER.format(names), 2005))

    def test_a_length_uses_the_names_of_its_declaration(self):
        self.check(
            """#pragma gad constant
            #pragma gad writes(y[count])
            void bump(int count, double *y);
            void bump(int n, double *out) { while (n--) out[n] += 1; }
            double f(double a) { double y[] = {1, 2}, s = a * y[1]; bump(2, y); return s * y[1];
              }""",
            "double d_a = 0; CLOSE(f_grad(1, &d_a), 6); CLOSE(d_a, 6);",
            "--fn f",
            cc=QUIET,
        )

    def test_in_a_rule(self):
        self.write(
            "f.c",
            """double clip(double a) { return a > 1 ? 1 : a; }
            double clpi_tangent(double a, double d_a, double *d_result) {
              return *d_result = d_a, a; }
            double unit_tangent(double x, double y, double z) { return x / (y + z); }
            double f(double a) { return clip(a); }""",
        )
        errors = self.gadc("f.c --fn f").stderr
        self.assertRegex(errors, r"f.c:2:\d+: warning: 'clpi_tangent'")
        self.assertIn("call it 'clip_tangent'", errors)
        self.assertNotIn("unit_tangent", errors)
