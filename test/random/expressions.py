"""What a random statement can see, and the expressions that it can make of that.

Every function has `n` (17 to 70), `m` (2 to 5) and `k`, which holds n indices that may repeat.
Every array has at least n elements, all initialised.
"""

import random
from dataclasses import dataclass, field, replace
from typing import TypeVar

from markup import replaceable

Item = TypeVar("Item")


@dataclass(frozen=True)
class Array:
    element: str  # With {} for the index.
    pointer: str = ""  # If it is an array of double.
    writable: bool = True

    def at(self, index: object) -> str:
        return self.element.format(index)


def doubles(name: str, writable: bool = True) -> Array:
    return Array(name + "[{}]", name, writable)


@dataclass(frozen=True)
class Index:
    """An int expression in [0, n), and other forms of it that stay there."""

    name: str
    neighbours: tuple[str, ...] = ()


@dataclass
class Scope:
    values: list[str]  # Free to read.
    variables: list[str]  # Free to assign.
    inputs: list[Array]  # Free to read anywhere.
    outputs: list[Array]  # Written at the innermost index.
    # The enclosing loop stays independent while it only adds to these.
    sums: list[str] = field(default_factory=list)
    indices: list[Index] = field(default_factory=list)
    exits: list[str] = field(default_factory=list)  # Jump statements that are allowed here.
    long_loops: int = 0  # How many of the enclosing loops run about n times.
    depth: int = 0

    def nested(self) -> "Scope":
        lists = {name: list(value) for name, value in vars(self).items() if type(value) is list}
        return replace(self, depth=self.depth + 1, **lists)


UNARY = (
    "sin({})", "cos({})", "tanh({})", "atan({})", "(-{})", "(0.7 * {})", "({} + 0.3)",
    "square({})", "bump({})", "soft({})", "fabs({} - 0.113)", "log(1.5 + sin({}))",
    "sqrt(1 + square({}))", "fmax({}, 0.071)", "fmin(0.371, {})", "pow(1.5 + cos({}), 0.7)",
    "({} / 3)", "(floor(0.31 + {}) * 0.1)", "relu({})",
)  # fmt: skip
BINARY = (
    "({} * {})", "({} * {})", "({} * {})", "(0.5 * ({} + {}))", "({} - 0.6 * {})",
    "({} / (1 + square({})))", "fmax({}, 0.9 * {} + 0.013)", "fmin({}, 0.017 - {})",
)  # fmt: skip

PRELUDE = """\
#include <math.h>
#include <stdlib.h>
#include <string.h>
#ifndef SINGLE
#define SINGLE float
#endif
struct pair { double u; int tag; double v; };
struct view { double *at; double weight; };
struct node { double value; struct node *next; };
union word { double real; long whole; double *pointer; };
static double square(double u) { return u * u; }
static double bump(double u) { return exp(-u * u); }
static double soft(double u) { return u / (1 + u * u); }
static double relu(double u) { if (u < 0.019) return 0; return u - 0.019; }
static struct pair turned(struct pair p) { p.u *= cos(p.v); p.v += 0.3 * p.u; return p; }
static double wave(double u) { return u * cos(u); }
static void wave_pullback(double u, double seed, double *d_u) {
  if (d_u) *d_u += seed * (cos(u) - u * sin(u));
}
static double dot(int n, const double *a, const double *b) {
  double s = 0;
  for (int i = 0; i < n; i++) s += a[i] * b[i];
  return s;
}
static void dot_pullback(int n, const double *a, const double *b, double seed, double *d_a,
                         double *d_b) {
  for (int i = 0; d_a && i < n; i++) d_a[i] += seed * b[i];
  for (int i = 0; d_b && i < n; i++) d_b[i] += seed * a[i];
}
static void bend(int n, double *a, double u) { for (int i = 0; i < n; i++) a[i] = sin(a[i] + u); }
static void bend_pullback(int n, double *a, double u, double *d_a, double *d_u) {
  for (int i = 0; d_a && i < n; i++) {
    d_a[i] *= cos(a[i] + u);
    if (d_u) *d_u += d_a[i];
  }
}
"""


class Expressions:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        # How often a choice breaks the pattern that would keep a loop independent.
        self.mischief = self.pick(0.0, 0.03, 0.08, 0.15, 0.3)
        self.has_floats = self.chance(0.12)
        self.has_rules = self.chance(0.15)
        self.scalar_helpers: list[str] = []
        self.names = 0

    def pick(self, *items: Item) -> Item:
        return self.random.choice(items)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def strays(self) -> bool:
        return self.chance(self.mischief)

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def number(self) -> str:
        return f"{self.random.uniform(0.1, 0.9):.2f}"

    def real_type(self) -> str:
        return "SINGLE" if self.has_floats and self.chance(0.6) else "double"

    def any_index(self, scope: Scope) -> str:
        if not scope.indices or self.chance(0.1):
            return self.pick("0", "1", "3", "m", "n - 1", "n / 2", "k[2]")
        index = scope.indices[-1] if self.chance(0.65) else self.pick(*scope.indices)
        if index.neighbours and self.chance(0.5):
            return self.pick(*index.neighbours)
        forms = ("k[{}]", "k[{}]", "n - 1 - {}", "{} / 2", "({} + 1) % n", "{} & 7", "{} % m")
        return self.pick(*forms).format(index.name) if self.chance(0.35) else index.name

    def own_index(self, scope: Scope) -> str:
        if scope.indices and not self.strays():
            return scope.indices[-1].name
        return self.any_index(scope)

    def leaf(self, scope: Scope) -> str:
        if scope.sums and self.chance(self.mischief / 2):
            return self.pick(*scope.sums)
        if scope.outputs and self.chance(0.2):
            index = self.own_index(scope) if scope.indices else self.any_index(scope)
            return self.pick(*scope.outputs).at(index)
        if scope.values and self.chance(0.4):
            return self.pick(*scope.values[-2:], *scope.values)
        if scope.indices and self.chance(0.04):
            return f"(0.02 * {self.pick(*scope.indices).name})"
        return self.pick(*scope.inputs[-1:], *scope.inputs).at(self.any_index(scope))

    def guarded(self, scope: Scope) -> str:
        """Something that would fault or give NaN in an iteration that skips it."""
        value, index = self.leaf(scope), f"(int)({self.own_index(scope)})"
        array = self.pick(*scope.inputs)
        return self.pick(
            f"({value} > 0.051 ? log({value}) * 0.3 : 0.1)",
            f"({value} < 0.051 ? 0 : sqrt({value}) * {self.leaf(scope)})",
            f"fmax(sqrt({value} - 0.0123), 0.31)",
            f"({index} + 3 < n ? {array.at(index + ' + 3')} : 0)",
            f"({index} >= m ? {array.at(index + ' - m')} : {value})",
            f"(k[{index}] > 4 ? {array.at(f'k[{index}] - 5')} : 0.2)",
            f"(k[{index}] & 3 ? {array.at(f'(n - 1) / (k[{index}] & 3)')} : 0.2)",
            f"(k[{index}] & 3 ? {value} / (k[{index}] & 3) : 0)",
            f"(n > 99 ? {array.at(99999999)} : {value})",
        )

    def expression(self, scope: Scope, depth: int = 2) -> str:
        if depth == 0 or self.chance(0.2):
            return replaceable(self.leaf(scope))
        if self.chance(0.08):
            return replaceable(self.guarded(scope))
        roll = self.random.random()
        if roll < 0.35:
            form = self.pick(*UNARY)
        elif roll < 0.43:
            form = f"({self.condition(scope)} ? {{}} : {{}})"
        elif roll < 0.55 and self.scalar_helpers:
            form = self.pick(*self.scalar_helpers) + "({}, {})"
        elif roll < 0.6 and self.has_floats:
            form = "((SINGLE){})"
        elif roll < 0.65 and self.has_rules:
            form = "wave({})"
        elif roll > 0.97:
            table = self.pick(*scope.inputs).at("(int)(8.3 + 8 * sin({}))")
            form = self.pick(table, table, "(double)(0.7L * {} * {})")
        else:
            form = self.pick(*BINARY)
        operands = [self.expression(scope, depth - 1) for _ in range(form.count("{}"))]
        return replaceable(form.format(*operands))

    def condition(self, scope: Scope) -> str:
        roll = self.random.random()
        if roll < 0.12:
            return f"({self.condition(scope)} {self.pick('&&', '||')} {self.condition(scope)})"
        if roll < 0.55:
            bound = f"{self.random.uniform(-0.5, 0.7):.3f}1"
            return f"{replaceable(self.leaf(scope))} {self.pick('<', '>', '>=')} {bound}"
        if scope.indices and roll < 0.88:
            forms = ("{} % 3 == 1", "k[{}] & 1", "{} > m", "{} != 5", "{} < n - 4", "k[{}] > 8")
            return self.pick(*forms).format(self.pick(*scope.indices).name)
        return self.pick("m > 3", "n & 1", "m == 2", "n > 30", "n > 5")
