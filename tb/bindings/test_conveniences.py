"""Dtypes and names of formats, DLPack, help(), and the warnings."""

import ctypes
import re

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mmalab

pytestmark = pytest.mark.filterwarnings("error")

A = np.arange(-6, 6, dtype="f4").reshape(3, 4)
E4M3 = ml_dtypes.float8_e4m3fn


def test_dtypes_select_formats():
    assert mmalab.unit("h100", ml_dtypes.bfloat16) == mmalab.unit("h100", "bf16")
    assert mmalab.unit("h100", np.dtype("f2"), np.float16) == mmalab.unit("h100", "fp16", "fp16")
    assert mmalab.unit("h100", (E4M3, "e5m2")) == mmalab.unit("h100", "e4m3,e5m2")
    assert mmalab.convert([0.3], E4M3).values == 0.3125
    assert mmalab.gemm(A, A.T, arch="h100", out=np.float16).dtype == np.float16


@pytest.mark.parametrize(
    ("name", "elements", "scale"),
    [
        ("nvfp4", "e2m1", "ue4m3/16"),
        ("MXFP4", "e2m1", "ue8m0/32"),
        ("mxfp6", "e2m3", "ue8m0/32"),
        ("mxfp8", "e4m3", "ue8m0/32"),
        ("mxfp8_e5m2", "e5m2", "ue8m0/32"),
    ],
)
def test_names_select_block_formats(name, elements, scale):
    assert mmalab.unit("b200", name) == mmalab.unit("b200", elements, scale=scale)
    result = mmalab.quantise(A, name)
    assert (result.elements.format.name, f"{result.scales.format}/{result.block}") == (
        elements,
        scale,
    )
    with pytest.raises(mmalab.Error, match="use quantise"):
        mmalab.convert(A, name)
    with pytest.raises(mmalab.Error, match=f"has the scale {scale}"):
        mmalab.unit("b200", name, scale="ue8m0/16")


def test_help_explains_every_keyword():
    assert mmalab.GemmOptions.__optional_keys__ <= set(re.findall(r"\w+", mmalab.gemm.__doc__))


class DlpackOnly:
    """NumPy exports the bits, and the type's code is then written into the DLTensor."""

    def __init__(self, array, type_code):
        self.bits, self.type_code = array.view(f"u{array.itemsize}"), type_code

    def __dlpack__(self, **_):
        capsule = self.bits.__dlpack__()
        prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_uint8.from_address(tensor + 20).value = self.type_code
        return capsule


@pytest.mark.parametrize(("dtype", "code"), [(ml_dtypes.bfloat16, 4), (E4M3, 10), (np.float16, 2)])
def test_dlpack_brings_types_that_numpy_lacks(dtype, code):
    a = A.astype(dtype)
    assert_array_equal(
        mmalab.gemm(DlpackOnly(a, code), DlpackOnly(a.T, code), arch="h100"), A @ A.T
    )
    with pytest.raises(mmalab.Error, match="DLPack's type 5"):
        mmalab.convert(DlpackOnly(A.astype("f8"), 5), "fp16")


@pytest.mark.parametrize(
    ("arch", "a", "b", "kinds"),
    [
        ("h100", np.float32, ml_dtypes.bfloat16, "a in fp32 and b in bf16"),
        ("a100", E4M3, E4M3, "a in e4m3 and b in e4m3"),
    ],
)
def test_a_unit_for_other_types_is_named(arch, a, b, kinds):
    for _ in range(2):
        with pytest.warns(mmalab.ConversionWarning, match=f"{kinds}, so this is {arch} .*fp16 ->"):
            mmalab.gemm(A.astype(a), A.T.astype(b), arch=arch, input_rounding="rne")
    mmalab.gemm(A.astype(a), A.T.astype(b), arch=arch, inputs="fp16")


def test_an_overflow_warns_unless_its_result_was_chosen():
    options = {"arch": "h100", "inputs": "fp16", "input_rounding": "rne"}
    with pytest.warns(mmalab.ConversionWarning, match="1 overflowed"):
        assert mmalab.dot([1e5], [1], **options) == np.inf
    assert mmalab.dot([1e5], [1], input_overflow="sat-finite", **options) == 65504


@pytest.mark.parametrize(
    ("options", "idle"),
    [
        ({"beta": 2}, "beta"),
        ({"input_seed": 1}, "seed"),
        ({"knobs": {"random_bits": 4}}, "random_bits"),
    ],
)
def test_an_idle_option_warns(options, idle):
    with pytest.warns(mmalab.IdleOptionWarning, match=f"{idle} .*has no effect"):
        mmalab.gemm(A, A.T, arch="h100", **options)


def test_a_design_file_is_read_again(tmp_path):
    design = tmp_path / "mine.toml"
    for acc, dtype in ("fp32", np.float32), ("fp16", np.float16):
        design.write_text(mmalab.unit("h100", "fp16", acc).toml())
        assert mmalab.gemm([1], [1], arch=design).dtype == dtype
