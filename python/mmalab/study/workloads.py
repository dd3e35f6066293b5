"""The matrices that a study multiplies, before they are rounded into any format."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import mmalab

from .fields import Table, at_place
from .grid import reals
from .sampling import Reals, Stream, exp, exp2

# a is rows x k, and b is k x columns.
Draw = Callable[..., tuple[Reals, Reals]]


def _entrywise(entries: Callable[..., Reals]) -> Draw:
    def draw(
        stream: Stream, rows: int, k: int, columns: int, **given: float
    ) -> tuple[Reals, Reals]:
        return entries(stream, (rows, k), **given), entries(stream, (k, columns), **given)

    return draw


def _normal(stream: Stream, shape: tuple[int, int], mean: float, deviation: float) -> Reals:
    return mean + deviation * stream.normal(*shape)


def _uniform(stream: Stream, shape: tuple[int, int], low: float, high: float) -> Reals:
    return low + (high - low) * stream.uniform(*shape)


def _positive(stream: Stream, shape: tuple[int, int], high: float) -> Reals:
    return high * stream.uniform(*shape)


def _log_uniform(stream: Stream, shape: tuple[int, int], low: float, high: float) -> Reals:
    return stream.signs(*shape) * exp2(_uniform(stream, shape, low, high))


def _log_normal(stream: Stream, shape: tuple[int, int], phi: float) -> Reals:
    return (stream.uniform(*shape) - 0.5) * exp(phi * stream.normal(*shape))


def _ones(stream: Stream, shape: tuple[int, int]) -> Reals:
    return np.ones(shape)


def _heavy_tailed(
    stream: Stream, rows: int, k: int, columns: int, freedom: float
) -> tuple[Reals, Reals]:
    return stream.student(freedom, rows, k), stream.normal(k, columns)


def _ill_conditioned(
    stream: Stream, rows: int, k: int, columns: int, gap: float
) -> tuple[Reals, Reals]:
    """Half of the products cancel in pairs, in any format; the rest are 2^gap times smaller."""
    a, b = stream.normal(rows, k), stream.normal(k, columns)
    pairs = (k + 1) // 4
    a[:, pairs : 2 * pairs] = a[:, :pairs]
    b[pairs : 2 * pairs] = -b[:pairs]
    small = exp2(np.array([-gap / 2]))[0]
    a[:, 2 * pairs :] *= small
    b[2 * pairs :] *= small
    order = stream.permutations(k)
    return a[:, order], b[order]


@dataclass(frozen=True)
class _Kind:
    draw: Draw
    parameters: dict[str, tuple[float, float, float]] = field(default_factory=dict)


_HUGE = 1e100
# Each parameter's least value, greatest value and default.
KINDS = {
    "normal": _Kind(_entrywise(_normal), {"mean": (-_HUGE, _HUGE, 0), "deviation": (0, _HUGE, 1)}),
    "uniform": _Kind(
        _entrywise(_uniform), {"low": (-_HUGE, _HUGE, -1), "high": (-_HUGE, _HUGE, 1)}
    ),
    "log-uniform": _Kind(
        _entrywise(_log_uniform), {"low": (-300, 300, -6), "high": (-300, 300, 6)}
    ),
    "all-positive": _Kind(_entrywise(_positive), {"high": (0, _HUGE, 1)}),
    "ill-conditioned": _Kind(_ill_conditioned, {"gap": (0, 300, 8)}),
    "heavy-tailed": _Kind(_heavy_tailed, {"freedom": (1, 1000, 3)}),
    "log-normal": _Kind(_entrywise(_log_normal), {"phi": (0, 20, 0.5)}),
    "ones": _Kind(_entrywise(_ones)),
}


@dataclass(frozen=True)
class Random:
    kind: str
    parameters: tuple[tuple[str, float], ...]

    def draw(self, seed: int, trial: int, rows: int, k: int, columns: int) -> tuple[Reals, Reals]:
        """No design is part of the key, so all designs meet the same numbers."""
        stream = Stream(seed, self.kind, k, trial)
        return KINDS[self.kind].draw(stream, rows, k, columns, **dict(self.parameters))

    def description(self) -> dict[str, object]:
        return {"kind": self.kind, **dict(self.parameters)}


def _read_matrix(path: str) -> Reals:
    loaded = mmalab.load(path)
    if isinstance(loaded, np.ndarray) and loaded.dtype.kind == "u":
        raise mmalab.Error(f"{path} holds raw codes; a study needs values")
    values = reals(loaded)
    if values.ndim != 2 or values.size == 0:
        raise mmalab.Error(f"{path} has the shape {values.shape}; a study needs a matrix")
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise mmalab.Error(
            f"{path} has {values[row, column]} at [{row}, {column}]: no error is defined"
        )
    return values


def _digest(matrices: list[Reals]) -> str:
    digest = hashlib.sha256()
    for matrix in matrices:
        digest.update(repr(matrix.shape).encode())
        digest.update(np.ascontiguousarray(matrix, dtype="<f8").data)
    return digest.hexdigest()


@dataclass(frozen=True)
class Matrices:
    """The user's a and b, and perhaps c."""

    folder: Path
    files: tuple[str, ...]
    sha256: str
    rows: int
    k: int
    columns: int

    def read(self, k: int) -> tuple[Reals, Reals, Reals | None]:
        """With the first k products of each sum."""
        matrices = [_read_matrix(str(self.folder / file)) for file in self.files]
        if _digest(matrices) != self.sha256:
            raise mmalab.Error(f"{' or '.join(self.files)} has changed since the study began")
        a, b, *c = matrices
        return a[:, :k], b[:k], c[0] if c else None

    def description(self) -> dict[str, object]:
        files = dict(zip("abc", self.files, strict=False))
        return {"kind": "matrices", **files, "sha256": self.sha256}


Workload = Random | Matrices


def _read_matrices(table: Table, folder: Path) -> Matrices:
    table.allow(["kind", "a", "b", "c"])
    files = tuple(table.text(name) for name in ("abc" if "c" in table else "ab"))
    with at_place(table.place):
        a, b, *c = matrices = [_read_matrix(str(folder / file)) for file in files]
    if a.shape[1] != b.shape[0] or (c and c[0].shape != (a.shape[0], b.shape[1])):
        shapes = ", ".join(f"{name} {x.shape}" for name, x in zip("abc", matrices, strict=False))
        table.fail(f"the shapes do not fit a @ b + c: {shapes}")
    return Matrices(folder, files, _digest(matrices), a.shape[0], a.shape[1], b.shape[1])


def read_workload(name: str, table: Table, folder: Path) -> Workload:
    default = name if name in KINDS else "matrices" if "a" in table else None
    kind = table.choice("kind", [*KINDS, "matrices"], default)
    if kind == "matrices":
        return _read_matrices(table, folder)
    limits = KINDS[kind].parameters
    table.allow(["kind", *limits])
    parameters = {key: table.number(key, *limits[key]) for key in limits}
    if parameters.get("low", -math.inf) > parameters.get("high", math.inf):
        table.fail("low is above high")
    return Random(kind, tuple(parameters.items()))
