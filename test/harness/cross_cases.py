"""Differentiates the cases for Debian's cross compilers, and runs those for Linux."""

import argparse
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from run_case import ALL_OFF, Case, Failure, Trial, listed, read_header, require_close, run

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Target:
    triple: str
    emulator: str | None
    flags: tuple[str, ...] = ()
    # It rounds wherever the optimiser happens to store, so `f` may have no one answer.
    has_x87: bool = False


TARGETS = {
    "aarch64-linux-gnu": Target("aarch64-linux-gnu", "qemu-aarch64"),
    "i686-linux-gnu-sse2": Target("i686-linux-gnu", "qemu-i386", ("-msse2", "-mfpmath=sse")),
    "i686-linux-gnu": Target("i686-linux-gnu", "qemu-i386", has_x87=True),
    "x86_64-w64-mingw32": Target("x86_64-w64-mingw32", None),
}


class CrossCase(Case):
    def __init__(self, path, options, folder):
        super().__init__(path, options, folder)
        self.target = options.machine
        self.build_command = ["--", options.gcc, *self.target.flags]
        self.emulator = options.emulator
        self.link.append("-static")

    def defines(self):
        return [*super().defines(), *self.target.flags]

    def is_for_target(self):
        try:
            checks = ["-Werror=implicit-function-declaration", "-fsyntax-only"]
            run(self.options.gcc, *checks, *self.defines(), *self.sources)
        except Failure:
            return False
        return True

    def agrees_with_itself(self):
        """Whether `f` alone has one value, however it is optimised and wherever it is rounded."""
        values = []
        for flags in ("-O0", "-O1", "-O2", "-O0 -ffloat-store", "-O0 -msse2 -mfpmath=sse"):
            program = self.folder / "alone"
            inputs = [*self.defines(), *self.sources, self.options.runner, *self.link, "-lm"]
            # The runner is asked for no derivative.
            lenient = "-Wl,--unresolved-symbols=ignore-all"
            run(self.options.gcc, "-w", *flags.split(), *inputs, lenient, "-o", program)
            values += self.call(program, f"plain {listed(self.x)}")[0]
        try:
            require_close("value", values, values[:1] * len(values), self.tolerance)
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
        if not self.target.emulator:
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
            if case.target.has_x87 and not case.agrees_with_itself():
                print(
                    f"{path} [{options.name}]: not judged, as f disagrees with itself", flush=True
                )
                return "unsettled"
            print(f"{path} [{options.name}]: {failure}", flush=True)
            return "failed"
    return "passed"


def emulator_for(options, folder):
    """None where this machine runs the code itself. Under qemu-i386, remquo has no quotient."""
    source, program = folder / "empty.c", folder / "empty"
    source.write_text("int main(void) { return 0; }\n")
    run(options.gcc, "-static", source, "-o", program)
    try:
        run(program)
    except OSError:
        return [options.machine.emulator]
    return []


def passes_for(name, options, cases):
    target = TARGETS[name]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        options.name, options.machine, options.gcc = name, target, f"{target.triple}-gcc"
        options.runner, options.emulator = Path(folder) / "runner.o", []
        if target.emulator:
            run(options.gcc, *target.flags, "-c", HERE / "case_runner.c", "-o", options.runner)
            options.emulator = emulator_for(options, Path(folder))
        counts = Counter(pool.map(partial(outcome, options), cases))
    verb = "ran" if target.emulator else "compiled"
    rest = f"{counts['skipped']} are not programs for it"
    rest += f", and {counts['unsettled']} have no one answer" if target.has_x87 else ""
    print(f"{name}: {counts['passed']} {verb}, {counts['failed']} failed; {rest}", flush=True)
    return counts["passed"] > 0 and not counts["failed"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="default: all of test/cases")
    parser.add_argument("--target", action="append", choices=TARGETS, help="default: all")
    parser.add_argument("--gadc", required=True)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    paths = options.cases or sorted((HERE.parent / "cases").rglob("*.c"))
    cases = [path for path in paths if "x" in read_header(path)]
    results = [passes_for(target, options, cases) for target in options.target or TARGETS]
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
