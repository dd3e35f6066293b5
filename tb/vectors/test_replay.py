"""`replay` and `eval` on real captures, and what they report."""

import json
import os
import re
import shlex
import subprocess

import pytest

HEADER = "@ arch=h100 a=fp16 b=fp16 acc=fp32\n"
GOOD = "3c00 4000 | 4200 4400 | 3f800000 | 41400000\n"  # 1 + 1*3 + 2*4
OFF_BY_TWO = GOOD.replace("41400000", "41400002")


def totals(run, *arguments, **options):
    report = json.loads(run("replay", "--json", *arguments, **options).stdout)
    return report["vectors"], report["mismatches"]


@pytest.mark.parametrize("engine", ["sc", "ref"])
@pytest.mark.parametrize(
    ("path", "count"),
    [
        ("khattak-mikaitis", 120_000),
        ("devices/b200-tcgen05.vec", 34),
        ("model/nvidia-hard.vec", 7_998),
        ("", 133_865),
    ],
)
def test_every_shared_vector_matches(run, shared, engine, path, count):
    assert totals(run, shared("vectors/" + path), "--engine", engine) == (count, 0)


@pytest.mark.parametrize("engine", ["sc", "ref"])
def test_own_vectors_match_and_state_their_origin(run, root, engine):
    report = json.loads(run("replay", root / "vectors", "--json", "--engine", engine).stdout)
    assert report["vectors"] > 60
    assert {entry["origin"] for entry in report["sets"]} == {"reported", "model"}


@pytest.mark.parametrize("floor", ["none", -135, -134, -132, -131, -126])
def test_the_published_result_pins_hoppers_floor(run, root, floor):
    arguments = (root / "vectors/published.vec", "--in", "bf16", "--set", f"exponent_floor={floor}")
    assert totals(run, *arguments, status=1) == (1, 1)


def test_systemc_is_the_default_engine(run):
    assert run("replay", "-", stdin=HEADER + GOOD).stdout.endswith("1 of 1 vectors match on sc.\n")


def test_a_mismatch_shows_place_values_distance_and_command(run, tmp_path):
    path = tmp_path / "it's here.vec"
    path.write_text(HEADER + GOOD + OFF_BY_TWO)
    text = run("replay", path, "--set", "n_fma=8", status=1).stdout
    assert f"{path}:3: h100 wgmma fp16 -> fp32" in text
    assert re.search(r"expected +41400002 +12.000001907", text)
    assert re.search(r"computed +41400000 +12 +2 ulps", text)
    command = shlex.split(re.search(r"mmalab explain.*", text)[0])
    assert command[2:] == [f"{path}:3", "--set", "n_fma=8"]
    assert "41400000" in run(*command[1:], status=None).stdout


def test_the_command_for_a_piped_row_carries_its_operands(run):
    header = "@ arch=b200 a=e2m1 b=e2m1 acc=fp32 scale=ue4m3/16 set.extra_bits=3\n"
    text = run("replay", "-", stdin=header + "3 | 4 | 0 | 1 | 3c | 40\n", status=1).stdout
    command = shlex.split(re.search(r"mmalab explain.*", text)[0])
    assert "41100000" in run(*command[1:]).stdout  # 1.5 * 2 * 1.5 * 2


def test_nan_and_zero_stand_for_any_such_value(run):
    rows = "7e00 | 3c00 | 0 | NaN\n0 | 0 | 0 | zero\n3c00 | 3c00 | 0 | nan\n1 | 1 | 0 | zero\n"
    assert totals(run, "-", stdin=HEADER + rows, status=1) == (4, 2)
    assert totals(run, "-", stdin=HEADER + "7e00 | 3c00 | 0 | 7fc00000\n", status=1) == (1, 1)


def test_another_arch_skips_formats_that_it_lacks_and_says_so(run, shared):
    captures = shared("vectors/khattak-mikaitis/H100")
    report = json.loads(run("replay", captures, "--arch", "a100", "--json", status=1).stdout)
    assert (report["vectors"], report["skipped_vectors"], report["skipped_sets"]) == (16e3, 16e3, 4)
    assert "skipped 16,000 in 4 sets" in run("replay", captures, "--arch", "a100", status=1).stdout
    assert (
        "every set was skipped" in run("replay", captures / "E4M3", "--arch", "t4", status=2).stderr
    )


def test_what_a_file_holds_does_not_depend_on_arch(run, shared):
    captures = shared("vectors/khattak-mikaitis/H100/E4M3/d_H100_fp32.txt")
    lines = run("eval", captures, "--arch", "ada").stdout.splitlines()
    assert lines[0] == "@ arch=ada instr=mma a=e4m3 b=e4m3 acc=fp32 origin=model"
    assert {line.split("|")[2].strip() for line in lines[1:]} == {"00000000"}


def test_formats_only_filter(run, shared):
    captures = shared("vectors/khattak-mikaitis/H100")
    assert totals(run, captures, "--in", "fp16", "--acc", "binary16") == (4000, 0)
    assert "no set has the formats" in run("replay", captures, "--in", "e2m1", status=2).stderr


def test_a_knob_that_does_not_apply_is_refused(run):
    stdin = "@ arch=mi100 a=fp16 b=fp16 acc=fp32\n" + GOOD
    error = run("replay", "-", "--set", "extra_bits=1", stdin=stdin, status=2).stderr
    assert "extra_bits does not apply to the exact wiring" in error


def test_a_design_file_is_found_beside_the_vectors(run, tmp_path):
    (tmp_path / "my design.toml").write_text('[[unit]]\ninputs = "fp16"\nfraction_bits = 2\n')
    path = tmp_path / "x.vec"
    path.write_text('@ arch="my design.toml" a=fp16 b=fp16 acc=fp32\n3f00 | 3c40 | 0 | 3fe00000\n')
    assert totals(run, path) == (1, 0)


@pytest.mark.parametrize(
    "unit",
    [
        "--arch b200 --in e2m1 --scale ue4m3/16",
        "--arch h100 --in e4m3 --set a=binary8p4se --set acc=bf16 --set c=fp16",
        "--arch stochastic-bf16 --set seed=7",
        "--arch own-format",
        "--arch h100 --instr mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32",
    ],
)
def test_gen_eval_and_replay_form_a_pipeline(run, unit):
    stimulus = run("gen", *unit.split(), "--count", 200, "--seed", 1).stdout
    vectors = run("eval", stdin=stimulus).stdout
    assert run("eval", *unit.split(), "--engine", "sc", stdin=stimulus).stdout == vectors
    assert totals(run, "-", stdin=vectors) == (200, 0)


def test_eval_never_passes_its_output_off_as_a_capture(run):
    captured = HEADER.replace("\n", ' origin=capture note.device="Some GPU"\n') + OFF_BY_TWO
    expected = "@ arch=h100 instr=wgmma a=fp16 b=fp16 acc=fp32 origin=model\n" + GOOD
    assert run("eval", stdin=captured).stdout == expected


def test_eval_leaves_no_half_written_file(run, tmp_path):
    output = tmp_path / "out.vec"
    output.write_text("earlier")
    run("eval", "-o", output, stdin=HEADER + GOOD * 5000 + "oops\n", status=2)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
    assert "No space" in run("eval", "-o", "/dev/full", stdin=HEADER + GOOD, status=2).stderr


def peak_kilobytes(run, rows):
    with subprocess.Popen(
        [run.path, "replay", "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    ) as process:
        process.stdin.write(HEADER.encode())
        for _ in range(rows // 1000):
            process.stdin.write(OFF_BY_TWO.encode() * 1000)
        process.stdin.flush()
        with open(f"/proc/{process.pid}/status") as status:
            peak = int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])
    assert process.returncode == 1
    return peak


@pytest.mark.skipif(not os.path.exists("/proc/self/status"), reason="needs /proc")
@pytest.mark.parametrize("rows", [300_000, pytest.param(10_000_000, marks=pytest.mark.long)])
def test_memory_does_not_grow_with_the_file(run, rows, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "quarantine_size_mb=0")  # or it holds on to freed memory
    assert peak_kilobytes(run, rows) < peak_kilobytes(run, 20_000) + 1024


def test_every_command_has_help_with_examples(run):
    overview = run("--help").stdout
    commands = re.findall(r"^  (\w+) ", overview.split("Commands:")[1].split("Examples:")[0], re.M)
    assert {"list", "show", "replay", "eval", "gen", "explain"} <= set(commands)
    for command in commands:
        assert f"mmalab {command}" in run(command, "--help").stdout.split("Examples:")[1]
    assert re.fullmatch(r"mmalab \d+\.\d+\.\d+\n", run("--version").stdout)
    assert "unknown command 'replya'" in run("replya", status=2).stderr


@pytest.mark.parametrize("setting", ["c_rounding=ru", "random_bits=8", "keep=40"])
def test_a_knob_without_effect_is_refused(run, root, setting):
    for command in (["show"], ["replay", root / "vectors/published.vec"]):
        error = run(*command, "--arch", "h100", "--set", setting, status=2).stderr
        assert f"{setting.split('=')[0]} has no effect" in error


def test_vectors_move_together_with_their_design(run, tmp_path):
    folder = tmp_path / "here"
    folder.mkdir()
    (folder / "mine.toml").write_text('base = "a100"')
    run("gen", "--arch", folder / "mine.toml", "--count", 5, "-o", folder / "stimulus.vec")
    run("eval", folder / "stimulus.vec", "-o", folder / "results.vec")
    assert "5 of 5" in run("replay", folder.rename(tmp_path / "there") / "results.vec").stdout
