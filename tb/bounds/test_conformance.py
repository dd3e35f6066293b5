"""`mmalab conformance`, rows that carry an interval, and `replay --results`."""

import json
import re
from fractions import Fraction

import numpy as np
import pytest

SMALL = ["--arch", "v100", "--in", "fp16", "--acc", "fp32"]


def make_kit(run, folder, *options, search=2000):
    run("conformance", *options, "--search", search, "-o", folder)
    return json.loads((folder / "kit.json").read_text())


def rows_of(folder):
    lines = (folder / "vectors.vec").read_text().splitlines()[1:]
    return [[field.split() for field in line.split("#")[0].split("|")] for line in lines]


def failing_lines(run, folder, *options):
    arguments = "--engine", "ref", "--json", "--max-mismatches", 1000
    report = json.loads(run("replay", folder, *arguments, *options, status=None).stdout)
    return [mismatch["line"] for mismatch in report["first_mismatches"]]


@pytest.fixture(scope="module")
def kit(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kit")
    make_kit(run, folder / "first", *SMALL)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def tolerant_kit(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tolerant")
    make_kit(run, folder, *SMALL, "--k", 4, "--zero-c", "--tolerance", "2^-8,2^-100")
    return folder


def test_the_design_passes_and_each_change_fails_where_the_table_says(run, kit):
    assert "vectors match on sc" in run("replay", kit).stdout
    page = (kit / "README.md").read_text()
    changes = json.loads((kit / "kit.json").read_text())["changes"]
    assert sum(bool(change["lines"]) for change in changes) >= 20
    for change in changes[::3]:
        lines = change["lines"]
        assert failing_lines(run, kit, "--set", change["change"]) == lines
        verdict = f"caught | {len(lines)} | {lines[0]}" if lines else "no effect found | 0"
        assert f"| `{change['change']}` | {verdict} |" in page


def test_the_kit_is_small_labelled_and_claims_no_standard(kit):
    lines = (kit / "vectors.vec").read_text().splitlines()
    assert "origin=model" in lines[0] and len(lines) < 80
    assert all(re.search(r"# (catches|near the|stimulus:) ", line) for line in lines[1:])
    page = " ".join((kit / "README.md").read_text().split())
    assert "makes no claim of conformance to IEEE P3109" in page
    assert "toward zero, to a multiple of 2^(E - 23)" in page


@pytest.mark.parametrize(
    "options",
    [
        ["--arch", "rdna3", "--in", "fp16", "--acc", "fp16"],
        ["--arch", "h100", "--in", "int8", "--set", "n_fma=4"],
        [*SMALL, "--set", "rounding=sra", "--set", "scale=ue8m0/2"],
    ],
    ids=["graph", "integer", "stochastic-scaled"],
)
def test_other_designs_pass_their_kits(run, tmp_path, options):
    changes = make_kit(run, tmp_path, *options, "--k", 6, search=100)["changes"]
    assert failing_lines(run, tmp_path) == []
    change = next(change for change in reversed(changes) if change["lines"])
    assert failing_lines(run, tmp_path, "--set", change["change"]) == change["lines"]


@pytest.mark.parametrize(
    ("design", "devices"),
    [
        (["--arch", "h100", "--in", "e4m3"], ["carry_bits=4", "carry_bits=2"]),
        (["--arch", "mi100", "--in", "fp16"], ["wiring=fused fraction_bits=60"]),
        (["--arch", "kulisch", "--in", "e4m3"], ["block.carry_bits=2", "product.x_bits=3"]),
        (["--arch", "h100", "--in", "int8"], []),
    ],
    ids=["fused", "exact", "graph", "integer"],
)
def test_too_few_bits_fail_where_the_design_has_no_limit(run, tmp_path, design, devices):
    make_kit(run, tmp_path, *design)
    for device in devices:
        assert failing_lines(run, tmp_path, *(f"--set={each}" for each in device.split()))
    if "int8" in design:  # only this sum of products needs the adder's top bit
        assert [["80"] * 32, ["80"] * 32, ["00000000"], ["00080000"]] in rows_of(tmp_path)


def test_a_tolerance_does_not_depend_on_how_the_design_underflows(run, tmp_path):
    make_kit(run, tmp_path, "--arch", "mi100", "--in", "fp16", "--tolerance", "2^-8", search=100)
    device = "--arch", "v100", "--set", "normalise_products=true", "--set", "fraction_bits=16"
    assert failing_lines(run, tmp_path, *device) == []
    page = " ".join((tmp_path / "README.md").read_text().split())
    assert "<= 0.00390625 S + 0x1.ap-123," in page  # 13 terms


def test_the_page_is_markdown_and_offers_only_what_can_run(run, tmp_path):
    make_kit(run, tmp_path / "own-c", *SMALL, "--set", "c=fp16", search=1)
    assert "--rtl" not in (tmp_path / "own-c/README.md").read_text()
    make_kit(run, tmp_path / "wrapped", "--arch", "mxint8", search=1)
    page = (tmp_path / "wrapped/README.md").read_text()
    assert "--rtl" in page and not re.search(r"^ *[-+] ", page, re.MULTILINE)


def test_a_design_without_a_bound_still_gets_a_kit(run, tmp_path):
    assert make_kit(run, tmp_path, *SMALL, "--set", "carry_bits=1", search=10)["bounds"] == []
    assert "too few carry" in (tmp_path / "README.md").read_text()


def test_intervals_hold_just_the_accepted_values_of_the_domain(tolerant_kit):
    def value(word, step=0):
        number = np.array(int(word, 16), f"u{len(word) // 2}").view(f"f{len(word) // 2}")
        return Fraction(float(np.nextafter(number, np.float32(step * np.inf)) if step else number))

    rows = rows_of(tolerant_kit)
    assert len(rows) > 20
    for a, b, c, (interval,) in rows:
        assert len(a) <= 4 and c == ["00000000"]
        terms = [value(x) * value(y) for x, y in zip(a, b, strict=True)]
        slack = sum(map(abs, terms)) / 2**8 + Fraction(1, 2**100)
        low, high = interval.split("..")
        assert value(low, -1) < sum(terms) - slack <= value(low)
        assert value(high) <= sum(terms) + slack < value(high, 1)


def test_a_tolerance_passes_other_designs_and_fails_narrow_ones(run, tolerant_kit):
    for arch in ("v100", "h100", "mi100"):
        assert failing_lines(run, tolerant_kit, "--arch", arch) == []
    assert failing_lines(run, tolerant_kit, "--set", "flush_inputs=true")
    # A subnormal factor can lead with ten bits less.
    assert failing_lines(run, tolerant_kit, "--set", "fraction_bits=21") == []
    for bits in (19, 16, 8):
        assert failing_lines(run, tolerant_kit, "--set", f"fraction_bits={bits}")


def test_a_device_is_judged_by_its_results(run, tolerant_kit, tmp_path):
    vectors = tolerant_kit / "vectors.vec"
    good = run("eval", vectors, "--arch", "mi100").stdout
    assert "match on the device" in run("replay", vectors, "--results", "-", stdin=good).stdout
    bad = run("eval", vectors, "--set", "fraction_bits=8").stdout
    report = run("replay", vectors, "--results", "-", stdin=bad, status=1).stdout
    line = re.search(r"mmalab explain (\S+)", report)[1]
    assert re.search(r"expected +\w+\.\.\w+ +\S+ to \S+", report)
    assert "accepted from" in run("explain", line).stdout

    header, *rows = good.splitlines(keepends=True)
    for text, reason in [
        (header + "".join(rows[:-1]), "the results end after"),
        (good + rows[0], "the results go on after"),
        (header + "".join(rows[::-1]), "results.vec:2: these are not the operands of vector 1"),
        (good.replace("a=fp16", "a=bf16"), "not the formats"),
        (vectors.read_text(), "must be one bit pattern"),
    ]:
        (tmp_path / "results.vec").write_text(text)
        failed = run("replay", vectors, "--results", tmp_path / "results.vec", status=2)
        assert reason in failed.stderr


@pytest.mark.parametrize(
    ("version", "d", "outcome"),
    [
        (2, "bf800000..bf800000", 0),
        (2, "c0000000..0x3F800000", 0),
        (2, "bf7fffff..3f800000", 1),
        (2, "c0000000..bf800001", 1),
        (2, "bf800000", 0),
        (1, "c0000000..00000000", "needs version=2"),
        (2, "bf800000..c0000000", "the lower value goes first"),
        (2, "ff800000..00000000", "must be finite"),
        (2, "bf800000..", "d's high end"),
        (3, "bf800000", "this release reads 1 and 2"),
    ],
)
def test_an_interval_around_minus_one(run, version, d, outcome):
    text = f"@ version={version} arch=v100 a=fp16 b=fp16 acc=fp32\nbc00 | 3c00 | 0 | {d}\n"
    result = run("replay", "-", "--engine", "ref", stdin=text, status=None)
    assert result.returncode == outcome or (result.returncode == 2 and outcome in result.stderr)


@pytest.mark.parametrize(
    ("tolerance", "reason"),
    [("2^-30", "not sure to meet it"), ("-1", "positive number"), ("1,2,3", "give bound")],
)
def test_a_bad_tolerance_writes_nothing(run, tmp_path, tolerance, reason):
    arguments = *SMALL, f"--tolerance={tolerance}", "-o", tmp_path / "kit"
    assert reason in run("conformance", *arguments, status=2).stderr
    assert not (tmp_path / "kit").exists()


def test_a_folder_that_is_no_kit_is_spared(run, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert "would be lost" in run("conformance", *SMALL, "-o", tmp_path, status=2).stderr
    assert (tmp_path / "README.md").read_text() == "mine"


@pytest.mark.long
@pytest.mark.parametrize(
    "options",
    [
        ["--arch", "h100", "--in", "e4m3", "--set", "a=binary8p4se", "--set", "b=binary8p4se"],
        ["--arch", "mi300x", "--in", "bf16"],
        ["--arch", "mi250", "--in", "fp16"],
        ["--arch", "rdna3", "--in", "fp16", "--acc", "fp32"],
    ],
    ids=lambda options: options[1],
)
def test_other_vectors_show_no_change_that_the_kit_misses(run, tmp_path, options):
    changes = make_kit(run, tmp_path / "kit", *options, search=10_000)["changes"]
    design = "--arch", tmp_path / "kit/design.toml"
    stimulus = run("gen", *design, "--seed", 77, "--count", 5000).stdout
    own = run("eval", "--engine", "fast", stdin=stimulus).stdout.split("\n", 1)[1]
    for change in (change["change"] for change in changes if not change["lines"]):
        other = run("eval", "--engine", "fast", "--set", change, stdin=stimulus).stdout
        assert other.split("\n", 1)[1] == own, change
