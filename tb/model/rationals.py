"""Formats and roundings over exact fractions. Nothing here comes from the model."""

from dataclasses import dataclass
from fractions import Fraction
from math import floor, inf, nan

Value = Fraction | float  # a float is an infinity or a NaN


def power(exponent: int) -> Fraction:
    return Fraction(2) ** exponent


def leading(value: Fraction) -> int:
    """floor(log2 |value|) of a value that has a power of two as its denominator."""
    return abs(value.numerator).bit_length() - value.denominator.bit_length()


def down(value: Fraction, weight: int) -> Fraction:
    return floor(value / power(weight)) * power(weight)


def cut(value: Fraction, weight: int) -> Fraction:
    return int(value / power(weight)) * power(weight)


def nearest(value: Fraction, weight: int) -> Fraction:
    return round(value / power(weight)) * power(weight)


def signed(code: int, bits: int) -> int:
    return code - (code >> (bits - 1) << bits)


@dataclass(frozen=True)
class Float:
    exponent_bits: int
    fraction_bits: int
    has_infinity: bool = True  # otherwise as OCP's E4M3

    @property
    def least(self) -> int:
        return 2 - 2 ** (self.exponent_bits - 1)

    @property
    def sign(self) -> int:
        return 1 << (self.exponent_bits + self.fraction_bits)

    @property
    def infinity(self) -> int:
        return self.sign - (1 << self.fraction_bits)

    def exponent(self, code: int) -> int:
        return max((code % self.sign) >> self.fraction_bits, 1) - 1 + self.least

    def significand(self, code: int) -> int:
        return code % self.sign - ((self.exponent(code) - self.least) << self.fraction_bits)

    def value(self, code: int) -> Value:
        magnitude, sign = code % self.sign, -1 if code & self.sign else 1
        if self.has_infinity and magnitude >= self.infinity:
            return sign * inf if magnitude == self.infinity else nan
        if magnitude == self.sign - 1:
            return nan
        return sign * self.significand(code) * power(self.exponent(code) - self.fraction_bits)

    def code(self, value: Value) -> int:
        """To nearest even. An overflow is infinite, and every zero is +0."""
        magnitude = self.infinity
        if isinstance(value, Fraction):
            exponent = max(leading(value), self.least) if value else self.least
            steps = round(abs(value) / power(exponent - self.fraction_bits))
            magnitude = min(((exponent - self.least) << self.fraction_bits) + steps, magnitude)
        return magnitude | (self.sign if value < 0 and magnitude else 0)

    def rounded(self, value: Value) -> Value:
        return nan if value != value else self.value(self.code(value))


FORMATS = {
    "fp32": Float(8, 23),
    "bf16": Float(8, 7),
    "fp16": Float(5, 10),
    "e5m2": Float(5, 2),
    "e4m3": Float(4, 3, has_infinity=False),
}
