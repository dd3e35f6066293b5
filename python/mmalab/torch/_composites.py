"""Operations that are made of others, and how to keep them from a CPU's fused kernels."""

import functools
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack

from mmalab.torch._product import FLOATS, is_plain

aten = torch.ops.aten
_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd


def _pytorchs_own(operation: OpOverload, *args: Any, **kwargs: Any) -> Any:
    # OpOverload.decompose() prefers the compiler's Python versions, whose results can differ.
    return operation._op_dk(_COMPOSITE, *args, **kwargs)


def _linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    """PyTorch's own adds the bias to a rounded result if x is not contiguous."""
    if x.ndim == 0 or weight.ndim != 2 or (bias is not None and bias.ndim > 1):
        return _pytorchs_own(aten.linear.default, x, weight, bias)
    rows = x.reshape(math.prod(x.shape[:-1]), x.shape[-1])
    d = rows.mm(weight.t()) if bias is None else bias.addmm(rows, weight.t())
    return aten._unsafe_view(d, (*x.shape[:-1], len(weight)))


def _linear_out(*args: Tensor, out: Tensor) -> Tensor:
    d = _linear(*args)
    return out.resize_(d.shape).copy_(d)


class _ProductInFp32(torch.autograd.Function):
    """bmm of 16-bit operands, whose result is not rounded to 16 bits."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor) -> Any:
        ctx.save_for_backward(a, b)
        return aten.bmm.dtype(a, b, torch.float32)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        a, b = ctx.saved_tensors
        narrow = gradient.to(a.dtype)
        return narrow @ b.mT, a.mT @ narrow


def _scores(query: Tensor, key: Tensor) -> Any:
    if query.itemsize > 2:
        return query @ key.mT
    batch = torch.broadcast_shapes(query.shape[:-2], key.shape[:-2])
    a, b = (x.expand(*batch, -1, -1).reshape(math.prod(batch), *x.shape[-2:]) for x in (query, key))
    scores = _ProductInFp32.apply(a, b.mT)  # type: ignore[no-untyped-call]
    return scores.view(*batch, *scores.shape[1:])


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """As on a GPU, the scale comes after the product. PyTorch's unfused form scales the operands,
    which the unit would then round a second time."""
    if mask is not None and mask.dtype not in (torch.bool, torch.float32, query.dtype):
        raise RuntimeError(f"attn_mask is {mask.dtype}; expected bool, float32 or {query.dtype}")
    if enable_gqa:
        key, value = (x.repeat_interleave(query.size(-3) // x.size(-3), -3) for x in (key, value))
    scores = _scores(query, key) * (1 / math.sqrt(query.size(-1) or 1) if scale is None else scale)
    if is_causal:
        later = torch.ones(scores.shape[-2:], dtype=torch.bool).triu(1)
        scores = scores.masked_fill(later, -math.inf)
    if mask is not None:
        scores = scores.where(mask, -math.inf) if mask.dtype == torch.bool else scores + mask
    weights = torch.dropout(aten._safe_softmax(scores, -1), dropout_p, True)
    return weights.to(value.dtype) @ value


def _lstm(*args: Any) -> Any:
    was_enabled = torch._C._get_mkldnn_enabled()
    torch._C._set_mkldnn_enabled(False)
    try:
        return _pytorchs_own(aten.lstm.input, *args)
    finally:
        torch._C._set_mkldnn_enabled(was_enabled)


_OURS: dict[OpOverload, Callable[..., Any]] = {
    aten.linear.default: _linear,
    aten.scaled_dot_product_attention.default: _attention,
    aten.lstm.input: _lstm,
}


def is_composite(operation: OpOverload) -> bool:
    """Whether expand() should open it. A view holds no product, and a CPU's kernel goes first."""
    if operation is aten.linear.out:
        return True
    name = operation.name()
    if operation.is_view or not torch._C._dispatch_has_kernel(name):
        return False
    has_kernel = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, name)
    return has_kernel(_COMPOSITE) and not has_kernel("CPU")


def _is_on_a_unit(args: tuple[Any, ...]) -> bool:
    blocks = [mode for mode in _get_current_dispatch_mode_stack() if hasattr(mode, "is_on")]
    operands = [x for x in args[:3] if isinstance(x, Tensor)]
    return (
        bool(blocks and blocks[-1].is_on())
        and operands[0].dtype in FLOATS
        and all(is_plain(x) and x.dtype == operands[0].dtype for x in operands)
    )


def expand(operation: OpOverload, *args: Any, **kwargs: Any) -> Any:
    """Runs the operations that this one is made of."""
    if operation is aten.linear.out:
        return _linear_out(*args, **kwargs)
    if operation in _OURS and _is_on_a_unit(args):
        return _OURS[operation](*args, **kwargs)
    return _pytorchs_own(operation, *args, **kwargs)


class _Switches:
    """These are the process's, so the first block to open sets them and the last restores them."""

    lock = threading.Lock()
    blocks = 0
    library: torch.library.Library
    had_fast_path: bool


@contextmanager
def unfused() -> Iterator[None]:
    """With autograd on, PyTorch expands an operation before any mode sees it. So take its place."""
    with _Switches.lock:
        if _Switches.blocks == 0:
            _Switches.library = torch.library.Library("aten", "IMPL")
            for operation in _OURS:
                kernel = functools.partial(expand, operation)
                _Switches.library.impl(operation, kernel, "AutogradCPU")
            _Switches.had_fast_path = torch.backends.mha.get_fastpath_enabled()
            torch.backends.mha.set_fastpath_enabled(False)
        _Switches.blocks += 1
    try:
        yield
    finally:
        with _Switches.lock:
            _Switches.blocks -= 1
            if _Switches.blocks == 0:
                torch.backends.mha.set_fastpath_enabled(_Switches.had_fast_path)
                _Switches.library._destroy()
