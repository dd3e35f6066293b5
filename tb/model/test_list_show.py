"""mmalab list and mmalab show."""

import json
import re

import pytest


def test_list_names_every_design_and_unconfirmed_point(run, root):
    text = " ".join(run("list").stdout.split())
    report = json.loads(run("list", "--json").stdout)
    names = {design["name"] for design in report["designs"] + report["examples"]}
    assert names == {path.stem for path in (root / "datapaths").rglob("*.toml")}
    for design in report["designs"]:
        points = [point for unit in design["units"] for point in unit["unconfirmed"]]
        for words in [design["name"], *design["aliases"], *points]:
            assert words in text


def test_list_takes_one_gpu_by_any_name(run):
    text = run("list", "hopper").stdout
    assert re.search(r"mma +e4m3\|e5m2 +fp16 +split, N = 32, F = 25 +captures +\d", text)
    assert "a100" not in text
    assert "unknown arch" in run("list", "h1000", status=2).stderr


def test_show_has_the_knobs_that_apply_and_the_derived_widths(run):
    text = run("show", "h100").stdout
    assert text == run("show", "--arch", "h100").stdout
    assert re.search(r"exponent_floor +-133 ", text)
    assert "merge_bits" not in text
    # F + 2 + ceil(log2(N + 1)) and a sign.
    assert "17 terms, 33 bits with the sign" in text


def test_show_draws_the_wiring(run):
    text = run("show", "h100").stdout
    drawn = text.split("from the top down\n")[1].split("\n\n")[0]
    assert [line[2:17].rstrip() for line in drawn.splitlines()] == [
        "o      decode_a",
        "| o    decode_b",
        "| | o  decode_c",
        "o-' |  multiply",
        "o---'  align",
        "o      add",
        "o      round",
        "o      encode",
    ]


def test_a_changed_unit_loses_its_evidence(run):
    def show(*words):
        return json.loads(run("show", "a100", "--json", *words).stdout)

    assert show()["evidence"] == "captures"
    changed = show("--set", "extra_bits=3")
    assert (changed["evidence"], changed["knobs"]["fraction_bits"]) == ("none", 26)


def test_show_says_when_fast_falls_back(run):
    reason = json.loads(run("show", "h100", "--json").stdout)["fast_fallback"]
    assert ("fast engine  vectorised" in run("show", "h100").stdout) == (reason is None)
    wide = run("show", "h100", "--in", "bf16", "--set", "extra_bits=1000").stdout
    assert "falls back to ref: " in wide


@pytest.mark.parametrize(
    "unit", ["own-format", "mi300x --in e4m3fnuz", "b200 --scale ue4m3/16", "t4 --in int8"]
)
def test_toml_gives_the_same_unit_again(run, tmp_path, unit):
    path = tmp_path / "copy.toml"
    path.write_text(run("show", *unit.split(), "--toml").stdout)
    first = json.loads(run("show", *unit.split(), "--json").stdout)
    again = json.loads(run("show", path, "--json").stdout)
    assert (first["knobs"], first["blocks"]) == (again["knobs"], again["blocks"])


def test_a_shown_design_is_not_taken_for_the_built_in_one(run, tmp_path):
    design = tmp_path / "mine.toml"
    design.write_text(run("show", "v100", "--toml").stdout)
    assert run("show", design).stdout.startswith("v100-copy mma fp16 -> fp32")
    assert 'name = "v100-copy"\n' in run("show", design, "--toml").stdout
