"""`replay --waves`."""

import json
import re
import subprocess

import pytest

# On a V100, 1 + 1.5 * 2^-24 loses the whole product in alignment. The second d says otherwise.
VECTORS = """@ arch=v100 a=fp16 b=fp16 acc=fp32
3c00 | 3c00 | 3f800000 | 40000000
0 0 0 0 0e00 | 0 0 0 0 0c00 | 3f800000 | 3f800001
"""


def last_values(vcd):
    """Each signal's last value, by its dotted name."""
    scopes, names, values = [], {}, {}
    for line in vcd.read_text().splitlines():
        words = line.split()
        if line.startswith("$scope"):
            scopes.append(words[2])
        elif line.startswith("$upscope"):
            scopes.pop()
        elif line.startswith("$var"):
            names[words[3]] = ".".join([*scopes[1:], words[4]])
        elif len(words) == 2 and words[1] in names:
            number = words[0][1:]
            values[names[words[1]]] = float(number) if line[0] == "r" else int(number, 2)
        elif line[1:] in names:
            values[names[line[1:]]] = int(line[0])
    return values


def test_the_waveform_holds_the_mismatch_and_its_cause(run, tmp_path):
    run("replay", "-", "--waves", tmp_path, stdin=VECTORS, status=1)
    (vcd,) = tmp_path.glob("*.vcd")
    values = last_values(vcd)
    expected = {
        "vector.line": 3,
        "vector.block": 1,
        "vector.mismatch": 1,
        "vector.expected": 0x3F800001,
        "decode_a.lane0.code": 0x0E00,
        "multiply.lane0.value": 1.5 * 2**-24,
        "multiply.lane0.u_array.row9": 0,
        "multiply.lane0.u_array.row10": 0x600 << 10,
        "align.lane0.u_shifter.sticky": 1,
        "align.lane0.u_shifter.guard": 1,
        "add.u_tree.level3.node0.sum": 1 << 23,
        "align.max_exponent": 0,
        "align.lane0.shift": 24,
        "align.lane0.lost": 3 << 19,
        "align.lane0.significand": 0,
        "add.significand": 1 << 23,
        "round.value": 1,
        "encode.d": 0x3F800000,
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected, rel=1e-15, abs=0)
    assert re.findall(r"^#(\d+)", vcd.read_text(), re.M)[-1] == "20"  # the match is left out


@pytest.mark.parametrize("change", [("--arch", "a100"), ("--set", "extra_bits=1")])
def test_a_wrong_design_fails_on_captures_with_capped_waves(run, shared, tmp_path, change):
    captures = shared("vectors/khattak-mikaitis/H100/fp16")
    run("replay", captures, *change, "--waves", tmp_path, "--max-waves", 7, status=1)
    saves = list(tmp_path.glob("*.gtkw"))
    assert sum(save.read_text().count("[markername]") for save in saves) == 7
    assert {save.with_suffix(".vcd") for save in saves} == set(tmp_path.glob("*.vcd"))


@pytest.mark.parametrize(
    "header",
    ["arch=mi100 a=bf16 b=bf16 acc=fp32", "arch=mi250 a=fp16 b=fp16 acc=fp32 c=bf16"],
)
def test_gtkwave_finds_every_signal_after_the_files_move(run, tool, tmp_path, header):
    stdin = f"@ {header}\n1 2 3 4 5 | 1 2 3 4 5 | 3c00 | 1\n"
    report = run("replay", "-", "--json", "--waves", tmp_path / "a", stdin=stdin, status=1).stdout
    (save,) = json.loads(report)["waves"]
    moved = (tmp_path / "a").rename(tmp_path / "b")
    script = tmp_path / "count.tcl"
    script.write_text(
        "for {set i 0} {$i < [gtkwave::getNumFacs]} {incr i} "
        '{puts "signal [gtkwave::getFacName $i]"}\n'
        'puts "marker [gtkwave::getNamedMarker A]"\ngtkwave::/File/Quit\n'
    )
    save = moved / save.rsplit("/", 1)[1]
    command = [tool("xvfb-run"), "-a", tool("gtkwave"), "-S", script, save]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    listed = set(re.findall(r"^\+\{.*\} (\S+)$", save.read_text(), re.M))
    assert len(listed) > 90
    assert listed == set(re.findall(r"^signal (\S+)$", shown, re.M))
    assert re.search(r"^marker [1-9]", shown, re.M)


def test_no_mismatch_writes_nothing(run, tmp_path):
    run("replay", "-", "--waves", tmp_path, stdin=VECTORS.replace("3f800001", "3f800000"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("folder", ["/proc/waves", "/proc", "/dev/null"])
def test_an_unwritable_folder_is_refused_before_the_run(run, folder):
    result = run("replay", "-", "--waves", folder, stdin=VECTORS, status=2)
    assert result.stderr.startswith(f"mmalab: {folder}: cannot ")
    assert result.stdout == ""


def test_fst_holds_what_the_vcd_does(run, tool, tmp_path):
    for form in ("vcd", "fst"):
        run("replay", "-", "--waves", tmp_path, "--wave-format", form, stdin=VECTORS, status=1)
    (fst,) = tmp_path.glob("*.fst")
    assert f'/{fst.name}"' in fst.with_suffix(".gtkw").read_text()
    subprocess.run([tool("fst2vcd"), fst, "-o", tmp_path / "back.txt"], check=True)
    assert last_values(tmp_path / "back.txt") == pytest.approx(last_values(fst.with_suffix(".vcd")))


def test_fst_without_its_converter_is_refused_before_the_run(run, tmp_path):
    arguments = ("replay", "-", "--waves", tmp_path, "--wave-format", "fst")
    result = run(*arguments, stdin=VECTORS, status=2, env={"PATH": str(tmp_path)})
    assert "vcd2fst" in result.stderr and result.stdout == ""


def test_shrunk_examples_are_in_the_order_of_the_report(run, tmp_path):
    vectors = run("eval", stdin=run("gen", "--arch", "v100", "--count", 200).stdout).stdout
    words = "--set", "fraction_bits=24", "--shrink", "--waves", tmp_path, "--json"
    groups = json.loads(run("replay", "-", *words, stdin=vectors, status=1).stdout)["groups"]
    (vcd,) = tmp_path.glob("*.vcd")
    assert len(groups) > 1 and last_values(vcd)["vector.line"] == groups[-1]["line"]
