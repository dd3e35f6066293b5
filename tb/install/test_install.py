"""An installed copy, used from outside the checkout."""

import ctypes
import re
import sys
import warnings

import numpy as np
import pytest
from commands import call, output_of

import mmalab


@pytest.fixture(scope="module")
def c_library(prefix):
    (path,) = prefix.rglob("libmmalab.so")
    return path


def test_nothing_installed_points_into_the_checkout(prefix, root, build):
    for path in [prefix / "bin/mmalab", *prefix.rglob("*.cmake"), *prefix.rglob("*.so")]:
        content = path.read_bytes()
        assert bytes(build) not in content and bytes(root) not in content, path


@pytest.mark.parametrize("engine", ["sc", "rtl"])
def test_the_installed_program_replays_captures(prefix, shared, tmp_path, engine):
    captures = shared("vectors/khattak-mikaitis/H100/fp16/d_H100_fp32.txt")
    report = output_of(prefix / "bin/mmalab", "replay", captures, "--engine", engine, cwd=tmp_path)
    assert f"4,000 of 4,000 vectors match on {engine}" in report


@pytest.mark.parametrize(
    ("example", "programs"),
    [
        ("library", {"compare_gpus": ["a100: -0.5", "h100: -0.75", "mi100: -0.875", "v100: 0"]}),
        (
            "systemc",
            {
                "accumulator": ["cycle 1: 48", "cycle 2: 96", "cycle 3: 144"],
                "tile": [
                    "row 1: 0 16 32 48 64 80 96 112",
                    "row 10: 0 160 320 480 640 800 960 1120",
                ],
                "platform": ["20 ns: D[15][7] = 48", "40 ns: D[15][7] = 96"],
            },
        ),
    ],
)
def test_a_separate_project_finds_the_package(prefix, tmp_path, example, programs):
    source = prefix / "share/mmalab/examples" / example
    call("cmake", "-G", "Ninja", "-S", source, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", tmp_path)
    for program, lines in programs.items():
        assert set(lines) <= set(output_of(tmp_path / program, cwd=tmp_path).splitlines())


def test_the_cpp_page_holds(prefix, root, tmp_path):
    """Its program prints what it shows, and <mmalab.hpp> declares each name in its table."""
    page = (root / "docs/installing.md").read_text().split("## From C++")[1].split("\n## ")[0]
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    names = re.findall(r"`([\w:]+)`", "".join(re.findall(r"^\|.*", page, re.MULTILINE)))
    assert "gemm" in names
    uses = "".join(f"namespace n{n} {{ using mmalab::{name}; }}\n" for n, name in enumerate(names))
    (tmp_path / "main.cpp").write_text(blocks["cpp"] + uses)
    (tmp_path / "CMakeLists.txt").write_text(blocks["cmake"])
    out = tmp_path / "build"
    call("cmake", "-G", "Ninja", "-S", tmp_path, "-B", out, f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", out)
    assert (
        output_of(out / "my_program", prefix / "share/mmalab/vectors/published.vec")
        == blocks["text"]
    )


def test_systemverilog_calls_the_model_through_dpi(prefix, c_library, tool, tmp_path):
    link = f"-L{c_library.parent} -Wl,-rpath,{c_library.parent} -lmmalab"
    source = prefix / "share/mmalab/examples/dpi/dot_tb.sv"
    quick = ["-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0"]
    call(tool("verilator"), "--binary", source, "-LDFLAGS", link, *quick, cwd=tmp_path)
    assert output_of(tmp_path / "obj_dir/Vdot_tb").splitlines()[:4] == [
        "a100: bf000000",
        "h100: bf400000",
        "b200: bf600000",
        "v100: n_fma: '0' is not an integer from 1 to 128",
    ]


def test_the_c_interface_takes_scales_and_refuses_bad_codes(prefix, c_library):
    call("cc", "-std=c99", "-Wall", "-Werror", "-fsyntax-only", prefix / "include/mmalab.h")
    library = ctypes.CDLL(str(c_library))
    library.mmalab_open.restype = ctypes.c_void_p
    library.mmalab_error.restype = ctypes.c_char_p
    unit = ctypes.c_void_p(library.mmalab_open(b"b200", None, b"e2m1", b"", b"scale=ue4m3/16"))
    zero, d = ctypes.c_uint64(0), ctypes.c_uint64()

    def dot(a, b, scale_a, scale_b):
        a, b, *scales = (ctypes.byref(ctypes.c_uint64(x)) for x in (a, b, scale_a, scale_b))
        return library.mmalab_dot_scaled(unit, 1, a, b, zero, *scales, zero, ctypes.byref(d))

    assert (dot(0x3, 0x4, 0x3C, 0x40), d.value) == (0, 0x41100000)  # 1.5 * 2 * 1.5 * 2
    assert dot(0x13, 0x4, 0x3C, 0x40) == -1
    assert library.mmalab_error() == b"a[0] is wider than the 4 bits of e2m1"
    library.mmalab_close(unit)

    unit = ctypes.c_void_p(library.mmalab_open(b"scaled-weights", None, None, b"", b"total.keep=1"))
    a, b, scale = (ctypes.byref(ctypes.c_uint64(x)) for x in (0x3C00, 0x7, 0x4000))
    assert library.mmalab_dot_scaled(unit, 1, a, b, zero, None, scale, zero, ctypes.byref(d)) == 0
    assert d.value == 0x41800000  # 1 * 7 * 2, to two bits
    library.mmalab_close(unit)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(
    ("arch", "inputs", "settings", "keywords"),
    [
        ("h100", "e4m3", "", {"promote": 32, "out": "bf16"}),
        ("h100", "e4m3,e5m2", "", {}),
        ("b200", "e2m1", "scale=ue4m3/16", {}),
        ("a100", "int8", "", {}),
    ],
)
def test_the_c_interface_multiplies_matrices(c_library, order, arch, inputs, settings, keywords):
    library = ctypes.CDLL(str(c_library))
    library.mmalab_open.restype = ctypes.c_void_p
    library.mmalab_error.restype = library.mmalab_conversions.restype = ctypes.c_char_p
    unit = library.mmalab_open(arch.encode(), None, inputs.encode(), None, settings.encode())
    unit = ctypes.c_void_p(unit)
    rng = np.random.default_rng(0)
    a, b, c = (np.array(9 * rng.normal(size=s), order=order) for s in ((3, 80), (80, 5), (3, 5)))

    def gemm(schedule, d):
        arrays = (ctypes.c_void_p(x.ctypes.data) for x in (a, b, c, d))
        return library.mmalab_gemm(unit, schedule.encode(), order == "F", 3, 5, 80, *arrays, 1)

    before = c.copy()
    assert gemm("promote=often", c) == -1
    assert b"promote" in library.mmalab_error()
    np.testing.assert_array_equal(c, before)

    scale = {"scale": settings.partition("=")[2]} if settings else {}
    with warnings.catch_warnings(action="ignore"):
        expected = mmalab.gemm(a, b, c, arch=arch, inputs=inputs, **scale, **keywords)
    assert gemm(",".join(f"{key}={value}" for key, value in keywords.items()), c) == 0
    np.testing.assert_array_equal(c, expected)
    assert library.mmalab_conversions(unit).startswith(b"A: fp64 to ")
    library.mmalab_close(unit)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("rep", ["replay"]),
        ("replay --wav", ["--wave-format", "--waves"]),
        ("study --out", ["--output"]),
        ("study --r", ["--redraw"]),
        ("show --arch mi3", ["mi300a", "mi300x", "mi350x"]),
        ("replay --engine r", ["ref", "rtl"]),
    ],
)
def test_shell_completion(prefix, package_environment, line, expected):
    script = (
        'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _mmalab; '
        'echo "${COMPREPLY[@]}"'
    )
    completion = prefix / "share/bash-completion/completions/mmalab"
    arguments = completion, prefix / "bin/mmalab", *line.split()
    environment = package_environment | {"MMALAB_PYTHON": sys.executable}
    words = output_of("bash", "-c", script, "-", *arguments, env=environment)
    assert sorted(words.split()) == expected


def test_the_debian_package_holds_a_working_program(build, tool, tmp_path):
    call("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("mmalab_*.deb")
    assert "libsystemc" in output_of(tool("dpkg-deb"), "--field", package, "Depends")
    call("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    assert "vectors match" in output_of(usr / "bin/mmalab", "replay", usr / "share/mmalab/vectors")
    assert list(usr.glob("share/mmalab/rtl_models/*.sv"))
    assert list(usr.rglob("mmalabConfig.cmake"))
