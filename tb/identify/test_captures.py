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


def six_vectors(run, kind):
    unit = ["--arch", "a100", "--in", "fp16", "--acc", "fp32"]
    return run(
        "eval", stdin=run("gen", *unit, "--count", 6, "--seed", 3, "--kind", kind).stdout
    ).stdout


@pytest.mark.parametrize("kind", ["random", "mix"])
def test_few_vectors_decide_no_knob_wrongly(run, tmp_path, kind):
    text, found = six_vectors(run, kind), tmp_path / "found.toml"
    (unit,) = probed(run, "-", "-o", found, stdin=text)
    a100 = {
        "wiring": "fused",
        "n_fma": "8",
        "fraction_bits": "24",
        "c_place": "with",
        "rounding": "rz",
    }
    for name, value in a100.items():
        knob = unit["knobs"].get(name, {"value": value})
        assert knob["value"] == value or f"{name}: could also be" in found.read_text()
    assert "to 6 vectors" in found.read_text()
    report = run("probe", "--from", "-", stdin=text).stdout
    assert "A design fits all 6 vectors." in report
    assert "capture" not in report


def test_a_fit_that_no_builtin_unit_suggests_opens_knobs_too(run):
    hidden = {"fraction_bits": "20", "rounding": "ru", "c_place": "with"}
    unit = ["--arch", "v100", *(f"--set={name}={value}" for name, value in hidden.items())]
    text = run("eval", stdin=run("gen", *unit, "--count", 3, "--kind", "random").stdout).stdout
    knobs = probed(run, "-", stdin=text)[0]["knobs"]
    for name, value in hidden.items():
        assert knobs[name]["value"] == value or knobs[name]["alike"]


def test_the_open_values_of_n_are_those_that_fit(run, tmp_path):
    text, found = six_vectors(run, "mix"), tmp_path / "found.toml"
    knob = probed(run, "-", "-o", found, stdin=text)[0]["knobs"]["n_fma"]
    listed = {int(knob["value"])}
    for ends in (entry.split(" to ") for entry in knob["alike"] if "other knobs" not in entry):
        listed.update(range(int(ends[0]), int(ends[-1]) + 1))
    replay = ["replay", "-", "--arch", found, "--engine", "ref", "--set"]
    for n in range(1, 17):
        run(*replay, f"n_fma={n}", stdin=text, status=0 if n in listed else 1)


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
        ("", "no vector was found"),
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
