"""Draws the plots, with Matplotlib, as SVG and PDF whose bytes depend only on the results."""

import io
import itertools
import math
import statistics
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib import ticker
from matplotlib.axes import Axes as Panel
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from .charts import Chart, is_number, label_of, short_name, task_text, telling_axes
from .fields import Scalar, scalar_text
from .intervals import Estimate, without_interval
from .metrics import METRICS
from .requirements import OBJECTIVES
from .results import Row
from .store import Results

# Okabe and Ito's colours, which readers with colour blindness can tell apart, and two more.
_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#222222",
    "#7a52a1",
    "#8c8c8c",
)
_MARKERS = "os^DvP<>X"
_DASHES = ("-", "--", ":", "-.")
_LIMIT_STYLE: dict[str, Any] = {"color": "#222222", "linestyle": ":", "linewidth": 1}
_MOST_SERIES = 40
_WIDTH = 9.0
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#555555",
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "figure.constrained_layout.hspace": 0.06,
    "svg.hashsalt": "mmalab",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


@dataclass(frozen=True)
class Drawing:
    name: str
    title: str
    note: str
    svg: bytes
    pdf: bytes


def _plain(text: str, width: int = 48) -> str:
    """Users' text is never read as mathematics."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return textwrap.fill(printable, width, max_lines=3, placeholder="…").replace("$", r"\$")


@contextmanager
def _house_style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _saved(figure: Figure, name: str, title: str, note: str) -> Drawing:
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    figure.set_layout_engine("none")  # the layout is the slow part, and is done
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Drawing(name, title, note, svg.getvalue(), pdf.getvalue())


def _set_symlog_axis(panel: Panel, along_x: bool, values: Sequence[float]) -> None:
    """Logarithmic on both sides of a linear stretch, which holds 0."""
    sizes = [abs(value) for value in values if value]
    least = max(min(sizes), max(sizes) * 1e-7) if min(values) < 0 else min(sizes)
    low, high = math.floor(math.log10(least)), math.floor(math.log10(max(sizes)))
    sides = 2 if min(values) < 0 < max(values) else 1
    stride = math.ceil(sides * (high - low + 1) / (4 if along_x else 7))
    # The stretch is as long as the gap between two ticks, so that no labels collide.
    (panel.set_xscale if along_x else panel.set_yscale)(
        "symlog", linthresh=10.0**low, linscale=0.8 * stride
    )
    powers = [10.0**exponent for exponent in range(high + stride, low - 1, -stride)]
    axis = panel.xaxis if along_x else panel.yaxis
    axis.set_major_locator(ticker.FixedLocator(sorted([0, *powers, *(-x for x in powers)])))
    axis.set_minor_locator(ticker.NullLocator())


def _set_value_axis(panel: Panel, along_x: bool, kind: str, values: Sequence[float]) -> None:
    """Logarithmic where the values span decades."""
    axis = panel.xaxis if along_x else panel.yaxis
    sizes = [abs(value) for value in values if value]
    spans_decades = bool(sizes) and (kind == "forced" or max(sizes) >= 12 * min(sizes))
    if kind == "share":
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda value, _: f"{100 * value:g} %")
    elif kind == "linear" or not spans_decades:
        panel.ticklabel_format(axis="x" if along_x else "y", scilimits=(-3, 4), useMathText=True)
    elif min(values) > 0:
        (panel.set_xscale if along_x else panel.set_yscale)("log")
        axis.set_minor_formatter(ticker.NullFormatter())
    else:
        _set_symlog_axis(panel, along_x, values)
    panel.autoscale(axis="x" if along_x else "y")  # margins are measured on the new scale
    if kind == "signed":
        (panel.axvline if along_x else panel.axhline)(0, color="#555555", linewidth=0.8, zorder=1)


def _scale_setters(estimates: Iterable[Estimate]) -> list[float]:
    """The values that an axis is fitted to.

    An estimate whose interval holds 0 is noise, and on a logarithmic axis would leap from side to
    side. Sizes are therefore raised to the usual noise, which then falls in the linear stretch.
    """
    values, noises = [], []
    for estimate in estimates:
        value, low, high = estimate["value"], estimate["low"], estimate["high"]
        if low is not None and high is not None and low < 0 < high:
            noises.append((high - low) / 2)
            values += [low, high]
        elif value is not None:
            values.append(value)
    if not noises:
        return values
    noise = 10.0 ** math.ceil(math.log10(statistics.median(noises)))
    return [math.copysign(max(abs(value), noise), value) for value in values]


def _fixed_ticks(axis: Axis, places: Sequence[float], labels: Sequence[str]) -> None:
    axis.set_ticks(places, labels)
    axis.set_minor_locator(ticker.NullLocator())


def _x_places(values: list[Scalar], scale: str) -> tuple[dict[Scalar, float], bool]:
    """Where each value stands, and whether the axis is logarithmic."""
    if not all(map(is_number, values)):  # such as 32, 128, "none"
        numbers = sorted(filter(is_number, values), key=float)
        ordered = numbers + [value for value in values if not is_number(value)]
        return {value: float(place) for place, value in enumerate(ordered)}, False
    places = {value: float(value) for value in sorted(values, key=float)}
    least, most = min(places.values()), max(places.values())
    steps = {b - a for a, b in itertools.pairwise(places.values())}
    return places, least > 0 and (
        scale == "log" or (scale == "auto" and most >= 8 * least and len(steps) > 1)
    )


def _set_x_axis(panel: Panel, places: dict[Scalar, float], is_log: bool) -> None:
    if is_log:
        binary = all(math.frexp(place)[0] == 0.5 for place in places.values())
        panel.set_xscale("log", base=2 if binary else 10)
    labels = [_plain(scalar_text(value), 14) for value in places]
    if not all(map(is_number, places)) or (len(places) <= 10 and sum(map(len, labels)) <= 24):
        _fixed_ticks(panel.xaxis, list(places.values()), labels)
    elif not is_log:
        panel.xaxis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _series_styles(chart: Chart) -> dict[str, dict[str, Any]]:
    """The first axis of the series sets the colour, and the others the dashes and markers."""
    names = chart.plot.series
    parts = {
        label_of(axes, names): (label_of(axes, names[:1]), label_of(axes, names[1:]))
        for axes in chart.points.values()
    }
    firsts, rests = (list(dict.fromkeys(part[side] for part in parts.values())) for side in (0, 1))
    styles = {}
    for index, (label, (first, rest)) in enumerate(parts.items()):
        colour, variant = firsts.index(first), rests.index(rest)
        # Later series are finer, so that one which coincides with an earlier does not hide it.
        weight = 1 - index / (len(parts) - 1) if len(parts) > 1 else 0.3
        styles[label] = {
            "color": _COLOURS[colour % len(_COLOURS)],
            "marker": _MARKERS[(variant if len(rests) > 1 else colour) % len(_MARKERS)],
            "linestyle": _DASHES[(variant + colour // len(_COLOURS)) % len(_DASHES)],
            "linewidth": 0.9 + 1.3 * weight,
            "markersize": 2.8 + 4 * weight,
        }
    return styles


def _whiskers(estimates: Sequence[Estimate], signed: bool) -> list[list[float]]:
    """An interval that reaches 0 is drawn down to a quarter of its value, to fit a log axis."""

    def lengths(estimate: Estimate) -> tuple[float, float]:
        value, low, high = estimate["value"], estimate["low"], estimate["high"]
        if value is None or low is None or high is None or (value == 0 and not signed):
            return 0, 0
        return max(0, value - (low if signed else max(low, value / 4))), max(0, high - value)

    return [[lengths(estimate)[side] for estimate in estimates] for side in (0, 1)]


def _value(estimate: Estimate) -> float:
    return math.nan if estimate["value"] is None else estimate["value"]


def _legend(figure: Figure, styles: dict[str, dict[str, Any]]) -> None:
    labels = list(map(_plain, styles))
    longest = max(len(line) for label in labels for line in label.split("\n"))
    handles = [Line2D([], [], **style) for style in styles.values()]
    columns = max(1, min(len(labels), 130 // (longest + 10)))
    columns = math.ceil(len(labels) / math.ceil(len(labels) / columns))
    legend = figure.legend(
        handles, ["-"] * len(labels), loc="outside lower center", ncols=columns, handlelength=3
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # given to legend(), a label that starts with _ would be dropped


def draw_chart(name: str, chart: Chart, results: Results, limit: float | None = None) -> Drawing:
    """`limit` is the value that the study requires."""
    plot, metric = chart.plot, METRICS[chart.plot.y]
    every_style = _series_styles(chart)
    styles = dict(itertools.islice(every_style.items(), _MOST_SERIES))
    panels: dict[str, dict[str, list[int]]] = {}
    for number, axes in chart.points.items():
        if (label := label_of(axes, plot.series)) in styles:
            panels.setdefault(label_of(axes, plot.panels or ()), {}).setdefault(label, []).append(
                number
            )
    # A point from an earlier release may lack a metric.
    estimates: dict[int, Estimate] = {
        number: results[number].get(plot.y, without_interval(None)) for number in chart.points
    }
    values = _scale_setters(estimates.values())
    kind = {"auto": metric.scale, "log": "forced", "linear": "linear"}[plot.y_scale]
    signed = metric.scale == "signed"

    def draw_lines(panel: Panel, series: dict[str, list[int]]) -> None:
        xs = list(dict.fromkeys(axes[plot.x] for axes in chart.points.values()))
        places, is_log = _x_places(xs, plot.x_scale)
        for label, numbers in series.items():
            line = sorted((places[chart.points[n][plot.x]], n) for n in numbers)
            ys = [estimates[number] for _, number in line]
            size = styles[label]["markersize"] * (0.7 if len(line) > 16 else 1)
            panel.errorbar(
                [x for x, _ in line],
                list(map(_value, ys)),
                _whiskers(ys, signed),
                elinewidth=0.8,
                **styles[label] | {"markersize": size},
            )
        _set_x_axis(panel, places, is_log)
        panel.set_xlabel(_plain(short_name(plot.x)))
        panel.set_ylabel(metric.title)

    def draw_rows(panel: Panel, series: dict[str, list[int]]) -> None:
        for place, label in enumerate(styles):
            for estimate in (estimates[number] for number in series.get(label, [])):
                panel.errorbar(
                    _value(estimate),
                    place,
                    xerr=_whiskers([estimate], signed),
                    marker="o",
                    markersize=5,
                    color=styles[label]["color"],
                )
        _fixed_ticks(panel.yaxis, range(len(styles)), list(map(_plain, styles)))
        panel.set_ylim(len(styles) - 0.5, -0.5)
        panel.set_xlabel(metric.title)

    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    height = (3.9 if len(panels) == 1 else 2.9) if plot.x else 0.9 + 0.24 * len(styles)
    has_legend = bool(plot.x) and len(styles) > 1
    legend_height = 0.2 + sum(len(label) + 10 for label in styles) / 600 if has_legend else 0
    with _house_style():
        figure = Figure((_WIDTH, rows * height + legend_height), layout="constrained")
        grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
        for index, (panel, (title, series)) in enumerate(zip(grid, panels.items(), strict=False)):
            (draw_lines if plot.x else draw_rows)(panel, series)
            panel.set_title(_plain(title, 110 // columns))
            panel.tick_params(labelbottom=True)
            if index + columns < len(panels):
                panel.set_xlabel("")
            if index % columns:
                panel.set_ylabel("")
        for panel in grid[: len(panels)]:
            if limit:
                (panel.axhline if plot.x else panel.axvline)(limit, **_LIMIT_STYLE)
            _set_value_axis(panel, not plot.x, kind, values)
        for spare in grid[len(panels) :]:
            spare.set_visible(False)
        if has_legend:
            _legend(figure, styles)
        notes = ["The dotted line is the requirement."] if limit else []
        if styles != every_style:
            notes.append(f"Only the first {_MOST_SERIES} of {len(every_style)} series are drawn.")
        return _saved(figure, name, plot.title, " ".join(notes))


def _draw_front_panel(
    panel: Panel, rows: list[Row], cost: str, flag: str, colours: dict[int, str]
) -> None:
    front = sorted((row[cost], row["error"]) for row in rows if row[flag])
    panel.plot(
        *zip(*front, strict=True), drawstyle="steps-post", color="#999999", linewidth=1, zorder=1
    )
    for row in rows:
        place = row[cost], row["error"]
        if row["mark"]:
            panel.plot(*place, marker="*", markersize=11, color="#222222", markeredgewidth=0)
        else:
            colour = colours[row["point"]]
            panel.plot(
                *place,
                marker="o",
                markersize=5.5,
                color=colour,
                markerfacecolor=colour if row[flag] else "white",
            )
    panel.margins(0.1)


def _name_gpus(panel: Panel, rows: list[Row], cost: str) -> None:
    """Each name takes the first height beside its star where no other name or star is."""
    gpus: dict[tuple[float, float], dict[str, None]] = {}
    for row in (row for row in rows if row["mark"]):
        gpus.setdefault((row[cost], row["error"]), {})[row["mark"]] = None
    taken = [Bbox([xy - 4, xy + 4]) for xy in map(panel.transData.transform, gpus)]
    for place, names in sorted(gpus.items()):
        label = panel.annotate(
            ", ".join(names), place, (0, 0), textcoords="offset points", weight="bold", size=8
        )
        for height in (5, -11, 14, -20, 23):
            label.set_position((5, height))
            if not (box := label.get_window_extent()).count_overlaps(taken):
                break
        taken.append(box)


def draw_front(name: str, front: Row, limit: float | None = None) -> Drawing:
    """`limit` is the error that the study requires."""
    rows = [row for row in front["points"] if row["error"] is not None]
    own = [row for row in rows if not row["mark"]]
    names = telling_axes([row["axes"] for row in own])
    # `label`, or else the axis with the fewest values, gives the colours. The others give a label
    # on the front.
    names.sort(key=lambda axis: (axis != "label", len({row["axes"].get(axis) for row in own})))
    groups = list(dict.fromkeys(label_of(row["axes"], names[:1]) for row in own))
    palette = dict(zip(groups, itertools.cycle(_COLOURS)))
    colours = {row["point"]: palette[label_of(row["axes"], names[:1])] for row in own}
    flags = {"transistors": "on_transistor_front", "depth": "on_depth_front"}
    if "area" in front["points"][0]:
        flags = {"area": "on_area_front", "delay": "on_delay_front"}
    costs = [(OBJECTIVES[name].key, flag, OBJECTIVES[name].title) for name, flag in flags.items()]
    with _house_style():
        figure = Figure((_WIDTH, 4), layout="constrained")
        panels = figure.subplots(1, 2, sharey=True)
        for panel, (cost, flag, title) in zip(panels, costs, strict=True):
            _draw_front_panel(panel, rows, cost, flag, colours)
            for row in own:
                if row[flag] and names[1:]:
                    text = ", ".join(
                        scalar_text(row["axes"][n]) for n in names[1:] if n in row["axes"]
                    )
                    panel.annotate(
                        _plain(text),
                        (row[cost], row["error"]),
                        (-4, -3),
                        textcoords="offset points",
                        ha="right",
                        va="top",
                        fontsize=7.5,
                        color=colours[row["point"]],
                    )
            if limit:
                panel.axhline(limit, **_LIMIT_STYLE)
            _set_value_axis(panel, False, "log", [row["error"] for row in rows])
            panel.set_xlabel(title)
        panels[0].set_ylabel(METRICS[front["points"][0]["metric"]].title)
        styles: dict[str, dict[str, Any]] = {
            label or "swept design": {"color": colour, "marker": "o", "linestyle": ""}
            for label, colour in itertools.islice(palette.items(), len(_COLOURS))
        }
        styles["real datapath"] = {
            "color": "#222222",
            "marker": "*",
            "markersize": 9,
            "linestyle": "",
        }
        styles["Pareto front"] = {"color": "#999999", "linewidth": 1}
        if limit:
            styles["required"] = _LIMIT_STYLE
        _legend(figure, styles)
        figure.draw_without_rendering()  # names are placed in the final layout
        for panel, (cost, _, _) in zip(panels, costs, strict=True):
            _name_gpus(panel, rows, cost)
        note = "Filled circles are on the front."
        if names[1:]:
            note += f" Their labels give {', '.join(map(short_name, names[1:]))}."
        return _saved(figure, name, task_text(front["task"]), note)
