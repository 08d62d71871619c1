/* Three loops that share one grid, with a sum, and with sides that may be empty.
 * sizes: a=5 b=9 c=13
 * sizes: a=2 b=1 c=4
 * wrt: u[a*b*c] weight[a*b*c]
 */
double box_stencil(int a, int b, int c, const double *u, const double *weight) {
  double energy = 0;
  for (int i = 1; i < a; i++) {
    for (int j = 1; j < b; j++) {
      for (int k = 1; k < c; k++) {
        int at = (i * b + j) * c + k;
        double slope = 3 * u[at] - u[at - 1] - u[at - c] - u[at - b * c];
        energy += weight[at] * slope * slope;
      }
    }
  }
  return energy;
}
