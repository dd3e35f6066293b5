"""What `probe` sends to a device, and what it does when the device misbehaves."""

import json
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

FORMATS = ["--in", "fp16", "--acc", "fp32"]
QUICK = ["--check", 4000]


@pytest.fixture
def v100(run):
    return shlex.join([run.path, "eval", "--arch", "v100"])


@pytest.mark.parametrize(
    ("device", "message"),
    [
        ("exit 3", "exited with status 3"),
        ("echo out of memory >&2; exit 1", "it said: out of memory"),
        ("./no-such-device", "not found"),
        ("{v100}; exit 4", "exited with status 4"),
        ("kill -KILL $$", "died of signal 9"),
        ("true", "answered 0 of the"),
        ("head -n 101 | {v100}", "answered 100 of the"),
        ("{v100} | sed 50d", "does not have the operands of row 49"),
        ("{v100} | sort", "dropped, reordered or changed rows"),
        ("{v100} | sed '$p'", "follows the last of the"),
        ("{v100} | head -c 5000", "of the device's output"),
        ("cat", "has no d"),
        ("echo Loading driver; {v100}", "line 1 of the device's output, 'Loading driver'"),
        (r"printf '\001\377\n'", r"'\x01\xff'"),
        ("{v100} | sed '9s/[0-9a-f]*$/1.5/'", "'1.5', which is not a bit pattern of fp32"),
        ("{v100} | sed '9s/[0-9a-f]*$/1ffffffff/'", "not a bit pattern of fp32"),
        ("yes", "printed more than the limit of"),
        ("{v100} --set rounding=sra", "differently twice"),
        ("if [ -e ran ]; then {v100} --set rounding=ru; else touch ran; {v100}; fi", "twice"),
    ],
)
def test_a_bad_device_is_an_error_and_the_old_design_stays(run, v100, tmp_path, device, message):
    found = tmp_path / "out" / "found.toml"
    found.parent.mkdir()
    found.write_text("old")
    command = device.replace("{v100}", v100)
    result = run("probe", "--device", command, *FORMATS, "-o", found, status=2, cwd=tmp_path)
    assert message in result.stderr
    assert result.stdout == ""
    assert [file.read_text() for file in found.parent.iterdir()] == ["old"]


def test_a_d_that_is_cut_short_is_named(run, v100):
    result = run("probe", "--device", f"{v100} | sed '1!s/....$//'", *FORMATS, status=1)
    assert "more than 4 of the 8 hex digits of fp32" in result.stdout


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid_file):
    try:
        return ") Z " in Path(f"/proc/{int(pid_file.read_text())}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


HANGS = "sleep 600 & echo $! > pid.new; mv pid.new pid; wait"


def test_a_device_that_hangs_is_stopped_with_its_children(run, tmp_path):
    result = run("probe", "--device", HANGS, *FORMATS, "--timeout", 2, status=2, cwd=tmp_path)
    assert "--timeout" in result.stderr
    wait_until(lambda: has_ended(tmp_path / "pid"))


def test_an_interruption_stops_the_device_and_leaves_no_file(run, tmp_path):
    command = [run.path, "probe", "--device", HANGS, *FORMATS, "-o", "found.toml"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        wait_until((tmp_path / "pid").exists)
        process.send_signal(signal.SIGTERM)
    assert process.returncode != 0
    wait_until(lambda: has_ended(tmp_path / "pid"))
    assert os.listdir(tmp_path) == ["pid"]


def test_only_formats_are_sent_and_large_batches_flow(run, v100, tmp_path):
    """The device answers while it reads, and fills standard error before either."""
    device = f"head -c 300000 /dev/zero >&2; tee -a sent | {v100}"
    run("probe", "--device", device, *FORMATS, "--check", 30000, cwd=tmp_path)
    sent = (tmp_path / "sent").read_text()
    assert len(sent) > 2_000_000
    assert "#" not in sent
    headers = {line for line in sent.splitlines() if line.startswith("@")}
    assert headers == {"@ a=fp16 b=fp16 acc=fp32"}


@pytest.mark.parametrize(
    "respelling",
    [
        r"sed 's/$/\r/' | tr a-f A-F",
        r"sed 's/ 0*\([0-9a-f][0-9a-f]*\)$/ \1/'",
        r"sed '1d; s/ | /|/g; s/$/  # checked\n/'",
        r"sed '2,$s/\([0-9a-f][0-9a-f]*\)/0x\1/g'",
        r"sed 's/^\([^|]*\)|\([^|]*\)|/\1 0 0 |\2 0 0 |/'",
    ],
)
def test_a_device_may_spell_its_rows_differently(run, v100, respelling):
    result = run("probe", "--device", f"{v100} | {respelling}", *FORMATS, *QUICK, "--json")
    assert json.loads(result.stdout)["units"][0]["knobs"]["n_fma"]["value"] == "4"
