"""Scripts written for 0.1.0 find its flags, its JSON keys and its Python names."""

import json
import runpy
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SURFACE = runpy.run_path(str(HERE / "surface.py"))
KEYS = json.loads((HERE / "0.1.0/json_keys.json").read_text())
TOOLS = {"cost": ["yosys"], "prove": ["yosys", "z3"]}


def require_all(pinned, found):
    assert pinned
    if lost := sorted(set(pinned) - set(found)):
        pytest.fail("\n".join(["0.1.0 had these:", *lost]), pytrace=False)


def test_flags(run, monkeypatch):
    monkeypatch.setenv("MMALAB_PYTHON", sys.executable)
    require_all((HERE / "0.1.0/flags.txt").read_text().splitlines(), SURFACE["flags"](run.path))


@pytest.mark.parametrize("command", KEYS)
def test_json_keys(run, tool, command):
    for name in TOOLS.get(command.split()[0], []):
        tool(name)
    require_all(KEYS[command], SURFACE["json_keys"](run.path, command))


def test_python_names_and_keywords():
    require_all((HERE / "0.1.0/python.txt").read_text().splitlines(), SURFACE["python_names"]())
