"""A sparse product is the dense unit on the stored products."""

import numpy as np
import pytest

import mmalab


def pruned(rng, rows, depth, slots, width):
    """A matrix of fp4's values, and the k of those that it stores."""
    groups = -(-depth // (slots * width))
    kept = np.sort(rng.random((rows, groups, slots)).argsort()[..., : slots // 2])
    first = (np.arange(groups)[:, None] * slots + kept) * width
    places = (first[..., None] + np.arange(width)).reshape(rows, -1)
    a = np.zeros((rows, groups * slots * width), "f4")
    np.put_along_axis(a, places, rng.choice([-6, -1.5, 0.5, 1, 3, 4], places.shape), 1)
    return a, places


@pytest.mark.parametrize(
    ("slots", "width", "options"),
    [
        (4, 1, {"arch": "a100", "inputs": "fp16"}),
        (4, 1, {"arch": "a100", "inputs": "bf16", "kernel": "cutlass2-sliced", "split_k": 2}),
        (2, 1, {"arch": "a100", "inputs": "tf32"}),
        (4, 1, {"arch": "rdna4", "inputs": "fp16"}),
        (4, 2, {"arch": "b200", "inputs": "e2m1", "scale": "ue4m3/16"}),
    ],
)
def test_it_is_the_dense_unit_on_gathered_operands(slots, width, options):
    rng = np.random.default_rng(5)
    a, places = pruned(rng, 6, 288, slots, width)
    b = mmalab.convert(rng.standard_normal((288, 40)), options["inputs"]).values
    scales = {}
    if "scale" in options:
        a, b = (mmalab.convert(x, "e2m1") for x in (a, b))
        scales = {
            "scale_a": rng.integers(9, 99, (6, 9), "u1"),
            "scale_b": rng.integers(9, 99, (9, 40), "u1"),
        }
    d = mmalab.gemm(a, b, sparse=True, **options, **scales)
    for row, ks in enumerate(places):
        own = scales and scales | {"scale_a": scales["scale_a"][row]}
        stored = np.asarray(a)[row, ks], np.asarray(b)[ks]
        np.testing.assert_array_equal(d[row], mmalab.gemm(*stored, **options, **own))
    assert mmalab.verify(a, b, claimed=d, sample=50, seed=1, sparse=True, **options, **scales)
    assert f"({d[5, 39].item()!r})" in mmalab.explain(
        a, b, element=(5, 39), sparse=True, **options, **scales
    )


def test_only_the_stored_places_of_b_are_read():
    a = np.array([0, 0, 0, 2, 0, 0, 3], "f2")  # it stores k = 0, 3, 4 and 6
    for k in range(7):
        b = np.ones(7, "f2")
        b[k] = np.nan
        assert np.isnan(mmalab.gemm(a, b, arch="a100", sparse=True)) == (k in (0, 3, 4, 6))


def test_a_group_with_too_many_values_is_refused():
    a = np.zeros((3, 12), "f2")
    a[2, 8:11] = 1
    with pytest.raises(mmalab.Error, match="in row 2, more than 2 of the 4 values from k = 8"):
        mmalab.gemm(a, a.T, arch="a100", sparse=True)


def test_a_spelling_selects_it_and_the_search_keeps_to_it(run, tmp_path):
    rng = np.random.default_rng(6)
    np.save(tmp_path / "A.npy", (pruned(rng, 8, 64, 4, 1)[0] * rng.random(64)).astype("f2"))
    np.save(tmp_path / "B.npy", rng.standard_normal((64, 8)).astype("f2"))
    spelling = "mma.sp.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32"
    run(
        "gemm", "A.npy", "B.npy", "--arch", "a100", "--instr", spelling, "-o", "D.npy", cwd=tmp_path
    )
    command = "verify", "A.npy", "B.npy", "--claimed", "D.npy"
    run(*command, "--arch", "a100", status=1, cwd=tmp_path)
    again = run(*command, "--sparse", cwd=tmp_path).stdout.splitlines()[-1]
    run(*again.split()[1:], cwd=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "again.npy"), np.load(tmp_path / "D.npy"))


@pytest.mark.parametrize(("case", "scale"), [(0, "ue8m0/32"), (1, "ue8m0/64")])
def test_the_published_products_of_cusparselt(run, shared, tmp_path, case, scale):
    folder = shared("kernel-results/cusparselt")
    command = f"gemm {case}_A.npy {case}_B.npy --arch rtx5090 --in e4m3 --scale {scale} --out bf16"
    scales = "--scale-a", f"{case}_scale_a.npy", "--scale-b", f"{case}_scale_b.npy"
    run(*command.split(), *scales, "--sparse", "--codes", "-o", tmp_path / "D.npy", cwd=folder)
    np.testing.assert_array_equal(np.load(tmp_path / "D.npy"), np.load(folder / f"{case}_D.npy"))
