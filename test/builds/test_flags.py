"""A source is read as its build compiles it."""

import json
import platform
import shutil
import unittest

from scaled import LIBRARY, SCALED, Scaled, scaled_if
from workplace import CLANG

on_x86 = unittest.skipUnless(platform.machine() == "x86_64", "the flags are x86's")
INTRINSICS = """\
#if defined __SSE4_1__ || defined __SSE3__
#include <smmintrin.h>
double f(double x) { return _mm_cvtsd_f64(_mm_mul_sd(_mm_set_sd(x), _mm_set_sd(3))); }
#else
double f(double x) { return 3 * x; }
#endif
#ifdef __SSE2__
int is_modern = 1;
#endif
"""


class Spellings(Scaled):
    def test_each_way_to_define_a_macro(self):
        self.write("config.h", "#define SCALE 3\n")
        self.write("inner.rsp", "-D\n'SCALE=(1 + 2)'\n")
        self.write("outer.rsp", "-O1 @inner.rsp")
        for command in (
            "gcc -D SCALE=3",
            'gcc "-DSCALE=(sizeof \\"a\\" + 1)"',
            "gcc --define-macro SCALE=3",
            "gcc -Wp,-USCALE,-DSCALE=3 -DSCALE=2",
            "gcc -Xpreprocessor -D -Xpreprocessor SCALE=3",
            "gcc --include=config.h",
            "gcc -imacros config.h",
            "gcc @outer.rsp",
            f"{CLANG} -Xclang -include -Xclang config.h",
        ):
            with self.subTest(command):
                self.assert_follows(command, 3)

    def test_paths_start_at_the_build_s_folder(self):
        self.write("f.c", "#include <scale.h>\ndouble f(double x) { return SCALE * MORE * x; }\n")
        for folder, number in (("my build/", 3), ("", 7)):
            self.write(f"{folder}it's here/scale.h", f"#define SCALE {number}\n")
        self.write("my build/forced/more.h", "#define MORE 2\n")
        self.write("more.h", "#define MORE 5\n")
        self.write("my build/flags", '-isystem "it\'s here"')
        words = ["cc", "@flags", "-iquote", "forced", "-include", "more.h", "-c", "../f.c"]
        entry = {"directory": str(self.folder / "my build"), "file": "../f.c", "arguments": words}
        self.write("my build/compile_commands.json", "\ufeff" + json.dumps([entry]))
        self.gadc("f.c -p 'my build' -MD")
        self.assert_built("cc '-Imy build/it'\\''s here' -DMORE=2", 6)
        self.assertRegex(self.read("f_grad.d"), r"(?s)build/compile_commands.json.*build/flags")

    def test_launchers(self):
        self.write("f.c", scaled_if("defined __clang__"))
        for launcher in ("ccache", "env A=1 /usr/bin/sccache", "cmake -E env A=1", "./timed.sh"):
            for compiler, slope in (("gcc", 1), (CLANG, 3)):
                with self.subTest(f"{launcher} {compiler}"):
                    self.list_commands(f"{launcher} {compiler} -c f.c")
                    self.gadc("f.c -p .")
                    self.assert_built(compiler, slope)

    def test_a_wrapper_s_own_flags_count(self):
        self.write("f.c", "#include <wrapped.h>\n" + scaled_if("WRAPPED && defined __OPTIMIZE__"))
        self.write("kit/wrapped.h", "#define WRAPPED 1\n")
        self.write("mpicc", f'#!/bin/sh\nexec gcc -O1 -I{self.folder}/kit "$@"\n').chmod(0o755)
        self.assert_follows("./mpicc", 3)
        self.write("f.c", "double f(double x) { return (FIRST + LAST + third() + (char)200) * x; }")
        header = "#ifndef __ONCE\n#define __ONCE\nstatic int third(void) { return 100; }\n#endif\n"
        self.write("forced.h", header)
        for compiler in ("gcc", CLANG):
            with self.subTest(compiler):
                ahead = f"-w '-DFIRST=(0 + 1)' -DLAST=0 -include {self.folder}/forced.h"
                script = f'exec {compiler} {ahead} -funsigned-char "$@" -ULAST -DLAST=20'
                self.write("mpicc", f"#!/bin/sh\n{script}\n")
                self.assert_follows("./mpicc -DLAST=10", 321)

    def test_precompiled_headers(self):
        self.write("config.h", "#define SCALE 3\n")
        self.call("gcc", "-x", "c-header", "config.h")
        self.assert_follows("gcc -Winvalid-pch -include config.h", 3)
        self.call(CLANG, "-x", "c-header", "config.h", "-o", "config.h.pch")
        self.assert_follows(f"{CLANG} -include-pch config.h.pch", 3)
        self.list_commands(f"{CLANG} -include-pch other.pch -c f.c")
        self.assertIn("-include HEADER", self.gadc("f.c -p .", status=1).stderr)

    def test_no_flag_writes_or_prints(self):
        common = "-MD -MF a.d -Wp,-MMD,b.d -save-temps -v -H -o f.o --coverage -Werror -w -g3"
        for command in (
            f"gcc {common} -aux-info c -fdump-tree-all -fopt-info=d -fstack-usage -time=e",
            f"{CLANG} {common} -MJ c -ftime-trace --serialize-diagnostics d -fmodules"
            " -fmodules-cache-path=e -Xclang -dependency-file -Xclang g -Xclang -MT -Xclang h"
            " -Xclang -header-include-file -Xclang i -gen-cdb-fragment-path j -Xclang -print-stats",
        ):
            with self.subTest(command):
                self.list_commands(f"{command} -DSCALE=3 -c f.c")
                before = sorted(self.folder.rglob("*"))
                done = self.gadc("f.c -p . -o -")
                self.assertEqual((done.stderr, sorted(self.folder.rglob("*"))), ("", before))
                self.assertTrue(done.stdout.startswith("/* Generated"))
                self.assertIn("3.0", done.stdout)

    def test_ordinary_flags_on_the_command_line(self):
        flags = "-pthread -Wdate-time -D_FORTIFY_SOURCE=2 -O2 -g -pipe -fPIC -fconserve-stack"
        self.write("f.c", LIBRARY + scaled_if("_REENTRANT && _FORTIFY_SOURCE && __OPTIMIZE__"))
        self.gadc(f"-MMD -MP {flags} f.c")
        self.assert_built(f"gcc {flags}", 3)
        self.assertIn("f_grad.c:", self.read("f_grad.d"))
        for line in ("-fno-vectorise", "-- -fnonsense", "-std=c42", "-I"):
            with self.subTest(line):
                self.assertIn(line.split()[-1], self.gadc(f"f.c {line}", status=2).stderr)

    def test_an_options_file_as_people_write_it(self):
        self.write("my headers/scale.h", "#define SCALE 3\n")
        self.write("options", "\ufeff-I my headers \r\n  -include scale.h\r\n")
        self.gadc("f.c --options-file options")
        self.assert_built("cc -DSCALE=3", 3)

    def test_bad_databases(self):
        for text, message in {
            '[{"directory": "."': "line 1",
            "{}": "not a list",
            '[{"file": "f.c"}]': "lacks",
            '[{"directory": ".", "file": "f.c", "arguments": [1]}]': "lacks",
            '[{"directory": ".", "file": "g.c", "command": "cc"}]': "no entry for 'f.c'",
            '[{"directory": ".", "file": "f.c", "command": "cc @none"}]': "cannot read the flags",
            '[{"directory": ".", "file": "f.c", "command": "cl /DSCALE=3"}]': "those of cl",
            '[{"directory": ".", "file": "f.c", "command": "g++ -c f.c"}]': "as C++",
        }.items():
            with self.subTest(text):
                self.write("compile_commands.json", text)
                self.assertIn(message, self.gadc("f.c -p .", status=1).stderr)


class Macros(Scaled):
    def test_the_compiler_s_macros_hold_beside_the_library(self):
        for condition, command, slope in (
            ("defined __clang__", "gcc", 1),
            ("defined __clang__", CLANG, 3),
            ("__GNUC__ >= 5", "gcc -D_GNU_SOURCE", 3),
            ("__GNUC_PREREQ(5, 0)", "gcc -O2 -D_FORTIFY_SOURCE=2", 3),
            ("__GNUC__ >= 5", CLANG, 1),
            ("defined __OPTIMIZE__ && !defined __NO_INLINE__", "gcc -O2", 3),
            ("defined __OPTIMIZE__", "gcc -O2 -O0", 1),
            ("defined __OPTIMIZE_SIZE__", f"{CLANG} -Os", 3),
            ("defined __FAST_MATH__", "gcc -Ofast", 3),
            ("defined __SANITIZE_ADDRESS__", "gcc -fsanitize=address", 3),
            ("defined __STRICT_ANSI__ && __STDC_VERSION__ < 201112", "gcc -std=c99", 3),
            ("defined _OPENMP", "gcc -fopenmp", 3),
            ("defined __PIC__ && !defined __PIE__", "gcc -fPIC", 3),
        ):
            with self.subTest(f"{condition}: {command}"):
                body = scaled_if(condition).replace("* x;", '* x * strlen("a") * fabs(cos(0.0));')
                self.write("f.c", LIBRARY + body)
                self.assert_follows(command, slope)

    def test_feature_tests_get_the_compiler_s_answers(self):
        ask = "#define HAS(name) __has_attribute(name)\n"
        ask += "#ifndef __has_extension\n#define __has_extension(name) 0\n#endif\n"
        for condition in (
            "__has_builtin(__builtin_shuffle) && !__has_builtin(__builtin_assume)",
            "HAS(optimize) && !HAS(overloadable) && HAS(noinline)",
            "__has_extension(attribute_overloadable) == 0",
            "__has_include(<cross-stdarg.h>) || !__has_include(<opencl-c.h>)",
        ):
            for compiler, slope in (("gcc", 3), (CLANG, 1)):
                with self.subTest(f"{condition}: {compiler}"):
                    self.write("f.c", ask + LIBRARY + scaled_if(condition))
                    self.assert_follows(compiler, slope)

    @on_x86
    def test_a_header_that_only_the_compiler_has(self):
        only = "#if __has_include(<quadmath.h>)\n#include <quadmath.h>\n#endif\n"
        self.write("f.c", only + scaled_if("FLT128_DIG == 33"))
        self.assert_follows("gcc", 3)

    @on_x86
    def test_a_macro_that_a_pragma_may_define(self):
        self.write("f.c", '#pragma GCC target("sse4.1")\n' + scaled_if("defined __SSE4_1__"))
        said = self.gadc("f.c -- gcc", status=1).stderr
        self.assertRegex(said, r"(?s)f.c:2:1: error: .*give gadc -D__SSE4_1__")
        self.gadc("f.c -D__SSE4_1__ -- gcc")
        self.assert_built("gcc", 3)

    def test_in_a_header_that_is_the_user_s_but_counts_as_the_system_s(self):
        self.write("kit/kit.h", LIBRARY + "#if __GNUC__ > 4\n#define SCALE 3\n#endif\n")
        self.write("f.c", "#include <kit.h>\n" + SCALED)
        self.assert_follows("gcc -isystem kit", 3)

    def test_attributes_that_only_gcc_has(self):
        declaration = "__attribute__((malloc, malloc(free), access(none, 1))) void *make(void *);"
        self.write("f.c", f"{LIBRARY}#if __GNUC__ >= 11\n{declaration}\n#endif\n{SCALED}")
        self.assert_follows("gcc", 1)

    def test_a_compiler_that_is_not_here(self):
        self.write("f.c", scaled_if("defined __OPTIMIZE__ && TWO == 2"))
        self.list_commands("/no/such/gcc -O2 -fipa-pta -DTWO=2 -c f.c")
        self.gadc("f.c -p .")
        self.assert_built("gcc -O2 -DTWO=2", 3)

    def test_a_build_that_gadc_was_not_told_of_stops(self):
        for condition, other in (
            ("defined __clang__", CLANG),
            ("__GNUC__ < 5", CLANG),
            ("defined __OPTIMIZE__", "gcc -O1"),
            ("!__has_attribute(optimize)", CLANG),
            ("defined NDEBUG", "gcc -DNDEBUG"),
            ("MODE == 2", "gcc -DMODE=2"),
            ("defined FAST && LEVEL > 4", "gcc -DFAST -DLEVEL=5"),
            ("0", "gcc -DSCALE=3"),
            ("defined __OPTIMIZE__ && \\\n defined __FAST_MATH__", "gcc -Ofast"),
        ):
            with self.subTest(condition):
                self.write("f.c", scaled_if(condition))
                self.gadc("f.c", env={"CC": "gcc"})
                self.assert_built("gcc", 1)
                said = self.call(*other.split(), "-c", "f_grad.c", status=1).stderr
                self.assertRegex(said, r"f.c:[14] tests \w+, .* -- \$CC \$CFLAGS")
                self.gadc(f"f.c -- {other} -c f.c -o f.o")
                self.assert_built(other, 3)

    def test_but_not_where_it_means_the_same(self):
        hints = "#ifdef __clang__\n#define INLINE inline\n#else\n#define INLINE\n#endif\n"
        hints += '#include "f.h"\n#include <math.h>\n#ifndef M_PI\n#define M_PI 3\n#endif\n'
        self.write("f.h", "#ifndef F_H\n#define F_H\n#define SCALE M_PI\n#endif\n")
        unused = "#if defined __OPTIMIZE__ || VERBOSE\nint unused(void);\n#endif\n"
        self.write("f.c", hints + SCALED + unused)
        self.assertNotIn("#error", self.gadc("f.c -o -").stdout)

    def test_the_embedded_source_s_own_default_stops_nothing(self):
        self.gadc("f.c --embed")
        self.call("cc", "f_grad.c", "main.c")
        self.assert_slope(["./a.out"], 1)
        self.assertIn(
            "tests SCALE", self.call("cc", "-DSCALE=2", "-c", "f_grad.c", status=1).stderr
        )

    @on_x86
    def test_a_branch_that_cannot_be_read_may_mean_anything(self):
        self.write("f.c", INTRINSICS)
        self.gadc("f.c")
        self.assert_built("gcc", 3)
        self.assertIn("f.c:1 tests", self.call("gcc", "-msse3", "-c", "f_grad.c", status=1).stderr)

    @on_x86
    def test_the_message_names_the_way_past_intrinsics(self):
        self.write("f.c", INTRINSICS)
        self.list_commands("gcc -msse4.1 -c f.c")
        said = self.gadc("f.c -p .", status=1).stderr
        self.assertIn("give gadc -U__SSE4_1__ -U__SSE3__ to read", said)
        self.gadc("f.c -p . -U__SSE4_1__ -U__SSE3__")
        self.assert_built("gcc -msse4.1", 3)


class Dialects(Scaled):
    def follows(self, source, command, slope=None):
        with self.subTest(command):
            self.write("f.c", source)
            self.assert_follows(command, slope)

    def test_types(self):
        self.follows("double f(double x) { return (char)200 * x; }", "gcc -funsigned-char", 200)
        size = "enum e { A };\nstruct s { char c; double d; };\n"
        size += "double f(double x) { return (sizeof(enum e) + sizeof(struct s)) * x; }"
        self.follows(size, "gcc -fshort-enums", 17)
        self.follows(size, "gcc -fpack-struct", 13)
        self.follows(size, "gcc -fpack-struct=2 -fconserve-stack", 14)
        self.follows("double f(double x) { return sizeof L'a' * x; }", "gcc -fshort-wchar", 2)

    def test_single_precision_constants(self):
        source = "#include <float.h>\n#include <math.h>\n"
        source += "static const double k = 0.1 * 0.7;\ndouble f(double x) {\n"
        source += "  return fmin(DBL_MAX, 0.1 * x + (double)1 / 3 * x + k * x + 1.0 / 7 * x);\n}"
        self.follows(source, "gcc -fsingle-precision-constant")
        self.follows(source, "gcc -fsingle-precision-constant -fno-single-precision-constant")
        self.follows(source, f"{CLANG} -fsingle-precision-constant")

    def test_signed_arithmetic_that_wraps(self):
        loop = "double %s(int n, const double *x) {\n  double sum = 0;\n  %s\n  return sum;\n}\n"
        each = "for (int i = 0; i < n - 1; i++)"
        bodies = {
            "next": each + " { int k = INT_MAX - 3 + i; sum += (k + 1 > k ? 1 : 5) * x[i + 1]; }",
            "wide": each + " { long k = LONG_MAX - 3 + i; sum += (k + 1 > k ? 1 : 5) * x[i]; }",
            "past": each + " if (INT_MAX - 3 + i < 0) sum += x[i] * x[i];",
            "step": f"int k = INT_MAX - 3; {each} sum += (k++ < 0) * x[i];",
            "hash": f"int h = 1; {each} sum += ((h = h * 1103515245 + i) >> 20) * x[i];",
            "same": "double y[2] = {1, 1};\n"
            f"{each} {{ int k = i * 65536 * 65536; y[k] *= 1 + x[i]; }} sum = y[0];",
        }
        self.write("f.c", "#include <limits.h>\n" + "".join(loop % pair for pair in bodies.items()))
        self.gadc("f.c --check --at n=20 -- gcc -O2 -fwrapv")
        self.gadc("f.c --fn next --check --at n=20 -- -fno-strict-overflow")

    def test_wrapping_costs_a_plain_loop_nothing(self):
        source = "void f(int n, int d, const double *x, double *y) {\n"
        source += "for (int i = 1; i < n - 1; i++) y[i] = x[i * d + 1] * *(x + i - 1);\n}"
        self.write("f.c", source)
        line = "f.c --fn f --mode=pullback -o -"
        self.assertEqual(self.gadc(f"{line} -fwrapv").stdout, self.gadc(line).stdout)

    def test_what_clang_cannot_follow_is_refused_where_it_matters(self):
        fields = "struct s { int plain : 3; signed int marked : 3; };\n"
        fields += "double f(double x) { struct s s = {7, 7}; return s.%s * x; }\n"
        text = 'const char *name(void) { return "é"; }\ndouble f(double x) { return *"%s" * x; }\n'
        for source, fine, slope, refused, flag in (
            (fields, "marked", -1, "plain", "-funsigned-bitfields"),
            (text, "a", 97, "é", "-fexec-charset=ISO-8859-1"),
        ):
            self.follows(source % fine, f"gcc {flag}", slope)
            self.write("f.c", source % refused)
            self.assertRegex(self.gadc("f.c -p .", status=1).stderr, rf"f.c:2:\d+: error: {flag}")
        for flag in ("-fsso-struct=big-endian", "-fexec-charset=IBM1047", "-fopenacc"):
            self.assertIn("GAD2004", self.gadc(f"f.c -- gcc {flag}", status=1).stderr)

    def test_wide_bit_fields(self):
        source = "struct { unsigned long long a : 40; int k; } s = {0xffffffffff, -1};\n"
        source += "double f(double x) {\n"
        source += (
            "  return (1 + !(s.a + 1) + 2 * !~s.a + 4 * (s.a == s.k) + 8 * !(s.a + 1ULL)) * x; }"
        )
        self.follows(source, "gcc -w", 8)
        self.follows(source, f"{CLANG} -w", 1)
        self.gadc("f.c", env={"CC": "gcc"})
        self.assertIn("wide bit-field", self.call(CLANG, "-c", "f_grad.c", status=1).stderr)

    def test_reversed_storage_order_is_refused(self):
        rest = "struct plain { int k; } p = {1};\nstruct r r = {2};\n"
        rest += "int get(void) { return r.k; }\ndouble f(double x) { return p.k * %s * x; }\n"
        for record in (
            '#define BIG __attribute__((scalar_storage_order("big-endian")))\n'
            "struct BIG r { int k; };\n\n",
            "#pragma scalar_storage_order big-endian\nstruct r { int k; };\n"
            "#pragma scalar_storage_order default\n",
        ):
            self.follows(record + rest % "get()", "gcc", 2)
            self.write("f.c", record + rest % "r.k")
            self.assertRegex(self.gadc("f.c -p .", status=1).stderr, r"f.c:7:\d+: error: scalar_")

    def test_a_call_that_the_linker_wraps(self):
        self.write("f.c", "double g(double);\ndouble f(double x) { return g(x); }\n")
        self.write("g.c", "double g(double x) { return 3 * x; }\n")
        wrapper = (
            "double __real_g(double);\ndouble __wrap_g(double x) { return 2 * __real_g(x); }\n"
        )
        self.write("wrap.c", wrapper)
        for flag in ("-Wl,--wrap=g", "-Wl,-O1,--wrap,g", "-Xlinker --wrap=g"):
            with self.subTest(flag):
                self.assertIn(
                    "__wrap_g", self.gadc(f"f.c g.c --fn f -- cc {flag}", status=1).stderr
                )
                self.gadc(f"f.c g.c wrap.c --fn f -- cc {flag}")
                self.assert_built(f"cc {flag} g.c wrap.c", 6)

    def test_a_name_that_may_not_be_the_library_s(self):
        self.write(
            "f.c", "#include <math.h>\ndouble j0(double);\ndouble f(double x) { return j0(x); }"
        )
        self.assertIn("GAD2101", self.gadc("f.c -- gcc -std=c11", status=1).stderr)
        self.gadc("f.c -- gcc -std=c11 -D_DEFAULT_SOURCE")

    def test_the_compiler_s_name_is_the_target(self):
        source = "#include <math.h>\n#include <stdio.h>\n"
        source += "double f(double x) { return (1000 * sizeof(long) + (char)200) * x; }\n"
        self.write("f.c", source)
        for compiler, number in (
            ("aarch64-linux-gnu-gcc", "8200.0"),
            ("i686-linux-gnu-gcc", "3944.0"),
            ("x86_64-w64-mingw32-gcc", "3944.0"),
        ):
            with self.subTest(compiler):
                if not shutil.which(compiler):
                    self.skipTest("it is not installed")
                self.gadc(f"f.c -- {compiler}")
                self.assertIn(number, self.read("f_grad.c"))
                self.call(compiler, "-c", "f_grad.c")
        self.write("f.c", source.split("\n", 2)[2])
        self.assertIn("4200.0", self.gadc("f.c -o - -- /no/such/arm-none-eabi-gcc").stdout)
        self.assertIn("8200.0", self.gadc("f.c -o - --target=aarch64-linux-gnu").stdout)


class SeveralCommands(Scaled):
    def test_a_file_that_is_listed_twice(self):
        self.list_commands("cc -DSCALE=3 -c f.c", "cc -DSCALE=3 -fPIC -Dlib_EXPORTS -c f.c")
        self.gadc("f.c -p .")
        self.assert_built("cc -DSCALE=3", 3)
        self.list_commands("cc -DSCALE=3 -c f.c", "cc -DSCALE=2 -c f.c")
        said = self.gadc("f.c -p .", status=1).stderr
        self.assertIn("one adds -DSCALE=3, and the other -DSCALE=2", said)

    def test_each_file_has_its_own(self):
        self.write("f.c", "double g(double);\ndouble f(double x) { return SCALE * g(x); }\n")
        self.write("g.c", "double g(double x) { return SCALE * x; }\n")
        self.list_commands("cc -DSCALE=3 -c f.c", "cc -DSCALE=2 -c g.c")
        self.assertEqual(self.gadc_json("f.c g.c -p . --check")["gradient"], {"x": [6]})
        self.assertIn("differ in meaning", self.gadc("f.c g.c -p . --embed", status=1).stderr)

    def test_an_embedded_file_takes_its_output_s_command(self):
        self.list_commands("cc -DSCALE=3 -c f_grad.c")
        self.gadc("f.c -p . --embed")
        self.call("cc", "-DSCALE=3", "f_grad.c", "main.c")
        self.assert_slope(["./a.out"], 3)


class Running(Scaled):
    def slope(self, line="", **variables):
        environment = {"CC": "", "CFLAGS": "", **variables}
        return self.gadc_json(f"f.c --check {line}", env=environment)["gradient"]["x"][0]

    def test_it_reads_what_it_compiles(self):
        self.assertEqual(self.slope(CFLAGS="-DSCALE=3"), 3)
        self.assertEqual(self.slope(CC="gcc -DSCALE=3"), 3)
        self.assertEqual(self.slope("-- -Wp,-DSCALE=3 -fblocks"), 3)
        self.write("f.c", scaled_if("defined __OPTIMIZE__ && !defined __clang__"))
        self.assertEqual(self.slope(CC="gcc"), 3)
        self.assertEqual(self.slope(CC=CLANG), 1)

    def test_a_whole_command_is_the_one_that_runs(self):
        self.write("f.c", scaled_if("defined __OPTIMIZE__ || defined __AVX__ || !__clang__"))
        self.list_commands(f"ccache {CLANG} -g -MD -Werror -fno-pie -c f.c")
        self.assertEqual(self.slope("-p ."), 1)

    def test_a_cross_build_runs_on_this_machine(self):
        self.write("f.c", "double f(double x) { return SCALE * x; }\n")
        self.list_commands("arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -DSCALE=3 -c f.c")
        self.assertEqual(self.slope("-p ."), 3)

    def test_dialects(self):
        source = "struct s { char c; double d; };\nenum e { A };\n"
        source += "double f(struct s s, enum e e, double x) { return (0.5 + s.d + e) * x; }\n"
        self.write("f.c", source)
        for flag in ("-fpack-struct", "-fshort-enums", "-fsingle-precision-constant", "-Ofast"):
            with self.subTest(flag):
                self.assertEqual(self.slope(f"--wrt x --at 's={{1,1.5}}, e=1' -- gcc {flag}"), 3)
