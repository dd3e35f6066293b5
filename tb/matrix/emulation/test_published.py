"""The published errors of multi-word products. Nothing in the model is fitted to them."""

import dataclasses

import pytest
from oracles import multiword_by_steps
from published import SIZES, Experiment, experiments_in, rows_of

import mmalab

# docs/gemm.md has what is known of these.
DIFFERING_FILES = {"e5m2-4-mi300x", "e5m2-6-mi300x"}
DIFFERING_ROWS = {
    ("bf16-1-mi300x", 545_559),
    ("bf16-3-mi300x", 1_000_000),
    ("e5m2-6-mi300x with FNUZ weights", 14_384),
}


class WithFnuzWeights(Experiment):
    def __str__(self):
        return f"{super().__str__()} with FNUZ weights"

    def product(self, a, b):
        return multiword_by_steps(a, b, self.unit, self.words, "rz", mmalab.Format(self.format))


@pytest.mark.parametrize("largest", [4281, pytest.param(SIZES[-1], marks=pytest.mark.long)])
def test_only_the_documented_rows_differ(shared, largest):
    experiments = experiments_in(shared("data/multiword"))
    assert len(experiments) == 54
    experiments += [
        WithFnuzWeights(*dataclasses.astuple(each))
        for each in experiments
        if str(each) in DIFFERING_FILES
    ]
    rows = list(rows_of(experiments, largest))
    assert len(rows) == len(experiments) * (SIZES.index(largest) + 1)
    differing = {(str(row.experiment), row.n) for row in rows if not row.agrees}
    assert {name for name, _ in differing} >= DIFFERING_FILES
    others = {(name, n) for name, n in differing if name not in DIFFERING_FILES}
    assert others == {(name, n) for name, n in DIFFERING_ROWS if n <= largest}
