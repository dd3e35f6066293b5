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
    assert errors(schedule_promote=128) == printed(1.3e-4, 1.6e-4, 5.0e-4)
    assert errors(schedule_promote="none") == printed(5.9e-3, 6.6e-3, 0.55)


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
