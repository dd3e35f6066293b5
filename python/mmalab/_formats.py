"""What selects a format: its name, a dtype, or the name of a block-scaled format."""

from typing import Any, Protocol, TypeAlias

import numpy as np

from mmalab._core import Error, Format


class TorchDtype(Protocol):
    @property
    def is_floating_point(self) -> bool: ...


FormatLike: TypeAlias = str | Format | type | np.dtype[Any] | TorchDtype

_MX = "ue8m0/32"
_BLOCK_FORMATS = {
    "nvfp4": ("e2m1", "ue4m3/16"),
    "mxfp4": ("e2m1", _MX),
    "mxfp6": ("e2m3", _MX),
    "mxfp6_e2m3": ("e2m3", _MX),
    "mxfp6_e3m2": ("e3m2", _MX),
    "mxfp8": ("e4m3", _MX),
    "mxfp8_e4m3": ("e4m3", _MX),
    "mxfp8_e5m2": ("e5m2", _MX),
}


def name_of(value: object) -> str:
    """The extension knows the libraries' names, such as torch.bfloat16, but not their classes."""
    return np.dtype(value).name if isinstance(value, type) else str(value)


def elements_and_scale(format: FormatLike) -> tuple[FormatLike, str | None]:
    """Such as e2m1 and ue4m3/16 for nvfp4. Any other format has no scale."""
    found = _BLOCK_FORMATS.get(format.strip().lower()) if isinstance(format, str) else None
    return found or (format, None)


def format_of(format: FormatLike) -> Format:
    if isinstance(format, Format):
        return format
    if elements_and_scale(format)[1]:
        raise Error(f"{format} has block scales; use quantise()")
    return Format(name_of(format))
