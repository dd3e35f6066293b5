"""Projects written for 0.1.0 build and run against an installed copy."""

import re
import shutil
from pathlib import Path

import pytest
from commands import call, output_of

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def built(prefix, tmp_path_factory):
    out = tmp_path_factory.mktemp("consumer")
    source = HERE / "consumer"
    call("cmake", "-G", "Ninja", "-S", source, "-B", out, f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", out, "--", "-k", "0")
    return out


def test_every_target_links_alone_and_runs(built):
    programs = list(built.glob("use_*"))
    assert len(programs) == 23
    for program in programs:
        call(program)


def test_the_cpp_examples_print_what_they_did(built):
    gpus = output_of(built / "library/compare_gpus").splitlines()
    assert {"a100: -0.5", "h100: -0.75", "mi100: -0.875", "v100: 0"} <= set(gpus)
    assert "cycle 1: 48\ncycle 2: 96\ncycle 3: 144\n" in output_of(built / "systemc/accumulator")


def test_the_old_systemc_classes_have_lost_their_faults(built, tmp_path):
    printed = output_of(built / "old_datapath", cwd=tmp_path)
    assert "d = 3f000000\nexponent = -1\n" in printed
    assert "still heard" in printed
    assert "b: no lanes to trace" in printed and "a: no lanes" not in printed
    assert "the port of b takes 4 lanes, but its signal has 3" in printed
    assert re.search(r"lane3 .*\nb100000000000000 ", (tmp_path / "bus.vcd").read_text(), re.S)
    assert re.search(r"doubled .*\nr128 ", (tmp_path / "companion.vcd").read_text(), re.S)


def test_every_header_is_installed_with_what_it_includes(prefix):
    paths = re.findall(r"^\[(.*)\] (?!verilator)", (HERE / "0.1.0/names.txt").read_text(), re.M)
    folders = [f"-I{prefix}/include/{name}" for name in ("mmalab-0.1", "mmalab")]
    source = "".join(f"#include <{path}>\n" for path in paths)
    assert "formats/format.h" in output_of(
        "c++", "-std=c++20", "-M", *folders, "-xc++", "-", input=source
    )


def test_the_c_library_keeps_its_name(prefix):
    assert list(prefix.rglob("libmmalab.so.0"))


@pytest.mark.long
def test_the_dpi_example(prefix, tool, tmp_path):
    (library,) = prefix.rglob("libmmalab.so")
    link = f"-L{library.parent} -Wl,-rpath,{library.parent} -lmmalab"
    source = HERE / "0.1.0/examples/dpi/dot_tb.sv"
    call(tool("verilator"), "--binary", source, "-LDFLAGS", link, cwd=tmp_path)
    assert "h100: bf400000" in output_of(tmp_path / "obj_dir/Vdot_tb")


@pytest.mark.long
def test_the_rtl_examples_work_with_todays_blocks(prefix, run, tool, tmp_path):
    tool("verilator")
    shutil.copytree(prefix / "share/mmalab/rtl_models", tmp_path / "rtl_models")
    examples = shutil.copytree(HERE / "0.1.0/examples/rtl", tmp_path / "examples/rtl")
    stimulus = run("gen", "--arch", "v100", "--in", "fp16", "--acc", "fp32", "--count", 2000).stdout
    vectors = run("eval", stdin=stimulus).stdout
    run("replay", "-", "--rtl", examples / "v100_pipelined.f", "--latency", 3, stdin=vectors)
    run("replay", "-", "--rtl", examples / "v100_with_bug.sv", stdin=vectors, status=1)
