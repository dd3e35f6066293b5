"""The host code of mmalab-capture, linked with the software stand-in for a device."""

import os
import subprocess

import pytest


def on_stand_in(command, device, status, stdin=""):
    result = subprocess.run(
        list(map(str, command)),
        input=stdin,
        env={**os.environ, "MMALAB_STAND_IN": device},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


@pytest.fixture(scope="session")
def capture(build):
    """capture("list", device="chip=80"); stand_in.cpp says what `device` takes."""

    def call(*arguments, device="", status=0, stdin=""):
        return on_stand_in([build / "tb/capture_stand_in", *arguments], device, status, stdin)

    return call


@pytest.fixture(scope="session")
def campaign(root, build):
    def call(*arguments, device="", status=0):
        script = [root / "scripts/capture-campaign", "--program", build / "tb/capture_stand_in"]
        return on_stand_in([*script, *arguments], device, status)

    return call
