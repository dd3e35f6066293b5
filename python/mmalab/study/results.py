"""Puts finished points together as results.json, with what follows from several of them."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

import mmalab

from . import intervals
from .axes import SAMPLING
from .conclusion import conclusion
from .plan import Plan, front_of
from .points import AccuracyPoint, CostPoint, KappaPoint, PropertyPoint
from .requirements import OBJECTIVES
from .store import Results, Versions, release_order

Row = dict[str, Any]
Document = dict[str, Any]

GROWING = ("ulps_mean", "relative", "normwise", "componentwise_mean", "magnitude_bias")


def _growth(accuracy: list[Row]) -> list[Row]:
    groups: dict[object, list[Row]] = {}
    for row in (row for row in accuracy if "k" in row["axes"]):
        key = tuple(sorted((n, v) for n, v in row["axes"].items() if n not in ("k", *SAMPLING)))
        groups.setdefault(key, []).append(row)

    def fit(rows: list[Row], name: str) -> intervals.Estimate:
        estimates = [row["metrics"][name] for row in rows]
        # A bias that cannot be told from 0 has no power law.
        if name == "magnitude_bias" and any(
            e["low"] is not None and e["low"] <= 0 <= e["high"] for e in estimates
        ):
            return intervals.without_interval(None)
        return intervals.growth([row["axes"]["k"] for row in rows], estimates)

    return [
        {
            "design": rows[0]["design"],
            "axes": {n: v for n, v in rows[0]["axes"].items() if n not in ("k", *SAMPLING)},
            "least_k": min(sizes),
            "most_k": max(sizes),
            "metrics": {name: fit(rows, name) for name in GROWING},
        }
        for rows in groups.values()
        if len(sizes := {row["axes"]["k"] for row in rows}) > 1
    ]


def undominated(points: Sequence[Sequence[float]]) -> list[bool]:
    """Less is better. A point is dominated by one that is nowhere worse and somewhere better."""
    table = np.array(points, dtype=float)
    return [not ((table <= row).all(axis=1) & (table < row).any(axis=1)).any() for row in table]


def _pareto(plan: Plan, results: Results, costs: dict[str, Row], metric: str) -> list[Row]:
    fronts: dict[Any, list[Row]] = {}
    for number, point in enumerate(plan.points, 1):
        if not isinstance(point, AccuracyPoint) or metric not in results[number]:
            continue
        measured = results[number]
        # An error that leaves out overflows would flatter the design.
        overflows = measured.get("overflows", {}).get("value")
        fronts.setdefault(front_of(point), []).append(
            {
                "point": number,
                "design": point.design.id,
                "axes": point.axes,
                "gpu": point.gpu,
                "mark": point.mark,
                "metric": metric,
                "error": None if overflows else measured[metric]["value"],
                **costs[point.design.id],
            }
        )
    flags = {
        "on_front": ("transistors_per_product", "depth"),
        "on_transistor_front": ("transistors_per_product",),
        "on_depth_front": ("depth",),
    }
    if plan.file.cost and plan.file.cost.liberty:
        flags |= {f"on_{name}_front": (OBJECTIVES[name].key,) for name in ("area", "delay")}
    for rows in fronts.values():
        ranked = [row for row in rows if row["error"] is not None]
        for flag, names in flags.items():
            for row in rows:
                row[flag] = False
            scores = [[row["error"], *(row[name] for name in names)] for row in ranked]
            for row, is_on in zip(ranked, undominated(scores), strict=True):
                row[flag] = is_on
    return [{"task": dict(task), "points": rows} for task, rows in fronts.items()]


def _computed_by(results: Results, versions: Versions) -> dict[str, list[int]]:
    points: dict[str, list[int]] = {}
    for number in sorted(results):
        points.setdefault(versions.get(number, mmalab.__version__), []).append(number)
    return {version: points[version] for version in sorted(points, key=release_order)}


def _points_text(numbers: list[int]) -> str:
    """Such as "points 1-3, 7"."""
    runs = []
    for _, pairs in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in pairs)
        runs.append(f"{first}-{rest[-1]}" if rest else str(first))
    more = " and the others that results.json lists" if len(runs) > 12 else ""
    return f"point{'s' if len(numbers) > 1 else ''} {', '.join(runs[:12])}{more}"


def versions_note(whole: Document) -> str:
    """Which version computed which points; empty if this one computed them all."""
    if whole["computed_by"].keys() <= {whole["mmalab"]}:
        return ""
    return "; ".join(
        f"version {version} computed {_points_text(numbers)}"
        for version, numbers in whole["computed_by"].items()
    )


def change_notes(changed_since: dict[str, str]) -> list[str]:
    """One for each change, with the designs that it affects."""
    names: dict[str, list[str]] = {}
    for name, change in changed_since.items():
        names.setdefault(change, []).append(name)
    return [
        f"{'; '.join(each[:4])}{f' and {len(each) - 4} more' if len(each) > 4 else ''}: the "
        f"built-in unit has changed since this study began ({change}). Every point uses the "
        "earlier unit; a new folder would use today's"
        for change, each in names.items()
    ]


def document(plan: Plan, results: Results, versions: Versions | None = None) -> Document:
    """It holds no time, path or host, so that equal studies give equal bytes."""
    file = plan.file
    accuracy: list[Row] = []
    properties, kappa, costs = [], [], {}
    for number, point in enumerate(plan.points, 1):
        head: Row = {"point": number, "design": point.design.id}
        if isinstance(point, AccuracyPoint):
            accuracy.append(
                head
                | {
                    "axes": point.axes,
                    "added_for_cost": point.is_landmark,
                    "metrics": results[number],
                }
            )
        elif isinstance(point, PropertyPoint):
            properties.append(head | {"property": point.name} | results[number])
        elif isinstance(point, KappaPoint):
            subset = point.subset
            ranges = {"a_in": str(subset.a), "b_in": str(subset.b), "c_in": str(subset.c)}
            modes = {"rounding": subset.rounding, "overflow": subset.overflow}
            kappa.append(head | {"subset": point.name} | ranges | modes | results[number])
        elif isinstance(point, CostPoint):
            costs[point.design.id] = results[number]
    used = dict.fromkeys(row["axes"]["workload"] for row in accuracy if "workload" in row["axes"])
    return {
        "mmalab": mmalab.__version__,
        "computed_by": _computed_by(results, versions or {}),
        "changed_since": plan.changed_since,
        "title": file.title,
        "question": file.question,
        "seed": file.seed,
        "confidence": intervals.CONFIDENCE,
        "study_sha256": file.sha256,
        "study": file.text,
        "designs": {
            design.id: {
                "name": design.name,
                "evidence": design.evidence,
                "knobs": design.knobs,
                "toml": design.toml,
            }
            for design in plan.designs
        },
        "workloads": {name: file.workloads[name].description() for name in used},
        "skipped": plan.skipped,
        "conclusion": conclusion(plan, results, properties, costs),
        "accuracy": accuracy,
        "growth": _growth(accuracy),
        "properties": properties,
        "kappa": kappa,
        "cost": [{"design": id, **cost} for id, cost in costs.items()],
        "pareto": _pareto(plan, results, costs, file.cost.metric) if file.cost else [],
    }
