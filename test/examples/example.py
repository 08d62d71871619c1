"""Running a program of examples/optimizing, and reading its report."""

import re

import numpy as np
from workplace import BUILD

PROGRAMS = BUILD / "test/examples/programs"


def numbers(report: str, label: str) -> np.ndarray:
    """The numbers on the one line that starts with this label."""
    (line,) = re.findall(rf"^{label}:(.*)", report, re.MULTILINE)
    return np.array(line.split(), dtype=float)
