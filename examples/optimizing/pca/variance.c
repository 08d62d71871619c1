// Minus the variance along each of `count` axes, which are the columns of a row-major matrix.
// Unequal weights sort the axes; with equal ones, any basis of the best subspace would do.
double weighted_variance(int dimensions, int count, const double *axes, const double *covariance) {
  double sum = 0;
  for (int axis = 0; axis < count; axis++) {
    double variance = 0;
    for (int row = 0; row < dimensions; row++) {
      for (int column = 0; column < dimensions; column++) {
        variance += axes[row * count + axis] * covariance[row * dimensions + column] *
                    axes[column * count + axis];
      }
    }
    sum -= (count - axis) * variance;
  }
  return sum;
}
