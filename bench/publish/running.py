"""Builds and runs the benchmarks' programs, and reads what they print."""

import os
import platform
import re
import subprocess
from functools import cache
from pathlib import Path

from results import ROOT

BUILD = Path(os.environ.get("GAD_BUILD_DIR", ROOT / "build")).resolve()
CLANG = os.environ.get("GAD_CLANG", "clang")

Rows = list[list[str]]  # The headings come first.


def run(*command: str | int | Path, **variables: str) -> str:
    words = [str(word) for word in command]
    environment = os.environ | variables
    return subprocess.check_output(words, env=environment, text=True)


def find(pattern: str, printed: str, count: int) -> list[tuple[str, ...]]:
    """The groups of each line that matches. A table with a row missing is never stored."""
    found = [match.groups() for match in re.finditer(pattern, printed, re.MULTILINE)]
    if len(found) != count:
        raise ValueError(f"expected {count} lines like {pattern!r} in:\n{printed}")
    return found


@cache
def runtime_benchmarks() -> Path:
    folder = BUILD / "bench-runtime"
    run("cmake", "-S", ROOT / "runtime", "-B", folder, "-DGAD_BUILD_BENCHMARKS=ON")
    run("cmake", "--build", folder, "--parallel", os.cpu_count() or 1)
    return folder / "bench"


def compiler_name(command: str) -> str:
    family = "Clang" if "clang" in command else "GCC"
    return f"{family} {run(command, '-dumpversion').strip().partition('.')[0]}"


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = model[1] if model else platform.machine()
    return f"Measured on {os.cpu_count()} cores ({processor}), with {compiler_name('gcc')}."
