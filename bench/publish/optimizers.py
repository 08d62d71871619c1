"""The tables about libgad. template.md gives each one's method."""

from statistics import median

from running import Rows, find, run, runtime_benchmarks


def optimizer_benchmark(name: str, *words: str) -> str:
    return run(runtime_benchmarks() / f"optimizers/bench_{name}", *words, OPENBLAS_NUM_THREADS="1")


def evaluations() -> Rows:
    rows = [["Tolerance", "Starts multiplied by", "libgad", "liblbfgs", "NLopt"]]
    settings = [(tolerance, "1") for tolerance in ("1e-5", "1e-6", "1e-8")]
    settings += [("1e-6", factor) for factor in ("0.5", "2", "5", "10", "100")]
    for setting in settings:
        printed = optimizer_benchmark("evaluations", *setting)
        totals = find(r" solved (\d+) of \d+; (\d+) evaluations", printed, 3)
        rows.append([*setting, *(f"{solved}; {int(count):,}" for solved, count in totals)])
    return rows


def variety() -> Rows:
    line = r"^(\S.*?) +\d+ +(\d+) +(\d+) +(\d+) +(\d+) +([\d.]+)$"
    rows = [["Runs", "Solved: libgad; liblbfgs", "Evaluations: libgad; liblbfgs", "Ratio"]]
    for name, *solved, ours, theirs, ratio in find(line, optimizer_benchmark("variety"), 10):
        rows.append([name, "; ".join(solved), f"{int(ours):,}; {int(theirs):,}", ratio])
    return rows


def iteration() -> Rows:
    found = find(r"^(\w+) +([\d.]+) ms per iteration", optimizer_benchmark("large"), 2)
    return [["Library", "ms per iteration"], *([name, f"{float(ms):.0f}"] for name, ms in found)]


def least_squares() -> Rows:
    found = find(r"^(\w+) +([\d.]+) +(\d+) +(\d+) +(\S+)$", optimizer_benchmark("residuals"), 3)
    rows = [["Library", "Seconds", "Calls for residuals alone; for a Jacobian", "Final f"]]
    for name, seconds, alone, jacobians, value in found:
        rows.append([name, f"{float(seconds):.2f}", f"{alone}; {jacobians}", value])
    return rows


def observers() -> Rows:
    found = find(r"^(\S.*?) +([\d.]+) ns per step", optimizer_benchmark("observers"), 5)
    return [["Observer", "ns per step"], *([name, f"{float(ns):.0f}"] for name, ns in found)]


def sharded_fit(samples: int, parameters: int, ranks: int) -> list[float]:
    """The seconds of the fit, then the microseconds of each phase in an evaluation."""
    program = runtime_benchmarks() / "mpi/bench_sharded_fit"
    printed = run("mpirun", "-n", ranks, program, samples, parameters, OPENBLAS_NUM_THREADS="1")
    line = r"ranks: (\S+) s .* gradient (\S+), allreduce (\S+), optimizer (\S+)$"
    return [float(number) for number in find(line, printed, 1)[0]]


def mpi() -> Rows:
    fits = [(2_000_000, 1000, 1), (2_000_000, 1000, 2)]
    fits += [(2000, parameters, 2) for parameters in (1000, 100_000, 1_000_000)]
    rounds = [[sharded_fit(*fit) for fit in fits] for _ in range(3)]
    rows = []
    for index, fit in enumerate(fits):
        _, *phases = map(median, zip(*(each[index] for each in rounds), strict=True))
        times = [f"{microseconds / 1000:.3g} ms" for microseconds in phases]
        rows.append([*(f"{size:,}" for size in fit), *times, "-"])
    low, middle, high = sorted(one[0] / two[0] for one, two, *_ in rounds)
    rows[1][-1] = f"{middle:.1f} ({low:.2f} to {high:.2f})"
    phase_names = ["Gradient", "`allreduce`", "Optimizer"]
    return [["Samples", "Parameters", "Ranks", *phase_names, "Speed-up of the fit"], *rows]
