"""`replay --engine rtl` and its cache."""

import os
import shutil
import signal
import subprocess
import time

import pytest

ROW = "@ arch=h100 a=int8 b=int8 acc=int32 set.n_fma=1\n03 | 05 | 00000001 | 00000010\n"


@pytest.mark.long
def test_every_shared_vector_matches(report, shared):
    result = report("replay", shared("vectors"), "--engine", "rtl")
    assert (result["vectors"], result["mismatches"]) == (133_865, 0)


@pytest.mark.parametrize(
    ("path", "count"), [("H100/fp16/d_H100_fp32.txt", 4000), ("V100/fp16", 8000)]
)
def test_captures_match_on_every_wire(report, shared, path, count):
    result = report("replay", shared("vectors/khattak-mikaitis/" + path), "--cosim")
    assert (result["engine"], result["vectors"], result["mismatches"]) == ("rtl", count, 0)


class Cache:
    """A cache of its own, and a `verilator` that counts its builds."""

    def __init__(self, program, folder):
        self.folder = folder
        self.command = [program, "replay", folder / "row.vec", "--engine", "rtl"]
        self.environment = {
            **os.environ,
            "MMALAB_CACHE": str(folder / "a cache"),
            "PATH": f"{folder}:{os.environ['PATH']}",
        }
        (folder / "row.vec").write_text(ROW)
        (folder / "builds").touch()
        (folder / "verilator").write_text(
            f'#!/bin/sh\n[ "$1" != --cc ] || echo >> "{folder}/builds"\n'
            f'[ "$1" != --cc ] || [ ! -e "{folder}/hang" ] || sleep 600\n'
            f'exec {shutil.which("verilator")} "$@"\n'
        )
        (folder / "verilator").chmod(0o755)

    def start(self):
        return subprocess.Popen(self.command, env=self.environment, stdout=subprocess.DEVNULL)

    def builds(self):
        return len((self.folder / "builds").read_text())

    def entries(self):
        return [path for path in self.folder.glob("a cache/models/*") if not path.suffix]


def test_the_cache_survives_interruption_rivalry_and_damage(run, tmp_path):
    """One test, since each new cache compiles Verilator's run-time library."""
    cache = Cache(run.path, tmp_path)
    (tmp_path / "hang").touch()
    interrupted = cache.start()
    while cache.builds() == 0:
        assert interrupted.poll() is None
        time.sleep(0.01)
    interrupted.send_signal(signal.SIGTERM)
    assert interrupted.wait() == -signal.SIGTERM
    assert not list(tmp_path.glob("a cache/*/*building*"))
    (tmp_path / "hang").unlink()

    rivals = [cache.start(), cache.start()]
    assert [rival.wait() for rival in rivals] == [0, 0]
    assert cache.builds() == 2
    (model,) = cache.entries()

    assert cache.start().wait() == 0
    assert cache.builds() == 2

    os.truncate(model, model.stat().st_size // 2)
    assert cache.start().wait() == 0
    assert cache.builds() == 3

    # Another release of the tool. It fails, to save building the run-time library again.
    (tmp_path / "verilator").write_text("#!/bin/sh\nexit 1\n")
    assert cache.start().wait() == 2


@pytest.mark.parametrize("command", ["cost", "prove", "replay row.vec --waves . --wave-format fst"])
def test_ctrl_c_leaves_no_folder(run, tool, tmp_path, command):
    tool("z3")
    (tmp_path / "row.vec").write_text("@ a=fp16 b=fp16 acc=fp32\n0 | 0 | 0 | 1\n")
    for name in "yosys", "vcd2fst":
        (tmp_path / name).write_text(
            '#!/bin/sh\n[ "$1" != --version ] || exit 0\n'
            f'touch litter "{tmp_path}/started"\nsleep 600\n'
        )
        (tmp_path / name).chmod(0o755)
    work = tmp_path / "work"
    work.mkdir()
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TMPDIR": work, "MMALAB_CACHE": work}
    process = subprocess.Popen(
        [run.path, *command.split(), "--arch", "v100"],
        cwd=tmp_path,
        env=variables,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (tmp_path / "started").exists():
        assert process.poll() is None
        time.sleep(0.01)
    assert list(work.rglob("litter"))
    process.send_signal(signal.SIGINT)
    assert process.wait() == -signal.SIGINT
    assert {path.name for path in work.rglob("*") if path.is_dir()} <= {"cost"}


@pytest.mark.parametrize(
    ("words", "present", "package"),
    [
        (("replay", "-", "--engine", "rtl"), (), "verilator"),
        (("cost", "--arch", "v100"), (), "yosys"),
        (("prove", "--arch", "v100"), ("yosys",), "z3"),
    ],
)
def test_a_missing_tool_names_its_package(run, tool, tmp_path, words, present, package):
    for name in present:
        (tmp_path / name).symlink_to(tool(name))
    environment = {"PATH": str(tmp_path), "MMALAB_CACHE": str(tmp_path)}
    result = run(*words, stdin=ROW, status=2, env=environment)
    assert f"apt-get install {package}" in result.stderr


def test_an_unwritable_cache_names_the_variable(run):
    environment = {**os.environ, "MMALAB_CACHE": "/dev/null/cache"}
    result = run("replay", "-", "--engine", "rtl", stdin=ROW, status=2, env=environment)
    assert "/dev/null/cache" in result.stderr and "MMALAB_CACHE" in result.stderr


def test_rtl_options_refuse_another_engine(run):
    assert "--engine ref" in run("replay", "-", "--cosim", "--engine", "ref", status=2).stderr
