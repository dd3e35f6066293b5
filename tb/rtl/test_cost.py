"""`mmalab cost`."""

import os
import shutil

import pytest

from .units import unit

SMALL = unit("v100", "fp16", "fp16", "a=e2m1", "b=e2m1", "n_fma=2", "fraction_bits=4")
TINY = unit("h100", "int8", "int32", "a=int4", "b=int4", "n_fma=1")

GATES = {"BUF": "A", "INV": "!A", "NAND": "!(A&B)", "NOR": "!(A|B)"}


@pytest.fixture(autouse=True)
def _yosys(tool):
    tool("yosys")


def by_name(cost):
    return {block["name"]: block for block in cost["blocks"]}


def test_the_total_is_the_sum_of_the_blocks(report):
    cost = report("cost", *SMALL)
    blocks = by_name(cost)
    route = ["decode_a", "multiply", "align", "add", "round", "encode"]
    assert set(blocks) == {*route, "decode_b", "decode_c"}
    for figure in ("cells", "transistors"):
        assert cost[figure] == sum(block[figure] for block in blocks.values())
    assert cost["depth"] == sum(blocks[name]["depth"] for name in route)
    assert all(0 < b["depth"] < b["cells"] < b["transistors"] for b in blocks.values())
    assert cost["area"] is None and "not for a vendor's silicon" in cost["note"]


def test_more_bits_cost_more_where_they_are_used(report):
    before = by_name(report("cost", *SMALL))
    after = by_name(report("cost", *SMALL[:-1], "fraction_bits=10"))
    assert after["multiply"] == before["multiply"]
    for block in ("align", "add", "round"):
        assert after[block]["transistors"] > before[block]["transistors"]


def test_a_second_run_reads_the_cache(run, tmp_path):
    script = tmp_path / "yosys"
    script.write_text(f'#!/bin/sh\necho >> "{tmp_path}/runs"\nexec {shutil.which("yosys")} "$@"\n')
    script.chmod(0o755)
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    first = run("cost", *TINY, env=environment).stdout
    (tmp_path / "runs").unlink()
    assert run("cost", *TINY, env=environment).stdout == first
    assert not (tmp_path / "runs").exists()


def test_area_comes_from_the_liberty_file(report, tmp_path):
    cells = ""
    for name, function in GATES.items():
        pins = "".join(f"pin({pin}) {{ direction: input; }}\n" for pin in "AB" if pin in function)
        output = f'pin(Y) {{ direction: output; function: "{function}"; }}'
        cells += f"cell({name}) {{\narea: 1000.25;\n{pins}{output}\n}}\n"
    library = tmp_path / "my cells; v1.lib"
    library.write_text(f"library(test) {{\n{cells}}}\n")
    cost = report("cost", *TINY, "--liberty", library)
    gates = cost["area"] / 1000.25
    assert gates == pytest.approx(round(gates), abs=1e-6)
    assert cost["cells"] < gates < 5 * cost["cells"]


@pytest.mark.parametrize("text", ["", "area", "library(x) { cell(y) { area: 1; } }"])
def test_a_useless_liberty_file_is_named(run, tmp_path, text):
    (tmp_path / "bad.lib").write_text(text)
    result = run("cost", *TINY, "--liberty", tmp_path / "bad.lib", status=2)
    assert "bad.lib" in result.stderr
