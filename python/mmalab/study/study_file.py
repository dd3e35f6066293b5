"""Reads a study file. docs/studies.md describes it."""

import hashlib
import math
import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import mmalab

from .axes import TOP_LEVEL_SETTINGS, flattened, read_axes
from .fields import Scalar, Table, as_text, at_place
from .kappa import Subset, read_subset
from .metrics import BOUND_METRICS, METRICS
from .properties import PROPERTIES
from .requirements import Requirement, read_requirement
from .workloads import KINDS, Workload, read_workload

MOST_POINTS = 100_000
_MOST_BYTES = 1 << 20
# More than a PTX instruction's name has, since _LONG_KEY takes quoted text for keys too.
_MOST_KEY_PARTS = 32
_KEY_PART = r"""[ \t]*(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*"""
_LONG_KEY = re.compile(rf"\.(?:{_KEY_PART}\.){{{_MOST_KEY_PARTS - 1}}}")
_KEYS = (*TOP_LEVEL_SETTINGS, "all", "sweep", "workload", "kappa", "require", "plot")
_SCALES = ("auto", "log", "linear")


@dataclass(frozen=True)
class Sweep:
    place: str
    axes: dict[str, list[Scalar]]


@dataclass(frozen=True)
class CostRequest:
    metric: str
    gpus: tuple[str, ...] | None  # None for all
    liberty: str = ""  # a library's name, or an absolute path
    library: str = ""  # the name, or the file's SHA-256


@dataclass(frozen=True)
class Plot:
    y: str
    x: str = ""  # empty to choose one
    series: tuple[str, ...] = ()
    panels: tuple[str, ...] | None = None
    where: tuple[tuple[str, list[Scalar]], ...] = ()
    title: str = ""
    x_scale: str = "auto"
    y_scale: str = "auto"
    place: str = ""


@dataclass(frozen=True)
class StudyFile:
    path: Path
    text: str
    title: str
    question: str
    seed: int
    sweeps: list[Sweep]
    skip_missing_units: bool
    workloads: dict[str, Workload]
    properties: tuple[str, ...]
    property_cases: int
    subsets: dict[str, Subset]
    cost: CostRequest | None
    plots: list[Plot]
    requirement: Requirement | None = None
    bounds: bool = False

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise mmalab.Error(f"cannot read {path}: {error.strerror}") from None
    if len(data) > _MOST_BYTES:
        raise mmalab.Error(f"{path}: a study file has at most 1 MiB")
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise mmalab.Error(f"{path}:{line}: this is not UTF-8 text") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_liberty(table: Table, folder: Path) -> tuple[str, str]:
    name = table.text("liberty", "")
    if name in ("", "osu018"):
        return name, name
    try:
        return str(folder / name), hashlib.sha256((folder / name).read_bytes()).hexdigest()
    except OSError as error:
        table.fail(f"liberty: {name!r} is not osu018, and cannot be read: {error.strerror}")


def _read_cost(top: Table, folder: Path) -> CostRequest | None:
    value = top.content.get("cost", False)
    if value is False:
        return None
    table = Table(
        {} if value is True else value, f"{top.place}: [cost]", ["metric", "gpus", "liberty"]
    )
    errors = [
        name for name, metric in METRICS.items() if metric.scale == "log" and name != "condition"
    ]
    gpus = table.choices("gpus", mmalab.gpus()) if "gpus" in table else None
    return CostRequest(
        table.choice("metric", errors, "relative"), gpus, *_read_liberty(table, folder)
    )


def _read_plot(table: Table) -> Plot:
    def names(key: str) -> tuple[str, ...]:
        with at_place(table.place_of(key)):
            return tuple(map(as_text, table.values(key)))

    where = Table(flattened(table.table("where")), table.place)
    return Plot(
        y=table.choice("y", METRICS),
        x=table.text("x", ""),
        series=names("series"),
        panels=names("panels") if "panels" in table else None,
        where=tuple(read_axes(where).items()),
        title=table.text("title", ""),
        x_scale=table.choice("x_scale", _SCALES, "auto"),
        y_scale=table.choice("y_scale", _SCALES, "auto"),
        place=table.place,
    )


def refuse_too_many_points(place: object, count: int) -> None:
    if count > MOST_POINTS:
        raise mmalab.Error(f"{place}: {count:,} points are more than the limit of {MOST_POINTS:,}")


def _read_sweeps(top: Table) -> list[Sweep]:
    shared = read_axes(top.table("all"))
    sweeps, points = [], 0
    for table in top.listed_tables("sweep"):
        sweeps.append(Sweep(table.place, shared | read_axes(table)))
        points += math.prod(map(len, sweeps[-1].axes.values()))
        refuse_too_many_points(table.place, points)
    if not sweeps:
        top.fail('there is no [[sweep]]; the least one is [[sweep]] and, below it, arch = "h100"')
    return sweeps


def _parse_toml(text: str, path: Path) -> Table:
    if key := _LONG_KEY.search(text):  # tomllib's memory grows with the square of its length
        line = text.count("\n", 0, key.start()) + 1
        raise mmalab.Error(f"{path}: line {line}: a dotted key has at most {_MOST_KEY_PARTS} parts")
    try:
        content = tomllib.loads(text)
        repr(content)  # as a message about a wrong value would, which fails if it is very deep
    except (ValueError, RecursionError) as error:
        raise mmalab.Error(f"{path}: {error}") from None
    return Table(content, str(path), _KEYS)


def read_study_file(file: str | os.PathLike[str]) -> StudyFile:
    path = Path(file)
    text = _read_text(path)
    top = _parse_toml(text, path)
    sweeps = _read_sweeps(top)
    tables = {kind: Table({}, kind) for kind in KINDS} | top.named_tables("workload")
    folder = path.absolute().parent
    if isinstance(top.content.get("properties"), bool):
        properties = tuple(PROPERTIES) if top.flag("properties") else ()
    else:
        properties = top.choices("properties", PROPERTIES)
    plot_keys = ["y", "x", "series", "panels", "where", "title", "x_scale", "y_scale"]
    plots = [_read_plot(table) for table in top.listed_tables("plot", plot_keys)]
    cost = _read_cost(top, folder)
    requirement = None
    if "require" in top:
        requirement = read_requirement(
            top.table("require"), bool(cost), bool(cost and cost.liberty)
        )
        properties = tuple(dict.fromkeys(properties + requirement.properties))
    shown = {plot.y for plot in plots} | {cost.metric if cost else ""}
    return StudyFile(
        path=path,
        text=text,
        title=top.text("title", path.stem),
        question=top.text("question", ""),
        seed=top.integer("seed", 0, 2**63 - 1, 1),
        sweeps=sweeps,
        skip_missing_units=top.flag("skip_missing_units"),
        workloads={name: read_workload(name, table, folder) for name, table in tables.items()},
        properties=properties,
        property_cases=top.integer("property_cases", 1, 2**30, 8192),
        subsets={name: read_subset(table) for name, table in top.named_tables("kappa").items()},
        cost=cost,
        plots=plots,
        requirement=requirement,
        bounds=top.flag("bounds") or bool(requirement) or not shown.isdisjoint(BOUND_METRICS),
    )
