"""--timing."""

import re

from workplace import Workplace

VALLEY = (
    "double f(double x, double y) { return (1 - x) * (1 - x) + 9 * (y - x * x) * (y - x * x); }"
)


class Timing(Workplace):
    def test_each_phase_has_one_row_and_the_rows_sum_to_the_whole(self):
        self.write("a.c", VALLEY)
        done = self.gadc("a.c --minimize --timing --events --json")
        rows = re.findall(r"^(\w+) +(\d*) +([\d.]+)us +([\d.]+)%$", done.stderr, re.MULTILINE)
        *phases, total = rows
        entered = re.findall(r'"(\w+)", "enter"', done.stdout)
        self.assertNotIn("bookkeeping", entered)
        self.assertCountEqual(
            [(name, int(count)) for name, count, _, _ in phases],
            [("bookkeeping", 1), *((name, entered.count(name)) for name in set(entered))],
        )
        self.assertEqual(total[0], "TOTAL")
        self.assertAlmostEqual(sum(float(row[2]) for row in phases), float(total[2]), delta=0.3)
        self.assertAlmostEqual(sum(float(row[3]) for row in phases), 100, delta=0.03)
