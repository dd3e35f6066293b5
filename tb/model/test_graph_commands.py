"""Each command on graphs, on fixed-point formats, and with a scale on one operand."""

import json
import re

import numpy as np
import pytest

EXAMPLES = ["rdna3", "x86", "kulisch", "mxint8", "scaled-weights", "truncated-multiplier"]


def test_the_shared_vectors_replay(run, shared):
    folders = shared("more-vectors/rdna"), shared("more-vectors/cpus")
    for engine in ("ref", "sc", "fast"):
        assert "9,066 of 9,066" in run("replay", *folders, "--engine", engine).stdout


@pytest.mark.long
def test_the_shared_vectors_replay_on_the_rtl(run, shared, tool):
    tool("verilator")
    folders = shared("more-vectors/rdna"), shared("more-vectors/cpus")
    assert "9,066 of 9,066" in run("replay", *folders, "--engine", "rtl").stdout


def test_a_unit_written_as_a_graph_gives_its_bits_until_a_block_changes(run, tmp_path):
    design = tmp_path / "mine.toml"
    design.write_text(run("show", "mi300x", "--graph").stdout)
    vectors = run("eval", stdin=run("gen", "--arch", "mi300x", "--count", 500).stdout).stdout
    run("replay", "-", "--arch", design, stdin=vectors)
    run("replay", "-", "--arch", design, "--set", "normalise.keep=24", stdin=vectors, status=1)


@pytest.mark.parametrize("arch", EXAMPLES)
def test_explain_accounts_for_every_row(run, tmp_path, arch):
    vectors = tmp_path / "rows.vec"
    vectors.write_text(run("eval", stdin=run("gen", "--arch", arch, "--count", 6).stdout).stdout)
    for line in range(2, 8):
        text = run("explain", f"{vectors}:{line}").stdout
        assert "matches" in text
        assert arch in ("rdna3", "x86") or "from flushing or wrapping" not in text


def test_explain_shows_the_complement_the_running_sum_and_the_nan_rule(run):
    def explain(arch, a, b, *more):
        return run("explain", "--arch", arch, "--a", a, "--b", b, *more).stdout

    assert "-0, inverted" in explain("rdna3", "1,0", "1,-1")
    assert "register: from the block before, 4" in explain("kulisch", "1,1,1,1,1", "1,1,1,1,1")
    assert "the NaN is ffc00000, by rule 2" in explain("rdna4", "inf", "0", "--c", "nan")


def test_generated_vectors_catch_each_step_of_a_graph(run):
    stimulus = run("gen", "--arch", "rdna4", "--in", "bf16", "--count", 2000).stdout
    text = run("coverage", "-", "--search", 2000, stdin=stimulus).stdout
    for setting in ("half.fraction_bits=23", "total.offset=0,-3", "total.drop_beyond=none,25"):
        assert [line for line in text.splitlines() if setting in line and "caught" in line], text


def test_diff_takes_a_changed_block(run):
    run("diff", "scaled-weights", "scaled-weights:total.rounding=rz", status=1)


def test_convert_rounds_into_fixed_point(run):
    results = json.loads(run("convert", "0.3", "-2", "2", "--to", "mxint8", "--json").stdout)
    assert [(one["code"], one["value"]) for one in results["values"]] == [
        ("13", "0.296875"),
        ("80", "-2"),
        ("7f", "1.984375"),
    ]


@pytest.mark.parametrize(
    "words",
    ["--arch kulisch", "--arch kulisch --in e4m3", "--arch mxint8", "--arch scaled-weights"],
)
def test_gemm_is_exact_where_the_design_loses_nothing(run, tmp_path, words):
    """Every block of 32 has a 7, so that quantising it changes no value."""
    random = np.random.default_rng(1)
    a, b = random.integers(-7, 8, (5, 64)) / 8, random.integers(-7, 8, (64, 3)) / 4
    a[:, ::32], b[::32] = 7 / 8, 7 / 4
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "b.npy", b)
    scales = ()
    if "weights" in words:
        np.save(tmp_path / "b.npy", b * 4)
        np.save(tmp_path / "s.npy", np.full((2, 3), 0.25))
        scales = ("--scale-b", "s.npy")
    run("gemm", "a.npy", "b.npy", *words.split(), *scales, "-o", "d.csv", cwd=tmp_path)
    assert np.array_equal(np.loadtxt(tmp_path / "d.csv", delimiter=","), a @ b)


@pytest.mark.parametrize(("depth", "d"), [(16, "7ffffff7"), (32, "7fffffff")])
def test_rdna4_clamps_int4_after_each_half_of_the_instruction(run, depth, d):
    row = f"{'1 ' * 16}| {'1 ' * 8}{'f ' * 8}| 7fffffff |"
    stimulus = f"@ arch=rdna4 a=int4 b=int4 acc=int32 k={depth} set.saturate=true\n{row}\n"
    assert run("eval", stdin=stimulus).stdout.split()[-1] == d


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("rdna3 --instr v_dot2_f32_bf16", "rdna3 dot2 bf16 -> fp32"),
        ("b200 --in e2m1 --scale torch.float8_e4m3fn/16", "e2m1 x ue4m3/16"),
        ("rdna4 --instr v_swmmac_f32_16x16x32_f16", "literature:"),
    ],
)
def test_a_name_in_hand_finds_its_unit(run, words, shown):
    assert shown in run("show", *words.split()).stdout


def test_tininess_is_refused_where_nothing_is_flushed(run):
    words = ("show", "rdna4", "--set", "total.tininess=before")
    assert "total: tininess has no effect" in run(*words, status=2).stderr
    run(*words, "--set", "flush_outputs=true")


def test_a_table_of_designs_blames_truncated_products(run):
    operands = "--a", "0x1.ffcp0", "--b", "0x1.ffcp0"
    text = run("explain", "--arch", "truncated-multiplier,h100", *operands).stdout
    error = re.search(r"^  error +(\S+) +0$", text, re.M)[1]
    assert re.search(r"from truncated products +(\S+)$", text, re.M)[1] == error
