"""The package under test is the one in the build tree."""

import os
import sys
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("MMALAB_BUILD", Path(__file__).resolve().parents[2] / "build"))
sys.path.insert(0, str(BUILD / "python"))


@pytest.fixture(scope="session")
def package_environment():
    """For a child Python that imports the same package."""
    return {**os.environ, "PYTHONPATH": str(BUILD / "python")}
