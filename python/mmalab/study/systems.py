"""Random linear systems of a chosen condition number, computed without the BLAS."""

import functools
import math

import numpy as np

from .intervals import total
from .sampling import Reals, Stream, exp, log


def _column_sums(matrix: Reals) -> Reals:
    sums: Reals = np.cumsum(matrix, axis=0)[-1]
    return sums


def _rotate_rows(matrix: Reals, stream: Stream) -> None:
    """Multiplies by a random orthogonal matrix, made of reflections as Stewart (1980) does."""
    for first in reversed(range(len(matrix) - 1)):
        rows = matrix[first:]
        normal = stream.normal(len(rows))
        normal[0] += math.copysign(math.sqrt(total(normal * normal)), normal[0])
        rows -= np.outer(
            normal, _column_sums(normal[:, None] * rows) * (2 / total(normal * normal))
        )
    matrix *= stream.signs(len(matrix), 1)


@functools.lru_cache(maxsize=1)
def systems_of(seed: int, trials: int, size: int, condition: float) -> list[tuple[Reals, Reals]]:
    """Pairs of A and b. The singular values fall geometrically from 1 to 1 / condition."""
    singular_values = exp(-np.arange(size) / (size - 1) * log(np.array([float(condition)])))
    systems = []
    for trial in range(trials):
        stream = Stream(seed, "system", size, trial)
        matrix = np.diag(singular_values)
        for _ in range(2):
            _rotate_rows(matrix, stream)
            matrix = matrix.T.copy()
        systems.append((matrix, stream.normal(size)))
    return systems
