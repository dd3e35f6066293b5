"""Convolutions: their order of K, and their geometry against PyTorch's own."""

import random

import pytest
import torch
import torch.nn.functional as F

import mmalab.torch


def on(inputs="bf16"):
    return mmalab.torch.on("h100", inputs=inputs, strict=True)


def patches(x, *geometry):
    """A row for each sample and position; a column for each channel and tap."""
    return F.unfold(x, *geometry).mT.flatten(0, 1)


def rows(x):
    return x.movedim(1, -1).flatten(0, -2)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_k_runs_over_channels_and_then_taps(dtype, layout, grad_mode, gemm, same):
    layer = torch.nn.Conv2d(12, 8, (3, 2), stride=2, padding=1, dilation=(1, 2), groups=2)
    layer.to(dtype=dtype, memory_format=layout)
    x = torch.randn(2, 12, 7, 8).to(dtype=dtype, memory_format=layout)
    with on(), grad_mode():
        d = layer(x)
    assert d.stride() == layer(x).stride()
    parts = x.chunk(2, 1), layer.weight.chunk(2), layer.bias.chunk(2), d.chunk(2, 1)
    for image, weight, bias, result in zip(*parts, strict=True):
        same(rows(result), gemm(patches(image, (3, 2), (1, 2), 1, 2), weight.flatten(1).T, bias))


def test_gradients_and_the_transpose_are_whole_sums_too(gemm, same):
    layer = torch.nn.Conv2d(6, 6, 3, stride=2, padding=1)
    x, g = torch.randn(2, 6, 9, 9, requires_grad=True), torch.randn(2, 6, 5, 5)
    with on():
        layer(x).backward(g)
        transposed = F.conv_transpose2d(g, layer.weight, stride=2, padding=1)
    same(layer.weight.grad.flatten(1), gemm(rows(g).T, patches(x, 3, 1, 1, 2)))
    spread = torch.zeros(2, 6, 9, 9)
    spread[..., ::2, ::2] = g
    by_tap = patches(spread, 3, 1, 1).unflatten(1, (6, 9)).flip(2).flatten(1)
    same(rows(x.grad), gemm(by_tap, layer.weight.permute(0, 2, 3, 1).flatten(0, 2)))
    same(transposed, x.grad)


@pytest.mark.parametrize("seed", range(60))
def test_any_geometry_gives_pytorchs_sums(seed):
    """Small integers are exact on the unit."""
    pick = random.Random(seed).randint
    axes, groups, is_transposed = 1 + seed % 3, pick(1, 3), seed % 2
    taps, stride, dilation = ([pick(1, 3) for _ in range(axes)] for _ in range(3))
    options = {"stride": stride, "dilation": dilation, "groups": groups}
    options["padding"] = [pick(0, 3) for _ in range(axes)]
    if is_transposed:
        options["output_padding"] = [pick(1, most) - 1 for most in map(max, stride, dilation)]
    kind = getattr(torch.nn, f"Conv{'Transpose' * is_transposed}{axes}d")
    layer = kind(groups * pick(1, 2), groups * pick(1, 2), taps, **options)
    x = torch.empty(pick(1, 2), layer.in_channels, *(pick(7, 8) for _ in taps), requires_grad=True)
    leaves = [x, *layer.parameters()]
    for leaf in leaves:
        leaf.data.random_(-4, 5)

    def run():
        d = layer(x)
        return d, *torch.autograd.grad(d, leaves, d.detach() % 5)

    with on() as report:
        results = run()
    assert sum(row.calls for row in report.rows) == 3
    torch.testing.assert_close(results, run(), rtol=0, atol=0)


def test_same_padding_no_batch_and_second_derivatives():
    x, weight = (torch.randn(s).double().requires_grad_() for s in [(2, 5), (1, 2, 3)])
    with on("fp64"):
        assert torch.autograd.gradgradcheck(lambda *t: F.conv1d(*t, padding="same"), (x, weight))
