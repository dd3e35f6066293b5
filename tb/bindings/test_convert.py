"""Conversion and quantisation, against ml_dtypes and against exact fractions."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import mmalab

DTYPES = {
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
}


def all_values(name):
    size = np.dtype(DTYPES[name]).itemsize
    codes = np.arange(2 ** mmalab.Format(name).bits).astype(f"u{size}")
    with np.errstate(invalid="ignore"):
        return codes, codes.view(DTYPES[name]).astype(np.float32)


def finite_grid(name):
    values = all_values(name)[1]
    return np.unique(values[np.isfinite(values)]).astype(np.float64)


def edge_cases(name):
    """Every value and midpoint of the format with their fp32 neighbours, and some overflows."""
    grid = finite_grid(name)
    with np.errstate(over="ignore"):
        beyond = np.outer([1, -1], grid[-1] * np.array([1.001, 1.04, 1.1, 1.3, 4, np.inf])).ravel()
        points = np.concatenate([grid, (grid[1:] + grid[:-1]) / 2, beyond]).astype(np.float32)
    return np.concatenate([points, np.nextafter(points, np.inf), np.nextafter(points, -np.inf)])


def assert_same(x, y):
    np.testing.assert_array_equal(x, y)
    np.testing.assert_array_equal(np.signbit(x) | np.isnan(x), np.signbit(y) | np.isnan(y))


@pytest.mark.parametrize("name", DTYPES)
def test_every_code_decodes_as_in_ml_dtypes(name):
    codes, values = all_values(name)
    assert_same(mmalab.decode(codes, name), values)
    assert mmalab.Format(name).largest == ml_dtypes.finfo(DTYPES[name]).max
    assert_same(mmalab.convert(codes.view(DTYPES[name]), "fp32").values, values)


@pytest.mark.parametrize("name", DTYPES)
def test_nearest_even_agrees_with_ml_dtypes(name):
    x = edge_cases(name)
    with np.errstate(over="ignore", invalid="ignore"):
        expected = x.astype(DTYPES[name]).astype(np.float32)
    assert_same(mmalab.convert(x, name).values, expected)


@pytest.mark.parametrize("name", ["fp16", "e4m3", "e2m1"])
@pytest.mark.parametrize("mode", ["rz", "rna", "ru", "rd", "rto"])
def test_other_modes_pick_the_right_neighbour(name, mode):
    grid = finite_grid(name)
    x = edge_cases(name).astype(np.float64)
    x = x[np.abs(x) <= grid[-1]]
    below = np.searchsorted(grid, x, "right") - 1
    low, high = grid[below], grid[np.searchsorted(grid, x, "left")]
    expected = {
        "rd": low,
        "ru": high,
        "rz": np.where(x > 0, low, high),
        "rna": np.where((high - x < x - low) | ((high - x == x - low) & (x > 0)), high, low),
        "rto": np.where((below - len(grid) // 2) % 2 == 1, low, high),
    }[mode]
    np.testing.assert_array_equal(mmalab.convert(x, name, mode).values, expected)


def test_fp64_is_rounded_once():
    # Through fp32 this would become the tie, and then 1.
    assert mmalab.convert(1 + 2.0**-8 + 2.0**-40, "bf16").values == 1 + 2.0**-7


@pytest.mark.parametrize("mode", ["sra", "srb", "src"])
def test_stochastic_rounding_is_unbiased_and_seeded(mode):
    x = np.full(20000, 1.25)
    first = mmalab.convert(x, "binary8p1se", mode, seed=1).values
    assert set(first) == {1, 2}
    assert abs(first.mean() - 1.25) < 0.015
    assert (first == mmalab.convert(x, "binary8p1se", mode, seed=1).values).all()
    assert (first != mmalab.convert(x, "binary8p1se", mode, seed=2).values).any()


def test_the_report_counts_each_change_once():
    x = [1, 0, np.inf, np.nan, 2.0**-24, 0.1, 0.2, 1e-10, 1e5, -1e6, 65520]
    report = mmalab.convert(x, "fp16").report
    assert (report.values, report.rounded, report.flushed, report.overflowed) == (11, 2, 1, 3)
    assert report.subnormal == 1
    assert mmalab.convert(x, "fp16", flush=True).report.flushed == 2
    clamped = mmalab.convert([1e9, -np.inf], "e4m3", overflow="sat-finite")
    assert list(clamped.values) == [448, -448]
    assert clamped.report.overflowed == 2


def test_integers_are_rounded_and_clamped():
    result = mmalab.convert([2.5, 3.5, -128.4, 0.2, 127.5, -1e300, np.inf, 5], "int8")
    assert list(result.values) == [2, 4, -128, 0, 127, -128, 127, 5]
    assert (result.report.rounded, result.report.flushed, result.report.overflowed) == (3, 1, 3)
    assert list(mmalab.convert([-1, 256, -0.0], "uint8").values) == [0, 255, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mmalab.convert([[1, np.nan]], "e2m1"), r"x\[0, 1\] = nan.*e2m1 does not have"),
        (lambda: mmalab.convert([1, 0.1], "fp16", "exact"), r"x\[1\] = 0.1.*not a value of fp16"),
        (lambda: mmalab.convert([1], "fp16", "nearest"), "not one of rz, rne"),
        (lambda: mmalab.convert([1], "fp17"), "unknown format"),
        (lambda: mmalab.convert([1j], "fp16"), "complex128"),
        (lambda: mmalab.decode([3, 16], "e2m1"), r"x\[1\].*more than the 4 bits"),
        (lambda: mmalab.decode([-1], "e2m1"), "not negative"),
        (lambda: mmalab.convert(np.ones(2, np.uint8), "fp16"), "raw codes, and 8 bits are too few"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(mmalab.Error, match=message):
        call()


def scattered(shape):
    rng = np.random.default_rng(5)
    return (rng.standard_normal(shape) * 2.0 ** rng.integers(-9, 9, (shape[0], 1))).astype("f4")


@pytest.mark.parametrize("name", ["e4m3", "e5m2", "e3m2", "e2m3", "e2m1"])
def test_mx_follows_the_ocp_rule(name):
    x = scattered((9, 70))
    x[3, :32] = 0
    largest = finite_grid(name)[-1]
    result = mmalab.quantise(x, name)
    assert result.scales.codes.shape == (9, 3)
    assert result.factor is None
    for row, block in np.ndindex(9, 3):
        lanes = slice(32 * block, 32 * block + 32)
        peak = np.abs(x[row, lanes]).max()
        scale = 2.0 ** (math.frexp(peak)[1] - math.frexp(largest)[1] if peak else -127)
        assert result.scales.values[row, block] == scale
        elements = np.clip(x[row, lanes].astype("f8") / scale, -largest, largest)
        assert_same(result.elements.values[row, lanes], elements.astype(DTYPES[name]).astype("f4"))
    across = mmalab.quantise(x.T, name, axis=0)
    np.testing.assert_array_equal(across.elements.codes, result.elements.codes.T)


def test_mx_clips_the_peak_and_marks_a_block_that_is_not_finite():
    result = mmalab.quantise([[7, 1], [np.inf, 1]], "e2m1")
    assert list(result.elements.values[0]) == [6, 1]
    assert list(result.scales.codes[:, 0]) == [127, 255]
    assert result.report.overflowed == 3


def test_nvfp4_has_two_levels_of_scales():
    x = scattered((12, 48))
    result = mmalab.quantise(x, "e2m1", "ue4m3/16")
    factor = np.abs(x).max() / np.float32(448 * 6)
    assert result.factor == factor
    peaks = np.abs(x).reshape(12, 3, 16).max(axis=2)
    scales = np.minimum(peaks / np.float32(6) / factor, 448).astype(DTYPES["e4m3"]).astype("f4")
    np.testing.assert_array_equal(result.scales.values, scales)
    magnitudes = [Fraction(n, 2) for n in (0, 1, 2, 3, 4, 6, 8, 12)]
    elements = result.elements.values
    for (row, k), value in np.ndenumerate(x):
        divisor = Fraction(float(scales[row, k // 16])) * Fraction(float(factor))
        ideal = abs(Fraction(float(value))) / divisor if divisor else 0
        code = min(range(8), key=lambda i: (abs(magnitudes[i] - ideal), i % 2))
        assert elements[row, k] == math.copysign(magnitudes[code], value)
