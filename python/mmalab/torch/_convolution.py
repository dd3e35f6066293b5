"""Convolutions and their gradients, each as one product for each group.

K runs over a group's channels, and within a channel over the filter's taps, as the weight lists
them. In the weight's gradient it runs over the batch, and within a sample over the positions.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch._prims_common import suggest_memory_format

from mmalab.torch._product import FLOATS, Multiply, Product, require


@dataclass(frozen=True)
class _Window:
    """How a filter moves over the image: the input, or the output of a transposed convolution."""

    taps: Sequence[int]
    stride: Sequence[int]
    padding: Sequence[int]
    dilation: Sequence[int]
    groups: int

    @staticmethod
    def of(weight: Tensor, groups: int, *settings: Sequence[int]) -> "_Window":
        taps = weight.shape[2:]
        stride, padding, dilation = (_for_each_axis(values, len(taps)) for values in settings)
        require(min(*taps, *stride, *dilation, groups) > 0 and min(padding) >= 0)
        return _Window(taps, stride, padding, dilation, groups)

    @property
    def reach(self) -> list[int]:
        """From the first tap to the last."""
        return [step * (taps - 1) for taps, step in zip(self.taps, self.dilation, strict=True)]

    def gathered(self, image: Tensor) -> Tensor:
        """[batch, channel, positions..., taps...]: the pixel that each tap reads."""
        return self._windows(_padded(image, self.padding, self.padding), self.stride)

    def scattered(self, x: Tensor, size: Sequence[int]) -> Tensor:
        """[batch, channel, pixels..., taps...]: what each tap adds to a pixel, or zero."""
        lengths = [(n - 1) * step + 1 for n, step in zip(x.shape[2:], self.stride, strict=True)]
        spread = x.new_zeros(*x.shape[:2], *lengths)
        spread[tuple(slice(None, None, step) for step in (1, 1, *self.stride))] = x
        before = [reach - pad for reach, pad in zip(self.reach, self.padding, strict=True)]
        after = [n + pad - had for n, pad, had in zip(size, self.padding, lengths, strict=True)]
        windows = self._windows(_padded(spread, before, after), [1] * len(size))
        return windows.flip(list(range(-len(size), 0)))

    def _windows(self, x: Tensor, stride: Sequence[int]) -> Tensor:
        for axis, reach in enumerate(self.reach):
            require(x.shape[2 + axis] > reach)
            x = x.unfold(2 + axis, reach + 1, stride[axis])[..., :: self.dilation[axis]]
        return x

    def as_rows(self, windows: Tensor) -> Tensor:
        """[group, batch and position, channel and tap]"""
        axes = len(self.taps)
        grouped = torch.unflatten(windows, 1, (self.groups, -1)).transpose(0, 1)
        return grouped.movedim(2, 2 + axes).flatten(2 + axes).flatten(1, 1 + axes)


def _for_each_axis(values: Sequence[int], axes: int) -> list[int]:
    require(axes > 0 and len(values) in (1, axes))
    return list(values) * (axes // len(values))


def _padded(x: Tensor, before: Sequence[int], after: Sequence[int]) -> Tensor:
    pairs = reversed(list(zip(before, after, strict=True)))
    return torch.constant_pad_nd(x, [amount for pair in pairs for amount in pair])


def _filtered(
    multiply: Multiply,
    window: _Window,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    image_size: Sequence[int] | None,
) -> Tensor:
    """The convolution of x; or, given the size of its result, the transposed convolution."""
    filters = weight.unflatten(0, (window.groups, -1))
    if image_size is None:
        windows = window.gathered(x)
    else:
        windows = window.scattered(x, image_size)
        filters = filters.transpose(1, 2)
    c = None if bias is None else bias.reshape(window.groups, 1, -1)
    origin = weight, (window.groups, image_size is None)
    d = multiply(Product(window.as_rows(windows), filters.flatten(2).mT, c, x.dtype, origin=origin))
    rows = d.transpose(0, 1).flatten(1)
    return torch.unflatten(rows, 0, (len(x), *windows.shape[2 : x.ndim])).movedim(-1, 1)


def _laid_out(result: Tensor, x: Tensor, weight: Tensor) -> Tensor:
    """As PyTorch does it: with channels last if either operand has them so."""
    layouts = set(map(suggest_memory_format, (x, weight))) - {torch.contiguous_format}
    return result.clone(memory_format=layouts.pop() if layouts else torch.contiguous_format)


def convolution(
    multiply: Multiply,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
    *_cudnn_flags: bool,
) -> Tensor:
    window = _Window.of(weight, groups, stride, padding, dilation)
    require(x.dtype == weight.dtype and x.dtype in FLOATS and x.ndim == weight.ndim)
    channels = len(weight), weight.shape[1] * groups
    outputs, inputs = reversed(channels) if transposed else channels
    require(len(weight) % groups == 0 and x.shape[1] == inputs and inputs * outputs > 0)
    require(bias is None or (bias.shape == (outputs,) and bias.dtype == x.dtype))
    if not transposed:
        return _laid_out(_filtered(multiply, window, x, weight, bias, None), x, weight)
    size = []
    for axis, extra in enumerate(_for_each_axis(output_padding, x.ndim - 2)):
        require(0 <= extra < max(window.stride[axis], window.dilation[axis]))
        last = (x.shape[2 + axis] - 1) * window.stride[axis] + window.reach[axis]
        size.append(last + 1 - 2 * window.padding[axis] + extra)
    require(min(*size, *x.shape[2:]) > 0)
    return _laid_out(_filtered(multiply, window, x, weight, bias, size), x, weight)


def convolution_backward(
    multiply: Multiply,
    gradient: Tensor,
    x: Tensor,
    weight: Tensor,
    bias_sizes: Sequence[int] | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
    wanted: Sequence[bool],
    **outs: Tensor,
) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
    require(not outs and gradient.dtype == x.dtype == weight.dtype and x.dtype in FLOATS)
    window = _Window.of(weight, groups, stride, padding, dilation)
    image, filtered = (gradient, x) if transposed else (x, gradient)
    # With dilation, output padding can make room for positions that the forward pass never had.
    positions = (slice(None), slice(None), *map(slice, filtered.shape[2:]))
    of_x = of_weight = of_bias = None
    if wanted[0]:
        of_x = _filtered(
            multiply, window, gradient, weight, None, None if transposed else x.shape[2:]
        )
        of_x = _laid_out(of_x[positions] if transposed else of_x, x, weight)
    if wanted[1]:
        a = filtered.transpose(0, 1).flatten(1).unflatten(0, (groups, -1))
        b = window.as_rows(window.gathered(image)[positions])
        of_weight = multiply(Product(a, b, None, x.dtype)).view(weight.shape)
    if wanted[2]:
        of_bias = gradient.sum([0, *range(2, gradient.ndim)])
    return of_x, of_weight, of_bias
