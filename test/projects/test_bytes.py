"""Floats and pointers that generic code moves a char or a word at a time."""

from project import Project

SWAPS = {
    "indexed": "for (size_t k = 0; k < size; k++) { char t = a[k]; a[k] = b[k]; b[k] = t; }",
    "counting down": "while (size--) { char t = *a; *a++ = *b; *b++ = t; }",
    "tested last": "do { int t = *a; *a++ = *b; *b++ = t; } while (--size > 0);",
    "backwards": "for (int k = size; k-- > 0;) { char t = a[k]; a[k] = b[k]; b[k] = t; }",
    "to an end": "for (char *end = a + size; a != end; a++, b++) { char t = *a; *a = *b; *b = t; }",
    "through a buffer": """unsigned char t[64];
      for (size_t k = 0; k < size; k++) t[k] = a[k];
      for (size_t k = 0; k < size; k++) a[k] = b[k];
      for (size_t k = 0; k < size; k++) b[k] = t[k];""",
    "by words": """long *p = (long *)a, *q = (long *)b;
      for (size_t k = 0; k < size / sizeof *p; k++) { long t = p[k]; p[k] = q[k]; q[k] = t; }""",
    "by two words": """long *p = (long *)a, *q = (long *)b, s = p[0], t = p[1]; (void)size;
      p[0] = q[0], p[1] = q[1], q[0] = s, q[1] = t;""",
}
SORT = """
static void sort(void *items, int count, size_t size, int (*is_less)(const void *, const void *)) {
  char *first = items;
  if (count < 2) return;
  for (int i = 1; i < count; i++)
    if (is_less(first + i * size, first)) swap(first, first + i * size, size);
  sort(first + size, count - 1, size, is_less);
}
static int is_lower(const void *a, const void *b) { return LEVEL((const item *)a) < LEVEL((const item *)b); }
double f(int n, const double *x) {
  item items[n];
  double squares[n], sum = 0;
  for (int i = 0; i < n; i++) squares[i] = x[i] * x[i], items[i] = (item){MAKE};
  sort(items, n, sizeof *items, is_lower);
  for (int i = 0; i < n; i++) sum = 0.8 * sum + LEVEL(&items[i]) * items[i].weight;
  return sum + squares[0];
}"""
ITEMS = {
    "integer": ("int weight; double level;", "(p)->level", "i, sin(x[i])"),
    "pointer": ("const double *level; double weight;", "*(p)->level", "&squares[i], x[i]"),
    "float": ("float weight; double level;", "(p)->level", "i + 0.5f, sin(x[i])"),
}


def program(swap, item="integer"):
    members, level, make = ITEMS[item]
    return f"""typedef struct {{ {members} }} item;
#define LEVEL(p) ({level})
#define MAKE {make}
static void swap(char *a, char *b, size_t size) {{ {swap} }}{SORT}"""


class Bytes(Project):
    def test_each_way_to_swap(self):
        for name, swap in SWAPS.items():
            with self.subTest(name):
                self.differences(program(swap))

    def test_records_with_pointers_or_floats_of_two_sizes(self):
        for item in ("pointer", "float"):
            with self.subTest(item):
                self.differences(program(SWAPS["indexed"], item))

    def test_records_whose_floats_lie_at_odd_offsets(self):
        for name in ("indexed", "through a buffer"):
            with self.subTest(name):
                source = program(SWAPS[name]).replace("struct", "struct __attribute__((packed))", 1)
                self.differences(source)

    def test_a_copy_whose_source_is_used_too(self):
        self.differences(
            """static void copy(void *to, const void *from, size_t size) {
              unsigned char *p = to; const unsigned char *q = from; while (size--) *p++ = *q++; }
            double f(int n, const double *x) {
              double *kept = malloc(n * sizeof *kept), sum = 0;
              copy(kept, x, n * sizeof *x); copy(kept, kept + 1, (n - 1) * sizeof *x);
              for (int i = 0; i < n; i++) sum += kept[i] * x[i];
              free(kept); return sum; }"""
        )

    def test_a_name_beside_the_floats_is_only_text(self):
        self.differences(
            """struct item { char name[8]; double level; };
            __attribute__((noinline)) static void put(char *to, const char *from) {
              while ((*to++ = *from++)) {} }
            double f(int n, const double *x) {
              struct item a = {"7", x[0] * x[n - 1]}, b = {"", x[1]};
              put(b.name, a.name); return (b.name[0] - '0') * a.level * b.level; }"""
        )

    def test_a_move_that_runs_into_itself_fails(self):
        done = self.check(
            """double f(int step, const double *x) {
              double v[4] = {x[0], x[1], 0, 0}; char *p = (char *)v;
              for (int k = 0; k < 16; k++) p[k + step] = p[k];
              return v[2] * v[3]; }""",
            """double x[] = {2, 3}, d_x[2] = {0};
            CLOSE(f_grad(16, x, d_x), 6); HOLDS(d_x, 3, 2); CHECK(isnan(f_grad(8, x, d_x)));""",
        )
        self.assertIn("f.c:6: this loop moves the bytes of floats onto themselves", done.stderr)

    def test_bytes_that_are_computed_are_refused(self):
        self.refused(
            """struct item { int day; double level; };
            double f(int n, const double *x) {
              struct item items[2] = {{1, x[0]}, {2, x[1]}};
              char *a = (char *)&items[0], *b = (char *)&items[1];
              for (int k = 0; k < n; k++) a[k] ^= b[k], b[k] ^= a[k], a[k] ^= b[k];
              return items[0].level; // here
            }""",
            2104,
        )
