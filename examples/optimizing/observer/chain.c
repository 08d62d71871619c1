// The energy of beads that hang on springs, one unit apart, between two posts of height 0.
#include <math.h>

static double spring(double rise) {
  double stretch = sqrt(1 + rise * rise) - 0.9;
  return 20 * stretch * stretch;
}

double chain(int beads, const double *height) {
  double energy = 0;
  double previous = 0;
  for (int bead = 0; bead < beads; bead++) {
    energy += height[bead] + spring(height[bead] - previous);
    previous = height[bead];
  }
  return energy + spring(previous);
}
