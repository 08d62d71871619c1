"""Random programs that are smooth, but pass through exact zeros and ties, and that compute a value
twice and compare the two. `c` has zeros and repeats, and the first n of `x` have zeros."""

from expressions import Scope
from loops import Maker
from markup import optional, replaceable
from meanings import MeaningProgram
from programs import NOINLINE

# Of a datum `t` that may be zero, and of any `u` and `v`.
SMOOTH = (
    "sqrt(t * t * (1.5 + sin(u)))",
    "v * sqrt(fabs(t) * (1 + u * u))",
    "pow(fabs(t) * (2 + cos(u)), 0.6 + 0.3 * sin(v))",
    "pow(fabs(t), 1.5 + sin(u))",
    "cbrt(t * (2 + sin(u)))",
    "hypot(t * (2 + sin(u)), t * v)",
    "sqrt(square(t * (2 + cos(u))) + square(t * v))",
    "atan2(t * u, fabs(t) * (2 + sin(v)))",
    "acos(1 - 0.3 * t * t * (2 + sin(u)))",
    "(t != 0 ? sin(t * u) / t : u)",
    "(t > 0 ? t * log(t * (1 + u * u)) : 0)",
    "fmax(u, 0) + log1p(exp(-fabs(u)))",
    "fmin(u * t, 0) - log1p(exp(-fabs(u * t)))",
    "fmax(u, v) + fmin(v, u) + fdim(u, v) - fdim(v, u)",
    "square(fabs(u)) + square(fmax(v, 0))",
    "square(hypot(u, v))",
    "square(sqrt(u * u + v * v))",
)
# Of a small whole number `$`. Each is at a step, so that its last bit decides.
STEPS = (
    "floor(log10(pow(10, $ - 7)))",
    "(int)cbrt($ * $ * $)",
    "ceil(log2(exp2($ - 3)))",
    "floor(hypot(3 * $, 4 * $) / 5)",
    "(int)(exp(log($ + 1.0)))",
    "trunc(0.1 * $ * 10 + 0.7 * $ - 0.7 * $)",
    "(cos(1e-9 * $) <= 1)",
)


class EdgeProgram(MeaningProgram):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.edginess = self.pick(0.0, 0.5, 1.5, 3.0)

    def makers(self, scope: Scope) -> list[tuple[float, Maker]]:
        extra: list[Maker] = [self.through_zero, self.through_zero, self.step]
        if self.budget > 0 and not scope.long_loops:
            extra += [self.found_again, self.found_again, self.summed_twice, self.zeros_in_memory]
        return [*super().makers(scope), *((self.edginess, maker) for maker in extra)]

    def datum(self, scope: Scope, index: str) -> str:
        """Helpers have no `c`, but `k` has its zeros too."""
        has_data = any(array.pointer == "c" for array in scope.inputs)
        return f"c[{index}]" if has_data and self.chance(0.8) else f"(0.3 * (k[{index}] & 3))"

    def through_zero(self, scope: Scope) -> str:
        if not scope.indices:
            header, body = self.loop_head(scope)
            return f"{header}{self.through_zero(body)}\n}}"
        helper = self.define(
            f"{self.pick('', '', NOINLINE)}static double #(double t, double u, double v) {{\n"
            f"return {self.pick(*SMOOTH)};\n}}",
            "smooth",
        )
        operands = ", ".join(self.expression(scope, self.pick(0, 0, 1)) for _ in range(2))
        return self.add(scope, f"{helper}({self.datum(scope, self.own_index(scope))}, {operands})")

    def zeros_in_memory(self, scope: Scope) -> str:
        name = self.name("rest")
        body = self.reader(scope, name)
        datum = self.datum(scope, "#_i")
        root = self.pick("sqrt({})", "pow({}, 0.3)", "cbrt({})", "acosh(1 + {})").format("#[#_i]")
        each = "for (int #_i = 0; #_i < n; #_i++)"
        return (
            f"{{\ndouble #[70];\n"
            f"{each} #[#_i] = fabs({datum}) * (2 + sin({self.expression(body)}));\n"
            f"{each} {self.add(scope, f'0.1 * {root}')}\n}}"
        ).replace("#", name)

    def step(self, scope: Scope) -> str:
        whole = f"(k[{self.any_index(scope)}] % 12)"
        return self.add(
            scope, f"0.1 * {self.pick(*STEPS).replace('$', whole)} * {self.leaf(scope)}"
        )

    def candidate(self, scope: Scope, name: str) -> str:
        """With no ties, but for those that last."""
        function = self.pick("exp(sin({}))", "log(2 + cos({}))", "tanh({})", "0.3 * {} * 1.1")
        if self.chance(0.3):
            return function.format("t[#_i]")
        return f"({function.format(self.expression(self.reader(scope, name)))} + 0.00137 * #_i)"

    def found_again(self, scope: Scope) -> str:
        name = self.name("again")
        candidate, each = self.candidate(scope, name), "for (int #_i = 0; #_i < n; #_i++)"
        search = self.pick("# = fmin(#, $);", "{ double #_new = $; if (#_new < #) # = #_new; }")
        other = replaceable(self.leaf(self.reader(scope, name)))
        use = self.pick(
            f"if ($ == #) #_sum += {other};",
            f"#_sum += $ != # ? 0.01 : sin({other});",
            f"if ($ <= #) #_sum += {other};",
            "#_sum += 0.05 * pow($ - #, 2.5);",
            f"if ($ - # == 0) {{ #_sum = {other}; break; }}",
        )
        return (
            f"{{\ndouble # = 1e9, #_sum = 0;\n{each} {search}\n{optional(f'{each} {use}')}".replace(
                "$", candidate
            )
            + f"{self.add(scope, 'sin(#_sum + #)')}\n}}"
        ).replace("#", name)

    def summed_twice(self, scope: Scope) -> str:
        """The second sum is kept in order by a test that never holds."""
        name = self.name("twice")
        term, each = self.candidate(scope, name), "for (int #_i = 0; #_i < n; #_i++)"
        use = self.pick(
            "#_part == # ? sin(#) : 3", "#_part != # ? 2 : cos(#)", "pow(# - #_part, 2.5) + sin(#)"
        )
        return (
            f"{{\ndouble # = 0, #_part = 0;\n{each} # += {term};\n"
            f"{each} {{\n#_part += {term};\nif (#_part > 1e9) break;\n}}\n"
            f"{self.add(scope, f'({use})')}\n}}"
        ).replace("#", name)
