"""The keywords that products share."""

from collections.abc import Callable, Mapping
from typing import TypeAlias, TypedDict

from numpy.typing import ArrayLike

from mmalab._formats import FormatLike
from mmalab._units import Inputs, KnobValue

Progress: TypeAlias = Callable[[float], object]


class ScheduleOptions(TypedDict, total=False):
    """What the kernel does around the unit; docs/schedules.md places each rounding."""

    kernel: str | None
    steps: str | None
    promote: int | None
    promotion: str | None
    factor_block: int
    split_k: int
    split_align: int | None
    partial: FormatLike | None
    reduce: FormatLike | None
    split_order: str
    c_order: str
    alpha: float
    beta: float
    epilogue: str
    out: FormatLike | None
    out_rounding: str
    out_overflow: str


class GemmOptions(ScheduleOptions, total=False):
    """The keywords that gemm(), dot(), prepare(), verify() and explain() share."""

    schedule: str  # the same settings as text: "promote=128,out=bf16"

    instr: str | None
    inputs: Inputs | None
    acc: FormatLike | None
    scale: str | None
    sparse: bool
    knobs: Mapping[str, KnobValue]

    bias: ArrayLike | None
    scale_a: ArrayLike | None
    scale_b: ArrayLike | None
    factor_a: ArrayLike | None
    factor_b: ArrayLike | None
    swizzled_a: bool
    swizzled_b: bool
    reciprocal_a: bool
    reciprocal_b: bool
    quantise: str | tuple[str, str] | None
    quantise_a_by: ArrayLike | None
    quantise_b_by: ArrayLike | None

    input_rounding: str | None
    input_overflow: str | None
    input_flush: bool
    input_seed: int
