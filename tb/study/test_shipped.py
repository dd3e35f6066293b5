"""The shipped studies load, their applications work, and docs/findings.md says what they give."""

import functools
from pathlib import Path

import pytest

from mmalab import study

STUDIES = Path(__file__).resolve().parents[2] / "studies"


def values(results, metric, **axes):
    """In the order of the points. set_x stands for set.x, and schedule_x for schedule.x."""
    wanted = {
        name.replace("set_", "set.").replace("schedule_", "schedule."): value
        for name, value in axes.items()
    }
    rows = [row for row in results["accuracy"] if wanted.items() <= row["axes"].items()]
    assert rows
    return [row["metrics"][metric]["value"] for row in rows]


@pytest.mark.parametrize("file", sorted(STUDIES.glob("*.toml")), ids=lambda file: file.stem)
def test_a_shipped_study_loads_and_has_findings(root, file):
    assert study.load(file).points
    assert f"`{file.name}`" in (root / "docs/findings.md").read_text()


def test_each_word_of_bf16_gains_eight_bits(compute):
    results = compute("""
        [[sweep]]
        application = "multiword"
        arch = "mi300x"
        inputs = "bf16"
        words = [1, 2]
        k = 32
    """)
    one, two = values(results, "relative")
    assert 2**-10 < one < 2**-8 and 2**8 < one / two < 2**10


def test_ozaki_shows_when_crt_recovery_fails(compute):
    results = compute("""
        [[sweep]]
        application = "ozaki"
        arch = "h100"
        scaling = ["original-fast", "scale-invariant"]
        workload = "ones"
        exponent = [-2, 0]
        k = 1024
        trials = 1
        rows = 1
    """)
    assert values(results, "crt_failures") == [1, 0, 0, 0]
    assert values(results, "correctly_rounded") == [0, 1, 1, 1]


def test_refinement_converges_only_on_systems_that_its_factors_resolve(compute):
    results = compute("""
        [[sweep]]
        application = "refinement"
        arch = "h100"
        inputs = "bf16"
        size = 16
        block = 2
        condition = [10, 1e12]
        max_steps = 20
        trials = 2
    """)
    assert values(results, "converged") == [1, 0]
    assert values(results, "iterations")[1] is None
    assert values(results, "backward_error")[0] < 1e-15 < values(results, "first_backward_error")[0]


@pytest.fixture
def shipped(run, tmp_path):
    """shipped(name) runs that study, and gives values() for its results."""

    def run_study(name):
        results = study.run(STUDIES / f"{name}.toml", tmp_path, program=run.path)
        return functools.partial(values, results)

    return run_study


def printed(*figures):
    """To the two digits of the findings."""
    return pytest.approx(list(figures), rel=0.05, abs=0)


@pytest.mark.long
def test_findings_of_ozaki_scaling(shipped):
    found = functools.partial(shipped("ozaki-scaling"), moduli=14)
    errors = functools.partial(found, "relative", workload="phi = 0.5")
    assert list(set(errors(scaling="scale-invariant"))) == printed(1.3e-15)
    assert list(set(errors(scaling="accurate"))) == printed(1.4e-15)
    assert errors(scaling="original-fast", exponent=20) == printed(4.5e-9)
    failures = functools.partial(found, "crt_failures")
    assert failures(scaling="original-fast", exponent=-2) == printed(1, 0.44, 0)
    assert set(failures(scaling="scale-invariant") + failures(scaling="accurate")) == {0}


@pytest.mark.long
def test_findings_of_hopper_promotion(shipped):
    errors = functools.partial(shipped("hopper-promotion"), "relative", arch="h100", k=65536)
    assert errors(schedule_promote=128) == printed(1.2e-4, 1.6e-4, 5.0e-4)
    assert errors(schedule_promote="none") == printed(5.9e-3, 6.7e-3, 0.55)


@pytest.mark.long
def test_findings_of_vendors_refinement(shipped):
    found = shipped("vendors-refinement")
    for inputs, words, hardest in (("bf16", 1, 1e3), ("fp16", 1, 1e4), ("bf16", 2, 1e6)):
        converged = functools.partial(found, "converged", inputs=inputs, words=words)
        assert (converged(condition=hardest), converged(condition=10 * hardest)) == (
            [1] * 5,
            [0] * 5,
        )


@pytest.mark.long
def test_findings_of_gpu_survey(shipped):
    errors = shipped("gpu-survey")("relative", workload="normal")
    assert errors == printed(8.6e-7, 1.7e-6, 1.7e-6, 1.2e-6, 1.2e-6, 2.7e-7, 3.4e-7, 1.8e-7, 1.8e-7)


@pytest.mark.long
def test_findings_of_rounding_bias(shipped):
    found = functools.partial(shipped("rounding-bias"), k=10**6)
    errors = found("relative", workload="normal")
    assert errors == printed(3.1e-5, 1.2e-3, 8.5e-6, 6.0e-6, 1.5e-6, 1.0e-5)
    biases = found("magnitude_bias", workload="all-positive")
    assert biases == printed(-2.0e-2, -6.0e-3, -5.1e-3, -1.1e-5, -5.5e-7, -9.9e-6)


@pytest.mark.long
def test_findings_of_vendors_multiword(shipped):
    errors = functools.partial(shipped("vendors-multiword"), "relative", k=32768)
    two_words = errors(inputs="fp16", word_sum="smallest-first")
    assert two_words == printed(5.0e-5, 3.8e-5, 1.4e-6, 1.4e-6, 9.5e-7, 3.4e-7)
    assert errors(inputs="fp32") == printed(2.8e-6)


@pytest.mark.long
def test_findings_of_bits_and_gates(run, tool, tmp_path):
    tool("yosys")
    results = study.run(STUDIES / "bits-and-gates.toml", tmp_path, program=run.path)
    front = {
        (row["axes"]["set.n_fma"], row["axes"]["set.extra_bits"]): row
        for row in results["pareto"][0]["points"]
        if not row["gpu"]
    }
    narrow, wide = front[32, -10], front[32, 2]
    assert [narrow["error"], wide["error"]] == printed(4.6e-4, 7.2e-9)
    assert [wide["transistors"] / narrow["transistors"]] == printed(1.26)
    assert all(row["kappa"] <= row["at_most"] for row in results["kappa"])
    for row in results["properties"]:
        knobs = results["designs"][row["design"]]["knobs"]
        if row["property"] == "monotonicity":
            assert (row["verdict"] == "fails") == (
                int(knobs["n_fma"]) > 2 ** int(knobs["extra_bits"])
            )


@pytest.mark.long
def test_findings_of_guaranteed_error(run, tool, tmp_path):
    tool("yosys")
    results = study.run(STUDIES / "guaranteed-error.toml", tmp_path, program=run.path)
    tasks = [task["designs"] for task in results["conclusion"]["tasks"]]
    best = [rows[0] for rows in tasks]
    assert [row["transistors_per_product"] for row in best] == printed(4357, 3971, 1601)
    assert [row["axes"].get("set.fraction_bits") for row in best[:2]] == [20, 19]
    for rows in tasks:
        undecided = [row for row in rows if "undecided" in row["why_not"]]
        assert all(row["transistors"] > rows[0]["transistors"] for row in undecided)
    passing = {"Blackwell", "CDNA 3", "RDNA 4", "Arm", "RISC-V"}
    for rows in tasks:
        marked = {row["mark"]: row["meets"] for row in rows if row["mark"]}
        assert marked == dict.fromkeys(passing, True) | {"Hopper": False}
    exact = [row for rows in tasks for row in rows if row["axes"].get("label") == "exact"]
    assert [row["transistors_per_product"] for row in exact] == printed(5327, 7632, 1967)
