"""The package next to PyTorch."""

import os
import subprocess

import pytest

WITH_TORCH = """
import numpy as np, torch, mmalab
torch.manual_seed(0)
x, w = torch.randn(5, 64, requires_grad=True), torch.randn(3, 64)
names = {torch.float16: "fp16", torch.bfloat16: "bf16", torch.float64: "fp64",
         torch.float8_e4m3fn: "e4m3", torch.float8_e5m2: "e5m2", torch.int8: "int8"}
for dtype, name in names.items():
    a, b = (4 * x).to(dtype), (4 * w).to(dtype).T
    values = [t.detach().double().numpy() for t in (a, b)]
    expected = mmalab.gemm(*values, arch="h100", inputs=name, input_rounding="exact")
    np.testing.assert_array_equal(mmalab.gemm(a, b, arch="h100"), expected)
    assert mmalab.verify(a, b, claimed=torch.from_numpy(expected), arch="h100")
np.testing.assert_array_equal(mmalab.convert(x, "bf16").values, x.detach().bfloat16().float())
np.testing.assert_array_equal(mmalab.convert(w.to_sparse(), "fp32").values, w)
if hasattr(torch, "float4_e2m1fn_x2"):
    pairs = torch.randint(256, (3, 16), dtype=torch.uint8)
    codes = torch.stack([pairs & 15, pairs >> 4], -1).reshape(3, 32).numpy()
    fp4 = pairs.view(torch.float4_e2m1fn_x2)
    for tensor, expected in (fp4, codes), (fp4.T, codes.T), (fp4[:1].T, codes[:1].T):
        np.testing.assert_array_equal(mmalab.encode(tensor, "e2m1"), expected)
try:
    mmalab.gemm(x.to("meta"), w.T, arch="h100")
except mmalab.Error as error:
    print(error)
"""


@pytest.mark.long
def test_pytorch_tensors(tool, package_environment):
    """MMALAB_TORCH_PYTHON is a Python of the build's version that has PyTorch 2.1 or later."""
    python = tool(os.environ.get("MMALAB_TORCH_PYTHON", "a Python in MMALAB_TORCH_PYTHON"))
    output = subprocess.check_output([python, "-c", WITH_TORCH], env=package_environment, text=True)
    assert "a is on the device meta; pass a.cpu()" in output
