"""P3109's kappa, against a plain loop over fractions."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import mmalab

UNIT = """
    [[sweep]]
    arch = "v100"
    acc = "fp16"
    set.fraction_bits = 6
    k = 4
    trials = 1
"""
A, B, C = [-1.75, 0.109375, 1, 13], [0.0146484375, 1.5, 3], [0, 0.333251953125, 20]
SUBSET = f"{UNIT}\n[kappa.small]\nk = 2\na = {A}\nb = {B}\nc = {C}\n"


def fp16_step(value):
    bits = int(np.float16(value).view(np.uint16))
    return -(bits & 0x7FFF) if bits >> 15 else bits


def distance(a, b, c):
    exact = sum(Fraction(x) * Fraction(y) for x, y in zip(a, b, strict=True)) + Fraction(c)
    assert float(exact) == exact  # so that NumPy rounds it once
    unit = mmalab.unit("v100", acc="fp16", fraction_bits=6)
    return abs(fp16_step(float(exact)) - fp16_step(mmalab.dot(a, b, c, arch=unit)))


def numbers(text):
    return [float.fromhex(word) if "x" in word else float(word) for word in text.split(",")]


def distance_of(vector):
    return distance(numbers(vector["a"]), numbers(vector["b"]), *numbers(vector["c"]))


def test_exhaustive_kappa_is_the_largest_distance_and_a_search_is_marked_as_a_bound(compute):
    cases = list(itertools.product(itertools.product(A, A), itertools.product(B, B), C))
    largest = max(distance(*case) for case in cases)
    (whole,) = compute(SUBSET)["kappa"]
    assert (whole["kappa"], whole["method"]) == (largest, "exhaustive")
    assert whole["evaluated"] == len(cases)
    assert distance_of(whole["vector"]) == largest > 1

    (search,) = compute(f"{SUBSET}budget = {len(cases) - 1}")["kappa"]
    assert search["method"] == "lower bound"
    assert distance_of(search["vector"]) == search["kappa"] <= largest


def test_the_search_climbs_to_the_known_worst_case(compute):
    """Beside c = 1, an A100 cuts each of 8 products at 2^-24, so it loses almost 4 steps."""
    (row,) = compute("""
        sweep = { arch = "a100", inputs = "fp16", k = 4, trials = 1 }
        [kappa.small]
        a = { min = 0.0001, max = 0.00025 }
        b = { min = 0.0001, max = 0.00025 }
        c = 1
    """)["kappa"]
    assert (row["kappa"], row["method"], row["k"]) == (4, "lower bound", 8)


@pytest.mark.parametrize(
    ("knobs", "subset", "kappa", "evaluated"),
    [
        ("", "a = { min = 1, max = 2, both_signs = true }\nb = 1", 0, 2 * 1025),
        ("", "a = { min = -2, max = -1 }\nb = [1, inf, nan]", 0, 3 * 1025),
        ("set.flush_outputs = true", "a = { min = 0, max = 0.001 }\nb = 1", 1023, None),
        ('set.overflow = "sat-finite"', "a = [1, 256]\nb = 256", "Inf", 2),
        ('set.overflow = "sat-finite"', 'a = 256\nb = 256\noverflow = "sat-finite"', 0, 1),
        ("set.product_overflow = true", "a = [-256, 256]\nb = 256\nc = -inf", "NaN", 2),
        ('set.rounding = "rz"', 'a = { min = 1, max = 2 }\nb = 1.75\nrounding = "rz"', 0, 1025),
        ('set.rounding = "rz"', "a = { min = 1, max = 2 }\nb = 1.75", 1, 1025),
        # Rounding to fp16 first makes a tie of what was just above one.
        ("", 'a = 1.0625\nb = 1\nc = 0.000244140625\nout = "binary8p4se"', 1, 1),
    ],
)
def test_kappa_of_known_cases(compute, knobs, subset, kappa, evaluated):
    unit = UNIT.replace("set.fraction_bits = 6", knobs)
    (row,) = compute(f"{unit}\n[kappa.case]\nk = 1\n{subset}")["kappa"]
    assert (row["kappa"], row["method"]) == (kappa, "exhaustive")
    assert evaluated in (None, row["evaluated"])


def test_a_stochastic_unit_gets_only_a_lower_bound(compute):
    (row,) = compute(SUBSET.replace("set.fraction_bits = 6", 'set.rounding = "sra"'))["kappa"]
    assert row["method"] == "lower bound"


@pytest.mark.parametrize(
    ("subset", "closeness"),
    [
        ("a = { min = 1, max = 1.01 }\nb = [0.0146484375, 0.03125, 3]", 8),
        ("a = [0, 1.75, 13]\nb = [-3, -0.0146484375]\nc = [-20, 0]\nrounding = 'ru'", 8),
        ("a = [0, 1.75, 13]\nb = [3, 0.109375]\nc = [0.5, 20]\nout = 'e4m3'", 8),
        ("a = { min = 0, max = 1e-6 }\nb = [0.5, 1.75]", None),
        (f"a = {A}\nb = {B}\nc = {C}", None),
    ],
)
def test_the_error_bound_limits_kappa_from_above(compute, subset, closeness):
    (row,) = compute(f"{UNIT}\n[kappa.small]\nk = 2\n{subset}")["kappa"]
    assert row["method"] == "exhaustive"
    assert row["kappa"] <= row["at_most"]
    assert closeness is None or row["at_most"] <= closeness * max(row["kappa"], 1)


@pytest.mark.parametrize("values", ["[1, inf]", "[1, 300]"])
def test_kappa_has_no_upper_limit_where_a_sum_may_overflow(compute, values):
    (row,) = compute(f"{UNIT}\n[kappa.large]\nk = 1\na = {values}\nb = {values}")["kappa"]
    assert row["at_most"] is None
