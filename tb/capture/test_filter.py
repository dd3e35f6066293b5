"""The filter and the layout check, on the stand-in."""

import json

import pytest

FP16 = "@ a=fp16 b=fp16 acc=fp32"
ONE = "\n3c00 | 3c00 | 00000000\n"
CHIPS = {"75": 10, "80": 33, "89": 45, "90": 72, "120": 122, "0x908": 2, "0x90a": 3, "0x942": 7}


def rows(text):
    return [line for line in text.splitlines() if line[0] not in "@#"]


@pytest.mark.parametrize("chip", CHIPS)
def test_every_layout_agrees_with_the_stand_in(capture, chip):
    verdicts = capture("check", device=f"chip={chip}").stdout.splitlines()
    assert [line.split()[0] for line in verdicts] == ["ok"] * CHIPS[chip]


@pytest.mark.parametrize(
    "device", ["fault=a", "fault=b", "fault=d", "chip=120 fault=scale only=block_scale"]
)
def test_the_layout_check_sees_swapped_lanes_in_every_form(capture, device):
    for line in capture("check", device=device, status=2).stdout.splitlines():
        is_faulty = "only" not in device or "block_scale" in line
        assert line.startswith("FAILED") == is_faulty, line


def test_a_packing_fault_gives_no_vectors(capture, tmp_path):
    result = capture("-o", tmp_path / "d.vec", stdin=FP16 + ONE, device="fault=b", status=2)
    assert "layout check" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("chip", "unit"),
    [
        ("75", "--arch t4 --in int8,uint8 --set saturate=true"),
        ("80", "--arch a100 --in fp64 --set rounding=rd"),
        ("89", "--arch ada --in e4m3,e5m2 --acc fp16"),
        ("90", "--arch h100 --in bf16"),
        ("90", "--arch h100 --in fp64 --set k=16"),
        ("90", "--arch h100 --in tf32 --instr mma --set k=4"),
        ("90", "--arch h100 --in e5m2,e4m3"),
        ("90", "--arch h100 --in e4m3 --instr mma"),
        ("120", "--arch rtx5090 --in e2m1,e3m2 --scale ue8m0/32"),
        ("120", "--arch rtx5090 --in e2m1 --scale ue4m3/16"),
        ("0x908", "--arch mi100 --in bf16"),
        ("0x90a", "--arch mi250 --in bf16 --instr mfma-legacy"),
        ("0x942", "--arch mi300x --in e4m3fnuz,e5m2fnuz"),
    ],
)
def test_hard_rows_of_any_length_replay(capture, run, chip, unit):
    stimulus = run("gen", *unit.split(), "--count", 300, "--seed", 3).stdout
    vectors = capture(stdin=stimulus, device=f"chip={chip}").stdout
    report = json.loads(run("replay", "-", "--engine", "ref", "--json", stdin=vectors).stdout)
    assert (report["vectors"], report["mismatches"]) == (300, 0)
    asked = next(line for line in stimulus.splitlines() if line[0] == "@").split()[1:]
    kept = {word for word in asked if not word.startswith(("note.", "origin"))}
    assert kept <= set(vectors.splitlines()[0].split())
    for before, after in zip(rows(stimulus), rows(vectors), strict=True):
        for sent, echoed in zip(before.split("|")[:3], after.split("|"), strict=False):
            assert echoed.startswith(sent.rstrip())


@pytest.mark.parametrize(
    ("spelling", "inputs"),
    [
        ("mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.tf32.tf32.f32", "tf32"),
        ("wgmma.mma_async.sp.sync.aligned.m64n8k64.f32.e4m3.e4m3", "e4m3"),
    ],
)
def test_a_sparse_form_takes_its_stored_products(capture, run, spelling, inputs):
    stimulus = run("gen", "--arch", "h100", "--in", inputs, "--count", 100, "--seed", 3).stdout
    vectors = capture("--instr", spelling, stdin=stimulus).stdout
    assert f"instr={spelling} " in vectors.splitlines()[0]
    report = json.loads(run("replay", "-", "--engine", "ref", "--json", stdin=vectors).stdout)
    assert (report["vectors"], report["mismatches"]) == (100, 0)


def test_a_form_that_the_toolkit_lacks_is_refused(capture):
    row = "@ a=e4m3 b=e4m3 acc=fp16\n38 | 38 | 0000\n"
    capture(stdin=row, device="chip=89 toolkit=1208")
    assert "CUDA 12.8" in capture(stdin=row, device="chip=89 toolkit=1206", status=2).stderr


def test_public_captures_come_out_again(capture, run, shared):
    """Their K is 4, so this pads, and their d is a real H100's."""
    original = shared("vectors/khattak-mikaitis/H100/tf32")
    padded = rows(capture(original).stdout)
    modelled = rows(run("eval", original).stdout)
    assert len(padded) == 4000
    assert [row.split("|")[3] for row in padded] == [row.split("|")[3] for row in modelled]


def test_the_header_records_the_device_and_never_calls_the_stand_in_a_capture(capture):
    header = capture(stdin=FP16 + " origin=capture note.device=old" + ONE).stdout.splitlines()[0]
    assert header == (
        "@ arch=h100 instr=wgmma a=fp16 b=fp16 acc=fp32 k=16 origin=model "
        'note.device="software stand-in" note.chip=sm_90 note.driver=none note.toolkit=none '
        "note.instruction=wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
    )


def test_padding_is_written_because_it_changes_d(capture, run):
    minus_zero, zero = "8" + "0" * 15, "0" * 16
    stimulus = f"@ arch=h100 a=fp64 b=fp64 acc=fp64\n{minus_zero} | {zero} | {minus_zero}\n"
    assert rows(run("eval", stdin=stimulus).stdout)[0].endswith(minus_zero)
    vectors = capture(stdin=stimulus).stdout
    assert rows(vectors) == [
        f"{minus_zero} {zero} {zero} {zero} | {zero} {zero} {zero} {zero} | {minus_zero} | {zero}"
    ]
    run("replay", "-", stdin=vectors)


def test_a_long_row_is_chained(capture):
    ones = "3c00 " * 5000
    vectors = capture(stdin=f"{FP16}\n{ones}| {ones}| 3f800000\n").stdout
    assert rows(vectors)[0].endswith("| 459c4800")  # 5001


@pytest.mark.parametrize(
    ("keys", "options", "device", "instruction"),
    [
        ("", "", "chip=75", "m16n8k8.row"),
        ("", "", "chip=80", "m16n8k16.row"),
        ("k=8", "", "", "m16n8k8.row"),
        ("instr=mma", "", "", "m16n8k16.row"),
        ("instr=tcgen05 arch=b200", "--instr mma", "chip=100", "m16n8k16.row"),
        ("instr=wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16", "", "", "m64n8k16"),
    ],
)
def test_the_choice_of_instruction(capture, keys, options, device, instruction):
    assert (
        instruction in capture(*options.split(), stdin=f"{FP16} {keys}{ONE}", device=device).stdout
    )


def test_formats_choose_among_the_sets(capture):
    stimulus = FP16 + ONE + "@ a=fp32 b=fp32 acc=fp32" + ONE + "@ a=bf16 b=bf16 acc=fp32" + ONE
    vectors = capture("--in", "bfloat16", stdin=stimulus).stdout
    assert vectors.count("@") == 1 and "a=bf16" in vectors


@pytest.mark.parametrize(
    ("stimulus", "device", "message"),
    [
        (
            FP16 + " instr=wgmma" + ONE,
            "chip=80",
            "<stdin>:1: software stand-in (sm_80) lacks wgmma",
        ),
        (FP16 + ONE, "built_for=89", "build it for sm_90a"),
        (FP16 + " instr=tcgen05" + ONE, "chip=100", "tcgen05 is not captured"),
        (FP16 + " k=4" + ONE, "", "no instruction has a=fp16 b=fp16 acc=fp32 k=4"),
        (FP16 + " c=fp16" + ONE, "", "no instruction has"),
        ("@ a=e2m1 b=e2m1 acc=fp32\n1 | 1 | 0\n", "", "which needs sm_120a"),
        (FP16 + "\n3c00 | 3c00 3c00 | 0\n", "", "<stdin>:2:"),
        (FP16 + "\n", "", "no vectors"),
        (FP16 + ONE, "fault=error", "told to fail"),
    ],
)
def test_refusals(capture, stimulus, device, message):
    result = capture(stdin=stimulus, device=device, status=2)
    assert message in result.stderr and result.stdout == ""


def test_too_long_a_row_is_refused(capture):
    zeros = "0 " * (2**20 + 1)
    message = capture(stdin=f"{FP16}\n{zeros}|{zeros}| 0\n", status=2).stderr
    assert "<stdin>:2: K is 1048577" in message


@pytest.mark.parametrize(
    "arguments",
    ["--fast", "a b", "list --in fp16", "--device x", "--acc a --acc b", "vectors mma_f64_rn"],
)
def test_bad_usage(capture, arguments):
    assert "mmalab-capture: " in capture(*arguments.split(), status=2).stderr
