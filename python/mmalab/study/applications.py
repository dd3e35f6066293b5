"""What a point computes on its unit: a plain product, or an algorithm built on such."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

import mmalab

from . import intervals
from .designs import Design
from .fields import Scalar, as_choice, as_integer, as_number
from .grid import ROUNDINGS, Grid, reals
from .intervals import Estimate
from .metrics import BOUND_METRICS, PRODUCT_METRICS, REFINEMENT_METRICS, accuracy
from .sampling import Reals
from .systems import systems_of
from .trials import Encoding, Sample, Trial, trials_of

Measured = dict[str, Estimate]


@dataclass(frozen=True)
class Job:
    sample: Sample
    schedule: tuple[tuple[str, str], ...]
    options: Mapping[str, Scalar]
    # Before a study starts, each setting runs once on next to nothing, so a bad one fails early.
    is_rehearsal: bool = False

    @property
    def schedule_text(self) -> str:
        return ",".join(map("=".join, self.schedule))

    def factors(self) -> tuple[float, float]:
        """alpha and beta."""
        texts = [dict(self.schedule).get(name, "1") for name in ("alpha", "beta")]
        try:
            alpha, beta = (as_number(float(text), -1e300, 1e300) for text in texts)
        except ValueError:
            raise mmalab.Error("alpha and beta must be finite decimal numbers") from None
        return alpha, beta

    def result_grid(self, design: Design, usual: Grid) -> Grid:
        out = dict(self.schedule).get("out", "auto")
        return usual if out == "auto" else design.grid(out)


@dataclass(frozen=True)
class Option:
    default: Scalar
    read: Callable[[object], Scalar]


@dataclass(frozen=True)
class Application:
    measure: Callable[[Design, Job], Measured]
    metrics: tuple[str, ...]
    plotted: tuple[str, ...]  # unless the study file has plots of its own
    options: dict[str, Option] = field(default_factory=dict)
    defaults: dict[str, Scalar] = field(default_factory=dict)  # of the common axes
    unused: tuple[str, ...] = ()  # common axes


def _as_the_kernel_has_them(design: Design, job: Job) -> tuple[float, float]:
    """alpha and beta are inputs, so their rounding to fp32 is no error of the product."""
    stored = [text for name, text in job.schedule if name in ("partial", "reduce")]
    sums = [design.unit.acc, design.c.format]
    sums += [design.grid(name).format for name in stored if name != "auto"]
    if any(format.precision > 24 for format in sums):
        return job.factors()
    alpha, beta = reals(mmalab.convert(job.factors(), "fp32", overflow="sat-finite"))
    return float(alpha), float(beta)


def _product(design: Design, job: Job) -> Measured:
    def run(trial: Trial, unit: mmalab.Unit, schedule: str = job.schedule_text) -> Reals:
        d = mmalab.gemm(
            *trial.operands(),
            arch=unit,
            scale_a=trial.a.scales,
            scale_b=trial.b.scales,
            factor_a=trial.a.factor,
            factor_b=trial.b.factor,
            schedule=schedule,
            threads=design.threads,
        )
        return reals(d)

    def count_clamped(trial: Trial, unit: mmalab.Unit, d: Reals) -> int:
        at_an_end = np.isin(d, (grid.least, grid.largest))
        kept = [pair for pair in job.schedule if not pair[0].startswith("out")]
        if len(kept) == len(job.schedule) or grid.format.is_integer or not at_an_end.any():
            return 0
        uncast = run(trial, unit, ",".join(map("=".join, [*kept, ("out", "fp64")])))
        return int(np.count_nonzero(at_an_end & ((uncast < grid.least) | (uncast > grid.largest))))

    formats = design.unit.a, design.unit.b, design.c.format
    alpha, beta = _as_the_kernel_has_them(design, job)
    trials = trials_of(job.sample, Encoding(*formats, design.scale, alpha, beta))
    grid = job.result_grid(design, design.acc)
    results, flushes, clamped = [], [], []
    for number, trial in enumerate(trials):
        own = design.for_trial(number)
        d = run(trial, own.unit)
        unflushed = run(trial, own.without_flushing) if own.without_flushing else d
        results.append(d)
        clamped.append(count_clamped(trial, own.unit, d))
        flushes.append(
            int(np.count_nonzero((d != unflushed) & ~(np.isnan(d) & np.isnan(unflushed))))
        )
    sizes = [d.size for d in results]
    return {
        **accuracy(trials, results, grid),
        "flushes": intervals.share(flushes, sizes),
        "clamped": intervals.share(clamped, sizes),
    }


def _wide_trials(design: Design, job: Job) -> tuple[list[Trial], Grid]:
    """An emulated product is judged on its matrices before any splitting."""
    data = mmalab.Format(str(job.options["data"]))
    trials = trials_of(job.sample, Encoding(data, data, data, "none", *job.factors()))
    return trials, job.result_grid(design, Grid(data))


def _multiword(design: Design, job: Job) -> Measured:
    trials, grid = _wide_trials(design, job)
    word_sum = str(job.options["word_sum"])
    multiply = partial(
        mmalab.multiword,
        words=int(job.options["words"]),
        word_sum=None if word_sum == "auto" else word_sum,
        input_rounding=str(job.options["split_rounding"]),
        schedule=job.schedule_text,
        threads=design.threads,
    )
    results = [
        reals(multiply(*trial.operands(), arch=design.for_trial(number).unit))
        for number, trial in enumerate(trials)
    ]
    return accuracy(trials, results, grid)


def _ozaki(design: Design, job: Job) -> Measured:
    trials, grid = _wide_trials(design, job)
    multiply = partial(
        mmalab.ozaki,
        arch=design.unit,
        moduli=int(job.options["moduli"]),
        scaling=str(job.options["scaling"]),
        schedule=job.schedule_text,
        threads=design.threads,
    )
    products = [multiply(*trial.operands()) for trial in trials]
    failures = intervals.share([p.failures for p in products], [p.values.size for p in products])
    return {**accuracy(trials, [reals(p.values) for p in products], grid), "crt_failures": failures}


def _refinement(design: Design, job: Job) -> Measured:
    size, block = int(job.options["size"]), int(job.options["block"])
    if block >= size:
        raise mmalab.Error("block must be below size, or the unit has no work")
    if job.is_rehearsal:
        size, block = 2, 1
    solve = partial(
        mmalab.refine,
        words=int(job.options["words"]),
        block=block,
        max_steps=int(job.options["max_steps"]),
        input_rounding=str(job.options["split_rounding"]),
        schedule=job.schedule_text,
        threads=design.threads,
    )
    systems = systems_of(job.sample.seed, job.sample.trials, size, float(job.options["condition"]))
    runs = [solve(*system, arch=design.for_trial(n).unit) for n, system in enumerate(systems)]
    errors = [run.backward_errors for run in runs]
    return {
        "converged": intervals.share([int(run.converged) for run in runs], [1] * len(runs)),
        "iterations": intervals.mean([reals([run.steps]) for run in runs if run.converged]),
        "first_backward_error": intervals.mean([reals(each[:1]) for each in errors]),
        "backward_error": intervals.mean([reals([min(each)]) for each in errors]),
    }


def _whole(default: int, low: int, high: int) -> Option:
    return Option(default, partial(as_integer, low=low, high=high))


def _one_of(*choices: str) -> Option:
    """The first is the default."""
    return Option(choices[0], partial(as_choice, choices=choices))


APPLICATIONS = {
    "product": Application(
        _product,
        metrics=(*PRODUCT_METRICS, *BOUND_METRICS, "flushes", "clamped"),
        plotted=("relative", "magnitude_bias", "correctly_rounded"),
    ),
    "multiword": Application(
        _multiword,
        metrics=PRODUCT_METRICS,
        plotted=("relative", "magnitude_bias"),
        options={
            "words": _whole(2, 1, 64),
            "word_sum": _one_of("auto", "largest-first", "smallest-first", "separate"),
            "split_rounding": _one_of(*ROUNDINGS, "rna"),
            "data": _one_of("fp32", "fp64"),
        },
    ),
    "ozaki": Application(
        _ozaki,
        metrics=(*PRODUCT_METRICS, "crt_failures"),
        plotted=("relative", "crt_failures"),
        options={
            "scaling": _one_of("scale-invariant", "accurate", "original-fast"),
            "moduli": _whole(14, 2, 20),
            "data": _one_of("fp64", "fp32"),
        },
        defaults={"inputs": "int8"},
    ),
    "refinement": Application(
        _refinement,
        metrics=REFINEMENT_METRICS,
        plotted=("iterations", "backward_error"),
        options={
            "words": _whole(1, 1, 64),
            "split_rounding": _one_of(*ROUNDINGS, "rna"),
            "size": _whole(128, 2, 1024),
            "condition": Option(1000.0, partial(as_number, low=1, high=1e18)),
            "block": _whole(32, 1, 1023),
            "max_steps": _whole(50, 0, 1000),
        },
        unused=("workload", "k", "exponent", "rows", "columns"),
    ),
}
