"""Fixtures for the tests that drive the built program and the built Python package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from commands import call

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("MMALAB_BUILD", ROOT / "build")).resolve()
PACKAGE = str(BUILD / "python")
sys.path.insert(0, PACKAGE)


def require(present, what):
    """Something missing is a visible skip for users, and a failure in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"missing {what}")


class Program:
    def __init__(self, path):
        self.path = path

    def __call__(self, *arguments, status=0, stdin="", **options):
        """Runs mmalab and checks its exit status, unless that is None."""
        return call(self.path, *arguments, status=status, input=stdin, **options)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """The build, installed and then moved, so that nothing can rely on where it was put."""
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="session")
def package_environment():
    """For a child Python that imports the same package."""
    return {**os.environ, "PYTHONPATH": PACKAGE}


@pytest.fixture(scope="session")
def run():
    """run("list") is `mmalab list`; run.path is the program."""
    return Program(os.environ.get("MMALAB", str(BUILD / "mmalab")))


@pytest.fixture(scope="session")
def shared():
    """shared("vectors/model") is that path among other people's data."""

    def find(relative):
        path = Path(os.environ.get("MMALAB_SHARED", ROOT.parent / "shared")).resolve() / relative
        require(path.exists(), path)
        return path

    return find


@pytest.fixture(scope="session")
def tool():
    """tool("yosys") is that program's path."""

    def find(name):
        path = shutil.which(name)
        require(path, name)
        return path

    return find
