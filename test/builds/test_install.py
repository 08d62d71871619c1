"""An installed tree that has been moved, used from CMake and by itself."""

import json
import shlex

from consumer import ANSWER, ANSWER_WITH_RIDGE_2, Consumer
from workplace import BUILD, ROOT

GENERATING = "Generating objective_grad.c for fit\n"
OPTIMIZING = r"""
#include <stdio.h>
#include "objective_grad.h"
int main(void) {
  double t[] = {0, 1, 2}, y[] = {1, 3, 4}, w[2] = {0};
  gad_solve(gad_optimizer_create(loss_problem(3, w, t, y), NULL, NULL));
  printf("%.4f %.4f\n", w[0], w[1]);
}
"""
MINIMUM = "1.4667 1.2000\n"
FEATURES = """
cmake_minimum_required(VERSION 3.21)
project(fit C)
find_package(gadc REQUIRED)
add_subdirectory(programs)
add_library(settings INTERFACE)
target_compile_definitions(settings INTERFACE "$<$<COMPILE_LANGUAGE:C>:RIDGE=(1 + 1)>")
target_include_directories(settings INTERFACE "some headers")
target_link_libraries(embedded settings)
gad_add_gradient(embedded SOURCES objective.c WRT w EMBED)
gad_add_gradient(optimizing SOURCES objective.c WRT w MODES problem)
"""
PROGRAMS = """
add_executable(embedded ../main.c ../objective.c)
add_executable(optimizing ../optimizing.c ../objective.c)
target_include_directories(optimizing PRIVATE "../some headers")
"""


class Installed(Consumer):
    def setUp(self):
        super().setUp()
        self.prefix = self.install()

    def follows_changes(self, generator):
        self.configure("-G", generator, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertIn(GENERATING, self.make())
        self.assertEqual(self.call(self.build / "fit").stdout, ANSWER)
        self.assertEqual(self.call(self.build / "fit_cpp").stdout, ANSWER)

        self.configure()
        self.assertNotRegex(self.make(), "Generating|Building|Linking")
        self.edit("main.c", "return 0", "return 0 + 0")
        self.assertNotIn(GENERATING, self.make())

        self.edit("objective.h", "RIDGE 0.5", "RIDGE 2")
        self.assertIn(GENERATING, self.make())
        self.assertEqual(self.call(self.build / "fit").stdout, ANSWER_WITH_RIDGE_2)

        generated = self.build / "gad/fit/objective_grad.c"
        tuned = generated.read_text()
        self.configure("-DGAD_OPTIONS=-fdisable-analysis=loop -fno-vectorize")
        self.make()
        self.assertNotEqual(generated.read_text(), tuned)
        self.touch(self.prefix / "bin/gadc")
        self.assertIn(GENERATING, self.make())

        self.edit("objective.c", "return sum;", "double mystery(double); return mystery(sum);")
        self.assertRegex(self.make(status=None), r"(?s)objective.c:\d+:\d+: error: .*mystery.*GAD2")
        self.assertNotEqual(self.call("cmake", "--build", self.build, status=None).returncode, 0)

    def test_ninja(self):
        self.follows_changes("Ninja")

    def test_make(self):
        self.follows_changes("Unix Makefiles")

    def test_usage_requirements_embedding_and_problems(self):
        self.write("my project/CMakeLists.txt", FEATURES)
        self.write("my project/programs/CMakeLists.txt", PROGRAMS)
        self.write("my project/optimizing.c", OPTIMIZING)
        (self.source / "some headers").mkdir()
        (self.source / "objective.h").rename(self.source / "some headers/objective.h")
        self.configure(f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.make()
        self.assertEqual(self.call(self.build / "programs/embedded").stdout, ANSWER_WITH_RIDGE_2)
        self.assertEqual(self.call(self.build / "programs/optimizing").stdout, MINIMUM)

    def test_a_metric_that_is_added_later_brings_libgad(self):
        self.configure("-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.make()
        self.assertNotIn("libgad", (self.build / "build.ninja").read_text())
        self.write("my project/probes.h", "#include <gad/diagnostics.h>\n")
        self.edit("objective.c", '"objective.h"', '"objective.h"\n#include "probes.h"')
        self.edit("objective.c", "return sum;", 'return GAD_METRIC("sum", sum, GAD_MEAN);')
        self.make()
        self.assertEqual(self.call(self.build / "fit").stdout, ANSWER)

    def test_a_cuda_gradient_asks_for_its_language(self):
        self.edit("CMakeLists.txt", "WRT w)", "WRT w TARGET cuda)")
        prefix = f"-DCMAKE_PREFIX_PATH={self.prefix}"
        done = self.call("cmake", "-S", self.source, "-B", self.build, prefix, status=1)
        self.assertIn("enable_language(CUDA)", done.stderr)

    def test_pkg_config_and_the_shared_library(self):
        description = next(self.prefix.rglob("gad.pc"))
        libraries = description.parent.parent
        done = self.call(
            "pkg-config",
            "--cflags",
            "--libs",
            "gad",
            env={"PKG_CONFIG_PATH": str(description.parent)},
        )
        objective = self.source / "objective.c"
        self.write("optimizing.c", OPTIMIZING)
        self.call(self.prefix / "bin/gadc", objective, "--wrt", "w", "--mode=problem")
        self.call("cc", "optimizing.c", objective, "objective_grad.c", *shlex.split(done.stdout))
        self.assertEqual(
            self.call("./a.out", env={"LD_LIBRARY_PATH": str(libraries)}).stdout, MINIMUM
        )
        exported = self.call(
            "nm", "-D", "--defined-only", "-j", libraries / "libgad.so"
        ).stdout.split()
        self.assertIn("gad_solve", exported)
        self.assertEqual([name for name in exported if not name.startswith("gad_")], [])

    def test_pkg_config_for_a_static_link(self):
        place = {"PKG_CONFIG_PATH": str(next(self.prefix.rglob("gad.pc")).parent)}
        flags = self.call("pkg-config", "--static", "--cflags", "--libs", "gad", env=place).stdout
        objective = self.source / "objective.c"
        self.write("optimizing.c", OPTIMIZING)
        self.call(self.prefix / "bin/gadc", objective, "--wrt", "w", "--mode=problem")
        files = ["optimizing.c", objective, "objective_grad.c"]
        self.call("cc", "-static", *files, *shlex.split(flags))
        self.assertEqual(self.call("./a.out").stdout, MINIMUM)

    def test_it_stands_alone(self):
        for name in ("share/man/man1/gadc.1", "share/bash-completion/completions/gadc"):
            self.assertTrue((self.prefix / name).is_file(), name)
        for path in [*self.prefix.rglob("*.cmake"), *self.prefix.rglob("*.pc")]:
            for place in (ROOT, BUILD, self.folder):
                self.assertNotIn(f"{place}/", path.read_text(), path)
        command = [self.prefix / "bin/gadc", self.source / "objective.c", "--wrt=w", "--minimize"]
        command += ["--json", "--at", "n=3, t={0,1,2}, y={1,3,4}"]
        self.assert_close(json.loads(self.call(*command).stdout)["x"]["w"], [22 / 15, 1.2], 1e-7)
        # It must be using its own runtime, and not the build's.
        next(self.prefix.rglob("libgad.a")).unlink()
        self.assertIn("cannot find libgad.a", self.call(*command, status=1).stderr)
