"""`mmalab gen`: the same bytes for a seed, and a file that the other commands read."""

import hashlib
import json
import subprocess

import pytest

DESIGNS = [
    "wiring=fused a=bf16 b=bf16 acc=fp32 n_fma=16 extra_bits=2 exponent_floor=-133 rounding=rz",
    "wiring=grouped a=tf32 b=tf32 acc=fp32 n_fma=6 groups=2 c_drop=25",
    "wiring=scaled4 a=e2m1 b=e2m1 acc=fp16 n_fma=32 scale=ue4m3/16",
    "wiring=integer a=int8 b=uint8 acc=int32 n_fma=8",
]
# Users' regression sets rest on these bytes, so a change to a recipe must be meant.
DIGESTS = ["274405a17b3bc47b", "82b3cdc6e613d2ec", "ff969911a4750ab0", "0f23b21658a30302"]


def rows_of(text):
    return [line for line in text.splitlines() if not line.startswith("@")]


def generated_rows(run, folder, design, seed, count):
    settings = (word.split("=") for word in design.split())
    lines = [f"{k} = {v if v.lstrip('-').isdigit() else json.dumps(v)}" for k, v in settings]
    file = folder / "design.toml"
    file.write_text("\n".join(["version = 1", "[[unit]]", *lines, ""]))
    return rows_of(run("gen", "--arch", file, "--seed", seed, "--count", count).stdout)


@pytest.mark.parametrize(("design", "digest"), list(zip(DESIGNS, DIGESTS, strict=True)))
def test_a_seed_gives_known_bytes(run, tmp_path, design, digest):
    rows = generated_rows(run, tmp_path, design, 7, 2000)
    assert hashlib.sha256("\n".join(rows).encode()).hexdigest()[:16] == digest


@pytest.mark.long
def test_another_compiler_gives_the_same_codes(run, root, tool, tmp_path):
    """Clang evaluates arguments in the opposite order to GCC. No library is linked."""
    folders = ["support", "model/formats", "model/blocks", "model/netlist", "model/engine"]
    folders.append("vectors/stimulus")
    sources = [file for name in folders for file in sorted((root / "src" / name).glob("*.cpp"))]
    sources.append(root / "tb/vectors/bare_gen.cpp")
    program = tmp_path / "bare_gen"
    subprocess.run(
        [tool("clang++"), "-std=c++20", f"-I{root / 'src'}", "-xc++", "-", "-o", program],
        input="".join(f'#include "{file}"\n' for file in sources),
        text=True,
        check=True,
    )

    def codes(rows):
        return [[int(word, 16) for word in row.split() if word != "|"] for row in rows]

    for design in DESIGNS:
        bare = subprocess.check_output([program, "3", "2000", *design.split()], text=True)
        assert codes(bare.splitlines()) == codes(generated_rows(run, tmp_path, design, 3, 2000))


def test_a_longer_run_extends_a_shorter_one_and_another_seed_differs(run):
    def gen(count, seed):
        return rows_of(run("gen", "--arch", "h100", "--count", count, "--seed", seed).stdout)

    rows = gen(300, 1)
    assert len(rows) == 300
    assert gen(100, 1) == rows[:100]
    assert len(set(gen(300, 2)) & set(rows)) < 10


def test_the_header_carries_the_unit_to_eval(run):
    stimulus = run("gen", "--arch", "a100", "--in", "bf16", "--set", "n_fma=3").stdout
    vectors = run("eval", stdin=stimulus).stdout
    options = ["-", "--engine", "ref", "--arch", "a100"]
    run("replay", *options, "--set", "n_fma=3", stdin=vectors)
    run("replay", *options, stdin=vectors, status=1)


def test_depth(run):
    rows = rows_of(run("gen", "--arch", "mi300x", "--depth", 37, "--count", 50).stdout)
    assert {len(row.split("|")[0].split()) for row in rows} == {37}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--count", "0"], "--count"),
        (["--count", "-5"], "--count"),
        (["--depth", "0"], "--depth"),
        (["--depth", "1000001"], "--depth"),
        (["--kind", "easy"], "--kind"),
        (["--in", "e4m3"], "e4m3"),
    ],
)
def test_bad_options_write_nothing(run, tmp_path, options, message):
    result = run("gen", "--arch", "v100", *options, "-o", tmp_path / "out.vec", status=2)
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_an_error(run):
    assert "cannot write" in run("gen", "--arch", "v100", "-o", "/dev/full", status=2).stderr
