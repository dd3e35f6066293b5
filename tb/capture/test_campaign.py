"""The campaign and its script, on the stand-in."""

import gzip
import json
import re
import tarfile

import numpy as np
import pytest

BF16 = "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16"


def replay(run, vectors, *options):
    result = run("replay", "-", "--engine", "ref", "--json", *options, stdin=vectors, status=None)
    report = json.loads(result.stdout)
    return report["vectors"], report["mismatches"]


def verdicts(folder):
    lines = (folder / "summary.txt").read_text().splitlines()
    return [line.split() for line in lines if re.match("equal|DIFFER|captured|FAILED", line)]


@pytest.fixture(scope="module")
def hopper(campaign, tmp_path_factory):
    folder = tmp_path_factory.mktemp("with space") / "h100"
    campaign("--vectors", 3600, "--tiles", 5, folder)
    return folder


def test_a_whole_campaign_leaves_a_few_files_that_replay(hopper, run):
    names = {path.name for path in hopper.iterdir()}
    assert names == {"summary.txt", "log.txt", "telling.vec", "products.tar.gz"}
    totals = "3600 vectors and 7680 elements of tiles compared, 0 differ; 79 of 79 steps done"
    assert totals in (hopper / "summary.txt").read_text()
    telling = (hopper / "telling.vec").read_text()
    assert telling.count("origin=model") == telling.count("@") == 72
    vectors, mismatches = replay(run, telling)
    assert vectors > 1000 and mismatches == 0


def test_products_are_npy_files_of_a_times_b(hopper, tmp_path):
    with tarfile.open(hopper / "products.tar.gz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (tmp_path / member.name.split("/")[1]).write_bytes(archive.extractfile(member).read())
    names = [line.split(":")[0] for line in (tmp_path / "origin.txt").read_text().splitlines()]
    assert len(names) == 15
    for name in names:
        a, b, d = (np.load(tmp_path / f"{name}-{part}.npy") for part in "abd")
        assert name.endswith(f"{d.shape[0]}x{d.shape[1]}x{a.shape[1]}")
        assert 0.9 < a.astype(float).std() < 1.1
        tolerance = {2: 2, 4: 1e-2, 8: 1e-10}[d.itemsize]
        np.testing.assert_allclose(d, a.astype(float) @ b.astype(float), rtol=0, atol=tolerance)


def test_telling_rows_rule_out_what_they_say_on_any_number_of_threads(capture, run, tmp_path):
    texts = []
    for threads in (1, 3):
        step = capture("vectors", BF16, "-o", tmp_path, "--count", 7000, "--threads", threads)
        texts.append((tmp_path / "wgmma_f32_bf16_bf16.telling.vec").read_text())
    assert texts[0] == texts[1]
    header, *rows = texts[0].splitlines(keepends=True)
    ruled_out = re.search("ruled out: (.*)", step.stdout)[1].split()
    assert {"n_fma=8", "extra_bits=3", "exponent_floor=-134", "rounding=rne"} <= set(ruled_out)
    for change in ruled_out:
        chosen = [row for row in rows if re.search(f"not {change}[,\n]", row)]
        assert replay(run, header + "".join(chosen), "--set", change) == (len(chosen), len(chosen))
    assert all(reason in texts[0] for reason in ("NaN", "infinity", "subnormal"))


def test_every_mismatch_comes_back_and_the_right_rival_is_named(campaign, run, tmp_path):
    device = "only=wgmma set.extra_bits=1"
    options = ("--only", "k16.f32.bf16", "--vectors", 2000, "--tiles", 5)
    campaign(*options, tmp_path, device=device, status=1)
    steps = verdicts(tmp_path)
    assert [step[:2] for step in steps] == [["DIFFER", "vectors"], ["DIFFER", "tiles"]]
    count = sum(int(step[3]) for step in steps)
    mismatches = gzip.decompress((tmp_path / "mismatches.vec.gz").read_bytes()).decode()
    assert replay(run, mismatches) == (count, count)
    assert replay(run, mismatches, "--set", "extra_bits=1") == (count, 0)
    assert "2000 vectors: extra_bits=1\n" in (tmp_path / "summary.txt").read_text()


def test_too_many_mismatches_are_cut_at_a_row_and_the_summary_says_so(campaign, run, tmp_path):
    options = ("--only", "tiles mma.sync.aligned.m16n8k16", "--tiles", 30, "--mismatch-mb", 1)
    campaign(*options, tmp_path, device="set.extra_bits=-5", status=1)
    mismatches = gzip.decompress((tmp_path / "mismatches.vec.gz").read_bytes()).decode()
    assert 990_000 < len(mismatches) <= 1_000_000 and mismatches.count("@") == 2
    vectors, differ = replay(run, mismatches)
    assert vectors == differ
    assert (tmp_path / "summary.txt").read_text().count("has only the first") == 2


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("d", "the layout check"),
        ("error", "told to fail"),
        ("crash", "ended with status 134"),
        pytest.param("hang", "stopped after", marks=pytest.mark.long),
    ],
)
def test_a_failing_unit_does_not_stop_the_others(campaign, tmp_path, fault, reason):
    options = ("--only", "tf32", "--vectors", 30, "--seconds", 45)
    campaign(*options, tmp_path, device=f"only=wgmma fault={fault}", status=2)
    assert [step[0] for step in verdicts(tmp_path)] == [
        "FAILED",
        "equal",
        "equal",
        "FAILED",
        "equal",
    ]
    assert reason in (tmp_path / "summary.txt").read_text()
    assert (tmp_path / "telling.vec").read_text().count("@") == 3


@pytest.mark.parametrize("device", ["chip=120", "chip=110 arch=b200"])
def test_a_unit_without_a_model_is_captured_all_the_same(campaign, run, tmp_path, device):
    campaign("--only", "f64.rz", "--vectors", 200, tmp_path, device=device)
    assert [step[:4] for step in verdicts(tmp_path)] == [["captured", "vectors", "200", "-"]]
    telling = (tmp_path / "telling.vec").read_text()
    vectors, differ = replay(run, telling, "--arch", "a100", "--set", "rounding=rz")
    assert vectors > 100 and differ == 0


def test_a_campaign_that_runs_out_of_time_says_so(campaign, tmp_path):
    output = campaign("--only", "m8n8k16.row.col.s32.s8.s8", "--seconds", 2, tmp_path).stdout
    assert "    out of time" in output and "1 of those ran out of time" in output


def test_a_step_that_runs_out_of_time_counts_what_it_did(capture, tmp_path):
    options = ("--count", 10**9, "--seconds", 0, "--threads", 1)
    summary = capture("vectors", "mma_m8n8k16_s32_s8_s8", "-o", tmp_path, *options).stdout
    assert summary.split()[:3] == ["equal", "vectors", "2048"] and "out of time" in summary


def test_an_earlier_campaign_is_not_overwritten(campaign, hopper):
    assert "earlier campaign" in campaign(hopper, status=2).stderr


@pytest.mark.parametrize("options", ["--vectors many", "--fast 1", "--only nothing", "--tiles 0"])
def test_bad_usage_of_the_script(campaign, tmp_path, options):
    assert "capture-campaign: " in campaign(*options.split(), tmp_path, status=2).stderr


@pytest.mark.long
@pytest.mark.parametrize("chip", ["75", "80", "89", "100", "120", "0x908", "0x90a", "0x942"])
def test_the_campaign_of_every_other_card(campaign, run, tmp_path, chip):
    campaign("--vectors", 20000, "--tiles", 10, tmp_path, device=f"chip={chip}")
    vectors, differ = replay(run, (tmp_path / "telling.vec").read_text(), "--acc", "fp32")
    assert vectors > 0 and differ == 0
