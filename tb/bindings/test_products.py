"""gemm() and dot() as a NumPy user meets them."""

import doctest
import pickle
import signal
import subprocess
import sys
import threading
import weakref

import ml_dtypes
import numpy as np
import pytest
from arrays import normal, small_integers

import mmalab

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("arch", "d"),
    [
        ("v100", 0),
        ("a100", -0.5),
        ("h100", -0.75),
        ("mi100", -0.875),
        ("mi250", 0),
        ("mi300x", -0.5),
    ],
)
def test_one_input_has_the_published_answers(arch, d):
    """From table IV of MMA-Sim's paper."""
    result = mmalab.dot([-8192, -0.5, -0.25, -0.125], [1024, 1, 1, 1], 2**23, arch=arch)
    assert result == d
    assert result.dtype == np.float32


def test_the_docstring_runs():
    assert doctest.testmod(mmalab) == (0, 2)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ((3, 5), (5, 4)),
        ((5,), (5, 4)),
        ((3, 5), (5,)),
        ((5,), (5,)),
        ((2, 3, 5), (5, 4)),
        ((5,), (2, 5, 4)),
        ((2, 1, 3, 5), (4, 5, 2)),
        ((0, 5), (5, 4)),
        ((3, 0), (0, 4)),
        ((0, 3, 5), (5, 4)),
    ],
)
def test_shapes_are_those_of_matmul(a, b):
    a, b = small_integers(*a), small_integers(*b)
    exact = a.astype("f4") @ b.astype("f4")
    c = small_integers(*exact.shape)
    np.testing.assert_array_equal(mmalab.gemm(a, b, c, arch="h100"), exact + c, strict=True)


@pytest.mark.parametrize("options", [{}, {"promote": 32}, {"knobs": {"rounding": "sra"}}])
def test_many_dots_are_a_batch_of_products(options):
    a, b, c = normal(1100, 40), normal(1100, 41)[:, 1:], normal(1100, dtype="f4")
    d = mmalab.dot(a, b, c, arch="h100", **options)
    # One row against many columns has the same positions for stochastic rounding.
    same_a = mmalab.dot(a[0], b, c, arch="h100", **options)
    np.testing.assert_array_equal(same_a, mmalab.gemm(a[0], b.T, c, arch="h100", **options))
    if "knobs" not in options:
        for row in 0, 1023, 1024, 1099:
            assert d[row] == mmalab.gemm(a[row], b[row], c[row], arch="h100", **options)


def test_any_memory_layout_gives_the_same_bits():
    a, b, bias = normal(6, 40), normal(40, 5), normal(5, dtype="f4")
    d = mmalab.gemm(a, b, np.tile(bias, (6, 1)), arch="a100")
    packed = np.zeros(a.shape, [("pad", "u1"), ("value", "f2")])
    packed["value"] = a
    frozen = a.copy()
    frozen.flags.writeable = False
    flipped = a[::-1, ::-1].copy()[::-1, ::-1]
    for same in np.asfortranarray(a), a.astype(">f2"), flipped, packed["value"], frozen:
        np.testing.assert_array_equal(mmalab.gemm(same, b, bias, arch="a100"), d)


@pytest.mark.parametrize(
    ("dtype", "name"),
    [(ml_dtypes.bfloat16, "bf16"), (ml_dtypes.float8_e4m3fn, "e4m3"), (np.float16, "fp16")],
)
def test_types_values_and_codes_are_the_same_operands(dtype, name):
    a, b = normal(4, 70, dtype=dtype), normal(70, 3, dtype=dtype)
    d = mmalab.gemm(a, b, arch="h100", codes=True)
    assert d.dtype == np.uint32
    for form in (
        lambda x: x.astype("f8"),
        lambda x: x.view(f"u{x.itemsize}"),
        lambda x: mmalab.convert(x, name),
    ):
        result = mmalab.gemm(form(a), form(b), arch="h100", inputs=name)
        np.testing.assert_array_equal(result.view("u4"), d)


def test_a_conversion_warns_unless_it_was_asked_for():
    a, b = normal(2, 9, dtype="f4"), normal(9, 2)
    with pytest.warns(mmalab.ConversionWarning, match="a: fp32 to fp16 .* 18 rounded"):
        d = mmalab.gemm(a, b, arch="h100", inputs="fp16")
    np.testing.assert_array_equal(d, mmalab.gemm(a.astype("f2"), b, arch="h100"))
    cut = mmalab.gemm(a, b, arch="h100", inputs="fp16", input_rounding="rz")
    np.testing.assert_array_equal(cut, mmalab.gemm(mmalab.convert(a, "fp16", "rz"), b, arch="h100"))


def test_promotion_is_a_sum_of_short_products_in_fp32():
    a, b = (
        normal(3, 256, dtype=ml_dtypes.float8_e4m3fn),
        normal(256, 4, dtype=ml_dtypes.float8_e4m3fn),
    )
    halves = [mmalab.gemm(a[:, k : k + 128], b[k : k + 128], arch="h100") for k in (0, 128)]
    promoted = mmalab.gemm(a, b, arch="h100", promote=128)
    np.testing.assert_array_equal(promoted, halves[0] + halves[1])
    assert (promoted != mmalab.gemm(a, b, arch="h100")).any()
    cast = mmalab.gemm(a, b, arch="h100", schedule="promote=128", out="bf16", alpha=np.float32(2))
    np.testing.assert_array_equal(cast, (2 * promoted).astype(ml_dtypes.bfloat16).astype("f4"))


def test_factors_scale_rows_and_columns():
    a, b = small_integers(3, 8), small_integers(8, 2)
    d = mmalab.gemm(a, b, arch="h100", factor_a=[1, 2, 4], factor_b=[0.5, 8])
    np.testing.assert_array_equal(d, np.outer([1, 2, 4], [0.5, 8]) * (a @ b))


@pytest.mark.parametrize("scale", ["ue8m0/32", "ue4m3/16"])
def test_a_scaled_unit_quantises_along_k(scale):
    a, b = normal(3, 128, dtype="f4"), normal(128, 5, dtype="f4")
    unit = mmalab.unit("b200", "e2m1", scale=scale)
    d = mmalab.gemm(a, b, arch=unit, input_rounding="rne")
    x, y = mmalab.quantise(a, "e2m1", scale), mmalab.quantise(b, "e2m1", scale, axis=0)
    given = {"scale_a": x.scales, "scale_b": y.scales, "factor_a": x.factor, "factor_b": y.factor}
    np.testing.assert_array_equal(mmalab.gemm(x.elements, y.elements, arch=unit, **given), d)
    assert np.linalg.norm(d - a @ b) < 0.25 * np.linalg.norm(a @ b)


def test_knobs_turn_one_gpu_into_another():
    a, b = normal(4, 64), normal(64, 4)
    knobs = {"n_fma": 8, "extra_bits": 1, "exponent_floor": -132}
    changed = mmalab.unit("h100").replace(**knobs)
    assert changed == mmalab.unit("a100") == mmalab.unit("h100", **knobs) != mmalab.unit("h100")
    assert (changed.evidence, changed.knobs["n_fma"]) == ("none", "8")
    d = mmalab.gemm(a, b, arch="a100")
    np.testing.assert_array_equal(mmalab.gemm(a, b, arch="h100", knobs=knobs), d)
    assert (mmalab.gemm(a, b, arch="h100") != d).any()


def test_a_unit_survives_pickling_and_a_design_file(tmp_path):
    unit = mmalab.unit("h100", "e4m3").replace(a="binary8p4se", rounding="sra", seed=3)
    for each in [unit, *mmalab.units("b200")[::9]]:
        assert pickle.loads(pickle.dumps(each)) == each
    (tmp_path / "mine.toml").write_text(unit.toml())
    assert mmalab.unit(tmp_path / "mine.toml") == unit
    encoded = pickle.loads(pickle.dumps(mmalab.convert([0.3], unit.a)))
    assert (encoded.values, encoded.report.rounded) == (0.3125, 1)


def test_batches_draw_their_own_random_bits():
    a, b = np.stack([normal(4, 64)] * 2), normal(64, 4)
    d = mmalab.gemm(a, b, arch=mmalab.unit("h100", rounding="sra"))
    assert (d[0] != d[1]).any()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((np.ones((2, 3)), np.ones((2, 3))), {}, "a is 2 x 3 and b is 2 x 3"),
        ((np.ones((2, 1, 1)), np.ones((3, 1, 1))), {}, "batches differ"),
        (([[1]], [[1, 2]], [1, 2, 3]), {}, "c is 3, which does not fit 1 x 2"),
        ((1, [1]), {}, "a is a scalar"),
        ((np.ones(2, "u2"), np.ones(2, "u2")), {}, "raw codes; name their format"),
        (([1], [1]), {"inputs": "e4m3fnuz"}, "h100 has no unit"),
        (([1], [1]), {"knobs": {"bits": 3}}, "bits"),
        (([1], [1]), {"promote": 0}, "promote"),
        (([1], [1]), {"threads": -1}, "threads"),
        (([1], [1]), {"scale_a": [1]}, "no block scales"),
        ((np.ones((2**20, 0)), np.ones((0, 2**20))), {}, "beyond the limit"),
        ((np.ma.array([1.0], mask=True), [1]), {}, "masked"),
    ],
)
def test_bad_input_names_its_cause(arguments, options, message):
    with pytest.raises(mmalab.Error, match=message):
        mmalab.gemm(*arguments, arch="h100", **options)


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TypeError, match="promot"):
        mmalab.gemm([1], [1], arch="h100", promot=4)


def test_other_threads_run_during_a_product():
    """The product would take minutes, and ends only once the main thread has run meanwhile."""
    a = np.broadcast_to(np.float16(1.5), (8192, 1024))
    started, seen, calls = threading.Event(), [], []

    def progress(done):
        # It runs no Python that lets go of the GIL.
        calls.append(done)
        if seen:
            raise InterruptedError
        started.set()

    def work():
        with pytest.raises(InterruptedError):
            mmalab.gemm(a, a.T, arch="mi250", threads=1, progress=progress)
        seen.append("stopped")

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=work)
        worker.start()
        started.wait()
        seen.append("ran")
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert seen == ["ran", "stopped"]
    assert 0 <= calls[-1] < 1


def test_ctrl_c_stops_a_product(package_environment):
    script = """
import numpy as np, mmalab
a = np.broadcast_to(np.float16(1.5), (8192, 1024))
finished = []
try:
    finished.append(mmalab.gemm(a, a.T, arch="mi250", threads=1, progress=print))
except KeyboardInterrupt:
    print("interrupted", len(finished))
"""
    with subprocess.Popen(
        [sys.executable, "-u", "-c", script],
        env=package_environment,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        *fractions, last = child.stdout.read().splitlines()
    assert last.endswith("interrupted 0")
    assert all(float(done) < 0.9 for done in fractions if done)


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize(
    "options",
    [
        {"knobs": {"rounding": "sra"}},
        {"quantise": "fp8-torchao-row"},
        {"quantise": "fp8-torchao-tensor"},
        {"quantise": "fp8-deepgemm-128x128"},
        {"inputs": "mxfp8"},
        {"bias": normal(5), "factor_a": normal(2, 4, 1, 1, dtype="f4")},
    ],
)
def test_a_batch_with_one_b_equals_a_batch_with_copies_of_it(rows, options):
    """The first is run as one product, where its strides allow."""
    b = normal(40, 5)
    copies = np.tile(b, (2, 4, 1, 1))
    for a in normal(2, 4, rows, 40), normal(4, 2, rows, 40).swapaxes(0, 1):
        for c in None, normal(2, 4, rows, 5), normal(4, 1, 5):
            d = mmalab.gemm(a, copies, c, arch="b200", **options)
            np.testing.assert_array_equal(mmalab.gemm(a, b, c, arch="b200", **options), d)


def test_a_call_keeps_nothing_of_its_arrays_for_the_next():
    for rows, alpha in (2, 0.0), (2, 0.0), (3, 0.0), (3, -0.0), (1, 2.0), (2, 2.0):
        a, b = small_integers(rows, 5 + rows), small_integers(5 + rows, 4)
        c = -np.zeros((rows, 4), "f4")
        d = mmalab.gemm(a, b, c, arch="h100", alpha=alpha)
        assert d.tobytes() == (alpha * (a.astype("f4") @ b) + c).tobytes()
        references = [weakref.ref(array) for array in (a, b, c)]
        del a, b, c
        assert [reference() for reference in references] == [None] * 3
