"""High-precision products on low-precision units; docs/gemm.md gives the algorithms."""

import os
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mmalab import _core
from mmalab._core import Error
from mmalab._formats import FormatLike, format_of
from mmalab._options import GemmOptions, Progress
from mmalab._prepared import Prepared
from mmalab._request import Request
from mmalab._units import Arch, Unit


@dataclass(frozen=True, eq=False)
class OzakiProduct:
    values: NDArray[Any]
    failures: int  # entries whose CRT recovery failed, and which are therefore wrong

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype=dtype)


def _request(
    a: ArrayLike | Prepared, b: ArrayLike | Prepared, c: ArrayLike | None, options: GemmOptions
) -> Request:
    for name, operand in ("a", a), ("b", b):
        if isinstance(operand, Prepared) and operand.unit:
            raise Error(
                f"{name} was converted for one unit, and an emulated product needs its whole "
                "precision; prepare it without arch="
            )
    return Request(a, b, c, options)


def _run(
    method: _core.EmulationMethod,
    request: Request,
    arch: Arch | Unit,
    threads: int,
    progress: Progress | None,
) -> tuple[NDArray[Any], int]:
    unit = (
        request.unit(arch)
        if isinstance(arch, Unit)
        else method.unit(os.fspath(arch), request.query)
    )
    d, failures = method.run(request.operands, unit, request.schedule, threads, progress)
    return d.values(), failures


def multiword(
    a: ArrayLike | Prepared,
    b: ArrayLike | Prepared,
    c: ArrayLike | None = None,
    *,
    arch: Arch | Unit,
    words: int = 2,
    word_sum: str | None = None,
    word_format: FormatLike | None = None,
    threads: int = 0,
    progress: Progress | None = None,
    **options: Unpack[GemmOptions],
) -> NDArray[Any]:
    """a @ b + c, with each operand split into words of the unit's input format.

    inputs="tf32" with two words is 3xTF32. The split rounds to nearest even unless input_rounding
    says otherwise. word_sum is "largest-first", "smallest-first" or "separate". The result is
    float32 if that holds the operands' types, and float64 otherwise, unless out= is given.
    """
    format = None if word_format is None else format_of(word_format)
    method = _core.EmulationMethod.multiword(words, word_sum or "", format)
    return _run(method, _request(a, b, c, options), arch, threads, progress)[0]


def ozaki(
    a: ArrayLike | Prepared,
    b: ArrayLike | Prepared,
    c: ArrayLike | None = None,
    *,
    moduli: int,
    scaling: str = "scale-invariant",
    arch: Arch | Unit = "h100",
    threads: int = 0,
    progress: Progress | None = None,
    **options: Unpack[GemmOptions],
) -> OzakiProduct:
    """a @ b + c by Ozaki Scheme II, with one product on the int8 unit for each modulus.

    scaling is "scale-invariant", "accurate" or "original-fast". The result's type is chosen as in
    multiword(); float64 takes 2 to 20 moduli, and float32 2 to 13.
    """
    method = _core.EmulationMethod.ozaki(moduli, scaling)
    return OzakiProduct(*_run(method, _request(a, b, c, options), arch, threads, progress))
