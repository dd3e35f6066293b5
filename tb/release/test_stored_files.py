"""Files that 0.1.0 wrote still open, and mean what they did."""

import csv
import json
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

import mmalab
from mmalab import study

RELEASE = Path(__file__).parent / "0.1.0"
FILES = RELEASE / "files"
STUDIES = RELEASE / "studies"
QUESTION = STUDIES / "question.toml"
NOW = mmalab.__version__


def test_vectors_replay_on_the_designs_that_they_name(run):
    assert "72 of 72 vectors match" in run("replay", FILES, "--engine", "ref").stdout


@pytest.mark.parametrize(
    "file", [FILES / "shown.toml", *sorted(FILES.glob("wirings/*"))], ids=lambda file: file.stem
)
def test_a_design_is_written_as_it_was(file):
    """A study's folder holds a hash of this text, comments and all."""
    text = file.read_text()
    assert mmalab.unit(str(file)).toml(tomllib.loads(text)["name"]) == text


def test_the_design_that_probe_found_is_still_a_v100(run):
    replayed = run("replay", FILES / "v100.vec", "--arch", FILES / "probed.toml")
    assert "40 of 40 vectors match" in replayed.stdout


def test_a_product_is_verified(run):
    claim = FILES / "a.csv", FILES / "b.csv", "--claimed", FILES / "d.npy", "--in", "fp16"
    run("verify", *claim, "--arch", "h100")
    run("verify", *claim, "--arch", "v100", status=1)


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.setenv("MMALAB_PYTHON", sys.executable)
    return lambda name: shutil.copytree(STUDIES / name, tmp_path / name)


def require_within(old, new, place="results.json"):
    """A later version may add keys."""
    if isinstance(old, dict):
        for key in old:
            assert key in new, f"{place} has lost {key}"
            require_within(old[key], new[key], f"{place}.{key}")
    elif isinstance(old, list):
        for index, pair in enumerate(zip(old, new, strict=True)):
            require_within(*pair, f"{place}[{index}]")
    else:
        assert old == new, place


def require_the_results_of_0_1_0(folder, computed_by):
    new = json.loads((folder / "results.json").read_text())
    require_within(
        json.loads((STUDIES / "finished/results.json").read_text()) | {"mmalab": NOW}, new
    )
    assert new["computed_by"] == computed_by


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_finished_study_redraws(copy):
    folder = copy("finished")
    study.redraw(QUESTION, folder)
    require_the_results_of_0_1_0(folder, {"0.1.0": [1, 2, 3, 4, 5, 6]})
    assert "version 0.1.0 computed points 1-6." in (folder / "report.html").read_text()
    assert (folder / "plots/plot-1.svg").exists()
    for name in ("accuracy.csv", "properties.csv", "kappa.csv"):
        require_within(rows_of(STUDIES / "finished" / name), rows_of(folder / name), name)


def test_a_half_finished_study_finishes_and_says_who_computed_what(run, copy):
    folder = copy("half")
    note = f"version 0.1.0 computed points 1-2, 4; version {NOW} computed points 3, 5-6"
    notes = run("study", QUESTION, "-o", folder).stderr
    assert "resuming: 3 of 6" in notes and note in notes
    assert note in (folder / "report.html").read_text()
    require_the_results_of_0_1_0(folder, {"0.1.0": [1, 2, 4], NOW: [3, 5, 6]})
    versions = {(row["point"], row["mmalab"]) for row in rows_of(folder / "accuracy.csv")}
    assert versions == {("1", "0.1.0"), ("2", "0.1.0"), ("3", NOW), ("4", "0.1.0")}
    for point in (STUDIES / "half/points").iterdir():
        assert (folder / "points" / point.name).read_bytes() == point.read_bytes()


def test_shards_of_two_versions_merge(copy):
    folder = copy("shards")
    study.run(QUESTION, folder, shard="2/2")
    study.merge(QUESTION, folder)
    require_the_results_of_0_1_0(folder, {"0.1.0": [1, 3, 5], NOW: [2, 4, 6]})
    assert study.redraw(QUESTION, folder)["computed_by"]["0.1.0"] == [1, 3, 5]


def test_another_study_is_still_refused(copy, tmp_path):
    other = tmp_path / "other.toml"
    other.write_text(QUESTION.read_text().replace("seed = 3", "seed = 4"))
    with pytest.raises(mmalab.Error, match="a different study file"):
        study.redraw(other, copy("finished"))
