"""Output that cannot be written is never a success, whatever the command."""

import os
import resource
import shlex
import signal
import subprocess

import pytest

PRINTING = [
    "--help",
    "list",
    "show --arch h100 --json",
    "replay x.vec",
    "replay x.vec --json",
    "eval x.vec",
    "gen --arch h100 --count 1",
    "explain x.vec:2",
    "convert 1 --to fp16",
    "gemm m.csv m.csv --arch h100 -o -",
    "verify m.csv m.csv --claimed m.csv --arch h100",
    "diff h100 h100 --in fp16 --acc fp32 --count 10",
]
WRITING = [
    "eval x.vec -o out",
    "gen --arch h100 -o out",
    "gemm m.csv m.csv --arch h100 -o out",
    "diff a100 h100 --in fp16 --acc fp32 -o out",
]


@pytest.fixture
def start(run, tmp_path):
    (tmp_path / "x.vec").write_text("@ arch=h100 a=fp16 b=fp16 acc=fp32\n0 | 0 | 0 | 0\n")
    (tmp_path / "m.csv").write_text("1.0,0.0\n0.0,1.0\n")

    def finish(command, stdout=subprocess.DEVNULL, **options):
        words = [run.path, *shlex.split(command)]
        return subprocess.run(
            words, cwd=tmp_path, stdout=stdout, stderr=subprocess.PIPE, check=False, **options
        )

    return finish


@pytest.mark.parametrize("command", PRINTING)
def test_a_full_disk_or_a_closed_pipe_on_standard_output(start, command):
    assert start(command).returncode == 0
    with open("/dev/full", "w") as full:
        result = start(command, full)
    assert result.returncode == 2 and b"No space left" in result.stderr
    reader, writer = os.pipe()
    os.close(reader)
    assert start(command, writer).returncode == -signal.SIGPIPE
    os.close(writer)


@pytest.mark.parametrize("command", WRITING)
def test_a_file_that_cannot_grow_leaves_the_old_one(start, tmp_path, command):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    (tmp_path / "out").write_text("old")
    result = start(command, preexec_fn=limit_files)
    assert result.returncode == 2 and b"out: cannot write" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.csv", "out", "x.vec"]
    assert (tmp_path / "out").read_text() == "old"
