"""Between users' arrays and the extension's, which are codes with a format."""

import sys
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mmalab import _core
from mmalab._core import Error, Format

FormatLike: TypeAlias = str | Format

# The names that NumPy, ml_dtypes and PyTorch give their types.
_FORMAT_OF_DTYPE = {
    "float64": "fp64",
    "float32": "fp32",
    "float16": "fp16",
    "bfloat16": "bf16",
    "float8_e4m3fn": "e4m3",
    "float8_e5m2": "e5m2",
    "float8_e4m3fnuz": "e4m3fnuz",
    "float8_e5m2fnuz": "e5m2fnuz",
    "float8_e8m0fnu": "ue8m0",
    "float6_e3m2fn": "e3m2",
    "float6_e2m3fn": "e2m3",
    "float4_e2m1fn": "e2m1",
    "int64": "int64",
    "int32": "int32",
    "int16": "int16",
    "int8": "int8",
    "bool": "int8",
}
_RAW_DTYPES = {"uint8", "uint16", "uint32", "uint64", "void8", "void16"}
_PACKED_DTYPE = "float4_e2m1fn_x2"


@dataclass(frozen=True, eq=False)
class Encoded:
    """Codes that know their format. Functions take one wherever they take an array."""

    codes: NDArray[Any]
    format: Format

    @property
    def values(self) -> NDArray[Any]:
        """The exact values: in NumPy's own type for the format, or else float32 or float64."""
        return values_of(to_core(self, "the array"))

    @property
    def T(self) -> "Encoded":
        return Encoded(self.codes.T, self.format)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype=dtype)


def format_of(format: FormatLike) -> Format:
    return format if isinstance(format, Format) else Format(format)


def _from_torch(tensor: Any, name: str) -> tuple[NDArray[Any], str]:
    """NumPy has no bfloat16 or float8, so the bits cross as integers."""
    torch = sys.modules["torch"]
    if tensor.device.type != "cpu":
        raise Error(f"{name} is on the device {tensor.device}; pass {name}.cpu()")
    dtype = str(tensor.dtype).removeprefix("torch.")
    if dtype not in _FORMAT_OF_DTYPE and dtype not in _RAW_DTYPES and dtype != _PACKED_DTYPE:
        raise Error(f"{name} has the type {tensor.dtype}, which mmalab does not read")
    integers = getattr(torch, f"int{8 * tensor.element_size()}")
    return tensor.detach().to_dense().resolve_neg().view(integers).numpy(), dtype


def _from_numpy(value: ArrayLike, name: str) -> tuple[NDArray[Any], str]:
    if np.ma.is_masked(value):
        raise Error(f"{name} has masked elements; fill them first")
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        value = np.from_dlpack(value)  # type: ignore[arg-type]
    array = np.asarray(value)
    if array.dtype.name in _FORMAT_OF_DTYPE or array.dtype.name in _RAW_DTYPES:
        if array.dtype.names is None:
            native = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
            return np.require(array, native, "A"), array.dtype.name
    elif "float8" in array.dtype.name or array.dtype.name in ("int4", "uint4", "int2", "uint2"):
        return array.astype(np.float32), "float32"
    raise Error(f"{name} has the type {array.dtype}; pass real numbers, or unsigned raw codes")


def to_core(value: ArrayLike, name: str) -> _core.Array:
    """A view of the same memory wherever that is possible."""
    if isinstance(value, Encoded):
        codes, _ = _from_numpy(value.codes, name)
        return _core.Array(codes.view(f"u{codes.itemsize}"), format_of(value.format), name, False)
    torch = sys.modules.get("torch")
    is_tensor = torch is not None and isinstance(value, torch.Tensor)
    array, dtype = _from_torch(value, name) if is_tensor else _from_numpy(value, name)
    is_literal = type(value) in (list, tuple, int, float) and dtype in (
        "float64",
        "int64",
        "uint64",
    )
    if is_literal and dtype == "uint64":  # a large Python integer is still a value
        dtype_format: str | None = "uint64"
    else:
        dtype_format = _FORMAT_OF_DTYPE.get(dtype)
    format = Format(dtype_format) if dtype_format else None
    codes = array.view(f"u{array.itemsize}")
    if dtype == _PACKED_DTYPE:
        return _unpacked(codes, name)
    return _core.Array(codes, format, name, is_literal)


def _unpacked(pairs: NDArray[Any], name: str) -> _core.Array:
    """A transpose only swaps strides, so the pairs lie along the axis whose stride is 1."""
    dense = [axis for axis in range(pairs.ndim) if pairs.strides[axis] == 1]
    if not dense:
        raise Error(f"{name} has no axis with a stride of 1, along which its fp4 pairs could lie")
    axis = max(dense, key=lambda axis: (pairs.shape[axis] > 1, axis))
    e2m1 = Format("e2m1")
    codes = _core.Array(np.moveaxis(pairs, axis, -1), None, name, False).unpacked(e2m1).codes()
    return _core.Array(np.moveaxis(codes, -1, axis), e2m1, name, False)


def values_of(array: _core.Array) -> NDArray[Any]:
    wide = array.as_numpy_values()
    codes = wide.codes()
    if wide.format is None:
        return codes
    return codes.view(f"{'i' if wide.format.is_integer else 'f'}{codes.itemsize}")
