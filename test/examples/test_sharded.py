"""The sharded fit, against Newton's method on the whole data set."""

import math
import os

import numpy as np
from example import PROGRAMS, numbers
from workplace import Workplace

SAMPLES = 10001


def best_weights() -> np.ndarray:
    place = np.arange(SAMPLES)
    features = np.column_stack([np.ones(SAMPLES), np.sin(place), np.cos(0.37 * place)])
    positive = place * np.sqrt(2) % 1 < 1 / (1 + np.exp(-features @ [0.5, 2, -1]))
    weights = np.zeros(3)
    for _ in range(20):
        chance = 1 / (1 + np.exp(-features @ weights))
        hessian = features.T * (chance * (1 - chance)) @ features
        weights -= np.linalg.solve(hessian, features.T @ (chance - positive))
    return weights


class Sharded(Workplace):
    def test_any_number_of_ranks_finds_the_best_weights(self) -> None:
        launcher = os.environ.get("GAD_MPIEXEC", "mpirun")
        expected = best_weights()
        for ranks in (1, 2, 3):
            with self.subTest(ranks=ranks):
                report = self.call(launcher, "-n", ranks, PROGRAMS / "sharded").stdout
                self.assertEqual(
                    numbers(report, "samples on rank 0")[0], math.ceil(SAMPLES / ranks)
                )
                self.assert_close(numbers(report, "weights"), expected, 1e-6)
