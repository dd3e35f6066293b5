"""What a block's products were, and what the unit did to them."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from torch import Tensor

import mmalab
from mmalab.torch._modules import Place


class UnmodelledWarning(UserWarning):
    """Products ran on the CPU, although no rule had asked for that."""


@dataclass
class Row:
    """All the calls of one operation, in one module and one pass, on one unit."""

    module: str
    backward: bool
    operation: str
    unit: str
    shapes: Counter[tuple[int, int, int, int]] = field(default_factory=Counter)  # batch, M, N, K
    overflowed: int = 0  # operands' values beyond the unit's format
    flushed: int = 0  # operands' values that became zero
    not_finite: int = 0  # infinities and NaNs among the results
    _squares: tuple[float, float] | None = field(default=None, repr=False)

    @property
    def calls(self) -> int:
        return self.shapes.total()

    @property
    def error(self) -> float | None:
        """|D - fp64's| / |fp64's|, in the Frobenius norm over all calls. Needs errors=True."""
        if self._squares is None:
            return None
        wrong, whole = self._squares
        return math.sqrt(wrong / whole) if whole else math.inf if wrong else 0.0

    def count(
        self,
        shape: tuple[int, int, int, int],
        conversions: Iterable[mmalab.Report],
        flushes_subnormals: bool,
        d: Tensor,
    ) -> None:
        self.shapes[shape] += 1
        for conversion in conversions:
            self.overflowed += conversion.overflowed
            self.flushed += conversion.flushed + flushes_subnormals * conversion.subnormal
        values = d.float() if d.itemsize == 1 else d
        if not math.isfinite(values.sum()):  # far quicker than counting
            self.not_finite += values.numel() - int(values.isfinite().sum())

    def compare(self, d: Tensor, exact: Tensor) -> None:
        finite = exact.isfinite()  # a mask's infinities are no error
        wrong, whole = self._squares or (0.0, 0.0)
        self._squares = (
            wrong + float((d.double() - exact)[finite].square().sum()),
            whole + float(exact[finite].square().sum()),
        )

    def _cells(self) -> dict[str, str]:
        shapes = [
            ("" if batch == 1 else f"{batch} of ") + "x".join(map(str, sizes))
            for (batch, *sizes), _ in self.shapes.most_common()
        ]
        if len(shapes) > 3:  # in generation, each token has its own
            shapes[2:] = [f"{len(shapes) - 2} more"]
        return {
            "module": self.module or "-",
            "operation": self.operation + " backward" * self.backward,
            "calls": str(self.calls),
            "MxNxK": ", ".join(shapes),
            "overflowed": str(self.overflowed),
            "flushed": str(self.flushed),
            "not finite": str(self.not_finite),
            **({} if self.error is None else {"error": f"{self.error:.1e}"}),
            "unit": self.unit,
        }


def _listed(calls: Counter[tuple[str, str]]) -> list[str]:
    return [
        f"{Place(module, False).describe(operation)}, {count} call{'s' * (count > 1)}"
        for (module, operation), count in calls.items()
    ]


class Report:
    """What on() gives. It prints as a table."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        # Calls that ran on the CPU, by module and operation: against the user's wish, and by it.
        self.unmodelled: Counter[tuple[str, str]] = Counter()
        self.exempt: Counter[tuple[str, str]] = Counter()
        self._rows: dict[tuple[Place, str, str], Row] = {}

    @property
    def rows(self) -> list[Row]:
        """In the order of their first calls."""
        return list(self._rows.values())

    def row(self, place: Place, operation: str, unit: str) -> Row:
        key = place, operation, unit
        if key not in self._rows:
            self._rows[key] = Row(*place, operation, unit)
        return self._rows[key]

    def warn(self) -> None:
        if self.unmodelled:
            first, *others = _listed(self.unmodelled)
            more = f", and {len(others)} more in the report" if others else ""
            message = f"not modelled, and run on the CPU: {first}{more}"
            warnings.warn(message, UnmodelledWarning, stacklevel=4)
        # Recipes clip by design, so only an overflow that spoils a result is worth a warning.
        if row := next((row for row in self.rows if row.overflowed and row.not_finite), None):
            where = Place(row.module, row.backward).describe(row.operation)
            message = f"{where}: {row.overflowed} values overflowed on their way into {row.unit}"
            warnings.warn(message, mmalab.ConversionWarning, stacklevel=4)

    def __repr__(self) -> str:
        lines = ["no products ran on a unit"]
        if rows := [row._cells() for row in self.rows]:
            table = [list(rows[0]), *(list(row.values()) for row in rows)]
            widths = [max(map(len, column)) for column in zip(*table, strict=True)]
            lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
        lines += [f"on the CPU, by a rule: {text}" for text in _listed(self.exempt)]
        lines += [f"on the CPU, not modelled: {text}" for text in _listed(self.unmodelled)]
        return "\n".join(lines)
