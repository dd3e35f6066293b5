"""`replay --rtl`: a user's own module."""

import pytest

from .units import V100

PORTS = "(input [63:0] a_i, b_i, input [31:0] c_i, output logic [31:0] d_o);"
ZEROS = "@ arch=v100 a=fp16 b=fp16 acc=fp32\n0 | 0 | 3f800000 | 3f800000\n"


@pytest.fixture
def examples(root):
    return root / "examples/rtl"


def test_the_pipeline_matches_at_its_latency_alone(report, hard_vectors, examples):
    replay = ("replay", hard_vectors(*V100), "--rtl", examples / "v100_pipelined.f", "--latency")
    assert report(*replay, 3)["vectors"] == 2000
    for latency in (2, 4):
        assert report(*replay, latency, status=1)["mismatches"] > 1800


def test_the_planted_bug_is_reported_with_waves(report, hard_vectors, examples, tmp_path):
    module = ("--rtl", examples / "v100_with_bug.sv")
    result = report("replay", hard_vectors(*V100), *module, "--waves", tmp_path, status=1)
    assert 0 < result["mismatches"] < 1000
    (vcd,) = tmp_path.glob("*.vcd")
    last_computed = int(result["first_mismatches"][0]["computed"], 16)
    assert "$scope module rtl" in vcd.read_text() and f"{last_computed:b} " in vcd.read_text()


def test_the_planted_bug_is_the_only_one(report, hard_vectors, examples, tmp_path):
    lines = (examples / "v100_with_bug.sv").read_text().splitlines(keepends=True)
    text = "".join(line for line in lines if not line.endswith("// BUG\n"))
    mended = tmp_path / "v100_with_bug.sv"
    mended.write_text(text.replace("// aligned = ", "aligned = "))
    vectors = hard_vectors(*V100, count=50_000)
    assert report("replay", vectors, "--rtl", mended)["vectors"] == 50_000


def test_a_change_in_an_included_file_is_seen(run, tmp_path):
    module = tmp_path / "my folder/mine.sv"
    module.parent.mkdir()
    module.write_text(f'module mine {PORTS}\n`include "body.svh"\nendmodule\n')
    for value, status in (("c_i", 0), ("~c_i", 1)):
        module.with_name("body.svh").write_text(f"assign d_o = {value};\n")
        run("replay", "-", "--rtl", module, stdin=ZEROS, status=status)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"module mine {PORTS}\nassign d_o = ;", "mine.sv:2:"),
        (f"module other {PORTS}", "--top"),
        (f"module mine {PORTS.replace('63', '31')}", "input  logic [63:0] a_i"),
        (f"module mine {PORTS.replace('c_i', 'c_i, clk_i')}", "--latency adds clk_i"),
        (f"module mine {PORTS}\ninitial $finish;", "mine.sv:2: $finish"),
    ],
)
def test_a_faulty_module_is_refused_with_the_cause(run, tmp_path, text, message):
    (tmp_path / "mine.sv").write_text(text + "\nendmodule\n")
    result = run("replay", "-", "--rtl", tmp_path / "mine.sv", stdin=ZEROS, status=2)
    assert message in result.stderr
    assert result.stdout == ""
