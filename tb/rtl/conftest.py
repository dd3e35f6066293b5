"""Fixtures for the tests of the RTL."""

import json

import pytest


@pytest.fixture(autouse=True)
def _verilator(tool):
    tool("verilator")


@pytest.fixture
def hard_vectors(run, tmp_path):
    """hard_vectors(*UNIT) is a file of hard vectors with the results of `ref`."""

    def write(*unit, count=2000):
        stimulus = run("gen", *unit, "--kind", "hard", "--count", count, "--seed", 1).stdout
        path = tmp_path / "hard.vec"
        run("eval", "-o", path, stdin=stimulus)
        return path

    return write


@pytest.fixture
def report(run):
    """report("replay", ...) is that command's JSON."""
    return lambda *words, **options: json.loads(run(*words, "--json", **options).stdout)


@pytest.fixture
def edited_blocks(root, tmp_path):
    """edited_blocks(FILE, OLD, NEW) is a folder for --blocks with that one change."""

    def edit(name, old, new):
        text = (root / "rtl_models" / name).read_text()
        assert text.count(old) == 1
        folder = tmp_path / "blocks"
        folder.mkdir(exist_ok=True)
        (folder / name).write_text(text.replace(old, new))
        return folder

    return edit
