"""What both methods share: shapes, special values, the epilogue, and the gemm command."""

import numpy as np
import pytest

import mmalab

METHODS = {
    "words": lambda *operands, **options: mmalab.multiword(*operands, arch="h100", **options),
    "ozaki": lambda *operands, **options: mmalab.ozaki(*operands, moduli=12, **options).values,
    "accurate": lambda *operands, **options: METHODS["ozaki"](
        *operands, scaling="accurate", **options
    ),
}


@pytest.fixture(params=METHODS.values(), ids=METHODS)
def multiply(request):
    return request.param


def integers(*shape):
    """Small enough for every method to be exact."""
    return np.random.default_rng(shape).integers(-99, 100, shape).astype(float)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((3, 7), (7, 2)),
        ((7,), (7,)),
        ((2, 1, 3, 7), (4, 7, 2)),
        ((2, 3, 7), (7,)),
        ((3, 0), (0, 2)),
        ((0, 7), (7, 2)),
        ((0, 3, 7), (7, 2)),
    ],
)
def test_shapes_are_those_of_matmul(multiply, left, right):
    a, b = integers(*left), integers(*right)
    np.testing.assert_array_equal(multiply(a, b), a @ b, strict=True)


def test_zero_lines_infinities_and_nan_are_as_in_ieee_754(multiply):
    a, b = integers(6, 5), integers(5, 4)
    a[0], b[:, 0] = 0, 0
    a[1, 2], a[2, 0], a[3, :2], b[4, 3] = np.inf, np.nan, [np.inf, -np.inf], -np.inf
    with np.errstate(invalid="ignore"):
        expected = (a[:, :, None] * b).sum(axis=1)
    assert np.isinf(expected).any() and np.isfinite(expected).sum() == 9
    np.testing.assert_array_equal(multiply(a, b), expected)


def test_alpha_beta_and_c(multiply):
    a, b, c = integers(3, 7), integers(7, 2), integers(2)
    np.testing.assert_array_equal(multiply(a, b, c), a @ b + c)
    np.testing.assert_array_equal(multiply(a, b, c, alpha=0.5, beta=-3), a @ b / 2 - 3 * c)
    np.testing.assert_array_equal(multiply(a, b, c * np.nan, beta=0), a @ b)


def test_the_result_is_float32_only_if_that_holds_every_operand(multiply):
    half, single, double = (np.ones((2, 2), f"f{size}") for size in (2, 4, 8))
    assert multiply(half, single, 1.0).dtype == np.float32
    assert multiply(single, double).dtype == multiply(single, single, double).dtype == np.float64
    assert multiply(double, double, out="fp16").dtype == np.float16


def test_raw_codes_are_refused(multiply):
    with pytest.raises(mmalab.Error, match="b holds raw codes"):
        multiply(np.ones((2, 2)), np.ones((2, 2), np.uint16))


def test_an_exception_from_progress_stops_the_work(multiply):
    with pytest.raises(ZeroDivisionError):
        multiply(integers(3, 7), integers(7, 2), progress=lambda done: 1 / 0)


@pytest.fixture
def gemm(run, tmp_path):
    def on_arrays(a, b, options, **keywords):
        np.save(tmp_path / "a.npy", a)
        np.save(tmp_path / "b.npy", b)
        return run("gemm", "a.npy", "b.npy", *options.split(), cwd=tmp_path, **keywords)

    return on_arrays


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("options", "function", "keywords"),
    [
        ("--ozaki 6", mmalab.ozaki, {"moduli": 6}),
        ("--ozaki 5 --scaling accurate", mmalab.ozaki, {"moduli": 5, "scaling": "accurate"}),
        ("--words 2 --in tf32", mmalab.multiword, {"words": 2, "inputs": "tf32"}),
        (
            "--words 3 --word-sum separate --word-format e5m2 --round rz",
            mmalab.multiword,
            {"words": 3, "word_sum": "separate", "word_format": "e5m2", "input_rounding": "rz"},
        ),
    ],
)
def test_the_command_writes_what_python_gives(gemm, tmp_path, dtype, options, function, keywords):
    a, b = np.random.default_rng(1).standard_normal((2, 4, 50)).astype(dtype)
    gemm(a, b, f"--arch a100 --transpose-b -o d.npy {options}")
    expected = np.asarray(function(a, b.T, arch="a100", **keywords), dtype)
    np.testing.assert_array_equal(np.load(tmp_path / "d.npy"), expected, strict=True)


def test_the_command_reports_a_failed_recovery(gemm):
    a = np.full((1, 1024), 0.25)
    assert float(gemm(a, a.T, "--arch h100 --ozaki 14 -o -").stdout) == 64
    failed = gemm(a, a.T, "--arch h100 --ozaki 14 --scaling original-fast -o -", status=1)
    assert failed.stdout.startswith("-7.5622")
    assert "CRT recovery failed for 1 of 1 elements" in failed.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--words 0 -o d.npy", "--words"),
        ("--ozaki 21 -o d.npy", "--ozaki"),
        ("--words 2 --ozaki 14 -o d.npy", "excludes"),
        ("--words 2 --explain 0,0", "excludes"),
        ("--scaling accurate -o d.npy", "requires --ozaki"),
        ("--words 2 --word-format fp17 -o d.npy", "--word-format"),
        ("--ozaki 14 --in fp16 -o d.npy", "needs a unit for int8"),
    ],
)
def test_the_command_refuses_bad_options_and_writes_nothing(gemm, tmp_path, options, message):
    assert message in gemm(np.eye(2), np.eye(2), f"--arch h100 {options}", status=2).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.npy", "b.npy"]
