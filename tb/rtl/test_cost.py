"""`mmalab cost`."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from ..conftest import require
from . import cost_table
from .units import EXACT_FP8, KULISCH, TINY_FUSED, unit

TINY = unit("h100", "int8", "int32", "a=int4", "b=int4", "n_fma=1")

GATES = {"BUF": "A", "INV": "!A", "NAND": "!(A&B)", "NOR": "!(A|B)"}


@pytest.fixture(autouse=True)
def _yosys(tool):
    tool("yosys")


def by_name(cost):
    return {block["name"]: block for block in cost["blocks"]}


def test_the_total_is_the_sum_of_the_blocks(report):
    cost = report("cost", *TINY_FUSED)
    blocks = by_name(cost)
    route = ["decode_a", "multiply", "align", "add", "round", "encode"]
    assert set(blocks) == {*route, "decode_b", "decode_c"}
    for figure in ("cells", "transistors"):
        assert cost[figure] == sum(block[figure] for block in blocks.values())
    assert cost["depth"] == sum(blocks[name]["depth"] for name in route)
    assert all(0 < b["depth"] < b["cells"] < b["transistors"] for b in blocks.values())
    assert cost["area"] is None and "not for a vendor's silicon" in cost["note"]


def test_more_bits_cost_more_where_they_are_used(report):
    before = by_name(report("cost", *TINY_FUSED))
    after = by_name(report("cost", *TINY_FUSED[:-1], "fraction_bits=10"))
    assert after["multiply"] == before["multiply"]
    for block in ("align", "add", "round"):
        assert after[block]["transistors"] > before[block]["transistors"]


def test_a_second_run_reads_the_cache_unless_the_version_differs(run, tmp_path):
    script = tmp_path / "yosys"
    script.write_text(
        '#!/bin/sh\n[ "$1" != --version ] || exec echo "$RELEASE"\n'
        f'echo >> "{tmp_path}/runs"\nexec {shutil.which("yosys")} "$@"\n'
    )
    script.chmod(0o755)
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    first = run("cost", *TINY, env=environment).stdout
    (tmp_path / "runs").unlink()
    assert run("cost", *TINY, env=environment).stdout == first
    assert not (tmp_path / "runs").exists()
    assert run("cost", *TINY, env=environment | {"RELEASE": "next"}).stdout == first
    assert (tmp_path / "runs").exists()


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
    assert cost["delay_ns"] is None


@pytest.mark.parametrize("text", ["", "area", "library(x) { cell(y) { area: 1; } }"])
def test_a_useless_liberty_file_is_named(run, tmp_path, text):
    (tmp_path / "bad.lib").write_text(text)
    result = run("cost", *TINY, "--liberty", tmp_path / "bad.lib", status=2)
    assert "bad.lib" in result.stderr


@pytest.fixture
def osu018(tool):
    tool("sta")
    require(Path("/usr/share/qflow/tech/osu018").exists(), "qflow-tech-osu018")
    return ("--liberty", "osu018")


def test_the_open_library_gives_area_and_delay(run, report, osu018):
    cost = report("cost", *TINY, *osu018)
    # Its gates are 16 to 56 square micrometres, and take some 0.1 ns.
    assert 10 < cost["area"] / cost["cells"] < 60
    assert 0.02 < cost["delay_ns"] / cost["depth"] < 0.3
    text = run("cost", *TINY, *osu018).stdout
    assert "180 nm" in text and "180 nm" in cost["library"]
    assert f"area {cost['area']:.1f}, critical delay {cost['delay_ns']:.2f} ns" in text


def test_a_register_cuts_the_delay(report, osu018, tmp_path):
    def delay(middle):
        (tmp_path / "mine.sv").write_text(
            "module mine (input clk_i, input [5:0] a, b, c, output [5:0] d);\n"
            f"logic [5:0] p; {middle} a * b; assign d = p * c;\nendmodule\n"
        )
        return report("cost", "--rtl", tmp_path / "mine.sv", *osu018)["delay_ns"]

    whole = delay("assign p =")
    assert 0.4 * whole < delay("always_ff @(posedge clk_i) p <=") < 0.9 * whole


def test_an_undriven_signal_is_refused(run, edited_blocks):
    blocks = edited_blocks("mma_encode.sv", "assign fraction   = significand << 1;", "")
    assert "has no driver" in run("cost", *TINY_FUSED, "--blocks", blocks, status=2).stderr


def test_an_exact_sum_of_eight_fp8_products_is_cheap(report):
    assert report("cost", *EXACT_FP8)["transistors"] <= 100_000


def test_a_kulisch_accumulator_is_near_a_plain_one(report, shared):
    plain = report("cost", "--rtl", shared("cases/kulisch/baseline.sv"), "--top", "kul")
    assert report("cost", *KULISCH)["transistors"] <= 1.4 * plain["transistors"]


@pytest.mark.parametrize(
    "words",
    [
        words if words.startswith("kulisch") else pytest.param(words, marks=pytest.mark.long)
        for words in cost_table.UNITS
    ],
)
def test_the_manuals_table_is_true(run, root, words):
    if not subprocess.check_output(["yosys", "-V"], text=True).startswith("Yosys 0.23 "):
        pytest.skip("the table is that of Yosys 0.23")
    assert cost_table.row(run.path, words) in (root / "docs/rtl.md").read_text()
