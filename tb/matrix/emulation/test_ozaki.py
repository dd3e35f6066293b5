"""Ozaki Scheme II."""

import numpy as np
import pytest
from oracles import exact_product, ozaki_by_integers, spread_matrix

import mmalab

SCALINGS = ["scale-invariant", "accurate", "original-fast"]
SCALES = range(-60, 61)
H100 = mmalab.unit("h100", "int8")


def matrices(m, k, phi, seed=0):
    rng = np.random.default_rng(seed)
    return spread_matrix(rng, (m, k), phi), spread_matrix(rng, (k, m), phi)


def scaled_back(a, b, scale, scaling):
    """With 14 moduli, and both operands times 2^scale."""
    product = mmalab.ozaki(
        np.ldexp(a, scale), np.ldexp(b, scale), moduli=14, scaling=scaling, arch=H100
    )
    return np.ldexp(product.values, -2 * scale), product.failures


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("moduli", range(2, 21))
def test_the_bits_are_those_of_big_integers(moduli, scaling):
    a, b = matrices(3, 37, phi=moduli % 4, seed=moduli)
    product = mmalab.ozaki(a, b, moduli=moduli, scaling=scaling, arch=H100)
    values, failures = ozaki_by_integers(a, b, moduli, scaling)
    np.testing.assert_array_equal(product.values, values)
    assert product.failures == failures


def test_the_original_scaling_fails_on_small_ones_and_loses_large_ones():
    ones = np.ones((1, 1024))
    quarter = mmalab.ozaki(ones / 4, ones.T / 4, moduli=14, scaling="original-fast")
    assert quarter.values.item() == pytest.approx(-7.56227, abs=1e-5)  # and not 64
    for scale in SCALES:
        d, failures = scaled_back(ones, ones.T, scale, "original-fast")
        assert failures == (scale <= -2)
        assert failures or d == (1024 if scale <= 48 else 0)
        for scaling in ("scale-invariant", "accurate"):
            assert scaled_back(ones, ones.T, scale, scaling) == (1024, 0)


def test_failures_are_counted_one_by_one():
    a, b = (np.ldexp(x, -10) for x in matrices(6, 1024, phi=0))
    product = mmalab.ozaki(a, b, moduli=14, scaling="original-fast")
    values, failures = ozaki_by_integers(a, b, 14, "original-fast")
    assert 0 < product.failures == failures < values.size
    np.testing.assert_array_equal(product, values)


def test_the_scale_invariant_error_is_the_same_at_every_scale():
    a, b = matrices(8, 1024, phi=0.5)
    exact = exact_product(a, b)

    def error(scale, scaling):
        return np.abs(scaled_back(a, b, scale, scaling)[0] / exact - 1).max()

    (invariant,) = {error(scale, "scale-invariant") for scale in SCALES}
    assert invariant < 1e-12
    assert 0.1 < invariant / error(0, "accurate") < 10
    assert error(20, "original-fast") > 1e4 * invariant
    assert error(40, "original-fast") > 0.01


@pytest.mark.parametrize("scaling", SCALINGS[:2])
def test_the_whole_range_of_fp64_is_scaled(scaling):
    a, b = (np.rint(100 * x) for x in matrices(3, 20, phi=0))
    product = mmalab.ozaki(np.ldexp(a, -1074), np.ldexp(b, 1010), moduli=14, scaling=scaling)
    np.testing.assert_array_equal(product, np.ldexp(a @ b, -64))
    huge = mmalab.ozaki([[1e300], [1e-300]], [[-1e300, 1e-300]], moduli=16, scaling=scaling)
    assert (huge.values[0, 0], huge.values[1, 1]) == (-np.inf, 0)


@pytest.mark.parametrize("saturate", [False, True])
def test_k_beyond_the_range_of_int32_is_blocked(saturate):
    """One block of these residues would leave the range for several moduli."""
    x = np.full((1, 2**19), 1.25 + 2**-20)
    product = mmalab.ozaki(x, x.T, moduli=10, knobs={"saturate": saturate})
    assert product.values == 2**19 * x[0, 0] ** 2


def test_float32_gives_float32_and_takes_fewer_moduli():
    a, b = (x.astype(np.float32) for x in matrices(4, 100, phi=0.5))
    d = mmalab.ozaki(a, b, moduli=13).values
    assert d.dtype == np.float32
    np.testing.assert_array_equal(d, exact_product(a, b).astype(np.float32))
    with pytest.raises(mmalab.Error, match="2 to 13 moduli, not 14; for more, set out=fp64"):
        mmalab.ozaki(a, b, moduli=14)
    np.testing.assert_array_equal(mmalab.ozaki(a, b, moduli=14, out="fp64"), exact_product(a, b))


def test_every_gpu_with_int8_gives_the_same_bits():
    a, b = matrices(3, 70, phi=1)
    expected = mmalab.ozaki(a, b, moduli=9).values
    with_int8 = {unit.arch for unit in mmalab.units() if unit.a.name == "int8"}
    assert with_int8 >= {"t4", "h100", "mi300x", "rdna3"}
    for gpu in with_int8:
        np.testing.assert_array_equal(mmalab.ozaki(a, b, moduli=9, arch=gpu), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"moduli": 1}, "2 to 20 moduli"),
        ({"moduli": 21}, "2 to 20 moduli"),
        ({"scaling": "fast"}, "scaling.*original-fast"),
        ({"arch": "v100"}, "int8"),
        ({"inputs": "fp16"}, "needs a unit for int8, and this one takes fp16"),
        ({"inputs": "uint8"}, "this one takes uint8"),
        ({"knobs": {"acc": "int8"}}, "cannot hold a product"),
        ({"input_rounding": "rne"}, "an input rounding does not apply"),
        ({"promote": 128}, "promote=128 does not apply"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    with pytest.raises(mmalab.Error, match=message):
        mmalab.ozaki(*matrices(2, 3, phi=0), **{"moduli": 14, **options})
