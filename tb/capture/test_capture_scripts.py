"""scripts/fetch-captures and scripts/replay-captures, against a local git repository."""

import os
import subprocess

import pytest


@pytest.fixture
def upstream(tmp_path, tool):
    """The environment that points the scripts at the first of two commits."""
    repository = tmp_path / "upstream"
    vectors = repository / "model_validation/x.vec"
    vectors.parent.mkdir(parents=True)

    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        command = [tool("git"), "-C", repository, *identity, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    git("init")
    for d in ["3f800000", "deadbeef"]:
        vectors.write_text(f"@ arch=h100 a=fp16 b=fp16 acc=fp32\n3c00 | 3c00 | 0 | {d}\n")
        git("add", ".")
        git("commit", "-m", d)
    return {
        "MMALAB_CAPTURES_URL": str(repository),
        "MMALAB_CAPTURES_COMMIT": git("rev-parse", "HEAD~"),
        "MMALAB_CAPTURES": str(tmp_path / "captures/fetched"),
        "MMALAB_SHARED": str(tmp_path / "no-shared"),
        "CI": "",
    }


@pytest.fixture
def replay_captures(root, run):
    def call(environment):
        return subprocess.run(
            [root / "scripts/replay-captures"],
            env={**os.environ, "MMALAB": run.path, **environment},
            capture_output=True,
            text=True,
            check=False,
        )

    return call


def test_the_pinned_commit_is_fetched_once(replay_captures, upstream, tmp_path):
    assert "1 of 1 vectors match" in replay_captures(upstream).stdout
    (tmp_path / "upstream").rename(tmp_path / "gone")
    assert "1 of 1 vectors match" in replay_captures(upstream).stdout


def test_shared_captures_come_first(replay_captures, upstream, shared, tmp_path):
    result = replay_captures({**upstream, "MMALAB_SHARED": str(shared(""))})
    assert "120,000 of 120,000" in result.stdout
    assert not (tmp_path / "captures").exists()


@pytest.mark.parametrize(("ci", "status"), [("", 0), ("true", 2)])
def test_without_captures_users_get_vectors_and_ci_fails(
    replay_captures, upstream, tmp_path, ci, status
):
    result = replay_captures({**upstream, "MMALAB_CAPTURES_COMMIT": "1" * 40, "CI": ci})
    assert result.returncode == status
    assert "No hardware captures" in result.stderr
    assert ("published.vec" in result.stdout) == (status == 0)
    assert not list((tmp_path / "captures").iterdir())
