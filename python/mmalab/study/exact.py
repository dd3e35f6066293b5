"""Matrix products with no rounding at all, as the reference for every error.

Each operand is cut into slices of small integers. A product of two slices over a short run of K
stays below 2^53, so BLAS computes it exactly in any order; the runs are added as integers.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .sampling import Integers, Reals

_SLICE_BITS = 20
_RUN = 1 << (53 - 2 * _SLICE_BITS)  # the most products of slices whose sum float64 holds


def _slices(values: Reals) -> dict[int, Reals]:
    """Integers below 2^_SLICE_BITS, keyed by the exponent of their weight."""
    rest = np.array(values, dtype=np.float64)
    slices = {}
    while rest.size and (largest := max(rest.max(), -rest.min())) != 0:
        if not math.isfinite(largest):
            raise ValueError("an exact product needs finite operands")
        # Weights are 2^(20n + 10), so that values near 1 do not straddle two slices.
        top_bit = math.frexp(largest)[1] - 1
        weight = top_bit - (top_bit - _SLICE_BITS // 2) % _SLICE_BITS
        slices[weight] = np.trunc(np.ldexp(rest, -weight))
        rest -= np.ldexp(slices[weight], weight)
    return slices


def _nearest_and_rest(integer: int, exponent: int) -> tuple[float, float]:
    numerator, denominator = (
        (integer << exponent, 1) if exponent >= 0 else (integer, 1 << -exponent)
    )
    try:
        nearest = numerator / denominator  # Python rounds this correctly
    except OverflowError:
        return math.inf if integer > 0 else -math.inf, 0.0
    top, bottom = nearest.as_integer_ratio()
    return nearest, (numerator * bottom - top * denominator) / (denominator * bottom)


@dataclass(frozen=True)
class Reference:
    """An exact value, as the nearest float64 and what is left of it.

    That is enough to round it correctly to a narrower format, and to give the error of any
    float64 to full precision.
    """

    nearest: Reals
    rest: Reals

    def error_of(self, result: Reals) -> Reals:
        with np.errstate(invalid="ignore", over="ignore"):
            return (result - self.nearest) - self.rest

    def toward_zero(self) -> Reals:
        beyond = np.sign(self.rest) * np.sign(self.nearest) < 0
        return np.where(beyond, np.nextafter(self.nearest, 0), self.nearest)

    def to_odd(self) -> Reals:
        """The float64 that any format of 51 bits or fewer rounds as it would the exact value."""
        inexact = (self.rest != 0).astype(np.uint64)
        odd: Reals = (self.toward_zero().view(np.uint64) | inexact).view(np.float64)
        return odd


@dataclass(frozen=True)
class Exact:
    """An array of Python integers, times 2^exponent."""

    integers: NDArray[Any]
    exponent: int

    @staticmethod
    def from_slices(slices: dict[int, Integers], shape: tuple[int, ...]) -> "Exact":
        exponent = min(slices, default=0)
        integers = np.zeros(shape, dtype=object)
        for weight, part in slices.items():
            integers += part.astype(object) << (weight - exponent)
        return Exact(integers, exponent)

    @staticmethod
    def of(values: Reals) -> "Exact":
        slices = {weight: part.astype(np.int64) for weight, part in _slices(values).items()}
        return Exact.from_slices(slices, values.shape)

    def __add__(self, other: "Exact") -> "Exact":
        low, high = sorted((self, other), key=lambda term: term.exponent)
        return Exact(low.integers + (high.integers << (high.exponent - low.exponent)), low.exponent)

    def times(self, factor: float) -> "Exact":
        top, bottom = factor.as_integer_ratio()
        return Exact(self.integers * top, self.exponent - (bottom.bit_length() - 1))

    def reference(self) -> Reference:
        pairs = np.array([_nearest_and_rest(n, self.exponent) for n in self.integers.flat])
        nearest, rest = pairs.T.reshape(2, *self.integers.shape).copy()
        return Reference(nearest, rest)


def exact_product(a: Reals, b: Reals) -> Exact:
    """a @ b for finite operands, which may be stacks of matrices."""
    shape = (*a.shape[:-1], b.shape[-1])
    total = Exact.from_slices({}, shape)
    for first in range(0, a.shape[-1], _RUN):
        b_slices = _slices(b[..., first : first + _RUN, :])
        # At most 106 terms below 2^53 share a weight, so int64 holds their sum.
        sums: dict[int, Integers] = {}
        for a_weight, a_slice in _slices(a[..., first : first + _RUN]).items():
            for b_weight, b_slice in b_slices.items():
                weight = a_weight + b_weight
                sums[weight] = sums.get(weight, 0) + (a_slice @ b_slice).astype(np.int64)
        total += Exact.from_slices(sums, shape)
    return total


def exact_dots(a: Reals, b: Reals, c: Reals) -> Reference:
    """c[i] + a[i] . b[i], with the infinities and NaNs that real arithmetic gives."""

    def finite_part(x: Reals) -> Reals:
        return np.where(np.isfinite(x), x, 0)

    def class_of(x: Reals) -> Reals:
        return np.where(np.isfinite(x), np.sign(x), x)

    products = exact_product(finite_part(a)[:, None, :], finite_part(b)[:, :, None])
    finite = (products + Exact.of(finite_part(c)[:, None, None])).reference()
    with np.errstate(invalid="ignore"):
        special = (class_of(a) * class_of(b)).sum(axis=1) + class_of(c)
    ordinary = np.isfinite(special)
    return Reference(
        np.where(ordinary, finite.nearest.ravel(), special),
        np.where(ordinary, finite.rest.ravel(), 0),
    )
