/* Static tables with ranges, addresses, strings, bit-fields, unions and overrides.
 * x: 0.7 -0.4 1.3 0.25
 * value: 9.879996999999998
 * gradient: 35.46071 15.625 0.3 1.72
 */
#include <stddef.h>
static const double base = 1.5;
static double weights[6] = {[0 ... 3] = 0.5, [2] = -2 * base, (int)-3.5};
struct entry { const char *name; char tag[4]; const double *at; int sign : 3; unsigned wide : 17; union { int whole; float part; }; struct { double low, high; }; };
static const struct entry entries[] = {
    {"a\0b\n", "xyz", &weights[2], -2, 70000, {.part = 0.25f}, {1, 2}},
    {.high = 3, .name = "é" + 1, .at = (const double[]){4, 5} + 1, 3, .whole = 7},
};
static const int grid[3][2] = {[0 ... 1] = {1, 2}, [1][1] = 5, [2] = {8, 9}, [2] = {3}};
static double dot(int n, double *a, const double *b) { double s = 0; while (n--) s += *a++ * *b++; return s; }
double f(int n, const double *x) {
  struct entry local = {"q", "ab", x, 1, .low = x[1], .wide = 5}, pair[2] = {local, [1].high = x[2]};
  double ramp[5] = {[1 ... 3] = x[0] * x[3], x[1]};
  double s = dot(n, weights, x) + weights[4] * x[0] + ramp[0] + ramp[2] * ramp[4];
  for (int i = 0; i < 2; i++) {
    const struct entry *e = entries + i;
    s += *e->at * e->sign * x[i] + 1e-5 * e->wide * x[2] + e->high * x[3] + 0.01 * (e->name[2 * !i] + e->tag[1]) * x[1];
    s += pair[i].low * pair[i].tag[0] * 0.01 + pair[i].high * pair[i].high + pair[i].sign * pair[i].wide * x[0];
  }
  local.sign += 3, local.wide -= 6;
  s += local.sign * x[1] + 1e-5 * local.wide++ * x[0] + local.wide;
  s += (entries[0].part + entries[1].whole + grid[1][0] + grid[1][1] + grid[2][0] + grid[2][1]) * x[0] * x[0];
  return s + 0.01 * x[1] * (offsetof(struct entry, high) + (size_t)&((struct entry *)0)->at + L"a€"[1] % 7 + sizeof __func__ + __func__[0]);
}
