"""Between users' arrays and the extension's, which are codes with a format."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mmalab import _core
from mmalab._core import Error, Format
from mmalab._formats import format_of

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
_FORMATS = {dtype: Format(name) for dtype, name in _FORMAT_OF_DTYPE.items()}
# By DLPack's type codes. The braces stand for the number of bits.
_DLPACK_DTYPES = {
    0: "int{}",
    1: "uint{}",
    2: "float{}",
    4: "bfloat{}",
    6: "bool",
    10: "float8_e4m3fn",
    11: "float8_e4m3fnuz",
    12: "float8_e5m2",
    13: "float8_e5m2fnuz",
    14: "float8_e8m0fnu",
    17: _PACKED_DTYPE,
}
# The dtypes of plain arrays that have been seen, since asking for a dtype's name is slow.
_seen_dtypes: dict[np.dtype[Any], Format] = {}


@dataclass(frozen=True, eq=False)
class Encoded:
    """Codes that know their format. Functions take one wherever they take an array."""

    codes: NDArray[Any]
    format: Format

    @property
    def values(self) -> NDArray[Any]:
        """The exact values: in NumPy's own type for the format, or else float32 or float64."""
        return to_core(self, "the array").values()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    def __getitem__(self, index: Any) -> "Encoded":
        return Encoded(np.asarray(self.codes[index]), self.format)

    @property
    def T(self) -> "Encoded":
        return Encoded(self.codes.T, self.format)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype=dtype)


def _from_torch(tensor: Any, name: str) -> tuple[NDArray[Any], str]:
    """NumPy has no bfloat16 or float8, so the bits cross as integers."""
    torch = sys.modules["torch"]
    if tensor.device.type != "cpu":
        raise Error(f"{name} is on the device {tensor.device}; pass {name}.cpu()")
    dtype = str(tensor.dtype).removeprefix("torch.")
    if dtype not in _FORMAT_OF_DTYPE and dtype not in _RAW_DTYPES and dtype != _PACKED_DTYPE:
        raise Error(f"{name} has the type {tensor.dtype}, which mmalab does not read")
    integers = getattr(torch, f"int{8 * tensor.element_size()}")
    # Tensor.numpy() would forbid resizing the tensor for ever.
    return np.from_dlpack(tensor.detach().to_dense().resolve_neg().view(integers)), dtype


def _from_dlpack(value: Any, name: str) -> tuple[NDArray[Any], str]:
    try:
        codes, code, bits = _core.from_dlpack(value)
    except (TypeError, Error):
        raise Error(f"{name} is no DLPack tensor of whole bytes on the CPU") from None
    dtype = _DLPACK_DTYPES.get(code, "").format(bits)
    if dtype not in _FORMAT_OF_DTYPE and dtype not in _RAW_DTYPES and dtype != _PACKED_DTYPE:
        raise Error(f"{name} has DLPack's type {code} with {bits} bits, which mmalab does not read")
    return codes, dtype


def _from_numpy(value: ArrayLike, name: str) -> tuple[NDArray[Any], str]:
    if np.ma.is_masked(value):
        raise Error(f"{name} has masked elements; fill them first")
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return _from_dlpack(value, name)
    array = np.asarray(value)
    if array.dtype.name in _FORMAT_OF_DTYPE or array.dtype.name in _RAW_DTYPES:
        if array.dtype.names is None:
            native = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
            return np.require(array, native, "A"), array.dtype.name
    elif "float8" in array.dtype.name or array.dtype.name in ("int4", "uint4", "int2", "uint2"):
        return array.astype(np.float32), "float32"
    raise Error(f"{name} has the type {array.dtype}; pass real numbers, or unsigned raw codes")


def plain_format(value: object) -> str:
    """The format's name, if the value is a NumPy array that to_core() has taken the like of."""
    format = _seen_dtypes.get(value.dtype) if type(value) is np.ndarray else None
    return format.name if format else ""


def to_core(
    value: ArrayLike | _core.Array, name: str, keep: _core.Keep | None = None
) -> _core.Array:
    """A view of the same memory wherever that is possible. A keep is for an Encoded's codes."""
    if type(value) is np.ndarray and value.dtype in _seen_dtypes and value.flags.aligned:
        return _core.Array(value, _seen_dtypes[value.dtype], name, False)
    if isinstance(value, _core.Array):
        return value
    if isinstance(value, Encoded):
        codes = value.codes if keep else _from_numpy(value.codes, name)[0]
        return _core.Array(codes, format_of(value.format), name, False, keep)
    torch = sys.modules.get("torch")
    is_tensor = torch is not None and isinstance(value, torch.Tensor)
    array, dtype = _from_torch(value, name) if is_tensor else _from_numpy(value, name)
    is_literal = type(value) in (list, tuple, int, float) and dtype in (
        "float64",
        "int64",
        "uint64",
    )
    if dtype == _PACKED_DTYPE:
        return _unpacked(array, name)
    # A large Python integer is still a value.
    format = Format("uint64") if is_literal and dtype == "uint64" else _FORMATS.get(dtype)
    if format and array is value:
        _seen_dtypes[array.dtype] = format
    return _core.Array(array, format, name, is_literal)


def _unpacked(pairs: NDArray[Any], name: str) -> _core.Array:
    """A transpose only swaps strides, so the pairs lie along the axis whose stride is 1."""
    dense = [axis for axis in range(pairs.ndim) if pairs.strides[axis] == 1]
    if not dense:
        raise Error(f"{name} has no axis with a stride of 1, along which its fp4 pairs could lie")
    axis = max(dense, key=lambda axis: (pairs.shape[axis] > 1, axis))
    e2m1 = Format("e2m1")
    codes = _core.Array(np.moveaxis(pairs, axis, -1), None, name, False).unpacked(e2m1).codes()
    return _core.Array(np.moveaxis(codes, -1, axis), e2m1, name, False)
