"""`mmalab rtl`, and what other tools make of its files."""

import subprocess

import pytest

from .units import BUILTIN_OF_WIRING, KULISCH, SMALL_OF_WIRING, V100, V100_FP16

EMITTED = {
    **BUILTIN_OF_WIRING,
    **{name: ("--arch", name) for name in ("stochastic-bf16", "own-format", "p3109-dot")},
    **{name: ("--arch", name) for name in ("rdna3", "kulisch", "truncated-multiplier")},
    "fixed-point": KULISCH,
}


def call(*command, cwd):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("name", EMITTED)
def test_the_files_stand_alone_and_lint_clean(run, tmp_path, name):
    run("rtl", *EMITTED[name], "-o", tmp_path, "--vectors", 2)
    lint = ("verilator", "--lint-only", "-Wall", "--timing", "-F", "mma_unit.f", "mma_unit_tb.sv")
    result = call(*lint, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")


def test_stochastic_rounding_has_a_port(run, tmp_path):
    run("rtl", "--arch", "stochastic-bf16", "-o", tmp_path)
    assert "input  logic [7:0] random_i" in (tmp_path / "mma_unit.sv").read_text()


@pytest.mark.long
def test_the_printed_command_passes_and_the_testbench_can_fail(run, tool, tmp_path):
    tool("make")
    folder = tmp_path / "unit"
    printed = run("rtl", "--arch", "stochastic-bf16", "--prefix", "my", "-o", folder).stdout
    command = ("sh", "-c", printed.splitlines()[-1])
    result = call(*command, cwd=tmp_path)
    assert result.returncode == 0 and "PASS: 100 vectors" in result.stdout

    rounder = folder / "mma_round.sv"
    rounder.write_text(rounder.read_text().replace("{1'b0, random_i}", "{1'b0, ~random_i}"))
    result = call(*command, cwd=tmp_path)
    assert result.returncode != 0 and "FAIL: " in result.stdout


@pytest.mark.parametrize(
    "wiring",
    [w if w == "fused" else pytest.param(w, marks=pytest.mark.long) for w in SMALL_OF_WIRING],
)
def test_the_synthesised_netlist_equals_ref(run, tool, report, hard_vectors, tmp_path, wiring):
    """Yosys reads some SystemVerilog wrongly, and says nothing."""
    run("rtl", *SMALL_OF_WIRING[wiring], "-o", tmp_path)
    files = " ".join((tmp_path / "mma_unit.f").read_text().split())
    script = (
        f"read_verilog -defer -sv {files}; synth -flatten -top mma_unit; check -assert; "
        "splitnets; opt_clean -purge; write_verilog -noattr gates.v"
    )
    subprocess.run([tool("yosys"), "-q", "-p", script], cwd=tmp_path, check=True)
    vectors = hard_vectors(*SMALL_OF_WIRING[wiring], count=20_000)
    result = report("replay", vectors, "--rtl", tmp_path / "gates.v", "--top", "mma_unit")
    assert (result["vectors"], result["mismatches"]) == (20_000, 0)


def test_edited_files_are_kept_without_force(run, tmp_path):
    run("rtl", *V100, "-o", tmp_path)
    run("rtl", *V100, "-o", tmp_path)
    before = {path: path.read_text() for path in tmp_path.iterdir()}
    assert "--force" in run("rtl", *V100_FP16, "-o", tmp_path, status=2).stderr
    assert {path: path.read_text() for path in tmp_path.iterdir()} == before
    run("rtl", *V100_FP16, "-o", tmp_path, "--force")
    assert "output logic [15:0] d_o" in (tmp_path / "mma_unit.sv").read_text()


@pytest.mark.parametrize("prefix", ["9a", "a b", "../a", "a;"])
def test_a_prefix_must_be_a_name(run, tmp_path, prefix):
    assert "--prefix" in run("rtl", *V100, "-o", tmp_path, "--prefix", prefix, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_designs_name_stays_a_comment(run, tmp_path):
    design = tmp_path / "design.toml"
    design.write_text(
        'name = "synopsys translate_off `define x */ \\\\"\n'
        '[[unit]]\ninputs = ["e2m1"]\nacc = "fp16"\nwiring = "fused"\nn_fma = 2\n'
    )
    run("rtl", "--arch", design, "-o", tmp_path)
    text = (tmp_path / "mma_unit.sv").read_text()
    assert "// | synopsys translate-off _define x */ _ " in text
    assert call("verilator", "--lint-only", "-Wall", "-F", "mma_unit.f", cwd=tmp_path).stderr == ""
