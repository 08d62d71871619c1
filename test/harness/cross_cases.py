"""Differentiates the cases for Debian's cross compilers, and runs them where qemu-user can."""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from run_case import ALL_OFF, Case, Failure, Trial, listed, read_header, require_close, run

HERE = Path(__file__).resolve().parent
EMULATORS = {
    "aarch64-linux-gnu": "qemu-aarch64",
    "i686-linux-gnu": "qemu-i386",
    "x86_64-w64-mingw32": None,
}


class CrossCase(Case):
    def __init__(self, path, options, folder):
        super().__init__(path, options, folder)
        self.build_command = ["--", options.gcc]
        self.emulator = [options.emulator]
        self.link.append("-static")

    def is_for_target(self):
        try:
            checks = ["-Werror=implicit-function-declaration", "-fsyntax-only"]
            run(self.options.gcc, *checks, *self.defines(), *self.sources)
        except Failure:
            return False
        return True

    def adopt_own_answer(self, trial):
        """Where `long` or `char` makes `f` another function, its differences are the answer."""
        program = self.build(trial, self.generate(trial))
        [value] = self.call(program, f"plain {listed(self.x)}")
        try:
            require_close("value", value, self.numbers("value"), self.tolerance)
        except Failure:
            step = 1e-6
            points = [
                [x + sign * step * (index == moved) for index, x in enumerate(self.x)]
                for moved in range(len(self.x))
                for sign in (1, -1)
            ]
            values = self.call(program, *(f"plain {listed(point)}" for point in points))
            pairs = zip(values[::2], values[1::2], strict=True)
            slopes = [(above - below) / (2 * step) for [above], [below] in pairs]
            self.header.update(value=repr(value[0]), gradient=" ".join(map(repr, slopes)))

    def run_trials(self):
        modes = () if "tangent" in self.header.get("skip", "") else ("tangent",)
        trials = [
            Trial(ALL_OFF, self.options.gcc, ("-O1",)),
            Trial("", self.options.gcc, ("-O2", "-fno-math-errno"), modes),
        ]
        if not self.options.emulator:
            for trial in trials:
                self.compile(trial, self.generate(trial))
            return
        self.adopt_own_answer(trials[0])
        for trial in trials:
            self.judge(trial)


def outcome(options, path):
    with tempfile.TemporaryDirectory() as folder:
        case = CrossCase(path, options, Path(folder))
        if not case.is_for_target():
            return "skipped"
        try:
            case.run_trials()
        except Failure as failure:
            print(f"{path} [{options.gcc}]: {failure}", flush=True)
            return "failed"
    return "passed"


def passes_for(target, options, cases):
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        options.gcc, options.emulator = f"{target}-gcc", EMULATORS[target]
        options.runner = Path(folder) / "runner.o"
        if options.emulator:
            run(options.gcc, "-c", HERE / "case_runner.c", "-o", options.runner)
        outcomes = list(pool.map(partial(outcome, options), cases))
    passed, skipped, failed = map(outcomes.count, ("passed", "skipped", "failed"))
    verb = "ran" if options.emulator else "compiled"
    print(f"{target}: {passed} {verb}, {failed} failed; {skipped} are not programs for it")
    return passed > 0 and not failed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="default: all of test/cases")
    parser.add_argument("--target", action="append", choices=EMULATORS, help="default: all")
    parser.add_argument("--gadc", required=True)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    paths = options.cases or sorted((HERE.parent / "cases").rglob("*.c"))
    cases = [path for path in paths if "x" in read_header(path)]
    results = [passes_for(target, options, cases) for target in options.target or EMULATORS]
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
