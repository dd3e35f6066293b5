"""Format conversion and block quantisation."""

from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mmalab import _core
from mmalab._arrays import Encoded, FormatLike, format_of, to_core, values_of
from mmalab._core import Error, Report


class CastOptions(TypedDict, total=False):
    overflow: str  # infinity, sat-none, sat-finite or sat-propagate
    flush: bool  # subnormal results become zeros
    seed: int  # of stochastic rounding
    random_bits: int


@dataclass(frozen=True, eq=False)
class Converted(Encoded):
    report: Report


@dataclass(frozen=True, eq=False)
class Quantised:
    """The array stands for elements * scales * factor, with each scale repeated over its block."""

    elements: Encoded
    scales: Encoded
    factor: float | None  # NVFP4's, for the whole array
    report: Report


def cast_rule(
    rounding: str | None,
    overflow: str | None = None,
    flush: bool = False,
    seed: int = 0,
    random_bits: int = 16,
) -> _core.CastRule:
    return _core.CastRule(rounding or "", overflow or "", flush, seed, random_bits)


def convert(
    x: ArrayLike, format: FormatLike, rounding: str = "rne", **options: Unpack[CastOptions]
) -> Converted:
    """Round each value once. The result has .values, .codes and .report.

    rounding is rne, rna, rz, ru, rd, rto, sra, srb or src; "exact" refuses to change a value.
    """
    target = format_of(format)
    source = to_core(x, "x")
    array, report = _core.convert(source, target, cast_rule(rounding, **options))
    codes = array.codes()
    return Converted(
        codes.copy() if np.may_share_memory(codes, source.codes()) else codes, target, report
    )


def encode(
    x: ArrayLike, format: FormatLike, rounding: str = "rne", **options: Unpack[CastOptions]
) -> NDArray[Any]:
    """The codes of the rounded values, as unsigned integers."""
    return convert(x, format, rounding, **options).codes


def decode(codes: ArrayLike, format: FormatLike) -> NDArray[Any]:
    """The exact values of codes."""
    integers = np.asarray(codes)
    if integers.dtype.kind == "i" and not (integers < 0).any():
        integers = integers.astype(np.uint64)
    if integers.dtype.kind != "u":
        raise Error("codes must be integers that are not negative")
    return convert(integers, format).values


def quantise(
    x: ArrayLike,
    format: FormatLike,
    scale: str = "ue8m0/32",
    *,
    axis: int = -1,
    rounding: str = "rne",
    **options: Unpack[CastOptions],
) -> Quantised:
    """Quantise in blocks along an axis: MX for a ue8m0 scale, and NVFP4 for "ue4m3/16"."""
    given = to_core(x, "x")
    source = _core.Array(np.moveaxis(given.codes(), axis, -1), given.format, "x", False)
    result = _core.quantise(source, format_of(format), scale, cast_rule(rounding, **options))

    def restored(array: _core.Array) -> Encoded:
        assert array.format is not None
        return Encoded(np.moveaxis(array.codes(), -1, axis), array.format)

    factor = None if result.factor is None else float(values_of(result.factor))
    return Quantised(restored(result.elements), restored(result.scales), factor, result.report)
