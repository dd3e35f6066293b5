"""Multi-word products, and the refinement that is built on them."""

import numpy as np
import pytest
from oracles import exact_product, multiword_by_steps, spread_matrix

import mmalab

RNG = np.random.default_rng(8)
A, B = spread_matrix(RNG, (5, 70), 2), spread_matrix(RNG, (70, 3), 2)
EXACT = exact_product(A, B)


def error_of(d, exact=EXACT):
    size = np.abs(A).max(1, keepdims=True) * np.abs(B).max(0)
    return (np.abs(d - exact) / size).max()


@pytest.mark.parametrize("rounding", [None, "rz"])
@pytest.mark.parametrize(
    ("arch", "inputs", "words"),
    [
        ("v100", "fp16", 2),
        ("a100", "tf32", 2),
        ("h100", "bf16", 3),
        ("ada", "e4m3", 4),
        ("mi250", "fp16", 3),
        ("mi300x", "e5m2fnuz", 5),
    ],
)
def test_the_bits_are_those_of_the_documented_steps(arch, inputs, words, rounding):
    unit = mmalab.unit(arch, inputs)
    d = mmalab.multiword(A, B, arch=unit, words=words, input_rounding=rounding)
    np.testing.assert_array_equal(d, multiword_by_steps(A, B, unit, words, rounding or "rne"))


def bits_kept_by(unit):
    if unit.acc.is_integer:
        return 52
    knobs = [unit.knobs.get(name, "") for name in ("keep", "fraction_bits")]
    return min([unit.acc.frac_bits, *(int(value) for value in knobs if value.isdigit())])


def test_eight_words_reach_the_accumulator_s_accuracy_on_every_unit_with_signed_operands():
    units = [unit for unit in mmalab.units() if unit.a.is_signed and unit.b.is_signed]
    assert len(units) > 100
    for unit in units:
        d = mmalab.multiword(A, B, arch=unit, words=8, word_sum="separate")
        word_bits = min(f.bits - 1 if f.is_integer else f.precision for f in (unit.a, unit.b))
        # Fixed point spends up to a bit on scaling by a power of two.
        all_bits = 8 * word_bits - (1 if unit.a.is_integer else 0)
        assert error_of(d) < 2.0 ** (3 - min(bits_kept_by(unit), all_bits)), unit


def test_3xtf32_is_as_good_as_fp32():
    a, b = A.astype(np.float32), B.astype(np.float32)
    exact = exact_product(a, b)
    one, two = (mmalab.multiword(a, b, arch="a100", inputs="tf32", words=p) for p in (1, 2))
    assert two.dtype == np.float32
    assert error_of(two, exact) < 2**-20 < 2**-15 < error_of(one, exact)


def test_the_order_of_the_sum_decides_whether_small_words_count():
    """1 + 2^-24 + 2^-24, where each small term is one product of words, on a unit that cuts."""
    a, b = [[1 + 2**-24]], [[1 + 2**-24]]
    sums = {
        order: mmalab.multiword(a, b, arch="v100", words=2, word_sum=order).item()
        for order in ("largest-first", "smallest-first", "separate")
    }
    assert sums == {"largest-first": 1, "smallest-first": 1 + 2**-23, "separate": 1 + 2**-23}


def test_unweighted_words_of_a_truncating_split_do_not_overflow():
    x = np.full((1, 512), 1 + 2**-7 - 2**-40)
    d = mmalab.multiword(
        x, x.T, arch="h100", inputs="bf16", words=3, word_sum="separate", input_rounding="rz"
    )
    np.testing.assert_allclose(d, x @ x.T, rtol=1e-6)


def test_integer_words_are_exact_beyond_the_range_of_int32():
    x = np.full((1, 140_000), 127.0)
    assert mmalab.multiword(x, x.T, arch="h100", inputs="int8", words=1) == 140_000 * 127**2


@pytest.mark.parametrize("shift", [-500, 500])
def test_a_power_of_two_changes_only_the_exponent(shift):
    d = mmalab.multiword(np.ldexp(A, shift), np.ldexp(B, shift), arch="h100")
    np.testing.assert_array_equal(d, np.ldexp(mmalab.multiword(A, B, arch="h100"), 2 * shift))


def test_each_product_of_words_follows_the_schedule():
    a, b = np.abs(RNG.standard_normal((2, 4, 4096)))
    plain, promoted = (
        np.abs(mmalab.multiword(a, b.T, arch="h100", promote=every) / (a @ b.T) - 1).max()
        for every in (None, 64)
    )
    assert promoted < plain / 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"words": 0}, "from 1 to 64"),
        ({"words": 65}, "from 1 to 64"),
        ({"word_sum": "random"}, "word_sum.*largest-first"),
        ({"input_rounding": "sra"}, "cannot be stochastic"),
        ({"input_flush": True}, "only a rounding mode"),
        ({"factor_a": 2.0}, "no scales or factors"),
        ({"word_format": "bf16"}, "do not fit the unit's fp16"),
        ({"inputs": "uint8"}, "both signs"),
        ({"inputs": "int8", "word_sum": "largest-first"}, "must be separate"),
        ({"inputs": "int8", "split_k": 2}, "split_k=2 does not apply"),
        ({"out": "int32"}, "not a floating-point format"),
        ({"out_rounding": "rz"}, "do not apply"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    with pytest.raises(mmalab.Error, match=message):
        mmalab.multiword(A, B, arch="h100", **options)


def system(condition, n=48):
    rng = np.random.default_rng(3)
    left, right = (np.linalg.qr(rng.standard_normal((n, n)))[0] for _ in range(2))
    return left * np.geomspace(1, 1 / condition, n) @ right, rng.standard_normal(n)


def test_refinement_reaches_float64_and_better_factors_need_fewer_steps():
    a, b = system(100)
    one, two = (mmalab.refine(a, b, arch="a100", words=words, block=8) for words in (1, 2))
    assert one.converged and two.converged and two.steps < one.steps
    np.testing.assert_allclose(one.x, np.linalg.solve(a, b), rtol=0, atol=1e-11)


def test_refinement_says_when_it_fails():
    a, b = system(1e9)
    stalled = mmalab.refine(a, b, arch="a100", inputs="bf16", block=8, max_steps=5)
    assert not stalled.converged and stalled.steps == 5
    singular = mmalab.refine(np.ones((4, 4)), np.ones(4), arch="a100", block=2)
    assert not singular.converged and singular.backward_errors == [np.inf]


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (np.ones((40, 41)), np.ones(40), r"must be \(n, n\) and \(n,\)"),
        (np.eye(40), np.full(40, np.nan), "b has an infinity or a NaN"),
        (np.eye(4), np.ones(4), "below n = 4"),
    ],
)
def test_refinement_refuses_a_bad_system(a, b, message):
    with pytest.raises(mmalab.Error, match=message):
        mmalab.refine(a, b, arch="a100")
