"""Small studies, written to a scratch folder."""

import os
import sys
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("MMALAB_BUILD", Path(__file__).resolve().parents[2] / "build"))
sys.path.insert(0, str(BUILD / "python"))
os.environ["MMALAB_PYTHON"] = sys.executable
os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture
def write(tmp_path):
    """write(text) is the path of a study file."""

    def write_file(text, name="question.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write_file


@pytest.fixture
def compute(write):
    """compute(text) is a study's results.json, without the time that its plots take."""
    from mmalab import __version__, study
    from mmalab.study.points import Resources
    from mmalab.study.results import document

    def compute_study(text):
        plan = study.load(write(text))
        points = enumerate(plan.points, 1)
        return document(plan, {n: point.run(Resources(1), __version__) for n, point in points})

    return compute_study
