"""Outputs, and parameters that are not plain arrays."""

from project import Project


class Outputs(Project):
    def test_an_output_scalar_takes_its_seed(self):
        self.check(
            """void f(int n, const double *x, double *err) {
              double s = 0; for (int i = 0; i < n; i++) s += x[i] * x[i]; *err = s; }""",
            """double x[N], d_x[N] = {0}, err = 7, d_err = 3; fill(x, N, 0);
            f_grad(N, x, &err, d_x, &d_err);
            EACH (i, N) CLOSE(d_x[i], 6 * x[i]);
            CLOSE(d_err, 0); f(N, x, &d_err); CLOSE(err, d_err);""",
            "--fn f --wrt x",
        )

    def test_an_output_that_is_added_to_keeps_its_seed(self):
        self.check(
            "void f(int n, const double *x, double *e) { while (n--) *e += sin(x[n]); }",
            """double x[N], d_x[N] = {0}, e = 7, d_e = 3; fill(x, N, 0);
            f_grad(N, x, &e, d_x, &d_e);
            EACH (i, N) CLOSE(d_x[i], 3 * cos(x[i]));
            CLOSE(d_e, 3);""",
            "--fn f --wrt x",
        )

    def test_an_array_updated_in_place(self):
        self.check(
            "void f(int n, double *y) { for (int i = 1; i < n; i++) y[i] *= y[i - 1]; }",
            """double y[] = {2, 3, 5}, d_y[] = {0, 0, 1}; f_grad(3, y, d_y);
            HOLDS(y, 2, 6, 30); HOLDS(d_y, 15, 10, 6);""",
            "--fn f",
        )

    def test_a_written_parameter_is_an_input_too(self):
        self.check(
            "void f(double a, double *y) { *y = a * *y * *y; }",
            """double y = 3, d_a = 0, d_y = 1; f_grad(2, &y, &d_a, &d_y);
            CLOSE(y, 18); CLOSE(d_a, 9); CLOSE(d_y, 12);""",
            "--fn f --wrt a",
        )

    def test_a_constant_written_to_an_output_clears_its_seed(self):
        self.check(
            """double f(double a, double *y) {
              y[0] = 4; memset(y + 1, 0, sizeof *y); if (a < 0) y[2] = a; return a; }""",
            """double y[] = {1, 1, 1}, d_y[] = {5, 6, 7}, d_a = 0; f_grad(2, y, &d_a, d_y);
            HOLDS(y, 4, 0, 1); HOLDS(d_y, 0, 0, 7); CLOSE(d_a, 1);""",
            "--fn f --wrt a",
        )

    def test_an_output_copied_from_an_input(self):
        self.check(
            "void f(int n, const double *x, double *y) { memcpy(y, x, n * sizeof *x); }",
            """double x[] = {1, 2}, y[2], d_x[] = {1, 1}, d_y[] = {3, 4}; f_grad(2, x, y, d_x, d_y);
            HOLDS(y, 1, 2); HOLDS(d_x, 4, 5); HOLDS(d_y, 0, 0);""",
            "--fn f",
        )

    def test_an_optional_output_may_be_null(self):
        self.check(
            """double f(int n, const double *x, double *r) { double s = 0;
              for (int i = 0; i < n; i++) { s += x[i] * x[i]; if (r) r[i] = x[i]; } return s; }""",
            """double x[N], d_x[N] = {0}; fill(x, N, 0); f_grad(N, x, NULL, d_x, NULL);
            EACH (i, N) CLOSE(d_x[i], 2 * x[i]);""",
        )

    def test_an_integer_output_has_no_adjoint_and_is_written_once(self):
        self.check(
            """double f(int n, const double *x, int *calls) { double s = 0;
              for (int i = 0; i < n; i++) { s += exp(x[i]); ++*calls; } return log(s); }""",
            """double x[N], d_x[N] = {0}; int calls = 0; fill(x, N, 0);
            f_grad(N, x, &calls, d_x); CHECK(calls == N);
            EACH (i, N) SLOPE(d_x[i], f(N, x, &calls), x[i]);""",
        )

    def test_a_factorisation_in_place_is_left_as_the_function_leaves_it(self):
        self.check(
            """double f(int n, double a[n][n]) { double det = 1;
              for (int k = 0; k < n; det *= a[k][k], k++) for (int i = k + 1; i < n; i++) {
                a[i][k] /= a[k][k];
                for (int j = k + 1; j < n; j++) a[i][j] -= a[i][k] * a[k][j]; }
              return det; }""",
            """double a[2][2] = {{2, 3}, {4, 7}}, d_a[2][2] = {0}; CLOSE(f_grad(2, a, d_a), 2);
            HOLDS(a[1], 2, 1); HOLDS(d_a[0], 7, -4); HOLDS(d_a[1], -3, 2);""",
        )

    def test_parameters_of_each_precision(self):
        self.check(
            "float f(float a, long double b, const float *c) { return a * b * c[1]; }",
            """float c[] = {1, 5}, d_c[2] = {0}, d_a = 1; long double d_b = 1;
            CLOSE(f_grad(2, 3, c, &d_a, &d_b, d_c), 30);
            CLOSE(d_a, 16); CLOSE(d_b, 11); HOLDS(d_c, 0, 6);""",
        )


MODEL = """
struct model { int n; double *w, *data; double bias, scale[2]; };
double f(const struct model *model) {
  double s = model->bias * model->scale[1];
  for (int i = 0; i < model->n; i++) s += model->w[i] * model->data[i];
  return s * s;
}"""
MODEL_AND_TWIN = """
double w[N], data[N], d_w[N] = {0}, d_data[N] = {0}; fill(w, N, 0); fill(data, N, 1);
struct model model = {N, w, data, 0.3, {2, 3}}, twin = {-1, d_w, d_data};
"""


class Structures(Project):
    def test_a_twin_gets_every_member(self):
        self.check(
            MODEL,
            f"""{MODEL_AND_TWIN} f_grad(&model, &twin);
            EACH (i, N) {{ SLOPE(d_w[i], f(&model), w[i]); SLOPE(d_data[i], f(&model), data[i]); }}
            SLOPE(twin.bias, f(&model), model.bias); CHECK(twin.n == -1 && twin.w == d_w);
            EACH (i, 2) SLOPE(twin.scale[i], f(&model), model.scale[i]);""",
        )

    def test_a_null_member_marks_constant_data(self):
        self.check(
            MODEL,
            f"""{MODEL_AND_TWIN} twin.data = NULL; f_grad(&model, &twin); fill(d_data, N, 1);
            EACH (i, N) {{ SLOPE(d_w[i], f(&model), w[i]); CHECK(data[i] == d_data[i]); }}""",
        )

    def test_wrt_picks_a_pointer_member_and_leaves_the_rest_alone(self):
        self.check(
            MODEL,
            f"""{MODEL_AND_TWIN} f_grad(&model, &twin); CLOSE(twin.bias, 0);
            EACH (i, N) {{ SLOPE(d_w[i], f(&model), w[i]); CLOSE(d_data[i], 0); }}""",
            "--fn f --wrt model.w",
        )

    def test_wrt_picks_members_held_by_value(self):
        self.check(
            MODEL,
            f"""{MODEL_AND_TWIN} f_grad(&model, &twin); CLOSE(twin.bias, 0); CLOSE(d_w[0], 0);
            SLOPE(twin.scale[1], f(&model), model.scale[1]);""",
            "--fn f --wrt model.scale",
        )

    def test_wrt_picks_a_nested_struct(self):
        self.check(
            """struct layer { double *w, b; }; struct net { struct layer first, second; };
            double f(const struct net *net) {
              return net->first.w[0] * net->second.w[0] * net->first.b * net->second.b; }""",
            """double u = 2, v = 3, d_v = 0;
            struct net net = {{&u, 5}, {&v, 7}}, twin = {.second = {&d_v, 0}}; f_grad(&net, &twin);
            CLOSE(d_v, 70); CLOSE(twin.second.b, 30);""",
            "--fn f --wrt net.second",
        )

    def test_wrt_picks_a_member_of_a_struct_passed_by_value(self):
        self.check(
            """struct p { double a, b; };
            __attribute__((noinline)) static double g(struct p p) { return p.a * p.b; }
            double f(struct p p) { return g(p); }""",
            """struct p twin = {0}; f_grad((struct p){2, 3}, &twin);
            CLOSE(twin.a, 0); CLOSE(twin.b, 2);""",
            "--fn f --wrt p.b",
        )

    def test_wrt_tells_apart_two_structs_of_one_type(self):
        self.check(
            """struct layer { double *w, b; }; struct net { struct layer first, second; };
            __attribute__((noinline)) static double apply(const struct layer *l, int n, double h) {
              double s = l->b * l->b; for (int i = 0; i < n; i++) s += sin(l->w[i] * h); return s; }
            double f(int n, const struct net *net) { struct layer copy = net->first;
              return apply(&net->second, n, apply(&net->first, n, 0.3)) * copy.b * *copy.w; }""",
            """double u[N], v[N], d_u[N] = {0}, d_v[N] = {0}, h_u[N] = {0}, h_v[N] = {0}, slope;
            fill(u, N, 1); fill(v, N, 2);
            struct net net = {{u, 0.5}, {v, 0.7}}, twin = {{d_u, 0}, {d_v, 0}};
            f_grad(N, &net, &twin); CLOSE(twin.first.b, 0);
            SLOPE(twin.second.b, f(N, &net), net.second.b);
            double along = twin.second.b * 0.7;
            EACH (i, N) { CLOSE(d_u[i], 0); SLOPE(d_v[i], f(N, &net), v[i]);
              along += d_v[i] * v[i]; }
            double t[N]; fill(t, N, 2); struct net way = {{t, 9}, {t, 0.7}};
            f_tangent(N, &net, &way, &slope); CLOSE(slope, along);
            struct net product = {{h_u, 0}, {h_v, 0}}; f_hvp(N, &net, &way, &twin, &product);
            CLOSE(product.first.b, 0); CLOSE(h_u[0], 0); CLOSE(d_u[0], 0);
            CLOSE(product.second.b, 2 * 0.7 * 0.5 * u[0]);""",
            "--fn f --wrt net.second --mode=gradient,tangent,hvp",
        )

    def test_wrt_follows_a_pointer_that_may_be_to_either_member(self):
        self.check(
            """struct node { double a, b, *w, *data; const struct node *next; };
            double cube(const double *p) { return *p * *p * *p; }
            void cube_pullback(const double *p, double seed, double *d_p) {
              if (d_p) *d_p += 3 * *p * *p * seed; }
            double f(int n, const struct node *s) { double sum = cube(&s->a) + cube(&s->b);
              const double *table[] = {&s->a, &s->b, s->w, s->data};
              for (int i = 0; i < n; i++) sum += (i + 1) * *table[i];
              for (; s; s = s->next) sum += 100 * s->b;
              return sum; }""",
            """double w = 1, data = 1, d_w = 0, d_data = 0;
            struct node last = {1, 1}, s = {2, 3, &w, &data, &last};
            struct node d_last = {0}, twin = {0, 0, &d_w, &d_data, &d_last}; f_grad(4, &s, &twin);
            CLOSE(twin.a, 0); CLOSE(twin.b, 129); CLOSE(d_w, 3); CLOSE(d_data, 0);
            CLOSE(d_last.b, 0);""",
            "--fn f --wrt s.b,s.w",
        )

    def test_wrt_tells_apart_members_in_an_array_and_by_value(self):
        self.check(
            """typedef struct { double x, y; } Point; typedef struct { Point at, speed; } Body;
            double f(int n, const Body *b, Body one) { double s = one.at.x * one.speed.x;
              for (int i = 0; i < n; i++) s += b[i].at.x * b[i].speed.x + b[i].at.y * b[i].speed.y;
              return s; }""",
            """Body b[N], d[N] = {0}, d_one = {0}; EACH (i, N) b[i] = (Body){{i, 2}, {3, 4}};
            f_grad(N, b, b[5], d, &d_one); HOLDS(&d_one.at.x, 3, 0, 0, 0);
            EACH (i, N) HOLDS(&d[i].at.x, 0, 4, i, 0);""",
            "--fn f --wrt b.at.y,b.speed.x,one.at",
        )

    def test_wrt_refuses_a_member_that_it_cannot_follow(self):
        for body in (
            "return (&s->a)[n]; // here",
            "if (n) s->other = &s->b; // here\nreturn *(n > 1 ? s->other : &s->a);",
        ):
            head = "struct s { double a, b, *other; };\ndouble f(int n, struct s *s)"
            self.refused(f"{head} {{\n{body}\n}}", 2114, "--wrt s.b")

    def test_a_scratch_member_carries_the_derivative(self):
        self.check(
            """struct model { double *w, *hidden; };
            double f(int n, struct model *model) { double s = 0;
              for (int i = 0; i < n; i++) model->hidden[i] = tanh(model->w[i]);
              for (int i = 1; i < n; i++) s += model->hidden[i] * model->hidden[i - 1];
              return s; }""",
            """double w[N], h[N], d_w[N] = {0}, d_h[N] = {0}; fill(w, N, 0);
            struct model model = {w, h}, twin = {d_w, d_h}; f_grad(N, &model, &twin);
            EACH (i, N) { SLOPE(d_w[i], f(N, &model), w[i]); CLOSE(d_h[i], 0); }
            twin.hidden = NULL; CHECK(isnan(f_grad(N, &model, &twin)));""",
            "--fn f --wrt model.w",
        )

    def test_a_written_member_is_an_input_too(self):
        self.check(
            """struct s { double w, state; };
            double f(struct s *s) { s->state = s->state * s->w; return s->state; }""",
            """struct s s = {2, 3}, twin = {0}; f_grad(&s, &twin);
            CLOSE(twin.w, 3); CLOSE(twin.state, 2); CLOSE(s.state, 6);""",
            "--fn f --wrt s.w",
        )

    def test_a_table_of_rows_with_a_constant_one(self):
        self.check(
            """double f(int n, const double *const *rows) { double s = 0;
              for (int r = 0; r < 3; r++) for (int i = 0; i < n; i++)
              s += sin(rows[r][i] * rows[0][i]);
              return s; }""",
            """double a[N], b[N], d_a[N] = {0}; fill(a, N, 0); fill(b, N, 1);
            const double *rows[] = {a, b, a}; double *twins[] = {d_a, NULL, d_a};
            f_grad(N, rows, twins); EACH (i, N) SLOPE(d_a[i], f(N, rows), a[i]);""",
        )

    def test_a_linked_list(self):
        self.check(
            """struct node { double v; const struct node *next; };
            double f(const struct node *p) { double s = 1; for (; p;
              p = p->next) s *= p->v; return s; }""",
            """struct node c = {5}, b = {3, &c}, a = {2, &b}, d_b = {0}, d_a = {0, &d_b};
            CLOSE(f_grad(&a, &d_a), 30); CLOSE(d_a.v, 15); CLOSE(d_b.v, 10); CLOSE(c.v, 5);""",
        )

    def test_an_array_of_structs_updated_in_place(self):
        self.check(
            """struct body { float mass; int id; double at, speed; };
            void f(int n, struct body *b) {
              for (int i = 0; i < n; i++) { b[i].at += b[i].speed * b[i].mass; b[i].id = i; } }""",
            """struct body b[N], d[N];
            EACH (i, N) { b[i] = (struct body){2, 0, 1, i}; d[i] = (struct body){0, 9, 1, 0}; }
            f_grad(N, b, d);
            EACH (i, N) { CLOSE(d[i].mass, i); CLOSE(d[i].speed, 2); CLOSE(d[i].at, 1);
                          CHECK(d[i].id == 9 && b[i].id == i); }""",
            "--fn f",
        )

    def test_members_swapped_by_the_function(self):
        self.check(
            """struct grid { double *now, *next; };
            double f(struct grid *g) { g->next[0] = g->now[0] * g->now[0];
              double *t = g->now; g->now = g->next; g->next = t; return 3 * g->now[0]; }""",
            """double a = 2, b = 0, d_a = 0, d_b = 0; struct grid g = {&a, &b}, twin = {&d_a, &d_b};
            CLOSE(f_grad(&g, &twin), 12); CLOSE(d_a, 12);
              CHECK(g.now == &b && twin.now == &d_a);""",
        )

    def test_a_struct_by_value_is_the_functions_own(self):
        self.check(
            """typedef struct { double a; int k; const double *p; } Pack;
            double f(Pack s) { s.a *= s.a; s.p++; return s.a * *s.p * s.k; }""",
            """double p[] = {1, 5}, d_p[2] = {0}; Pack twin = {1, 0, d_p};
            CLOSE(f_grad((Pack){3, 2, p}, &twin), 90);
            CLOSE(twin.a, 61); HOLDS(d_p, 0, 18); CHECK(twin.p == d_p);""",
        )

    def test_a_void_context_is_constant(self):
        self.check(
            "double f(double a, void *context) { return a * *(double *)context; }",
            "double c = 4, d_a = 0; f_grad(2, &c, &d_a); CLOSE(d_a, 4); CLOSE(c, 4);",
        )

    def test_a_function_pointer_parameter(self):
        self.check(
            """double cube(double u) { return u * u * u; } double (*chosen)(double) = cube;
            double f(double a, double (*g)(double)) { return g(a); }""",
            """double d_a = 0; f_grad(2, cube, &d_a); CLOSE(d_a, 12);
            CHECK(isnan(f_grad(2, erf, &d_a)));""",
            "--fn f",
        )

    def test_a_complex_parameter(self):
        self.check(
            """#include <complex.h>
            double f(double complex z, const double complex *w) { return creal(z * z * w[0]); }""",
            """double complex w = 2, d_z = 0, d_w = 0; CLOSE(f_grad(3 + I, &w, &d_z, &d_w), 16);
            CLOSE(creal(d_z), 12); CLOSE(cimag(d_z), -4); CLOSE(creal(d_w), 8);
              CLOSE(cimag(d_w), -6);""",
        )


class Rows(Project):
    def test_a_pointer_that_goes_on_past_its_row_is_no_subscript_of_it(self):
        for parameter, argument, entry in (
            ("int m, double a[][m]", "3, &A[1]", "a[1][1]"),
            ("const double *a", "(double *)(A + 1)", "a[4]"),
            ("const double *a", "&A[1][0]", "a[4]"),
        ):
            self.check(
                f"""static double pick({parameter}) {{ return sin({entry}); }}
                double f(int n, const double *x) {{ double A[50][3];
                  for (int i = 0; i < n; i++) for (int j = 0; j < 3; j++) A[i][j] = x[j] * i;
                  return pick({argument}); }}""",
                """double x[] = {1, 2, 3}, d_x[3] = {0}; f_grad(3, x, d_x);
                HOLDS(d_x, 0, 2 * cos(4), 0);""",
                "--fn f",
            )
            self.assertNotRegex(self.read("d.c"), r"A\[1\](;|\[4\])")


class Pullbacks(Project):
    def test_the_seed_scales_a_fused_loop(self):
        self.check(
            """double f(int n, const double *x) {
              double s = 0; for (int i = 0; i < n; i++) s += sin(x[i]); return s / n; }""",
            """double x[N], d_x[N] = {0}; fill(x, N, 0); CLOSE(f_pullback(N, x, -2, d_x), f(N, x));
            EACH (i, N) CLOSE(d_x[i], -2 * cos(x[i]) / N);""",
            "--mode=pullback",
        )

    def test_a_zero_seed_passes_nothing_through_an_infinite_partial(self):
        self.check(
            "double f(double a) { return sqrt(a); }",
            "double d_a = 1; f_pullback(0, 0, &d_a); CLOSE(d_a, 1);",
            "--mode=pullback",
        )

    def test_a_struct_result(self):
        self.check(
            """struct r { double sum; int k; float product[2]; };
            struct r f(double a, double b) { return (struct r){a + b, 4, {a * b, 1}}; }""",
            """double d_a = 0, d_b = 0;
              struct r r = f_pullback(2, 3, (struct r){1, 9, {10, 7}}, &d_a, &d_b);
            CLOSE(r.product[0], 6); CHECK(r.k == 4); CLOSE(d_a, 31); CLOSE(d_b, 21);""",
            "--fn f --mode=pullback",
        )

    def test_a_complex_result(self):
        self.check(
            "#include <complex.h>\ndouble complex f(double a) { return cexp(I * a); }",
            """double d_a = 0; CLOSE(cimag(f_pullback(1, 2 + 3 * I, &d_a)), sin(1));
            CLOSE(d_a, -2 * sin(1) + 3 * cos(1));""",
            "--fn f --mode=pullback",
        )

    def test_an_integer_result_has_no_seed(self):
        self.check(
            "int f(double a, double *y) { *y = a * a; return 7; }",
            """double y, d_a = 0, d_y = 1; CHECK(f_pullback(3, &y, &d_a, &d_y) == 7);
              CLOSE(d_a, 6);""",
            "--fn f --mode=pullback",
        )


class Aliasing(Project):
    def test_inputs_and_their_adjoints_may_overlap(self):
        self.check(
            """double f(int n, const double *a, const double *b) {
              double s = 0; for (int i = 0; i < n; i++) s += a[i] * sin(b[i]); return s; }""",
            """double x[N], d_x[N] = {0}; fill(x, N, 0); f_grad(N - 1, x, x + 1, d_x, d_x + 1);
            EACH (i, N) SLOPE(d_x[i], f(N - 1, x, x + 1), x[i]);""",
        )

    def test_may_alias_allows_an_output_over_its_input(self):
        self.check(
            """void f(int n, const double *x, double *y) {
              for (int i = 0; i < n; i++) y[i] = sin(x[i]) + 0.5 * x[i]; }
            double last(double *a) { double b[N_]; memcpy(b, a, sizeof b); f(N_ - 1, b, b + 1);
              return b[N_ - 1]; }""".replace("N_", "21"),
            """double a[N], b[N], d_b[N] = {[N - 1] = 1}; fill(a, N, 0.01); fill(b, N, 0.01);
            a[0] = b[0] = 0; f_grad(N - 1, b, b + 1, d_b, d_b + 1);
            CLOSE(d_b[0], pow(1.5, N - 1)); CLOSE(d_b[N - 1], 0); CLOSE(b[N - 1], last(a));""",
            "--fn f -fmay-alias",
        )

    def test_may_alias_allows_a_parameter_to_point_into_a_global(self):
        self.check(
            """double shared[2] = {3, 0};
            double f(double a, const double *c) { double s = a * *c; shared[0] = 5;
              return s * *c; }""",
            "double d_a = 0; CLOSE(f_grad(2, shared, &d_a), 30); CLOSE(d_a, 15);",
            "--fn f --wrt a -fmay-alias",
        )

    def test_may_alias_does_not_lose_a_derivative_in_constant_data(self):
        self.check(
            "double f(double a, double *y, const double *c) { *y = a * a; return *c; }",
            """double y = 0, d_a = 0, d_y = 0;
            CHECK(isnan(f_grad(3, &y, &y, &d_a, &d_y)) || d_a == 6);""",
            "--fn f --wrt a -fmay-alias",
        )

    def test_may_alias_requires_derivatives_to_overlap_as_the_arguments_do(self):
        errors = self.check(
            """double f(int n, const double x[n], double y[n], double a) {
              for (int i = 0; i < n; i++) y[i] = a * x[i] * x[i];
              return y[n - 1]; }""",
            """double b[] = {2, 0, 0}, y[2], d_b[4] = {0}, d_y[2] = {0}, d_a = 0, out[12], slope;
            CHECK(isnan(f_grad(2, b, b + 1, 1, d_b, d_y, &d_a)) && errno == EINVAL);
            CHECK(isnan(f_grad(2, b, b + 1, 1, d_b, d_b + 2, &d_a)));
            CHECK(isnan(f_grad(2, b, y, 1, d_b, d_b, &d_a)));
            CHECK(isnan(f_grad(2, b, y, 1, d_b, d_y, d_y)));
            CHECK(isnan(f_grad(2, b, y, 1, b, d_y, &d_a)));
            CHECK(isnan(f_tangent(2, b, b + 1, 1, d_b, d_y, 0, &slope)));
            CHECK(isnan(f_jacobian(2, b, b + 1, 1, out)));
            CLOSE(f_grad(2, b, b + 1, 1, d_b, d_b + 1, &d_a), 16); HOLDS(d_b, 32, 0, 0);""",
            "--fn f -fmay-alias --mode=gradient,tangent,jacobian",
        ).stderr
        self.assertIn("f_grad: d_x and d_y must overlap as x and y do", errors)

    def test_may_alias_does_not_lose_a_derivative_in_a_global(self):
        errors = self.check(
            """double shared[2];
            double f(double a, const double *c) { shared[1] = a * a; return *c * shared[1]; }""",
            """double c = 2, d_a = 0; CHECK(isnan(f_grad(3, shared + 1, &d_a)));
            f_grad(3, &c, &d_a); CLOSE(d_a, 12);""",
            "--fn f --wrt a -fmay-alias",
        ).stderr
        self.assertIn("f_grad: c overlaps shared", errors)

    def test_a_tangent_that_is_the_point_is_never_taken_for_constant_data(self):
        errors = self.check(
            """struct model { const double *w; };
            double plain(const double *x) { return *x * *x; }
            double either(int k, const double *x, const double *c) { return plain(k ? x : c); }
            double member(const struct model *m) { return plain(m->w); }""",
            """double x = 3, copy = 3, c = 1, slope; struct model m = {&x}, way = {&copy};
            plain_tangent(&x, &x, &slope); CLOSE(slope, 18);
            CHECK(isnan(either_tangent(1, &x, &c, &x, &slope)));
            either_tangent(1, &x, &c, &copy, &slope); CLOSE(slope, 18);
            struct model shallow = m; CHECK(isnan(member_tangent(&m, &shallow, &slope)));
            member_tangent(&m, &way, &slope); CLOSE(slope, 18);""",
            "--fn plain --fn either --wrt x --fn member --mode=tangent",
        ).stderr
        self.assertIn("either_tangent: the tangent of x is x itself; pass a copy", errors)
