"""However a study is run, stopped or divided, it gives the same bytes."""

import json
import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import mmalab
from mmalab import study

TEXT = """
seed = 7
properties = "monotonicity"
property_cases = 1
kappa.some = { a = { min = 1, max = 2 }, b = { min = 1, max = 2 }, budget = 512 }
plot = { x = "k", y = "relative", panels = [] }
[[sweep]]
arch = "h100"
set.rounding = ["rz", "src"]
workload = ["normal", "heavy-tailed"]
k = [16, 100, 1000]
trials = 2
rows = 24
"""
POINTS = 16


def contents(folder):
    files = (
        path for path in folder.rglob("[!.]*.*") if "shard-" not in str(path.relative_to(folder))
    )
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "question.toml"
    path.write_text(TEXT)
    return path


@pytest.fixture(scope="module")
def whole(file):
    study.run(file, file.parent / "whole", threads=1)
    files = contents(file.parent / "whole")
    assert {"report.html", "accuracy.csv", "plots/plot-1.pdf", "kappa.vec"} <= files.keys()
    return files


@pytest.fixture
def finished(file, whole, tmp_path):
    return shutil.copytree(file.parent / "whole", tmp_path / "out")


@pytest.fixture
def shards(file, tmp_path):
    for index in (1, 2, 3):
        study.run(file, tmp_path / "out", shard=f"{index}/3")
    return tmp_path / "out"


def test_a_file_that_is_written_again_keeps_its_mode(file, finished):
    table = finished / "accuracy.csv"
    table.write_text("stale")
    table.chmod(0o640)
    study.redraw(file, finished)
    assert (table.stat().st_mode & 0o777, table.read_text() == "stale") == (0o640, False)


def test_threads_change_no_byte(file, whole, tmp_path):
    results = study.run(file, tmp_path / "out", threads=5)
    assert contents(tmp_path / "out") == whole
    assert results == json.loads(whole["results.json"])


def test_the_seed_changes_the_numbers(compute, whole):
    first = json.loads(whole["results.json"])["accuracy"][0]["metrics"]["relative"]
    assert compute(TEXT.replace("= 7", "= 8"))["accuracy"][0]["metrics"]["relative"] != first


def stopped_after_a_point(run, file, out, signal_number):
    command = [run.path, "study", file, "-o", out]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(out.glob("points/0*.json")):
            time.sleep(0.002)
        process.send_signal(signal_number)
        return process.wait(), process.stderr.read()


def test_a_killed_study_resumes_and_computes_no_point_twice(run, file, whole, tmp_path):
    out = tmp_path / "out"
    assert stopped_after_a_point(run, file, out, signal.SIGKILL)[0] == -signal.SIGKILL
    kept = {path: path.stat().st_ino for path in out.glob("points/0*.json")}
    assert kept and not (out / "report.html").exists()
    resumed = run("study", file, "-o", out)
    assert f"resuming: {len(kept)} of {POINTS} points" in resumed.stderr
    assert resumed.stdout == f"{out}/report.html\n"
    assert {path: path.stat().st_ino for path in kept} == kept
    assert contents(out) == whole


def test_ctrl_c_says_how_to_go_on(run, file, tmp_path):
    status, message = stopped_after_a_point(run, file, tmp_path / "out", signal.SIGINT)
    assert (status, message.count("\n")) == (130, 1)
    assert "the same command resumes" in message


def test_damaged_points_are_computed_again(file, whole, finished):
    (finished / "points/000001.json").write_text('{"plan_sha')
    edited = finished / "points/000002.json"
    edited.write_text(edited.read_text().replace('"value": ', '"value": -', 1))
    counts = []
    study.run(file, finished, progress=lambda done, total: counts.append(done))
    assert counts == [POINTS - 2, POINTS - 1, POINTS]
    assert contents(finished) == whole


def test_a_changed_study_file_is_refused_and_nothing_is_touched(run, write, whole, finished):
    changed = write(TEXT.replace("seed = 7", "seed = 8"))
    assert "a different study file" in run("study", changed, "-o", finished, status=2).stderr
    with pytest.raises(mmalab.Error, match="a different study file"):
        study.redraw(changed, finished)
    assert contents(finished) == whole


def test_new_words_need_redraw(write, finished):
    retitled = write(f'title = "A new title"\n{TEXT}')
    with pytest.raises(mmalab.Error, match="--redraw can use them"):
        study.run(retitled, finished)
    study.redraw(retitled, finished)
    assert "<h1>A new title</h1>" in (finished / "report.html").read_text()


@pytest.mark.parametrize("changed", ["mine.toml", "a.npy"])
def test_a_changed_design_or_matrix_is_refused(write, tmp_path, changed):
    write(mmalab.unit("h100").toml(), "mine.toml")
    np.save(tmp_path / "a.npy", np.ones((2, 2)))
    file = write("""
        workload.mine = { a = "a.npy", b = "a.npy" }
        sweep = { arch = "mine.toml", workload = "mine" }
    """)
    plan = study.load(file)
    study.run(plan, tmp_path / "out", shard="1/1")
    if changed == "a.npy":
        np.save(tmp_path / "a.npy", np.eye(2))
    else:
        write(mmalab.unit("a100").toml(), "mine.toml")
    with pytest.raises(mmalab.Error, match="before a design or a matrix"):
        study.run(file, tmp_path / "out", shard="1/1")
    with pytest.raises(mmalab.Error, match=f"{changed} has changed since the study began"):
        study.run(plan, tmp_path / "other", shard="1/1")


def test_a_folder_of_other_files_is_not_overwritten(file, tmp_path):
    (tmp_path / "accuracy.csv").write_text("mine")
    with pytest.raises(mmalab.Error, match=r"accuracy\.csv could be overwritten"):
        study.run(file, tmp_path)
    assert contents(tmp_path) == {"accuracy.csv": b"mine"}


def test_a_full_disk_leaves_no_half_written_file(run, file, whole, tmp_path):
    def limit():
        most = len(whole["manifest.json"])  # which is written first, and is large
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

    result = run("study", file, "-o", tmp_path / "out", status=2, preexec_fn=limit)
    assert "cannot write" in result.stderr and "manifest.json" not in result.stderr
    assert contents(tmp_path / "out").items() < whole.items()
    assert not list(tmp_path.rglob("*.tmp"))


def test_merged_shards_are_the_whole_study(run, file, whole, tmp_path):
    study.run(file, tmp_path / "here", shard="1/2")
    run("study", file, "-o", tmp_path / "there", "--shard", "2/2")
    assert len(list(tmp_path.glob("*/shard-*/points/*.json"))) == POINTS
    places = "--from", tmp_path / "here", "--from", tmp_path / "there/shard-2-of-2"
    run("study", file, "-o", tmp_path / "out", "--merge", *places)
    assert contents(tmp_path / "out") == whole


def test_a_merge_refuses_missing_doubled_and_foreign_shards(file, write, shards, tmp_path):
    def refused(message, *places):
        with pytest.raises(mmalab.Error, match=message):
            study.merge(file, shards, places)
        assert not contents(shards)

    first, second, third = sorted(shards.iterdir())
    refused("missing shards: 2/3", first, third)
    refused("holds no shard", tmp_path / "nowhere")
    refused("doubled shard", shards, shutil.copytree(first, tmp_path / "copy"))

    study.run(file, tmp_path / "finer", shard="3/16")
    refused("foreign shard.*split the study differently", first, second, tmp_path / "finer")
    study.run(write(TEXT.replace("= 7", "= 8")), tmp_path / "other", shard="3/3")
    refused("foreign shard.*different study file", first, second, tmp_path / "other")

    point = min(third.glob("points/*.json"))
    shutil.copy(tmp_path / "other" / point.relative_to(shards), point)
    refused("is not this study's point")
    point.unlink()
    refused("missing points.*run --shard 3/3 again")


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "a/b", "1/1000000", ""])
def test_a_bad_shard_is_refused(file, tmp_path, shard):
    with pytest.raises(mmalab.Error, match="a shard is i/n"):
        study.run(file, tmp_path, shard=shard)


def test_two_dask_workers_give_the_same_bytes(file, whole, tmp_path):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, **options)
    with cluster, Client(cluster) as client:
        study.run(file, tmp_path / "out", client=client)
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count).values()
    assert len(tasks) == 2 and min(tasks) > 0 and sum(tasks) >= POINTS
    assert contents(tmp_path / "out") == whole


def test_a_dry_run_counts_and_writes_nothing(run, file, tmp_path):
    lines = run("study", file, "--dry-run", "-o", tmp_path / "out").stdout.splitlines()
    assert dict(map(str.split, lines)) == {
        "points": str(POINTS),
        "accuracy": "12",
        "property": "2",
        "kappa": "2",
        "designs": "2",
        "products": f"{4 * 2 * 24 * 16 * 1116:,}",
    }
    assert not (tmp_path / "out").exists()


def test_a_failed_standard_output_is_one_line_of_error(run, file):
    with open("/dev/full", "w") as full:
        command = [run.path, "study", file, "--dry-run"]
        result = subprocess.run(
            command, stdout=full, stderr=subprocess.PIPE, text=True, check=False
        )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)


def test_a_terminal_gets_a_progress_bar(run, file, tmp_path):
    reader, terminal = pty.openpty()
    command = [run.path, "study", file, "-o", tmp_path, "--shard", "1/4"]
    subprocess.run(command, stderr=terminal, stdout=subprocess.DEVNULL, check=True)
    os.close(terminal)
    shown = b""
    with open(reader, "rb", buffering=0) as screen:
        while b"4 of 4" not in shown:
            shown += screen.read(4096)
    assert b"[############............] 2 of 4 points" in shown


def test_a_copy_outside_a_checkout_says_what_to_run_and_then_works(run, file, tmp_path):
    def attempt(**variables):
        environment = {"PATH": os.environ["PATH"], "MMALAB_PYTHON": sys.executable, **variables}
        command = [program, "study", file, "--dry-run"]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    (tmp_path / "bin").mkdir()
    program = shutil.copy(run.path, tmp_path / "bin")
    (tmp_path / "stale").mkdir()
    (tmp_path / "stale/mmalab.py").write_text('__version__ = "0.0"')
    failed = attempt(PYTHONPATH=tmp_path / "stale")
    assert failed.returncode == 2 and "its package is version 0.0" in failed.stderr
    assert "\n    scripts/setup-python\n    export MMALAB_PYTHON=" in failed.stderr
    assert "no python3 on PATH" in attempt(MMALAB_PYTHON="", PATH=tmp_path).stderr
    assert attempt(PYTHONPATH=Path(mmalab.__file__).parents[1]).returncode == 0

    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/setup-python").touch()
    in_checkout = attempt(PYTHONPATH=tmp_path / "stale").stderr
    assert in_checkout.endswith(f"run\n    {tmp_path}/scripts/setup-python\n")


def test_a_folder_from_a_later_version_is_refused(file, finished):
    manifest = finished / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"mmalab": "0.100.0"}))
    with pytest.raises(mmalab.Error, match=r"mmalab 0\.100\.0, which is newer"):
        study.redraw(file, finished)
