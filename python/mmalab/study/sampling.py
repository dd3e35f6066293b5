"""Random numbers that depend on a key and a position, and on nothing else.

NumPy's generators, logarithms and cosines change with its version and with the processor. The
functions here use only operations that IEEE 754 defines to the last bit.
"""

import hashlib
import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Integers = NDArray[np.int64]
Words = NDArray[np.uint64]
Flags = NDArray[np.bool_]

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_LN2 = float.fromhex("0x1.62e42fefa39efp-1")
_CHUNK = 1 << 14  # temporaries of this length stay in the cache

_ATANH_SERIES = [2 / (2 * n + 1) for n in range(11)]
_EXP_SERIES = [1 / math.factorial(n) for n in range(15)]
_SINE_SERIES = [(-1) ** n / math.factorial(2 * n + 1) for n in range(11)]


def _polynomial(coefficients: Sequence[float], x: Reals) -> Reals:
    total = np.full_like(x, coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total *= x
        total += coefficient
    return total


def log(x: Reals) -> Reals:
    """The natural logarithm of positive numbers."""
    exponent = np.frexp(x * math.sqrt(2))[1] - 1
    fraction = np.ldexp(x, -exponent)
    ratio = (fraction - 1) / (fraction + 1)
    result: Reals = ratio * _polynomial(_ATANH_SERIES, ratio * ratio) + exponent * _LN2
    return result


def exp2(x: Reals) -> Reals:
    whole = np.rint(x)
    return np.ldexp(_polynomial(_EXP_SERIES, (x - whole) * _LN2), whole.astype(np.int32))


def exp(x: Reals) -> Reals:
    return exp2(x / _LN2)


def _arcsine_distributed(uniform: Reals) -> Reals:
    """One coordinate of a random point on the unit circle."""
    angle = (uniform - 0.5) * math.pi
    return angle * _polynomial(_SINE_SERIES, angle * angle)


def _split_mix(key: int, first: int, count: int) -> Words:
    """Outputs of SplitMix64 (Steele, Lea and Flood), which can start anywhere."""
    x = np.arange(first + 1, first + count + 1, dtype=np.uint64) * _GOLDEN_GAMMA + np.uint64(key)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    words: Words = x ^ (x >> np.uint64(31))
    return words


class Stream:
    """The sequence of draws that belongs to a seed and some names or numbers."""

    def __init__(self, *key: int | str) -> None:
        self._key = int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:8], "big")
        self._position = 0

    def _words(self, count: int) -> Words:
        self._position += count
        return _split_mix(self._key, self._position - count, count)

    def _unit_interval(self, count: int) -> Reals:
        return ((self._words(count) >> np.uint64(12)).view(np.int64) + 0.5) * 2.0**-52

    @staticmethod
    def _fill(shape: tuple[int, ...], draw: Callable[[int], Reals]) -> Reals:
        flat = np.empty(math.prod(shape))
        for first in range(0, flat.size, _CHUNK):
            flat[first : first + _CHUNK] = draw(min(_CHUNK, flat.size - first))
        return flat.reshape(shape)

    def uniform(self, *shape: int) -> Reals:
        """Between 0 and 1, both excluded."""
        return self._fill(shape, self._unit_interval)

    def normal(self, *shape: int) -> Reals:
        def box_muller(count: int) -> Reals:
            radius = np.sqrt(-2 * log(self._unit_interval(count)))
            return radius * _arcsine_distributed(self._unit_interval(count))

        return self._fill(shape, box_muller)

    def student(self, freedom: float, *shape: int) -> Reals:
        def bailey(count: int) -> Reals:
            power = exp(-2 / freedom * log(self._unit_interval(count)))
            return np.sqrt(freedom * (power - 1)) * _arcsine_distributed(self._unit_interval(count))

        return self._fill(shape, bailey)

    def below(self, bound: int, *shape: int) -> Words:
        """Integers from 0 to bound - 1."""
        return (self._words(math.prod(shape)) % np.uint64(bound)).reshape(shape)

    def between(self, low: int, high: int, *shape: int) -> Integers:
        """Both ends included."""
        return self.below(high - low + 1, *shape).astype(np.int64) + low

    def signs(self, *shape: int) -> Reals:
        return self.below(2, *shape) * 2.0 - 1

    def permutations(self, *shape: int) -> Integers:
        """Along the last axis."""
        return np.argsort(self._words(math.prod(shape)).reshape(shape), kind="stable")
