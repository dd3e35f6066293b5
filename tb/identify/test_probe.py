"""`mmalab probe --device`: what it recovers, and what it reports."""

import json
import shlex

import probe_trials
import pytest

FP16 = ["--in", "fp16", "--acc", "fp32"]
BUILTIN = probe_trials.unscaled_float_units()


def builtin(name, a):
    return next(unit for label, unit in BUILTIN if label == name and unit["a"] == a)


def recovers(unit, folder):
    return probe_trials.probe_blind(unit, folder, "--check", 20000, fresh=20000).outcome


@pytest.mark.parametrize(
    ("name", "a"),
    [
        ("b200 tcgen05", "bf16"),
        ("mi100 mfma", "fp16"),
        ("mi250 mfma", "bf16"),
        ("mi300x mfma", "e5m2fnuz"),
    ],
)
def test_recovers_a_builtin_unit(tmp_path, name, a):
    assert recovers(builtin(name, a), tmp_path) == "recovered"


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 9, 15])  # one of each wiring
def test_recovers_a_random_design(tmp_path, seed):
    assert recovers(probe_trials.random_unit(seed), tmp_path) == "recovered"


def test_sees_flushing_that_only_a_cancellation_with_c_shows(tmp_path):
    unit = {"wiring": "pairwise", "n_fma": 10, "a": "e3m2", "b": "e3m2", "acc": "fp16"}
    assert recovers(unit | {"flush_inputs": True, "flush_outputs": True}, tmp_path) == "recovered"


@pytest.mark.long
def test_recovers_every_builtin_unit():
    assert probe_trials.probe_all(BUILTIN) == {"recovered": len(BUILTIN)}


@pytest.mark.long
def test_recovers_98_of_100_random_designs():
    outcomes = probe_trials.probe_all(probe_trials.random_units(probe_trials.HELD_OUT_SEED, 100))
    assert outcomes["wrong fit"] == 0
    assert outcomes["recovered"] >= 98


def device(run, *options):
    return shlex.join([run.path, "eval", *map(str, options)])


def test_each_deciding_vector_rules_out_what_the_report_says(run, tmp_path):
    evidence = tmp_path / "evidence.vec"
    options = ["--device", device(run, "--arch", "a100"), *FP16, "--check", 4000]
    report = run("probe", *options, "--json", "--vectors", evidence).stdout
    knobs = json.loads(report)["units"][0]["knobs"]
    expected = {"n_fma": "8", "fraction_bits": "24", "rounding": "rz", "nan": "7fffffff"}
    assert {name: knobs[name]["value"] for name in expected} == expected
    for name in ("n_fma", "fraction_bits", "align_rounding", "rounding", "normalise_products"):
        assert knobs[name]["decided_by"]
        assert not knobs[name]["alike"]
        for verdict in knobs[name]["decided_by"]:
            row = f"@ arch=a100 a=fp16 b=fp16 acc=fp32\n{verdict['row']}\n"
            run("replay", "-", "--engine", "ref", stdin=row)
            for value in verdict["rules_out"]:
                run(
                    "replay",
                    "-",
                    "--engine",
                    "ref",
                    "--set",
                    f"{name}={value}",
                    stdin=row,
                    status=1,
                )
    run("replay", evidence, "--arch", "a100", "--engine", "ref")
    run("replay", evidence, "--arch", "h100", "--engine", "ref", status=1)


def test_knobs_that_cannot_be_observed_are_named_and_a_seed_repeats(run, tmp_path):
    """No product of fp16 values comes near the ends of fp32's range."""
    found = tmp_path / "found.toml"
    options = ["--device", device(run, "--arch", "a100"), *FP16, "--check", 4000, "-o", found]
    report = run("probe", *options).stdout
    line = next(line for line in report.splitlines() if line.startswith("Not observable"))
    for knob in ("exponent_floor", "flush_products", "product_overflow"):
        assert knob in line
        assert f"{knob}: could also be" in found.read_text()
    assert "n_fma" not in line
    assert "wiring" not in line
    assert "fitted: a100 mma, ada mma" in report
    assert "h100" not in report
    assert run("probe", *options).stdout == report


def test_k_is_reported_as_far_as_it_was_tested(run, tmp_path):
    def probed(k):
        hidden = device(run, "--arch", "a100", "--set", f"k={k}")
        options = [*FP16, "--check", 4000, "--json", "-o", tmp_path / "found.toml"]
        return json.loads(run("probe", "--device", hidden, *options).stdout)["units"][0]

    shallow = probed(36)["knobs"]["k"]
    assert (shallow["value"], shallow["alike"]) == ("36", [])
    assert shallow["decided_by"]
    deep = probed(1001)
    assert deep["knobs"]["k"]["value"] == "any"
    assert "or more" in deep["knobs"]["k"]["alike"][-1]
    design = (tmp_path / "found.toml").read_text()
    assert "k: could also be" in design
    assert f"K = {deep['largest_k']} is the largest tested; nothing is known beyond" in design


@pytest.mark.parametrize("output", ["-o", "--vectors"])
@pytest.mark.parametrize(
    "options", [["--device", "cat", "--formats", "own.toml"], ["--device", "cat --arch='own.toml'"]]
)
def test_an_input_is_not_overwritten(run, tmp_path, options, output):
    text = 'version = 1\nbase = "a100"\n'
    (tmp_path / "own.toml").write_text(text)
    result = run("probe", *options, *FP16, output, "./own.toml", status=2, cwd=tmp_path)
    assert "also an input" in result.stderr
    assert (tmp_path / "own.toml").read_text() == text


def test_formats_of_ones_own(run, root, tmp_path):
    hidden = root / "datapaths/examples/own-format.toml"
    header = run("gen", "--arch", hidden, "--count", 1).stdout.splitlines()[0]
    keys = dict(word.split("=") for word in shlex.split(header)[1:])
    found = tmp_path / "found.toml"
    formats = ["--formats", hidden, "--in", f"{keys['a']},{keys['b']}", "--acc", keys["acc"]]
    run("probe", "--device", device(run, "--arch", hidden), *formats, "--check", 20000, "-o", found)
    run("diff", hidden, found, "--count", 20000, "--seed", 99)


def test_a_unit_that_no_design_describes_gets_small_counter_examples(run, tmp_path):
    """A V100 that gives 2 for every result of exactly 1."""
    faulty = device(run, "--arch", "v100") + " | sed 's/| 3f800000$/| 40000000/'"
    found, examples = tmp_path / "found.toml", tmp_path / "examples.vec"
    result = run("probe", "--device", faulty, *FP16, "-o", found, "--vectors", examples, status=1)
    assert "No design was found that fits" in result.stdout
    assert not found.exists()
    rows = [row.split("|") for row in examples.read_text().splitlines()[1:]]
    assert {row[3].strip() for row in rows} == {"40000000"}
    assert len(rows[0][0].split()) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give --device"),
        (["--device", "cat"], "give --in and --acc"),
        (["--device", "cat", "--in", "fp17", "--acc", "fp32"], "fp17"),
        (["--device", "cat", "--in", "fp16", "--acc", "int32"], "integer"),
        (["--device", "cat", "--from", "x.vec"], "--from"),
        (["--device", "cat", *FP16, "-o", "x", "--vectors", "./x"], "the same file"),
        (["--device", "cat", *FP16, "-o", "-"], "standard output"),
        (["--device", "touch ran", *FP16, "-o", "absent/found.toml"], "cannot write"),
    ],
)
def test_bad_options_are_refused_before_the_device_runs(run, tmp_path, options, message):
    assert message in run("probe", *options, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())
