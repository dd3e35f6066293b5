"""These tests need PyTorch, so `scripts/test --torch` runs them and ctest does not."""

import pytest
import torch

import mmalab


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def gemm():
    """mmalab.gemm as a block should call it, by default for on("h100", inputs="bf16")."""

    def multiply(a, b, c=None, dtype=None, **options):
        dtype = dtype or a.dtype
        usual = {"arch": "h100", "inputs": "bf16", "c_order": "last", "out": str(dtype)}
        d = mmalab.gemm(a, b, c, reports=[], **usual | options)
        return torch.as_tensor(d).to(dtype)

    return multiply


@pytest.fixture
def same():
    """Asserts equal types, shapes and bits."""

    def check(got, expected):
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
        got, expected = (
            x.detach().flatten().contiguous().view(torch.uint8) for x in (got, expected)
        )
        assert torch.equal(got, expected)

    return check


@pytest.fixture(params=[torch.enable_grad, torch.no_grad, torch.inference_mode])
def grad_mode(request):
    """PyTorch takes another path in each."""
    return request.param
