"""`mmalab coverage`, and with it how much `gen` catches."""

import json

import probe_trials
import pytest

UNITS = list(probe_trials.builtin_units())


def missed_by_gen(units, *options):
    entries = list(probe_trials.generated_coverage(units, *options))
    assert len(entries) == len(units)
    return probe_trials.print_coverage(entries)


def test_generated_vectors_catch_every_change_of_some_units():
    assert missed_by_gen(UNITS[::16], 5000) == 0


@pytest.mark.long
def test_generated_vectors_catch_every_change_of_every_unit():
    assert missed_by_gen(UNITS) == 0


def test_the_three_verdicts(run):
    unit = ["--arch", "a100", "--in", "fp16"]
    stimulus = run("gen", *unit, "--kind", "random", "--depth", 8).stdout
    report = run("coverage", "-", "--json", "--search", 3000, stdin=stimulus, status=1).stdout
    changes = {change["change"]: change for change in json.loads(report)["units"][0]["changes"]}
    assert changes["N doubled"]["verdict"] == "missed"
    assert changes["floor + 1"]["verdict"] == "no effect found"
    assert changes["F - 1"]["verdict"] == "caught"

    vectors = run("eval", stdin=stimulus).stdout
    replayed = run("replay", "-", "--set", "extra_bits=0", "--json", stdin=vectors, status=1)
    assert changes["F - 1"]["caught_by"] == json.loads(replayed.stdout)["mismatches"]


def test_vectors_that_the_unit_fails_are_refused(run):
    text = "@ arch=v100 a=fp16 b=fp16 acc=fp32\n3c00 | 3c00 | 0 | 40000000\n"
    assert "even unchanged" in run("coverage", "-", stdin=text, status=2).stderr
