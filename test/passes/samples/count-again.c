#include <stdlib.h>

double table(int n, const int *is_used, double a) {
  double **rows = malloc(n * sizeof *rows);
  for (int i = 0; i < n; i++) rows[i] = malloc(n * sizeof **rows);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) rows[i][j] = a;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) if (is_used[j]) a *= rows[i][j];
  for (int i = 0; i < n; i++) free(rows[i]);
  free(rows);
  return a;
}
