"""`mmalab gemm`, against `mmalab eval` and against NumPy where the sums are exact."""

import resource
import signal
import subprocess
import time

import ml_dtypes
import numpy as np
import pytest
from arrays import normal, small_integers


@pytest.fixture
def gemm(run, tmp_path):
    """Arrays among the arguments become files. It returns D and the notes."""

    def gemm(*arguments, status=0):
        words = list(arguments)
        for i, word in enumerate(words):
            if isinstance(word, np.ndarray):
                np.save(tmp_path / f"{i}.npy", word)
                words[i] = f"{i}.npy"
        notes = run("gemm", *words, "-o", "D.npy", cwd=tmp_path, status=status).stderr
        return (None if status else np.load(tmp_path / "D.npy")), notes

    return gemm


@pytest.mark.parametrize("arch", ["v100", "h100", "mi250", "mi300x"])
def test_each_element_is_what_the_systemc_model_gives(run, gemm, arch):
    a, b, c = normal(3, 37), normal(37, 2), normal(3, 2, dtype="f4")
    d, _ = gemm(a, b, c, "--arch", arch)
    assert (d.dtype, d.shape) == (np.float32, (3, 2))
    vectors = f"@ arch={arch} a=fp16 b=fp16 acc=fp32\n"
    for i, j in np.ndindex(3, 2):
        fields = a[i].view("u2"), b[:, j].view("u2"), c.view("u4")[i, [j]], d.view("u4")[i, [j]]
        vectors += " | ".join(" ".join(f"{code:x}" for code in codes) for codes in fields) + "\n"
    run("replay", "-", stdin=vectors)


def test_batches_transposes_alpha_and_beta(gemm):
    a, b, c = small_integers(2, 3, 9), small_integers(9, 4), small_integers(4)
    flags = "--transpose-a", "--transpose-b", "--alpha", "0.5", "--beta=-3"
    d, _ = gemm(a.swapaxes(1, 2), b.T, c, "--arch", "a100", *flags)
    np.testing.assert_array_equal(d, 0.5 * (a @ b) - 3 * c)


def test_the_result_has_the_type_of_its_format(gemm):
    a, b = small_integers(2, 40), small_integers(40, 3)
    exact = a.astype("f4") @ b.astype("f4")
    narrow = exact.astype(ml_dtypes.bfloat16)
    for options, expected in [
        (("--acc", "fp16"), exact.astype("f2")),
        (("--in", "fp64"), exact.astype("f8")),
        (("--in", "int8"), exact.astype("i4")),
        (("--out", "bf16"), narrow.astype("f4")),
        (("--out", "bf16", "--codes"), narrow.view("u2")),
    ]:
        np.testing.assert_array_equal(
            gemm(a, b, "--arch", "h100", *options)[0], expected, strict=True
        )


def test_conversion_is_reported_and_can_be_refused(gemm):
    a, one = np.array([[1], [1 + 2.0**-11], [1e-9], [7e4], [2.0**-20]]), np.ones((1, 1), "f2")
    d, notes = gemm(a, one, "--arch", "h100", "--in", "fp16")
    assert list(d[:, 0]) == [1, 1, 0, np.inf, 2.0**-20]
    assert "(rne): of 5 values, 1 rounded, 1 flushed to zero, 1 overflowed; 1 subnormal" in notes
    d, _ = gemm(
        a,
        one,
        "--arch",
        "h100",
        "--in",
        "fp16",
        "--round",
        "rna",
        "--flush",
        "--overflow",
        "sat-finite",
    )
    assert list(d[:, 0]) == [1, 1 + 2.0**-10, 0, 65504, 0]
    _, notes = gemm(a, one, "--arch", "h100", "--in", "fp16", "--round", "exact", status=2)
    assert "0.npy[1, 0] = 1.00048828125: it is not a value of fp16" in notes
    _, notes = gemm(a[4:].astype("f2"), one, "--arch", "mi250")
    assert "1 subnormal, which this unit flushes to zero" in notes


def test_fp32_is_cut_by_a_tf32_unit_unless_it_is_rounded_first(gemm):
    a, one = np.array([[1 + 2.0**-11]], "f4"), np.ones((1, 1), "f4")
    d, notes = gemm(a, one, "--arch", "a100")
    assert d == 1
    assert "fp32 as tf32: of 1 values, 1 cut by the unit" in notes
    assert gemm(a, one, "--arch", "a100", "--round", "rna")[0] == 1 + 2.0**-10


def test_packed_fp4_weights_with_their_scales(gemm):
    rng = np.random.default_rng(1)
    codes = [rng.integers(0, 16, (lines, 64), "u1") for lines in (2, 3)]
    scales = [2.0 ** rng.integers(-2, 2, (lines, 4)) for lines in (2, 3)]
    a, b = (
        x.view(ml_dtypes.float4_e2m1fn).astype("f8") * s.repeat(16, 1)
        for x, s in zip(codes, scales, strict=True)
    )
    options = (
        *(x[:, ::2] | x[:, 1::2] << 4 for x in codes),
        *("--arch", "b200", "--in", "e2m1", "--scale", "ue4m3/16", "--transpose-b"),
        *("--scale-a", scales[0], "--scale-b", scales[1], "--factor-b", "0.25"),
    )
    np.testing.assert_array_equal(gemm(*options, "--packed")[0], a @ b.T / 4)
    assert "are two codes packed in each byte?" in gemm(*options, status=2)[1]


def test_quantisation_is_reported(gemm):
    a, b = normal(4, 64), normal(64, 4)
    d, notes = gemm(a, b, "--arch", "b200", "--in", "e4m3", "--scale", "ue8m0/32")
    assert notes.count("fp16 to e4m3 x ue8m0/32 (MX quantisation, rne): of 256 values") == 2
    assert np.linalg.norm(d - a @ b) < 0.08 * np.linalg.norm(d)


def test_explain_shows_the_schedule_and_one_chain(run, gemm, tmp_path):
    options = "--arch", "h100", "--promote", "32", "--out", "bf16"
    d, _ = gemm(normal(2, 3, 96), normal(96, 4), *options, "--codes")
    command = "gemm", "0.npy", "1.npy", *options, "--explain"
    text = run(*command, "1,2,3", "--chain", "2", cwd=tmp_path).stdout
    assert text.startswith(f"D[1, 2, 3] = 0x{d[1, 2, 3]:04x} (")
    assert "k = 64..95 on the unit" in text
    assert "Chain 2 of 3" in text
    assert "has no element [2, 3]" in run(*command, "2,3", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "give --arch"),
        (("--arch", "h100", "--transpose-b"), "0.npy is 2 x 3 and 1.npy transposed is 4 x 3"),
        (("--arch", "h100", "--alpha", "0,5"), "decimal point"),
        (("--arch", "h100", "--promote", "32", "--schedule", "promote=64"), "given twice"),
        (("--arch", "h100", "--round", "up"), "--round: 'up' is not one of"),
        (("--arch", "h100", "--scale-a", "missing.npy"), "missing.npy: cannot open"),
        (("--arch", "h100", "--scale-a", "."), "cannot read: Is a directory"),
        (
            ("--arch", "b200", "--in", "e4m3", "--scale", "ue8m0/32", "--scale-a", np.ones((1, 2))),
            "laid out as 0.npy",
        ),
        (
            (
                "--arch",
                "b200",
                "--in",
                "e4m3",
                "--scale",
                "ue8m0/32",
                "--scale-a",
                np.full((2, 1), 3),
            ),
            "not a value of ue8m0",
        ),
    ],
)
def test_bad_usage_leaves_the_old_result(gemm, tmp_path, options, cause):
    (tmp_path / "D.npy").write_text("old")
    assert cause in gemm(normal(2, 3), normal(3, 4), *options, status=2)[1]
    assert (tmp_path / "D.npy").read_text() == "old"
    assert not list(tmp_path.glob(".*"))


def test_a_full_disk_leaves_nothing(run, tmp_path):
    np.save(tmp_path / "a.npy", normal(64, 1))

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    command = "gemm", "a.npy", "a.npy", "--transpose-b", "--arch", "h100", "-o", "D.npy"
    assert "cannot write" in run(*command, cwd=tmp_path, preexec_fn=limit, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.npy"]


def test_an_interrupt_leaves_nothing(run, tmp_path):
    command = [run.path, "gemm", "-", "b.npy", "--arch", "h100", "-o", "D.npy"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE) as child:
        while child.poll() is None and not list(tmp_path.iterdir()):
            time.sleep(0.01)
        child.terminate()
        assert child.wait() == -signal.SIGTERM
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("order", ["ascending", "descending", "tree"])
def test_a_lone_part_is_rounded_to_reduce_in_each_order(run, tmp_path, order):
    (tmp_path / "a.csv").write_text("257\n")
    (tmp_path / "b.csv").write_text("1\n")
    words = f"--arch mi250 --in fp32 --split-k 2 --reduce bf16 --split-order {order} -o -".split()
    assert run("gemm", "a.csv", "b.csv", *words, cwd=tmp_path).stdout == "256\n"
