"""The algorithms of docs/gemm.md, written again without src/matrix/emulation."""

import math
from fractions import Fraction

import numpy as np

import mmalab

MODULI = [256, 255, 253, 251, 247, 241, 239, 233, 229, 227]
MODULI += [223, 217, 211, 199, 197, 193, 191, 181, 179, 173]

fractions = np.frompyfunc(lambda x: Fraction(float(x)), 1, 1)
powers_of_two = np.frompyfunc(lambda exponent: Fraction(2) ** exponent, 1, 1)


def exact_product(a, b):
    """Rounded once to float64. Integers are far quicker than fractions."""
    a, b = fractions(a), fractions(b)
    unit_a, unit_b = (max(x.denominator for x in matrix.flat) for matrix in (a, b))
    whole = np.frompyfunc(int, 1, 1)
    return (whole(a * unit_a) @ whole(b * unit_b) / (unit_a * unit_b)).astype(float)


def spread_matrix(rng, shape, phi):
    """The test matrices of the Ozaki papers. A larger phi spreads the exponents wider."""
    return (rng.random(shape) - 0.5) * np.exp(phi * rng.standard_normal(shape))


def _rounded(x, format, rounding):
    exponent = np.maximum(np.frexp(x)[1] - 1, format.min_exponent) - format.frac_bits
    whole = {"rne": np.rint, "rz": np.trunc}[rounding](np.ldexp(x, -exponent))
    return np.ldexp(whole, exponent)


def multiword_by_steps(a, b, unit, words, rounding, word_format=None):
    """Largest first. The weighted words of A are rounded straight to the unit's format."""
    format = word_format or unit.a
    limit = min(format.largest, math.sqrt(unit.acc.largest / len(b)))

    def split(x, axis):
        scale = 2 ** np.floor(np.log2(limit / np.abs(x).max(axis, keepdims=True)))
        rest, parts = x * scale, []
        for _ in range(words):
            parts.append(_rounded(rest, format, rounding))
            rest = (rest - parts[-1]) * 2**format.precision
        return parts, scale

    (of_a, row_scales), (of_b, column_scales) = split(a, 1), split(b, 0)
    d = None
    for j in range(words):
        for k in range(words - j):
            weighted = _rounded(np.ldexp(of_a[j], -(j + k) * format.precision), unit.a, "rne")
            d = mmalab.gemm(weighted, of_b[k], d, arch=unit, input_rounding="exact")
    return d / row_scales / column_scales


def _shifts(a, b, moduli, scaling):
    """For the rows of A."""
    bits = math.log2(math.prod(MODULI[:moduli]) - 1) / 2 - 0.5
    half = float.fromhex("0x1.000006p-1")
    tops = np.frexp(np.abs(a).max(1))[1] - 1
    log_squares = np.log2((a * a).sum(1))
    if scaling == "scale-invariant":
        return np.floor(bits - log_squares / 2)
    if scaling == "original-fast":
        return np.floor(bits - 1 - np.maximum(1, half * log_squares)) - tops
    b_tops = np.frexp(np.abs(b).max(0))[1] - 1
    bounds = np.ceil(np.ldexp(abs(a), 5 - tops[:, None])) @ np.ceil(np.ldexp(abs(b), 5 - b_tops))
    return 5 - tops + np.floor(bits - half * np.log2(bounds.max(1)))


def ozaki_by_integers(a, b, moduli, scaling):
    """The product and the number of failures, with no residues: one sum, wrapped into the range."""
    rows = powers_of_two(_shifts(a, b, moduli, scaling).astype(int).astype(object))[:, None]
    columns = powers_of_two(_shifts(b.T, a.T, moduli, scaling).astype(int).astype(object))
    truncate = np.frompyfunc(math.trunc, 1, 1)
    sums = truncate(fractions(a) * rows) @ truncate(fractions(b) * columns)
    span = math.prod(MODULI[:moduli])
    wrapped = span // 2 - (span // 2 - sums) % span
    return (wrapped / rows / columns).astype(float), np.count_nonzero(wrapped != sums)
