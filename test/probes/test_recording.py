"""Generated code must record what plain C does, and taps what finite differences find."""

import math
import re
import shutil

from linking import STRICT, Linking
from workplace import CLANG, ROOT

PROGRAMS = ROOT / "test/probes/programs"
MODELS = re.findall(r"X\((\w+)\)", (PROGRAMS / "data.h").read_text())
CHOICES = " ".join(f"--fn {name} --wrt w" for name in MODELS)


class Recording(Linking):
    def setUp(self):
        super().setUp()
        shutil.copytree(PROGRAMS, self.folder, dirs_exist_ok=True)
        self.build("reference", "reference.c")
        self.numbers = [float(word) for word in self.call("./reference").stdout.split()]
        self.expected = self.records("reference.jsonl")

    def generate(self, flags, *words, compiler="gcc"):
        self.gadc(f"models.c {CHOICES} {flags}")
        self.build("generated", *STRICT, *words, "generated.c", "models_grad.c", compiler=compiler)

    def check(self, *words, keeps=lambda step, name: True):
        output = self.call("./generated", *words, env={"OMP_NUM_THREADS": "2"}).stdout
        self.assert_close([float(word) for word in output.split()], self.numbers, 1e-6)
        found = self.records("generated.jsonl")
        self.assertEqual(sorted(found), sorted(key for key in self.expected if keeps(*key[:2])))
        for key, (value, count) in found.items():
            wanted, wanted_count = self.expected[key]
            self.assertEqual(count, wanted_count, key)
            if math.isnan(wanted):
                self.assertTrue(math.isnan(value), key)
            else:
                tolerance = 1e-6 if "adjoint" in key[1] else 1e-12
                self.assertAlmostEqual(value, wanted, None, key, tolerance * max(1, abs(wanted)))

    def test_selection_and_sampling_at_run_time(self):
        self.assertEqual({key[0] for key in self.expected}, set(range(len(MODELS))))
        self.generate("--diagnostics='*'")
        self.check("*", "1")
        self.check("*", "2", keeps=lambda step, name: step % 2 == 0 or name == "square")
        self.check("*/sum", "1", keeps=lambda _, name: re.search("^square|/sum$", name))
        self.check("*", "100", "pass", keeps=lambda _, name: "adjoint" not in name)

    def test_without_analyses(self):
        self.generate("--diagnostics='*' -fdisable-analysis=all", compiler=CLANG)
        self.check("*", "1")

    def test_in_threads(self):
        self.generate("--diagnostics='*' -fopenmp", "-fopenmp")
        self.check("*", "1")

    def test_selection_by_gadc(self):
        self.generate("--diagnostics=z --diagnostics='*least' -fno-vectorize", "-O2")
        self.check("*", "1", keeps=lambda _, name: re.search("^square|/z$|least$", name))
