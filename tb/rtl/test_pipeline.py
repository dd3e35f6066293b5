"""`mmalab rtl --stages`."""

import re
import subprocess

import pytest

from .units import KULISCH, TINY_FUSED


@pytest.fixture(autouse=True)
def _yosys(tool):
    tool("yosys")


def stage_depths(printed):
    return [int(depth) for depth in re.search(r"by stage: (.*)\.", printed)[1].split(", ")]


def test_a_pipeline_matches_at_its_latency_alone(run, report, hard_vectors, tmp_path):
    run("rtl", *TINY_FUSED, "--stages", 3, "-o", tmp_path)
    lint = ("verilator", "--lint-only", "-Wall", "--timing", "-F", "mma_unit.f", "mma_unit_tb.sv")
    subprocess.run(lint, cwd=tmp_path, check=True)
    replay = ("replay", hard_vectors(*TINY_FUSED), "--rtl", tmp_path / "mma_unit.f", "--latency")
    assert report(*replay, 3)["vectors"] == 2000
    assert "valid_o is 0 after rising edge 2" in run(*replay, 2, status=2).stderr
    assert "valid_o is 1 after rising edge 3" in run(*replay, 4, status=2).stderr


def test_stages_share_the_depth(run, report, tmp_path):
    whole = report("cost", *TINY_FUSED)
    deepest_block = max(block["depth"] for block in whole["blocks"])
    for stages in (1, 2, 3):
        result = run("rtl", *TINY_FUSED, "--stages", stages, "-o", tmp_path, "--force")
        depths = stage_depths(result.stdout)
        assert len(depths) == stages and min(depths) > 0 and result.stderr == ""
        assert whole["depth"] <= stages * max(depths) < whole["depth"] + stages * deepest_block


def test_stages_without_logic_get_a_note(run, tmp_path):
    result = run("rtl", *TINY_FUSED, "--stages", 12, "-o", tmp_path)
    assert stage_depths(result.stdout)[-1] == 0 and "no logic" in result.stderr


@pytest.mark.long
@pytest.mark.parametrize(
    ("words", "stages"),
    [
        (KULISCH, 1),
        (("--arch", "stochastic-bf16"), 9),
        (("--arch", "kulisch", "--in", "fp16"), 4),
        (("--arch", "rdna3", "--in", "fp16", "--acc", "fp32"), 5),
    ],
    ids=["fixed-point", "random-bits", "running-sum", "nan-rules"],
)
def test_the_testbench_and_replay_pass(run, tool, report, hard_vectors, tmp_path, words, stages):
    tool("make")
    printed = run("rtl", *words, "--stages", stages, "-o", tmp_path).stdout
    command = ("sh", "-c", printed.splitlines()[-1])
    assert "PASS: 100" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
    module = ("--rtl", tmp_path / "mma_unit.f", "--latency", stages)
    assert report("replay", hard_vectors(*words), *module)["vectors"] == 2000
