#include <stdlib.h>

double table(int n, double a) {
  double **rows = malloc(n * sizeof *rows);
  for (int i = 0; i < n; i++) rows[i] = malloc(n * sizeof **rows);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) rows[i][j] = a;
  a = rows[n - 1][0];
  for (int i = 0; i < n; i++) free(rows[i]);
  free(rows);
  return a;
}
