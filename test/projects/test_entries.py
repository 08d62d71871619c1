"""What an entry checks, and the memory that it takes."""

from project import Project

SCALE = """double f(int n, const double *x, double *y) {
  for (int i = 0; i < n; i++) y[i] = 2 * x[i];
  return 0; }"""
ARRAYS = "double x[8] = {0}, y[8], d_x[8] = {0}, d_y[8] = {0}; errno = 0;"
TAPED = """
__attribute__((noinline)) static double step(double s, double u) { return sin(s * u) + u; }
double f(int n, const double *x) {
  double *heap = malloc(n * sizeof *heap), s = 1;
  if (!heap) return NAN;
  for (int i = 0; i < n; i++) heap[i] = x[i] * x[i];
  for (int k = 0; k < 20000 && s < 9; k++) s = 0.3 * step(s, heap[k % n]);
  free(heap);
  return s;
}"""
# Counts allocations, and fails the one chosen.
ALLOCATOR = """
long allocations, failing = -1;
void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);
void *__real_aligned_alloc(size_t, size_t);
#define OR_NULL(call) { return allocations++ == failing ? NULL : call; }
void *__wrap_malloc(size_t a) OR_NULL(__real_malloc(a))
void *__wrap_calloc(size_t a, size_t b) OR_NULL(__real_calloc(a, b))
void *__wrap_realloc(void *a, size_t b) OR_NULL(__real_realloc(a, b))
void *__wrap_aligned_alloc(size_t a, size_t b) OR_NULL(__real_aligned_alloc(a, b))
"""
WRAPPED = {
    "unseen": ALLOCATOR,
    "cc": ["-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc"],
}
COUNTERS = "extern long allocations, failing; double x[N], d_x[N] = {0}; fill(x, N, 0);"


class Checks(Project):
    def fails(self, call, message, source=SCALE, flags=""):
        done = self.check(source, f"{ARRAYS} CHECK(isnan({call})); CHECK(errno == EINVAL);", flags)
        self.assertIn(message, done.stderr)

    def test_a_null_adjoint(self):
        self.fails("f_grad(4, x, y, NULL, d_y)", "d_x is null")

    def test_a_null_adjoint_of_a_scalar(self):
        self.fails("f_grad(1, NULL)", "d_a is null", "double f(double a) { return a; }")

    def test_an_output_over_part_of_an_input(self):
        self.fails("f_grad(4, x, x + 3, d_x, d_y)", "y overlaps")

    def test_an_adjoint_over_an_argument(self):
        self.fails("f_grad(4, x, y, x + 1, d_y)", "d_x overlaps")

    def test_the_adjoint_of_an_output_over_another(self):
        self.fails("f_grad(4, x, y, d_x, d_x + 2)", "d_y overlaps")

    def test_equal_pointers_of_unknown_length(self):
        source = "double f(const double *x) { double s = 0; while (*x) s += *x++; return s; }"
        self.fails("f_grad(x, x)", "d_x overlaps", source)

    def test_a_twin_member_that_is_the_data_itself_is_not_written(self):
        self.check(
            "struct s { double *w; }; double f(struct s *s) { return s->w[0]; }",
            "double w = 3; CLOSE(f_grad(&(struct s){&w}, &(struct s){&w}), 3); CLOSE(w, 3);",
        )

    def test_neighbours_and_empty_arrays_do_not_overlap(self):
        self.check(
            SCALE,
            f"""{ARRAYS} CLOSE(f_grad(4, x, x + 4, d_x, d_x + 4), 0);
            CLOSE(f_grad(0, x, x, d_x, d_x), 0); CLOSE(f_grad(-1, NULL, NULL, NULL, NULL), 0);""",
        )

    def test_the_users_handler_gets_the_message(self):
        done = self.check(
            SCALE,
            f"{ARRAYS} CHECK(isnan(f_grad(4, x, y, NULL, d_y)));",
            cc=["-includestdio.h", "-DGAD_ON_ERROR(message)=puts(message)"],
        )
        self.assertEqual((done.stdout, done.stderr), ("f_grad: d_x is null\n", ""))


class Memory(Project):
    def test_each_allocation_may_fail_without_a_leak(self):
        self.check(
            TAPED,
            f"""{COUNTERS} f_grad(N, x, d_x); long total = allocations; CHECK(total > 0);
            for (failing = 0; failing < total; failing++) {{
              allocations = errno = 0; CHECK(isnan(f_grad(N, x, d_x)));
              CHECK(errno == ENOMEM); }}""",
            "--fn f",
            **WRAPPED,
        )

    def test_a_workspace_allocates_nothing_the_second_time(self):
        self.check(
            TAPED.replace("malloc(n * sizeof *heap)", "(double[21]){0}").replace("free(heap);", ""),
            f"""{COUNTERS} f_workspace workspace = {{0}}; double again[N] = {{0}};
            f_grad_with(&workspace, N, x, d_x); CHECK(allocations > 0); allocations = 0;
            f_grad_with(&workspace, N, x, again); CHECK(allocations == 0);
            EACH (i, N) {{ CHECK(again[i] == d_x[i]); SLOPE(d_x[i], f(N, x), x[i]); }}
            f_workspace_free(&workspace);""",
            "--fn f",
            **WRAPPED,
        )

    def test_a_workspace_serves_other_sizes_and_survives_an_error(self):
        self.check(
            TAPED,
            """double x[N]; fill(x, N, 0); f_workspace workspace = {0};
            EACH (round, 3) { int n = round == 1 ? N : 3; double d_x[N] = {0};
              CHECK(isnan(f_grad_with(&workspace, n, x, NULL)));
              f_grad_with(&workspace, n, x, d_x); EACH (i, n) SLOPE(d_x[i], f(n, x), x[i]); }
            f_workspace_free(&workspace); f_workspace_free(&workspace);""",
            "--fn f",
        )

    def test_a_block_that_the_function_returns_is_the_callers(self):
        self.check(
            """double f(double a, char **name) { *name = malloc(2); strcpy(*name, "a");
              return a * a; }""",
            """char *name; double d_a = 0; f_grad(3, &name, &d_a);
            CLOSE(d_a, 6); CHECK(!strcmp(name, "a")); free(name);""",
        )

    def test_an_input_that_the_function_frees(self):
        self.check(
            "double f(double *x) { double s = x[0] * x[1]; free(x); return sin(s); }",
            """double *x = malloc(2 * sizeof *x), d_x[2] = {0}; x[0] = 2; x[1] = 3; f_grad(x, d_x);
            HOLDS(d_x, 3 * cos(6), 2 * cos(6));""",
        )
