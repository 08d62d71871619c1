"""The benchmark must notice a wrong gradient. Nothing here needs a peer, or judges a time."""

import sys
from dataclasses import replace

import numpy as np
from workplace import GADC, ROOT, Workplace

sys.path.append(str(ROOT / "bench/gradients"))

import native  # noqa: E402
from measurement import TOLERANCE, Failure, Measurement, disagreement  # noqa: E402
from workload import load  # noqa: E402

SETTINGS = native.Settings(GADC, [], "gcc", ["-O0"], workspace=False)


class Checks(Workplace):
    def test_scaling_multiplies_the_largest_size_and_the_lengths_that_use_it(self) -> None:
        workload = load("gmm", 3)
        self.assertEqual(workload.sizes, {"d": 10, "k": 25, "n": 6000})
        self.assertEqual([array.length for array in workload.arrays], [25, 250, 1375, 60000])

    def test_the_results_are_the_value_and_the_gradient(self) -> None:
        workload = load("logsumexp", 1)
        native.prepare(workload, self.folder)
        terms = np.exp(workload.values()[0])
        expected = Measurement(0, np.append(np.log(terms.sum()), terms / terms.sum()))
        for workspace in (False, True):
            settings = replace(SETTINGS, workspace=workspace)
            measured = native.measure_gadc(workload, settings, self.folder)
            self.assertLessEqual(disagreement(expected, measured, workload), TOLERANCE)

    def test_a_wrong_gradient_fails(self) -> None:
        workload = load("peakfit", 1)
        native.prepare(workload, self.folder)
        self.write(
            "wrong.c",
            "double call_function(void *const *);\n"
            "double call_gradient(void *const *arrays, double *gradient) {\n"
            "  gradient[0] = 1;\n  return call_function(arrays);\n}\n",
        )
        with self.assertRaisesRegex(Failure, "disagrees with a central difference"):
            native.measure(workload, ["gcc", "wrong.c"], self.folder)

    def test_a_large_input_does_not_hide_an_error_in_a_small_one(self) -> None:
        workload = load("lstm", 1)
        weights, head = workload.inputs
        right = np.concatenate([[1], np.full(weights.length, 1e9), np.ones(head.length)])
        for last in (1.000001, np.nan):
            wrong = np.append(right[:-1], last)
            difference = disagreement(Measurement(0, right), Measurement(0, wrong), workload)
            self.assertFalse(difference <= TOLERANCE, last)
