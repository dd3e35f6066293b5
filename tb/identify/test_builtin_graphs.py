"""`probe` recognises the built-in units that its search over knobs cannot reach."""

import json
import shlex

import pytest


@pytest.mark.parametrize(("arch", "inputs"), [("rdna3", "fp16"), ("rdna4", "bf16")])
def test_a_device_is_named_and_its_design_written(run, tmp_path, arch, inputs):
    device = shlex.join([run.path, "eval", "--arch", arch])
    found = tmp_path / "found.toml"
    formats = ["--in", inputs, "--acc", "fp32"]
    report = run("probe", "--device", device, *formats, "--check", 5000, "--json", "-o", found)
    assert f"{arch} wmma" in json.loads(report.stdout)["units"][0]["builtin_units"]
    vectors = run("eval", stdin=run("gen", "--arch", arch, *formats, "--seed", 7).stdout).stdout
    replayed = run("replay", "-", "--arch", found, "--engine", "ref", stdin=vectors)
    assert "1,000 of 1,000" in replayed.stdout


def test_captures_are_named(run, shared):
    captures = shared("more-vectors/rdna/rdna4-captures.vec")
    units = json.loads(run("probe", "--from", captures, "--json").stdout)["units"]
    assert units
    for unit in units:
        assert any(name.startswith("rdna4 ") for name in unit["builtin_units"]), unit
