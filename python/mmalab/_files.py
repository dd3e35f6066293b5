"""Matrix files, and the layers of checkpoints."""

import os
import warnings
from typing import Any

from numpy.typing import ArrayLike, NDArray

from mmalab import _core
from mmalab._arrays import Encoded, to_core
from mmalab._core import Error


def _for_user(array: _core.Array) -> NDArray[Any] | Encoded:
    format = array.format
    if format is None or format.is_integer or format.name in ("fp16", "fp32", "fp64"):
        return array.values()
    return Encoded(array.codes(), format)


def load(path: str | os.PathLike[str]) -> NDArray[Any] | Encoded:
    """Read a matrix file of any kind. FILE:NAME is one array of many, and [SLICE] may follow.

    For text, FILE:hex, :header, :no-header, :index and :no-index choose how it is read.
    A format that NumPy lacks, such as bf16, comes as an Encoded.
    """
    array = _core.read_matrix_file(os.fspath(path))
    array.require_whole()
    for note in array.notes:
        warnings.warn(note, stacklevel=2)
    return _for_user(array)


def save(path: str | os.PathLike[str], array: ArrayLike) -> None:
    """Write a .npy, .safetensors or .csv file, whole or not at all."""
    _core.write_matrix_file(os.fspath(path), to_core(array, "the array"))


class Layer:
    """A linear layer of a checkpoint: Layer("model.safetensors:layers.0.up").

    As b in gemm(), verify() and explain(), it brings its scales, its factors and its formats.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        core = _core.read_layer(os.fspath(path))
        if core is None:
            _core.read_matrix_file(os.fspath(path))  # says what the file does hold
            raise Error(f"{path} is one array, and not a layer; leave out the tensor's suffix")
        self._core = core
        self.layout = core.layout
        self.weight = _for_user(core.weight)  # N x K
        self.scales, self.factor, self.input_factor = (
            None if array is None else _for_user(array)
            for array in (core.scales, core.factor, core.input_factor)
        )
        self.factors_divide = core.factors_divide
