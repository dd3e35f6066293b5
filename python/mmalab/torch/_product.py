"""One matrix product, as every operation is reduced to."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import torch
from torch import Tensor

import mmalab

FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
_PACKED = "torch.float4_e2m1fn_x2"


class Unmodelled(Exception):
    """These arguments are left to PyTorch, which either refuses them or is reported."""


def require(condition: bool) -> None:
    if not condition:
        raise Unmodelled


def is_plain(tensor: Tensor) -> bool:
    return tensor.is_cpu and tensor.layout is torch.strided and not tensor.is_nested


def is_nested(value: object) -> bool:
    return isinstance(value, Tensor) and value.is_nested


def require_plain(*values: object) -> None:
    require(all(is_plain(value) for value in values if isinstance(value, Tensor)))


def format_name(dtype: torch.dtype) -> str:
    return "e2m1" if str(dtype) == _PACKED else mmalab.Format(str(dtype)).name


@dataclass
class Product:
    """alpha * a @ b + beta * c, for two matrices or two equal batches of them."""

    a: Tensor
    b: Tensor
    c: Tensor | None
    dtype: torch.dtype  # of the result
    keywords: dict[str, Any] = field(default_factory=dict)  # gemm's: alpha, beta, factors, scales
    scale: str | None = None  # the unit's block scale, if the operands come with such
    origin: tuple[Tensor, Hashable] | None = None  # if b is a rearranged copy: of what, and how
    expects_promotion: bool = False

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """Batch, M, N and K."""
        *batch, rows, depth = self.a.shape
        per_element = 2 if str(self.a.dtype) == _PACKED else 1
        return math.prod(batch), rows, self.b.shape[-1], depth * per_element

    def in_fp64(self) -> Tensor:
        if self.keywords.keys() & {"factor_a", "scale_a"}:
            # gemm knows the layouts of factors and scales, and this unit is a chain of fp64 FMAs.
            unit = mmalab.unit("h100", "fp64").replace(
                a=format_name(self.a.dtype), b=format_name(self.b.dtype), scale=self.scale
            )
            d = torch.from_numpy(mmalab.gemm(self.a, self.b, arch=unit, **self.keywords))
        else:
            d = self.a.double() @ self.b.double() * self.keywords.get("alpha", 1)
        return d if self.c is None else d + self.c.double() * self.keywords.get("beta", 1)


Multiply: TypeAlias = Callable[[Product], Tensor]
