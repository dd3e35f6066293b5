"""PyTorch's operations that hold products. Those that are modelled take aten's arguments."""

import functools
import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload

from mmalab.torch._convolution import convolution, convolution_backward
from mmalab.torch._product import FLOATS, Multiply, Product, require

_NAMES_OF_PRODUCTS = re.compile(
    r"mm(_|$)|matmul|mv_?$|dot$|(^|_)conv(olution|\dd|_)|attention|transformer|rnn|lstm|gru"
    r"|(^|_)(tri)?linear(_|$)|_(euclidean_|c|p)dist|cholesky|(_|sp)solve|geqrf|ormqr"
    r"|linalg_(det|eig|householder|inv|ldl|lstsq|lu|matrix_exp|pinv|qr|slogdet|svd)"
    r"|affine_grid|to_mkldnn"  # TorchScript convolves mkldnn's tensors out of any mode's sight
)
_LIBRARIES_WITHOUT_PRODUCTS = {"prim", "prims", "profiler", "c10d", "_c10d_functional"}
_BLOCK_SCALES = {torch.float8_e8m0fnu: "ue8m0/32", torch.float8_e4m3fn: "ue4m3/16"}
# The type of a recipe's scales, and whether they are swizzled. The others have plain fp32 factors.
_RECIPES = {
    "BlockWise1x32": (torch.float8_e8m0fnu, True),
    "BlockWise1x16": (torch.float8_e4m3fn, True),
}


@functools.cache
def may_hold_a_product(operation: OpOverload) -> bool:
    """Nothing inside an extension's operation can be seen, so it may."""
    if operation.namespace != "aten":
        return operation.namespace not in _LIBRARIES_WITHOUT_PRODUCTS
    return bool(_NAMES_OF_PRODUCTS.search(operation.overloadpacket.__name__))


def _require_shapes(axes: int, a: Tensor, b: Tensor, c: Tensor | None) -> None:
    """gemm broadcasts more than PyTorch does."""
    require(a.ndim == b.ndim == axes and a.shape[:-2] == b.shape[:-2])
    require(a.shape[-1] == b.shape[-2])
    if c is not None:
        sizes = zip(reversed(c.shape), reversed((*a.shape[:-1], b.shape[-1])), strict=False)
        require(c.ndim <= axes and all(size in (1, wanted) for size, wanted in sizes))


def _add_product(
    axes: int,
    multiply: Multiply,
    c: Tensor | None,
    a: Tensor,
    b: Tensor,
    out_dtype: torch.dtype | None = None,
    *,
    beta: float = 1,
    alpha: float = 1,
) -> Tensor:
    dtype = out_dtype or a.dtype
    require(a.dtype == b.dtype and a.dtype in FLOATS and (c is None or c.dtype in (a.dtype, dtype)))
    _require_shapes(axes, a, b, c)
    factors = {name: value for name, value in (("alpha", alpha), ("beta", beta)) if value != 1}
    if beta == 0:
        c = None
        del factors["beta"]
    return multiply(Product(a, b, c, dtype, factors))


def _product(axes: int, multiply: Multiply, *operands: Any) -> Tensor:
    return _add_product(axes, multiply, None, *operands)


def _addbmm(multiply: Multiply, c: Tensor, a: Tensor, b: Tensor, **factors: Any) -> Tensor:
    _require_shapes(3, a, b, None)
    return _add_product(2, multiply, c, a.transpose(0, 1).flatten(1), b.flatten(0, 1), **factors)


def _addmv(multiply: Multiply, c: Tensor | None, a: Tensor, x: Tensor, **factors: Any) -> Tensor:
    column = None if c is None else c.unsqueeze(-1)
    return _add_product(2, multiply, column, a, x.unsqueeze(-1), **factors).squeeze(-1)


def _mv(multiply: Multiply, a: Tensor, x: Tensor) -> Tensor:
    return _addmv(multiply, None, a, x)


def _dot(multiply: Multiply, x: Tensor, y: Tensor) -> Tensor:
    return _mv(multiply, x.unsqueeze(0), y).squeeze(0)


def _grouped_mm(
    multiply: Multiply,
    a: Tensor,
    b: Tensor,
    ends: Tensor | None = None,
    bias: Tensor | None = None,
    out_dtype: torch.dtype | None = None,
) -> Tensor:
    """The ends divide a's rows if b is a batch, b's columns if a is one, and K if neither is."""
    require(bias is None and out_dtype in (None, a.dtype))
    if ends is None:
        return _product(3, multiply, a, b)
    require(ends.ndim == 1 and len(ends) > 0 and (a.ndim, b.ndim) in ((2, 2), (2, 3), (3, 2)))
    require(a.shape[-1] == b.shape[-2] and all(x.ndim == 2 or len(x) == len(ends) for x in (a, b)))
    parts = [slice(*span) for span in itertools.pairwise([0, *ends.tolist()])]
    if a.ndim == b.ndim:
        return torch.stack([_product(2, multiply, a[:, part], b[part]) for part in parts])
    d = a.new_zeros(a.shape[-2], b.shape[-1])
    for group, part in enumerate(parts):
        if b.ndim == 3:
            d[part] = _product(2, multiply, a[part], b[group])
        else:
            d[:, part] = _product(2, multiply, a[group], b[:, part])
    return d


def _int_mm(multiply: Multiply, a: Tensor, b: Tensor) -> Tensor:
    require(a.dtype == b.dtype == torch.int8)
    _require_shapes(2, a, b, None)
    return multiply(Product(a, b, None, torch.int32))


def _scaled_product(
    multiply: Multiply,
    a: Tensor,
    b: Tensor,
    bias: Tensor | None,
    out_dtype: torch.dtype | None,
    use_fast_accum: bool,
    scalings: Iterable[tuple[str, Tensor]],
) -> Tensor:
    """Each scaling comes with its side: fp32 factors as gemm takes them, or swizzled scales."""
    require(all(x.is_floating_point() and x.itemsize == 1 for x in (a, b)))
    _require_shapes(2, a, b, bias)
    keywords: dict[str, Any] = {}
    scales = dict.fromkeys("ab")
    for side, given in scalings:
        if given.dtype == torch.float32:
            keywords[f"factor_{side}"] = given.reshape(()) if given.numel() == 1 else given
        else:
            require(given.dtype in _BLOCK_SCALES)
            scales[side] = _BLOCK_SCALES[given.dtype]
            keywords |= {f"scale_{side}": given.view(torch.uint8), f"swizzled_{side}": True}
    require(scales["a"] == scales["b"])
    product = Product(a, b, bias, out_dtype or a.dtype, keywords, scales["a"])
    product.expects_promotion = not (use_fast_accum or product.scale)
    return multiply(product)


def _scaled_mm(
    multiply: Multiply,
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None = None,
    scale_result: Tensor | None = None,
    out_dtype: torch.dtype | None = None,
    use_fast_accum: bool = False,
) -> Tensor:
    require(scale_result is None)
    scalings = ("a", scale_a), ("b", scale_b)
    return _scaled_product(multiply, a, b, bias, out_dtype, use_fast_accum, scalings)


def _scalings(
    side: str, depth: int, scales: Sequence[Tensor], recipes: Sequence[int], swizzles: Sequence[int]
) -> Iterator[tuple[str, Tensor]]:
    """One operand's, from the layouts of torch.nn.functional.scaled_mm."""
    require(0 < len(scales) == len(recipes) == len({each.dtype for each in scales}))
    for given, number, swizzle in zip(scales, recipes, [*swizzles, 0, 0], strict=False):
        recipe = torch.nn.functional.ScalingType(number).name
        require((given.dtype, bool(swizzle)) == _RECIPES.get(recipe, (torch.float32, False)))
        if recipe == "BlockWise1x128":  # a row of factors for each of a's rows or b's columns
            yield side, given if side == "a" else given.t()
        elif recipe == "BlockWise128x128":  # K comes first, and is padded to 4 blocks
            unpadded = given[: math.ceil(depth / 128)]
            yield side, unpadded.t() if side == "a" else unpadded
        else:
            yield side, given


def _scaled_mm_v2(
    multiply: Multiply,
    a: Tensor,
    b: Tensor,
    scales_a: Sequence[Tensor],
    recipes_a: Sequence[int],
    swizzles_a: Sequence[int],
    scales_b: Sequence[Tensor],
    recipes_b: Sequence[int],
    swizzles_b: Sequence[int],
    bias: Tensor | None,
    out_dtype: torch.dtype | None,
    contraction: Sequence[int] = (),
    use_fast_accum: bool = False,
) -> Tensor:
    require([axis % 2 for axis in contraction] in ([], [1, 0]))
    scalings = [
        *_scalings("a", len(b), scales_a, recipes_a, swizzles_a),
        *_scalings("b", len(b), scales_b, recipes_b, swizzles_b),
    ]
    return _scaled_product(multiply, a, b, bias, out_dtype, use_fast_accum, scalings)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "mm": functools.partial(_product, 2),
    "bmm": functools.partial(_product, 3),
    "addmm": functools.partial(_add_product, 2),
    "baddbmm": functools.partial(_add_product, 3),
    "addbmm": _addbmm,
    "mv": _mv,
    "addmv": _addmv,
    "dot": _dot,
    "vdot": _dot,
    "_grouped_mm": _grouped_mm,
    "_int_mm": _int_mm,
    "_scaled_mm": _scaled_mm,
    "_scaled_mm_v2": _scaled_mm_v2,
    "convolution": convolution,
    "_convolution": convolution,
    "convolution_backward": convolution_backward,
}
