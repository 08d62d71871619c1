"""Two floats fill half of a register. Neither the idle lanes nor that half raise an exception."""

from ctypes import c_float

from library import Loading, array, exceptions_of

# A sum in double keeps the floats as few as the doubles.
SOURCE = """
double NAME(int n, const float *p, const float *x) {
  double s = 0;
  for (int i = 0; i < n; i++) {
    if (x[i] < 1e20f) { float u = x[i] * p[0]; s += TERM; }
  }
  return s;
}
"""
TERMS = ("x[2 * (int)u] * u * u * p[1]", "u > 2 ? u * u * p[1] : u * u * u * p[0] * p[1]")


class IdleLanes(Loading):
    def test_half_a_register(self):
        source = "".join(
            SOURCE.replace("NAME", f"f{number}").replace("TERM", term)
            for number, term in enumerate(TERMS)
        )
        library = self.load(source, "--fn f0 --wrt p --fn f1 --wrt p", "", "gcc -O3 -DGAD_LANES=2")
        p, x = array([1.1, 0.5], c_float), array([1, 1e30, 2, 3] * 4, c_float)
        for function in library.f0_grad, library.f1_grad:
            _, raised = exceptions_of(lambda f=function: f(len(x), p, x, array([0, 0], c_float)))
            self.assertEqual(raised, 0)
