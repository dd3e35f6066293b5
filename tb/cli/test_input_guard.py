"""No command replaces one of its own inputs."""

import shlex

import pytest

HEADER = "@ arch=h100 a=fp16 b=fp16 acc=fp32"
FILES = {
    "cap.vec": f"{HEADER} origin=capture\n3c00 | 3c00 | 0 | 3f800001\n",
    "late.vec": f"{HEADER}\n3c00 | 3c00 | 0\n3c00 | 3c00 | 0 | 3f800001\n",
    "two.vec": f"{HEADER}\n3c00 | 3c00 | 0\n{HEADER.replace('fp16', 'bf16')}\n0 | 0 | 0\n",
    "own.vec": "@ arch=d.toml a=e2m1 b=e2m1 acc=fp16\n2 | 2 | 0\n",
    "d.toml": '[[unit]]\ninputs = "e2m1"\nacc = "fp16"\nwiring = "fused"\nn_fma = 2\n',
    "derived.toml": 'base = "d.toml"\n',
    "mma_unit.f": 'base = "d.toml"\n',
    "m.csv": "2.0\n",
    "f.csv": "3.0\n",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "link.csv").symlink_to("m.csv")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "eval cap.vec -o cap.vec",
        "eval late.vec -o late.vec",
        "eval two.vec --in fp16 -o two.vec",
        "eval two.vec --in bf16 -o two.vec",
        "eval own.vec -o d.toml",
        "eval own.vec --arch d.toml -o d.toml",
        "gen --arch d.toml -o d.toml",
        "gen --arch derived.toml -o ./d.toml",
        "gemm m.csv m.csv --arch d.toml -o d.toml",
        "gemm m.csv f.csv --arch h100 -o ./m.csv",
        "gemm m.csv f.csv --arch h100 -o link.csv",
        "gemm m.csv f.csv m.csv --arch h100 -o m.csv",
        "gemm m.csv m.csv --arch h100 --in e4m3 --factor-b f.csv -o f.csv",
        "prove --arch d.toml --only add -o d.toml",
        "diff d.toml d.toml:n_fma=1 -o d.toml",
        "probe --from cap.vec --vectors cap.vec",
        "probe --device 'cat cap.vec' --in fp16 --acc fp32 -o cap.vec",
        "rtl --arch ./mma_unit.f -o . --force",
    ],
)
def test_an_output_that_is_an_input_is_refused(run, folder, command):
    assert "is also an input" in run(*shlex.split(command), cwd=folder, status=2).stderr
    kept = {path.name: path.read_text() for path in folder.iterdir() if not path.is_symlink()}
    assert kept == FILES


def test_stimulus_is_filled_in_where_it_is(run, folder):
    run("eval", "two.vec", "-o", "two.vec", cwd=folder)
    assert "2 of 2 vectors match" in run("replay", "two.vec", cwd=folder).stdout


def test_d_may_replace_c(run, folder):
    run("gemm", "m.csv", "m.csv", "f.csv", "--arch", "h100", "-o", "f.csv", cwd=folder)
    assert float((folder / "f.csv").read_text()) == 7
