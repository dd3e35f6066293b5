"""PyTorch's matrix products on a modelled unit; docs/pytorch.md is the manual.

with mmalab.torch.on("h100", inputs="bf16") as report:
    model(x)
"""

from mmalab.torch._block import on
from mmalab.torch._report import Report, Row, UnmodelledWarning

__all__ = ["Report", "Row", "UnmodelledWarning", "on"]
