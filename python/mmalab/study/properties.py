"""Searches for counter-examples to the properties that a standard might require.

Each property says how the result may change when the inputs of one block are changed. The inputs
aim at the window's edge: many small products beside one large term, next to a power of two.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .designs import Design, Dots
from .grid import Grid
from .sampling import Flags, Integers, Reals, Stream

FAILS = "fails"
NOT_FOUND = "no counter-example found"
NOT_APPLICABLE = "not applicable"
_BATCH = 1024


def _numbers(stream: Stream, grid: Grid, exponents: Integers, style: Integers) -> Reals:
    """Positive values. Style 0 is a power of two, 1 has all bits set, and others are random."""
    fractions = np.select(
        [style == 0, style == 1], [0, 1 - 2**-52], stream.uniform(*exponents.shape)
    )
    return grid.clamped(np.ldexp(1 + fractions, exponents), "rz")


def _edge_cases(stream: Stream, design: Design, subnormals: bool) -> Dots:
    a, b, acc = design.unit.a, design.unit.b, design.unit.acc
    column, shape = (_BATCH, 1), (_BATCH, design.lanes)

    def chosen(count: int) -> Integers:
        return stream.between(0, count - 1, *column)

    def within(low: Integers | int, high: Integers | int, *size: int) -> Integers:
        return low + (stream.uniform(*size) * (high - low + 1)).astype(np.int64)

    least_a = a.min_exponent - (a.frac_bits if subnormals else 0)
    most_a = max(a.max_exponent - 1, least_a)
    least, most = least_a + b.min_exponent, most_a + b.max_exponent
    gap = chosen(acc.precision + 16)
    top = max(acc.min_exponent, min(most + acc.precision, acc.max_exponent - 2))
    large = within(np.clip(least + gap, acc.min_exponent, top), top, *column)
    spread = np.choose(chosen(4), [0, 1, 4, gap])
    exponents = large - gap + within(0, spread, *shape)
    exponents[:, :1] = np.where(chosen(2) == 0, large, exponents[:, :1])
    exponents = np.clip(exponents, least, most)
    low = np.maximum(least_a, exponents - b.max_exponent)
    high = np.minimum(most_a, exponents - b.min_exponent)
    a_exponents = within(low, np.minimum(high, low + a.frac_bits) if subnormals else high, *shape)

    a_values = _numbers(stream, design.a, a_exponents, chosen(4))
    b_values = _numbers(stream, design.b, exponents - a_exponents, chosen(3))
    signs = np.choose(chosen(3), [1, -1, stream.signs(*shape)])
    if design.lanes > 2:  # the first product cancels the second in some
        cancels = chosen(4).ravel() == 0
        for values, factor in ((a_values, 1), (b_values, 1), (signs, -1)):
            values[cancels, 1] = factor * values[cancels, 0]
    if a.is_signed:
        a_values *= signs
    elif b.is_signed:
        b_values *= signs
    c = _numbers(stream, design.c, large, chosen(3)) * np.choose(chosen(4), [1, 1, -1, 0])
    return Dots(a_values, b_values, c.ravel())


def _raise_one_term(design: Design, dots: Dots, order: Integers, coin: Integers) -> Dots:
    a = dots.a.copy()
    a[:, 0] = design.a.neighbours(a[:, 0], coin * np.sign(dots.b[:, 0]).astype(np.int64))
    return Dots(a, dots.b, design.c.neighbours(dots.c, 1 - coin))


def _permute(design: Design, dots: Dots, order: Integers, coin: Integers) -> Dots:
    return Dots(np.take_along_axis(dots.a, order, 1), np.take_along_axis(dots.b, order, 1), dots.c)


def _one_and_a_half(design: Design, dots: Dots) -> Dots:
    """The first product becomes 1.5 x 1.5, times its sign and a power of two."""
    a, b = dots.a.copy(), dots.b.copy()
    for values, grid in ((a, design.a), (b, design.b)):
        fractions, exponents = np.frexp(values[:, 0])
        values[:, 0] = grid.clamped(np.ldexp(0.75 * np.sign(fractions), exponents))
    return Dots(a, b, dots.c)


def _refactor(design: Design, dots: Dots, order: Integers, coin: Integers) -> Dots:
    a, b = dots.a.copy(), dots.b.copy()
    a[:, 0], b[:, 0] = design.a.clamped(a[:, 0] * 1.5), design.b.clamped(b[:, 0] / 1.5)
    return Dots(a, b, dots.c)


@np.errstate(over="ignore")
def _same_product(design: Design, first: Dots, second: Dots, results: list[Reals]) -> Flags:
    same: Flags = first.a[:, 0] * first.b[:, 0] == second.a[:, 0] * second.b[:, 0]
    same &= (first.a[:, 0] != second.a[:, 0]) & design.a.is_normal(first.a[:, 0])
    return same


def _negate(design: Design, dots: Dots, order: Integers, coin: Integers) -> Dots:
    if design.unit.a.is_signed:
        return Dots(0 - dots.a, dots.b, 0 - dots.c)
    return Dots(dots.a, 0 - dots.b, 0 - dots.c)


def _double(design: Design, dots: Dots, order: Integers, coin: Integers) -> Dots:
    return Dots(design.a.clamped(2 * dots.a), dots.b, design.c.clamped(2 * dots.c))


@np.errstate(over="ignore")
def _scaling_applies(design: Design, first: Dots, second: Dots, results: list[Reals]) -> Flags:
    """No format can be invariant where it overflows or underflows."""
    applies: Flags = (second.a == 2 * first.a).all(axis=1) & (second.c == 2 * first.c)
    applies &= design.c.is_normal(first.c)
    for dots, d in zip((first, second), results, strict=True):
        products = dots.a * dots.b
        applies &= (design.acc.is_normal(products) & ((products != 0) | (dots.a == 0))).all(axis=1)
        applies &= np.cumsum(np.abs(products), axis=1)[:, -1] + np.abs(dots.c) < design.acc.largest
        applies &= design.acc.is_normal(d) & (d != 0)
    return applies


@dataclass(frozen=True)
class Property:
    statement: str
    change: Callable[[Design, Dots, Integers, Integers], Dots]
    broken: Callable[[Reals, Reals], Flags]
    applies: Callable[[Design, Dots, Dots, list[Reals]], Flags] | None = None
    subnormals: bool = False
    prepare: Callable[[Design, Dots], Dots] = lambda design, dots: dots


PROPERTIES = {
    "monotonicity": Property(
        "Raising c, or raising one product through its a, never lowers d.",
        _raise_one_term,
        lambda d, e: e < d,
    ),
    "factoring": Property(
        "Only a product's value matters: 1.5 x 1.5 and 2.25 x 1 give the same d.",
        _refactor,
        lambda d, e: e != d,
        _same_product,
        prepare=_one_and_a_half,
    ),
    "lane-order": Property(
        "The order of the products within a block does not change d.", _permute, lambda d, e: e != d
    ),
    "negation": Property("Negating every product and c negates d.", _negate, lambda d, e: e != -d),
    "scaling": Property(
        "Doubling a and c doubles d, if operands, products and results are all normal.",
        _double,
        lambda d, e: e / 2 != d,
        _scaling_applies,
    ),
    "scaling-subnormal": Property(
        "The same, where a may be subnormal.",
        _double,
        lambda d, e: e / 2 != d,
        _scaling_applies,
        subnormals=True,
    ),
}


def _judge(
    design: Design, rule: Property, first: Dots, order: Integers, coin: Integers
) -> tuple[Flags, Flags]:
    """Which cases the property speaks of, and which of those break it."""
    second = rule.change(design, first, order, coin)
    results = [design.evaluate(first), design.evaluate(second)]
    applies: Flags = np.isfinite(results[0]) & np.isfinite(results[1])
    if rule.applies:
        applies &= rule.applies(design, first, second, results)
    return applies, applies & rule.broken(*results)


def _counter_example(
    design: Design, rule: Property, dot: Dots, order: Integers, coin: Integers
) -> list[dict[str, str]] | None:
    """The case with every term zeroed that the failure does not need."""

    def fails(candidate: Dots) -> bool:
        return bool(_judge(design, rule, candidate, order, coin)[1][0])

    # Alone, a case meets other random numbers of a stochastic unit than it did in its batch.
    if not fails(dot):
        return None
    for lane in reversed(range(design.lanes)):
        candidate = dot.only(0)
        candidate.a[0, lane] = candidate.b[0, lane] = 0
        dot = candidate if fails(candidate) else dot
    if fails(without_c := Dots(dot.a, dot.b, np.zeros(1))):
        dot = without_c
    return [design.witness(dot), design.witness(rule.change(design, dot, order, coin))]


def _has_meaning(design: Design, name: str) -> bool:
    unit = design.unit
    if unit.a.is_integer or unit.b.is_integer or unit.acc.is_integer:
        return False
    if name == "negation":
        return unit.a.is_signed or unit.b.is_signed
    return name != "lane-order" or design.lanes > 1


def check_property(design: Design, name: str, cases: int, seed: int) -> dict[str, Any]:
    if not _has_meaning(design, name):
        return {"verdict": NOT_APPLICABLE, "cases": 0, "counter_example": []}
    rule, stream, tried = PROPERTIES[name], Stream(seed, "property", name), 0
    for _ in range(-(-cases // _BATCH)):
        dots = rule.prepare(design, _edge_cases(stream, design, rule.subnormals))
        order, coin = stream.permutations(*dots.a.shape), stream.between(0, 1, _BATCH)
        applies, broken = _judge(design, rule, dots, order, coin)
        tried += int(np.count_nonzero(applies))
        for case in np.flatnonzero(broken).tolist():
            one = slice(case, case + 1)
            if pair := _counter_example(design, rule, dots.only(case), order[one], coin[one]):
                return {"verdict": FAILS, "cases": tried, "counter_example": pair}
    return {
        "verdict": NOT_FOUND if tried else NOT_APPLICABLE,
        "cases": tried,
        "counter_example": [],
    }
