"""`mmalab bound`: its figures, checked in exact fractions, and its refusals."""

import json
import shlex
from fractions import Fraction

import numpy as np
import pytest

P3109 = ["--arch", "v100", "--set", "a=binary8p4se", "--set", "b=binary8p4se"]
P3109 += ["--set", "n_fma=8", "--set", "fraction_bits=13"]


def bound(run, *options):
    return json.loads(run("bound", *options, "--json").stdout)


def values(words, bits):
    codes = np.array([int(word, 16) for word in words.split()], f"u{bits // 8}")
    return [Fraction(float(value)) for value in codes.view(f"f{bits // 8}")]


@pytest.mark.parametrize("operands", ["all", "normal"])
@pytest.mark.parametrize("options", [[], ["--k", 100], ["--k", 100, "--schedule", "promote=32"]])
def test_a_witness_attains_what_is_said(run, operands, options):
    report = bound(run, "--arch", "a100", "--in", "fp16", *options)[operands]
    a, b, (c,), (d,) = map(values, report["vector"].split("|"), (16, 16, 32, 32))
    terms = [c, *(x * y for x, y in zip(a, b, strict=True))]
    attained = (abs(d - sum(terms)) - Fraction(report["absolute"])) / sum(map(abs, terms))
    assert report["attained"] == pytest.approx(attained)
    assert 0 < report["attained"] <= attained <= report["relative"]
    assert sum(report["shares"].values()) == pytest.approx(report["relative"])


def test_a_subnormal_operand_costs_a_factor_of_eight(run):
    report = bound(run, *P3109)
    assert report["all"]["relative"] == 2**-7 * (1 - 2**-24)
    assert report["normal"]["relative"] < 2**-9
    assert report["all"]["attained"] > 6.4e-3


def test_witnesses_are_explained_and_replayed(run, tmp_path):
    for options in (
        ["--arch", "v100", "--set", "rounding=sra", "-o", tmp_path / "w.vec"],
        ["--arch", "b200", "--in", "e2m1", "--scale", "ue4m3/16", "--zero-c"],
        ["--arch", "v100", "--k", 40, "--schedule", "split_k=2,steps=deal(2,4) add(tree),out=bf16"],
    ):
        report = bound(run, *options)
        explained = run(*shlex.split(report["all"]["explain"])[1:]).stdout
        assert report["all"]["vector"].split()[-1] in explained
    assert "4 of 4 vectors match" in run("replay", tmp_path / "w.vec", "--engine", "ref").stdout


def test_without_c_one_lane_less_is_cut(run):
    report = bound(run, *P3109, "--zero-c")["all"]
    assert report["relative"] == 7 * 2**-10 * (1 - 2**-8)  # a product has eight bits to lose
    assert report["vector"].split("|")[2].strip() == "00000000"
    assert report["attained"] > 6.4e-3


def test_a_printed_bound_is_rounded_up(run):
    options = "--arch", "v100", "--set", "flush_inputs=true", "--set", "b=binary8p1se"
    absolute = bound(run, *options)["all"]["absolute"]
    printed = float(run("bound", *options).stdout.split("  absolute")[1].split()[0])
    assert 2**40 < absolute <= printed < 1.001 * absolute


def test_promotion_lowers_the_bound(run):
    unit = ["--arch", "h100", "--in", "e4m3", "--k", 1024]
    promoted = bound(run, *unit, "--schedule", "promote=128")["normal"]
    assert promoted["relative"] < bound(run, *unit)["normal"]["attained"] / 4


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--set", "carry_bits=1"], "too few carry bits"),
        (["--schedule", "alpha=2"], "need not give c plus the products"),
        (["--schedule", "out=binary8p4ue"], "a negative sum cannot be stored"),
        (["--k", 0], "from 1 to 65536"),
    ],
)
def test_what_cannot_be_bounded_is_refused(run, options, reason):
    assert reason in run("bound", "--arch", "h100", *options, status=2).stderr


def test_a_graph_that_is_no_dot_product_is_refused(run):
    options = ["--arch", "rdna4", "--set", "half.sum=product"]
    assert "would not hold c and each product" in run("bound", *options, status=2).stderr
