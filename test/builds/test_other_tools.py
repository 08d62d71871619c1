"""The examples for Make, Meson and SciPy."""

import os
import sys

from consumer import ANSWER, ANSWER_WITH_RIDGE_2, Consumer
from workplace import BUILD, GADC


class OtherTools(Consumer):
    def follows_a_header(self, command, program, idle):
        self.call(*command)
        self.assertEqual(self.call(program).stdout, ANSWER)
        self.assertIn(idle, self.call(*command, env={"LC_ALL": "C"}).stdout)
        self.edit("objective.h", "RIDGE 0.5", "RIDGE 2")
        self.call(*command)
        self.assertEqual(self.call(program).stdout, ANSWER_WITH_RIDGE_2)

    def test_make(self):
        command = ["make", "-j2", "-C", self.source, f"GADC={GADC}", "CPPFLAGS=-MMD -MP"]
        self.follows_a_header(command, self.source / "fit", "up to date")

    def test_make_with_flags_for_one_object(self):
        self.edit("objective.h", "#define RIDGE 0.5", "#ifndef RIDGE\n#define RIDGE 0.5\n#endif")
        self.edit("Makefile", "main.o: ", "objective.o: CPPFLAGS += -DRIDGE=2\nmain.o: ")
        self.call("make", "-j2", "-C", self.source, f"GADC={GADC}")
        self.assertEqual(self.call(self.source / "fit").stdout, ANSWER_WITH_RIDGE_2)

    def test_meson(self):
        path = f"{BUILD}{os.pathsep}{os.environ['PATH']}"
        self.call("meson", "setup", self.build, self.source, env={"PATH": path})
        self.follows_a_header(["ninja", "-C", self.build], self.build / "fit", "no work to do")
        self.edit("objective.h", "#define RIDGE 2", "")
        for ridge, answer in (("0.5", ANSWER), ("2", ANSWER_WITH_RIDGE_2)):
            self.call("meson", "configure", self.build, f"-Dc_args=-DRIDGE={ridge}")
            self.call("ninja", "-C", self.build, env={"PATH": path})
            self.assertEqual(self.call(self.build / "fit").stdout, answer)

    def test_scipy(self):
        self.call(GADC, "objective.c", "--wrt", "w", cwd=self.source)
        library = "cc -O2 -shared -fPIC objective.c objective_grad.c -lm -o libobjective.so"
        self.call(*library.split(), cwd=self.source)
        done = self.call(sys.executable, "fit.py", cwd=self.source)
        self.assertEqual(done.stdout, "w = 1.4667 1.2000\n")
