"""Vector files as people save them, and as they break."""

import json
import struct

import pytest

HEADER = "@ arch=h100 a=fp16 b=fp16 acc=fp32\n"
ROW = "3c00 4000 | 4200 4400 | 3f800000 | 41400000\n"
CLEAN = "# a comment\n" + HEADER + ROW + "bc00 | 3c00 | 00000000 | bf800000\n"

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "upper case": lambda text: text.upper().encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n\n")).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "0x": lambda text: text.replace("3c00", "0x3c00").replace("3f80", "0X3f80").encode(),
}


@pytest.mark.parametrize("variant", SAVED_AS)
def test_ordinary_variants_read_like_the_clean_file(run, tmp_path, variant):
    path = tmp_path / "x.vec"
    path.write_bytes(SAVED_AS[variant](CLEAN))
    assert run("eval", path).stdout == run("eval", stdin=CLEAN).stdout
    assert "2 of 2 vectors match" in run("replay", path).stdout


def test_a_line_end_split_between_two_reads_counts_once(run, tmp_path):
    path = tmp_path / "x.vec"
    path.write_bytes(b"#" * 65535 + b"\r\n" + HEADER.encode() + b"oops\r\n")
    assert f"{path}:3: " in run("replay", path, status=2).stderr


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (HEADER + ROW + "3c00 | 3c00\n", 3, "the row has 2 fields"),
        (HEADER + "3c00 3c00 | 3c00 | 0 | 0\n", 2, "a has 2 values and b has 1"),
        (HEADER + " | | 0 | 0\n", 2, "a and b have no values"),
        (HEADER + "3c00 | 3g00 | 0 | 0\n", 2, "b: '3g00' is not a bit pattern in hex"),
        (HEADER + "3c00 | 3c00 | -1 | 0\n", 2, "c: '-1' is not a bit pattern in hex"),
        (HEADER + "13c00 | 3c00 | 0 | 0\n", 2, "wider than the 16 bits of fp16"),
        (HEADER + "0 | 0 | 0 | 1" + "0" * 16 + "\n", 2, "wider than the 32 bits of fp32"),
        (HEADER + "0 | 0 | 0 0 | 0\n", 2, "c must be one value"),
        (HEADER + "3c00 | 3c00 | 0 |\n", 2, "the row has no d"),
        (ROW, 1, "comes before any header"),
        (HEADER.replace("h100", "h101") + ROW, 1, "unknown arch 'h101'"),
        (HEADER.replace("b=fp16", "b=fp61") + ROW, 1, "unknown format 'fp61'"),
        (HEADER.replace("h100", "h100 instr=tcgen05") + ROW, 1, "h100 has no unit with instr="),
        (HEADER.replace("arch=h100", "") + ROW, 1, "give --arch"),
        (HEADER.replace("arch", "ach") + ROW, 1, "unknown key 'ach'"),
        (HEADER.replace("acc=fp32", "") + ROW, 1, "the header has no acc"),
        (HEADER.replace("@", "@ a=bf16") + ROW, 1, "'a' is given twice"),
        (HEADER.replace("@", "@ version=3") + ROW, 1, "version '3' is not known"),
        (HEADER.replace("@", "@ set.n_fma=0") + ROW, 1, "'0' is not an integer from 1 to 128"),
        (HEADER.replace("@", "@ note.x=two words") + ROW, 1, "goes in double quotes"),
        ("@ arch=b200 a=e2m1 b=e2m1 acc=fp32 scale=ue8m0/32\n1|1|0|0|7f 7f|7f\n", 2, "needs 1 sc"),
        ("", 1, "the file has no vectors"),
        (HEADER, 1, "the file has no vectors"),
    ],
)
def test_a_fault_gets_one_message_with_file_and_line(run, tmp_path, text, line, cause):
    path = tmp_path / "x.vec"
    path.write_text(text)
    result = run("replay", path, status=2)
    assert result.stderr.startswith(f"mmalab: {path}:{line}: ")
    assert cause in result.stderr
    assert (result.stderr.count("\n"), result.stdout) == (1, "")


def test_paths_without_vectors_are_errors(run, tmp_path):
    assert "no such file or folder" in run("replay", tmp_path / "none", status=2).stderr
    (tmp_path / "loop").symlink_to(tmp_path)
    assert "no vectors" in run("replay", tmp_path, status=2).stderr


def word(value):
    return struct.unpack("<I", struct.pack("<f", value))[0]


def write_captures(folder, gpu="H200", save=str.encode, **changes):
    """Two vectors in the Khattak-Mikaitis layout: 1 + 1*3 + 2*4, and 0.5 - 1*1 + 0*0."""
    folder.mkdir(parents=True)
    hex_lines = {"a": [[1, 2], [-1, 0]], "b": [[3, 4], [1, 0]]}
    files = {
        f"{role}_{gpu}_fp16": "".join(
            "".join(f"{word(x):08x} " for x in line) + "\n" for line in lines
        )
        for role, lines in hex_lines.items()
    }
    for name, values in {"c_fp32": [1, 0.5], "d_fp32": [12, -0.5], "d_fp16": [12, -0.5]}.items():
        files[name.replace("_", f"_{gpu}_")] = "".join(f"{word(x):032b}\n" for x in values)
    for name, text in files.items():
        (folder / f"{name}.txt").write_bytes(save(changes.get(name[0], str)(text)))


def test_the_upstream_tree_has_more_devices_and_other_files(run, tmp_path):
    for gpu in ["A2", "H200", "L40S", "RTX_4090"]:
        write_captures(tmp_path / "model_validation" / gpu / "fp16", gpu)
    (tmp_path / "model_validation/L40S/fp16/a_L40S_bf16.txt").write_text("a stray copy")
    write_captures(tmp_path / ".git" / "H100", "H100")
    (tmp_path / "model_validation/H200/fp16/README.txt").write_text("words")
    (tmp_path / "model_validation/d_notes.txt").write_text("words")
    report = json.loads(run("replay", tmp_path, "--json").stdout)
    assert report["vectors"] == 16
    assert [entry["unit"].split()[0] for entry in report["sets"][::2]] == [
        "rtx3060",
        "h100",
        "ada",
        "ada",
    ]


@pytest.mark.parametrize("variant", [name for name in SAVED_AS if name != "0x"])
def test_ordinary_variants_of_the_upstream_layout(run, tmp_path, variant):
    write_captures(tmp_path / "fp16", save=SAVED_AS[variant])
    assert "4 of 4 vectors match" in run("replay", tmp_path).stdout


@pytest.mark.parametrize(
    ("changes", "place", "cause"),
    [
        ({"c": lambda text: text[:33]}, "d_H200_fp16.txt:2", "c_H200_fp32.txt ends after 1"),
        ({"d": lambda text: text[:33]}, "c_H200_fp32.txt:2", "unequal length"),
        ({"b": lambda text: text[:-10]}, "b_H200_fp16.txt:2", "the line has 1 values"),
        ({"a": lambda text: text[1:]}, "a_H200_fp16.txt:1", "8 hex digits"),
        ({"a": lambda text: text.replace("0000 ", "0001 ")}, "a_H200_fp16.txt:1", "not a value of"),
        ({"d": lambda text: "2" + text[1:]}, "d_H200_fp16.txt:1", "32 binary digits"),
    ],
)
def test_faults_in_the_upstream_layout(run, tmp_path, changes, place, cause):
    write_captures(tmp_path / "fp16", **changes)
    error = run("replay", tmp_path, status=2).stderr
    assert error.startswith(f"mmalab: {tmp_path}/fp16/{place}: ")
    assert cause in error


def test_a_missing_operand_file_is_named(run, tmp_path):
    write_captures(tmp_path / "fp16")
    (tmp_path / "fp16/b_H200_fp16.txt").unlink()
    assert "one b_<GPU>_<format>.txt beside it" in run("replay", tmp_path, status=2).stderr
