"""The output holds for the target that it was made for, and does not compile for another."""

from project import Project
from workplace import CLANG

I686 = "--target=i686-linux-gnu"


class Assertions(Project):
    def test_each_fact_that_is_folded_in_is_asserted(self):
        for fact, target, body in (
            ("sizeof(long)", I686, "return a * ((unsigned long)k * k);"),
            ("sizeof(long)", "--target=x86_64-w64-mingw32", "return a * sizeof(long);"),
            ("sizeof(size_t)", I686, "return a * (k * sizeof a);"),
            ("LDBL_MANT_DIG", "-mlong-double-64", "return a * 0.1L;"),
            ("sizeof(L'a')", "-fshort-wchar", 'return a * L"ab"[k];'),
            ("CHAR_MIN", "-funsigned-char", "return a * (char)k;"),
            ("sizeof(enum", "-fshort-enums", "return a * pairs[k].second;"),
            ("LDBL_MANT_DIG", "-mlong-double-64", "return a * LDBL_DIG;"),
            ("CHAR_MIN", "-funsigned-char", "\n#if CHAR_MIN\nk++;\n#endif\nreturn a * k;"),
            ("sizeof(long)", I686, "return LONG_MAX > INT_MAX ? a : -a;"),
            ("sizeof(size_t)", I686, "enum { W = sizeof(void *) }; return a * W;"),
            ("sizeof(size_t)", I686, "return a * W; } enum { V = sizeof(void *) }; void g() {"),
            ("char a; double b", "-fpack-struct=4", "return a * offsetof(struct wide, d);"),
        ):
            with self.subTest(body):
                self.write(
                    "f.c",
                    "#include <float.h>\n#include <limits.h>\n#include <stddef.h>\n"
                    "enum { W = 1 }; struct wide { int i; double d; };\n"
                    "extern struct pair { enum { NONE } first; short second; } pairs[];\n"
                    f"double f(int k, double a) {{ {body} }}",
                )
                self.gadc("f.c -o d.c")
                self.call("gcc", "-c", "d.c")
                self.gadc(f"f.c -o d.c -- {CLANG} {target}")
                self.assertIn(fact, self.call("gcc", "-c", "d.c", status=1).stderr)

    def test_constants_that_a_flag_or_another_library_changes(self):
        self.write(
            "other/stdlib.h", "#include_next <stdlib.h>\n#undef RAND_MAX\n#define RAND_MAX 32767\n"
        )
        for fact, flag, factor in (
            ("sizeof(1.0)", "-fsingle-precision-constant", "0.1"),
            ("sizeof(1.0)", "-fsingle-precision-constant", "sizeof 1.0"),
            ("RAND_MAX", "-isystemother", "rand() / RAND_MAX"),
        ):
            with self.subTest(factor):
                self.write(
                    "f.c", f"#include <stdlib.h>\ndouble f(double a) {{ return a * {factor}; }}"
                )
                self.gadc("f.c -o d.c")
                self.call("gcc", "-c", "d.c")
                self.assertIn(fact, self.call("gcc", flag, "-c", "d.c", status=1).stderr)

    def test_plain_arithmetic_needs_none(self):
        self.write("f.c", "double f(int n, const double *x) { return n * x[0] * x[n - 1]; }")
        self.assertNotIn("_Static_assert", self.gadc("f.c -o -").stdout)


class TypesAcrossFiles(Project):
    def test_compatible_types_become_one(self):
        for record in (
            "typedef struct { double a; int n; } Box;",
            "typedef struct box { double a; int n; } Box;",
        ):
            with self.subTest(record):
                self.write(
                    "other.c", f"{record} void square(Box *box) {{ box->a *= box->a; box->n++; }}"
                )
                self.differences(
                    f"""{record} void square(Box *box);
                    double f(int n, const double *x) {{ Box boxes[2] = {{{{x[0], 0}}, {{x[1], 0}}}};
                      square(boxes + n % 2); return boxes[0].a * boxes[1].a * boxes[n % 2].n; }}""",
                    files=["other.c"],
                )
                self.assertNotRegex(self.read("d.c") + self.read("d.h"), r"\b[Bb]ox_?\d")
