"""PyTorch's operations that hold products. Those that are modelled take aten's arguments."""

import functools
import re
from collections.abc import Callable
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
    r"|affine_grid"
)
_LIBRARIES_WITHOUT_PRODUCTS = {"prim", "prims", "profiler", "c10d", "_c10d_functional"}
_BLOCK_SCALES = {"torch.float8_e8m0fnu": "ue8m0/32", "torch.float8_e4m3fn": "ue4m3/16"}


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


def _int_mm(multiply: Multiply, a: Tensor, b: Tensor) -> Tensor:
    require(a.dtype == b.dtype == torch.int8)
    _require_shapes(2, a, b, None)
    return multiply(Product(a, b, None, torch.int32))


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
    require(all(x.is_floating_point() and x.itemsize == 1 for x in (a, b)))
    require(scale_result is None and scale_a.dtype == scale_b.dtype)
    _require_shapes(2, a, b, bias)
    keywords: dict[str, Any] = {}
    scale = _BLOCK_SCALES.get(str(scale_a.dtype))
    require(scale is not None or scale_a.dtype == torch.float32)
    for side, given in ("a", scale_a), ("b", scale_b):
        if scale:
            keywords |= {f"scale_{side}": given.view(torch.uint8), f"swizzled_{side}": True}
        else:
            keywords[f"factor_{side}"] = given.reshape(()) if given.numel() == 1 else given
    product = Product(a, b, bias, out_dtype or a.dtype, keywords, scale)
    product.expects_promotion = not (use_fast_accum or scale)
    return multiply(product)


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
    "_int_mm": _int_mm,
    "_scaled_mm": _scaled_mm,
    "convolution": convolution,
    "_convolution": convolution,
    "convolution_backward": convolution_backward,
}
