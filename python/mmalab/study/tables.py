"""The results as tidy CSV, and their vectors as .vec files."""

import csv
import io
from collections.abc import Iterable, Iterator

from .axes import in_order
from .fields import scalar_text
from .results import Document, Row


def _cell(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, bool):
        return scalar_text(value)
    if isinstance(value, str) and (
        value.lstrip().startswith(("=", "+", "-", "@")) or value[:1] in ("\t", "\r")
    ):
        return f"'{value}"
    return value


def _csv(document: Document, rows: Iterable[Row]) -> str:
    """Each row names the version and the seed, so that it can be cited alone."""
    listed = list(rows)
    axes = in_order([name for row in listed for name in row.get("axes", {})])
    keys = dict.fromkeys(key for row in listed for key in row)
    columns = dict.fromkeys(name for key in keys for name in (axes if key == "axes" else [key]))
    versions = {n: version for version, points in document["computed_by"].items() for n in points}
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["mmalab", "study_seed", *columns])
    for row in listed:
        cells = row | row.get("axes", {})
        version = versions.get(row.get("point"), document["mmalab"])
        writer.writerow([version, document["seed"], *(_cell(cells.get(c)) for c in columns)])
    return text.getvalue()


def _one_for_each_metric(rows: list[Row]) -> Iterator[Row]:
    for row in rows:
        for name, estimate in row["metrics"].items():
            yield {key: value for key, value in row.items() if key != "metrics"} | {
                "metric": name,
                **estimate,
            }


def _with_rows(row: Row, key: str, vectors: dict[str, Row]) -> Row:
    return {k: v for k, v in row.items() if k != key} | {n: v["row"] for n, v in vectors.items()}


def _knob(value: str) -> object:
    return int(value) if value.removeprefix("-").isdecimal() else value


def csv_files(document: Document) -> dict[str, str]:
    tables: dict[str, list[Row]] = {
        "conclusion": [
            {"task": number, **row}
            for number, task in enumerate((document["conclusion"] or {}).get("tasks", []), 1)
            for row in task["designs"]
        ],
        "accuracy": list(_one_for_each_metric(document["accuracy"])),
        "growth": list(_one_for_each_metric(document["growth"])),
        "properties": [
            _with_rows(
                row,
                "counter_example",
                dict(zip(("first", "second"), row["counter_example"], strict=False)),
            )
            for row in document["properties"]
        ],
        "kappa": [
            _with_rows(row, "vector", {"vector": row["vector"]}) for row in document["kappa"]
        ],
        "pareto": [
            {"front": number, **row}
            for number, front in enumerate(document["pareto"], 1)
            for row in front["points"]
        ],
        "designs": [
            {
                "design": id,
                "name": design["name"],
                **{k: _knob(v) for k, v in design["knobs"].items()},
            }
            for id, design in document["designs"].items()
        ],
    }
    return {f"{name}.csv": _csv(document, rows) for name, rows in tables.items() if rows}


def _vector_set(design: str, comment: str, vector: Row) -> str:
    # One row to a set, since stochastic rounding depends on a row's index.
    header = f"@ arch=designs/{design}.toml {vector['formats']} origin=model"
    return f"# {comment}\n{header}\n{vector['row']}\n"


def vector_files(document: Document) -> dict[str, str]:
    counter_examples = [
        _vector_set(row["design"], f"{row['property']}, {when} the change", vector)
        for row in document["properties"]
        for when, vector in zip(("before", "after"), row["counter_example"], strict=False)
    ]
    kappa = [
        _vector_set(
            row["design"],
            f"subset {row['subset']!a}: kappa {row['kappa']}, {row['method']}",
            row["vector"],
        )
        for row in document["kappa"]
    ]
    files = {"counter-examples.vec": counter_examples, "kappa.vec": kappa}
    return {name: "\n".join(sets) for name, sets in files.items() if sets}
