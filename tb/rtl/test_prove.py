"""`prove`, and bugs planted in the blocks, which replay and proof must both catch."""

import os

import pytest

from .units import BUILTIN_OF_WIRING, KULISCH, V100, V100_FP16, unit

# The block, and the file with the text that is replaced.
BUGS = {
    "shifter": ("align", "mma_shift_right.sv", ">> Stages != '0", ">> (Stages + 1) != '0"),
    "maximum": ("align", "mma_max_exponent.sv", "[Left].key > g", "[Left].key - 1'b1 > g"),
    "tree": ("add", "mma_adder_tree.sv", "+1].sum;", "+1].sum + Bits'(n == Addends + 1);"),
    "rounder": ("round", "mma_round.sv", "shifted[GuardIndex-1:0]", "shifted[GuardIndex-2:0]"),
    "array": ("multiply", "mma_multiplier_array.sv", "row = YIgnored", "row = YIgnored + 1"),
}


@pytest.fixture(autouse=True)
def _solver(tool):
    tool("yosys")
    tool("z3")


def results(proof):
    return [claim["result"] for claim in proof["claims"]]


@pytest.mark.parametrize("arch", ["h100", "mi300x", "rdna3", "rdna4"])
def test_every_block_of_fp16_closes(report, arch):
    proof = report("prove", *unit(arch, "fp16", "fp32"))
    assert proof["closed"]
    assert [claim["cases"] for claim in proof["claims"] if claim["result"] != "proved"] == [1 << 22]
    blocks = {claim["block"].split("_")[0] for claim in proof["claims"]}
    assert blocks >= {"decode", "align", "add", "round", "encode"} and blocks & {
        "multiply",
        "product",
    }


@pytest.mark.long
@pytest.mark.parametrize(
    "words",
    [*BUILTIN_OF_WIRING.values(), ("--arch", "stochastic-bf16"), ("--arch", "own-format"), KULISCH],
    ids=[*BUILTIN_OF_WIRING, "stochastic", "own-format", "fixed-point"],
)
def test_every_wiring_closes(report, words):
    assert report("prove", *words, "--timeout", 900)["closed"]


# Each with a design that uses the capability, and the block whose claim must fail.
GRAPH_BUGS = {
    "offset": ("rdna3", "align_total", "mma_offset_exponent.sv", "+ ExpBits'(Offset)", ""),
    "complement": (
        "rdna3",
        "align_total",
        "mma_align_complement.sv",
        "negative != r",
        "negative && !r",
    ),
    "tininess": (
        "rdna3",
        "round_total",
        "mma_round.sv",
        ": 32'(rounded_exponent)",
        ": 32'(leading)",
    ),
    "nan": ("rdna3", "encode", "mma_nan_rule.sv", "& ~negatives", ""),
    "running": ("kulisch", "register", "mma_running_sum.sv", "= resume_i ?", "= !resume_i ?"),
    "columns": ("truncated-multiplier", "product", "mma_multiplier_array.sv", " & Columns", ""),
}


@pytest.mark.long
@pytest.mark.parametrize("bug", GRAPH_BUGS)
def test_proof_catches_a_bug_in_what_only_graphs_use(report, edited_blocks, bug):
    arch, block, *edit = GRAPH_BUGS[bug]
    words = ("prove", "--arch", arch, "--only", block, "--timeout", 20)
    assert report(*words)["closed"]
    assert "failed" in results(report(*words, "--blocks", edited_blocks(*edit), status=1))


@pytest.mark.parametrize("bug", BUGS)
def test_replay_and_proof_catch_a_planted_bug(report, hard_vectors, edited_blocks, tmp_path, bug):
    block, *edit = BUGS[bug]
    blocks = ("--blocks", edited_blocks(*edit))
    vectors = hard_vectors(*V100_FP16, count=10_000)
    assert report("replay", vectors, *blocks, status=1)["mismatches"] > 0

    found = tmp_path / "found.vec"
    proof = report("prove", *V100_FP16, *blocks, "--only", block, "-o", found, status=1)
    assert "failed" in results(proof)
    for file in (vectors, found):
        replay = report("replay", file, *blocks, "--cosim", status=1)
        assert {entry["divergence"]["block"] for entry in replay["first_mismatches"]} == {block}
    assert replay["mismatches"] == replay["vectors"]


def test_the_solver_finds_a_vector_that_stimulus_misses(run, hard_vectors, edited_blocks, tmp_path):
    rare = "code_o = is_nan || term_i[23:0] == 24'hc0ffee ?"
    blocks = ("--blocks", edited_blocks("mma_encode.sv", "code_o = is_nan      ?", rare))
    run("replay", hard_vectors(*V100), *blocks)
    run("prove", *V100, *blocks, "--only", "encode", "-o", tmp_path / "found.vec", status=1)
    assert "computed  7fffffff" in run("replay", tmp_path / "found.vec", *blocks, status=1).stdout


def test_cosim_names_the_signal_and_waves_show_both_models(run, edited_blocks, tmp_path):
    blocks = ("--blocks", edited_blocks(*BUGS["tree"][1:]))
    row = "@ arch=v100 a=fp16 b=fp16 acc=fp16\n3c00 | 3c00 | 3c00 | 4000\n"
    text = run("replay", "-", *blocks, "--cosim", "--waves", tmp_path, stdin=row, status=1).stdout
    assert "d is right" in text
    assert "first difference: add.significand is 0x1000000 on sc and 0x1000001 on rtl" in text
    (save,) = tmp_path.glob("*.gtkw")
    for signal in ("add.significand", "rtl.add.significand", "rtl.add.differs"):
        assert f" SystemC.{signal}" in save.read_text()
    for value in (0x1000000, 0x1000001):
        assert f"{value:b} " in save.with_suffix(".vcd").read_text()


def test_files_that_are_not_read_are_named_and_old_vectors_stay(run, edited_blocks, tmp_path):
    blocks = edited_blocks("mma_encode.sv", "endmodule", "endmodule  // mine")
    (blocks / "mma_rounder.sv").write_text("module mma_rounder; endmodule")
    (tmp_path / "old.vec").write_text("old")
    words = ("--blocks", blocks, "--only", "encode", "-o", tmp_path / "old.vec")
    notes = run("prove", *V100, *words).stderr
    assert "built-in ones: mma_encode.sv\n" in notes and "not read: mma_rounder.sv\n" in notes
    assert (tmp_path / "old.vec").read_text() == "old"


def test_text_that_only_one_tool_would_read_is_refused(run, edited_blocks):
    blocks = edited_blocks("mma_multiplier_array.sv", "endmodule", "`ifdef X\n`endif\nendmodule")
    assert "conditional text" in run("prove", *V100, "--blocks", blocks, status=2).stderr


def test_too_few_carry_bits_overflow_on_the_vector_given(run, report, tmp_path):
    narrow = (*V100, "--set", "carry_bits=1")
    proof = report("prove", *narrow, "--only", "add", "-o", tmp_path / "wraps.vec", status=1)
    assert results(proof) == ["proved", "failed"]
    run("replay", tmp_path / "wraps.vec", "--engine", "ref")
    run("replay", tmp_path / "wraps.vec", "--engine", "ref", "--set", "carry_bits=3", status=1)


def test_a_wide_multiplier_is_only_simulated_and_does_not_pass(report):
    proof = report("prove", *unit("mi300x", "fp32", "fp32"), "--only", "multiply", status=1)
    assert results(proof) == ["proved", "simulated"] and not proof["closed"]


@pytest.mark.parametrize(
    ("solver", "status", "message"),
    [("sleep 600", 1, "timed out"), ("echo unknown", 2, "without a verdict")],
)
def test_no_verdict_is_no_pass(run, tmp_path, solver, status, message):
    (tmp_path / "z3").write_text(f"#!/bin/sh\n{solver}\n")
    (tmp_path / "z3").chmod(0o755)
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    words = ("prove", *V100, "--only", "encode", "--timeout", 1 if status == 1 else 120)
    result = run(*words, status=status, env=environment)
    assert message in result.stdout + result.stderr


def test_an_undriven_signal_is_refused(run, edited_blocks):
    blocks = edited_blocks("mma_encode.sv", "assign fraction   = significand << 1;", "")
    result = run("prove", *V100, "--only", "encode", "--blocks", blocks, status=2)
    assert "has no driver" in result.stderr


def test_an_unknown_block_lists_the_known_ones(run):
    assert "align, add, round" in run("prove", *V100, "--only", "shift", status=2).stderr
