"""Format conversion and block quantisation."""

from dataclasses import dataclass, replace
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mmalab import _core
from mmalab._arrays import Encoded, to_core
from mmalab._blocks import Index, sliced_scales
from mmalab._core import Error, Report
from mmalab._formats import FormatLike, elements_and_scale, format_of
from mmalab._units import query_texts

_FP8_BLOCK = 128


class CastOptions(TypedDict, total=False):
    overflow: str  # infinity, sat-none, sat-finite, sat-propagate or sat-none-4.1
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
    scales: Encoded  # for fp8, its fp32 factors
    factor: float | None  # NVFP4's, for the whole array
    report: Report
    divisor: NDArray[Any] | None = None  # where a recipe keeps that: the fp32 factors' reciprocal
    block: int = 32  # elements that share a scale, along an axis that has several blocks

    @property
    def shape(self) -> tuple[int, ...]:
        return self.elements.shape

    @property
    def has_factors(self) -> bool:
        """Whether the scales are fp32 factors, which the kernel applies and not the unit."""
        return self.factor is None and self.scales.format.name == "fp32"

    @property
    def T(self) -> "Quantised":
        divisor = None if self.divisor is None else self.divisor.T
        return replace(self, elements=self.elements.T, scales=self.scales.T, divisor=divisor)

    def __getitem__(self, index: Index) -> "Quantised":
        """A slice must start where a block does. The report stays that of the whole."""
        elements = self.elements[index]
        scales = sliced_scales(self.scales, self.shape, self.block, index)
        divisor = self.divisor
        if divisor is not None:
            held = Encoded(divisor, self.scales.format)
            divisor = sliced_scales(held, self.shape, self.block, index).codes
        return replace(self, elements=elements, scales=scales, divisor=divisor)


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


def recipes() -> list[str]:
    """The names that quantise() takes as recipe=, and gemm() as quantise=."""
    return _core.recipes()


def quantise(
    x: ArrayLike,
    format: FormatLike,
    scale: str | None = None,
    *,
    axis: int = -1,
    rounding: str = "rne",
    recipe: str | None = None,
    scales: ArrayLike | None = None,
    factor: ArrayLike | None = None,
    **options: Unpack[CastOptions],
) -> Quantised:
    """Quantise in blocks along an axis, which for gemm() is K: -1 for a, and -2 for b.

    format is "nvfp4", "mxfp4", "mxfp6" or "mxfp8"; or else the elements' format, with a scale such
    as MX's "ue8m0/32" or NVFP4's "ue4m3/16". The default scale is the recipe's, or MX's; "none" is
    fp8 with fp32 factors. scales and factor replace those that the recipe would choose.
    """

    def axis_last(value: ArrayLike, name: str) -> _core.Array:
        given = to_core(value, name)
        codes = given.codes()
        moved = np.moveaxis(codes, axis, -1) if codes.ndim else codes
        return _core.Array(moved, given.format, name, False)

    def restored(array: _core.Array) -> Encoded:
        assert array.format is not None
        codes = array.codes()
        return Encoded(np.moveaxis(codes, -1, axis) if codes.ndim else codes, array.format)

    result, lanes = _core.quantise(
        axis_last(x, "x"),
        format_of(elements_and_scale(format)[0]),
        query_texts(None, format, None, scale)[3],
        cast_rule(rounding, **options),
        recipe or "",
        None if scales is None else axis_last(scales, "scales"),
        None if factor is None else axis_last(factor, "factor"),
    )
    divisor = None if result.divisor is None else restored(result.divisor).values
    elements = restored(result.elements)
    if result.factor is None:
        return Quantised(elements, restored(result.scales), None, result.report, None, lanes)
    if result.scales.format is None:
        return Quantised(
            elements, restored(result.factor), None, result.report, divisor, _FP8_BLOCK
        )
    whole = float(result.factor.values())
    return Quantised(elements, restored(result.scales), whole, result.report, divisor, lanes)
