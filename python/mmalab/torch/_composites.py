"""Operations that are made of others, and how to keep them from a CPU's fused kernels."""

import functools
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack
from torch.utils._pytree import tree_map_only

from mmalab.torch._product import FLOATS, is_plain

aten = torch.ops.aten
_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_mkldnn_lock = threading.Lock()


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


def _lstm(operation: OpOverload, *args: Any) -> Any:
    if torch.is_autocast_enabled("cpu"):  # which casts all that a fused LSTM takes
        narrow = torch.get_autocast_dtype("cpu")
        args = tree_map_only(Tensor, lambda x: x.to(narrow) if x.dtype in FLOATS[:3] else x, args)
    with _mkldnn_lock:  # the switch is the process's
        was_enabled = torch._C._get_mkldnn_enabled()
        torch._C._set_mkldnn_enabled(False)
        try:
            return _pytorchs_own(operation, *args)
        finally:
            torch._C._set_mkldnn_enabled(was_enabled)


_OURS: dict[OpOverload, Callable[..., Any]] = {
    aten.linear.default: _linear,
    aten.scaled_dot_product_attention.default: _attention,
    aten.lstm.input: functools.partial(_lstm, aten.lstm.input),
    aten.lstm.data: functools.partial(_lstm, aten.lstm.data),
}


def _has_kernel(operation: OpOverload, key: str) -> bool:
    return torch._C._dispatch_has_kernel_for_dispatch_key(operation.name(), key)


@functools.cache
def is_composite(operation: OpOverload) -> bool:
    """Whether expand() should open it. A view holds no product, and a CPU's kernel goes first."""
    if operation is aten.linear.out:
        return True
    if operation.is_view or not torch._C._dispatch_has_kernel(operation.name()):
        return False
    return _has_kernel(operation, _COMPOSITE.name) and not _has_kernel(operation, "CPU")


def _is_on_a_unit(operation: OpOverload, args: tuple[Any, ...]) -> bool:
    blocks = [mode for mode in _get_current_dispatch_mode_stack() if hasattr(mode, "is_on")]
    operands = args[:1] if operation.overloadpacket is aten.lstm else args[:3]
    return (
        bool(blocks and blocks[-1].is_on())
        and args[0].dtype in FLOATS
        and all(x is None or (is_plain(x) and x.dtype == args[0].dtype) for x in operands)
    )


def expand(operation: OpOverload, *args: Any, **kwargs: Any) -> Any:
    """Runs the operations that this one is made of."""
    if operation is aten.linear.out:
        return _linear_out(*args, **kwargs)
    if operation in _OURS and _is_on_a_unit(operation, args):
        return _OURS[operation](*args, **kwargs)
    return _pytorchs_own(operation, *args, **kwargs)


@contextmanager
def under_callers_autocast(operation: OpOverload) -> Iterator[None]:
    """A mode runs with autocast off. The parts of an operation that autocast has no rule for must
    have it back, as they do with autograd on."""
    with torch.overrides.enable_reentrant_dispatch():
        is_off = not torch.is_autocast_enabled("cpu") or _has_kernel(operation, "AutocastCPU")
    with torch._C._SetExcludeDispatchKeyGuard(torch._C.DispatchKey.AutocastCPU, is_off):
        yield


# With autograd on, PyTorch expands an operation before any mode sees it. So take its place, and for
# good: to remove a kernel would free it under any thread that is running it.
_library = torch.library.Library("aten", "IMPL")
for _operation in _OURS:
    _library.impl(_operation, functools.partial(expand, _operation), "AutogradCPU")


class _Switches:
    """These are the process's, so the first block to open sets them and the last restores them."""

    lock = threading.Lock()
    blocks = 0
    undo = ExitStack()


@contextmanager
def unfused() -> Iterator[None]:
    with _Switches.lock:
        if _Switches.blocks == 0:
            _Switches.undo.enter_context(torch.compiler.set_stance("force_eager"))
            mha = torch.backends.mha
            _Switches.undo.callback(mha.set_fastpath_enabled, mha.get_fastpath_enabled())
            mha.set_fastpath_enabled(False)
        _Switches.blocks += 1
    try:
        yield
    finally:
        with _Switches.lock:
            _Switches.blocks -= 1
            if _Switches.blocks == 0:
                _Switches.undo.close()
