"""Random programs whose meaning rests on more than their statements: statics, the addresses of
things, bytes, and OpenMP's clauses."""

from expressions import Array, Index, Scope
from loops import Maker
from markup import optional
from programs import NOINLINE, Program

SCHEDULES = ("", "", " schedule(static)", " schedule(static, 3)", " schedule(static, m)")
TEAMS = ("", "", " num_threads(2)", " num_threads(m)", " if (n > 30)")


class MeaningProgram(Program):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.wholeness = self.pick(0.0, 0.5, 1.5)

    def makers(self, scope: Scope) -> list[tuple[float, Maker]]:
        makers = super().makers(scope)
        if self.budget <= 0:
            return makers
        extra: list[Maker] = [self.table, self.sentinel, self.hook, self.global_rows, self.bytes]
        if not scope.long_loops:
            extra += [self.parallel_loop, self.parallel_loop, self.parallel_region]
        return [*makers, *((self.wholeness, maker) for maker in extra)]

    def define(self, text: str, stem: str) -> str:
        """Puts `text` at file scope, with a new name for its `#`."""
        name = self.name(stem) + "_@"
        self.definitions += text.replace("#", name) + "\n"
        return name

    def table(self, scope: Scope) -> str:
        numbers = ", ".join(self.number() for _ in range(4))
        text, element = self.pick(
            (f"static const double #[] = {{{numbers}}};", "#[{}]"),
            (f"static double #[2][2] = {{{numbers}}};", "#[m & 1][({}) / 2]"),
            (f"static const double *const # = (const double[]){{{numbers}}};", "#[{}]"),
            (
                f"static const double #_data[] = {{{numbers}, 1}};\n"
                "static const struct { const double *at; } #[] = {{#_data}, {#_data + 1}};",
                "#[n & 1].at[{}]",
            ),
        )
        element = element.replace("#", self.define(text, "table"))
        scope.inputs.append(Array(element.format("({}) & 3"), writable=False))
        return self.statement(scope)

    def sentinel(self, scope: Scope) -> str:
        end, name = self.define("static const struct node # = {0.5, 0};", "end"), self.name("link")
        return (
            f"{{\nstruct node #_last = {{{self.expression(scope, 1)}, (struct node *)&{end}}};\n"
            f"struct node #_first = {{{self.expression(scope, 1)}, &#_last}};\n"
            f"const struct node *# = {self.condition(scope)} ? &#_first : &#_last;\n"
            f"for (; # != &{end}; # = #->next)\n"
            f"{self.add(scope, 'sin(#->value) * (#->next == &#_last ? 2 : 1)')}\n}}"
        ).replace("#", name)

    def hook(self, scope: Scope) -> str:
        hooks = self.define("static double (*const #[])(double) = {square, bump, soft};", "hooks")
        chosen = f"{hooks}[({self.any_index(scope)}) % 3]"
        term = f"({chosen} == bump ? 0.5 : 1) * {chosen}(sin({self.expression(scope, 1)}))"
        return self.add(scope, term)

    def global_rows(self, scope: Scope) -> str:
        """Each element is set before it is read, so no call leaves anything for the next."""
        name = self.define(
            f"double #_store[2][2], *{self.pick('', 'const ')}#[] = {{#_store[1], #_store[0]}};",
            "rows",
        )
        return (
            f"#_store[1][0] = {self.expression(scope, 1)};\n"
            f"#[1][1] = {self.expression(scope, 1)};\n"
            + self.add(scope, "sin(#[0][0]) * #_store[0][1]")
        ).replace("#", name)

    def bytes(self, scope: Scope) -> str:
        loop = self.pick(
            "while (size--) *a++ = *b++;",
            "for (size_t i = 0; i < size; i++) a[i] = b[i];",
            "for (size_t i = 0; i < size; i++) { char kept = a[i]; a[i] = b[i]; b[i] = kept; }",
        )
        mover = self.define(
            f"{self.pick('', NOINLINE)}static void #(void *to, void *from, size_t size) {{\n"
            f"char *a = to, *b = from;\n{loop}\n}}",
            "move",
        )
        name = self.name("moved")
        pairs = [f"{{{self.expression(scope, 1)}, {tag}, {self.leaf(scope)}}}" for tag in (1, 2)]
        text = f"struct pair #[] = {{{', '.join(pairs)}}};\n"
        text += optional(f"if ({self.condition(scope)}) {mover}(#, # + 1, sizeof *#);")
        scope.values += [f"{name}[0].u", f"({name}[1].v * {name}[0].tag)"]
        return text.replace("#", name) + self.statement(scope)

    def reader(self, scope: Scope, name: str) -> Scope:
        """For code that many threads run: it reads what it likes, and is given nothing to write."""
        values = [value for value in scope.values if value not in scope.sums]
        return Scope(values, [], scope.inputs + scope.outputs, [], indices=[Index(name + "_i")])

    def parallel_loop(self, scope: Scope) -> str:
        name = self.name("team")
        body = self.reader(scope, name)
        clause, step = self.pick(
            ("private(#_own)", "#_own = $;"),
            ("lastprivate(#_own)", "#_own = $;"),
            ("firstprivate(#_own)", "#_own = sin(#_own + $);"),
            ("firstprivate(#_own) lastprivate(#_own)", "#_own = 0.5 * #_own + sin($);"),
        )
        operation, merge = self.pick(
            *[("+", "#_total += 0.1 * #_own;")] * 3,
            ("*", "#_total *= 1 + 0.05 * sin(#_own);"),
            ("max", "#_total = fmax(#_total, #_own);"),
        )
        head = self.pick("#_i = 0; #_i < n; #_i++", "#_i = n - 1; #_i >= 0; #_i -= 2")
        text = (
            f"{{\ndouble #_own = {self.leaf(scope)}, #_total = {self.leaf(scope)};\n"
            f"%pragma omp parallel for {clause} reduction({operation} : #_total)"
            f"{self.pick(*SCHEDULES)}{self.pick(*TEAMS)}\n"
            f"for (int {head}) {{\n{step.replace('$', self.expression(body))}\n{merge}\n}}\n"
            f"{self.add(scope, 'sin(#_own) * #_total')}\n}}"
        )
        return text.replace("#", name)

    def parallel_region(self, scope: Scope) -> str:
        name = self.name("team")
        body = self.reader(scope, name)
        share = self.pick(
            "for (int #_i = #_me; #_i < n; #_i += #_all)",
            "for (int #_i = n * #_me / #_all; #_i < n * (#_me + 1) / #_all; #_i++)",
            f"%pragma omp for{self.pick(*SCHEDULES)}{self.pick('', ' nowait')}\n"
            "for (int #_i = 0; #_i < n; #_i++)",
        )
        exchange = "#_parts[#_me] = #_mine;\n%pragma omp barrier\n"
        exchange += "#_mine *= cos(#_parts[(#_me + 1) % #_all]);"
        text = (
            "{\ndouble #_total = 0, #_parts[8];\n"
            f"%pragma omp parallel{self.pick(*TEAMS)}\n{{\n"
            "int #_me = omp_get_thread_num(), #_all = omp_get_num_threads();\ndouble #_mine = 0;\n"
            f"{share}\n#_mine += 0.1 * {self.expression(body)};\n{optional(exchange)}"
            f"%pragma omp {self.pick('atomic', 'critical')}\n#_total += #_mine * (#_me + 1);\n}}\n"
            f"{self.add(scope, 'sin(#_total)')}\n}}"
        )
        return text.replace("#", name)

    def text(self) -> str:
        # Until now, a `#` has stood for a name.
        return "#include <omp.h>\n" + super().text().replace("%pragma", "#pragma")
