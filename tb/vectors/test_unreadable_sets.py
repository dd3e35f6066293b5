"""One unreadable set does not hide the results of the others."""

import json

import pytest

HEADER = "@ arch=v100 a=fp16 b=fp16 acc=fp32\n"
ROW = "3c00 | 4000 | 0 | 40000000\n"
FAULTS = {
    "row.vec": (HEADER + "3c00 | oops | 0 | 0\n" + ROW, "row.vec:2: b: 'oops'"),
    "header.vec": ("@ a=fp16 bb=fp16\n" + ROW, "header.vec:1: unknown key 'bb'"),
    "arch.vec": (HEADER.replace("v100", "v101") + ROW, "arch.vec:1: unknown arch"),
    "design.vec": (HEADER.replace("v100", "gone.toml") + ROW, "gone.toml: cannot open"),
    "stimulus.vec": (HEADER + "3c00 | 4000 | 0\n", "stimulus.vec:2: the row has no d"),
}
BROKEN_FILES = {
    "binary.vec": ("\0\0\0\0", "binary.vec:1: this is binary"),
    "headless.vec": (ROW * 3, "headless.vec:1: "),
    "empty.vec": ("", "empty.vec:1: the file has no vectors"),
    "d_V100_fp32.txt": ("", "there must be one a_"),
}


def test_replay_names_each_fault_and_compares_the_rest(run, tmp_path):
    for name, (text, _) in FAULTS.items():
        (tmp_path / name).write_text(text + HEADER + ROW)
    for name, (text, _) in BROKEN_FILES.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "z.vec").write_text(HEADER + ROW.replace("40000000", "40000001"))

    report = json.loads(run("replay", tmp_path, "--json", status=2).stdout)
    assert (report["vectors"], report["mismatches"]) == (len(FAULTS) + 1, 1)
    assert len(report["faults"]) == len(FAULTS | BROKEN_FILES)
    result = run("replay", tmp_path, status=2)
    assert result.stdout.endswith("1 differ; 9 faults left other vectors unchecked.\n")
    for _, message in (FAULTS | BROKEN_FILES).values():
        assert message in result.stderr


@pytest.mark.parametrize("command", ["coverage --search 10", "probe -o found.toml --from"])
def test_other_reports_are_those_of_the_readable_sets(run, tmp_path, command):
    (tmp_path / "good.vec").write_text(HEADER + ROW)
    (tmp_path / "bad.vec").write_text(FAULTS["row.vec"][0] + FAULTS["header.vec"][0])
    result = run(*command.split(), "good.vec", "bad.vec", cwd=tmp_path, status=2)
    assert "bad.vec:2: b: 'oops'" in result.stderr and "bad.vec:4: unknown key" in result.stderr
    assert not (tmp_path / "found.toml").exists()
    alone = run(*command.split(), "good.vec", cwd=tmp_path, status=None)
    assert result.stdout == alone.stdout != ""


def test_explain_reaches_a_row_between_bad_headers(run, tmp_path):
    bad = FAULTS["header.vec"][0]
    (tmp_path / "x.vec").write_text(bad + HEADER + ROW + bad)
    assert "40000000" in run("explain", "x.vec:4", cwd=tmp_path).stdout
    assert "x.vec:5: unknown key" in run("explain", "x.vec:6", cwd=tmp_path, status=2).stderr
