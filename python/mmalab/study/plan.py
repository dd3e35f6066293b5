"""Expands a study file into its points, and refuses a bad one before any work is done."""

import dataclasses
import functools
import hashlib
import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import mmalab
from mmalab import _core

from .applications import APPLICATIONS, Job
from .axes import DEFAULTS, OPTIONS, UNIT, Axes, in_order
from .catalog import Catalog, todays_catalog
from .designs import Design, Selection
from .fields import Scalar, at_place, scalar_text, unknown
from .kappa import Problem
from .points import AccuracyPoint, CostPoint, DesignRecord, KappaPoint, Point, PropertyPoint
from .study_file import StudyFile, Sweep, refuse_too_many_points
from .trials import MOST_OPERANDS, MOST_RESULTS, Sample
from .workloads import Matrices

MOST_DESIGNS = 20_000
MOST_FRONTS = 48  # each is a plot

_FORMAT_KNOBS = ("a", "b")
# One that is followed by another NAME=. The others belong to a value, as in deal(4,8).
_SETTINGS_COMMA = re.compile(r",(?=[^,()]*=)")


@dataclass(frozen=True)
class Plan:
    file: StudyFile
    points: list[Point]  # a point's number is its index plus 1
    designs: list[DesignRecord]
    skipped: list[str]
    catalog: Catalog = field(default_factory=todays_catalog)
    # By a design's name: how this release's built-in unit differs from the one in `catalog`.
    changed_since: dict[str, str] = field(default_factory=dict)

    @functools.cached_property
    def sha256(self) -> str:
        return self.sha256_in(mmalab.__version__)

    def sha256_in(self, version: str) -> str:
        """Covers the version, the designs and the user's matrices, but not titles or plots."""
        digest = hashlib.sha256(version.encode())
        for point in self.points:
            digest.update(json.dumps([point.design.toml, point.identity()]).encode())
        return digest.hexdigest()

    @property
    def accuracy_points(self) -> list[AccuracyPoint]:
        return [point for point in self.points if isinstance(point, AccuracyPoint)]

    def numbers_to_run(self, shard: tuple[int, int] | None = None) -> list[int]:
        """Points that share their matrices come together, and shards take turns."""
        groups: dict[object, list[int]] = {}
        for number, point in enumerate(self.points, 1):
            key: object = type(point)
            if isinstance(point, AccuracyPoint):
                formats = point.design.knobs["a"], point.design.knobs["b"]
                data = [point.job.options.get(name) for name in ("data", "size", "condition")]
                key = point.job.sample, *(data if point.job.options else formats)
            groups.setdefault(key, []).append(number)
        numbers = list(itertools.chain.from_iterable(groups.values()))
        return numbers[shard[0] - 1 :: shard[1]] if shard else numbers

    def summary(self, shard: tuple[int, int] | None = None) -> str:
        points = [self.points[number - 1] for number in self.numbers_to_run(shard)]
        kinds = Counter(type(point).__name__.removesuffix("Point").lower() for point in points)
        samples = [p.job.sample for p in points if isinstance(p, AccuracyPoint) and "k" in p.axes]
        products = sum(s.trials * s.rows * s.k * s.columns for s in samples)
        rows = [
            ("points", len(points)),
            *((f"  {kind}", count) for kind, count in kinds.items()),
            ("designs", len({point.design.id for point in points})),
            ("products", products),
        ]
        return "\n".join(f"{name:<12}{count:>16,}" for name, count in rows)


def _knobs(axes: Axes) -> tuple[tuple[str, str], ...]:
    knobs = {
        n.removeprefix("set."): scalar_text(v) for n, v in axes.items() if n.startswith("set.")
    }
    if inputs := knobs.pop("inputs", None):
        if knobs.keys() & _FORMAT_KNOBS:
            raise mmalab.Error("set.inputs stands for set.a and set.b; give one or the other")
        a, _, b = inputs.partition(",")
        knobs = {"a": a.strip(), "b": (b or a).strip(), **knobs}
    return tuple(knobs.items())


def _schedule(axes: Axes) -> tuple[tuple[str, str], ...]:
    text = str(axes.get("schedule", "")).strip()
    items = [] if text.lower() in ("", "default") else _SETTINGS_COMMA.split(text)
    items += [f"{n[9:]}={scalar_text(v)}" for n, v in axes.items() if n.startswith("schedule.")]
    for item in items:
        if "=" not in item or _SETTINGS_COMMA.search(item):
            raise mmalab.Error(f"{item!r} is not a schedule's NAME=VALUE")
    pairs = (item.lower().split("=", 1) for item in items)
    return tuple((name.strip().replace("-", "_"), value.strip()) for name, value in pairs)


def axes_text(axes: Axes) -> str:
    return ", ".join(f"{name} = {value!r}" for name, value in axes.items())


@functools.cache
def _is_datapath_of_gpu(selection: Selection, unit: mmalab.Unit) -> bool:
    """Whether a built-in unit is unchanged, but perhaps for operand formats of the same width."""
    original = selection.unchanged()
    changed = {name for name, value in unit.knobs.items() if original.knobs.get(name) != value}
    same_width = (original.a.bits, original.b.bits) == (unit.a.bits, unit.b.bits)
    return unit.arch in selection.catalog.gpus and same_width and changed <= set(_FORMAT_KNOBS)


@functools.cache
def _change_since(selection: Selection, unit: mmalab.Unit) -> str:
    """What the same words select in this release, if that is another unit."""
    if selection.catalog == todays_catalog():
        return ""
    try:
        now = dataclasses.replace(selection, catalog=todays_catalog()).unit()
    except mmalab.Error:
        return "it is no longer built in"
    changes = [
        f"{name} was {old} and is now {new}"
        for name, old in unit.knobs.items()
        if (new := now.knobs.get(name, old)) != old
    ]
    if now != unit:
        return ", ".join(changes) or "its wiring is another"
    if now.evidence != unit.evidence:
        return f"its evidence was {unit.evidence} and is now {now.evidence}"
    return ""


class _Planner:
    def __init__(self, file: StudyFile, catalog: Catalog) -> None:
        self.file, self.catalog = file, catalog
        self.changed_since: dict[str, str] = {}
        self.designs: dict[mmalab.Unit, DesignRecord] = {}
        self.units: dict[Selection, mmalab.Unit] = {}
        self.skipped: dict[str, None] = {}
        self.rehearsed: set[object] = set()

    def selection(self, axes: Axes) -> Selection:
        if "arch" not in axes:
            raise mmalab.Error('arch is missing: give a GPU such as "h100", or a design file')
        arch, *rest = (str(axes.get(name, "")) for name in UNIT)
        if _core.is_design_path(arch):
            arch = str(self.file.path.absolute().parent / arch)
        instr, inputs, acc, scale = rest
        return Selection(arch, instr, inputs, acc, scale, _knobs(axes), self.catalog)

    def lacks_unit(self, selection: Selection) -> bool:
        self.catalog.units(selection.arch)  # a misspelt GPU or format is still an error
        if selection.arch in self.catalog.gpus:
            for name in filter(None, [*selection.inputs.split(","), selection.acc]):
                mmalab.Format(name.strip())
        try:
            selection.unchanged()
        except mmalab.Error:
            return True
        return False

    def design(self, selection: Selection, axes: Axes) -> DesignRecord:
        if selection not in self.units:
            self.units[selection] = selection.unit()
        unit = self.units[selection]
        if unit not in self.designs:
            id = f"d{len(self.designs) + 1}"
            self.designs[unit] = DesignRecord(id, selection, unit.toml(id), unit.knobs)
        formats = "×".join(dict.fromkeys([unit.a.name, unit.b.name]))  # noqa: RUF001
        changes = [f"{k}={v}" for k, v in selection.knobs if k not in (*_FORMAT_KNOBS, "acc")]
        words = [
            str(axes["arch"]),
            selection.instr,
            f"{formats}→{unit.acc}",
            selection.scale,
            *changes,
        ]
        name = " ".join(filter(None, words))
        self.designs[unit].evidence[name] = unit.evidence
        if change := _change_since(selection, unit):
            self.changed_since[name] = change
        return self.designs[unit]

    def sample(self, axes: Axes) -> Sample:
        axes = DEFAULTS | axes
        sizes = [int(axes[name]) for name in ("trials", "rows", "k", "columns", "exponent")]
        sample = Sample(self.file.workloads[str(axes["workload"])], self.file.seed, *sizes)
        if sample.trials * (sample.rows + sample.columns) * sample.k > MOST_OPERANDS:
            raise mmalab.Error(f"trials x (rows + columns) x k is above {MOST_OPERANDS:,}")
        if sample.trials * sample.rows * sample.columns > MOST_RESULTS:
            raise mmalab.Error(f"trials x rows x columns is above {MOST_RESULTS:,}")
        return sample

    def with_defaults(self, given: Axes) -> Axes:
        name = str(given.get("application", "product"))
        application = APPLICATIONS[name]
        foreign = (OPTIONS.keys() - application.options.keys()) | set(application.unused)
        if strays := [key for key in given if key in foreign]:
            raise mmalab.Error(f"{strays[0]} does not apply to the application {name!r}")
        options = {key: option.default for key, option in application.options.items()}
        axes = {**DEFAULTS, **application.defaults, **options, "application": name, **given}
        if axes["workload"] not in self.file.workloads:
            raise unknown("workload", axes["workload"], self.file.workloads)
        workload = self.file.workloads[str(axes["workload"])]
        if isinstance(workload, Matrices):
            if int(given.get("k", 0)) > workload.k:
                raise mmalab.Error(f"these matrices have only {workload.k} products to a sum")
            axes |= {"k": given.get("k", workload.k), "trials": 1}
            axes |= {"rows": workload.rows, "columns": workload.columns}
        return {key: axes[key] for key in in_order(list(axes)) if key not in application.unused}

    def point(self, axes: Axes, is_landmark: bool = False) -> AccuracyPoint:
        selection = self.selection(axes)
        design = self.design(selection, axes)
        unit = self.units[selection]
        options = {name: value for name, value in axes.items() if name in OPTIONS}
        job = Job(self.sample(axes), _schedule(axes), options)
        rehearsal = design.id, axes["application"], job.schedule, tuple(options.items())
        if rehearsal not in self.rehearsed:
            self.rehearsed.add(rehearsal)
            tiny = Sample(self.file.workloads["ones"], 0, 1, 1, 1, 1, 0)
            application = APPLICATIONS[str(axes["application"])]
            application.measure(
                Design(unit), dataclasses.replace(job, sample=tiny, is_rehearsal=True)
            )
        is_gpu = not _core.is_design_path(selection.arch) and _is_datapath_of_gpu(selection, unit)
        gpu = unit.arch if is_gpu else ""
        is_bounded = self.file.bounds and axes["application"] == "product"
        return AccuracyPoint(design, axes, job, gpu, is_landmark, is_bounded)

    def swept(self, sweep: Sweep) -> Iterator[AccuracyPoint]:
        for values in itertools.product(*sweep.axes.values()):
            given = dict(zip(sweep.axes, values, strict=True))
            varying = {name: value for name, value in given.items() if len(sweep.axes[name]) > 1}
            with at_place(f"{sweep.place} at {axes_text(varying)}" if varying else sweep.place):
                axes = self.with_defaults(given)
                if self.file.skip_missing_units and self.lacks_unit(self.selection(axes)):
                    self.skipped[axes_text({n: v for n, v in axes.items() if n in UNIT})] = None
                else:
                    yield self.point(axes)

    def landmarks(
        self, points: list[AccuracyPoint], gpus: tuple[str, ...]
    ) -> Iterator[AccuracyPoint]:
        """Each GPU's datapath on the formats and matrices of each Pareto front that lacks it."""
        seen = {(front_of(point), point.gpu) for point in points}
        for point, gpu in itertools.product(points, gpus):
            if (front_of(point), gpu) in seen:
                continue
            seen.add((front_of(point), gpu))
            if choice := _nearest_unit(gpu, point.design):
                kept = {
                    name: value
                    for name, value in point.axes.items()
                    if name.split(".")[0] not in (*UNIT, "set", "label", "mark")
                }
                with at_place(f"{self.file.path}: [cost]: {gpu}"):
                    yield self.point(self.with_defaults(kept | choice), is_landmark=True)


def front_of(point: AccuracyPoint) -> tuple[tuple[str, Scalar], ...]:
    """Designs compete only on the same task."""
    formats = [(name, point.design.knobs.get(name, "none")) for name in ("a", "b", "acc", "scale")]
    task: list[tuple[str, Scalar]] = [
        (name, point.axes[name])
        for name in ("application", "workload", "k", "exponent")
        if name in point.axes
    ]
    if point.job.schedule:  # what a kernel adds around the unit is in no design's cost
        task.append(("schedule", point.job.schedule_text))
    return *formats, *task, *point.job.options.items()


def _nearest_unit(gpu: str, design: DesignRecord) -> Axes | None:
    """The GPU's unit for these formats, or else one for formats as wide, which is given them."""
    wanted = design.selection.unit()
    scale = wanted.knobs.get("scale", "none")

    def kind(unit: mmalab.Unit) -> object:
        return (
            unit.a.bits,
            unit.b.bits,
            unit.a.is_integer,
            unit.acc,
            unit.knobs.get("scale", "none"),
        )

    fitting = [unit for unit in design.selection.catalog.units(gpu) if kind(unit) == kind(wanted)]
    same = [unit for unit in fitting if (unit.a, unit.b) == (wanted.a, wanted.b)]
    for unit in same or fitting:
        axes: Axes = {
            "arch": gpu,
            "instr": unit.instr,
            "inputs": f"{unit.a},{unit.b}",
            "acc": unit.acc.name,
        }
        if scale != "none":
            axes["scale"] = scale
        if same:
            return axes
        try:
            unit.replace(a=wanted.a, b=wanted.b)
        except mmalab.Error:
            continue  # such as a format of the user's own
        return {**axes, "set.inputs": f"{wanted.a},{wanted.b}"}
    return None


def _refuse_too_many_designs(file: StudyFile) -> None:
    """Counts the ways to name one, since building the units is what takes time and memory."""
    names: set[tuple[tuple[str, Scalar], ...]] = set()
    for sweep in file.sweeps:
        axes = sorted(axis for axis in sweep.axes if axis in UNIT or axis.startswith("set."))
        names.update(itertools.product(*([(a, value) for value in sweep.axes[a]] for a in axes)))
    if len(names) > MOST_DESIGNS:
        raise mmalab.Error(
            f"{file.path}: {len(names):,} designs are more than the limit of {MOST_DESIGNS:,}"
        )


def make_plan(file: StudyFile, catalog: Catalog | None = None) -> Plan:
    _refuse_too_many_designs(file)
    catalog = catalog or todays_catalog()
    planner = _Planner(file, catalog)
    swept = (point for sweep in file.sweeps for point in planner.swept(sweep))
    accuracy = list({json.dumps(point.axes, sort_keys=True): point for point in swept}.values())
    if not accuracy:
        raise mmalab.Error(f"{file.path}: no design has a unit for the formats asked for")
    if file.requirement and not any(point.is_bounded for point in accuracy):
        raise mmalab.Error(f"{file.path}: [require]: no point has the application 'product'")
    points: list[Point] = list(accuracy)
    studied = list(planner.designs.items())
    if file.cost:
        if (fronts := len(set(map(front_of, accuracy)))) > MOST_FRONTS:
            raise mmalab.Error(
                f"{file.path}: [cost]: each choice of formats, workload, k and schedule has its "
                f"own Pareto front; {fronts:,} are more than the limit of {MOST_FRONTS}"
            )
        if not any(
            file.cost.metric in APPLICATIONS[str(p.axes["application"])].metrics for p in accuracy
        ):
            raise mmalab.Error(f"{file.path}: [cost]: no point has the metric {file.cost.metric}")
        gpus = catalog.gpus if file.cost.gpus is None else file.cost.gpus
        points += planner.landmarks(accuracy, gpus)
    for unit, design in studied:
        points += [
            PropertyPoint(design, n, file.property_cases, file.seed) for n in file.properties
        ]
        for name, subset in file.subsets.items():
            with at_place(f"{file.path}: [kappa.{name}] on {design.name}"):
                Problem(Design(unit), subset)
            points.append(KappaPoint(design, name, subset, file.seed))
    for design in list(planner.designs.values())[len(studied) :]:  # those added for cost
        required = file.requirement.properties if file.requirement else ()
        points += [PropertyPoint(design, n, file.property_cases, file.seed) for n in required]
    if cost := file.cost:
        points += [CostPoint(each, cost.liberty, cost.library) for each in planner.designs.values()]
    refuse_too_many_points(file.path, len(points))
    designs = list(planner.designs.values())
    return Plan(file, points, designs, list(planner.skipped), catalog, planner.changed_since)
