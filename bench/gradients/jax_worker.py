"""Times JAX or Enzyme on one core. It is a process of its own, since either can crash.

Usage: jax_worker.py jax|enzyme WORKLOAD SCALE CLANG [CLANG-FLAG...]
It writes the value and gradient to the file `results`, and prints the seconds.
"""

import os
import sys
import time
from collections.abc import Callable
from functools import partial

import jax
import numpy as np
from array_forms import FORMS
from workload import Workload, load

MIN_ROUNDS = 3
TIMING_SECONDS = 0.4


def best_time(function: Callable[..., object], workload: Workload) -> tuple[float, np.ndarray]:
    arrays = jax.device_put(workload.values())
    compiled = jax.jit(function).lower(*arrays).compile()
    times: list[float] = []
    while len(times) < MIN_ROUNDS or sum(times) < TIMING_SECONDS:
        start = time.perf_counter()
        results = jax.block_until_ready(compiled(*arrays))
        times.append(time.perf_counter() - start)
    return min(times), np.concatenate([np.ravel(part) for part in jax.tree.leaves(results)])


def main() -> None:
    tool, name, scale, clang, *flags = sys.argv[1:]
    # Before JAX starts its threads, which it counts by the cores that it may use.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)

    workload = load(name, int(scale))
    if tool == "enzyme":
        from enzyme_call import variants

        functions = variants(workload, clang, flags)
    else:
        objective = partial(FORMS[name], *workload.sizes.values())
        functions = [jax.value_and_grad(objective, tuple(range(len(workload.inputs))))]
    seconds, results = min(
        (best_time(each, workload) for each in functions), key=lambda run: run[0]
    )
    results.tofile("results")
    print(seconds)


if __name__ == "__main__":
    main()
