"""A point is the piece of work that is saved, sharded or sent to a worker as a whole."""

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import mmalab
from mmalab.__main__ import PROGRAM

from .applications import APPLICATIONS, Job
from .axes import Axes
from .bounds import bound_metrics
from .designs import Design, Selection
from .kappa import Subset, measure_kappa
from .properties import check_property


@dataclass(frozen=True)
class Resources:
    """How points are computed. None of it changes a number."""

    threads: int = 0
    program: str | None = None  # mmalab, for `cost`

    def find_program(self) -> str:
        usual = str(PROGRAM) if PROGRAM.exists() else "mmalab"
        program = shutil.which(self.program or os.environ.get("MMALAB") or usual)
        if program is None:
            raise mmalab.Error(
                "cost needs the mmalab program: put it on PATH, or its path in MMALAB"
            )
        return program


@dataclass(frozen=True)
class DesignRecord:
    """A distinct unit of the study, and the names that it has there."""

    id: str
    selection: Selection
    toml: str
    knobs: dict[str, str]
    evidence: dict[str, str] = field(default_factory=dict)  # by name

    @property
    def name(self) -> str:
        return "; ".join(self.evidence)


@dataclass(frozen=True)
class Point:
    design: DesignRecord

    def identity(self) -> object:
        """With the design, everything that the result depends on, and nothing of this machine."""
        raise NotImplementedError

    def compute(self, design: Design, resources: Resources) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, resources: Resources, version: str) -> dict[str, Any]:
        """Perhaps on another machine, which must agree on what the point is."""
        if mmalab.__version__ != version:
            raise mmalab.Error(f"a worker has mmalab {mmalab.__version__}, not {version}")
        unit = self.design.selection.unit()
        if unit.toml(self.design.id) != self.design.toml:
            raise mmalab.Error(f"{self.design.selection.arch} has changed since the study began")
        return self.compute(Design(unit, resources.threads), resources)


@dataclass(frozen=True)
class AccuracyPoint(Point):
    axes: Axes
    job: Job
    gpu: str = ""  # the real GPU whose datapath this is
    is_landmark: bool = False  # added for the Pareto front alone
    is_bounded: bool = False

    @property
    def mark(self) -> str:
        """The name of a real datapath, which may have been given other formats."""
        return str(self.axes.get("mark", self.gpu))

    def result_format(self) -> mmalab.Format:
        design = Design(self.design.selection.unit())
        return self.job.result_grid(design, design.acc).format

    def identity(self) -> object:
        sample = self.job.sample
        sampled = "accuracy", self.axes, sample.seed, sample.workload.description()
        return (*sampled, "bounds") if self.is_bounded else sampled

    def compute(self, design: Design, resources: Resources) -> dict[str, Any]:
        metrics = APPLICATIONS[str(self.axes["application"])].measure(design, self.job)
        if self.job.sample.trials == 1:
            metrics = {name: {**each, "low": None, "high": None} for name, each in metrics.items()}
        if self.is_bounded:
            return metrics | bound_metrics(design.unit, self.job.sample.k, self.job.schedule_text)
        return dict(metrics)


@dataclass(frozen=True)
class PropertyPoint(Point):
    name: str
    cases: int
    seed: int

    def identity(self) -> object:
        return "property", self.name, self.cases, self.seed

    def compute(self, design: Design, resources: Resources) -> dict[str, Any]:
        return check_property(design, self.name, self.cases, self.seed)


@dataclass(frozen=True)
class KappaPoint(Point):
    name: str
    subset: Subset
    seed: int

    def identity(self) -> object:
        return "kappa", self.name, repr(self.subset), self.seed

    def compute(self, design: Design, resources: Resources) -> dict[str, Any]:
        return measure_kappa(design, self.subset, self.seed)


def _output_of(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        reason = result.stderr.strip().removeprefix("mmalab: ")
        raise mmalab.Error(f"cost: {reason or f'ended with status {result.returncode}'}")
    return result.stdout


@dataclass(frozen=True)
class CostPoint(Point):
    liberty: str = ""
    library: str = ""  # what identifies it on any machine

    def identity(self) -> object:
        return ("cost", self.library) if self.library else "cost"

    def compute(self, design: Design, resources: Resources) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "design.toml")
            file.write_text(self.design.toml, encoding="utf-8")
            command = resources.find_program(), "cost", "--arch", str(file), "--json"
            report = json.loads(
                _output_of(*command, *(["--liberty", self.liberty] if self.liberty else []))
            )
        mapped = {}
        if self.liberty:
            if report["delay_ns"] is None:
                raise mmalab.Error("cost: a delay needs OpenSTA: apt-get install opensta")
            mapped = {name: report[name] for name in ("library", "area", "delay_ns")}
            mapped["area_per_product"] = report["area"] / design.lanes
        return {
            **{name: report[name] for name in ("cells", "transistors", "depth")},
            "transistors_per_product": report["transistors"] / design.lanes,
            **mapped,
            "synthesiser": _output_of("yosys", "-V").strip(),
        }
