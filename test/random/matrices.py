"""Random programs that rewrite a matrix in place, as factorisations and wave fronts do.

Whether a later store reaches an earlier load turns on one bound or offset here, so a proof about
subscripts that is wrong by one shows as a wrong derivative.
"""

import random
from typing import TypeVar

from markup import optional
from programs import SIGNATURE

Item = TypeVar("Item")
EACH_ROW = "for (int row = 0; row < size + 3; row++)"
# Neighbours that wrap round, or stop at the ends.
EDGES = (
    "(# + 1) % size", "(# + 2) % size", "(# + size - 1) % size", "(# - 2 + size) % size",
    "(# > 0 ? # - 1 : 0)", "(# + 1 < size ? # + 1 : #)", "(# == size - 1 ? 0 : # + 1)",
    "(# ? # - 1 : size - 1)", "(# >= 2 ? # - 2 : 1)", "(# <= size - 3 ? # + 2 : 0)",
)  # fmt: skip
FREE_ROWS = f"{EACH_ROW} free(a[row]);\nfree(a);"


class MatrixProgram:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.index_type = self.pick("int", "int", "int", "long", "size_t")
        self.offsets = self.pick([0], [0], [0, 0, 1], [0, 1, 2])
        self.has_edges = self.random.random() < 0.3
        self.names = iter(f"i{number}" for number in range(100))
        self.element = ""

    def pick(self, *items: Item) -> Item:
        return self.random.choice(items)

    def storage(self) -> tuple[str, str]:
        """Declares the matrix, and says how to free it. Rows may be too short, and so overlap."""
        width = self.pick("size", "size", "(size + 1)", "(size + 2)", "(2 * size)", "9", "12")
        block = "calloc(20 * 20, sizeof(double))"
        table = self.pick("malloc((size + 3) * sizeof *a)", "calloc(size + 3, sizeof *a)")
        self.element, text, ending = self.pick(
            *[(f"a[({{0}}) * {width} + {{1}}]", f"double *a = {block};", "free(a);")] * 3,
            (f"a[({{1}}) * {width} + {{0}}]", f"double *a = {block};", "free(a);"),
            ("a[{0}][{1}]", "double a[12][12] = {{0}};", ""),
            ("a[{0}][{1}]", f"double (*a)[size + 2] = {block};", "free(a);"),
            (
                "a[{0}][{1}]",
                f"double *block = {block}, **a = {table};\n"
                f"{EACH_ROW} a[row] = block + row * {width};",
                "free(block);\nfree(a);",
            ),
            (
                "a[{0}][{1}]",
                f"double **a = {table};\n{EACH_ROW} "
                f"a[row] = calloc(size + {self.pick('2', '2 + row')}, sizeof **a);",
                FREE_ROWS,
            ),
        )
        return text, ending

    def subscript(self, indices: list[str]) -> str:
        index = self.pick(*indices * 6, "0", f"size - 1 - {indices[-1]}", "k[1] % size")
        if self.has_edges and self.random.random() < 0.4:
            index = self.pick(*EDGES).replace("#", indices[-1])
        offset = self.pick(*self.offsets)
        return f"{index} + {offset}" if offset else index

    def entry(self, indices: list[str]) -> str:
        return self.element.format(self.subscript(indices), self.subscript(indices))

    def update(self, indices: list[str]) -> str:
        target = self.entry(indices[-2:] if self.random.random() < 0.7 else indices)
        first, second = self.entry(indices), self.entry(indices)
        return self.pick(
            *[f"{target} -= 0.05 * {first} * {second};"] * 3,
            f"{target} = sin({first} * {second} + 1);",
            f"{target} /= 1.1 + {first} * {first};",
            f"s += {first} * {second};",
            f"{{ double old = {target}; {target} = {first}; {first} = old; }}",
        )

    def loop(self, indices: list[str]) -> str:
        name = next(self.names)
        outer = self.pick(*indices or ["0"])
        start, end = self.pick(
            *[("0", "size"), (f"{outer} + 1", "size"), (f"{outer} + 1", "size"), (outer, "size")],
            *[("0", outer), ("0", f"{outer} + 1"), ("1", "size - 1")] if indices else [],
        )
        head = f"for ({self.index_type} {name} = {start}; {name} < {end}; {name}++)"
        if self.index_type != "size_t" and self.random.random() < 0.25:
            head = f"for ({self.index_type} {name} = {end} - 1; {name} >= {start}; {name}--)"
        body = "".join(self.statement([*indices, name]) for _ in range(self.pick(1, 1, 2)))
        return f"{head} {{\n{body}}}"

    def statement(self, indices: list[str]) -> str:
        if len(indices) < 3 and self.random.random() < 0.7:
            return optional(self.loop(indices))
        text = self.update(indices)
        if self.random.random() < 0.25:
            comparison = self.pick("<", "<=", ">", ">=", "==", "!=")
            other = self.pick("", f" else {self.update(indices)}")
            bound = self.pick(*indices[:-1] * 3, "1", "size - 2")
            text = f"if ({indices[-1]} {comparison} {bound}) {text}{other}"
        return optional(text)

    def text(self) -> str:
        declaration, ending = self.storage()
        each = "for (int i = 0; i < size + 2; i++) for (int j = 0; j < size + 2; j++)"
        entry = self.element.format("i", "j")
        loops = "".join(optional(self.loop([])) for _ in range(self.pick(1, 1, 2)))
        size = self.pick("m + 4", "m + 4", "n % 4 + 6", "9")
        return (
            f"double f@({SIGNATURE}) {{\nint size = {size};\n"
            f"double s = 0;\n{declaration}\n{each} {entry} = x[(i * 7 + j) % n];\n{loops}"
            f"{each} s += {entry} * c[(i * 5 + j) % n];\n{ending}\nreturn s;\n}}\n"
        )
