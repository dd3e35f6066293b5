"""Matrix products and dot products, and operands that are prepared for them."""

import copy
from collections.abc import Mapping
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mmalab import _core
from mmalab._arrays import Encoded, to_core
from mmalab._convert import Quantised
from mmalab._core import Error, Report
from mmalab._files import Layer
from mmalab._options import GemmOptions, Progress
from mmalab._prepared import Prepared
from mmalab._request import SIDE_KEYWORDS, Operand, Request, as_prepared, product_of
from mmalab._units import Arch, Unit


def gemm(
    a: Operand,
    b: Operand | Layer,
    c: ArrayLike | None = None,
    *,
    arch: Arch | Unit,
    codes: bool = False,
    threads: int = 0,
    progress: Progress | None = None,
    reports: list[Report] | None = None,
    **options: Unpack[GemmOptions],
) -> NDArray[Any]:
    """alpha * a @ b + beta * c, with the bits that the unit and the schedule give.

    Shapes and batches are those of numpy.matmul. An operand is an array, a CPU tensor, a list, or
    what convert(), quantise() or prepare() returns; b may be a Layer. Unsigned integers are raw
    codes. A format is a name such as "bf16", a Format or a dtype.

    The call
      arch       a GPU's name such as "h100", a design file, or a Unit
      codes      return D's codes as unsigned integers, and not its values
      threads    0 is one for each core; the bits do not depend on it
      progress   called with the fraction done; it may raise, to stop the product
      reports    a list that gets a Report for each conversion, in place of any warning

    The unit, where arch has several
      inputs     the operands' format, or a pair; "nvfp4", "mxfp4", "mxfp6" and "mxfp8" also
                 choose the scale. Without it, the operands' types choose
      acc        the accumulator's format
      instr      an instruction, such as "mma" or "wgmma", or a vendor's spelling of one
      scale      its block scales, such as "ue8m0/32"
      sparse     its 2:4-sparse form, for an a that is pruned
      knobs      changes to it, such as {"extra_bits": 3}

    Into the unit's formats
      input_rounding   rne, rna, rz, ru, rd, rto, sra, srb or src; "exact" refuses any change
      input_overflow   infinity, sat-none, sat-finite or sat-propagate
      input_flush      subnormals become zeros
      input_seed       of the stochastic roundings sra, srb and src
      quantise         a name from recipes(), or one for each operand
      quantise_a_by, quantise_b_by   scales or factors to quantise by, in place of the recipe's

    Operands that are quantised already
      scale_a, scale_b             block scales, laid out as their operand
      swizzled_a, swizzled_b       those are in NVIDIA's tiles of 128 x 4
      factor_a, factor_b           fp32 factors: one, one for each row or column, or for each block
      reciprocal_a, reciprocal_b   those divide
      factor_block                 the side of a factor's block, 128 unless given

    The schedule: what the kernel does around the unit
      kernel        a library kernel's schedule; `mmalab list --kernels` shows them
      steps         the order of K
      promote       products between additions into a separate sum
      promotion     how factors enter there, as a formula
      split_k       parts of K, whose lengths are multiples of split_align
      split_order   of their sum: ascending, descending, tree or serial
      partial, reduce   the formats of each part's sum, and of the running sum
      alpha, beta, bias   the bias is added last, and broadcasts to D as c does
      c_order       "first" starts the sum from c, and "last" adds c after it
      epilogue      "fma", "separate", or a formula
      out           D's format, with out_rounding and out_overflow
      schedule      such settings as text: "promote=128,out=bf16"
    """
    request, unit, product = product_of(a, b, c, arch, options)
    if reports is None:
        request.warn_of(product.reports)
        request.warn_of_idle_options(unit)
    else:
        reports += request.fresh(product.reports)
    d = product.run(threads, progress)
    return d.codes() if codes else d.values()


def dot(
    a: Operand,
    b: Operand,
    c: ArrayLike | None = None,
    *,
    arch: Arch | Unit,
    codes: bool = False,
    **options: Unpack[GemmOptions],
) -> Any:
    """c + sum(a[..., k] * b[..., k]): a NumPy scalar for two vectors, and an array for many."""
    request = Request(a, b, c, options, dots=True)
    unit = request.unit(arch)
    product = _core.Product(request.operands, unit, request.schedule)
    request.warn_of(product.reports)
    request.warn_of_idle_options(unit)
    d = product.run(1, None)
    return (d.codes() if codes else d.values())[..., 0, 0][()]


def _frozen(array: _core.Array, axes: int, is_transposed: bool) -> Encoded:
    """A copy that nobody changes."""
    assert array.format is not None
    codes = array.codes()
    codes = np.array(codes.swapaxes(-1, -2) if is_transposed else codes, ndmin=axes)
    codes.flags.writeable = False
    return Encoded(codes, array.format)


def prepare(
    w: Operand,
    *,
    arch: Arch | Unit | None = None,
    operand: Literal["a", "b"] = "b",
    reports: list[Report] | None = None,
    **options: Unpack[GemmOptions],
) -> Prepared:
    """A copy of the matrix w, converted or quantised for a unit, to use in many products.

    w is the right operand, K x N in any layout, or with operand="a" the left one. The keywords are
    those of gemm(), and gemm(x, prepare(w, **keywords), **keywords) equals gemm(x, w, **keywords).
    The first product packs it for the unit, and later ones find that done.

    Without arch the values stay as they are, which is what multiword() and ozaki() need: they then
    split it once. So do those that quantise() or prepare() has returned.
    """
    if operand not in ("a", "b"):
        raise Error(f'operand must be "a" or "b", not {operand!r}')
    if isinstance(w, Quantised | Prepared):
        return w if isinstance(w, Prepared) else copy.deepcopy(as_prepared(w))
    source = to_core(w, "w")
    axes = source.codes().ndim
    if axes < 2:
        raise Error("w must be a matrix, or a batch of matrices")
    if arch is None:
        if options or source.format is None:
            raise Error(f"{min(options) + '=' if options else 'a matrix of raw codes'} needs arch=")
        return Prepared(_frozen(source, axes, False))

    # The other operand is taken to be like this one, or else to be what a recipe is meant for.
    other = np.float32(0) if options.get("quantise") else w
    is_b = operand == "b"
    request = Request(other, w, None, options) if is_b else Request(w, other, None, options)
    unit = request.unit(arch)
    elements, scales, factors, blocks, made = _core.prepare_side(
        request.operands, is_b, unit, request.schedule
    )
    if reports is None:
        request.warn_of(made)
    else:
        reports += made
    given: Mapping[str, Any] = options
    patterns = ("quantise", *SIDE_KEYWORDS)
    return Prepared(
        _frozen(elements, axes, is_b),
        None if scales is None else _frozen(scales, axes, is_b),
        None if factors is None else _frozen(factors, axes, is_b),
        Unit(unit),
        made,
        blocks,
        {
            name: value
            for name in patterns
            if (value := given.get(name.format(operand))) is not None
        },
    )
