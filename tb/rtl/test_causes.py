"""From a mismatch to its cause, and `--rtl` on the other commands."""

import json
import re
import shlex

import pytest

from .units import V100

# Each turns a right line of the example into a wrong one.
BUGS = {
    "subnormals": ("== '0 ? -14 :", "== '0 ? -15 :"),
    "special values": (" || (product.infinite && product.significand == 0)", ""),
    "one place in the last digit": (
        "? magnitude >> (leading - exponent) :",
        "? ((magnitude >> (leading - exponent - 1)) + 1) >> 1 :",
    ),
}


@pytest.fixture
def with_bug(root):
    return root / "examples/rtl/v100_with_bug.sv"


@pytest.fixture
def pipeline(root):
    return ("--rtl", root / "examples/rtl/v100_pipelined.f", "--latency", 3)


def test_three_bugs_give_three_groups(run, report, hard_vectors, with_bug, tmp_path):
    lines = with_bug.read_text().splitlines(keepends=True)
    text = "".join(line for line in lines if not line.endswith("// BUG\n"))
    for right, wrong in [("// aligned = ", "aligned = "), *BUGS.values()]:
        assert text.count(right) == 1
        text = text.replace(right, wrong)
    module = tmp_path / with_bug.name
    module.write_text(text)

    result = report("replay", hard_vectors(*V100), "--rtl", module, "--shrink", status=1)
    assert {group["symptom"] for group in result["groups"]} == set(BUGS)
    assert sum(group["count"] for group in result["groups"]) == result["mismatches"] > 100
    assert result["explaining_knobs"] == []
    for group in result["groups"]:
        assert sum(int(code, 16) != 0 for code in group["vector"].split("|")[0].split()) <= 3
        # The example is a failure in its own right, with the results that the report gives.
        row = f"@ arch=v100 a=fp16 b=fp16 acc=fp32\n{group['vector']}\n"
        assert run("eval", stdin=row).stdout.split()[-1] == group["expected"]
        assert run("eval", "--rtl", module, stdin=row).stdout.split()[-1] == group["computed"]
        assert group["expected"] != group["computed"]
        run(*shlex.split(group["explain"])[1:])


def test_one_knob_explains_the_examples_bug(run, hard_vectors, with_bug):
    text = run("replay", hard_vectors(*V100), "--rtl", with_bug, status=1).stdout
    assert "with --set align_rounding=rd the model gives the RTL's d" in text


def test_waves_show_each_clock_cycle_inside_the_module(run, pipeline, tmp_path):
    row = "@ arch=v100 a=fp16 b=fp16 acc=fp32\n4000 | 4200 | 0 | 0\n"
    printed = run("replay", "-", *pipeline, "--waves", tmp_path, "--json", stdin=row, status=1)
    assert len(json.loads(printed.stdout)["waves"]) == 1  # and no word from the SystemC kernel
    (vcd,) = tmp_path.glob("*.vcd")
    header, changes = vcd.read_text().split("$enddefinitions")
    inside = header.split("$scope module v100_pipelined")[1]
    assert "$scope module u_" in inside

    def times_of(name, value):
        code = re.search(rf"(\S+) +{name} ", inside)[1]
        steps = re.split(r"^#(\d+)$", "#0\n" + changes, flags=re.M)[1:]
        pairs = zip(steps[::2], steps[1::2], strict=True)
        return [int(t) for t, step in pairs if f"\n{value}{code}\n" in step]

    assert times_of("clk_i", "1") == [5, 15, 25]
    assert times_of("d_o", f"b{0x40C00000:b} ") == [25]  # 6, at the third edge


def test_eval_writes_the_modules_results(run, hard_vectors, pipeline):
    vectors = hard_vectors(*V100)
    header, *rows = run("eval", vectors, *pipeline).stdout.splitlines()
    assert "note.rtl=v100_pipelined" in header
    assert rows == run("eval", vectors).stdout.splitlines()[1:]
    run("eval", vectors, *pipeline, "--engine", "fast", status=2)


def test_probe_recovers_the_pipeline(run, pipeline, tmp_path):
    found = tmp_path / "found.toml"
    run("probe", *pipeline, "--in", "fp16", "--acc", "fp32", "--check", 4000, "-o", found)
    run("diff", found, "v100", "--in", "fp16", "--acc", "fp32", "--count", 20000)
    refusal = run("probe", *pipeline, "--in", "e2m3", "--acc", "fp32", status=2).stderr
    assert "a_i has 64 bits, which is not 1 to 128 lanes of e2m3" in refusal


def test_cost_counts_a_modules_gates_and_flip_flops(report, tool, tmp_path):
    tool("yosys")
    module = tmp_path / "mine.sv"
    module.write_text(
        "module mine (input clk_i, rst_ni, input [7:0] a_i, b_i, output logic [7:0] d_o);\n"
        "  always_ff @(posedge clk_i) d_o <= a_i ^ b_i;\nendmodule\n"
    )
    cost = report("cost", "--rtl", module, "--latency", 1)
    assert (cost["flip_flops"], cost["cells"], cost["depth"], cost["latency"]) == (8, 16, 1, 1)
