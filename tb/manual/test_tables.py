"""The manual's tables of units, evidence and knobs agree with the program."""

import json
import re
import tomllib
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
OPERANDS = {
    "fp16": {"fp16"},
    "bf16": {"bf16"},
    "tf32": {"tf32"},
    "fp8": {"e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz"},
    "fp6": {"e3m2", "e2m3"},
    "fp4": {"e2m1"},
}


def text_of(page):
    return (ROOT / page).read_text()


def table(page, heading):
    """The rows of every table of the page whose first column has this heading."""
    pattern = rf"^\| {re.escape(heading)} \|.*\n\|[-:|]+\n((?:\|.*\n)+)"
    lines = "".join(re.findall(pattern, text_of(page), re.MULTILINE)).splitlines()
    assert lines, heading
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def names(cell):
    return re.findall(r"`([^`]+)`", cell)


def report(run, *arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


@pytest.fixture(scope="module")
def designs(run):
    return {design["name"]: design for design in report(run, "list")["designs"]}


def design_row(design):
    def operands(unit):
        formats = {name for pair in unit["operands"] for name in pair}
        return {kind for kind, members in OPERANDS.items() if members & formats}

    units = [unit for unit in design["units"] if operands(unit) and unit["instr"] != "ffma"]
    kinds = [kind for kind in OPERANDS if any(kind in operands(unit) for unit in units)]
    if any(unit["scales"] != ["none"] for unit in units):
        kinds.append("block scales")
    levels = [names(row[0])[0] for row in table("docs/gpus.md", "Level")]
    return [
        f"`{design['name']}`",
        design["description"],
        ", ".join(kinds),
        ", ".join(dict.fromkeys(unit["wiring"] for unit in units)),
        ", ".join(sorted({unit["evidence"] for unit in units}, key=levels.index)),
    ]


def test_the_table_of_designs(designs):
    rows = {names(row[0])[0]: row for row in table("docs/gpus.md", "`--arch`")}
    assert rows == {name: design_row(design) for name, design in designs.items()}


def test_the_readme_names_every_design(designs):
    cells = re.findall(r"^\|.*", text_of("README.md"), re.MULTILINE)
    assert set(designs) <= set(names(" ".join(cells)))


def test_the_levels_of_evidence(run):
    legend = run("list").stdout.split("Evidence:\n")[1].split("\n\n")[0]
    rows = [[names(level)[0], meaning] for level, meaning in table("docs/gpus.md", "Level")]
    assert [row for row in rows if row[0] != "none"] == [
        line.split(maxsplit=1) for line in legend.splitlines()
    ]


def test_the_evidence_of_sparse_forms(designs):
    files = [tomllib.loads(file.read_text()) for file in (ROOT / "datapaths").glob("*.toml")]
    stated = {
        (name, names(level)[0])
        for level, cell in table("docs/gpus.md", "Evidence for the sparse form")
        for name in names(cell)
        if name in designs
    }
    assert stated == {(f["name"], level) for f in files for level in f.get("sparse", {}).values()}


def test_the_counts_of_replayed_vectors(run, shared):
    folders = shared("vectors").parent
    replayed = report(run, "replay", shared("vectors"), shared("more-vectors"), "--engine", "ref")
    counts = Counter()
    for entry in replayed["sets"]:
        folder = Path(entry["file"]).relative_to(folders).parts[:2]
        counts[entry["origin"], folder] += entry["vectors"]
    stated = [row[1:3] for row in table("docs/gpus.md", "Devices")]
    assert sorted(stated) == sorted([origin, f"{n:,}"] for (origin, _), n in counts.items())
    captures = sum(count for (origin, _), count in counts.items() if origin == "capture")
    for page in ("docs/gpus.md", "README.md"):
        assert re.search(rf"{replayed['vectors']:,}.*of which {captures:,}", text_of(page))


# tb/vectors, tb/model, tb/fast and tb/rtl replay the table's other folders on these engines.
@pytest.mark.parametrize("engine", ["sc", pytest.param("rtl", marks=pytest.mark.long)])
def test_the_smaller_nvidia_sets_replay(run, shared, tool, engine):
    if engine == "rtl":
        tool("verilator")
    replayed = report(run, "replay", shared("more-vectors/nvidia"), "--engine", engine)
    assert replayed["vectors"] == 20_063


@pytest.mark.long
def test_the_coverage_of_the_public_captures(run, shared):
    captures = shared("vectors/khattak-mikaitis")
    units = report(run, "coverage", captures, "--search", 20_000, status=1)["units"]
    counts = Counter(
        (each["change"], each["verdict"]) for unit in units for each in unit["changes"]
    )
    assert {change: cells for change, *cells in table("docs/vectors.md", "Change")} == {
        change: [str(counts[change, "caught"]), str(counts[change, "missed"])]
        for change, _ in counts
    }


def test_every_knob_has_a_row_that_begins_with_its_default(run, tmp_path):
    defaults = {}
    # A later wiring's defaults win, as in the tables.
    for wiring in ("integer", "split", "grouped", "fused"):
        formats = 'inputs = "int8"\nacc = "int32"' if wiring == "integer" else 'inputs = "fp16"'
        design = tmp_path / f"{wiring}.toml"
        design.write_text(f'[[unit]]\n{formats}\nwiring = "{wiring}"\nn_fma = 4\n')
        defaults |= report(run, "show", design)["knobs"]
    rows = {knob: row[1] for row in table("docs/designs.md", "Knob") for knob in names(row[0])}
    assert set(rows) == set(defaults)
    for knob in set(rows) - {"wiring", "a", "b", "n_fma"}:
        assert rows[knob].lstrip("`").startswith(json.dumps(defaults[knob]).strip('"')), knob


def test_every_kind_of_stimulus_has_a_row(run):
    kinds = re.search(r"--kind ([a-z|]+)", run("gen", "--help").stdout)[1].split("|")
    rows = table("docs/vectors.md", "`--kind`")
    assert {kind for row in rows for kind in names(row[0])} == set(kinds)


@pytest.mark.parametrize("page", ["docs/designs.md", "docs/graphs.md"])
def test_the_example_design_loads(run, tmp_path, page):
    design = tmp_path / "example.toml"
    design.write_text(re.search(r"```toml\n(.*?)```", text_of(page), re.DOTALL)[1])
    run("show", design)
