"""Matrix files from the tools that write them, and as people save and damage them."""

import io
import json
import struct
import subprocess

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
import scipy.io
import scipy.sparse

M = np.array([[1.5, -2, 0.25], [4, 0.5, -6.75]])


@pytest.fixture
def read(run, tmp_path):
    """The file's values as the program sees them, through a product with the identity."""

    def read(name, content=None, *options, columns=3, status=0):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        np.save(tmp_path / "eye.npy", np.eye(columns))
        options = options or ("--in", "fp64")
        result = run(
            "gemm",
            name,
            "eye.npy",
            "--arch",
            "h100",
            *options,
            "-o",
            "-",
            cwd=tmp_path,
            status=status,
        )
        if status:
            assert result.stdout == ""
            return result.stderr
        return np.loadtxt(io.StringIO(result.stdout), delimiter=",", ndmin=2)

    return read


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def npy_with_header(header, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def tensors(header, data=b""):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


@pytest.mark.parametrize(
    "dtype", ["<f2", ">f2", "<f4", ">f4", "<f8", ">f8", "i1", ">i2", "<i4", ">i8"]
)
@pytest.mark.parametrize("order", "CF")
def test_npy_in_any_order_and_byte_order(read, dtype, order):
    np.testing.assert_array_equal(read("a.npy", npy(np.array(4 * M, dtype, order=order))), 4 * M)


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_later_npy_versions(read, version):
    np.testing.assert_array_equal(read("a.bin", npy(M, version)), M)


@pytest.mark.parametrize(
    ("dtype", "name"),
    [
        (ml_dtypes.bfloat16, "bf16"),
        (ml_dtypes.float8_e4m3fn, "e4m3"),
        (ml_dtypes.float8_e5m2, "e5m2"),
    ],
)
def test_narrow_types_as_codes_and_as_tensors(read, tmp_path, dtype, name):
    narrow = M.astype(dtype)
    values = narrow.astype("f8")
    np.save(tmp_path / "a.npy", narrow)
    np.testing.assert_array_equal(read("a.npy", None, "--in", name), values)
    codes = narrow.view(f"u{narrow.itemsize}")
    np.testing.assert_array_equal(read("a.npy", npy(codes.astype(">u4")), "--in", name), values)
    text = "\n".join(",".join(map(hex, row)) for row in codes)
    np.testing.assert_array_equal(read("a.csv", text, "--in", name), values)
    safetensors.numpy.save_file({"w": narrow}, tmp_path / "a.safetensors")
    np.testing.assert_array_equal(read("a.safetensors"), values)


def test_one_tensor_of_many(read, tmp_path):
    both = {"layer.0:w": M, "other": 2 * M.astype("f2")}
    safetensors.numpy.save_file(both, tmp_path / "m.safetensors", {"format": "pt"})
    np.testing.assert_array_equal(read("m.safetensors:layer.0:w"), M)
    np.testing.assert_array_equal(read("m.safetensors:other"), 2 * M)
    assert "holds 'layer.0:w', 'other'; name one" in read("m.safetensors", status=2)
    assert "no tensor 'x'" in read("m.safetensors:x", status=2)


def test_fp4_tensors_hold_the_low_half_first(read):
    content = tensors({"w": {"dtype": "F4", "shape": [1, 4], "data_offsets": [0, 2]}}, b"\x21\xf4")
    np.testing.assert_array_equal(read("a.safetensors", content, columns=4), [[0.5, 1, 2, -6]])


CLEAN = "1.5,-2,0.25\n4,0.5,-6.75\n"
SAME_AS_CLEAN = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr, no last end": CLEAN.strip().replace("\n", "\r"),
    "utf-8 mark": "\ufeff" + CLEAN,
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas in quotes": '"1,5",-2,"0,25"\n4,"0,5","-6,75"\n',
    "decimal commas and blanks": "1,5  -2 0,25\n 4 0,5\t-6,75",
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "title and header": "Größe der Matrix\n\nx,y,z\n".encode("cp1252") + CLEAN.encode(),
    "title with a number": "Run 7\n" + CLEAN,
    "comments and empty rows": "# a\n,,\n1.5,-2,0.25\n\n% b\n4,0.5,-6.75\n,,\n",
    "padding": " 1.5 , -2 ,\t0.25,\n4,\u00a00.5,-6.75,,\n",
    "empty first column": ",1.5,-2,0.25\n,4,0.5,-6.75\n",
    "spellings": "+15E-1,\u22122.,.25\n0x1p2,5.0D-01,-6.75e0\n",
    "pandas": ",0,1,2\n0,1.5,-2,0.25\n1,4,0.5,-6.75\n",
    "pandas with names": ",0,1,2\nx,1.5,-2,0.25\ny,4,0.5,-6.75\n",
    "R csv": '"","V1","V2","V3"\n"1",1.5,-2,0.25\n"2",4,0.5,-6.75\n',
    "R table": '"V1" "V2" "V3"\n"1" 1.5 -2 0.25\n"2" 4 0.5 -6.75\n',
    "row names": "name,x,y,z\nfirst,1.5,-2,0.25\nsecond,4,0.5,-6.75\n",
}


@pytest.mark.parametrize("variant", SAME_AS_CLEAN)
def test_csv_as_people_save_it(read, variant):
    np.testing.assert_array_equal(read("a.csv", SAME_AS_CLEAN[variant]), M)


def test_a_first_row_that_counts_is_data_among_integers(read):
    np.testing.assert_array_equal(read("a.csv", "0,1,2\n3,4,5\n"), np.arange(6).reshape(2, 3))


def test_special_values_in_any_letter_case(read):
    values = read("a.csv", "NaN\n-Inf\nINFINITY\n5e-324\n", columns=1)
    np.testing.assert_array_equal(values[:, 0], [np.nan, -np.inf, np.inf, 5e-324])


SQUARE = np.array([[1.5, 0, 2], [0, 0, -3], [2, -3, 1e-3]])


@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.coo_array])
@pytest.mark.parametrize(
    ("matrix", "symmetry"),
    [
        (M, "general"),
        ((4 * M).astype(int), "general"),
        (SQUARE, "symmetric"),
        (np.tril(SQUARE, -1) - np.triu(SQUARE, 1), "skew-symmetric"),
    ],
)
def test_matrix_market_from_scipy(read, tmp_path, layout, matrix, symmetry):
    scipy.io.mmwrite(tmp_path / "a.mtx", layout(matrix), symmetry=symmetry)
    np.testing.assert_array_equal(read("a.mtx"), matrix)


def test_a_pattern_under_another_name_and_encoding(read):
    text = "\r\n%%matrixmarket MATRIX Coordinate Pattern General\r\n%\r\n\r\n1 3 2\r\n1\t1\r\n 1 3"
    np.testing.assert_array_equal(read("a.txt", text.encode("utf-16")), [[1, 0, 1]])


@pytest.mark.parametrize("content", [npy(M), CLEAN.encode(), safetensors.numpy.save({"w": M})])
def test_any_kind_comes_through_a_pipe(run, tmp_path, content):
    np.save(tmp_path / "eye.npy", np.eye(3))
    command = [run.path, "gemm", "-", tmp_path / "eye.npy", "--arch", "h100", "-o", "-"]
    assert subprocess.check_output(command, input=content).decode() == CLEAN


def header(shape, descr="<f8"):
    return npy_with_header(f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}")


def tensor(**changes):
    return tensors(
        {"w": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4], **changes}}, bytes(4)
    )


SPARSE = "%%MatrixMarket matrix coordinate real general\n"
BAD = [
    ("a.npy", b"", "the file is empty"),
    ("a.npy", npy(M)[:-1], "cut short"),
    ("a.npy", npy(M)[:30], "ends inside its header"),
    ("a.npy", npy(M) * 2, "bytes follow the array"),
    ("a.npy", header((10**6, 10**6)), "beyond the limit"),
    ("a.npy", header((2**32, 2**32, 0)), "beyond the limit"),
    ("a.npy", header((65536, 65536)), "promises 34359738368 bytes of data, and 0 are there"),
    ("a.npy", header((-1, 3)), "expected a length"),
    ("a.npy", npy(M.astype(complex)), "(complex)"),
    ("a.npy", header((1,), "|O"), "(Python objects)"),
    ("a.npy", npy(np.zeros(2, "f4,f4")), "structured"),
    ("a.npy", CLEAN, "does not start as a .npy file does"),
    ("a.npz", b"PK\3\4" + bytes(30), "zip archive"),
    ("a.safetensors", tensor(shape=[10**6, 10**6]), "beyond the limit"),
    ("a.safetensors", tensor(shape=[2]), "do not span the 8 bytes"),
    ("a.safetensors", tensor(data_offsets=[2**64 - 5, 2**64 - 1]), "cut short"),
    ("a.safetensors", tensor(shape=[-1]), "whole numbers"),
    ("a.safetensors", tensor(dtype="C64"), "dtype: 'C64' is not one of"),
    ("a.safetensors", tensors({"w": 3}), "no dtype"),
    ("a.safetensors", struct.pack("<Q", 10**12) + b"{}", "too long"),
    ("a.safetensors", struct.pack("<Q", 10**5) + b"{" * 10**5, "nested too deeply"),
    ("a.csv", "x,y\n", "no numbers"),
    ("a.csv", "1,2,3\n4,5\n", "a.csv:2: this row has 2 cells where the first has 3"),
    ("a.csv", ",2,3\n4,5,6\n", "a.csv:2: cell 1 is empty in the rows above"),
    ("a.csv", "1,,3\n4,5,6\n", "a.csv:1: cell 2 is empty"),
    ("a.csv", "1,2,x\n4,5,6\n", "a.csv:1: cell 3, 'x', is not a number"),
    ("a.csv", "l,2,3\n4,5,6\n", "line 1 starts with 'l'"),
    ("a.csv", "#N/A,2,3\n4,5,6\n", "'#N/A', is not a number"),
    ("a.csv", "1,2,3\nsum,5,6\n", "a.csv:2: cell 1, 'sum'"),
    ("a.csv", "1,2,1e999\n", "outside the range of fp64"),
    ("a.csv", "1;2,5;3.5\n", "different decimal marks"),
    ("a.csv", '"1,234",2,3\n', "decimal mark or separate thousands"),
    ("a.csv", "1.234;2;3\n", "decimal mark or separate thousands"),
    ("a.csv", "1,05\n2,5\n", "digits after a decimal comma"),
    ("a.csv", "0,1,2\n1.5,2.0,3.0\n", "may be column numbers"),
    ("a.csv", "0x3c00,1,2\n", "either values or 0x codes"),
    ("a.mtx", CLEAN, "a.mtx:1: expected the banner"),
    ("a.mtx", SPARSE.replace("real", "complex"), "'complex' is not one of"),
    ("a.mtx", SPARSE + "1000000 1000000 0\n", "a.mtx:2: an array of 1000000 x 1000000 is beyond"),
    ("a.mtx", SPARSE + "2 3 1000000000000\n1 1 5\n", "it has 1 of 1000000000000 entries"),
    ("a.mtx", SPARSE + "2 3 1\n1 1 5\n1 2 5\n", "a.mtx:4: more than the 1 entries"),
    ("a.mtx", SPARSE + "2 3 1\n0 1 5\n", "count from 1"),
    ("a.mtx", SPARSE + "2 3 1\n1 1 5,5\n", "has a comma"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BAD, ids=[case[2] for case in BAD])
def test_a_bad_file_is_refused_with_its_cause(read, name, content, cause):
    message = read(name, content, status=2)
    assert message.startswith(f"mmalab: {name}")
    assert cause in message
