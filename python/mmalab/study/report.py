"""The report: one HTML file with no script and nothing to fetch."""

import base64
import decimal
import math
from collections.abc import Sequence
from pathlib import Path

from .axes import SAMPLING
from .charts import label_of, short_name, task_text, telling_axes, varying_axes
from .conclusion import BESIDE_A_BOUND, UNDECIDED
from .fields import scalar_text
from .intervals import Estimate
from .markup import Column, Markup, folded, joined, table, tag
from .metrics import BOUND_METRICS, METRICS
from .plots import Drawing
from .properties import FAILS, NOT_FOUND, PROPERTIES
from .requirements import OBJECTIVES
from .results import GROWING, Document, Row, change_notes, versions_note

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_METRIC_TABLES = {
    "Error": (
        "relative",
        "normwise",
        "componentwise_mean",
        "componentwise_worst",
        "relative_worst",
    ),
    "Error in ulps": (
        "ulps_mean",
        "ulps_p50",
        "ulps_p90",
        "ulps_p99",
        "ulps_worst",
        "correctly_rounded",
    ),
    "Guaranteed bounds": BOUND_METRICS,
    "Bias": ("bias_ulps", "magnitude_bias_ulps", "magnitude_bias"),
    "Range and conditioning": (
        "overflows",
        "clamped",
        "flushes",
        "zeroed",
        "clipped_inputs",
        "flushed_inputs",
        "crt_failures",
        "condition",
    ),
    "Refinement": ("converged", "iterations", "first_backward_error", "backward_error"),
}


def _note(*text: str) -> Markup:
    return tag("p", *text, class_="note")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _number(value: float | None, is_share: bool = False) -> str:
    if value is None:
        return "none"
    if is_share:  # 99.96 % must not read as all
        return f"{100 * value:.{3 if value < 0.999 else 6}g} %"
    if value == 0 or 0.01 <= abs(value) < 1000:
        return f"{value:.3g}"
    digits, exponent = f"{value:.2e}".split("e")
    return f"{digits}e{int(exponent)}"


def _metric_text(metric: str, value: float | None) -> str:
    """A guarantee is never shown as better than it is, nor a witness as worse."""
    if value is None or metric not in BOUND_METRICS:
        return _number(value, METRICS[metric].scale == "share")
    if metric.endswith("_exponent"):
        return f"{value:.0f}"
    rounding = decimal.ROUND_FLOOR if metric.endswith("_attained") else decimal.ROUND_CEILING
    return _number(float(decimal.Context(3, rounding).create_decimal(value)))


def _estimate(metric: str, estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    value, low, high = (
        _metric_text(metric, x) for x in (estimate["value"], estimate["low"], estimate["high"])
    )
    return (
        value
        if estimate["low"] == estimate["high"]
        else joined([value, tag("small", f"{low} to {high}")])
    )


def _figure(drawing: Drawing) -> Markup:
    source = f"data:image/svg+xml;base64,{base64.b64encode(drawing.svg).decode()}"
    note = f"{drawing.note} plots/{drawing.name}.svg, .pdf".strip()
    caption = tag("figcaption", drawing.title, tag("span", note))
    return tag("figure", caption, tag("img", src=source, alt=drawing.title))


def _metric_table(rows: list[Row], metrics: Sequence[str], as_exponents: bool = False) -> Markup:
    names = [name for name in varying_axes([row["axes"] for row in rows]) if name not in SAMPLING]
    columns = [Column("design"), *(Column(short_name(name)) for name in names)]
    if as_exponents:
        columns.append(Column("K"))
    columns += [Column(METRICS[m].title, "number", METRICS[m].meaning) for m in metrics]
    cells = [
        [
            row["design"],
            *(scalar_text(row["axes"].get(name, "")) for name in names),
            *([f"{row['least_k']:,} to {row['most_k']:,}"] if as_exponents else []),
            *(_estimate(m, row["metrics"].get(m)) for m in metrics),
        ]
        for row in rows
    ]
    return table(columns, cells)


def _accuracy(document: Document) -> list[str]:
    rows = [row for row in document["accuracy"] if not row["added_for_cost"]]
    varying = varying_axes([row["axes"] for row in rows])
    fixed = ", ".join(
        f"{n} = {scalar_text(v)}" for n, v in rows[0]["axes"].items() if n not in varying
    )
    parts: list[str] = [
        _note(f"Under each value is its 95 % confidence interval. In every row, {fixed}.")
    ]
    for title, names in _METRIC_TABLES.items():
        if metrics := [name for name in names if any(name in row["metrics"] for row in rows)]:
            shown = _metric_table([row for row in rows if row["metrics"].keys() & metrics], metrics)
            parts.append(
                joined([tag("h3", title), shown]) if len(parts) == 1 else folded(title, shown)
            )
    return parts


def _growth(document: Document) -> list[str]:
    if not document["growth"]:
        return []
    return [
        _note(
            "The exponent p of the fit ",
            tag("i", "constant · K", tag("sup", "p")),
            ". Errors that add at random give about 0.5, and errors of one sign about 1.",
        ),
        _metric_table(document["growth"], GROWING, as_exponents=True),
    ]


def _vector_text(vector: Row) -> str:
    return "\n".join(f"{name} = {vector[name].replace(',', ', ')}" for name in "abcd")


def _design_name(document: Document, id: str) -> str:
    design = document["designs"][id]
    name, scale = design["name"], design["knobs"].get("scale", "none")
    return f"{id}: {name}" if scale == "none" or scale in name else f"{id}: {name} {scale}"


def _properties(document: Document) -> list[str]:
    if not (rows := document["properties"]):
        return []

    def verdict(row: Row) -> str:
        if row["verdict"] == FAILS:
            return tag("a", FAILS, class_="fails", href=f"#point-{row['point']}")
        if row["verdict"] == NOT_FOUND:
            return joined(
                [
                    tag("span", "none found", class_="passes"),
                    tag("small", f"in {row['cases']:,} cases"),
                ]
            )
        return tag("span", row["verdict"], class_="note")

    names = list(dict.fromkeys(row["property"] for row in rows))
    by_design: dict[str, list[str]] = {}
    for row in rows:
        by_design.setdefault(row["design"], [_design_name(document, row["design"])]).append(
            verdict(row)
        )
    examples = [
        tag(
            "div",
            tag("h3", f"{row['property']} on {_design_name(document, row['design'])}"),
            *(tag("pre", _vector_text(vector)) for vector in row["counter_example"]),
            id=f"point-{row['point']}",
        )
        for row in rows
        if row["counter_example"]
    ]
    return [
        tag(
            "ul", *(tag("li", tag("b", name), f": {PROPERTIES[name].statement}") for name in names)
        ),
        _note("Each is searched for a counter-example on one block. Finding none is no proof."),
        table([Column("design", "text"), *map(Column, names)], list(by_design.values())),
        folded(
            f"{_count(len(examples), 'counter-example')}, also in counter-examples.vec", *examples
        )
        if examples
        else "",
    ]


def _kappa(document: Document) -> list[str]:
    subsets: dict[str, list[Row]] = {}
    for row in document["kappa"]:
        subsets.setdefault(row["subset"], []).append(row)
    if not subsets:
        return []
    parts: list[str] = [
        _note(
            "The largest distance from the exact result rounded once, in steps of the result's "
            "format, following IEEE P3109 Interim Report 4.0. A figure with ≥ is the largest "
            "observed, and the limit beside it follows from the guaranteed error bound. The "
            "vectors are also in kappa.vec."
        )
    ]
    numbers = (
        Column(title, "number")
        for title in ("K", "kappa", "at most", "inputs tried", "inputs in all")
    )
    columns = [Column("design", "text"), *numbers, Column("method"), Column("reached by", "text")]
    for name, rows in subsets.items():
        first = rows[0]
        ranges = ", ".join(f"{x} in {first[f'{x}_in']}" for x in "abc")
        cells = [
            [
                _design_name(document, row["design"]),
                str(row["k"]),
                tag(
                    "b",
                    "≥ " if row["method"] != "exhaustive" else "",
                    f"{row['kappa']:,}" if isinstance(row["kappa"], int) else row["kappa"],
                ),
                "" if row.get("at_most") is None else f"{row['at_most']:,}",
                f"{row['evaluated']:,}",
                f"{row['evaluated']:,}"
                if row["method"] == "exhaustive"
                else joined(["2", tag("sup", f"{row['log2_inputs']:.0f}")]),
                row["method"],
                folded(
                    "vector",
                    tag(
                        "pre",
                        _vector_text(row["vector"]),
                        f"\ndefined: {row['defined']}\ndelivered: {row['delivered']}",
                    ),
                ),
            ]
            for row in rows
        ]
        rule = f"The defined result is rounded with {first['rounding']} and {first['overflow']}."
        parts += [tag("h3", name), _note(f"{ranges}. {rule}"), table(columns, cells)]
    return parts


def _cost_figures(document: Document) -> dict[str, str]:
    """The titles of those that the study has, by key."""
    return {
        each.key: each.title
        for each in OBJECTIVES.values()
        if document["cost"] and each.key in document["cost"][0]
    }


def _cost_text(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _cost_note(document: Document) -> Markup:
    first = document["cost"][0]
    library = f" Area and delay are for the library {first['library']}." if "area" in first else ""
    return _note(
        f"Costs are estimates by {first['synthesiser']} for mmalab's RTL, not for a vendor's "
        f"silicon.{library}"
    )


def _requirement_text(requirement: Row) -> str:
    parts = []
    if (relative := requirement["relative"]) is not None:
        fraction, exponent = math.frexp(relative)
        limit = f"2^{exponent - 1}" if fraction == 0.5 else f"{relative:g}"
        operands = "all finite" if requirement["operands"] == "all" else "normal"
        parts.append(
            f"a guarantee that |d - x| <= {limit} (sum of |a b| + |c|) + absolute, for {operands} "
            "operands on which nothing overflows"
        )
    if requirement["properties"]:
        parts.append(f"no counter-example found to {', '.join(requirement['properties'])}")
    return f"Required: {', and '.join(parts)}."


def _doubt_text(rows: list[Row], cost: str) -> str:
    """The first of `rows` is the best that is sure to meet the requirement."""
    rivals = [r["design"] for r in rows if r["why_not"] == UNDECIDED and r[cost] < rows[0][cost]]
    return f" Better but undecided: {', '.join(rivals)}." if rivals else ""


def _answer(document: Document) -> list[str]:
    if not document["conclusion"]:
        return []
    requirement = document["conclusion"]["requirement"]
    objective = OBJECTIVES.get(requirement["objective"])
    figures = _cost_figures(document)
    titles = "bound", "its witness", "absolute", "safe exponent", "largest observed"
    columns = [
        Column("design", "text"),
        *(Column(title, "number") for title in (*figures.values(), *titles)),
    ]
    parts: list[str] = [tag("p", _requirement_text(requirement))]
    for task in document["conclusion"]["tasks"]:
        rows = task["designs"]
        names = telling_axes([row["axes"] for row in rows if not row["mark"]])
        cells = [
            [
                f"{row['design']}: "
                + (
                    f"★ {row['mark']}"
                    if row["mark"]
                    else label_of(row["axes"], names) or document["designs"][row["design"]]["name"]
                ),
                *(_cost_text(row[key]) for key in figures),
                _metric_text("bound", row["bound"]),
                *(_metric_text(f"bound_{key}", row[key]) for key in BESIDE_A_BOUND),
                _number(row["largest_observed"]),
            ]
            for row in rows
        ]
        met = sum(row["meets"] for row in rows)
        verdict = f"Of {_count(len(rows), 'design')} tried, {met} meet{'s' if met == 1 else ''} it."
        if requirement["relative"] is not None:
            verdict += f" The absolute part may be up to {_number(task['absolute_limit'])}."
        parts += [tag("h3", task_text(task["task"]))]
        if met and objective:
            figure = _cost_text(rows[0][objective.key])
            best = f"The best is {cells[0][0]}; {objective.title}: {figure}. "
            parts.append(tag("p", tag("b", best), verdict, _doubt_text(rows, objective.key)))
        else:
            parts.append(tag("p", verdict))
        if met:
            parts.append(table(columns, cells[:met]))
        if others := [[*each, row["why_not"]] for each, row in zip(cells, rows, strict=True)][met:]:
            parts.append(folded("The others", table([*columns, Column("why not", "text")], others)))
    parts.append(_note("★ marks a real datapath, which may have been given these formats."))
    return [*parts, _cost_note(document)] if figures else parts


def _clamping_notes(document: Document) -> list[str]:
    counts = [
        round(share * math.prod(row["axes"][name] for name in SAMPLING))
        for row in document["accuracy"]
        if (share := row["metrics"].get("clamped", {}).get("value"))
    ]
    points = _count(len(counts), "point")
    note = f"Results clamped by a final cast: {sum(counts):,}, in {points}. See Accuracy."
    return [_note(note)] if counts else []


def _cost(document: Document, drawings: Sequence[Drawing]) -> list[str]:
    if not drawings:
        return []
    parts: list[str] = [
        _cost_note(document),
        _note(
            "A GPU that lacks the formats is marked by its datapath for formats as wide. A design "
            "with overflows is left off the front."
        ),
    ]
    figures = {"transistors": "transistors"} | _cost_figures(document)
    for front, drawing in zip(document["pareto"], drawings, strict=True):
        rows = sorted(front["points"], key=lambda row: row["transistors_per_product"])
        names = telling_axes([row["axes"] for row in rows if not row["mark"]])
        titles = METRICS[rows[0]["metric"]].title, *figures.values()
        columns = [
            Column("design", "text"),
            *(Column(t, "number") for t in titles),
            Column("on the front of error, transistors and depth"),
        ]
        cells = [
            [
                f"{row['design']}: {row['mark'] or label_of(row['axes'], names)}",
                _metric_text(row["metric"], row["error"]),
                *(_cost_text(row[key]) for key in figures),
                "yes" if row["on_front"] else "",
            ]
            for row in rows
        ]
        parts += [_figure(drawing), folded("Its numbers", table(columns, cells))]
    return parts


def _designs(document: Document) -> list[str]:
    cells = [
        [
            id,
            joined(tag("div", name) for name in design["evidence"]),
            joined(tag("div", level) for level in design["evidence"].values()),
            folded("design file", tag("pre", design["toml"])),
        ]
        for id, design in document["designs"].items()
    ]
    columns = [
        Column("design"),
        Column("name"),
        Column("evidence"),
        Column("knobs", "text"),
    ]
    return [
        table(columns, cells),
        *(_note(f"Skipped, for there is no such unit: {s}") for s in document["skipped"]),
    ]


def _method(document: Document) -> list[str]:
    used = {name for row in document["accuracy"] for name in row["metrics"]}
    meanings = [
        [m.title, tag("code", name), m.meaning] for name, m in METRICS.items() if name in used
    ]
    workloads = [
        [name, ", ".join(f"{key} = {value}" for key, value in description.items())]
        for name, description in document["workloads"].items()
    ]
    return [
        tag(
            "p",
            "d is the model's result. x is the exact result, in integer arithmetic, for the same "
            "operands after they were rounded into their format. A point is several independent "
            "matrix products, and its intervals come from the spread between them. Every design "
            "meets the same random numbers.",
        ),
        table([Column("workload"), Column("definition", "text")], workloads),
        folded(
            "What each metric means",
            table([Column("metric"), Column("in the CSV"), Column("meaning", "text")], meanings),
        ),
        folded("The study file", tag("pre", document["study"])),
    ]


def report_html(document: Document, charts: Sequence[Drawing], fronts: Sequence[Drawing]) -> str:
    candidates: dict[str, list[str]] = {
        "Answer": _answer(document),
        "Plots": [_note("Bars are 95 % confidence intervals."), *map(_figure, charts)],
        "Accuracy against cost": _cost(document, fronts),
        "Properties": _properties(document),
        "Kappa": _kappa(document),
        "Accuracy": _accuracy(document),
        "Growth with K": _growth(document),
        "Designs": _designs(document),
        "Method": _method(document),
    }
    sections = {title: parts for title, parts in candidates.items() if parts}
    anchors = {title: title.lower().replace(" ", "-") for title in sections}
    facts = {
        "mmalab": document["mmalab"],
        "seed": str(document["seed"]),
        "accuracy points": f"{len(document['accuracy']):,}",
        "designs": f"{len(document['designs']):,}",
        "study file, SHA-256": document["study_sha256"][:16],
    }
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", document["title"]),
        tag("style", Markup(Path(__file__).with_suffix(".css").read_text(encoding="utf-8"))),
    )
    body = tag(
        "body",
        tag("h1", document["title"]),
        tag("p", document["question"], class_="question"),
        tag(
            "dl",
            *(tag("div", tag("dt", name), tag("dd", fact)) for name, fact in facts.items()),
            class_="facts",
        ),
        _note("Every number here comes from a model, and none from hardware."),
        *([_note(f"Of mmalab, {note}.")] if (note := versions_note(document)) else []),
        *(_note(f"{note}.") for note in change_notes(document["changed_since"])),
        *_clamping_notes(document),
        tag("nav", *(tag("a", title, href=f"#{anchor}") for title, anchor in anchors.items())),
        *(
            tag("section", tag("h2", title), *parts, "\n", id=anchors[title])
            for title, parts in sections.items()
        ),
    )
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n"
