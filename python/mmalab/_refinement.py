"""Iterative refinement of a linear system, whose LU factors are computed on a modelled unit."""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mmalab._arrays import to_core
from mmalab._core import Error
from mmalab._emulation import multiword
from mmalab._options import GemmOptions
from mmalab._units import Arch, Unit

Reals: TypeAlias = NDArray[np.floating[Any]]

# Nothing here calls the BLAS, whose bits depend on the host and on its number of threads.


@dataclass(frozen=True, eq=False)
class Refinement:
    x: Reals  # the iterate with the least backward error
    converged: bool
    # ||b - Ax|| / (||A|| ||x|| + ||b||) in the infinity norm: of the first solve, then of each step
    backward_errors: list[float]

    @property
    def steps(self) -> int:
        return len(self.backward_errors) - 1


def _finite_float64(value: ArrayLike, name: str) -> Reals:
    array = to_core(value, name)
    if array.format is None:
        raise Error(f"{name} holds raw codes; pass real numbers")
    values = array.values().astype(np.float64)
    if not np.isfinite(values).all():
        raise Error(f"{name} has an infinity or a NaN")
    return values


def _factor_panel(lu: Reals, order: NDArray[np.intp], first: int, end: int) -> None:
    """Columns first to end of L, with partial pivoting, and the same rows of U."""
    for k in range(first, end):
        pivot = k + int(np.argmax(np.abs(lu[k:, k])))
        lu[[k, pivot]] = lu[[pivot, k]]
        order[[k, pivot]] = order[[pivot, k]]
        lu[k + 1 :, k] /= lu[k, k]
        lu[k + 1 :, k + 1 : end] -= np.outer(lu[k + 1 :, k], lu[k, k + 1 : end])
    for k in range(first, end):
        lu[k + 1 : end, end:] -= np.outer(lu[k + 1 : end, k], lu[k, end:])


def _substitute(lu: Reals, y: Reals) -> Reals:
    """Overwrites y with the solution of L U x = y."""
    for k in range(len(y)):
        y[k + 1 :] -= lu[k + 1 :, k] * y[k]
    for k in reversed(range(len(y))):
        y[k] /= lu[k, k]
        y[:k] -= lu[:k, k] * y[k]
    return y


def refine(
    a: ArrayLike,
    b: ArrayLike,
    *,
    arch: Arch | Unit,
    words: int = 1,
    block: int = 32,
    tolerance: float | None = None,
    max_steps: int = 50,
    threads: int = 0,
    **options: Unpack[GemmOptions],
) -> Refinement:
    """Solve a @ x = b for a vector b, to float64 accuracy if the factors are good enough.

    The LU factorisation is in float32, and each update of the trailing matrix by `block` columns
    is a multiword() product with these words and options. Residuals and substitutions are in
    float64. It stops at a backward error of `tolerance`, by default sqrt(n) * 2**-53. A zero
    pivot or an overflow ends it with an infinite backward error.
    """
    matrix, target = _finite_float64(a, "a"), _finite_float64(b, "b")
    n = target.size
    if target.ndim != 1 or matrix.shape != (n, n):
        raise Error(f"a is {matrix.shape} and b is {target.shape}; they must be (n, n) and (n,)")
    if not 1 <= block < n:
        raise Error(f"block must be at least 1, and below n = {n} for the unit to have any work")
    if max_steps < 0:
        raise Error("max_steps must not be negative")
    if tolerance is None:
        tolerance = math.sqrt(n) * 2.0**-53

    # Powers of two bring each row into float32's range, and change no solution.
    row_shifts = -np.frexp(np.abs(matrix).max(axis=1))[1]
    lu = np.ldexp(matrix, row_shifts[:, None]).astype(np.float32)
    order = np.arange(n)
    x = best = np.zeros(n)
    residual = target
    errors: list[float] = []
    with np.errstate(all="ignore"):
        for first in range(0, n, block):
            end = min(first + block, n)
            _factor_panel(lu, order, first, end)
            lower, upper, rest = lu[end:, first:end], lu[first:end, end:], lu[end:, end:]
            rest[:] = multiword(
                -lower, upper, rest, arch=arch, words=words, threads=threads, **options
            )

        norm = np.abs(matrix).sum(axis=1).max()
        for _ in range(max_steps + 1):
            x = x + _substitute(lu, np.ldexp(residual, row_shifts)[order])
            residual = target - (matrix * x).sum(axis=1)
            size = norm * np.abs(x).max() + np.abs(target).max()
            error = float(np.abs(residual).max() / size) if size != 0 else 0.0
            if not math.isfinite(size + error):
                errors.append(math.inf)
                break
            if error < min(errors, default=math.inf):
                best = x
            errors.append(error)
            if error <= tolerance:
                break
    return Refinement(best, errors[-1] <= tolerance, errors)
