"""`mmalab study` passes its arguments on, and Python checks them."""

import sys

import pytest

import mmalab
from mmalab.study.arguments import parse_arguments


@pytest.fixture
def parse(monkeypatch):
    def parse_line(line):
        monkeypatch.setattr(sys, "argv", ["study", *line.split()])
        return parse_arguments()

    return parse_line


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-o out", "FILE.toml is required"),
        ("q.toml", "-o DIR is required"),
        ("q.toml --output=", "-o DIR is required"),
        ("q.toml -o a -o b", "-o is given twice"),
        ("q.toml -o a --threads -1", "from 0 to 1024"),
        ("q.toml -o a --threads 1025", "from 0 to 1024"),
        ("q.toml -o a --merge --shard 1/2", "not allowed with"),
        ("q.toml --redraw --dry-run", "goes with neither"),
        ("q.toml -o a --from b", "--from needs --merge"),
    ],
)
def test_bad_usage_is_refused(parse, line, message):
    with pytest.raises(mmalab.Error, match=message):
        parse(line)


@pytest.mark.parametrize("rest", ["q.toml --from a b", "--from a q.toml --from b"])
def test_the_file_may_follow_from(parse, rest):
    options = parse(f"-o out --merge {rest}")
    assert (options.file, options.shards) == ("q.toml", ["a", "b"])


def test_the_program_passes_on_help_and_mistakes(run):
    assert "--shard I/N" in run("study", "--help").stdout
    failed = run("study", "q.toml", "--wrong", status=2)
    assert failed.stderr == "mmalab: unrecognized arguments: --wrong (see `mmalab study --help`)\n"
