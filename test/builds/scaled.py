"""A function whose slope shows how its source was read, and a program that holds f_grad to f."""

import json
import shlex

from workplace import Workplace

SCALED = """\
#ifndef SCALE
#define SCALE 1
#endif
double f(double x) { return SCALE * x; }
"""
MAIN = r"""
#include <stdio.h>
double f(double), f_grad(double, double *);
int main(void) {
  double slope = 0, value = f_grad(1, &slope);
  printf("%.17g %.17g %.17g\n", f(1), value, slope);
  return 0;
}
"""
LIBRARY = "".join(
    f"#include <{name}.h>\n"
    for name in "math complex ctype float limits stdint stdio stdlib string tgmath".split()
)


def scaled_if(condition):
    """The slope is 3 where the condition holds."""
    return f"#if {condition}\n#define SCALE 3\n#endif\n{SCALED}"


class Scaled(Workplace):
    def setUp(self):
        super().setUp()
        self.write("f.c", SCALED)
        self.write("main.c", MAIN)

    def list_commands(self, *commands, folder="."):
        """Each command ends with its file."""
        entries = [
            {"directory": str(self.folder / folder), "file": line.split()[-1], "command": line}
            for line in commands
        ]
        self.write("compile_commands.json", json.dumps(entries))

    def assert_slope(self, program, slope=None):
        """The function as built decides, and `slope` shows that the flags did what was meant."""
        built, value, derivative = map(float, self.call(*program).stdout.split())
        self.assert_close([value, derivative], [built, built if slope is None else slope], 1e-14)

    def assert_built(self, command, slope, source="f.c"):
        words = shlex.split(command)
        self.call(*words, source, "f_grad.c", self.folder / "main.c", "-lm", "-o", "program")
        self.assert_slope(["./program"], slope)

    def assert_follows(self, command, slope):
        self.list_commands(f"{command} -c f.c")
        self.gadc("f.c -p .")
        self.assert_built(command, slope)
