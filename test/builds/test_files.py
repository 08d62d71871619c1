"""Runs that share a folder, a function or standard error, and folders with awkward names."""

import json
import shutil

from workplace import CLANG, GADC, ROOT, Workplace

SQUARE = "double square(double x) { return x * x; }\n"
OUTER = """\
#include "square_grad.h"
double square(double x);
double outer(double x) {
  double slope = 0;
  square_grad(2, &slope);
  return square(x) * slope;
}
"""
TAPED = """\
double f(double x, double y) {
  while (x < 100) x *= x + y;
  return x;
}
"""
SHARING = r"""
#include <stdio.h>
#include "by_x.h"
#include "by_y.h"
#include "both.h"
int main(void) {
  f_workspace workspace = {0};
  for (int round = 0; round < 3; round++) {
    double by_x = 0, by_y, again = 0, both[4];
    f_grad_with(&workspace, 9, 3, &by_x);
    f_tangent_with(&workspace, 9, 3, 1, &by_y);
    f_hessian_with(&workspace, 9, 3, both);
    f_grad_with(&workspace, 9, 3, &again);
    printf("%g %g %g %g\n", by_x, by_y, both[0], again);
    if (round > 0) f_workspace_free(&workspace);
  }
}
"""
MODEL = """\
#include "model.h"
static double total;
double f(const model *m) { return m->w * m->w + total++; }
"""


class Neighbours(Workplace):
    def setUp(self):
        super().setUp()
        self.write("square.c", SQUARE)
        self.write("outer.c", OUTER)

    def test_only_named_files_are_replaced(self):
        for name, flags in (("mine.h", ""), ("mine.d", "-MD")):
            self.write(name, "import mine : all;\n")
            before = self.snapshot()
            self.assertIn(name, self.gadc(f"square.c -o mine.c {flags}", status=1).stderr)
            self.assertEqual(self.snapshot(), before)
            self.write(name, "")
        self.gadc("square.c -o mine.c -MD")

    def test_the_compiler_s_dependency_file_is_no_stranger(self):
        for _ in range(2):
            self.gadc("-MMD -MP square.c")
            self.call("cc", "-MMD", "-c", "square_grad.c")

    def test_an_earlier_run_s_header_is_read(self):
        self.gadc("square.c")
        self.write(
            "main.c", "int main() { double outer_grad(), d = 0; outer_grad(3., &d); return d; }"
        )
        for files in ("outer.c square.c", "square.c outer.c"):
            self.gadc(f"{files} --fn outer -o out.c")
            self.call("cc", *f"-std=gnu17 main.c out.c square_grad.c {files}".split())
            self.call("./a.out", status=24)
            result = self.gadc_json(f"{files} --fn outer --check --at x=3 --link square_grad.c")
            self.assertEqual(result["gradient"], {"x": [24]})

    def test_so_is_one_of_the_same_name_in_another_folder(self):
        self.gadc("square.c")
        (self.folder / "out").mkdir()
        self.gadc("outer.c square.c --fn outer -o out/square_grad.c")
        self.assertIn("double square_grad(double, double *);", self.read("out/square_grad.c"))

    def test_a_function_cannot_use_a_header_that_is_missing_or_about_to_change(self):
        said = self.gadc("outer.c square.c --fn outer", status=1).stderr
        self.assertRegex(said, r"outer.c:5:3: error: .*'square_grad'")
        self.gadc("square.c")
        said = self.gadc("square.c outer.c --fn outer", status=1).stderr
        self.assertRegex(said, r"outer.c:5:3: error: .*'square_grad'")


class TwoRuns(Workplace):
    def setUp(self):
        super().setUp()
        self.write("f.c", TAPED)
        self.write("main.c", SHARING)
        self.gadc("f.c --wrt y --mode=tangent -o by_y.c")
        self.gadc("f.c --mode=hessian -o both.c")

    def assert_shared(self):
        self.assertEqual(self.call("./a.out").stdout, "21 9 2 21\n" * 3)

    def test_they_link_and_share_a_workspace(self):
        self.gadc("f.c --wrt x -o by_x.c")
        outputs = ["by_x.c", "by_y.c", "both.c"]
        for compiler, files in (("gcc", outputs), (CLANG, [outputs[1], outputs[2], outputs[0]])):
            self.call(compiler, "-fsanitize=address,undefined", "main.c", "f.c", *files, "-lm")
            self.assert_shared()
        if shutil.which("x86_64-w64-mingw32-gcc"):
            self.write("one.c", '#include "by_x.h"\nint main(void) { f_workspace_free(0); }')
            for name, flags in (("by_x", ""), ("by_y", "--mode=tangent")):
                self.gadc(f"f.c {flags} -o {name}.c -- x86_64-w64-mingw32-gcc")
            self.call("x86_64-w64-mingw32-gcc", "one.c", "by_x.c")
            self.call("x86_64-w64-mingw32-gcc", "by_x.c", "by_y.c", "one.c")

    def test_one_may_be_for_cuda(self):
        self.gadc("f.c --wrt x --target=cuda -o by_x.cu")
        emulation = ROOT / "runtime/gpu/emulation"
        parts = [emulation / f"src/{name}.cpp" for name in ("memory", "stream", "threads")]
        self.call("c++", "-c", f"-I{emulation}/include", "-xc++", "by_x.cu", *parts)
        objects = self.folder.glob("*.o")
        self.call("cc", "main.c", "f.c", "by_y.c", "both.c", *objects, "-lstdc++", "-lm")
        self.assert_shared()


class Folders(Workplace):
    def generate(self, folder, status=0):
        self.write(f"{folder}/model.h", "#pragma once\ntypedef struct { double w; } model;\n")
        self.write(f"{folder}/f.c", MODEL)
        return self.call(GADC, f"{folder}/f.c", "--embed", "-MD", status=status)

    def test_no_name_breaks_an_include(self):
        main = "int main(void) { model m = {3}, d = {0}; f_grad(&m, &d); return d.w; }"
        self.write("main.c", f'#include "f_grad.h"\n{main}')
        for folder in ('say "hi"', "what??", "back\\slash\\", "a*/*b's", "long, long " * 12 + "é"):
            with self.subTest(folder):
                self.generate(folder)
                for compiler in ("gcc", CLANG):
                    self.call(compiler, "-std=c11", "main.c", "f_grad.c")
                    self.call("./a.out", status=6)

    def test_one_that_c_cannot_write_is_refused(self):
        for folder in ("two\nlines", '"<both>"'):
            self.assertIn("no #include can hold", self.generate(folder, status=1).stderr)
            self.call(GADC, f"{folder}/f.c", "--embed", "-o", f"{folder}/out.c")

    def test_the_header_is_the_one_that_was_read(self):
        self.write("model.h", "typedef struct { double w; } model;\n")
        self.write("src/model.h", "#error another\n")
        self.write("src/f.c", "#include <model.h>\ndouble f(model m) { return m.w; }\n")
        self.gadc("src/f.c -I.")
        self.assertIn('#include "model.h"', self.read("f_grad.h"))


class Sarif(Workplace):
    def log(self, line, status):
        done = self.gadc(f"-fdiagnostics-format=sarif {line}", status=status)
        return json.loads(done.stderr)["runs"][0]

    def test_errors(self):
        self.write("a.c", SQUARE)
        self.write("compile_commands.json", '[{"directory": "."')
        self.assertEqual(self.log("a.c -p .", 1)["results"][0]["ruleId"], "GAD2004")
        self.assertEqual(len(self.log("a.c --frobnicate", 2)["results"]), 1)
        doubling = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
        self.write("a.c", f"#define M0\n{doubling}M40\n")
        self.assertEqual(self.log("a.c", 1)["results"][0]["ruleId"], "GAD2003")

    def test_what_else_is_printed_goes_into_the_log(self):
        self.write(
            "a.c", '#include <stdio.h>\ndouble f(double x) { puts("\\"\\xff"); return x * x; }'
        )
        for line in ("--check --json --stats", "--minimize --json --timing"):
            notes = self.log(f"a.c {line}", 0)["invocations"][0]["toolExecutionNotifications"]
            self.assertTrue(any(note["message"]["text"].startswith('"') for note in notes), notes)
