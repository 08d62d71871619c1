"""Random control flow, and above all loops that are independent or very nearly so."""

from collections.abc import Callable

from expressions import Array, Expressions, Index, Scope, doubles
from markup import optional

# A header, and the other indices that stay in bounds. `#` is the index.
LONG_LOOPS = (
    *[("for (int # = 0; # < n; #++) {", ())] * 8,
    *[("for (int # = 1; # < n - 1; #++) {", ("# - 1", "# + 1"))] * 3,
    ("for (int # = 1; # < n; ++#) {", ("# - 1",)),
    ("for (int # = 0; # + 2 < n; #++) {", ("# + 1", "# + 2")),
    ("for (int # = m; # < n; #++) {", ("# - m", "# - 2")),
    ("for (int # = 0; # < n - m; #++) {", ("# + m",)),
    ("for (int # = 0; # < n / 2; #++) {", ("2 * #", "2 * # + 1", "# + n / 2")),
    ("for (int # = 0; # <= n - 9; #++) {", ("# + 8", "# + 4", "# + 3")),
    ("for (int # = n - 1; # >= 0; #--) {", ()),
    ("for (int # = n - 2; # > 0; #--) {", ("# - 1", "# + 1")),
    ("for (int # = n; #-- > 0;) {", ()),
    ("for (int # = 0; # < n - 1; # += 2) {", ("# + 1",)),
    ("for (int # = n - 1; # >= 2; # -= 3) {", ("# - 2",)),
    ("for (int # = 1; # < n; # += m) {", ("# - 1",)),
    ("for (int # = 0; # != n; #++) {", ()),
    ("for (unsigned # = 1; # < (unsigned)n; #++) {", ("# - 1",)),
    ("for (size_t # = 0; # < (size_t)n - 1; #++) {", ("# + 1",)),
    ("for (size_t # = n; #--;) {", ()),
    ("for (long # = 0; # < n; #++) {", ()),
    ("for (unsigned char # = 0; # < n; #++) {", ()),
    ("for (int # = 0; # < k[1]; #++) {", ("# + 1",)),
    ("for (int # = k[0]; # < k[3]; #++) {", ()),
)
SHORT_LOOPS = (
    *[("for (int # = 0; # < m; #++) {", ("# + 1", "# + m", "3 * #"))] * 4,
    ("for (int # = 0; # < 3; #++) {", ("# + 1", "2 * #")),
    ("for (int # = m - 1; # >= 0; #--) {", ("# + 1",)),
    ("for (int # = 0; # < m - 3; #++) {", ("# + 2",)),
    ("for (int # = 1; # < n; # *= 3) {", ("# - 1",)),
)
# Loops whose range depends on an enclosing index, `$`.
INNER_LOOPS = (
    ("for (int # = 0; # < (int)$; #++) {", ("# + 1", "$ - #")),
    ("for (int # = $ + 1; # < n; #++) {", ("# - 1", "# - $")),
    ("for (int # = 0; # <= (int)$; #++) {", ("$ - #",)),
    ("for (int # = 0; # < k[$] % 4; #++) {", ()),
)

Maker = Callable[[Scope], str]


class Loops(Expressions):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.budget = 0  # Of statements: once it is spent, only simple ones are made.

    def makers(self, scope: Scope) -> list[tuple[float, Maker]]:
        simple: list[tuple[float, Maker]] = [(4, self.assign), (4, self.store), (2, self.declare)]
        if self.budget <= 0 or scope.depth > 3:
            return simple
        outermost = 1 if scope.indices else 6
        return [
            *simple,
            (2.5 * outermost, self.loop),
            (0.4 * outermost, self.extreme),
            (0.25 * outermost, self.matrix),
            (0.15 * outermost, self.uncounted_loop),
            (0.2 * outermost, self.time_steps),
            (1.0 if scope.indices else 0.3, self.inner_sum),
            (1.2 if scope.indices else 0.2, self.scratch),
            (0.2 * outermost, self.tally),
            (0.2 * outermost, self.grid),
            (0.8 if scope.indices else 0.1, self.iteration),
            (0.3 * outermost, self.pointer_rows),
            (0.3 * outermost, self.stream),
            (2, self.branch),
            (0.3, self.switch),
            (0.3, self.goto),
            (0.2 + 4 * self.mischief, self.jump),
        ]

    def statement(self, scope: Scope) -> str:
        self.budget -= 1
        weights, makers = zip(*self.makers(scope), strict=True)
        while True:
            if text := self.random.choices(makers, weights)[0](scope):
                return optional(text)

    def block(self, scope: Scope, most: int = 3) -> str:
        return "".join(self.statement(scope) for _ in range(self.random.randint(1, most)))

    def declare(self, scope: Scope) -> str:
        name, value = self.name("v"), self.expression(scope)
        scope.values.append(name)
        scope.variables.append(name)
        return f"{self.real_type()} {name} = {value};\n" + optional(self.add(scope, name))

    def add(self, scope: Scope, term: str) -> str:
        target = self.pick(*scope.sums or scope.variables[:2])
        forms = ("# += $;", "# += $;", "# -= $;", "# = # + $;", "# = $ + #;")
        if self.strays():
            forms = ("# = $ - #;", "# = 0.5 * # + $;", "# *= 1 + 0.1 * sin($);", "# = $;", "# = $;")
        weight = ("", "0.1 * ", "0.01 * ")[scope.long_loops]
        return self.pick(*forms).replace("#", target).replace("$", weight + term)

    def assign(self, scope: Scope) -> str:
        if scope.variables and (not scope.sums or self.chance(0.3)):
            operator = self.pick("=", "=", "+= 0.1 *", "-= 0.2 *")
            return f"{self.pick(*scope.variables)} {operator} {self.expression(scope)};"
        return self.add(scope, self.expression(scope))

    def store(self, scope: Scope) -> str:
        if not scope.outputs:
            return ""
        array, value = self.pick(*scope.outputs), self.expression(scope)
        if self.chance(0.3):
            return f"{array.at(self.any_index(scope))} {self.pick('+=', '-=')} 0.1 * {value};"
        if self.chance(0.06):
            value = self.pick("0", self.number())
        operator = self.pick("=", "=", "=", "=", "+= 0.2 *", "*= 0.5 + 0.2 *")
        return f"{array.at(self.own_index(scope))} {operator} {value};"

    def enter_loop(self, scope: Scope, index: Index, is_long: bool) -> Scope:
        """Splits the arrays into those that the loop reads and those that it writes."""
        body = scope.nested()
        body.indices.append(index)
        body.long_loops += is_long
        body.exits = [*(e for e in scope.exits if " " in e), "continue;", "continue;", "break;"]
        if is_long or self.chance(0.5):
            shared = scope.variables[-2:] if scope.indices else scope.variables
            chosen = self.random.sample(shared, min(len(shared), self.pick(1, 1, 2)))
            body.sums = chosen + (scope.sums if not chosen or self.chance(0.4) else [])
            body.values = [value for value in scope.values if value not in chosen]
            body.variables = list(chosen) if self.strays() else []
            count = self.pick(0, 0, 0, 1) if scope.long_loops else self.pick(0, 1, 1, 1, 2)
            body.outputs = self.random.sample(scope.outputs, min(count, len(scope.outputs)))
            idle = [] if scope.long_loops else [a for a in scope.outputs if a not in body.outputs]
            body.inputs = [a for a in scope.inputs if a not in body.outputs or self.strays()] + idle
        return body

    def loop_head(self, scope: Scope) -> tuple[str, Scope]:
        is_long = scope.long_loops < 2 and self.chance(0.5 if scope.long_loops else 0.9)
        forms = LONG_LOOPS if is_long else SHORT_LOOPS
        if is_long and scope.indices and self.chance(0.4):
            forms = INNER_LOOPS
        header, neighbours = self.pick(*forms)
        name, outer = self.name("i"), scope.indices[-1].name if scope.indices else ""
        header, *others = (t.replace("#", name).replace("$", outer) for t in (header, *neighbours))
        return header + "\n", self.enter_loop(scope, Index(name, tuple(others)), is_long)

    def loop(self, scope: Scope) -> str:
        header, body = self.loop_head(scope)
        return header + self.block(body) + "}"

    def inner_sum(self, scope: Scope) -> str:
        name = self.name("sum")
        start = self.pick("0", "0", self.expression(scope, 0))
        header, body = self.loop_head(scope)
        body.sums, body.variables = [name], []
        text = f"{self.real_type()} {name} = {start};\n{header}"
        text += optional(self.add(body, self.expression(body))) + "}\n"
        scope.values.append(name)
        return text + self.add(scope, self.pick("{}", "square({})", "sin({})").format(name))

    def extreme(self, scope: Scope) -> str:
        """`t` repeats its values, and arithmetic on it rounds the same way in any copy."""
        best, where = self.name("best"), self.name("where")
        header, body = self.loop_head(scope)
        index = body.indices[-1].name
        tied = self.pick("t[#]", "t[k[#]]", "square(t[#])", "fabs(t[#] - 0.1)").replace("#", index)
        candidate = tied if self.chance(0.5) else self.expression(body)
        if candidate != tied:
            candidate = f"{candidate} + 0.00137 * {index}"
        beats, function, start = self.pick(("<", "fmin", "3.0"), (">", "fmax", "-3.0"))
        beats += self.pick("", "=")
        start = self.pick(start, start, "t[0]", "t[n - 1]")
        companion = self.pick("", f"{where} = {index};", f"{where}_value = {self.leaf(body)};")
        if self.strays():
            companion += self.add(body, best)
        update = self.pick(
            f"{best} = {function}({best}, candidate);",
            f"{best} = {function}(candidate, {best});",
            f"{best} = {best} {beats} candidate ? {best} : candidate;",
            *[f"if (candidate {beats} {best}) {{ {best} = candidate; {companion} }}"] * 3,
        )
        if self.chance(0.2):
            update = f"if ({self.condition(body)}) {{ {update} }}"
        extra = self.statement(body) if self.chance(0.3) else ""
        scope.values.append(best)
        use = f"({best} + {self.pick(*scope.inputs).at(where)} * {where}_value)"
        return (
            f"double {best} = {start}, {where}_value = 0.5;\nint {where} = 0;\n{header}"
            f"double candidate = {candidate};\n{update}\n{extra}}}\n"
        ) + optional(self.add(scope, self.pick(use, best, f"square({best})")))

    def tally(self, scope: Scope) -> str:
        """A loop that leaves an integer, or its last value, for the code after it."""
        name = self.name("count")
        header, body = self.loop_head(scope)
        index = body.indices[-1].name
        update = self.pick("#++;", f"# += k[{index}] & 3;", f"# = {index};", "# ^= 1;", "# -= 2;")
        update = self.pick("", f"if ({self.condition(body)}) ") + update.replace("#", name)
        if self.strays():
            body.values.append(f"(0.01 * {name})")
        term = self.expression(scope, 1)
        use = self.pick(f"({term} / (1 + abs({name})))", f"(0.01 * {name} * {term})")
        return f"int {name} = 0;\n{header}{update}\n{self.block(body, 2)}}}\n{self.add(scope, use)}"

    def stream(self, scope: Scope) -> str:
        """A loop that draws from a generator, a running offset or a clock."""
        name = self.name("stream")
        header, body = self.loop_head(scope)
        kind, update, value = self.pick(
            ("unsigned", "# = # * 1664525 + 1013904223;", "(# * 0x1p-32)"),
            ("int", f"# += k[{body.indices[-1].name}] & 3;", "t[# % n]"),
            ("double", "# += 0.01;", "#"),
        )
        update, value = update.replace("#", name), value.replace("#", name)
        update = self.pick("", "", f"if ({self.condition(body)}) ") + update
        body.values += [value] * 3
        term = self.add(body, f"sin({value} * {self.expression(body)})")
        after = self.add(scope, f"{value} * {self.leaf(scope)}")
        return f"{kind} {name} = 1;\n{header}{update}\n{term}\n{self.block(body, 2)}}}\n{after}"

    def grid(self, scope: Scope) -> str:
        """Updates a matrix by rows or columns, as a factorisation or a stencil does."""
        if scope.long_loops:
            return ""
        name, row, column = self.name("grid"), self.name("row"), self.name("column")
        body = self.enter_loop(self.enter_loop(scope, Index(row), True), Index(column), False)
        heads = [f"for (int {row} = #; {row} < n; {row}++)\n"]
        heads.append(f"for (int {column} = #; {column} < m; {column}++)\n")
        form = self.pick(
            "{}[{}][{}]", "(&{}[0][0])[({}) * m + {}]", "(&{0}[0][0])[({2}) * n + {1}]"
        )
        cell = form.format(name, row, column)

        def nest(first: int, statement: str) -> str:
            self.random.shuffle(heads)
            return "".join(heads).replace("#", str(first)) + statement + "\n"

        text = f"double {name}[n][m];\n" + nest(0, f"{cell} = {self.expression(body, 1)};")
        for _ in range(self.pick(0, 1, 1, 2)):
            rows = (row, row, f"{row} - 1", "0", f"n - {row}")
            columns = (column, column, f"{column} - 1", "0")
            a, b = (form.format(name, self.pick(*rows), self.pick(*columns)) for _ in range(2))
            operator = self.pick("=", "-= 0.3 *", "+= 0.3 *")
            text += optional(nest(1, f"{cell} {operator} sin({a} * {b} + {self.leaf(body)});"))
        return text + nest(0, self.add(body, f"{cell} * {self.leaf(body)}"))

    def scratch(self, scope: Scope) -> str:
        """Rewrites a buffer, perhaps only in part, and then reads it."""
        buffers = [array for array in scope.inputs + scope.outputs if array.writable]
        if not buffers:
            return ""
        buffer, name = self.pick(*buffers), self.name("j")
        size = self.pick("m", "m", "3", "6", "m + 1" if scope.long_loops > 1 else "n")
        body = self.enter_loop(scope, Index(name), size == "n")
        body.inputs = [a for a in body.inputs if a != buffer or self.strays()] or body.inputs
        first, end, guard, step = "0", size, "", 1
        if self.strays() or self.strays():
            first, end, guard, step = self.pick(
                ("1", size, "", 1),
                ("0", f"{size} - 1", "", 1),
                ("0", size, "", 2),
                ("0", size, f"if ({self.condition(body)}) ", 1),
            )
        fill = f"for (int {name} = {first}; {name} < {end}; {name} += {step}) "
        fill += f"{guard}{buffer.at(name)} = {self.expression(body)};"
        if self.strays():
            fill = f"if ({self.condition(scope)}) {fill}"
        read = buffer.at(self.pick(name, name, f"{size} - 1 - {name}", f"k[{name}] % ({size})"))
        use = self.add(body, f"{read} * {self.expression(body, 1)}")
        each = f"for (int {name} = 0; {name} < {size}; {name}++) "
        update = f"{each}{buffer.at(name)} += 0.3 * {self.expression(body, 1)};"
        return optional(fill) + (optional(update) if self.chance(0.25) else "") + each + use

    def matrix(self, scope: Scope) -> str:
        """Walks arrays as rows of m, or as rows that overlap."""
        if scope.long_loops:
            return ""
        row, column, cell = self.name("row"), self.name("column"), self.name("cell")
        width = self.pick("m + 1", "2", "m - 1") if self.strays() else "m"
        place = self.pick(f"{row} * m + {column}", f"{column} * (n / m - 2) + {row}")
        outer = self.enter_loop(scope, Index(row), True)
        body = outer.nested()
        body.indices += [Index(column), Index(cell, (f"{cell} + 1",))]
        place = place if width == "m" else f"{row} * m + {column}"
        heads = [
            f"for (int {row} = 0; {row} < n / m - 2; {row}++) {{\n",
            f"for (int {column} = 0; {column} < {width}; {column}++) {{\n",
        ]
        self.random.shuffle(heads)
        return f"{''.join(heads)}int {cell} = {place};\n{self.block(body)}}}\n}}"

    def uncounted_loop(self, scope: Scope) -> str:
        if scope.long_loops > 1:
            return ""
        name = self.name("i")
        body = self.enter_loop(scope, Index(name), True)
        body.exits = [jump for jump in body.exits if jump != "continue;"]
        test = self.pick("", "", f" && (# < 9 || {self.condition(body)})")
        step = self.pick("#++;", "#++;", "# += 1 + (k[#] & 1);")
        form = self.pick(
            f"int # = 0;\nwhile (# < n{test}) {{\n${step}\n}}",
            f"int # = 0;\ndo {{\n$}} while (++# < n{test});",
            f"int # = 0;\nfor (;;) {{\n${step}\nif (# >= n) break;\n}}",
            "int # = 0, #_end = n;\nfor (; # < #_end; #++) {\n$if (k[#] & 1) #_end--;\n}",
            "for (const int *#_at = k; #_at < k + n; #_at++) {\nint # = #_at - k;\n$}",
            "int # = 0;\nfor (int #_from = 0; #_from < n; #_from++) {\n$# += k[#_from] & 1;\n}",
        )
        return form.replace("#", name).replace("$", self.block(body))

    def iteration(self, scope: Scope) -> str:
        """A recurrence whose length differs with the enclosing index, as a path's or a solver's."""
        if scope.long_loops > 1:
            return ""
        name, state = self.name("i"), self.name("state")
        start, length = self.expression(scope, 1), f"k[{self.own_index(scope)}] % 7"
        body = self.enter_loop(scope, Index(name), False)
        body.sums, body.variables, body.outputs = [state], [state], []
        body.values.append(state)
        body.exits = ["break;"]
        test = self.condition(body)
        step = f"{state} = 0.6 * {state} + 0.3 * sin({state} * {self.expression(body, 1)});\n"
        step += self.block(body, 2) if self.chance(0.6) else ""
        form = self.pick(
            "for (int # = 0; # < m + 4; #++) {\n$if (?) break;\n}",
            "for (int # = 0; # < m + 4; #++) {\nif (# >= @) break;\n$}",
            "for (int # = 0; # < @; #++) {\n$}",
            "for (int # = @; # < 8; #++) {\n$}",
            "for (int # = @; # >= 2; #--) {\n$}",
            "for (size_t # = @; # < 5; #++) {\n$}",
            "int # = 0;\ndo {\n$} while (++# < 9 && (?));\n~ += 0.01 * #;",
            "int # = @;\nwhile (# < 9 && (?)) {\n$# += 2;\n}\n~ += 0.01 * #;",
        )
        parts = {"#": name, "~": state, "@": length, "$": step, "?": test}
        scope.values.append(state)
        loop = "".join(parts.get(letter, letter) for letter in form)
        return f"{self.real_type()} {state} = {start};\n{loop}\n{self.add(scope, state)}"

    def pointer_rows(self, scope: Scope) -> str:
        """A loop that reads through a pointer which it loads from a table, or chooses."""
        pointers = sorted({array.pointer for array in scope.inputs if array.pointer})
        if not pointers or scope.long_loops:
            return ""
        table, row = self.name("table"), self.name("row")
        header, body = self.loop_head(scope)
        index = body.indices[-1].name
        first, second = self.pick(*pointers), self.pick(*pointers)
        text = f"const double *{table}[n];\n"
        text += f"for (int j = 0; j < n; j++) {table}[j] = k[j] & 1 ? {first} : {second};\n"
        choice = self.pick(
            f"{table}[{index}]",
            f"{table}[k[{index}]]",
            f"{self.condition(body)} ? {first} : {second}",
        )
        body.inputs = [*body.inputs, *[Array(row + "[{}]", writable=False)] * 3]
        return f"{text}{header}const double *{row} = {choice};\n{self.block(body)}}}"

    def time_steps(self, scope: Scope) -> str:
        """Sweeps from one buffer into another, and swaps them."""
        buffers = sorted({array.pointer for array in scope.outputs if array.pointer})
        if len(buffers) < 2 or scope.indices:
            return ""
        old, new, step = self.name("old"), self.name("new"), self.name("step")
        first, second = self.random.sample(buffers, 2)
        second = first if self.strays() else second
        outer = scope.nested()
        outer.indices.append(Index(step))
        outer.outputs = [doubles(new)]
        header, body = self.loop_head(outer)
        body.inputs = [scope.inputs[0], doubles(old), doubles(old)]
        body.outputs = []
        sweep = f"{new}[{body.indices[-1].name}] = {self.expression(body)};\n"
        sweep += self.statement(body) if self.chance(0.3) else ""
        advance = self.pick(
            *[f"double *swap = {old}; {old} = {new}; {new} = swap;"] * 2,
            f"memmove({old}, {new}, n * sizeof *{old});",
        )
        advance = f"if ({self.condition(outer)}) {{ {advance} }}" if self.strays() else advance
        scope.inputs.append(Array(old + "[{}]", old))
        return (
            f"double *{old} = {first}, *{new} = {second};\n"
            f"for (int {step} = 0; {step} < m; {step}++) {{\n"
            f"{header}{sweep}}}\n{optional(advance)}}}"
        )

    def branch(self, scope: Scope) -> str:
        text = f"if ({self.condition(scope)}) {{\n{self.block(scope.nested(), 2)}}}"
        return text + (f" else {{\n{self.block(scope.nested(), 2)}}}" if self.chance(0.4) else "")

    def switch(self, scope: Scope) -> str:
        text = f"switch (k[{self.any_index(scope)}] % 4) {{\n"
        for label in ("case 0", "default", "case 2"):
            text += f"{label}: {{\n{self.block(scope.nested(), 1)}}}\n" + self.pick("break;\n", "")
        return text + "}"

    def goto(self, scope: Scope) -> str:
        label = self.name("label")
        first, second = scope.nested(), scope.nested()
        if self.chance(0.6):
            first.exits += [f"goto {label};"] * 3
            return f"{{\n{self.block(first)}{optional(self.jump(first))}}}\n{label}:;"
        return (
            f"int {label}_count = 0;\nif ({self.condition(scope)}) goto {label}_middle;\n"
            f"{label}: {{\n{self.block(first, 1)}}}\n"
            f"{label}_middle: {{\n{self.block(second, 1)}}}\n"
            f"if (++{label}_count < m) goto {label};"
        )

    def jump(self, scope: Scope) -> str:
        if not scope.exits:
            return ""
        jump, test = self.pick(*scope.exits), self.condition(scope)
        if jump != "continue;" and scope.indices:
            test = f"{scope.indices[-1].name} > 9 && {test}"
        return f"if ({test}) {jump}"
