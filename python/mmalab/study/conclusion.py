"""Which designs meet a study's requirement, the cheapest first."""

import dataclasses
import math
from typing import Any

from .plan import Plan, front_of
from .points import AccuracyPoint
from .properties import FAILS, NOT_FOUND
from .requirements import OBJECTIVES, Requirement
from .store import Results

Row = dict[str, Any]

BESIDE_A_BOUND = ("attained", "absolute", "safe_exponent")
UNDECIDED = "undecided: the limit lies between its witness and its bound"
# No guarantee depends on these, so they do not divide the designs.
_OF_THE_SAMPLE = ("workload", "exponent", "application")


def _absolute_limit(requirement: Requirement, point: AccuracyPoint) -> float:
    """Unless it is given, each term may lose the result's least normal value."""
    if requirement.absolute is not None:
        return requirement.absolute
    result = point.result_format()
    return 0 if result.is_integer else math.ldexp(point.job.sample.k + 1, result.min_exponent)


def _bound_shortfall(row: Row, relative: float, absolute: float, refusal: str) -> str:
    if row["bound"] is None:
        return refusal
    if row["attained"] > relative:
        return "a witness exceeds the limit"
    if row["absolute"] > absolute:
        return "the absolute part of its bound is too large"
    return UNDECIDED if row["bound"] > relative else ""


def _judged(
    requirement: Requirement, point: AccuracyPoint, metrics: Row, verdicts: dict[str, str]
) -> Row:
    name = requirement.metric
    row: Row = {
        "design": point.design.id,
        "mark": point.mark,
        "axes": {n: v for n, v in point.axes.items() if n not in _OF_THE_SAMPLE},
        "bound": metrics[name]["value"],
        **{n: metrics[f"{name}_{n}"]["value"] for n in BESIDE_A_BOUND},
        "largest_observed": None,
    }
    reasons = []
    if requirement.relative is not None:
        limits = requirement.relative, _absolute_limit(requirement, point)
        reasons.append(_bound_shortfall(row, *limits, metrics[name].get("note", "")))
    reasons += [
        f"{each} {FAILS if verdicts[each] == FAILS else 'could not be checked'}"
        for each in requirement.properties
        if verdicts[each] != NOT_FOUND
    ]
    return row | {"meets": not any(reasons), "why_not": "; ".join(filter(None, reasons))}


def conclusion(
    plan: Plan, results: Results, properties: list[Row], costs: dict[str, Row]
) -> Row | None:
    requirement = plan.file.requirement
    if requirement is None:
        return None
    verdicts: dict[str, dict[str, str]] = {design.id: {} for design in plan.designs}
    for row in properties:
        verdicts[row["design"]][row["property"]] = row["verdict"]
    tasks: dict[object, Row] = {}
    for number, point in enumerate(plan.points, 1):
        if not (isinstance(point, AccuracyPoint) and point.is_bounded):
            continue
        key = tuple(pair for pair in front_of(point) if pair[0] not in _OF_THE_SAMPLE)
        limit = _absolute_limit(requirement, point)
        task = tasks.setdefault(key, {"task": dict(key), "absolute_limit": limit, "designs": {}})
        id, metrics = point.design.id, results[number]
        judged = _judged(requirement, point, metrics, verdicts[id]) | costs.get(id, {})
        row = task["designs"].setdefault((id, point.mark), judged)
        if (observed := metrics["componentwise_worst"]["value"]) is not None:
            row["largest_observed"] = max(observed, row["largest_observed"] or 0)

    def rank(row: Row) -> tuple[bool, float]:
        objective = OBJECTIVES.get(requirement.objective)
        return not row["meets"], row[objective.key] if objective else 0

    for task in tasks.values():
        task["designs"] = sorted(task["designs"].values(), key=rank)
    asked = dataclasses.asdict(requirement) | {"properties": list(requirement.properties)}
    return {"requirement": asked, "tasks": list(tasks.values())}
