"""Zeros that reach a user's rule, a norm that is summed in a loop, or a logarithm."""

import math
from ctypes import c_double

from library import Loading, array

RULES = """
double root(double a) { return sqrt(a); }
void root_pullback(double a, double seed, double *d_a) {
  if (seed != 0) *d_a += seed * 0.5 / sqrt(a);
}
double f(const double p[1], double t, double y) {
  double residual = root(p[0] * t) - y;
  return residual * residual;
}
"""
# A Matern kernel, whose Hessian at the origin is minus the weights over n.
KERNEL = """
double f(int n, const double p[n], const double *weights) {
  double sum = 0;
  for (int i = 0; i < n; i++) if (weights[i] < 9) sum += weights[i] * p[i] * p[i];
  double r = sqrt(sum / n);
  return (1 + r) * exp(-r);
}
"""
ENTROPY = """
double f(int n, const double p[1], const double *t) {
  double sum = 0;
  for (int i = 0; i < n; i++) { double q = exp(p[0] * t[i]); sum += q * log(q); }
  return sum;
}
"""
REQUEST = "--fn f --wrt p --mode=gradient,hessian"
SETTINGS = ("", "-fdisable-analysis=all")


class AtZero(Loading):
    def test_rules(self):
        for flags in SETTINGS:
            library = self.load(RULES, REQUEST, flags)
            # An exact fit, where the seed is zero but its tangent is not; and a datum of zero.
            for t, y, curvature in ((1.0, 2.0, 0.125), (0.0, 0.0, 0), (0.0, 1.0, 0)):
                slope, curve = array([0]), array([0])
                library.f_grad(array([4]), c_double(t), c_double(y), slope)
                library.f_hessian(array([4]), c_double(t), c_double(y), curve)
                self.assertEqual((slope[0], curve[0]), (0, curvature))

    def test_a_norm_in_a_loop(self):
        weights = [1, 2, 0, 10, 3]
        for flags in SETTINGS:
            matrix = array([0] * 25)
            self.load(KERNEL, REQUEST, flags).f_hessian(5, array([0] * 5), array(weights), matrix)
            for place, entry in enumerate(matrix):
                weight = weights[place // 5] % 10
                self.assertAlmostEqual(entry, 0 if place % 6 else -weight / 5)

    def test_a_subnormal_probability(self):
        curve = array([0])
        self.load(ENTROPY, REQUEST).f_hessian(2, array([-1]), array([720, 1]), curve)
        self.assertAlmostEqual(curve[0], math.exp(-1))
