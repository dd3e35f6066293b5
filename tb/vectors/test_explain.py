"""mmalab explain, as a user runs it."""

import re
import shlex

import pytest

# MMA-Sim's example: the exact result is -0.875.
PAPER = "--a -8192,-0.5,-0.25,-0.125 --b 1024,1,1,1 --c 2^23"
UNITS = [
    "--arch h100",
    "--arch h100 --instr mma --in e4m3 --acc fp16",
    "--arch h100 --in fp64",
    "--arch h100 --in int8",
    "--arch mi100 --in bf16",
    "--arch mi250 --in bf16",
    "--arch mi300x --in e5m2fnuz",
    "--arch mi350x --in e4m3 --scale ue8m0/32",
    "--arch b200 --in e2m1 --scale ue4m3/16",
    "--arch a100 --in tf32 --set carry_bits=0 --set c=fp16 --set align_rounding=rne",
    "--arch h100 --in bf16 --set extra_bits=exact",
    "--arch stochastic-bf16",
]


@pytest.fixture
def explain(run):
    return lambda words, status=0: run("explain", *shlex.split(words), status=status)


def row(text, name):
    """The cells after the name, on the last line that starts with it."""
    return re.findall(rf"^ +{re.escape(name)}  +(.*)$", text, re.M)[-1].split()


def test_kept_and_lost_bits_stand_in_columns(explain):
    text = explain(f"--arch h100 {PAPER}").stdout
    assert (
        "  multiply[0]   23      0  - 100000000000000000000.....|\n"
        "  multiply[1]   -1     24  - ........................10|0\n"
        "  multiply[2]   -2     25  - .........................1|0\n"
        "  multiply[3]   -3     26  - ..........................|1  0.125\n"
        "  decode_c      23      0  + 100000000000000000000000..|\n"
    ) in text
    assert row(text, "d")[:2] == ["bf400000", "-0.75"]
    assert row(text, "exact") == ["-0.875", "-0x1.cp-1"]
    assert "0.125 from alignment" in text


@pytest.mark.parametrize("archs", ["{},{},{},{},{},{}", "{} --arch {},{} --arch {},{},{}"])
def test_gpus_side_by_side(explain, archs):
    names = archs.format("v100", "a100", "h100", "mi100", "mi250", "mi300x")
    text = explain(f"--arch {names} {PAPER}").stdout
    assert row(text, "value") == ["0", "-0.5", "-0.75", "-0.875", "0", "-0.5"]
    assert row(text, "product 2 = -0.25") == ["0", "0", "=", "=", "=", "0"]


def test_a_gpu_without_the_formats_is_named(explain):
    text = explain("--arch v100,a100,h100 --in bf16 --a 1 --b 1").stdout
    assert "left out: v100" in text
    assert row(text, "value") == ["1", "1"]


def test_pasted_hex_and_the_floor(explain):
    a = "9b94 19f3 9a2e 1a67 9a25 9b4e 9b29 9a33 99e0 1a14 9914 99d1 9ae9 1b1a 9a9c 1b3a"
    b = "9aaf 99f3 9acc 1b7c 19ed 1b25 9a1b 9a20 9af7 9a48 1ae1 1b32 1b12 1b0e 9a68 1735"
    text = explain(f"--arch h100 --in bf16 --hex --a '{a}' --b '{b}'").stdout
    assert "E = -133, the floor" in text
    assert row(text, "d")[0] == "0000000b"


@pytest.mark.parametrize(
    ("words", "remark"),
    [
        ("h100 --a 0.1 --b 1", "a = 0.1 is not a value of fp16; it is rounded to 0.0999755859375"),
        ("h100 --in e4m3 --a 1,500 --b 1,1", "a[1] = 500 is outside the range of e4m3"),
        ("h100 --a 3800 --b 1", "--a is read as decimal"),
        ("h100 --a inf --b 0", "0 times infinity"),
        ("h100 --a -inf --b 1 --c inf", "multiply[0] is -inf and decode_c is inf, which gives nan"),
        ("h100 --acc fp16 --a 300 --b 300", "inf (overflow)"),
        ("h100 --in tf32 --a 0x3f800001 --b 1", "a is cut to tf32"),
        ("mi250 --a 0x0001 --b 1", "a is subnormal and flushed"),
        ("mi300x --in e4m3fnuz --a 64 --b 1 --c -2^-21", "dropped whole"),
        ("h100 --set carry_bits=0 --a 1.5,1.5 --b 1.5,1.5", "so it wrapped"),
        ("h100 --in int8 --a 1 --b 1 --c 2147483647", "-4294967296 from wrapping"),
    ],
)
def test_what_happened_is_said(explain, words, remark):
    assert remark in explain(f"--arch {words}").stdout


def test_scales_count_in_the_exact_result(explain):
    text = explain(
        "--arch b200 --in e2m1 --scale ue4m3/16 --a 1.5,6 --b 2,-4 --scale-a 0.75"
    ).stdout
    assert row(text, "exact")[0] == row(text, "d")[1] == "-15.75"


def test_a_long_chain_shows_its_worst_block(explain):
    a = ["1"] * 400
    a[201] = "2^-24"
    operands = f"--arch v100 --a {','.join(a)} --b {','.join(['1'] * 400)}"
    assert re.findall(r"== block (\d+)", explain(operands).stdout) == ["50"]
    assert re.findall(r"== block (\d+)", explain(operands + " --block 7").stdout) == ["7"]
    assert explain(operands + " --block all").stdout.count("== block") == 100


@pytest.mark.parametrize("unit", UNITS)
def test_every_wiring_explains_the_result_that_eval_gives(run, explain, tmp_path, unit):
    path = tmp_path / "hard: set.vec"
    run("eval", "-o", path, stdin=run("gen", *unit.split(), "--count", 12).stdout)
    lines = list(enumerate(path.read_text().splitlines(), 1))
    vectors = [(number, line) for number, line in lines if "|" in line]
    assert len(vectors) == 12
    for number, line in vectors:
        text = explain(f"'{path}:{number}'").stdout
        assert row(text, "d")[0] == line.split("|")[3].strip()
        assert row(text, "expected")[-1] == "matches"
        assert max(map(len, text.splitlines()[1:])) < 220


def test_the_drawn_bits_add_up(run, explain, tmp_path):
    path = tmp_path / "edge.vec"
    run("gen", "--arch", "a100", "--kind", "edge", "--depth", 8, "--count", 20, "-o", path)
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if "|" not in line:
            continue
        text = explain(f"{path}:{number}").stdout
        drawn = re.findall(r"^  (\w+)\S* +-?\d+ +\d*  ([-+ ]) ([01. |]{25,})", text, re.M)
        edge = drawn[0][2].index("|")
        totals = {"add": 0, "terms": 0}
        for name, sign, bits in drawn:
            kept = int(re.sub("[ |]", "", bits[:edge]).replace(".", "0"), 2)
            if name != "round":
                totals["add" if name == "add" else "terms"] += -kept if sign == "-" else kept
        assert totals["add"] == totals["terms"], text


@pytest.mark.parametrize("from_pipe", [False, True])
def test_the_command_that_replay_prints_runs(run, explain, tmp_path, from_pipe):
    vectors = run(
        "eval", stdin=run("gen", "--arch", "stochastic-bf16", "--count", 60).stdout
    ).stdout
    path = tmp_path / "set.vec"
    path.write_text(vectors)
    source = "-" if from_pipe else path
    report = run("replay", source, "--set", "seed=5", stdin=vectors, status=1).stdout
    found = re.findall(r"computed +(\w+).*\n +mmalab explain (.*)", report)
    # Five rows, and then the example of each group, which is typed out if it has been shrunk.
    assert len(found) > 5
    assert all((".vec:" in words) != from_pipe for _, words in found[:5])
    for computed, words in found:
        text = explain(words).stdout
        assert row(text, "d")[0] == computed
        assert ("MISMATCH" in text) == (".vec:" in words)


def test_a_capture_of_khattak_and_mikaitis(explain, shared):
    path = sorted(shared("vectors/khattak-mikaitis").rglob("d_H100_fp32.txt"))[0]
    expected = f"{int(path.read_text().splitlines()[6], 2):08x}"
    cells = row(explain(f"'{path}:7'").stdout, "expected")
    assert (cells[0], cells[-1]) == (expected, "matches")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--arch h100 --a 3c00 --b 1", "--a: '3c00' looks like a bit pattern"),
        ("--arch h100 --a 0400 --b 1", "--hex"),
        ("--arch h100 --a -0x3c00 --b 1", "neither a bit pattern"),
        ("--arch h100 --a 0x13c00 --b 1", "wider than the 16 bits"),
        ("--arch h100 --a 1,,2 --b 1,2", "a value is missing"),
        ("--arch h100 --a 1.2.3 --b 1", "is not a number"),
        ("--arch h100 --a 1,2 --b 1", "a has 2 values and b has 1"),
        ("--arch h100 --a 1 --b 1 --c 1,2", "--c takes one value"),
        ("--arch h100 --a 1 --b 1 --scale-a 2", "no block scales"),
        ("--arch h100 --a 1 --b 1 --block 1", "there is no block 1"),
        ("--arch b200 --in e2m1 --a nan --b 1", "e2m1 has no NaN"),
        ("--arch h100", "give --a and --b"),
        ("--a 1 --b 1", "give --arch"),
        ("h100", "is not FILE:LINE"),
        ("missing.vec:3", "missing.vec: no such file"),
        ("{}:1", "set.vec:1: there is no vector on this line"),
        ("{}:3", "set.vec:3: there is no vector on this line"),
        ("{}:2 --a 1", "excludes"),
    ],
)
def test_bad_input_is_refused(explain, tmp_path, words, message):
    path = tmp_path / "set.vec"
    path.write_text("@ arch=h100 a=fp16 b=fp16 acc=fp32\n3c00 | 3c00 | 0 | 3f800000\n")
    result = explain(words.format(path), status=2)
    assert message in result.stderr
    assert not result.stdout
