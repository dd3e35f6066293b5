"""Estimates with 95 % confidence intervals.

The results of one matrix product share rows and columns, so they are not independent. Trials are:
every interval comes from the spread between trials, by the jackknife and Student's t.
"""

import functools
import math
from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from .sampling import Reals

CONFIDENCE = 0.95
NORMAL_QUANTILE = 1.959964


class Estimate(TypedDict):
    value: float | None  # None if there was nothing to measure
    low: float | None
    high: float | None


def without_interval(value: float | None) -> Estimate:
    finite = value is not None and math.isfinite(value)
    return {"value": value if finite else None, "low": None, "high": None}


def total(values: Reals) -> float:
    """A sum whose order is fixed; that of numpy.sum depends on the version and the processor."""
    with np.errstate(over="ignore", invalid="ignore"):
        return float(np.cumsum(values)[-1]) if values.size else 0.0


@functools.cache
def student_quantile(freedom: int) -> float:
    """The t for which |T| < t has the probability CONFIDENCE."""
    # With t = sqrt(freedom) tan(angle), the angle's density is a power of its cosine.
    angles = (np.arange(200_000) + 0.5) * (math.pi / 2 / 200_000)
    mass = np.cumsum(np.cos(angles) ** (freedom - 1))
    angle = np.interp(CONFIDENCE * mass[-1], mass, angles + angles[0])
    return round(math.sqrt(freedom) * math.tan(angle), 3)


def _jackknife(value: float, without_each: Sequence[float], signed: bool) -> Estimate:
    count = len(without_each)
    if count < 2 or not all(map(math.isfinite, [value, *without_each])):
        return without_interval(value)
    scale = max(map(abs, without_each)) or 1.0  # squares of huge errors must not overflow
    others = np.array(without_each) / scale
    deviations = others - total(others) / count
    spread = scale * math.sqrt(total(deviations * deviations) * (count - 1) / count)
    margin = student_quantile(count - 1) * spread
    if not math.isfinite(abs(value) + margin):
        return without_interval(value)
    low = value - margin
    return {"value": value, "low": low if signed else max(low, 0.0), "high": value + margin}


def ratio(tops: Sequence[float], bottoms: Sequence[float], signed: bool = False) -> Estimate:
    """sum(tops) / sum(bottoms), from one pair for each trial."""
    top, bottom = np.array(tops, dtype=float), np.array(bottoms, dtype=float)

    def without(trials: list[int]) -> float:
        divisor = total(np.delete(bottom, trials))
        return total(np.delete(top, trials)) / divisor if divisor else math.nan

    return _jackknife(without([]), [without([trial]) for trial in range(top.size)], signed)


def mean(trials: Sequence[Reals], signed: bool = False) -> Estimate:
    return ratio([total(trial) for trial in trials], [trial.size for trial in trials], signed)


def share(hits: Sequence[int], counts: Sequence[int]) -> Estimate:
    """At least as wide as Wilson's interval, so that seeing no case is not taken for certainty."""
    estimate = ratio(hits, counts)
    if estimate["low"] is None or estimate["high"] is None:
        return estimate
    count, hit, z = sum(counts), sum(hits), NORMAL_QUANTILE
    centre = (hit + z * z / 2) / (count + z * z)
    margin = z * math.sqrt(hit * (count - hit) / count + z * z / 4) / (count + z * z)
    estimate["low"] = max(0.0, min(estimate["low"], centre - margin))
    estimate["high"] = min(1.0, max(estimate["high"], centre + margin))
    return estimate


def percentile(trials: Sequence[Reals], percent: int) -> Estimate:
    """By nearest rank. The interval is Woodruff's, since the jackknife fails for a quantile: that
    of the share of values up to the estimate, read back through the sorted values."""
    ascending = np.sort(np.concatenate(trials))
    if not ascending.size:
        return without_interval(None)
    value = float(ascending[-(-percent * ascending.size // 100) - 1])
    hits = [int(np.count_nonzero(trial <= value)) for trial in trials]
    below = share(hits, [trial.size for trial in trials])
    if below["value"] is None or below["low"] is None or below["high"] is None:
        return without_interval(value)

    def at(bound: float, middle: float) -> float:
        rank = math.ceil((percent / 100 + bound - middle) * ascending.size)
        return float(ascending[min(max(rank, 1), ascending.size) - 1])

    low, high = at(below["low"], below["value"]), at(below["high"], below["value"])
    if not math.isfinite(high):
        return without_interval(value)
    return {"value": value, "low": min(low, value), "high": max(high, value)}


def worst(trials: Sequence[Reals]) -> Estimate:
    return without_interval(
        max((float(trial.max()) for trial in trials if trial.size), default=None)
    )


def growth(sizes: Sequence[int], estimates: Sequence[Estimate]) -> Estimate:
    """The p of the least-squares fit |value| = constant * size^p; the estimates are independent."""
    usable = [(size, each, each["value"]) for size, each in zip(sizes, estimates, strict=True)]
    if len(set(sizes)) < 2 or not all(value for _, _, value in usable):
        return without_interval(None)
    centre = math.fsum(map(math.log, sizes)) / len(sizes)
    spread = math.fsum((math.log(size) - centre) ** 2 for size in sizes)
    slope, margins = 0.0, []
    for size, each, value in usable:
        assert value is not None
        weight = (math.log(size) - centre) / spread
        slope += weight * math.log(abs(value))
        if each["high"] is not None:
            margins.append(weight * (each["high"] - value) / value)
    # Rounding hides the last bits of the platform's logarithm.
    if len(margins) < len(sizes):
        return without_interval(round(slope, 4))
    margin = math.hypot(*margins)
    return {
        "value": round(slope, 4),
        "low": round(slope - margin, 4),
        "high": round(slope + margin, 4),
    }
