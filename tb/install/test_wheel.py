"""What pip installs: the package, and the program inside it."""

import os
import subprocess
import sys

import pytest
from commands import output_of

STUDY = """
[[sweep]]
arch = "h100"
inputs = "fp16"
k = [16, 64]
"""


def test_the_package_runs_as_the_program(run, root, package_environment, tmp_path):
    command = sys.executable, "-m", "mmalab"
    options = {"env": package_environment, "cwd": tmp_path}
    assert output_of(*command, "list", **options) == run("list").stdout
    assert "--redraw" in output_of(*command, "study", "--help", **options)
    refused = subprocess.run([*command, "replay", "absent.vec"], check=False, **options)
    assert refused.returncode == 2


@pytest.mark.long
def test_a_git_url_installs_the_package_and_the_command(root, tmp_path):
    output_of(sys.executable, "-m", "venv", tmp_path)
    output_of(tmp_path / "bin/pip", "install", f"git+{root.as_uri()}")
    script = """
import doctest, pathlib, mmalab
assert doctest.testmod(mmalab) == (0, 2)
assert (pathlib.Path(mmalab.__file__).parent / "py.typed").exists()
print(mmalab.__file__)
"""
    assert output_of(tmp_path / "bin/python", "-I", "-c", script).startswith(str(tmp_path))
    assert "vectors match on sc" in output_of(tmp_path / "bin/mmalab", "replay", root / "vectors")


@pytest.mark.long
@pytest.mark.skipif(os.geteuid() != 0, reason="entering a root needs root's rights")
def test_the_manylinux_wheel_runs_in_a_root_with_only_python(root, tool, tmp_path):
    bare, wheels = tmp_path / "root", tmp_path / "root/wheels"
    output_of(tool("debootstrap"), "--variant=minbase", "--include=python3-venv", "bookworm", bare)
    output_of(root / "scripts/build-wheel", wheels)
    (wheel,) = wheels.glob("mmalab-*manylinux*.whl")
    output_of(sys.executable, "-m", "pip", "download", "--dest", wheels, wheel)
    (bare / "study.toml").write_text(STUDY)
    script = """
python3 -m venv /venv && . /venv/bin/activate && pip install --no-index -f /wheels mmalab
python -c 'import mmalab; print("gemm:", mmalab.gemm([[3.0]], [[5.0]], arch="h100", inputs="bf16"))'
mmalab gen --arch h100 --count 500 | mmalab eval - --engine ref | python -m mmalab replay -
mmalab study /study.toml -o /results
"""
    # The loader finds a program's own libraries through /proc, which a plain chroot lacks.
    enter = "unshare", "--fork", "--pid", "--mount-proc", "--root", bare
    output = output_of(*enter, "bash", "-eo", "pipefail", "-c", script)
    assert "gemm: [[15.]]" in output
    assert "500 of 500 vectors match on sc" in output
    assert (bare / "results/report.html").exists()
