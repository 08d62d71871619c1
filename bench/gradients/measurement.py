"""What one tool computed for one workload, and how long it took."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from workload import Workload

# Tools sum in different orders, and differ by no more than that explains.
TOLERANCE = 1e-9


class Failure(Exception):
    """A tool could not be built or run, or gave a wrong answer."""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    results: np.ndarray  # The value, then the gradient of each input.


def run(*command: str | int | Path, folder: Path) -> str:
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, cwd=folder, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise Failure(str(error)) from error
    if done.returncode:
        raise Failure(f"status {done.returncode} from {shlex.join(words)}\n{done.stderr[-2000:]}")
    return done.stdout


def disagreement(first: Measurement, second: Measurement, workload: Workload) -> float:
    """The worst difference in the value or an input's gradient, relative to its largest entry."""
    starts = np.cumsum([1, *(array.length for array in workload.inputs[:-1])])
    pairs = zip(np.split(first.results, starts), np.split(second.results, starts), strict=True)
    return float(np.max([np.abs(left - right).max() / np.abs(left).max() for left, right in pairs]))
