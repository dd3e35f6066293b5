"""Archives, shard indexes, slices, and safetensors as a result."""

import gzip
import io
import json
import zipfile

import ml_dtypes
import numpy as np
import pytest
import safetensors
import safetensors.numpy
import scipy.io

import mmalab

A = np.arange(24, dtype="f4").reshape(2, 3, 4)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(save):
    save("two.npz", a=A, b=np.asfortranarray(A[0]))
    save("one.npz", A)
    np.testing.assert_array_equal(mmalab.load("two.npz:b"), A[0])
    np.testing.assert_array_equal(mmalab.load("one.npz"), A)
    with pytest.raises(mmalab.Error, match="it holds 'a', 'b'; name one"):
        mmalab.load("two.npz")


@pytest.mark.parametrize("name", ["A.mtx.gz", "A.csv.gz", "A.npy.gz"])
def test_gzip(tmp_path, name):
    with gzip.open(name, "wb") as file:
        {"mtx": scipy.io.mmwrite, "csv": np.savetxt, "npy": np.save}[name[2:5]](file, A[1])
    np.testing.assert_array_equal(mmalab.load(name), A[1])
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-6])
    with pytest.raises(mmalab.Error, match="damaged or cut short"):
        mmalab.load(name)


@pytest.mark.parametrize("name", ["A.npz:A", "model.safetensors.index.json:A"])
def test_the_program_reads_containers(run, shared, name):
    command = "gemm", name, "I.npy", "--arch", "h100", "-o", "-"
    assert run(*command, cwd=shared("cases/containers")).stdout == "1,2\n3,4\n"


@pytest.mark.parametrize(
    ("text", "index"),
    [
        ("1", 1),
        ("-1, 1:", np.s_[-1, 1:]),
        (":,::2,-3:99", np.s_[:, ::2, -3:99]),
        ("1,2,3", (1, 2, 3)),
        ("2:1", np.s_[2:1]),
    ],
)
def test_a_slice_is_numpys(text, index):
    np.save("A.npy", np.asfortranarray(A))
    safetensors.numpy.save_file({"t": A, "t[0]": -A}, "m.safetensors")
    for path in "A.npy", "m.safetensors:t":
        np.testing.assert_array_equal(mmalab.load(f"{path}[{text}]"), A[index], strict=True)
    np.testing.assert_array_equal(mmalab.load("m.safetensors:t[0]"), -A)


def test_a_slice_of_a_large_file_outlives_it():
    large = np.arange(1 << 20, dtype="i4").reshape(4, -1)
    np.save("A.npy", large)
    part = mmalab.load("A.npy[2]")
    np.save("A.npy", A)
    np.testing.assert_array_equal(part, large[2])


@pytest.mark.parametrize(
    ("out", "dtype"), [("bf16", "BF16"), ("fp32", "F32"), ("e4m3", "F8_E4M3"), ("e3m2", "F32")]
)
def test_a_result_as_safetensors(run, tmp_path, out, dtype):
    np.save("A.npy", A / 8)
    command = "gemm", "A.npy", "A.npy[0]", "--transpose-b", "--arch", "h100", "--out", out, "-o"
    run(*command, "D.safetensors")
    run(*command, "D.npy")
    [(name, tensor)] = safetensors.deserialize((tmp_path / "D.safetensors").read_bytes())
    assert (name, tensor["dtype"], tensor["shape"]) == ("D", dtype, [2, 3, 3])
    types = {"BF16": ml_dtypes.bfloat16, "F32": "f4", "F8_E4M3": ml_dtypes.float8_e4m3fn}
    values = np.frombuffer(tensor["data"], types[dtype]).astype("f4")
    np.testing.assert_array_equal(values, np.load("D.npy").ravel())


def test_python_saves_any_layout():
    mmalab.save("T.safetensors", A.T)
    np.testing.assert_array_equal(safetensors.numpy.load_file("T.safetensors")["D"], A.T)


def archive_of(member, data=b"x"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(member, data)
    return buffer.getvalue()


def npy_bytes():
    buffer = io.BytesIO()
    np.save(buffer, A)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("path", "data", "cause"),
    [
        ("m.pt", archive_of("m/data.pkl"), "a PyTorch file; convert it with"),
        ("m.pt:w", archive_of("m/data.pkl"), "a PyTorch file; convert it with"),
        ("old.pt:w", b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19", "a PyTorch file"),
        ("m.mat:A", b"MATLAB 5.0 MAT-file", "a MATLAB file; convert it with"),
        ("m.gguf:w", b"GGUF\3\0\0\0", "a GGUF file"),
        ("m.xlsx", archive_of("xl/workbook.xml"), "without .npy files"),
        ("m.npz:A", archive_of("A.npy", npy_bytes())[:-30], "damaged or cut short"),
        ("m.npz:A", archive_of("A.npy", npy_bytes()).replace(b"\x80?", b"\x81?"), "CRC"),
        ("m.gz", gzip.compress(gzip.compress(b"1")), "another packed file"),
        ("m.npy:A", npy_bytes(), "leave out ':A'"),
        ("m.npy[2]", npy_bytes(), "axis 0 has 2 elements, and no index 2"),
        ("m.npy[::-1]", npy_bytes(), "positive :STEP"),
        ("m.npy[0,0,0,0]", npy_bytes(), "only 2 x 3 x 4"),
        ("config.json:A", b'{"layers": 3}', "not a shard index"),
        ("i.json:A", b'{"weight_map": {\n"A": "a",}}', "not valid JSON: .*line 2"),
        ("i.json:A", json.dumps({"weight_map": {"A": "gone"}}).encode(), "gone: cannot open"),
        ("i.json:A", json.dumps({"weight_map": {"A": "../a"}}).encode(), "own folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(tmp_path, path, data, cause):
    (tmp_path / path.split(":")[0].split("[")[0]).write_bytes(data)
    with pytest.raises(mmalab.Error, match=cause):
        mmalab.load(path)
