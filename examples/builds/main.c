#include <stdio.h>

#include "objective_grad.h"

int main(void) {
  const double t[] = {0, 1, 2}, y[] = {1, 3, 4}, w[] = {1, 2};
  double d_w[2] = {0};
  double value = loss_grad(3, w, t, y, d_w);
  printf("loss %g, gradient %g %g\n", value, d_w[0], d_w[1]);
  return 0;
}
