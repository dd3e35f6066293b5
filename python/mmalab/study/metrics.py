"""What a study measures, and how it follows from results and their exact values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import intervals
from .grid import Grid, reals
from .intervals import Estimate
from .sampling import Integers, Reals
from .trials import Trial, infinity_norm


@dataclass(frozen=True)
class Metric:
    title: str
    meaning: str
    scale: str = "log"  # of an axis: log, linear, signed or share


_ULPS = "|d - x| in units in the last place of x, in the result's format"
_OF_PRODUCTS = {
    "ulps_mean": Metric("mean error (ulps)", f"The mean of {_ULPS}."),
    "ulps_p50": Metric("median error (ulps)", "Its median."),
    "ulps_p90": Metric("90th percentile (ulps)", "Its 90th percentile."),
    "ulps_p99": Metric("99th percentile (ulps)", "Its 99th percentile."),
    "ulps_worst": Metric("largest observed error (ulps)", "Its largest value in the sample."),
    "relative": Metric("relative error", "The sum of |d - x| over the sum of |x|."),
    "relative_worst": Metric(
        "largest observed relative error", "The sample's largest |d - x| / |x|, where x is not 0."
    ),
    "normwise": Metric(
        "normwise error",
        "||D - X|| / (||A|| ||B|| + ||C||) in the infinity norm; the mean over the trials.",
    ),
    "componentwise_mean": Metric(
        "mean componentwise error", "The mean of |d - x| / (sum of |a b| + |c|)."
    ),
    "componentwise_worst": Metric(
        "largest observed componentwise error", "Its largest value in the sample."
    ),
    "bias_ulps": Metric(
        "signed bias (ulps)",
        "The mean of d - x in ulps. Negative is toward minus infinity.",
        "signed",
    ),
    "magnitude_bias_ulps": Metric(
        "magnitude bias (ulps)",
        "The mean of sign(x) (d - x) in ulps. Negative is toward zero.",
        "signed",
    ),
    "magnitude_bias": Metric(
        "relative magnitude bias", "The sum of sign(x) (d - x) over the sum of |x|.", "signed"
    ),
    "correctly_rounded": Metric(
        "correctly rounded", "The share of d that equal x rounded to nearest even.", "share"
    ),
    "overflows": Metric(
        "overflows",
        "The share of d that are not finite, or whose x is beyond the format. Errors omit them.",
        "share",
    ),
    "zeroed": Metric(
        "zeroed", "The share of d that are 0 although x does not round to 0.", "share"
    ),
    "clipped_inputs": Metric(
        "clipped inputs", "The share of a and b that were clamped to fit their format.", "share"
    ),
    "flushed_inputs": Metric(
        "flushed inputs", "The share of a and b that were too small for their format.", "share"
    ),
    "condition": Metric("condition number", "The sum of |a b| + |c| over the sum of |x|."),
}
_OF_REFINEMENT = {
    "converged": Metric("converged", "The share of systems solved to the tolerance.", "share"),
    "iterations": Metric("refinement steps", "The mean over the systems that converged.", "linear"),
    "first_backward_error": Metric(
        "backward error before refinement", "The mean over the systems, from the factors alone."
    ),
    "backward_error": Metric(
        "final backward error", "The mean over the systems of the least reached."
    ),
}
_OF_BOUNDS = {
    f"{name}{suffix}": Metric(f"{title}{which}", meaning, scale)
    for name, which in (("bound", ""), ("normal_bound", ", normal operands"))
    for suffix, title, meaning, scale in (
        (
            "",
            "guaranteed relative bound",
            "|d - x| <= this (sum of |a b| + |c|) + absolute.",
            "log",
        ),
        ("_attained", "its witness", "What one vector attains; no valid bound is lower.", "log"),
        ("_absolute", "its absolute part", "From underflow, floors and flushing.", "log"),
        ("_safe_exponent", "safe exponent", "No sum of sizes up to 2^this overflows.", "linear"),
    )
}
METRICS = {
    **_OF_PRODUCTS,
    **_OF_BOUNDS,
    "clamped": Metric(
        "clamped by the final cast",
        "The share of d that are finite although the sum was beyond the result's format.",
        "share",
    ),
    "flushes": Metric(
        "flushes", "The share of d that change when the unit's flush knobs are turned off.", "share"
    ),
    "crt_failures": Metric(
        "CRT failures",
        "The share of d whose integer product the residues did not recover.",
        "share",
    ),
    **_OF_REFINEMENT,
}
PRODUCT_METRICS = tuple(_OF_PRODUCTS)
BOUND_METRICS = tuple(_OF_BOUNDS)
REFINEMENT_METRICS = tuple(_OF_REFINEMENT)


@dataclass(frozen=True)
class _Errors:
    """Of one trial. The arrays leave out its overflows."""

    signed: Reals
    outward: Reals
    ulp_exponents: Integers
    exact: Reals
    magnitudes: Reals
    normwise: Reals  # one value, or none
    correct: int
    zeroed: int


def _errors(trial: Trial, d: Reals, grid: Grid) -> _Errors:
    exact, rounded = trial.exact.nearest, grid.rounded(trial.exact)
    error = trial.exact.error_of(d)
    kept = np.isfinite(error) & (grid.least <= exact) & (exact <= grid.largest)
    has_norm = kept.all() and 0 < trial.norms < np.inf
    return _Errors(
        signed=error[kept],
        outward=error[kept] * np.sign(exact[kept]),
        ulp_exponents=grid.ulp_exponents(trial.exact.toward_zero()[kept]),
        exact=np.abs(exact[kept]),
        magnitudes=trial.magnitudes[kept],
        normwise=np.array([infinity_norm(error) / trial.norms] if has_norm else []),
        correct=int(np.count_nonzero(d == rounded)),
        zeroed=int(np.count_nonzero((d == 0) & (rounded != 0))),
    )


@np.errstate(over="ignore")
def accuracy(trials: Sequence[Trial], results: Sequence[Reals], grid: Grid) -> dict[str, Estimate]:
    errors = [_errors(trial, d, grid) for trial, d in zip(trials, results, strict=True)]
    counts = [d.size for d in results]
    reports = [(trial.a.report, trial.b.report) for trial in trials]
    inputs = [a.values + b.values for a, b in reports]

    def quotients(top: Reals, bottom: Reals) -> Reals:
        return reals(np.abs(top[bottom != 0]) / bottom[bottom != 0])

    def over_exact(tops: list[Reals], signed: bool = False) -> Estimate:
        bottoms = [intervals.total(e.exact) for e in errors]
        return intervals.ratio([intervals.total(top) for top in tops], bottoms, signed)

    signed_ulps = [np.ldexp(e.signed, -e.ulp_exponents) for e in errors]
    outward_ulps = [np.ldexp(e.outward, -e.ulp_exponents) for e in errors]
    ulps = [np.abs(each) for each in signed_ulps]
    componentwise = [quotients(e.signed, e.magnitudes) for e in errors]
    return {
        "ulps_mean": intervals.mean(ulps),
        **{f"ulps_p{percent}": intervals.percentile(ulps, percent) for percent in (50, 90, 99)},
        "ulps_worst": intervals.worst(ulps),
        "relative": over_exact([np.abs(e.signed) for e in errors]),
        "relative_worst": intervals.worst([quotients(e.signed, e.exact) for e in errors]),
        "normwise": intervals.mean([e.normwise for e in errors]),
        "componentwise_mean": intervals.mean(componentwise),
        "componentwise_worst": intervals.worst(componentwise),
        "bias_ulps": intervals.mean(signed_ulps, signed=True),
        "magnitude_bias_ulps": intervals.mean(outward_ulps, signed=True),
        "magnitude_bias": over_exact([e.outward for e in errors], signed=True),
        "correctly_rounded": intervals.share([e.correct for e in errors], counts),
        "overflows": intervals.share(
            [count - e.signed.size for count, e in zip(counts, errors, strict=True)], counts
        ),
        "zeroed": intervals.share([e.zeroed for e in errors], counts),
        "clipped_inputs": intervals.share(
            [a.overflowed + b.overflowed for a, b in reports], inputs
        ),
        "flushed_inputs": intervals.share([a.flushed + b.flushed for a, b in reports], inputs),
        "condition": over_exact([e.magnitudes for e in errors]),
    }
