"""Matrix products and dot products."""

import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypedDict, Unpack

from numpy.typing import ArrayLike, NDArray

from mmalab import _core
from mmalab._arrays import FormatLike, to_core, values_of
from mmalab._convert import cast_rule
from mmalab._core import Error
from mmalab._files import Layer
from mmalab._units import Arch, Inputs, KnobValue, Unit, settings_of, unit_query

Progress: TypeAlias = Callable[[float], object]


class ConversionWarning(UserWarning):
    """Operands changed on their way into the unit, and no rounding had been asked for."""


class ScheduleOptions(TypedDict, total=False):
    """What the kernel does around the unit; docs/schedules.md has each setting."""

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
    """The keywords that gemm(), dot(), verify() and explain() share."""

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


class Request:
    """The shared keywords, in the extension's terms."""

    def __init__(
        self, a: ArrayLike, b: ArrayLike | Layer, c: ArrayLike | None, options: GemmOptions
    ) -> None:
        if unknown := options.keys() - GemmOptions.__optional_keys__:
            raise TypeError(
                f"unexpected keyword {min(unknown)!r}; a unit's knobs go in knobs={{...}}, and the "
                f"keywords are {', '.join(sorted(GemmOptions.__optional_keys__))}"
            )
        self.options = options
        given: Mapping[str, Any] = {**options, "c": c}

        def array(name: str) -> _core.Array | None:
            return None if given.get(name) is None else to_core(given[name], name)

        def scaling(side: str) -> _core.Scaling:
            flags = (bool(given.get(f"{name}_{side}")) for name in ("swizzled", "reciprocal"))
            return _core.Scaling(array(f"quantise_{side}_by"), *flags)

        others = [*map(array, ("c", "scale_a", "scale_b", "factor_a", "factor_b", "bias"))]
        recipes = options.get("quantise") or ""
        rule = cast_rule(
            options.get("input_rounding"),
            options.get("input_overflow"),
            options.get("input_flush", False),
            options.get("input_seed", 0),
        )
        self.operands = _core.Operands(
            to_core(a, "a"),
            b._core if isinstance(b, Layer) else to_core(b, "b"),
            others,
            rule,
            (scaling("a"), scaling("b")),
            recipes if isinstance(recipes, str) else ",".join(recipes),
        )
        self.query = unit_query(
            options.get("instr"),
            options.get("inputs"),
            options.get("acc"),
            options.get("scale"),
            options.get("knobs", {}),
        )
        self.query.sparse = self.operands.is_sparse = bool(options.get("sparse"))
        settings = {
            name: float(value) if name in ("alpha", "beta") else value
            for name, value in given.items()
            if name in ScheduleOptions.__optional_keys__ and value is not None
        }
        parts = [options.get("schedule", ""), *map("=".join, settings_of(settings))]
        self.schedule = ",".join(part for part in parts if part not in ("", "default"))

    def unit(self, arch: Arch | Unit) -> _core.Unit:
        if not isinstance(arch, Unit):
            return _core.select_unit(os.fspath(arch), self.query, self.operands, self.schedule)
        if any(self.options.get(name) for name in ("instr", "inputs", "acc", "scale")):
            raise Error("a Unit has its instr, inputs, acc and scale already; use Unit.replace()")
        return arch._core.changed(settings_of(self.options.get("knobs", {})))

    def warn_of(self, reports: list[_core.Report]) -> None:
        chosen = ("input_rounding", "quantise", "quantise_a_by", "quantise_b_by")
        for report in reports:
            if report.changed and all(self.options.get(name) is None for name in chosen):
                message = f"{report}; give input_rounding= to choose how"
                warnings.warn(message, ConversionWarning, stacklevel=3)


def gemm(
    a: ArrayLike,
    b: ArrayLike | Layer,
    c: ArrayLike | None = None,
    *,
    arch: Arch | Unit,
    codes: bool = False,
    threads: int = 0,
    progress: Progress | None = None,
    **options: Unpack[GemmOptions],
) -> NDArray[Any]:
    """alpha * a @ b + beta * c, with the bits that the unit and the schedule give.

    Shapes and batches are those of numpy.matmul. Unsigned integers are raw codes, and codes=True
    returns such. Without inputs=, the operands' types choose among the units of arch.
    """
    request = Request(a, b, c, options)
    product = _core.Product(request.operands, request.unit(arch), request.schedule)
    request.warn_of(product.reports)
    d = product.run(threads, progress)
    return d.codes() if codes else values_of(d)


def dot(
    a: ArrayLike,
    b: ArrayLike,
    c: ArrayLike | None = None,
    *,
    arch: Arch | Unit,
    codes: bool = False,
    **options: Unpack[GemmOptions],
) -> Any:
    """c + sum(a[..., k] * b[..., k]): a NumPy scalar for two vectors, and an array for many."""
    request = Request(a, b, c, options)
    product = _core.Product(request.operands.as_dots(), request.unit(arch), request.schedule)
    request.warn_of(product.reports)
    d = product.run(1, None)
    return (d.codes() if codes else values_of(d))[..., 0, 0][()]
