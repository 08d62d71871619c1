/* Gotos between the arms of an if, into a switch, and around variable-length arrays.
 * x: 0.7 -0.4 1.3 0.25
 * value: 1.750107440380006
 * gradient: 5.4491839804 1.5814438837 4.3322026989 2.0661196508
 */
double f(int n, const double *x) {
  double s = x[0];
  int visits = 0;
  if (n > 2) {
  first:
    s *= x[1];
    if (visits++ < 2) goto second;
  } else {
    s = 100;
  second:
    s += x[2];
    goto first;
  }
  for (int i = 0; i < n; i++) {
    if (i == 1) goto inside;
    switch (i) {
      double kept;
    case 0:
      kept = s * s;
    case 2 ... 2:
      kept = i ? s : kept;
      s += 0.1 * kept;
    inside:
      s -= x[i];
    case 7:
      s *= 1.1;
      break;
    default:
      continue;
    }
    s += 0.2;
  }
  for (int i = 0; i < n; i++)
    if (x[i] > 50) return 0;
  double row[n];
  for (int i = 0; i < n; i++) {
    row[i] = s * x[i];
    if (i == n - 1) goto filled;
    if (s > 50) return 1;
  }
  s = 0;
filled:
  return row[0] * row[n - 1] + s + (n > 1 ? ({ if (s > 70) return 2; s * s; }) : 0);
}
