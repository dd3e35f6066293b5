"""Requirements, guaranteed bounds, and what a report concludes from them."""

import json
import re

import pytest

import mmalab
from mmalab import study
from mmalab.study.charts import charts_of, label_of
from mmalab.study.report import report_html
from mmalab.study.tables import csv_files

WINDOWS = """
    [all]
    arch = "v100"
    k = 4
    trials = 2
    rows = 4
    columns = 4

    [[sweep]]
    set.inputs = "binary8p4se"
    set.fraction_bits = [10, 15, 18]
"""


def one_window(bits):
    return WINDOWS.replace("[10, 15, 18]", str(bits))


def text_of(document):
    return re.sub(r"<[^>]*>", " ", report_html(document, [], []).split("</style>")[1])


def verdicts(document):
    (task,) = document["conclusion"]["tasks"]
    return {row["axes"].get("set.fraction_bits"): row["why_not"] for row in task["designs"]}


def test_the_bounds_are_those_of_the_command(compute, run):
    document = compute(f"bounds = true\n{one_window(10)}schedule = 'promote=4'\nk = 20")
    knobs = ["a=binary8p4se", "b=binary8p4se", "fraction_bits=10"]
    options = [word for knob in knobs for word in ("--set", knob)]
    options += ["--k", 20, "--schedule", "promote=4", "--json"]
    told = json.loads(run("bound", "--arch", "v100", *options).stdout)
    metrics = {name: each["value"] for name, each in document["accuracy"][0]["metrics"].items()}
    for name, operands in (("bound", "all"), ("normal_bound", "normal")):
        assert metrics[name] == told[operands]["relative"]
        for key in ("attained", "absolute", "safe_exponent"):
            assert metrics[f"{name}_{key}"] == told[operands][key]
    assert document["conclusion"] is None


def test_a_design_is_judged_by_its_bound_and_not_by_the_sample(compute):
    document = compute(f"{WINDOWS}\n[require]\nrelative = '2^-12'")
    assert verdicts(document) == {18: "", **dict.fromkeys((10, 15), "a witness exceeds the limit")}
    rows = document["conclusion"]["tasks"][0]["designs"]
    assert [row["meets"] for row in rows] == [True, False, False]
    assert rows[2]["largest_observed"] < 2**-12 < rows[2]["attained"]
    text = text_of(document)
    assert text.index("Of 3 designs tried, 1 meets it") < text.index("confidence")
    assert "largest observed" in text and "worst " not in text.replace("_worst", "")

    normal = compute(f"{WINDOWS}\n[require]\nrelative = '2^-12'\noperands = 'normal'")
    assert [bits for bits, reason in verdicts(normal).items() if not reason] == [15, 18]


@pytest.mark.parametrize(
    ("knob", "required", "reason"),
    [
        ("set.flush_inputs = true", "", "the absolute part of its bound is too large"),
        ("set.flush_inputs = true", "absolute = 100", ""),
        ("set.carry_bits = 1", "", "too few carry bits"),
        ("", "properties = 'factoring'", "factoring fails"),
        ("", "properties = 'lane-order'", ""),
    ],
)
def test_a_small_relative_bound_is_not_enough(compute, knob, required, reason):
    text = f"property_cases = 1024\n{one_window(18)}{knob}\n[require]\nrelative = 1e-3\n{required}"
    found = verdicts(compute(text))[18]
    assert reason in found and bool(reason) == bool(found)


@pytest.mark.parametrize(
    "objective",
    ["transistors", *(pytest.param(each, marks=pytest.mark.long) for each in ("area", "delay"))],
)
def test_the_cheapest_comes_first(compute, run, tool, objective):
    tool("yosys")
    if objective != "transistors":
        tool("sta")
    liberty = "" if objective == "transistors" else "osu018"
    document = compute(f"""
        cost = {{ gpus = [], liberty = "{liberty}" }}
        require = {{ relative = 0.3, objective = "{objective}" }}
        [[sweep]]
        arch = "v100"
        set = {{ inputs = "e2m1", acc = "e5m2", n_fma = 1, fraction_bits = [9, 1, 7] }}
        k = 1
    """)
    rows = document["conclusion"]["tasks"][0]["designs"]
    key = "delay_ns" if objective == "delay" else f"{objective}_per_product"
    assert [row["meets"] for row in rows] == [True, True, False]
    assert 0 < rows[0][key] < rows[1][key]
    assert f"The best is {rows[0]['design']}" in text_of(document)


def test_a_cheaper_design_that_is_undecided_is_named(compute, tool):
    tool("yosys")
    document = compute("""
        cost = { gpus = [] }
        require = { relative = 0.26 }
        [[sweep]]
        arch = "v100"
        set = { inputs = "e2m1", acc = "e5m2", n_fma = 1, fraction_bits = [9, 7] }
        k = 1
    """)
    assert "Better but undecided: d2." in text_of(document)


def test_no_table_rounds_a_guarantee_down(compute):
    document = compute(
        "bounds = true\n[[sweep]]\narch = 'h100'\ninputs = 'fp64'\nk = 1\ntrials = 1"
    )
    assert 1.11e-16 < document["accuracy"][0]["metrics"]["bound"]["value"] < 1.111e-16
    assert re.search(r"1\.12e-16 +1\.11e-16 +\S+ +1023 ", text_of(document))


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("relative = '2**-12'", 'such as 1e-4 or "2\\^-12"'),
        ("relative = 0.1\nobjective = 'delay'", "needs a \\[cost\\] with liberty"),
        ("relative = 0.1\nobjective = 'depth'", "needs cost = true"),
        ("operands = 'normal'", "needs relative"),
        ("", "needs relative, or properties"),
        ("relative = 0.1\n[cost]\nliberty = 'no.lib'", "cannot be read"),
    ],
)
def test_a_bad_requirement_is_refused(write, table, reason):
    with pytest.raises(mmalab.Error, match=reason):
        study.load(write(f"{WINDOWS}\n[require]\n{table}"))


def test_a_marked_datapath_is_starred_and_each_column_comes_once(compute):
    marked = "[[sweep]]\nmark = 'Arm'\narch = 'arm'\ninputs = 'e4m3'\nset.inputs = 'binary8p4se'"
    document = compute(f"{one_window(18)}\n{marked}\n[require]\nrelative = '2^-12'")
    assert "Of 2 designs tried, 2 meet it" in text_of(document) and "★ Arm" in text_of(document)
    columns = csv_files(document)["conclusion.csv"].splitlines()[0].split(",")
    assert columns.count("mark") == 1


def test_results_clamped_by_a_final_cast_are_counted(compute):
    document = compute("""
        [[sweep]]
        arch = "h100"
        workload = "ones"
        schedule.out = "e4m3"
        k = [448, 449]
        trials = 2
        rows = 3
        columns = 1
    """)
    assert [row["metrics"]["clamped"]["value"] for row in document["accuracy"]] == [0, 1]
    assert "clamped by a final cast: 6, in 1 point." in text_of(document)


def test_a_plot_of_the_required_bound_shows_the_limit(write, tmp_path):
    plots = "[[plot]]\ny = 'bound'\n[[plot]]\ny = 'normal_bound'"
    study.run(write(f"{WINDOWS}\n[require]\nrelative = '2^-12'\n{plots}"), tmp_path / "out")
    drawn = [(tmp_path / f"out/plots/plot-{n}.svg").read_text() for n in (1, 2)]
    assert ["stroke-dasharray" in svg for svg in drawn] == [True, False]


def test_a_legend_names_block_scales(write):
    plan = study.load(
        write("""
        all = { arch = "b200", k = [64, 128] }
        sweep = [{ inputs = "e4m3" }, { inputs = "e2m1", instr = "mxf4" }]
    """)
    )
    chart = charts_of(plan)[0]
    labels = {label_of(axes, chart.plot.series) for axes in chart.points.values()}
    assert sorted("ue8m0/32" in label for label in labels) == [False, True]
