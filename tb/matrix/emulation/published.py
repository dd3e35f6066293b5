"""Repeats the multi-word experiments of MATLAB-tensor-core, and compares their published errors.

Usage: published.py FOLDER [--largest N] [--only PATTERN] [--rows]
"""

import argparse
import itertools
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import mmalab

TOLERANCE = 2e-6
SIZES = [int(10 ** (1 + 5 * i / 19)) for i in range(20)]
SIDE = 10  # rows of A, and columns of B
FORMATS = {"binary16": "fp16", "bfloat16": "bf16", "fp8-e5m2": "e5m2"}
NAME = re.compile(r"matmul_test_(.+)_binary32_words_(\d)_model_(\w+)\.dat")

# The authors' script inherits its rounding mode: toward zero, but for a session's first call.
FIRST_OF_A_SESSION = {("fp16", "v100"), ("fp16", "mi100"), ("bf16", "mi300x"), ("e5m2", "h100")}


@dataclass(frozen=True)
class Experiment:
    format: str
    words: int
    model: str
    errors: tuple[float, ...]

    def __str__(self):
        return f"{self.format}-{self.words}-{self.model}"

    @property
    def sweep(self):
        """How many runs through all the sizes the random stream had served before this one."""
        is_fp8 = self.format == "e5m2"
        earlier = 3 if is_fp8 and self.model == "b200rn" else 0
        return earlier + ((1, 4, 6) if is_fp8 else (1, 2, 3)).index(self.words)

    @property
    def unit(self):
        if self.model == "b200rn":
            return mmalab.unit("b200", self.format, rounding="rne")
        is_fnuz = (self.format, self.model) == ("e5m2", "mi300x")
        return mmalab.unit(self.model, "e5m2fnuz" if is_fnuz else self.format)

    def product(self, a, b):
        is_first = self.words == 1 and len(b) == SIZES[0]
        is_nearest = is_first and (self.format, self.model) in FIRST_OF_A_SESSION
        return mmalab.multiword(
            a,
            b,
            arch=self.unit,
            words=self.words,
            word_format=self.format,
            input_rounding="rne" if is_nearest else "rz",
        )


@dataclass(frozen=True)
class Row:
    experiment: Experiment
    n: int
    published: float
    computed: float

    @property
    def deviation(self):
        return abs(self.computed / self.published - 1)

    @property
    def agrees(self):
        return self.deviation < TOLERANCE


def experiments_in(folder):
    found = []
    for path in sorted(folder.glob("*.dat")):
        format, words, model = NAME.fullmatch(path.name).groups()
        sizes, errors, _ = np.loadtxt(path, skiprows=1, unpack=True)
        if list(sizes) != SIZES:
            raise ValueError(f"{path} has other sizes than the experiment")
        found.append(Experiment(FORMATS[format], int(words), model, tuple(errors)))
    return found


def draw(stream, n):
    """A and B, as MATLAB's default generator fills them."""
    magnitudes = 10 ** (20 * stream.random_sample((2, SIDE * n)) - 10)
    a, b = np.copysign(magnitudes, stream.random_sample((2, SIDE * n)) - 0.5)
    return a.reshape((SIDE, n), order="F"), b.reshape((n, SIDE), order="F")


def norm(matrix):
    return np.linalg.norm(matrix, np.inf)


def rows_of(experiments, largest):
    """One pass over the random stream serves every experiment."""
    stream = np.random.RandomState(1)
    sweeps = range(1 + max(experiment.sweep for experiment in experiments))
    for sweep, n in itertools.product(sweeps, SIZES):
        due = [each for each in experiments if each.sweep == sweep and n <= largest]
        if not due:
            for _ in range(4 * SIDE):
                stream.random_sample(n)
            continue
        a, b = draw(stream, n)
        exact, size = a @ b, norm(a) * norm(b)
        for experiment in due:
            error = norm(experiment.product(a, b) - exact) / size
            yield Row(experiment, n, experiment.errors[SIZES.index(n)], error)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="with the matmul_test_*.dat files")
    parser.add_argument("--largest", type=int, default=SIZES[-1], metavar="N")
    parser.add_argument("--only", default="", metavar="PATTERN", help="such as fp16-2-mi")
    parser.add_argument("--rows", action="store_true", help="print each row as it is computed")
    options = parser.parse_args()
    experiments = [e for e in experiments_in(options.folder) if re.search(options.only, str(e))]
    if not experiments or options.largest < SIZES[0]:
        parser.error("there is nothing to compare")

    by_file = {experiment: [] for experiment in experiments}
    for row in rows_of(experiments, options.largest):
        by_file[row.experiment].append(row)
        if options.rows:
            print(f"{row.experiment} {row.n} {row.published:.6e} {row.computed:.6e}", flush=True)
    for experiment, rows in by_file.items():
        differing = " ".join(str(row.n) for row in rows if not row.agrees)
        print(
            f"{experiment!s:14} {sum(row.agrees for row in rows):2} of {len(rows)} agree,",
            f"worst deviation {max(row.deviation for row in rows):.1e}",
            f"n = {differing}" if differing else "",
        )
    return int(not all(row.agrees for rows in by_file.values() for row in rows))


if __name__ == "__main__":
    sys.exit(main())
