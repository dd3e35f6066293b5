"""Each search finds what is known to fail, and each counter-example is one."""

import numpy as np
import pytest

import mmalab
from mmalab.study.tables import vector_files

# docs/findings.md says how each follows from the wiring.
FAILING = {
    "v100": {"monotonicity", "factoring", "scaling-subnormal"},
    "h100": {"monotonicity", "factoring", "scaling-subnormal"},
    "mi100": set(),
    "mi250": {"lane-order", "scaling-subnormal"},
    "mi300x": {"negation", "factoring", "scaling-subnormal"},
}


def study(sweep):
    return f"properties = true\nproperty_cases = 4096\nsweep = {{ k = 1, trials = 1, {sweep} }}"


def failing(results):
    return {row["property"] for row in results["properties"] if row["verdict"] == "fails"}


def evaluated(vector, unit):
    a, b, c = (
        np.array([float.fromhex(x) if "x" in x else float(x) for x in vector[name].split(",")])
        for name in "abc"
    )
    return a * b, c[0], float(mmalab.dot(a, b, c[0], arch=unit, input_rounding="exact"))


def check_counter_examples(results, unit):
    for row in (row for row in results["properties"] if row["verdict"] == "fails"):
        (p, c, d), (q, c2, d2) = (evaluated(vector, unit) for vector in row["counter_example"])
        scaling = (q == 2 * p).all() and c2 == 2 * c and d2 != 2 * d
        assert {
            "monotonicity": (q >= p).all() and c2 >= c and d2 < d,
            "factoring": (q == p).all() and c2 == c and d2 != d,
            "lane-order": sorted(q) == sorted(p) and c2 == c and d2 != d,
            "negation": (q == -p).all() and c2 == -c and d2 != -d,
            "scaling": scaling,
            "scaling-subnormal": scaling,
        }[row["property"]], row


@pytest.mark.parametrize("gpu", FAILING)
def test_gpus_fail_what_their_wiring_breaks(compute, gpu):
    results = compute(study(f'arch = "{gpu}", inputs = "fp16"'))
    assert failing(results) == FAILING[gpu]
    assert all(row["cases"] > 500 for row in results["properties"])
    check_counter_examples(results, mmalab.unit(gpu, "fp16"))


@pytest.mark.parametrize(
    ("knob", "value", "name", "fails"),
    [
        ("exponent_floor", -4, "scaling", True),
        ("rounding", "rd", "negation", True),
        ("normalise_products", "true", "factoring", False),
        ("extra_bits", "exact", "monotonicity", False),
    ],
)
def test_one_knob_changes_a_verdict(compute, knob, value, name, fails):
    results = compute(study(f'arch = "h100", inputs = "fp16", set.{knob} = {value!r}'))
    assert (name in failing(results)) == fails != (name in FAILING["h100"])
    check_counter_examples(results, mmalab.unit("h100", "fp16", **{knob: value}))


def test_a_short_instruction_is_a_block_of_its_own_length(compute):
    results = compute(study('arch = "h100", inputs = "fp16", set.k = 8'))
    assert "factoring" in failing(results) and "lane-order" not in failing(results)


def test_an_integer_unit_is_not_passed_by_default(compute):
    rows = compute(study('arch = "h100", inputs = "int8"'))["properties"]
    assert {row["verdict"] for row in rows} == {"not applicable"}


def test_every_vector_replays_on_systemc(compute, run, tmp_path):
    results = compute("""
        properties = true
        property_cases = 1
        kappa.wide = { a = { min = -4, max = 4 }, b = [1, 3], c = [0, 3], budget = 512 }
        all = { k = 1, trials = 1 }
        [[sweep]]
        arch = "h100"
        set.inputs = "binary8p4se"
        set.rounding = ["rz", "sra"]
        [[sweep]]
        arch = "b200"
        inputs = "e2m1"
        scale = "ue4m3/16"
        [[sweep]]
        arch = "mi300x"
        inputs = ["fp64", "tf32", "int8"]
    """)
    (tmp_path / "designs").mkdir()
    for id, design in results["designs"].items():
        (tmp_path / f"designs/{id}.toml").write_text(design["toml"])
    files = vector_files(results)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    count = 6 + sum(len(row["counter_example"]) for row in results["properties"])
    assert count > 12
    report = run("replay", *(tmp_path / name for name in files)).stdout
    assert f"{count} of {count} vectors match on sc" in report
