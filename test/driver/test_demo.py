"""The demo's objective, through the commands that the manual gives for it."""

import math
import re
import shutil

from workplace import ROOT, Workplace


class Wind(Workplace):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "examples/wind", self.folder, dirs_exist_ok=True)

    def test_it_has_a_remark_and_a_fused_loop(self):
        said = self.gadc("objective.c --wrt p -Rgad-analysis=loop").stderr
        self.assertRegex(said, r"(?s)remark: .*\(GAD1001\).* 1 fused, 1 in SIMD lanes")
        self.call("cc", "-O1", "measure.c", "objective.c", "objective_grad.c", "-lm")
        self.assertRegex(self.call("./a.out").stdout, r"cost: \d+\.\d+ times")

    def test_the_fit_finds_the_simulated_winds(self):
        at = "n=2000, angle=@angles.csv, p={0,1,0.5,4,0.5}"
        found = self.gadc_json(f"objective.c --wrt p --minimize --at '{at}'")["x"]["p"]
        # Within the sampling error of 2000 angles.
        self.assert_close(found, [math.log(65 / 35), 0.8, math.log(4), 3.9, math.log(9)], 0.1)

    def test_the_manual_s_commands_work(self):
        for page in ("command-line.md", "wrong-derivative.md"):
            text = (ROOT / "docs" / page).read_text()
            (line,) = re.findall(r"^gadc (objective\.c .*)$", text, re.MULTILINE)
            self.assertRegex(self.gadc(line).stdout, r"(?m)^(ok:|converged)")
