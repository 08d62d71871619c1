"""Whole random programs: loops, and the memory and functions that they work on."""

from expressions import Array, Index, Scope, doubles
from loops import Loops, Maker
from markup import optional

# `x` holds 2n inputs, of which the second n repeat a few values. `y` is read and written, and `c`
# is constant.
SIGNATURE = "int n, int m, const int *k, const double *x, double *y, const double *c"
NOINLINE = "__attribute__((noinline)) "


class Program(Loops):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.awkwardness = self.pick(0.0, 0.3, 1.0, 2.5)  # How much of it is about memory.
        self.array_helpers: list[str] = []
        self.definitions = ""

    def makers(self, scope: Scope) -> list[tuple[float, Maker]]:
        makers = super().makers(scope)
        if self.budget <= 0:
            return makers
        extra = (
            self.alias, self.alias, self.copy, self.record, self.union, self.linked_list,
            self.temporary, self.temporary, self.growing, self.address, self.walk,
        )  # fmt: skip
        weight = self.awkwardness * (0.35 if scope.indices else 1)
        rules = [(6, self.call_with_rule)] if self.has_rules else []
        return [*makers, *((weight, maker) for maker in extra), (5, self.call), *rules]

    def pointer(self, scope: Scope, writable: bool) -> str:
        arrays = scope.outputs if writable else scope.inputs + scope.outputs
        return self.pick(*[array.pointer for array in arrays if array.pointer] or [""])

    def alias(self, scope: Scope) -> str:
        name, writable = self.name("p"), self.chance(0.6)
        first, second = self.pointer(scope, writable), self.pointer(scope, writable)
        if not first:
            return ""
        kind, test = "double" if writable else "const double", self.condition(scope)
        forms = [
            (f"{kind} *# = {test} ? {first} : {second};", "#"),
            (f"{kind} *#[2] = {{{first}, {second}}};", "#[m & 1]"),
            (f"{kind} *# = {first}, **#_at = &#;\nif ({test}) *#_at = {second};", "#"),
        ]
        if writable:
            forms += [
                (f"struct view #_first = {{{first}, 0.5}}, # = #_first;", "#.at"),
                (f"union word #;\n#.real = {self.leaf(scope)};\n#.pointer = {first};", "#.pointer"),
                (f"void *# = (char *){first} + 8;", "((double *)# - 1)"),
            ]
        text, pointer = (part.replace("#", name) for part in self.pick(*forms))
        (scope.outputs if writable else scope.inputs).append(doubles(pointer, writable))
        return text + "\n" + self.statement(scope)

    def copy(self, scope: Scope) -> str:
        target, source = self.pointer(scope, True), self.pointer(scope, False)
        if not target:
            return ""
        count = self.pick("m", "3", "(n - 5)")
        target += self.pick("", " + 1", " + m")
        if self.chance(0.3):
            return f"memset({target}, 0, {count} * sizeof(double));"
        return f"memmove({target}, {source}{self.pick('', ' + 2')}, {count} * sizeof(double));"

    def record(self, scope: Scope) -> str:
        name = self.name("r")
        text = f"struct pair {name} = {{{self.expression(scope)}, 1, {self.leaf(scope)}}}, #;\n"
        copies = (f"# = {name};", f"memcpy(&#, &{name}, sizeof #);", f"# = turned({name});")
        text += self.pick(*copies) + "\n"
        text = text.replace("#", name + "_copy")
        members = [f"{name}.u", f"{name}_copy.v", f"{name}_copy.u"]
        scope.values += members
        scope.variables += members
        return text + self.statement(scope)

    def union(self, scope: Scope) -> str:
        name = self.name("w")
        return (
            f"union word {name};\n{name}.real = {self.expression(scope)};\n"
            f"{optional(self.add(scope, name + '.real'))}{name}.whole = m;\n"
            f"if ({self.condition(scope)}) {{\n{name}.real = {self.leaf(scope)} * {name}.whole;\n"
            f"{self.add(scope, f'sin({name}.real)')}\n}}"
        )

    def linked_list(self, scope: Scope) -> str:
        name = self.name("list")
        body = self.enter_loop(scope, Index(name + "_i"), False)
        text = (
            "struct node *# = NULL;\nfor (int #_i = 0; #_i < m; #_i++) {\n"
            "struct node *node = malloc(sizeof *node);\n"
            f"*node = (struct node){{{self.expression(body)}, #}};\n# = node;\n}}\n"
            "while (#) {\nstruct node *next = #->next;\n"
            + optional(f"if (next) next->value *= cos({name}->value);")
            + optional(self.add(scope, f"square({name}->value)"))
            + "free(#);\n# = next;\n}"
        )
        return text.replace("#", name)

    def growing(self, scope: Scope) -> str:
        if scope.long_loops:
            return ""
        name = self.name("grown")
        body = self.enter_loop(scope, Index(name + "_i"), True)
        text = (
            "double *# = NULL;\nint #_count = 0;\nfor (int #_i = 0; #_i < n; #_i++) {\n"
            f"if ({self.condition(body)}) continue;\n"
            "if (#_count % 4 == 0) # = realloc(#, (#_count + 4) * sizeof *#);\n"
            f"#[#_count++] = {self.expression(body)};\n}}\n"
            "for (int #_i = 0; #_i < #_count; #_i++)\n"
            f"{self.add(body, '#[#_i] * #[#_i / 2]')}\nfree(#);"
        )
        return text.replace("#", name)

    def address(self, scope: Scope) -> str:
        name = self.name("at")
        text = f"double #_a = {self.leaf(scope)}, #_b = {self.expression(scope, 1)};\n"
        other = self.pointer(scope, True)
        other = f"{other} + ({self.any_index(scope)})" if other and self.chance(0.5) else "&#_b"
        text += f"double *# = {self.condition(scope)} ? &#_a : {other};\n"
        scope.values += [f"{name}_a", f"{name}_b", f"(*{name})"]
        scope.variables += [f"{name}_a", f"(*{name})"]
        return text.replace("#", name) + self.statement(scope)

    def walk(self, scope: Scope) -> str:
        """A loop that moves pointers instead of an index."""
        target, source = self.pointer(scope, True), self.pointer(scope, False)
        if not target or scope.long_loops > 1:
            return ""
        name = self.name("to")
        body = scope.nested()
        body.values += [f"(*{name}_from)", f"(*{name}_from)"]
        step = self.pick("#++", "#++", "# += 2")
        return (
            f"const double *#_from = {source}{self.pick('', ' + 1')};\n"
            f"for (double *# = {target}{self.pick('', ' + 1')}, *#_end = {target} + n - 1; "
            f"# < #_end; {step}, #_from++)\n*# = {self.expression(body)};"
        ).replace("#", name)

    def buffer(self, scope: Scope) -> tuple[str, list[Array], str]:
        """A declaration that fills a new array, the views of it, and what frees it."""
        name, real = self.name("a"), self.real_type()
        body = self.enter_loop(scope, Index(name + "_i"), False)
        value = self.pick("0", "0.25", self.expression(body, 1), self.expression(body, 1))
        each = "\nfor (int #_i = 0; #_i < n; #_i++) "
        fill = f"{each}#[#_i] = {value};"
        arrays = [Array(name + "[{}]", name if real == "double" else "")]
        text, ending = self.pick(
            *[(f"{real} *# = malloc(n * sizeof *#);{fill}", "free(#);")] * 2,
            *[(f"{real} *# = calloc(n, sizeof *#);", "free(#);")] * 2,
            (f"{real} #[70] = {{0}};", ""),
            (f"{real} #[70];{fill}", ""),
            (f"{real} #[n];{fill}", ""),
        )
        roll = self.random.random() * 3 / (0.5 + self.awkwardness)
        if roll < 0.15:
            text = "struct pair *# = malloc(n * sizeof *#);"
            text += f"{each}#[#_i] = (struct pair){{{value}, #_i, 0.5}};"
            arrays, ending = [Array(name + "[{}].u"), Array(name + "[{}].v")], "free(#);"
        elif roll < 0.4:
            text = "double *# = calloc(2 * n, sizeof *#), *#_rest = # + "
            text += self.pick("n", "n", "n - 1", "1", "m") + ";" + fill
            arrays, ending = [doubles(name), doubles(name + "_rest")], "free(#);"
        return text.replace("#", name), arrays, ending.replace("#", name)

    def temporary(self, scope: Scope) -> str:
        if scope.long_loops > 1:
            return ""
        text, arrays, ending = self.buffer(scope)
        body = scope.nested()
        body.inputs += arrays
        body.outputs += arrays
        body.exits = []
        return f"{{\n{text}\n{self.block(body)}{self.consume(body, arrays[0])}{ending}\n}}"

    def consume(self, scope: Scope, array: Array) -> str:
        term = self.pick("#", "square(#)", "# * t[i]", "sin(#)").replace("#", array.at("i"))
        target = self.pick(*scope.sums or scope.variables[:2])
        return optional(f"for (int i = 0; i < n; i++) {target} += 0.05 * {term};")

    def call(self, scope: Scope) -> str:
        target, source = self.pointer(scope, True), self.pointer(scope, False)
        if not self.array_helpers or not target or scope.long_loops:
            return ""
        callee = self.pick(*self.array_helpers)
        if self.chance(0.3):
            callee = f"({self.condition(scope)} ? {callee} : {self.pick(*self.array_helpers)})"
        call = f"{callee}(n, m, k, t, {source}, {target}, {self.expression(scope, 1)}, 2)"
        return self.pick(f"{call};", f"{{ double result = {call}; {self.add(scope, 'result')} }}")

    def call_with_rule(self, scope: Scope) -> str:
        first, second = self.pointer(scope, False), self.pointer(scope, False)
        target, count = self.pointer(scope, True), self.pick("m", "3", "9")
        if target and self.chance(0.5):
            return f"bend({count}, {target} + {self.pick('0', 'm')}, {self.expression(scope, 1)});"
        return first and self.add(scope, f"dot({count}, {first}, {second} + 1)")

    def define_scalar_helper(self) -> None:
        name = self.name("scalar") + "_@"
        value = self.pick("sin({}) * {}", "0.5 * ({} - {})", "soft({}) + 0.2 * {}")
        value = value.format(self.pick("u", "v"), self.pick("u", "v"))
        body = self.pick(
            "",
            "if (u > 0.213) return u * v;",
            "for (int i = 0; i < 3; i++) u = 0.5 * u + sin(v * u);",
            "while (fabs(u) > 0.313 && fabs(u) < 1e3) u *= 0.5 + 0.1 * sin(v);",
            f"if (fabs(u) > 0.413 && fabs(u) < 1e3) return cos(v) * {name}(0.5 * u, sin(v));",
            "double both[2] = {u, v}; both[u > 0.1] *= v; u = both[0]; v = both[1];",
        )
        self.definitions += optional(
            f"{self.pick('', NOINLINE)}static double {name}(double u, double v) {{\n"
            f"{optional(body)}return {value};\n}}"
        )
        self.scalar_helpers.append(name)

    def define_array_helper(self) -> None:
        name = self.name("helper") + "_@"
        scope = Scope(["u", "s"], ["s", "u"], [doubles("p", False)], [doubles("q")])
        scope.exits.append("return s * u;")
        self.budget = 3
        body = self.block(scope, 2)
        if self.chance(0.3):
            source = self.pick("p", "q")
            again = f"if (depth) s += 0.5 * {name}(n, m, k, t, {source}, q, sin(s), depth - 1);"
            body += optional(again) + self.statement(scope)
        self.definitions += optional(
            f"{self.pick('', NOINLINE)}static double {name}(int n, int m, const int *k, "
            "const double *t, const double *p, double *q, double u, int depth) {\n"
            f"double s = 0.1;\n{body}return s;\n}}"
        )
        self.array_helpers.append(name)

    def text(self) -> str:
        for _ in range(self.pick(0, 0, 0, 1, 2)):
            self.define_scalar_helper()
        for _ in range(self.pick(0, 0, 0, 0, 1, 2)):
            self.define_array_helper()
        inputs = [doubles("c", False), doubles("x", False), doubles("x", False)]
        scope = Scope(["s", "u"], ["s", "u"], inputs, [doubles("y")] if self.chance(0.4) else [])
        body = f"const double *t = x + n;\n{self.real_type()} s = 0, u = x[1];\n"
        owned, endings = [], ""
        for _ in range(self.pick(0, 1, 1, 2, 2)):
            text, arrays, ending = self.buffer(scope)
            body += optional(text)
            endings += optional(ending)
            owned += arrays
            scope.outputs += arrays
        if self.chance(0.2):
            scope.exits.append("return s * u;")
        self.budget = self.pick(3, 5, 8)
        body += optional(self.loop(scope)) if self.chance(0.4) else ""
        body += self.block(scope)
        body += "".join(self.consume(scope, array) for array in owned if self.chance(0.65))
        result = self.pick(
            "s + u", "s + u", "0.5 * s - u / n", "s * x[0] + u", "s * u + s", "sin(s) + square(u)",
            "m > 3 ? s + u : 2 * s", "s > 0.0123 ? s + u : u - s", "log(1 + square(s)) + u",
        )  # fmt: skip
        return f"{self.definitions}double f@({SIGNATURE}) {{\n{body}{endings}return {result};\n}}\n"
