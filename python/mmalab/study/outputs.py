"""Writes everything that a finished study gives."""

import json
from pathlib import Path

from .charts import charts_of
from .plan import Plan
from .results import Document, document
from .store import Results, Versions, write_whole
from .tables import csv_files, vector_files


def write_outputs(plan: Plan, results: Results, versions: Versions, folder: Path) -> Document:
    # Matplotlib is slow to import, and shards and workers do not need it.
    from .plots import draw_chart, draw_front
    from .report import report_html

    whole = document(plan, results, versions)
    files: dict[str, str | bytes] = {
        "results.json": json.dumps(whole, indent=1, allow_nan=False) + "\n",
        **csv_files(whole),
        **vector_files(whole),
        **{f"designs/{design.id}.toml": design.toml for design in plan.designs},
    }
    for name, content in files.items():
        write_whole(folder / name, content)

    cost, required = plan.file.cost, plan.file.requirement
    limits = {required.metric: required.relative} if required else {}
    charts = [
        draw_chart(f"plot-{n}", chart, results, limits.get(chart.plot.y))
        for n, chart in enumerate(charts_of(plan), 1)
    ]
    limit = limits.get(cost.metric) if cost else None
    fronts = [draw_front(f"pareto-{n}", front, limit) for n, front in enumerate(whole["pareto"], 1)]
    for stale in (folder / "plots").glob("plot-[0-9]*.*"):
        stale.unlink()
    for drawing in (*charts, *fronts):
        write_whole(folder / "plots" / f"{drawing.name}.svg", drawing.svg)
        write_whole(folder / "plots" / f"{drawing.name}.pdf", drawing.pdf)
    write_whole(folder / "report.html", report_html(whole, charts, fronts))
    return whole
