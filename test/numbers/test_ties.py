"""Many ties in a running extreme share one derivative, in the same way under every switch."""

import ctypes
import random

from library import Loading, array

UP, DOWN = "for (int i = 0; i < n; i++)", "for (int i = n - 1; i >= 0; i--)"
START = "double best = -9;"
# Each returns the largest of some of x, or a sum of them; with the runs of indices that compete.
SEARCHES = {
    "up": (f"{START} {UP} best = fmax(best, x[i]); return best;", lambda n: [range(n)]),
    "down": (f"{START} {DOWN} best = fmax(x[i], best); return best;", lambda n: [range(n)[::-1]]),
    "least": (
        f"double best = 9; {UP} best = fmin(best, -x[i]); return -best;",
        lambda n: [range(n)],
    ),
    "from_first": (
        f"double best = x[0]; {UP} best = fmax(best, x[i]); return best;",
        lambda n: [[0, *range(n)]],
    ),
    "some": (
        f"{START} {UP} if (i % 3) best = fmax(best, x[i]); return best;",
        lambda n: [[i for i in range(n) if i % 3]],
    ),
    "single": (
        f"float best = -9; {UP} best = fmaxf(best, x[i]); return best;",
        lambda n: [range(n)],
    ),
    "rows": (
        f"""double sum = 0;
        for (int row = 0; row < n / 7; row++) {{
          {START} for (int i = 0; i < 7; i++) best = fmax(best, x[7 * row + i]);
          sum += best;
        }}
        return sum;""",
        lambda n: [range(7 * row, 7 * row + 7) for row in range(n // 7)],
    ),
    "grid": (
        f"""{START}
        for (int row = 0; row < n / 7; row++)
          for (int i = 0; i < 7; i++) best = fmax(best, x[7 * row + i]);
        return best;""",
        lambda n: [range(n // 7 * 7)],
    ),
}
SOURCE = "".join(
    f"double {name}(int n, const double x[n]) {{ {body} }}\n"
    for name, (body, _) in SEARCHES.items()
)
SETTINGS = [
    ("", "gcc -O2 -march=native"),
    ("-fopenmp", "gcc -O1 -fopenmp -DGAD_LANES=2"),
    ("-fno-vectorize", "gcc -O0"),
    *((f"-fdisable-analysis={name}", "gcc -O0") for name in ("loop", "all")),
]


def shares(name, x):
    """Each tie takes half of what those before it had."""
    gradient = [0.0] * len(x)
    for run in SEARCHES[name][1](len(x)):
        best = max(x[index] for index in run)
        first, *rest = (index for index in run if x[index] == best)
        share = 1.0
        for index in reversed(rest):
            share /= 2
            gradient[index] += share
        gradient[first] += share
    return gradient


def points(*sizes):
    draw = random.Random(1)
    for size in sizes:
        x = [draw.randrange(8) / 8 for _ in range(size)]
        for index in draw.sample(range(size), min(size, draw.randint(3, 9))):
            x[index] = 1.0
        yield x


class Ties(Loading):
    def test_every_switch_gives_the_same_shares(self):
        requests = "".join(f" --fn {name}" for name in SEARCHES) + " --mode=gradient,tangent"
        for setting in SETTINGS:
            library = self.load(SOURCE, requests, *setting)
            for x in points(7, 30, 45, 100_000 if "-fopenmp" in setting else 200):
                direction = [index % 5 for index in range(len(x))]
                for name in SEARCHES:
                    with self.subTest(name, setting=setting, size=len(x)):
                        gradient, slope = array([0] * len(x)), ctypes.c_double()
                        getattr(library, f"{name}_grad")(len(x), array(x), gradient)
                        tangent = getattr(library, f"{name}_tangent")
                        tangent(len(x), array(x), array(direction), ctypes.byref(slope))
                        expected = shares(name, x)
                        self.assertTrue(list(gradient) == expected)
                        along = sum(a * b for a, b in zip(expected, direction, strict=True))
                        self.assertEqual(slope.value, along)

    def test_kernels_give_them_too(self):
        self.write("a.c", f"#include <math.h>\n{SOURCE}")
        (x,) = points(21)
        for name in ("up", "down", "rows", "grid"):
            with self.subTest(name):
                line = f"a.c --fn {name} --target=cuda --check --at 'n=21, x={{{str(x)[1:-1]}}}'"
                result = self.gadc_json(line, env={"GADC_CUDA": "emulation"})
                self.assertEqual(result["gradient"]["x"], shares(name, x))
