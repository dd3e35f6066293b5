"""Operands from prepare() and quantise(), which must give the bits of the plain arrays."""

import pickle

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mmalab

pytestmark = pytest.mark.filterwarnings("error")

RNE = {"input_rounding": "rne"}
OPTIONS = {
    "bf16": {"arch": "h100", "inputs": "bf16", **RNE},
    "tf32": {"arch": "a100", **RNE},
    "flushed": {"arch": "h100", "inputs": "e4m3", "input_flush": True, "promote": 128, **RNE},
    "stochastic": {"arch": "h100", "inputs": "e5m2", "input_rounding": "sra", "input_seed": 5},
    "steps": {"arch": "a100", "inputs": "fp16", "steps": "deal(2,8)", "split_k": 2, **RNE},
    "int8": {"arch": "h100", "inputs": "int8", **RNE},
    "mxfp8": {"arch": "b200", "inputs": "mxfp8"},
    "nvfp4": {"arch": "b200", "inputs": "nvfp4"},
    "recipe": {"arch": "b200", "quantise": "nvfp4-te"},
    "rows": {"arch": "h100", "quantise": "fp8-torchao-row"},
    "squares": {"arch": "h100", "quantise": ("fp8-deepgemm-1x128", "fp8-deepgemm-128x128")},
    "listed": {"arch": "h100", "quantise": ["fp8-vllm-row", "fp8-vllm-tensor"]},
    "factor": {"arch": "h100", "inputs": "e4m3", "factor_a": 0.5, "factor_b": 3.0, **RNE},
}


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype("f4")


X, W = normal(6, 300), normal(300, 140)


@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
def test_a_prepared_operand_gives_the_same_bits_each_time(options):
    d = mmalab.gemm(X, W, **options)
    x = mmalab.prepare(X, operand="a", **options)
    for layout in W, np.asfortranarray(W):
        w = mmalab.prepare(layout, **options)
        assert (w.shape, w.T.shape) == ((300, 140), (140, 300))
        for a, b in (X, w), (X, w), (x, W), (x, w), (x, pickle.loads(pickle.dumps(w)).T.T):
            assert_array_equal(mmalab.gemm(a, b, **options), d)
    assert mmalab.verify(x, w, claimed=d, **options)


def test_one_prepared_matrix_serves_other_units_and_schedules():
    w = mmalab.prepare(W, arch="h100", inputs="bf16", **RNE)
    plain = mmalab.prepare(W)
    for options in 2 * [{"arch": "h100"}, {"arch": "a100"}, {"arch": "h100", "promote": 32}]:
        d = mmalab.gemm(X[:1], W, inputs="bf16", **options, **RNE)
        assert_array_equal(mmalab.gemm(X[:1], w, **options, **RNE), d)
    for rounding in "rne", "rz", "ru", "rne":
        options = {"arch": "h100", "inputs": "bf16", "input_rounding": rounding}
        assert_array_equal(mmalab.gemm(X, plain, **options), mmalab.gemm(X, W, **options))


def test_it_is_a_copy_and_scales_beside_it_may_change():
    w = mmalab.quantise(W, "mxfp8", axis=0)
    codes, scales = w.elements.codes.copy(), w.scales.codes.copy()
    prepared = mmalab.prepare(mmalab.Encoded(codes, w.elements.format))
    options = {"arch": "b200", "inputs": "mxfp8", "scale_b": scales}
    d = mmalab.gemm(X, prepared, **options)
    codes[:] = 0
    scales += 1
    assert d.all()
    assert_array_equal(mmalab.gemm(X, prepared, **options), 2 * d)


@pytest.mark.parametrize("name", ["bf16", "mxfp8", "rows", "squares"])
def test_slices_of_a_prepared_matrix(name):
    options = OPTIONS[name]
    w = mmalab.prepare(W, **options)
    d = mmalab.gemm(X, w, **options)
    for columns in slice(128, None), slice(5), 130, -1:
        assert_array_equal(mmalab.gemm(X, w[..., columns], **options), d[:, columns])
    if name != "rows":  # whose factors come from all of K
        part = mmalab.gemm(X[:, 128:], w[128:], **options)
        assert_array_equal(part, mmalab.gemm(X[:, 128:], W[128:], **options))


@pytest.mark.parametrize(
    ("format", "recipe", "name"),
    [("nvfp4", None, "nvfp4"), ("mxfp8", None, "mxfp8"), ("e2m1", "nvfp4-te", "recipe"),
     ("e4m3", "fp8-torchao-row", "rows")],
)  # fmt: skip
def test_gemm_takes_what_quantise_returns(format, recipe, name):
    arch = OPTIONS[name]["arch"]
    d = mmalab.gemm(X, W, **OPTIONS[name])
    x, rows = (mmalab.quantise(each, format, recipe=recipe) for each in (X, W.T))
    assert (rows.shape, rows.T.shape, rows[3:9].shape) == ((140, 300), (300, 140), (6, 300))
    assert_array_equal(mmalab.gemm(x, rows.T, arch=arch), d)
    assert_array_equal(mmalab.gemm(X, rows.T, arch=arch, quantise=recipe), d)
    assert_array_equal(mmalab.gemm(x[2], rows[3:9].T, arch=arch), d[2, 3:9])
    assert_array_equal(mmalab.dot(x, rows[:6], arch=arch), d.diagonal())


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (mmalab.multiword, {"inputs": "bf16", "words": 3}),
        (mmalab.multiword, {"inputs": "tf32", "word_format": "fp16"}),
        (mmalab.multiword, {"inputs": "int8"}),
        (mmalab.ozaki, {"moduli": 5}),
        (mmalab.ozaki, {"moduli": 5, "scaling": "accurate"}),
    ],
)
def test_emulated_products_take_a_prepared_matrix(function, options):
    w = W[:70, :9].copy()
    w[3, 4] = np.inf
    prepared = mmalab.prepare(w)
    for x in X[:, :70], X[:, 70:140] ** 5:
        d = np.asarray(function(x, w, arch="h100", **options))
        assert_array_equal(function(x, prepared, arch="h100", **options), d)
        assert_array_equal(
            function(prepared.T, x.T, arch="h100", **options),
            function(w.T, x.T, arch="h100", **options),
        )


def test_what_is_quantised_can_be_prepared_and_is_then_a_copy():
    x, quantised = normal(3, 64), mmalab.quantise(normal(8, 64), "nvfp4").T
    d = mmalab.gemm(x, quantised, arch="b200")
    w = mmalab.prepare(quantised, arch="b200")
    quantised.elements.codes[:] = quantised.scales.codes[:] = 0
    for operand in w, w, mmalab.prepare(w):
        assert_array_equal(mmalab.gemm(x, operand, arch="b200"), d)


def test_misuse_names_its_cause():
    mx = mmalab.prepare(normal(64, 64), **OPTIONS["mxfp8"])
    bf16 = mmalab.prepare(W, **OPTIONS["bf16"])
    for message, call in {
        "blocks must run along K": lambda: mmalab.gemm(X[:, :64], mx.T, arch="b200"),
        "start at a multiple of 32": lambda: mx[8:],
        "brings its own scales": lambda: mmalab.gemm(X[:, :64], mx, arch="b200", scale_b=1),
        "prepared as bf16": lambda: mmalab.gemm(X, bf16, arch="h100", inputs="fp16"),
        "prepare it without arch": lambda: mmalab.multiword(X, bf16, arch="h100"),
        "inputs= needs arch": lambda: mmalab.prepare(W, inputs="bf16"),
        "must be a matrix": lambda: mmalab.prepare([1, 2], arch="h100"),
    }.items():
        with pytest.raises(mmalab.Error, match=message):
            call()


def test_a_conversion_is_reported_once():
    reports = []
    w = mmalab.prepare(W * 1e5, arch="h100", inputs="fp16", reports=reports)
    mmalab.gemm(X, w, arch="h100", reports=reports)
    assert [report.name for report in reports] == ["b", "a"]
    assert reports[0].overflowed == w.reports[0].overflowed == (abs(W * 1e5) >= 65520).sum()
    with pytest.warns(mmalab.ConversionWarning, match="cut by the unit"):
        w = mmalab.prepare(W, arch="h100")
    mmalab.gemm(X.astype(ml_dtypes.bfloat16).astype("f4"), w, arch="h100")
