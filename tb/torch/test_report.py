"""The report's shapes, counts and errors."""

import math

import pytest
import torch
from torch import nn

import mmalab
import mmalab.torch


def test_shapes_overflows_and_flushes_of_each_call():
    model = nn.Sequential(nn.Linear(4, 2), nn.Conv1d(3, 6, 2, groups=3))
    model[0].weight.data[0, :3] = 1e-9
    x = torch.ones(3, 4)
    x[1, 3] = 1e5
    warning = pytest.warns(mmalab.ConversionWarning, match="addmm in 0: 2 values overflowed.*fp16")
    with warning, mmalab.torch.on("h100", inputs="fp16") as report:
        model(x)
        model(x.expand(1, 3, 4))
        model[0](x[0])
    linear, convolution = report.rows
    assert linear.shapes == {(1, 3, 2, 4): 2, (1, 1, 2, 4): 1}
    assert (linear.overflowed, linear.flushed, linear.not_finite, linear.error) == (2, 9, 4, None)
    assert convolution.shapes == {(3, 1, 2, 2): 2}
    assert "3x2x4, 1x2x4" in str(report)
    assert "3 of 1x2x2" in str(report)


def test_what_the_unit_itself_flushes_or_overflows():
    tiny, large = torch.full((2, 3), 2.0**-20).half(), torch.full((2, 3), 200.0)
    for arch, flushed in ("mi250x", 12), ("a100", 0):
        with mmalab.torch.on(arch) as report:
            tiny @ tiny.T
        assert report.rows[0].flushed == flushed
    with mmalab.torch.on("a100", inputs="fp16", acc="fp16") as report:
        large @ large.T
    assert (report.rows[0].overflowed, report.rows[0].not_finite) == (0, 4)


def test_the_error_is_against_fp64_on_the_operands_as_they_came():
    a, b, c = torch.randn(2, 5, 40), torch.randn(40, 3), torch.tensor([1, -math.inf, 2])
    with mmalab.torch.on("h100", inputs="e4m3", errors=True) as report:
        d = torch.stack([torch.addmm(c, x, b, alpha=2, beta=3) for x in a])
    exact = (2 * a.double() @ b.double() + 3 * c)[..., ::2]
    expected = float((d[..., ::2] - exact).norm() / exact.norm())
    assert report.rows[0].error == pytest.approx(expected)
    assert f"{expected:.1e}" in str(report)


def test_the_error_of_a_scaled_product():
    a, factors = torch.randn(4, 256).to(torch.float8_e4m3fn), torch.rand(4, 2)
    with mmalab.torch.on("h100", kernel="deepgemm", errors=True) as report:
        d = torch._scaled_mm(a, a.T, factors, factors.T, out_dtype=torch.float32)
    values = a.double() * factors.repeat_interleave(128, 1)
    exact = values @ values.T
    assert report.rows[0].error == pytest.approx(float((d - exact).norm() / exact.norm()))
