"""A workload's matrices in a unit's formats, each with its exact product."""

import functools
from dataclasses import dataclass

import numpy as np

import mmalab

from .exact import Exact, Reference, exact_product
from .grid import reals
from .sampling import Reals
from .workloads import Matrices, Workload

MOST_OPERANDS = 1 << 28  # values of a and b in one point
MOST_RESULTS = 1 << 22


@dataclass(frozen=True)
class Sample:
    """Which matrices a point uses."""

    workload: Workload
    seed: int
    trials: int
    rows: int
    k: int
    columns: int
    exponent: int  # a and b are each multiplied by 2^exponent


@dataclass(frozen=True)
class Encoding:
    """How they reach the unit, and the multiples of a @ b and of c that the result stands for."""

    a: mmalab.Format
    b: mmalab.Format
    c: mmalab.Format
    scale: str = "none"
    alpha: float = 1
    beta: float = 1


@dataclass(frozen=True)
class Operand:
    codes: mmalab.Encoded
    scales: mmalab.Encoded | None
    report: mmalab.Report  # of the rounding into the format
    factor: float | None = None  # of the whole tensor, as in NVFP4


@dataclass(frozen=True)
class Trial:
    a: Operand
    b: Operand
    c: Operand | None
    exact: Reference
    magnitudes: Reals  # |a| @ |b| + |c|
    norms: float  # ||a|| ||b|| + ||c||

    def operands(self) -> tuple[mmalab.Encoded, mmalab.Encoded, mmalab.Encoded | None]:
        return self.a.codes, self.b.codes, self.c.codes if self.c else None


@np.errstate(over="ignore")
def infinity_norm(matrix: Reals) -> float:
    """Running sums, since the order of numpy.sum depends on the processor."""
    return float(np.cumsum(np.abs(matrix), axis=1)[:, -1].max())


def _encoded(
    values: Reals, format: mmalab.Format, scale: str = "none", axis: int = 0
) -> tuple[Operand, Reals]:
    """The operand, and the values that it stands for."""
    if scale == "none" or scale.endswith(("/a", "/b")[axis]):  # axis 0 is b's
        converted = mmalab.convert(values, format, overflow="sat-finite")
        return Operand(converted, None, converted.report), reals(converted)
    blocks = mmalab.quantise(values, format, scale, axis=axis)
    lanes = np.arange(values.shape[axis]) // int(scale.split("/")[1])
    scaled = reals(blocks.elements) * np.take(reals(blocks.scales), lanes, axis)
    operand = Operand(blocks.elements, blocks.scales, blocks.report, blocks.factor)
    return operand, scaled if blocks.factor is None else scaled * blocks.factor


def _trial(sample: Sample, encoding: Encoding, number: int) -> Trial:
    c = None
    if isinstance(sample.workload, Matrices):
        a, b, c = sample.workload.read(sample.k)
    else:
        a, b = sample.workload.draw(sample.seed, number, sample.rows, sample.k, sample.columns)
    if sample.exponent:
        with np.errstate(over="ignore"):
            a, b = np.ldexp(a, sample.exponent), np.ldexp(b, sample.exponent)
            c = None if c is None else np.ldexp(c, 2 * sample.exponent)
    a_operand, a = _encoded(a, encoding.a, encoding.scale, axis=1)
    b_operand, b = _encoded(b, encoding.b, encoding.scale, axis=0)
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        raise mmalab.Error(f"the workload has values that {encoding.a} or {encoding.b} lacks")
    exact = exact_product(a, b).times(encoding.alpha)
    magnitudes = exact_product(np.abs(a), np.abs(b)).times(abs(encoding.alpha))
    norms = abs(encoding.alpha) * infinity_norm(a) * infinity_norm(b)
    c_operand = None
    if c is not None:
        c_operand, c = _encoded(c, encoding.c)
        exact += Exact.of(c).times(encoding.beta)
        magnitudes += Exact.of(np.abs(c)).times(abs(encoding.beta))
        norms += abs(encoding.beta) * infinity_norm(c)
    nearest_magnitudes = magnitudes.reference().nearest
    return Trial(a_operand, b_operand, c_operand, exact.reference(), nearest_magnitudes, norms)


# Points that share their matrices run one after another.
@functools.lru_cache(maxsize=1)
def trials_of(sample: Sample, encoding: Encoding) -> list[Trial]:
    return [_trial(sample, encoding, number) for number in range(sample.trials)]
