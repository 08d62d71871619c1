"""-fopenmp gives the serial answer, the same bits on every run, and no data race."""

from workplace import CLANG, ROOT, Workplace

CASE = ROOT / "test/cases/threads/shared_weights.c"

MAIN = """\
#include <stdio.h>
double f_grad(int n, const double *x, double *d_x);
int main(void) {
  double x[3] = {0.7, -0.4, 0.9}, d_x[3] = {0};
  double value = f_grad(3, x, d_x);
  printf("%a %a %a %a\\n", value, d_x[0], d_x[1], d_x[2]);
}
"""

FAILING_THREADS = """\
#include <errno.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
double f_grad(int n, const double *x, double *d_x);
void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size) { return omp_in_parallel() ? NULL : __real_malloc(size); }
int main(void) {
  double x[3] = {0.7, -0.4, 0.9}, d_x[3] = {0};
  return !(isnan(f_grad(3, x, d_x)) && errno == ENOMEM);
}
"""

COUNTS_ERRORS = """\
int errors;
double f(int n, const double *x) {
  double total = 0;
  for (int i = 0; i < n; i++) {
    if (x[i] < 0) errors++;
    total += x[i] * x[i];
  }
  return total;
}
"""

TWO_CALLERS = """\
#include <pthread.h>
double f_grad(int n, const double *x, double *d_x);
static void *call(void *result) {
  double x[3] = {0.7, 0.4, 0.9}, d_x[3] = {0};
  f_grad(3, x, d_x);
  return result;
}
int main(void) {
  pthread_t other;
  pthread_create(&other, NULL, call, NULL);
  return pthread_join(other, call(NULL));
}
"""


class Threads(Workplace):
    def build(self, flags, *compiler, main=MAIN):
        self.write("main.c", main)
        self.gadc(f"'{CASE}' --fn f -o a.c {flags}")
        warnings = ("-Wall", "-Wextra", "-Werror")
        self.call(*compiler, "-O1", *warnings, "main.c", "a.c", "-lm", "-o", "main")

    def numbers(self, threads, **environment):
        done = self.call("./main", env={"OMP_NUM_THREADS": str(threads), **environment})
        return [float.fromhex(word) for word in done.stdout.split()]

    def test_any_number_of_threads_repeats_exactly(self):
        self.build("-fdisable-analysis=all", "gcc")
        serial = self.numbers(1)
        for flags in ("-fopenmp", "-fopenmp -fno-vectorize"):
            self.build(flags, "gcc", "-fopenmp")
            seen = set()
            for threads in (1, 2, 3, 7):
                first = self.numbers(threads)
                self.assert_close(first, serial, 1e-11)
                self.assertEqual(self.numbers(threads), first)
                seen.add(tuple(first))
            self.assertGreater(len(seen), 1, "the sums were never divided")

    def test_no_race(self):
        self.build("-fopenmp", CLANG, "-fopenmp", "-fsanitize=thread", "-g")
        # Archer tells the sanitizer about OpenMP's own synchronisation.
        archer = self.call(CLANG, "-print-file-name=libarcher.so").stdout.strip()
        options = "ignore_noninstrumented_modules=1 halt_on_error=1"
        self.assertEqual(len(self.numbers(3, TSAN_OPTIONS=options, OMP_TOOL_LIBRARIES=archer)), 4)

    def test_a_global_that_the_source_leaves_alone_is_not_written(self):
        self.write("f.c", COUNTS_ERRORS)
        self.write("main.c", TWO_CALLERS)
        self.gadc("f.c -o a.c")
        self.call(CLANG, "-fsanitize=thread", "main.c", "f.c", "a.c", "-lm", "-o", "main")
        self.call("./main")

    def test_a_thread_out_of_memory_fails_the_call(self):
        self.build("-fopenmp", "gcc", "-fopenmp", "-Wl,--wrap=malloc", main=FAILING_THREADS)
        done = self.call("./main", env={"OMP_NUM_THREADS": "2"})
        self.assertIn("out of memory", done.stderr)

    def test_with_the_loop_analysis_off_it_is_serial_and_says_so(self):
        done = self.gadc(f"'{CASE}' --fn f -o a.c -fopenmp -fdisable-analysis=loop")
        self.assertNotIn("_OPENMP", self.read("a.c"))
        self.assertIn("one thread", done.stderr)
