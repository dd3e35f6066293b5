"""What `replay` says about its mismatches as a whole."""

import json

import pytest

HEADER = "@ arch=v100 a=fp16 b=fp16 acc=fp32\n"
# Each d is wrong in one way.
ROWS = {
    "special values": "7c00 | 0 | 0 | 7f800000",
    "sign of zero": "3c00 | 3c00 | bf800000 | 80000000",
    "overflow": "3c00 | 3c00 | 7f7fffff | 7f800000",
    "subnormals": "0001 | 3c00 | 0 | 0",
    "one place in the last digit": "3c00 | 3c00 | 3f800000 | 40000001",
    "a single product": "4000 | 4200 | 0 | 40a00000",
    "a lost carry": "3c00 3c00 | 3c00 3c00 | 3f800000 | 40e00000",
    "cancellation": "3c01 | 3c00 | bf800000 | 3b000000",
    "other": "3c00 | 3c00 | 3f800000 | 40400000",
}


def replay(run, *arguments, **options):
    return json.loads(run("replay", "--json", *arguments, status=1, **options).stdout)


@pytest.fixture(scope="module")
def h100(run):
    stimulus = run("gen", "--arch", "h100", "--in", "fp16", "--acc", "fp32", "--count", 400).stdout
    return run("eval", stdin=stimulus).stdout


def test_each_symptom_has_its_group(run):
    rows = [*ROWS.values(), "3c00 3c00 | 3c00 3c00 | 3f800000 | 40400001"]
    result = replay(run, "-", "--shrink", stdin=HEADER + "\n".join(rows) + "\n")
    found = {group["symptom"]: (group["line"], group["count"]) for group in result["groups"]}
    assert found == {name: (i + 2, 2 if "digit" in name else 1) for i, name in enumerate(ROWS)}
    # No model gives these results, so there is nothing to shrink against.
    assert {group["shrunk_against"] for group in result["groups"]} == {None}
    assert result["explaining_knobs"] == []


def test_a_changed_unit_is_shrunk_against_the_headers_own(run, h100):
    result = replay(
        run, "-", "--set", "flush_inputs=true", "--shrink", "--engine", "ref", stdin=h100
    )
    assert result["explaining_knobs"] == ["flush_inputs=false"]
    assert result["groups"][0]["symptom"] == "subnormals"
    assert all(group["shrunk_against"].startswith("h100") for group in result["groups"])
    assert len(result["groups"][0]["vector"].split("|")[0].split()) == 1


@pytest.mark.parametrize("setting", ["carry_bits=1", "keep=13", "extra_bits=5"])
def test_a_knob_far_from_its_value_is_named(run, h100, setting):
    changed = run("eval", "--set", setting, "--engine", "ref", stdin=h100).stdout
    result = replay(run, "-", "--arch", "h100", "--engine", "ref", stdin=changed)
    assert setting in result["explaining_knobs"]
    assert len(result["explaining_knobs"]) <= 2  # extra_bits has another spelling


def test_a_sum_that_wraps_is_a_lost_carry(run, h100):
    result = replay(run, "-", "--set", "carry_bits=1", "--shrink", "--engine", "ref", stdin=h100)
    assert result["groups"][0]["symptom"] == "a lost carry"


def test_two_changed_knobs_give_no_hint(run, h100):
    result = replay(run, "-", "--set", "flush_inputs=true", "--set", "rounding=rne", stdin=h100)
    assert result["explaining_knobs"] == []


@pytest.mark.parametrize("order", [1, -1])
def test_a_knob_that_breaks_a_matching_row_is_no_hint(run, order):
    flushed, kept = "0001 | 3c00 | 0 | 0\n", "0001 | 4000 | 0 | 34000000\n"
    assert "flush_inputs=true" in replay(run, "-", stdin=HEADER + flushed)["explaining_knobs"]
    assert (
        replay(run, "-", stdin=HEADER + "".join([flushed, kept][::order]))["explaining_knobs"] == []
    )


def test_captures_name_the_knob(run, shared):
    captures = shared("vectors/khattak-mikaitis/V100/fp16/d_V100_fp32.txt")
    text = run("replay", captures, "--set", "extra_bits=1", status=1).stdout
    assert "One knob explains them all" in text and "_bits=" in text
