/* Threads that add to shared weights, gather through a table, and fill an array.
 * flags: -fopenmp
 * x: 0.7 -0.4 0.9
 * value: 10.59057474792345
 * gradient: 0.56324227328 0.37611656462 0.48052845836
 */
#include <math.h>
#include <stdlib.h>

double f(int n, const double *x) {
  int count = 7001 * n, *pick = malloc(count * sizeof *pick);
  double *hidden = malloc(count * sizeof *hidden), first = 0, second = 0;
  for (int i = 0; i < count; i++) pick[i] = i * 7 % 11 % n;
  for (int i = 0; i < count; i++) {
    double z = 0;
    int next = 0;
    for (int row = 0; row < n - 1; row++)
      for (int column = row + 1; column < n; column++) z += x[next++] * cos(0.001 * i * column);
    hidden[i] = tanh(z);
  }
  for (int i = 0; i < count; i++) first += exp(x[pick[i]] * hidden[i]);
  for (int i = 0; i < 150 * n; i++)
    for (int j = i + 1; j < 150 * n; j++) second += hidden[i] * sin(hidden[j]);
  free(pick);
  free(hidden);
  return log(first) + second / 1e5;
}
