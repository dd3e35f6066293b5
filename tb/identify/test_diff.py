"""`mmalab diff`."""

import pytest


def results(run, stimulus, *unit):
    lines = run("eval", stimulus, *unit).stdout.splitlines()
    return tuple(line.split("|")[3] for line in lines if not line.startswith("@"))


@pytest.mark.parametrize(
    "setting",
    ["n_fma=8", "extra_bits=3", "exponent_floor=-134", "rounding=rne", "rounding=sra", "nan=quiet"],
)
def test_one_changed_knob_gives_a_small_vector_that_shows_it(run, tmp_path, setting):
    file = tmp_path / "difference.vec"
    run("diff", "h100", f"h100:{setting}", "--in", "bf16", "-o", file, status=1)
    unit = ["--arch", "h100"]
    assert results(run, file, *unit) != results(run, file, *unit, "--set", setting)
    _, row = file.read_text().splitlines()
    assert sum(int(code, 16) != 0 for code in row.split("|")[0].split()) <= 3


@pytest.mark.parametrize("k", [72, 1001])
def test_a_deep_instruction_is_told_from_none(run, tmp_path, k):
    file = tmp_path / "difference.vec"
    run("diff", "h100", f"h100:k={k}", "--in", "fp16", "--acc", "fp32", "-o", file, status=1)
    unit = ["--arch", "h100"]
    assert results(run, file, *unit) != results(run, file, *unit, "--set", f"k={k}")


@pytest.mark.parametrize("output", ["./mine.toml", "base.toml"])
def test_a_design_is_not_overwritten(run, tmp_path, output):
    (tmp_path / "base.toml").write_text('version = 1\nbase = "a100"\n')
    (tmp_path / "mine.toml").write_text('version = 1\nbase = "base.toml"\n')
    result = run("diff", "mine.toml:n_fma=4", "h100", "-o", output, status=2, cwd=tmp_path)
    assert "also an input" in result.stderr
    assert (tmp_path / output).read_text().startswith("version")


def test_both_designs_are_explained(run, tmp_path):
    file = tmp_path / "difference.vec"
    report = run("diff", "a100", "mi300x", "--in", "fp16", "-o", file, status=1).stdout
    for arch in ("a100", "mi300x"):
        (d,) = results(run, file, "--arch", arch)
        explanation = report.split(f"== {arch}\n")[1].split("== ")[0].split("They differ")[0]
        assert "align" in explanation
        assert d.strip() in explanation


def test_a_fingerprint_tells_all_apart(run, tmp_path):
    gpus = ["v100", "a100", "h100", "mi100", "mi250", "mi300x"]
    file = tmp_path / "fingerprint.vec"
    run("diff", *gpus, "-o", file, status=1)
    prints = {results(run, file, "--arch", gpu) for gpu in gpus}
    assert len(prints) == len(gpus)
    assert len(prints.pop()) <= 3


def test_a_fingerprint_names_the_pairs_that_it_leaves(run):
    report = run("diff", "v100", "a100", "ada", "--in", "fp16", status=1).stdout
    assert "except for these:\na100 and ada: the same knobs" in report


def test_no_difference_says_how_much_was_tried(run, tmp_path):
    """No fp16 product comes near this floor."""
    options = ["--in", "fp16", "--acc", "fp32", "--count", 5000, "-o", tmp_path / "none.vec"]
    result = run("diff", "h100", "h100:exponent_floor=none", *options)
    assert "no difference found in 5,000 hard vectors" in result.stdout
    assert int(result.stdout.split("with K up to ")[1].split(",")[0]) > 3 * 16 + 1
    assert "not written" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["h100"], "give from 2 to"),
        (["h100", "h900"], "h900"),
        (["h100", "h100:"], "ARCH[:INSTR]"),
        (["h100", "h100:n_fma=0"], "n_fma"),
        (["h100", "v100", "--in", "bf16"], "bf16"),
        (["v100", "v100:a=e4m3"], "no formats in common"),
    ],
)
def test_bad_arguments(run, arguments, message):
    assert message in run("diff", *arguments, status=2).stderr
