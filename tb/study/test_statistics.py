"""Every figure of a study against fractions, SciPy, or a case with a known answer."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import mmalab
from mmalab.study import intervals
from mmalab.study.exact import Exact, exact_product
from mmalab.study.grid import Grid
from mmalab.study.results import undominated
from mmalab.study.sampling import Stream
from mmalab.study.systems import systems_of
from mmalab.study.workloads import KINDS, Random


def fractions(array):
    return np.vectorize(Fraction, otypes=[object])(np.asarray(array, dtype=float))


def values_of(row):
    return {name: estimate["value"] for name, estimate in row["metrics"].items()}


def default_workload(kind):
    return Random(kind, tuple((name, each[2]) for name, each in KINDS[kind].parameters.items()))


@pytest.mark.parametrize(("k", "spread"), [(5, 1000), (40, 30), (9000, 0)])
def test_the_reference_is_exact(k, spread):
    rng = np.random.default_rng(k)
    a, b = (
        np.ldexp(rng.uniform(-0.1, 1, shape), rng.integers(-spread, spread + 1, shape))
        for shape in ((2, k), (k, 1))
    )
    exact = exact_product(a, b)
    expected = fractions(a) @ fractions(b)
    assert (exact.integers * Fraction(2) ** exact.exponent == expected).all()


@pytest.mark.parametrize(
    ("format", "tie", "step"), [("fp32", 2.0**-24, 2.0**-23), ("fp64", 2.0**-53, 2.0**-52)]
)
def test_the_reference_is_rounded_only_once(format, tie, step):
    nudges = np.array([2.0**-200, -(2.0**-200), 0])
    exact = (Exact.of(np.ones(3)) + Exact.of(np.full(3, tie)) + Exact.of(nudges)).reference()
    assert Grid(mmalab.Format(format)).rounded(exact).tolist() == [1 + step, 1, 1]
    below_one = (Exact.of(np.ones(3)) + Exact.of(nudges)).reference()
    rounded = {mode: Grid(mmalab.Format(format)).rounded(below_one, mode) for mode in ("rz", "ru")}
    assert rounded["rz"].tolist() == [1, 1 - tie, 1]
    assert rounded["ru"].tolist() == [1 + step, 1, 1]


@pytest.mark.parametrize("name", ["e4m3", "e5m2", "binary8p4se", "binary8p3ue", "fp16", "int8"])
def test_steps_count_a_formats_finite_values(name):
    format = mmalab.Format(name)
    values = mmalab.decode(np.arange(2**format.bits), format).astype(float)
    values = np.unique(values[np.isfinite(values)])
    steps = np.arange(values.size) - np.flatnonzero(values == 0)[0]
    assert (Grid(format).steps(values) == steps).all()
    assert (Grid(format).values(steps) == values).all()


def test_every_metric_against_fractions(compute, tmp_path):
    rng = np.random.default_rng(1)
    a, b = (rng.normal(size=shape).astype(np.float16) for shape in ((12, 24), (24, 10)))
    c = rng.normal(size=(12, 10)).astype(np.float16)
    for name, matrix in zip("abc", (a, b, c), strict=True):
        np.save(tmp_path / f"{name}.npy", matrix)
    (row,) = compute("""
        [workload.mine]
        a = "a.npy"
        b = "b.npy"
        c = "c.npy"
        [[sweep]]
        arch = "v100"
        inputs = "fp16"
        acc = "fp16"
        workload = "mine"
    """)["accuracy"]

    def norm(matrix):
        return abs(matrix).sum(axis=1).max()

    d = fractions(mmalab.gemm(a, b, c, arch="v100", acc="fp16"))
    a, b, c = map(fractions, (a, b, c))
    x, size = a @ b + c, abs(a) @ abs(b) + abs(c)
    ulp = np.vectorize(lambda v: Fraction(2) ** (max(math.floor(math.log2(abs(v))), -14) - 10))(x)
    error, sign = d - x, x / abs(x)
    ulps = abs(error) / ulp
    expected = {
        "ulps_mean": ulps.mean(),
        **{
            f"ulps_p{p}": np.percentile(ulps.astype(float), p, method="inverted_cdf")
            for p in (50, 90, 99)
        },
        "ulps_worst": ulps.max(),
        "relative": abs(error).sum() / abs(x).sum(),
        "relative_worst": abs(error / x).max(),
        "normwise": norm(error) / (norm(a) * norm(b) + norm(c)),
        "componentwise_mean": (abs(error) / size).mean(),
        "componentwise_worst": (abs(error) / size).max(),
        "bias_ulps": (error / ulp).mean(),
        "magnitude_bias_ulps": (sign * error / ulp).mean(),
        "magnitude_bias": (sign * error).sum() / abs(x).sum(),
        "correctly_rounded": (d == np.vectorize(round)(x / ulp) * ulp).mean(),
        "condition": size.sum() / abs(x).sum(),
        **dict.fromkeys(["overflows", "clamped", "zeroed", "flushes"], 0),
        **dict.fromkeys(["clipped_inputs", "flushed_inputs"], 0),
    }
    assert 0 < expected["correctly_rounded"] < 1
    assert values_of(row) == pytest.approx({k: float(v) for k, v in expected.items()}, 1e-12, 0)
    assert all(estimate["low"] is None for estimate in row["metrics"].values())


def test_overflows_flushes_and_clipped_inputs_are_counted(compute, tmp_path):
    np.save(tmp_path / "a.npy", [[1.0], [300], [2.0**-20], [1e6], [1e-9], [1e-10]])
    np.save(tmp_path / "b.npy", [[256.0]])
    (row,) = compute("""
        workload.mine = { a = "a.npy", b = "b.npy" }
        sweep = { arch = "v100", acc = "fp16", workload = "mine", set.flush_inputs = true }
    """)["accuracy"]
    expected = {"overflows": 2 / 6, "flushes": 1 / 6, "zeroed": 1 / 6}
    expected |= {"clipped_inputs": 1 / 7, "flushed_inputs": 2 / 7}
    assert {name: values_of(row)[name] for name in expected} == expected
    assert values_of(row)["relative_worst"] == 1


def test_an_exact_unit_is_always_correctly_rounded_on_every_workload(compute):
    rows = compute(f"""
        [all]
        workload = {list(KINDS)}
        k = 32
        trials = 2
        rows = 4
        set = {{ wiring = "exact", rounding = "rne", n_fma = 32 }}
        [[sweep]]
        arch = "h100"
        inputs = "bf16"
        [[sweep]]
        arch = "b200"
        inputs = "e4m3"
        scale = "ue8m0/32"
    """)["accuracy"]
    assert len(rows) == 2 * len(KINDS)
    for row in map(values_of, rows):
        assert row["correctly_rounded"] == 1 and row["ulps_worst"] <= 0.5


def test_a_schedule_changes_the_reference_and_the_ulp(compute):
    (row,) = compute("""
        sweep = { arch = "h100", inputs = "fp16", k = 32, schedule = "alpha=-3,out=bf16" }
    """)["accuracy"]
    assert values_of(row)["ulps_mean"] == pytest.approx(0.25, abs=0.02)


def test_bias_has_the_sign_and_size_of_the_rounding(compute):
    rows = compute("""
        [[sweep]]
        arch = "h100"
        acc = "fp16"
        k = 16
        set.rounding = ["rz", "ru", "rne"]
    """)["accuracy"]
    biases = [values_of(row)[name] for row in rows for name in ("bias_ulps", "magnitude_bias_ulps")]
    assert biases == pytest.approx([0, -0.5, 0.5, 0, 0, 0], abs=0.04)


def test_trials_of_a_stochastic_unit_are_independent(compute):
    (row,) = compute("""
        [workload.constant]
        kind = "uniform"
        low = 0.7
        high = 0.7
        [[sweep]]
        arch = "h100"
        acc = "fp16"
        set.rounding = "src"
        workload = "constant"
        k = 3
        rows = 2
    """)["accuracy"]
    assert row["metrics"]["bias_ulps"]["low"] < 0 < row["metrics"]["bias_ulps"]["high"]


def test_errors_grow_with_k_as_theory_says(compute):
    growth = compute("""
        [[sweep]]
        arch = "h100"
        set = { wiring = "exact", rounding = ["rz", "rne"] }
        workload = "all-positive"
        k = [256, 1024, 4096]
        rows = 4
    """)["growth"]
    toward_zero, nearest = map(values_of, growth)
    assert toward_zero["relative"] == pytest.approx(1, abs=0.05)
    assert nearest["relative"] == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("trials", [2, 3, 8, 256])
def test_the_interval_of_a_mean_is_students(trials):
    data = np.random.default_rng(trials).normal(size=(trials, 7))
    expected = stats.ttest_1samp(data.mean(axis=1), 0).confidence_interval(0.95)
    estimate = intervals.mean(list(data), signed=True)
    assert estimate["value"] == pytest.approx(data.mean())
    assert estimate["high"] - estimate["low"] == pytest.approx(expected.high - expected.low, 1e-3)


@pytest.mark.parametrize("hits", [0, 3, 50])
def test_the_interval_of_a_share_is_at_least_wilsons(hits):
    estimate = intervals.share([hits] * 4, [50] * 4)
    expected = stats.binomtest(4 * hits, 200).proportion_ci(method="wilson")
    assert (estimate["low"], estimate["high"]) == pytest.approx(tuple(expected), abs=1e-7)


def test_intervals_cover_the_truth_when_a_trials_results_are_correlated():
    rng, covered = np.random.default_rng(0), np.zeros(3)
    truths = 10, 10 + math.sqrt(2) * stats.norm.ppf(0.9), 0.5
    for _ in range(300):
        data = 10 + rng.normal(size=(16, 1)) + rng.normal(size=(16, 64))
        estimates = (
            intervals.mean(list(data)),
            intervals.percentile(list(data), 90),
            intervals.share((data > 10).sum(axis=1), [64] * 16),
        )
        covered += [
            e["low"] <= truth <= e["high"] for e, truth in zip(estimates, truths, strict=True)
        ]
    assert covered / 300 == pytest.approx([0.95] * 3, abs=0.045)


def test_a_percentiles_interval_covers_the_truth_with_one_result_a_trial():
    rng = np.random.default_rng(0)
    estimates = [intervals.percentile(list(rng.random((60, 1))), 90) for _ in range(100)]
    assert sum(e["low"] <= 0.9 <= e["high"] for e in estimates) >= 88


def test_the_reference_has_the_kernels_factors(compute):
    rounded_alpha, nvfp4 = compute("""
        [[sweep]]
        arch = "h100"
        k = 1
        schedule.alpha = 0.1
        [[sweep]]
        arch = "b200"
        inputs = "e2m1"
        scale = "ue4m3/16"
        k = 64
        schedule.out = "fp16"
    """)["accuracy"]
    assert values_of(rounded_alpha)["correctly_rounded"] == 1
    assert values_of(nvfp4)["overflows"] == 0 and values_of(nvfp4)["relative"] < 2.0**-11


def test_growth_is_the_slope_of_a_least_squares_line():
    sizes, values = [10, 100, 300, 10_000], [-1, -4, -5.5, -40]
    fit = intervals.growth(sizes, list(map(intervals.without_interval, values)))
    expected = stats.linregress(np.log(sizes), np.log(np.abs(values))).slope
    assert fit["value"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "transform", "distribution"),
    [
        ("normal", np.asarray, stats.norm()),
        ("uniform", np.asarray, stats.uniform(-1, 2)),
        ("all-positive", np.asarray, stats.uniform(0, 1)),
        ("log-uniform", lambda x: np.log2(np.abs(x)), stats.uniform(-6, 12)),
        ("heavy-tailed", np.asarray, stats.t(3)),
    ],
)
def test_workloads_have_their_distributions(kind, transform, distribution):
    a, _ = default_workload(kind).draw(1, 0, 50, 1000, 1)
    assert stats.kstest(transform(a).ravel(), distribution.cdf).pvalue > 0.001


def test_the_gap_sets_the_condition_number(compute):
    rows = compute("""
        workload.mild = { kind = "ill-conditioned", gap = 4 }
        workload.harsh = { kind = "ill-conditioned", gap = 14 }
        sweep = { arch = "h100", inputs = "bf16", workload = ["mild", "harsh"], trials = 2 }
    """)["accuracy"]
    mild, harsh = (values_of(row)["condition"] for row in rows)
    assert harsh / mild == pytest.approx(2**10 / (1 + 2**-4), rel=0.05)


def test_each_seed_and_trial_has_numbers_of_its_own():
    draws = [Stream(seed, "normal", trial).uniform(4) for seed in (1, 2) for trial in (0, 1)]
    assert np.unique(draws).size == 16


def test_linear_systems_have_their_condition_number():
    for a, _ in systems_of(1, 2, 24, 1e6):
        assert np.linalg.cond(a) == pytest.approx(1e6, rel=1e-6)


def test_the_front_keeps_ties_and_drops_the_dominated():
    points = [(1, 5), (2, 2), (2, 2), (2, 3), (5, 1), (6, 1)]
    assert undominated(points) == [True, True, True, False, True, False]
