"""The finite values of a format, as steps on a line."""

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import mmalab

from .exact import Reference
from .sampling import Flags, Integers, Reals

ROUNDINGS = ("rne", "rz", "ru", "rd")
_FLOAT64_PRECISION = 53


def reals(array: ArrayLike) -> Reals:
    return np.asarray(array, dtype=np.float64)


class Grid:
    """Step 0 is zero, of either sign, and neighbouring values are one step apart."""

    def __init__(self, format: mmalab.Format) -> None:
        self.format = format
        self.is_float64 = format == mmalab.Format("fp64")
        narrow = format.precision <= _FLOAT64_PRECISION - 2 and (
            format.is_integer or -900 < format.min_exponent <= format.max_exponent < 1000
        )
        if not (narrow or self.is_float64):
            raise mmalab.Error(
                f"a study cannot measure {format}: a format must be fp64, or have at most 51 bits "
                "of precision and exponents from -899 to 999"
            )
        self.largest = float(self.clamped([sys.float_info.max])[0])
        self.least = float(self.clamped([-sys.float_info.max])[0]) if format.is_signed else 0.0

    def clamped(self, values: ArrayLike, rounding: str = "rne") -> Reals:
        """Rounded into the format, and never infinite."""
        return reals(mmalab.convert(reals(values), self.format, rounding, overflow="sat-finite"))

    def codes(self, values: ArrayLike) -> NDArray[Any]:
        return mmalab.encode(reals(values), self.format)

    def holds(self, values: Reals) -> Flags:
        back = reals(mmalab.convert(values, self.format))
        same: Flags = (back == values) | (np.isnan(back) & np.isnan(values))
        return same

    def is_normal(self, values: Reals) -> Flags:
        """Zero counts too."""
        size = np.abs(values)
        normal = (size >= 2.0**self.format.min_exponent) & (size <= self.largest)
        result: Flags = normal | (size == 0)
        return result

    def ulp_exponents(self, values: Reals) -> Integers:
        """log2 of the distance to the next value away from zero."""
        if self.format.is_integer:
            return np.full(values.shape, -self.format.frac_bits, dtype=np.int64)
        size = np.maximum(np.abs(values), 2.0**self.format.min_exponent)
        return np.frexp(size)[1].astype(np.int64) - self.format.precision

    def steps(self, values: Reals) -> Integers:
        """Of finite values of the format."""
        if self.format.is_integer:
            return np.ldexp(values, self.format.frac_bits).astype(np.int64)
        exponents = self.ulp_exponents(values)
        binades = exponents - (self.format.min_exponent - self.format.frac_bits)
        significands = np.ldexp(np.abs(values), -exponents).astype(np.int64)
        return np.where(values < 0, -1, 1) * ((binades << self.format.frac_bits) + significands)

    def values(self, steps: Integers) -> Reals:
        if self.format.is_integer:
            return reals(np.ldexp(reals(steps), -self.format.frac_bits))
        binades = np.maximum((np.abs(steps) >> self.format.frac_bits) - 1, 0)
        significands = np.abs(steps) - (binades << self.format.frac_bits)
        exponents = binades + (self.format.min_exponent - self.format.frac_bits)
        return reals(np.ldexp(reals(np.sign(steps) * significands), exponents))

    def neighbours(self, values: Reals, directions: Integers) -> Reals:
        """One step up or down; the values at the ends stay."""
        ends = self.steps(reals([self.least, self.largest]))
        return self.values(np.clip(self.steps(values) + directions, ends[0], ends[1]))

    def rounded(self, exact: Reference, rounding: str = "rne", overflow: str = "sat-none") -> Reals:
        """The exact value, rounded once."""
        if not self.is_float64:
            return reals(mmalab.convert(exact.to_odd(), self.format, rounding, overflow=overflow))
        if rounding == "rne":
            return exact.nearest
        if rounding == "rz":
            return exact.toward_zero()
        direction = 1 if rounding == "ru" else -1
        beyond = np.nextafter(exact.nearest, direction * np.inf)
        return np.where(exact.rest * direction > 0, beyond, exact.nearest)
