"""Results that are kept between calls. Optimizers ask for a value and then its gradient."""

from project import Project

TWICE = """
double x[N], d_x[N] = {0}; fill(x, N, 0.4); x[2] = x[1];
double plain = f(N, x);
EACH (round, 2) CLOSE(f_grad(N, x, d_x), plain);
CLOSE(f(N, x), plain);
EACH (i, N) SLOPE(d_x[i] / 2, f(N, x), x[i]);
"""
SUM = """
double f(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < 3; i++) sum += (i + n) * g(x[i]);
  return sum + g(x[0]); }"""
WORK = "{ value = 0; for (int i = 0; i < n; i++) value += sin(x[i]) * x[0]; }"


class Caches(Project):
    def twice(self, source, flags=""):
        self.check(source, TWICE, f"--fn f {flags}")

    def test_one_entry(self):
        self.twice(
            """double at = -9, kept;
            static double g(double a) { if (a != at) { at = a; kept = a * sin(a); } return kept;
              }"""
            + SUM
        )

    def test_an_early_return_with_a_flag_and_counters(self):
        self.twice(
            """struct { int is_valid, hits, misses; double at, kept; } cache;
            __attribute__((noinline)) static double g(double a) {
              if (cache.is_valid && a == cache.at) { cache.hits++; return cache.kept; }
              cache.misses++; cache.is_valid = 1; cache.at = a;
              return cache.kept = exp(a); }"""
            + SUM
        )

    def test_a_tolerance(self):
        self.twice(
            """static double at = -9, kept;
            static double g(double a) {
              if (fabs(a - at) > 1e-14) kept = a * a * a, at = a;
              return kept; }"""
            + SUM,
            "--embed",
        )

    def test_a_ring_of_entries(self):
        self.twice(
            """double at[4] = {9, 9, 9, 9}, kept[4]; int next;
            static double g(double a) {
              for (int k = 0; k < 4; k++) if (at[k] == a) return kept[k];
              double result = cos(a);
              at[next] = a, kept[next] = result, next = (next + 1) % 4;
              return result; }"""
            + SUM
        )

    def test_a_whole_vector_as_the_key(self):
        for test in (
            "int same = 1; for (int i = 0; i < n; i++) if (x[i] != at[i]) same = 0;",
            "int i = 0; while (i < n && x[i] == at[i]) i++; int same = i == n;",
            "double d = 0; for (int i = 0; i < n; i++) d = fmax(d, fabs(x[i] - at[i])); "
            "int same = !d;",
            "double d = 0; for (int i = 0; i < n; i++) d += (x[i] - at[i]) * (x[i] - at[i]);"
            "int same = d < 1e-30;",
            "int same = !memcmp(at, x, n * sizeof *x);",
        ):
            with self.subTest(test):
                self.twice(
                    f"""double at[32], value;
                    double f(int n, const double *x) {{ {test}
                      if (!same) {{ memcpy(at, x, n * sizeof *x); {WORK} }}
                      return value * value; }}"""
                )

    def test_a_flag_in_memory_and_an_array_of_results(self):
        self.twice(
            """double at[32], residual[32]; int is_stale = 1;
            __attribute__((noinline)) static void set(int n, const double *x) {
              for (int i = 0; i < n; i++) { is_stale |= at[i] != x[i]; at[i] = x[i]; } }
            double f(int n, const double *x) {
              set(n, x);
              if (is_stale) for (int i = 0; i < n; i++) residual[i] = at[i] * at[0] - 1;
              is_stale = 0;
              double sum = 0;
              for (int i = 0; i < n; i++) sum += residual[i] * residual[i];
              return sum; }"""
        )

    def test_other_forms(self):
        for lookup in (
            "if (a < at || a > at) at = a, kept = exp(a);",
            "if (!(a > at - 1e-12 && a < at + 1e-12)) at = a, kept = exp(a);",
            "if (fabs(a / at - 1) > 1e-12) at = a, kept = exp(at);",
            "if (kept != a) kept = a;",
            "if (a == 0) at = 0, kept = 1; else if (a != at) at = a, kept = exp(a);",
            "if (a > 99) at = kept = valid = 0; "
            "if (!valid || a != at) at = a, kept = exp(a), valid = 1;",
            "int k = 2 + (a > 0); if (k != valid || a != at) valid = k, at = a, kept = pow(a, k);",
            "if (a != at || gain != valid) at = a, valid = gain, kept = gain * a * data[1];",
        ):
            with self.subTest(lookup):
                self.twice(
                    f"""double at = -9, kept, data[] = {{1, 2}}; int valid, gain = 3;
                    static double g(double a) {{ {lookup} return kept; }}{SUM}"""
                )

    def test_an_entry_for_each_input_and_keys_of_two_numbers(self):
        for lookup in (
            "if (x[i] != at[i]) at[i] = x[i], kept[i] = (i + 1) * exp(x[i]);",
            "if (x[i] != at[i] || x[0] != by[i]) "
            "at[i] = x[i], by[i] = x[0], kept[i] = sin(x[i] * x[0]);",
        ):
            with self.subTest(lookup):
                self.twice(
                    f"""double at[32], by[32], kept[32];
                    double f(int n, const double *x) {{ double sum = 0;
                      for (int i = 0; i < n; i++) {{ {lookup} sum += kept[i]; }}
                      return sum; }}"""
                )

    def test_what_shows_whether_it_missed_is_no_cache(self):
        for step in (
            "if (u != last) last = u, held = x[i];",
            "if (u - last > 1e-9) last = u, held = i * x[1];",
            "if (u != last) last = u, held = u * u, count++; sum += count;",
            "int is_new = u != last; if (is_new) last = u, held = u * u; sum += is_new ? 1 : 0.5;",
            "if (u != last) last = u, held = u * u; else sum *= 0.9;",
            "while (update(u)) u = x[0] + 1e-3 * held;",
        ):
            with self.subTest(step):
                self.differences(
                    f"""double last, held; int count;
                    static inline int update(double a) {{ if (a == last) return 0;
                      last = a, held = 0.25 * cos(a); return 1; }}
                    double f(int n, const double *x) {{ double sum = 0; last = held = count = -9;
                      for (int i = 0; i < n; i++) {{ double u = x[0] * (i / 4 + 1);
                        {step} sum += held; }}
                      return sum; }}"""
                )

    def test_a_copy_that_is_made_only_if_it_differs(self):
        for copy in (
            "for (int i = 0; i < n; i++) if (at[i] != x[i]) at[i] = x[i];",
            "if (memcmp(at, x, n * sizeof *x)) memcpy(at, x, n * sizeof *x);",
        ):
            with self.subTest(copy):
                self.twice(
                    f"""double at[32];
                    double f(int n, const double *x) {{ double sum = 0; {copy}
                      for (int i = 0; i < n; i++) sum += sin(at[i]);
                      return sum; }}"""
                )

    def test_a_cache_in_a_parameter(self):
        self.check(
            """struct cache { double at, kept; };
            double f(double a, struct cache *c) {
              if (a != c->at) c->at = a, c->kept = a * a;
              return c->kept; }""",
            """struct cache c = {0, 0}, d_c = {0, 0}; double d_a = 0;
            f(3, &c); CLOSE(f_grad(3, &c, &d_a, &d_c), 9); CLOSE(d_a, 6);""",
        )

    def test_every_mode_recomputes(self):
        self.check(
            """double at, kept;
            double f(double a) { if (a != at) at = a, kept = a * a * a; return kept; }""",
            """double slope, curvature; f(2);
            f_tangent(2, 1, &slope); CLOSE(slope, 12);
            f_hessian(2, &curvature); CLOSE(curvature, 12);""",
            "--mode=tangent,hessian",
        )

    def test_a_total_that_is_corrected_for_each_changed_input(self):
        for update in (
            "total += sin(x[i]) - sin(at[i]); at[i] = x[i];",
            "total -= at[i] * at[i]; at[i] = x[i]; total += at[i] * at[i];",
            "double s = sin(x[i]); total += s - shares[i]; shares[i] = s; at[i] = x[i];",
            "total += (i + 1) * (x[i] - at[i]); at[i] = x[i];",
        ):
            with self.subTest(update):
                self.twice(
                    f"""double at[64], shares[64], total;
                    double f(int n, const double *x) {{
                      for (int i = 0; i < n; i++) if (x[i] != at[i]) {{ {update} }}
                      return total; }}"""
                )

    def test_a_hit_fails_where_a_correction_is_not_seen_to_vanish(self):
        self.check(
            """double at, total;
            double f(const double *x) {
              if (*x != at) { total += 2 * *x - at - at; at = *x; }
              return total; }""",
            """double x = 2, d_x = 0;
            CLOSE(f_grad(&x, &d_x), 4); CLOSE(d_x, 2);
            CHECK(isnan(f_grad(&x, &d_x))); CHECK(errno == EINVAL);""",
            "--fn f",
        )

    def test_a_models_state_is_no_cache(self):
        self.check(
            """double last, rate;
            double f(double a) { if (a != last) rate = a * a / (a - last), last = a;
              return rate; }""",
            "double d_a = 0; CLOSE(f(2), 2); CLOSE(f_grad(2, &d_a), 2); CLOSE(d_a, 0);",
        )

    def test_a_table_of_distinct_values_is_no_cache(self):
        self.check(
            """double seen[8], square[8];
            double f(int n, const double *x) {
              int count = 0; double sum = 0;
              for (int i = 0; i < n; i++) {
                int is_new = 1;
                for (int k = 0; k < count; k++) if (seen[k] == x[i]) is_new = 0;
                if (is_new) seen[count] = x[i], square[count++] = x[i] * x[i];
              }
              for (int k = 0; k < count; k++) sum += square[k];
              return sum; }""",
            "double x[] = {2, 3, 2}, d_x[3] = {0}; CLOSE(f_grad(3, x, d_x), 13); "
            "HOLDS(d_x, 4, 6, 0);",
        )

    def test_a_hit_fails_where_the_result_cannot_be_computed_again(self):
        for lookup in (
            "if (a != at[0]) at[0] = a, kept[0] = a * a + rand();",
            "long bits; memcpy(&bits, &a, 8); if (bits != key) key = bits, kept[0] = a * a;",
            "long near = llround(1e12 * a); if (near != key) key = near, kept[0] = a * a;",
            'char own[32]; sprintf(own, "%a", a); '
            "if (strcmp(own, text)) strcpy(text, own), kept[0] = a * a;",
            "for (k = (int)a % 4; at[k]; k = (k + 1) % 4) if (at[k] == a) return kept[k];"
            "at[k] = a, kept[k] = a * a;",
            "for (; k < key; k++) if (at[k] == a) return kept[k]; "
            "at[key] = a, kept[key++] = a * a;",
        ):
            with self.subTest(lookup):
                done = self.check(
                    f"""#include <stdio.h>
                    double at[4], kept[4]; long key; char text[32];
                    static double g(double a) {{ int k = 0; {lookup} return kept[k]; }}
                    double f(double a) {{ return g(a) + g(a); }}""",
                    """double d_a = 0; f_grad(2, &d_a); CLOSE(d_a, 8);
                    CHECK(isnan(f_grad(2, &d_a)) && errno == EINVAL);""",
                )
                self.assertIn("f.c:6: this reuses a result of an earlier call", done.stderr)
