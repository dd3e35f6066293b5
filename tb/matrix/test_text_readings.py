"""Text matrices that have two readings, or rows that could vanish."""

import warnings

import ml_dtypes
import numpy as np
import pytest
import scipy.io

import mmalab


@pytest.fixture
def load(tmp_path, monkeypatch):
    """The values of a.txt, and the reader's notes."""
    monkeypatch.chdir(tmp_path)

    def load(text, suffix=""):
        (tmp_path / "a.txt").write_text(text)
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always")
            values = mmalab.load("a.txt" + suffix)
        return values.tolist(), "\n".join(str(note.message) for note in notes)

    return load


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("2;3\n#WERT!;1\n4;5\n", "a.txt:2: cell 1, '#WERT!'"),
        ("#SPILL!,1\n4,5\n", "a.txt:1: cell 1, '#SPILL!'"),
        ("2\n#ДЕЛ/0!\n", "a.txt:2: cell 1"),
        ("2,3\n####,1\n4,5\n", "line 2 starts with '####'"),
        ("2;3\n4;5\n#NV;1\n", "line 3 starts with '#NV'"),
        ("2\n#NV\n3\n", "line 2 starts with '#NV'"),
    ],
)
def test_a_spreadsheets_error_is_no_comment(load, text, place):
    with pytest.raises(mmalab.Error, match=place):
        load(text)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("1.5,2\n,\n2.5,3\n", 2),
        ('1.5\n""\n2.5\n', 2),
        ("1.5\n\n2.5\n\n", 2),
        (",\n1.5,2\n2.5,3\n", 1),
        ("1.5,2\n2.5,3\n#7,8\n", 3),
        ("1.5\t2\n\t\n2.5\t3\n", 2),
    ],
)
def test_a_skipped_line_that_could_be_a_row_is_named(load, text, line):
    values, notes = load(text)
    assert [row[0] for row in values] == [1.5, 2.5]
    assert f"skipped line {line}," in notes


def test_plain_comments_need_no_note(load):
    assert load("####\n# x,y\n1.5,2\n\n#TODO\n% a b\n2.5,3\n") == ([[1.5, 2], [2.5, 3]], "")


@pytest.mark.parametrize(
    ("text", "usual", "choice", "chosen"),
    [
        ("0,1\n5,-7\n", [[0, 1], [5, -7]], "header", [[5, -7]]),
        ("0\n1.5\n2.5\n", [[0], [1.5], [2.5]], "header", [[1.5], [2.5]]),
        ("A title\n0,1\n0.5,0\n", [[0, 1], [0.5, 0]], "header", [[0.5, 0]]),
        ("V1 V2\n1 1.5 2\n2 3 4\n", [[1, 1.5, 2], [2, 3, 4]], "index", [[1.5, 2], [3, 4]]),
        ("0,5\n1,6\n2,7\n", [[0, 5], [1, 6], [2, 7]], "index", [[5], [6], [7]]),
        ("id,x\n7,1.5\n9,2\n", [[1.5], [2]], "no-index", [[7, 1.5], [9, 2]]),
    ],
)
def test_a_note_names_the_option_for_the_other_reading(load, text, usual, choice, chosen):
    values, notes = load(text)
    assert values == usual
    assert f"write a.txt:{choice}" in notes
    values, notes = load(text, f":{choice}")
    assert values == chosen
    assert "write" not in notes


@pytest.mark.parametrize(
    ("text", "suffix", "values"),
    [
        ("0,1\n1.5,2.5\n", ":no-header", [[0, 1], [1.5, 2.5]]),
        ("x,y\n1.5,2.5\n", ":header", [[1.5, 2.5]]),
        ("V1 V2\n1 1.5 2\n", ":header,index", [[1.5, 2]]),
        ("n,10,20\na,1,2\nb,3,4\n", ":header", [[1, 2], [3, 4]]),
        ("day,x\n2024-01-31,1\n2024-02-01,2\n", ":index[1:]", [[2]]),
    ],
)
def test_a_reading_may_be_chosen(load, text, suffix, values):
    assert load(text, suffix)[0] == values


@pytest.mark.parametrize(
    ("text", "suffix", "cause"),
    [
        ("1,2\n", ":heder", "hex, header, no-header, index or no-index"),
        ("1,2\n", ":header,no-header", "chosen twice"),
        (",0,1\n0,1.5,2\n1,,\n", "", "a.txt:3: cell 2 is empty"),
        ("1\n2\n", ":index", "a label and no number"),
        ("[[1, 2]]", ":header", "only a table"),
        ("3c00\n4200\n", "", "write a.txt:hex"),
        ("3c00\nxxxx\n", ":hex", "a.txt:2: 'xxxx' is not a hex word"),
        ("3c00\n@10\n4200\n", ":hex", "not the next address"),
        ("3c 3c\n42\n", ":hex", "1 words where the first has 2"),
        ("# a\n%%MatrixMarket matrix coordinate real general\n1 1 1\n", "", "expected the banner"),
    ],
)
def test_a_reading_that_does_not_fit_is_refused(load, text, suffix, cause):
    with pytest.raises(mmalab.Error, match=cause):
        load(text, suffix)


@pytest.mark.parametrize(
    "text",
    [
        "In [3]: x[0]\nOut[3]: \narray([[1., 2.],\n       [3., 4.]])\n\nIn [4]: \n",
        "D = [[1 2]\n [3 4]]\ndone\n",
        "times [[5, 6], [7, 8]]\n1,2\n3,4\n",
        "# [[5 6]\n#  [7 8]]\n1,2\n3,4\n",
    ],
)
def test_the_matrix_is_told_from_the_brackets_around_it(load, text):
    assert load(text)[0] == [[1, 2], [3, 4]]


def test_a_printout_of_unsigned_integers_is_no_raw_codes(load):
    values, notes = load("array([15360], dtype=uint16)")
    assert values == [15360] and "for raw codes" in notes


def test_bare_hex(run, tmp_path):
    (tmp_path / "a.mem").write_text("// 0x00000000\n@0\n4000\n42_00 // 3\n/* a\nb */ 4400\n4600\n")
    (tmp_path / "b.mem").write_text("3800\n3800\n4000\n4000\n")
    options = "--transpose-a", "--arch", "a100", "--in", "fp16", "-o", "-"
    assert run("gemm", "a.mem:hex", "b.mem:hex", *options, cwd=tmp_path).stdout == "22.5\n"
    assert "write b.mem:hex" in run("gemm", "b.mem", "b.mem", *options, cwd=tmp_path).stderr


def test_what_is_too_small_for_fp64_is_zero(load):
    values = load("1e-400,-1e-99999,0x1p-2000,3e-324\n")[0][0]
    assert [value.hex() for value in values] == [x.hex() for x in (0.0, -0.0, 0.0, 5e-324)]


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
def test_repeated_entries_add_up_as_in_scipy(load, symmetry):
    entries = "2 2 4\n2 1 0.5\n1 2 4\n2 1 16\n" + ("2 1 1" if "skew" in symmetry else "1 1 3")
    values, notes = load(f"%%MatrixMarket matrix coordinate real {symmetry}\n{entries}\n")
    assert values == scipy.io.mmread("a.txt").toarray().tolist()
    assert "were added" in notes


@pytest.mark.parametrize(
    "text",
    [
        "%%MatrixMarket vector array real general\n3\n5\n0\n7\n",
        "% a note\n%%MatrixMarket vector coordinate real\n3 2\n3 7\n1 5\n",
    ],
)
def test_a_matrix_market_vector(load, text):
    assert load(text) == ([5, 0, 7], "")


def test_numpy_names_e5m2_and_no_other_narrow_type(run, tmp_path):
    np.save(tmp_path / "one.npy", np.ones((1, 1), "i1"))

    def product(dtype, name):
        np.save(tmp_path / "a.npy", np.full((1, 1), -2, dtype))
        words = "a.npy", "one.npy", "--arch", "h100", "--in", name, "-o", "-"
        return run("gemm", *words, cwd=tmp_path)

    assert float(product(ml_dtypes.float8_e5m2, "e4m3").stdout) == -2
    assert "may have 4 bits" in product(ml_dtypes.int4, "int8").stderr
