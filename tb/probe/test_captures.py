"""`mmalab probe --from`."""

import json

import pytest


def vectors(run, *options):
    return run("eval", stdin=run("gen", "--count", 2000, *options).stdout).stdout


def probed(run, *arguments, **options):
    return json.loads(run("probe", "--json", "--from", *arguments, **options).stdout)["units"]


def test_hard_vectors_settle_what_ordinary_ones_leave_open(run):
    unit = ["--arch", "a100", "--in", "bf16"]
    hard = probed(run, "-", stdin=vectors(run, *unit))[0]["knobs"]
    ordinary = probed(run, "-", stdin=vectors(run, *unit, "--kind", "random", "--depth", 8))
    for name, value in {"n_fma": "8", "exponent_floor": "-132", "flush_inputs": "false"}.items():
        assert (hard[name]["value"], hard[name]["alike"]) == (value, [])
        assert ordinary[0]["knobs"][name]["alike"]


def test_public_captures(run, shared, tmp_path):
    folder = shared("vectors/khattak-mikaitis/A100")
    found = tmp_path / "found.toml"
    formats = ["--in", "bf16", "--acc", "fp32"]
    knobs = probed(run, folder, *formats, "-o", found)[0]["knobs"]
    assert (knobs["fraction_bits"]["value"], knobs["fraction_bits"]["alike"]) == ("24", [])
    assert knobs["exponent_floor"]["alike"]
    run("replay", folder, *formats, "--arch", found, "--engine", "ref")


def test_sets_of_several_formats_make_one_design(run, tmp_path):
    captures, found = tmp_path / "captures.vec", tmp_path / "found.toml"
    captures.write_text(
        "".join(vectors(run, "--arch", "a100", "--in", f) for f in ("fp16", "tf32"))
    )
    assert len(probed(run, captures, "-o", found)) == 2
    replayed = run("replay", captures, "--arch", found, "--engine", "ref", "--json")
    assert json.loads(replayed.stdout)["vectors"] == 4000


def test_sets_of_different_units_are_not_pooled(run, tmp_path):
    text = "".join(vectors(run, "--arch", "v100", "--set", f"n_fma={n}") for n in (2, 3))
    assert [unit["knobs"]["n_fma"]["value"] for unit in probed(run, "-", stdin=text)] == ["2", "3"]
    result = run("probe", "--from", "-", "-o", tmp_path / "found.toml", stdin=text, status=2)
    assert "different units" in result.stderr


@pytest.mark.long
def test_a_corrupt_row_is_the_counter_example(run):
    corrupt = "3c00 | 3c00 | 00000000 | 40000000"
    text = vectors(run, "--arch", "v100") + corrupt + "\n"
    (unit,) = probed(run, "-", stdin=text, status=1)
    assert not unit["fits"]
    assert unit["counter_examples"] == [corrupt]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no captured vector"),
        ("@ a=fp16 b=fp16 acc=fp32\n3c00 | 3c00 | 0 |\n", ":2: the row has no d"),
        ("@ a=fp16 b=fp16 acc=fp32\n3c00 | 3c00 | 0 | one\n", ":2: d: 'one'"),
    ],
)
def test_bad_captures(run, text, message):
    assert message in run("probe", "--from", "-", stdin=text, status=2).stderr


def test_captures_are_not_overwritten(run, tmp_path):
    text = "@ a=fp16 b=fp16 acc=fp32\n3c00 | 3c00 | 0 | 3f800000\n"
    (tmp_path / "gpu.vec").write_text(text)
    result = run("probe", "--from", "gpu.vec", "--vectors", "./gpu.vec", status=2, cwd=tmp_path)
    assert "overwritten" in result.stderr
    assert (tmp_path / "gpu.vec").read_text() == text
