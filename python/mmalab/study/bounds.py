"""The guarantees of `mmalab bound`, as metrics and as a limit on kappa."""

import functools
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import mmalab
from mmalab import _core

from .grid import Grid
from .intervals import without_interval


@dataclass(frozen=True)
class Bound:
    """|d - x| <= relative * S + absolute, where S = |c| + sum |a b| <= 2^safe_exponent."""

    relative: float
    absolute: float
    safe_exponent: int | None  # None if nothing can overflow
    attained: float | None  # by a witness of `relative`


@functools.lru_cache(maxsize=64)
def bound_of(
    unit: mmalab.Unit,
    k: int,
    schedule: str = "",
    *,
    is_normal: bool,
    has_c: bool = True,
    with_witness: bool = True,
) -> Bound:
    """Raises mmalab.Error, with the reason, if there is none."""
    return Bound(*_core.error_bound(unit._core, k, schedule, is_normal, has_c, with_witness))


def bound_metrics(unit: mmalab.Unit, k: int, schedule: str) -> dict[str, Any]:
    """Without a bound the values are None, and each has the reason as its note."""
    metrics: dict[str, Any] = {}
    for name in ("bound", "normal_bound"):
        names = name, f"{name}_absolute", f"{name}_safe_exponent", f"{name}_attained"
        try:
            bound = bound_of(unit, k, schedule, is_normal=name != "bound")
        except mmalab.Error as error:
            metrics |= {each: {**without_interval(None), "note": str(error)} for each in names}
            continue
        values = bound.relative, bound.absolute, bound.safe_exponent, bound.attained
        metrics |= dict(zip(names, map(without_interval, values), strict=True))
    return metrics


def kappa_limit(
    bound: Bound, out: Grid, largest: Fraction, least: Fraction | None, rounding: Fraction
) -> int | None:
    """The most steps of `out` between d and x, once both are in it; None if either may overflow.

    S is at most `largest`. If all terms have one sign, S is 0 or at least `least`. `rounding` is
    the most steps that the way into `out` adds. docs/studies.md has the derivation.
    """
    relative, absolute = Fraction(bound.relative), Fraction(bound.absolute)
    error = relative * largest + absolute
    is_safe = bound.safe_exponent is None or largest <= Fraction(2) ** bound.safe_exponent
    if not (is_safe and out.format.is_signed and largest + error <= Fraction(out.largest)):
        return None
    half = out.clamped([math.nextafter(error / 2, math.inf) if error else 0], "ru")
    limits = [Fraction(2 * int(out.steps(half)[0]))]
    if least is not None and not out.format.is_integer:
        finest = Fraction(2) ** (out.format.min_exponent - out.format.frac_bits)
        for share, rest in ((relative, absolute / finest), (relative + absolute / least, 0)):
            if share < 1:
                limits.append(2**out.format.precision * share / (1 - share) + rest)
    return math.floor(min(limits) + rounding) if error else 0
