"""The kappa of IEEE P3109 (Interim Report 4.0, section 4.4) on a subset of a unit's inputs.

It is the largest distance between the unit's result and the exact result rounded once, in steps
of the result's format; infinite if they disagree on an infinity, and NaN if they disagree on NaN.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

import mmalab

from .bounds import bound_of, kappa_limit
from .designs import Design, Dots, number_text
from .exact import exact_dots
from .fields import Table, as_number, at_place
from .grid import ROUNDINGS, Grid, reals
from .sampling import Reals, Stream, Words

# Ranks above every distance, in the report's order.
_NAN = 2**64 - 1
_INFINITE = 2**64 - 2
_BATCH = 1 << 13
_POPULATION = 256


@dataclass(frozen=True)
class Values:
    """What an operand may be: those listed, or else every value of its format in a range."""

    listed: tuple[float, ...] = ()
    low: float = 0
    high: float = 0
    both_signs: bool = False

    def __str__(self) -> str:
        if self.listed:
            return f"{{{', '.join(map(number_text, self.listed))}}}"
        return (
            f"{'±' if self.both_signs else ''}[{number_text(self.low)}, {number_text(self.high)}]"
        )


@dataclass(frozen=True)
class Subset:
    k: int | None  # the unit's N if None
    a: Values
    b: Values
    c: Values
    out: str  # the result's format, if the accumulator is converted to another
    rounding: str
    overflow: str
    budget: int


def _read_values(table: Table, key: str) -> Values:
    if isinstance(table.content.get(key), dict):
        span = Table(table.content[key], table.place_of(key), ["min", "max", "both_signs"])
        low, high = (span.number(end, -math.inf, math.inf) for end in ("min", "max"))
        if span.flag("both_signs") and low < 0:
            span.fail("with both_signs, min and max are magnitudes")
        return Values((), low, high, span.flag("both_signs"))
    if key == "c" and key not in table:
        return Values((0.0,))
    if not table.values(key):
        table.fail(f"{key} needs a list of values, or {{ min = ..., max = ... }}")
    with at_place(table.place_of(key)):
        return Values(tuple(x if x != x else as_number(x) for x in table.values(key)))


def read_subset(table: Table) -> Subset:
    table.allow(["k", "a", "b", "c", "out", "rounding", "overflow", "budget"])
    return Subset(
        k=table.integer("k", 1, 1024) if "k" in table else None,
        a=_read_values(table, "a"),
        b=_read_values(table, "b"),
        c=_read_values(table, "c"),
        out=table.text("out", ""),
        rounding=table.choice("rounding", ROUNDINGS, "rne"),
        overflow=table.choice("overflow", ["sat-none", "sat-finite", "sat-propagate"], "sat-none"),
        budget=table.integer("budget", 1, 2**32, 2**16),
    )


class _Domain:
    """An operand's values in ascending order, by index, without a table of them."""

    def __init__(self, name: str, values: Values, grid: Grid) -> None:
        self._grid = grid
        self._listed = np.unique(reals(values.listed))
        if values.listed:
            if not (held := grid.holds(self._listed)).all():
                missing = float(self._listed[~held][0])
                nearest = float(grid.clamped([missing])[0])
                raise mmalab.Error(
                    f"{name} lists {missing!r}, which is no value of {grid.format}; "
                    f"the nearest is {nearest!r}"
                )
            self.size = self._listed.size
            return
        low, high = max(values.low, grid.least), min(values.high, grid.largest)
        ends = np.concatenate([grid.clamped([low], "ru"), grid.clamped([high], "rd")])
        first, last = grid.steps(ends).tolist()
        if low > high or first > last:
            raise mmalab.Error(f"{grid.format} has no value of {name} in {values}")
        mirrored = values.both_signs and grid.format.is_signed
        self._negatives = last - max(first, 1) + 1 if mirrored else 0
        self._first, self._last = first, last
        self.size = self._negatives + last - first + 1

    def extremes(self) -> Reals:
        """Some values, among them the least, the largest, and the nearest to 0 on each side."""
        if self._listed.size:
            return self._listed
        near = np.clip([-1, 1], self._first, self._last).tolist()
        steps = [self._first, self._last, *near, *([-self._last] if self._negatives else [])]
        return self._grid.values(np.array(steps, dtype=np.int64))

    def at(self, indices: Words) -> Reals:
        if self._listed.size:
            return self._listed[indices]
        # Sums wrap modulo 2^64, which is how fp64's whole range fits.
        negative = indices < np.uint64(self._negatives)
        offsets = np.uint64(-self._last % 2**64), np.uint64((self._first - self._negatives) % 2**64)
        return self._grid.values((indices + np.where(negative, *offsets)).view(np.int64))


def _ends(values: set[Fraction]) -> set[Fraction]:
    return {min(values), max(values), min(values - {0}, key=abs, default=Fraction(0))}


class Problem:
    """A subset on one unit. An input is a row of indices: k for a, k for b, and one for c."""

    def __init__(self, design: Design, subset: Subset) -> None:
        self.design, self.subset = design, subset
        self.k = subset.k or design.lanes
        self.out = design.grid(subset.out) if subset.out else design.acc
        self.a = _Domain("a", subset.a, design.a)
        self.b = _Domain("b", subset.b, design.b)
        self.c = _Domain("c", subset.c, design.c)
        self.sizes = [self.a.size] * self.k + [self.b.size] * self.k + [self.c.size]
        self.inputs = math.prod(self.sizes)

    def dots(self, rows: Words) -> Dots:
        k = self.k
        return Dots(self.a.at(rows[:, :k]), self.b.at(rows[:, k:-1]), self.c.at(rows[:, -1]))

    def defined_and_delivered(self, dots: Dots) -> tuple[Reals, Reals]:
        rounding, overflow = self.subset.rounding, self.subset.overflow
        defined = self.out.rounded(exact_dots(dots.a, dots.b, dots.c), rounding, overflow)
        delivered = self.design.evaluate(dots)
        if self.subset.out:
            delivered = reals(
                mmalab.convert(delivered, self.out.format, rounding, overflow=overflow)
            )
        return defined, delivered

    def upper_limit(self) -> int | None:
        """What the unit's error bound guarantees, if anything."""
        design, subset = self.design, self.subset
        values = [domain.extremes() for domain in (self.a, self.b, self.c)]
        if not all(np.isfinite(each).all() for each in values):
            return None
        is_normal = all(
            grid.format.is_integer or grid.is_normal(each).all()
            for grid, each in zip((design.a, design.b, design.c), values, strict=True)
        )
        has_c = bool(values[-1].any())
        try:
            bound = bound_of(
                design.unit, self.k, is_normal=is_normal, has_c=has_c, with_witness=False
            )
        except mmalab.Error:
            return None
        factors_a, factors_b, addends = ({*map(Fraction, each.tolist())} for each in values)
        products = {x * y for x in _ends(factors_a) for y in _ends(factors_b)}
        largest = self.k * max(map(abs, products)) + max(map(abs, addends))
        terms = (products | addends) - {0}
        has_one_sign = len({term > 0 for term in terms}) == 1
        # The exact result is rounded into the result's format, and so is d if that is another.
        rounding = Fraction(1 + bool(subset.out), 2 if subset.rounding == "rne" else 1)
        least = min(map(abs, terms)) if has_one_sign else None
        return kappa_limit(bound, self.out, largest, least, rounding)

    def distances(self, rows: Words) -> Words:
        defined, delivered = self.defined_and_delivered(self.dots(rows))
        finite = np.isfinite(defined) & np.isfinite(delivered)
        x, y = (self.out.steps(np.where(finite, each, 0)) for each in (defined, delivered))
        distances = np.maximum(x, y).view(np.uint64) - np.minimum(x, y).view(np.uint64)
        distances[~finite & (defined != delivered) & ~np.isnan(defined)] = _INFINITE
        distances[np.isnan(defined) != np.isnan(delivered)] = _NAN
        return distances


def _every_input(problem: Problem) -> Iterator[tuple[Words, Words]]:
    for first in range(0, problem.inputs, _BATCH):
        numbers = np.arange(first, min(first + _BATCH, problem.inputs), dtype=np.uint64)
        rows = np.empty((numbers.size, len(problem.sizes)), dtype=np.uint64)
        for column, size in enumerate(problem.sizes):
            numbers, rows[:, column] = np.divmod(numbers, np.uint64(size))
        yield rows, problem.distances(rows)


def _climb(problem: Problem, stream: Stream) -> Iterator[tuple[Words, Words]]:
    """Many hill climbs at once; now and then the worse half restarts from the better."""
    sizes, k = np.array(problem.sizes, dtype=np.uint64), problem.k
    count = min(_POPULATION, problem.subset.budget)
    everyone, one = np.arange(count), np.uint64(1)

    def any_indices(*shape: int) -> Words:
        return stream.below(2**64 - 1, *shape)

    def mutated(rows: Words) -> Words:
        rows = rows.copy()
        column = stream.between(0, 2 * k, count)
        size, old = sizes[column], rows[everyone, column]
        stride = (one << stream.below(64, count) % np.uint64(int(sizes.max()).bit_length())) % size
        up, down = old + np.minimum(stride, size - one - old), old - np.minimum(stride, old)
        ends = stride, size - one - stride
        moves = [any_indices(count) % size, up, down, *ends, size - one - old]  # that flips a sign
        rows[everyone, column] = np.choose(stream.between(0, len(moves) - 1, count), moves)
        # Errors add up when lanes are alike, so copy the changed lane to some or all of the others.
        source = (column % k)[:, None]
        chance = np.choose(stream.between(0, 3, count, 1), [0, 1 / k, 1, 1])
        copied = stream.uniform(count, k) < chance
        copied[:, 0] = False  # one lane must be free to set the window
        for lanes in (rows[:, :k], rows[:, k:-1]):
            lanes[:] = np.where(copied, np.take_along_axis(lanes, source, 1), lanes)
        return rows

    rows = any_indices(count, sizes.size) % sizes
    rows[::2, [0, k]] = sizes[[0, k]] - one  # half start beside the largest product
    distances = problem.distances(rows)
    yield rows, distances
    for generation in range(1, problem.subset.budget // count):
        children = mutated(rows)
        reached = problem.distances(children)
        yield children, reached
        rows = np.where((reached >= distances)[:, None], children, rows)
        distances = np.maximum(reached, distances)
        if generation % 16 == 0:
            ranked = np.argsort(distances, kind="stable")
            worse, better = ranked[: count // 2], ranked[count - count // 2 :]
            rows[worse], distances[worse] = rows[better], distances[better]


def measure_kappa(design: Design, subset: Subset, seed: int) -> dict[str, Any]:
    problem = Problem(design, subset)
    covers_all = problem.inputs <= subset.budget
    batches = _every_input(problem) if covers_all else _climb(problem, Stream(seed, "kappa"))
    kappa, witness, evaluated = -1, None, 0
    for rows, distances in batches:
        evaluated += len(rows)
        if int(distances.max()) > kappa:
            # Run it alone, as a user will: a stochastic unit's result depends on the position.
            row = rows[[np.argmax(distances)]]
            if (alone := int(problem.distances(row)[0])) > kappa:
                kappa, witness = alone, problem.dots(row)
    assert witness is not None
    defined, delivered = problem.defined_and_delivered(witness)
    return {
        "kappa": {_NAN: "NaN", _INFINITE: "Inf"}.get(kappa, kappa),
        "method": "exhaustive" if covers_all and not design.is_stochastic else "lower bound",
        "at_most": problem.upper_limit(),
        "k": problem.k,
        "result_format": problem.out.format.name,
        "log2_inputs": round(math.log2(problem.inputs), 2),
        "evaluated": evaluated,
        "defined": number_text(float(defined[0])),
        "delivered": number_text(float(delivered[0])),
        "vector": design.witness(witness),
    }
