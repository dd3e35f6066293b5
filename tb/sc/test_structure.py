"""The SystemC model has a hierarchy, and arithmetic, of its own."""

import collections
import json
import os
import re
import subprocess

import pytest


def test_h100_has_a_module_for_each_lane_and_node(run):
    lines = run("show", "h100", "--in", "fp16", "--acc", "fp32", "--modules").stdout.splitlines()
    types = collections.Counter(line.split()[1] for line in lines)
    assert types["MmaDecode"] == 33
    assert types["MmaMultiply"] == types["MmaMultiplierArray"] == 16
    assert types["MmaComparator"] == types["MmaAdderNode"] == 16
    assert types["MmaAlign"] == types["MmaNegate"] == types["MmaShiftRight"] - 1 == 17
    assert types["MmaLeadingZeros"] == types["MmaNormalise"] == types["MmaRound"] == 1
    widths = [int(w) for line in lines for w in re.findall(r"AdderNode.*sum_o\[(\d+)", line)]
    assert widths == [29] * 8 + [30] * 4 + [31] * 2 + [32, 33]
    assert lines[0].endswith("a_i[256], b_i[256], c_i[32] -> d_o[32]")


@pytest.mark.parametrize("bug", ["none", "multiplier", "shifter", "tree", "rounder"])
def test_a_bug_in_a_module_fails_on_sc_and_not_on_ref(build, shared, bug):
    captures = shared("vectors/khattak-mikaitis/V100")

    def mismatches(engine):
        command = [build / "tb/mmalab_planted", "replay", captures, "--json", "--engine", engine]
        environment = {**os.environ, "PLANTED_BUG": bug}
        result = subprocess.run(command, capture_output=True, env=environment, check=False)
        return json.loads(result.stdout)["mismatches"]

    assert (mismatches("sc") > 0) == (bug != "none")
    assert mismatches("ref") == 0
