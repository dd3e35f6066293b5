"""Small studies, written to a scratch folder."""

import os
import sys

import pytest

from mmalab import __version__, study
from mmalab.study.points import Resources
from mmalab.study.results import document

os.environ["MMALAB_PYTHON"] = sys.executable


@pytest.fixture
def write(tmp_path):
    """write(text) is the path of a study file."""

    def write_file(text, name="question.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write_file


@pytest.fixture
def compute(write, run):
    """compute(text) is a study's results.json, without the time that its plots take."""

    def compute_study(text):
        plan = study.load(write(text))
        points = enumerate(plan.points, 1)
        return document(
            plan, {n: point.run(Resources(1, run.path), __version__) for n, point in points}
        )

    return compute_study
