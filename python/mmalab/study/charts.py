"""Decides which points each plot shows, and how they fall into panels and series."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import mmalab

from .applications import APPLICATIONS
from .axes import SAMPLING, Axes, in_order
from .fields import Scalar, at_place, scalar_text, unknown
from .metrics import METRICS
from .plan import Plan
from .points import AccuracyPoint, DesignRecord
from .study_file import Plot

_MOST_PANELS = 12
# Their values explain themselves, and need no "name =" before them.
_SELF_EXPLAINING = (
    *("label", "application", "arch", "instr", "inputs", "set.inputs", "workload", "schedule"),
    *("mark", "scaling"),
)


@dataclass(frozen=True)
class Chart:
    plot: Plot  # with every choice made; an empty x gives a row to each series
    points: dict[int, Axes]  # by number


def short_name(axis: str) -> str:
    return {"k": "K", "set.n_fma": "N"}.get(axis, axis.split(".", 1)[-1].replace("_", " "))


def task_text(task: Axes) -> str:
    formats = " × ".join(dict.fromkeys(map(str, [task["a"], task["b"]])))  # noqa: RUF001
    usual = {"scale": "none", "application": "product", "exponent": 0}
    rest = [n for n, value in task.items() if n not in ("a", "b", "acc") and usual.get(n) != value]
    return f"{formats} into {task['acc']}: {label_of(task, rest)}"


def label_of(axes: Axes, names: Iterable[str]) -> str:
    def part(name: str) -> str:
        text = scalar_text(axes[name])
        return text if name in _SELF_EXPLAINING else f"{short_name(name)} = {text}"

    return ", ".join(part(name) for name in names if name in axes)


def is_number(value: Scalar | None) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _distinct(points: Iterable[Axes], names: Sequence[str]) -> int:
    return len({tuple(axes.get(name) for name in names) for axes in points})


def varying_axes(points: Sequence[Axes]) -> list[str]:
    names = in_order([name for axes in points for name in axes])
    return [name for name in names if _distinct(points, [name]) > 1]


def telling_axes(points: Sequence[Axes], known: Sequence[str] = ()) -> list[str]:
    """Few axes that, with those known, tell every point from the others."""
    chosen: list[str] = []
    for name in varying_axes(points):
        if _distinct(points, [*known, *chosen, name]) > _distinct(points, [*known, *chosen]):
            chosen.append(name)
    return chosen


def _with_scale(axes: Axes, design: DesignRecord) -> Axes:
    """A block scale may come from an instruction, a design file or a knob; here it is an axis."""
    scale = design.knobs.get("scale", "none")
    return axes if scale == "none" or "set.scale" in axes else {"scale": scale} | axes


def _default_x(points: Sequence[Axes], taken: Sequence[str]) -> str:
    """The numeric axis with the most values, of those that every point has."""
    counts = {
        name: len({axes[name] for axes in points if is_number(axes[name])})
        for name in varying_axes(points)
        if name not in (*SAMPLING, *taken) and all(name in axes for axes in points)
    }
    best = max(counts, key=lambda name: (counts[name], name == "k"), default="")
    return best if counts.get(best, 0) > 1 else ""


def _chart(plot: Plot, candidates: dict[int, Axes]) -> Chart:
    known = in_order([name for axes in candidates.values() for name in axes])
    for name in (plot.x, *plot.series, *(plot.panels or ()), *dict(plot.where)):
        if name and name not in known:
            raise unknown("axis", name, known)
    points = {
        number: axes
        for number, axes in candidates.items()
        if all(axes.get(name) in values for name, values in plot.where)
        and (not plot.x or plot.x in axes)
        and plot.y in APPLICATIONS[str(axes["application"])].metrics
    }
    if not points:
        raise mmalab.Error(f"no point has {plot.y} and fits x and where")
    shown = list(points.values())
    x = plot.x or _default_x(shown, [*plot.series, *(plot.panels or ())])
    panels = plot.panels
    if panels is None:
        fits = 1 < _distinct(shown, ["workload"]) <= _MOST_PANELS
        panels = ("workload",) if fits and "workload" not in (x, *plot.series) else ()
    if (count := _distinct(shown, panels)) > _MOST_PANELS:
        raise mmalab.Error(f"it has {count} panels, and the limit is {_MOST_PANELS}; add where")
    series = (*plot.series, *telling_axes(shown, [x, *panels, *plot.series]))
    scales = [name for name in ("scale", "set.scale") if any(name in axes for axes in shown)]
    series += tuple(name for name in scales if name not in (x, *panels, *series))
    title = plot.title or METRICS[plot.y].title[:1].upper() + METRICS[plot.y].title[1:]
    return Chart(dataclasses.replace(plot, x=x, panels=panels, series=series, title=title), points)


def charts_of(plan: Plan) -> list[Chart]:
    points = {
        number: _with_scale(point.axes, point.design)
        for number, point in enumerate(plan.points, 1)
        if isinstance(point, AccuracyPoint) and not point.is_landmark
    }
    plots = plan.file.plots or [
        Plot(metric, where=(("application", [name]),))
        for name in dict.fromkeys(str(axes["application"]) for axes in points.values())
        for metric in APPLICATIONS[name].plotted
    ]
    charts = []
    for plot in plots:
        with at_place(plot.place):
            charts.append(_chart(plot, points))
    return charts
