"""Results that others published from GPUs, and small cases in the manner of real reports."""

import json

import numpy as np
import pytest

CUBLAS_DIGESTS = {
    "tf32": "2a0069bdbb1c3331da9113617c53fdfa118e33c8d1af64230cb14ff9d063c20e",
    "fp32": "40f9f77be96e2fdd34ea1d986061eb1039cb1b7758e2b11ffb3299fb606d3d1f",
}


def matches(run, folder, command):
    return json.loads(run("verify", *command.split(), "--json", cwd=folder).stdout)["matches"]


@pytest.fixture
def cublas_operands(tmp_path):
    """Those of torch.matmul on an RTX 4090, in ytmasubuchi/zenn-contents."""
    rng = np.random.default_rng(42)
    for name in "A.npy", "B.npy":
        np.save(tmp_path / name, rng.standard_normal((512, 512)).astype("f4"))
    return tmp_path


@pytest.mark.parametrize(
    ("kind", "options"), [("tf32", "--in tf32 --round rna"), ("fp32", "--kernel cublas-sgemm")]
)
def test_the_digests_of_cublas_are_reproduced(run, cublas_operands, kind, options):
    command = f"gemm A.npy B.npy --arch ada {options} --sha256"
    assert run(*command.split(), cwd=cublas_operands).stdout.strip() == CUBLAS_DIGESTS[kind]


@pytest.mark.long
@pytest.mark.parametrize(
    ("kind", "found"), [("tf32", "--round rna"), ("fp32", "deal(4,8) add(tree)")]
)
def test_the_digests_of_cublas_are_found_blind(run, cublas_operands, kind, found):
    first = matches(run, cublas_operands, f"A.npy B.npy --sha256 {CUBLAS_DIGESTS[kind]}")[0]
    assert found in first["arguments"]
    assert any(unit.startswith("ada ") for unit in first["units"])


def test_the_printout_of_tritons_tutorial_names_hopper(run, shared):
    command = "ab.safetensors:a ab.safetensors:b --claimed printed.txt"
    found = matches(run, shared("kernel-results/triton-hopper"), command)
    assert [(m["units"], m["schedule"]) for m in found] == [
        (["h100 wgmma e5m2 -> fp32"], "out=fp16")
    ]


SCALED = "A.npy B.npy --arch h100 --in e4m3 --factor-a fa.npy --factor-b fb.npy --search --claimed"
PRINTED = "ab.safetensors:a ab.safetensors:b --claimed"


@pytest.mark.parametrize(
    ("case", "command", "unit", "arguments"),
    [
        ("serial-split-k", "A.npy B.npy --claimed D.npy", "h100", "split_k=2,reduce=fp16"),
        ("serial-split-k", "A.npy B.npy --claimed D.npy --reduce fp16", "h100", "split_k=2,"),
        ("residue-first", "A.npy B.npy --claimed D.npy", "a100", "steps=residue(32)"),
        ("residue-first", "A.npy B.npy --claimed D_k8.npy", "h100 mma", "--set k=8"),
        ("cuda-core-gemv", "x.npy w.npy --claimed D4.npy", "h100 ffma", "add(halve)"),
        ("cuda-core-gemv", "A.npy B.npy --claimed D64.npy", "h100 ffma", "--acc fp32"),
        ("epilogue-order", f"{SCALED} D_ab.npy", "h100", "sb,sa*s"),
        ("epilogue-order", f"{SCALED} D_ba.npy", "h100", "sa*(sb*s)"),
        (
            "epilogue-order",
            "A2.npy B2.npy bias.npy --in bf16 --arch a100 --search --claimed D_bias.npy",
            "a100",
            "out(s)+",
        ),
        ("printed-claim", f"{PRINTED} D16.txt", "h100 wgmma e4m3 -> fp32", "out=fp16"),
        ("printed-claim", f"{PRINTED} D16_repr.txt", "h100 wgmma e4m3 -> fp32", "out=fp16"),
        ("printed-claim", "A.npy B.npy --claimed D32.txt", "h100 wgmma tf32", "--in tf32"),
    ],
)
def test_the_search_explains_a_report(run, shared, case, command, unit, arguments):
    found = matches(run, shared(f"cases/{case}"), command)
    assert any(
        arguments in match["arguments"] and any(name.startswith(unit) for name in match["units"])
        for match in found
    )
