"""verify(), explain() and load()."""

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

import mmalab

A = np.random.default_rng(1).standard_normal((2, 6, 64)).astype("f2")
B = np.random.default_rng(2).standard_normal((64, 5)).astype("f2")


def test_verify_lists_the_differences():
    d = mmalab.gemm(A, B, arch="h100")
    assert mmalab.verify(A, B, claimed=d, arch="h100")
    assert mmalab.verify(A, B, claimed=d, arch=mmalab.unit("b200"), sample=7).best.checked == 7
    expected = d[1, 2, 3]
    d.view("u4")[1, 2, 3] += 3
    result = mmalab.verify(A, B, claimed=d, arch="h100")
    assert not result
    (difference,) = result.differences
    assert (difference.element, difference.expected, difference.ulps) == ((1, 2, 3), expected, 3)


def test_a_match_of_the_search_computes_the_claim():
    d = mmalab.gemm(A, B, arch="mi250", split_k=2)
    best = mmalab.verify(A, B, claimed=d).matches[0]
    assert best.units == [mmalab.unit("mi250")]
    np.testing.assert_array_equal(mmalab.gemm(A, B, arch=best.units[0], schedule=best.schedule), d)
    assert not mmalab.verify(A, B, claimed=d, arch="h100", search=True)


def test_explain_has_the_text_of_the_command(run):
    text = mmalab.explain([1, 2**-12], [1, 2**-12], 0.5, arch="v100")
    command = run("explain", "--arch", "v100", "--a", "1,2^-12", "--b", "1,2^-12", "--c", "0.5")
    assert text.endswith(command.stdout)
    code = mmalab.gemm(A, B, arch="a100", promote=32, codes=True)[1, 0, 4]
    text = mmalab.explain(A, B, arch="a100", promote=32, element=(1, 0, 4))
    assert text.startswith(f"D[1, 0, 4] = 0x{code:08x}")
    with pytest.raises(mmalab.Error, match="has no element"):
        mmalab.explain(A, B, arch="a100")


def test_load_keeps_a_format_that_numpy_lacks(tmp_path):
    narrow = B.astype(ml_dtypes.bfloat16)
    safetensors.numpy.save_file({"narrow": narrow, "b": B}, tmp_path / "w.safetensors")
    np.testing.assert_array_equal(mmalab.load(tmp_path / "w.safetensors:b"), B, strict=True)
    loaded = mmalab.load(tmp_path / "w.safetensors:narrow")
    assert loaded.format == mmalab.Format("bf16")
    np.testing.assert_array_equal(loaded, narrow.astype("f4"))
