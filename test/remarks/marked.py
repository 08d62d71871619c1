"""Checks remarks against source in which @ marks the place that their cause must point to."""

import re

from workplace import Workplace

MESSAGE = re.compile(r"^\S+:(\d+):(\d+): (remark|note): (.*)$", re.M)
HEADERS = "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n"


class Marked(Workplace):
    def generate(self, source, flags=""):
        """Returns the generated code, and each remark's three parts by its code."""
        self.write("f.c", HEADERS + source.replace("@", ""))
        self.done = self.gadc(f"f.c --fn f {flags} -Rgad-analysis=all -o -")
        parts = [part for part in MESSAGE.findall(self.done.stderr) if "called here" not in part[3]]
        remarks = {}
        for start in range(0, len(parts), 3):
            cost, cause, advice = parts[start : start + 3]
            self.assertEqual([cost[2], cause[2], advice[2]], ["remark", "note", "note"])
            code = int(re.search(r"\(GAD(\d{4})\)$", advice[3])[1])
            remarks.setdefault(code, []).append((cost, cause, advice))
        return self.done.stdout, remarks

    def costly(self, code, words, source, flags=""):
        generated, remarks = self.generate(source, flags)
        self.assertEqual(len(remarks.get(code, [])), 1, self.done.stderr)
        before = (HEADERS + source).partition("@")[0].split("\n")
        line, column, _, text = remarks[code][0][1]
        self.assertEqual(
            (int(line), int(column)), (len(before), len(before[-1]) + 1), self.done.stderr
        )
        self.assertRegex(text, words)
        self.assertEqual(generated, self.gadc(f"f.c --fn f {flags} -o -").stdout)
        return body_of(generated)

    def cheap(self, code, source, flags=""):
        generated, remarks = self.generate(source, flags)
        self.assertNotIn(code, remarks, self.done.stderr)
        return body_of(generated)


def body_of(generated):
    """The code that does the work, without the support code and the checks."""
    return generated[generated.index("---- The derivatives") : generated.index("---- Support code")]


def loops_of(code):
    """The text of each for loop, those nested in it included."""
    return [match[2] for match in re.finditer(r"^( *)(?=(for \(.*?^\1}))", code, re.M | re.S)]
