"""PyTorch's tensors as the arrays of the package's functions."""

import numpy as np
import pytest
import torch

import mmalab

NAMES = {
    torch.float16: "fp16",
    torch.bfloat16: "bf16",
    torch.float64: "fp64",
    torch.float8_e4m3fn: "e4m3",
    torch.float8_e5m2: "e5m2",
    torch.int8: "int8",
}


@pytest.mark.parametrize("dtype", NAMES)
def test_a_type_selects_its_unit(dtype):
    a, b = (
        (4 * torch.randn(5, 64, requires_grad=True)).to(dtype),
        (4 * torch.randn(3, 64)).to(dtype).T,
    )
    values = [x.detach().double().numpy() for x in (a, b)]
    expected = mmalab.gemm(*values, arch="h100", inputs=NAMES[dtype], input_rounding="exact")
    np.testing.assert_array_equal(mmalab.gemm(a, b, arch="h100"), expected)
    assert mmalab.unit("h100", dtype) == mmalab.unit("h100", NAMES[dtype])
    assert mmalab.verify(a, b, claimed=torch.from_numpy(expected), arch="h100")


def test_conversion():
    x = torch.randn(5, 64, requires_grad=True)
    np.testing.assert_array_equal(mmalab.convert(x, "bf16").values, x.detach().bfloat16().float())
    np.testing.assert_array_equal(mmalab.convert(x.to_sparse(), "fp32").values, x.detach())


def test_bfloat16_through_dlpack_alone():
    x = torch.randn(5, 64).bfloat16().T

    class Exported:
        def __dlpack__(self, **options):
            return x.__dlpack__(**options)

    np.testing.assert_array_equal(mmalab.convert(Exported(), "fp32").values, x.float())


def test_packed_fp4_may_be_transposed():
    pairs = torch.randint(256, (3, 16), dtype=torch.uint8)
    codes = torch.stack([pairs & 15, pairs >> 4], -1).reshape(3, 32).numpy()
    fp4 = pairs.view(torch.float4_e2m1fn_x2)
    for tensor, expected in (fp4, codes), (fp4.T, codes.T), (fp4[:1].T, codes[:1].T):
        np.testing.assert_array_equal(mmalab.encode(tensor, "e2m1"), expected)


def test_another_device_is_refused():
    with pytest.raises(mmalab.Error, match=r"a is on the device meta; pass a.cpu\(\)"):
        mmalab.gemm(torch.ones(2, 2, device="meta"), torch.ones(2, 2), arch="h100")
