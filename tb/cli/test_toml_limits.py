"""A design or a study beyond a limit is refused before it takes much memory."""

import resource
from pathlib import Path

import pytest

FORMATS = [f"binary{k}p{p}s{d}" for k in range(3, 9) for p in range(1, k) for d in "ef"][:32]
LONG_KEYS = {
    "bare": "a." * 40_000 + "a = 1",
    "table": "[" + "a . " * 40_000 + "a]",
    "quoted": """'a = #'."\\"]".""" * 20_000 + "a = 1",
    "inline": "x = { y = '.', " + "a." * 32 + "a = 1 }",
}


def crossed(formats, instructions):
    names = [f"i{number}" for number in range(instructions)]
    return f"[[unit]]\na = {formats}\nb = {formats}\ninstr = {names}\n"


@pytest.fixture
def capped(run, tmp_path, monkeypatch):
    """Runs a command on x.toml with 512 MiB, unless a sanitizer needs more just to start."""
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    is_sanitized = b"__sanitizer" in Path(run.path).read_bytes()

    def cap():
        if not is_sanitized:
            resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, 512 << 20))

    def capped(command, text, status=2):
        (tmp_path / "x.toml").write_text(text)
        return run(*command.split(), "x.toml", cwd=tmp_path, preexec_fn=cap, status=status).stderr

    return capped


@pytest.mark.parametrize("command", ["show --arch", "study -o out"])
@pytest.mark.parametrize("key", LONG_KEYS)
def test_a_long_key_is_refused(capped, command, key):
    assert "2: a dotted key has at most 32 parts" in capped(command, f"#\n{LONG_KEYS[key]}")


def test_the_deepest_nesting_left_is_harmless(capped):
    text = "name = " + ("{" + "a." * 31 + "a = ") * 250 + "1" + "}" * 250
    assert "name must be text" in capped("show --arch", text)


def test_dots_in_text_are_no_key(capped):
    text = f"# {'.' * 99}\nbase = 'v100'\ndescription = '{'See 1.2 too. ' * 99}'"
    assert capped("show --arch", text, status=0) == ""


def test_a_design_has_at_most_65536_units(capped, tmp_path):
    assert capped("show --arch", crossed(FORMATS, 64), status=0) == ""
    (tmp_path / "x.toml").rename(tmp_path / "full.toml")
    for text in (
        crossed(FORMATS, 65),
        crossed(FORMATS * 999, 9999),
        crossed(FORMATS, 1) * 65,
        "base = 'full.toml'\n" + crossed("'fp16'", 1),
    ):
        assert "a design has at most 65,536 units" in capped("show --arch", text)


def test_a_study_has_at_most_20000_designs(capped):
    axes = "arch = ['v100', 'a100', 'h100']\nset.seed = { from = 1, to = 6667 }\nk = [1, 2]\n"
    assert "20,001 designs are more than" in capped("study -o out", f"[[sweep]]\n{axes}" * 2)
