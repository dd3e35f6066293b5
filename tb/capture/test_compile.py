"""The kernels compile, and hold the instructions that they are named for. None is run here."""

import os
import re
import shutil

import pytest
from commands import call

NO_GPU = {**os.environ, "CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1"}
OTHER_TARGETS = ("75", "80", "89", "90", "100", "120a")
SASS_TYPES = {"tf32": "TF32", "bf16": "BF16"}


def optional_tool(name):
    """A skip even in CI, since Debian's main archive has no CUDA Toolkit."""
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/local/cuda/bin")
    if not path:
        pytest.skip(f"missing {name}")
    return path


def documented_command(root, program):
    text = (root / "docs/capture.md").read_text()
    return re.search(rf"^{re.escape(program)} .*?(?<!\\)$", text, re.MULTILINE | re.DOTALL)[0]


def build_as_documented(root, program, folder):
    (folder / "src").symlink_to(root / "src")
    command = documented_command(root, program).replace(program, optional_tool(program), 1)
    call("bash", "-c", command, cwd=folder)
    return folder / "mmalab-capture"


def spellings(capture, device):
    steps = [line.split() for line in capture("plan", device=device).stdout.splitlines()]
    return [step[1] for step in steps if step[0] == "vectors"]


@pytest.fixture(scope="module")
def host_code(build):
    return (build / "tb/capture_libraries.txt").read_text().splitlines()


@pytest.fixture(
    scope="module",
    params=["90a", *(pytest.param(target, marks=pytest.mark.long) for target in OTHER_TARGETS)],
)
def cuda(request, root, host_code, tmp_path_factory):
    """The folder of a build for one target, and the stand-in's words for the same."""
    target = request.param
    folder = tmp_path_factory.mktemp(f"sm_{target}")
    call(
        optional_tool("nvcc"),
        *("-std=c++20", f"-I{root}/src", "--keep", "-Werror", "all-warnings"),
        *("-gencode", f"arch=compute_{target},code=sm_{target}", "-o", "mmalab-capture"),
        root / "src/capture/cuda/cuda_device.cu",
        *host_code,
        cwd=folder,
    )
    return folder, "chip=90 built_for=89" if target == "90" else f"chip={target.rstrip('a')}"


def test_the_ptx_has_each_form_that_the_host_offers(cuda, capture):
    folder, device = cuda
    ptx = next(folder.glob("*.ptx")).read_text()
    issued = re.findall(
        r"^\s*((?:wgmma\.mma_async|mma)(?:\.sp[\w:]*)?\.sync\S+)", ptx, re.MULTILINE
    )
    assert sorted(issued) == sorted(spellings(capture, device))
    order = r"st\.shared.*fence\.proxy\.async.*bar\.sync.*wgmma\.fence.*mma_async.*wait_group"
    for kernel in ptx.split(".entry"):
        assert "wgmma.mma_async" not in kernel or re.search(order, kernel, re.DOTALL), kernel[:200]


@pytest.mark.long
@pytest.mark.parametrize("release", [1203, 1204, 1206])
def test_an_older_toolkit_gets_only_the_forms_that_it_knows(root, capture, tmp_path, release):
    """Our own nvcc stands in for it, so this shows only what is left out."""
    source = root / "src/capture/cuda/cuda_device.cu"
    options = "-std=c++20", f"-I{root}/src", "-arch=sm_89", f"-DMMALAB_CUDA_RELEASE={release}"
    call(optional_tool("nvcc"), *options, "--ptx", source, "-o", tmp_path / "old.ptx")
    issued = re.findall(r"^\s*(mma\.s\S+)", (tmp_path / "old.ptx").read_text(), re.MULTILINE)
    assert sorted(issued) == sorted(spellings(capture, f"chip=89 toolkit={release}"))
    assert not any(re.search(r"\.f16\.e[45]m", form) for form in issued)
    assert any(".e4m3" in form for form in issued) == (release >= 1204)
    assert any(".sp" in form for form in issued) == (release >= 1205)


def test_no_device_is_a_clear_error(cuda):
    result = call(cuda[0] / "mmalab-capture", "list", status=2, env=NO_GPU)
    assert result.stderr.startswith("mmalab-capture: no CUDA device")


def test_the_machine_code_reaches_the_matrix_unit(cuda, capture):
    folder, device = cuda
    optional_tool("nvdisasm")
    sass = call(optional_tool("cuobjdump"), "-sass", folder / "mmalab-capture").stdout
    kernels = [text for text in sass.split("Function : ") if "chain" in text.split("\n")[0]]
    built = [text for text in kernels if "BPT.TRAP" not in text]
    assert len(built) == len(spellings(capture, device))
    for text in built:
        name = text.split("\n")[0]
        assert re.search(r" [HQIDO]G?MMA\.", text), name
        assert all(word in text for part, word in SASS_TYPES.items() if part in name), name
        if "wgmma" in name:
            order = r"STS.*FENCE\.VIEW\.ASYNC.*BAR\.SYNC.*ARRIVE.*GMMA.*WARPGROUP\.DEPBAR.*STG"
            assert re.search(order, text, re.DOTALL), name


@pytest.mark.long
def test_the_one_nvcc_command(root, tmp_path):
    program = build_as_documented(root, "nvcc", tmp_path)
    assert "no CUDA device" in call(program, status=2, env=NO_GPU).stderr


@pytest.mark.long
def test_cmake_builds_and_installs_the_program(build, tmp_path):
    optional_tool("nvcc")
    call("cmake", "--build", build, "--target", "mmalab-capture")
    call("cmake", "--install", build, "--prefix", tmp_path)
    assert "no CUDA device" in call(tmp_path / "bin/mmalab-capture", status=2, env=NO_GPU).stderr


@pytest.mark.long
def test_the_script_builds_the_program(root, tmp_path):
    optional_tool("nvcc")
    result = call(root / "scripts/capture-campaign", "--sm", "90", tmp_path, status=2, env=NO_GPU)
    assert "sm_90a" in result.stderr and "no CUDA device" in result.stderr


@pytest.mark.long
@pytest.mark.parametrize("chip", ["908", "90a", "942"])
def test_the_hip_kernels_have_each_form_that_the_host_offers(root, capture, chip):
    optional_tool("hipcc")
    assembly = call(
        optional_tool("clang++-19"),
        *("-std=c++20", "-O2", "-Wall", "-Werror", f"-I{root}/src", "-nogpulib"),
        *(f"--offload-arch=gfx{chip}", "--cuda-device-only", "-S", "-o", "-"),
        "-Wno-unused-command-line-argument",
        root / "src/capture/hip/hip_device.hip",
    ).stdout
    issued = {name.replace("_", "") for name in re.findall(r"v_mfma_(\w+)", assembly)}
    offered = [name.split("mfma_")[1] for name in spellings(capture, f"chip=0x{chip}")]
    # CDNA 3's assembly drops the _1k.
    assert {name.removesuffix("1k") for name in issued} == {
        name.replace("_", "").removesuffix("1k") for name in offered
    }


@pytest.mark.long
def test_the_one_hip_command(root, tmp_path):
    optional_tool("hipcc")
    program = build_as_documented(root, "clang++-19", tmp_path)
    assert "no HIP device" in call(program, status=2, env=NO_GPU).stderr
