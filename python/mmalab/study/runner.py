"""Runs, resumes and merges studies."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import mmalab

from .charts import charts_of
from .fields import at_place
from .outputs import write_outputs
from .plan import Plan, axes_text, make_plan
from .points import AccuracyPoint, CostPoint, Point, Resources
from .results import Document
from .store import Store, merged_results, parse_shard, shard_folder
from .study_file import read_study_file
from .trials import trials_of

PathLike = str | os.PathLike[str]
Finished = Iterator[tuple[int, dict[str, Any]]]


def load(file: PathLike) -> Plan:
    """Checks a study file and lists its points, without computing any."""
    plan = make_plan(read_study_file(file))
    charts_of(plan)
    return plan


def _run_point(point: Point, resources: Resources, version: str) -> dict[str, Any]:
    place = axes_text(point.axes) if isinstance(point, AccuracyPoint) else point.design.name
    with at_place(place):
        return point.run(resources, version)


def _here(points: dict[int, Point], resources: Resources) -> Finished:
    try:
        for number, point in points.items():
            yield number, _run_point(point, resources, mmalab.__version__)
    finally:
        trials_of.cache_clear()


def _on_cluster(points: dict[int, Point], resources: Resources, client: Any) -> Finished:
    """Only this process writes, so workers need not see the output folder."""
    from distributed import as_completed

    numbers = {
        client.submit(_run_point, point, resources, mmalab.__version__, pure=False): number
        for number, point in points.items()
    }
    failures = []
    try:
        for future in as_completed(numbers, loop=client.loop):  # type: ignore[no-untyped-call]
            if future.status == "finished":
                yield numbers[future], future.result()
            else:
                failures.append(future)
        if failures:  # raised last, so that it costs no other point
            failures[0].result()
    finally:
        client.cancel(list(numbers))


def run(
    file: PathLike | Plan,
    output: PathLike,
    *,
    threads: int | None = None,
    shard: str | None = None,
    client: Any = None,
    program: PathLike | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Document | None:
    """Computes the points that `output` lacks, writes the report, and returns results.json.

    With shard="i/n" it computes that share alone and returns None; merge() joins the shares.
    `client` is a dask.distributed.Client. `threads` is for each point: by default every core, or
    one on a cluster. `program` is mmalab, for cost. `progress` gets the points done and in all.
    """
    plan = file if isinstance(file, Plan) else load(file)
    part = None if shard is None else parse_shard(shard)
    store = Store(plan, shard_folder(Path(output), part) if part else Path(output), part)
    store.check()
    results = store.finished()
    pending = {n: plan.points[n - 1] for n in store.numbers if n not in results}
    if threads is None:
        threads = 0 if client is None else 1
    resources = Resources(threads, None if program is None else os.fspath(program))
    if client is None and any(isinstance(point, CostPoint) for point in pending.values()):
        resources.find_program()
        if not shutil.which("yosys"):
            raise mmalab.Error("cost needs Yosys, which is not on PATH: apt-get install yosys")
    store.begin()
    report = progress or (lambda done, total: None)
    report(len(results), len(store.numbers))
    work = _here(pending, resources) if client is None else _on_cluster(pending, resources, client)
    for number, result in work:
        store.save(number, result)
        results[number] = result
        report(len(results), len(store.numbers))
    return None if part else write_outputs(plan, results, store.versions, store.folder)


def merge(file: PathLike | Plan, output: PathLike, shards: Iterable[PathLike] = ()) -> Document:
    """Joins the shards in `output`, or in the folders `shards`, as if the study had run whole."""
    plan = file if isinstance(file, Plan) else load(file)
    store = Store(plan, Path(output))
    store.check()
    results, versions = merged_results(plan, [Path(place) for place in shards] or [store.folder])
    store.begin()
    for number, result in results.items():
        store.save(number, result, versions[number])
    return write_outputs(plan, results, store.versions, store.folder)


def redraw(file: PathLike | Plan, output: PathLike) -> Document:
    """Writes a finished study's outputs again, after a change to its words or its plots."""
    plan = file if isinstance(file, Plan) else load(file)
    store = Store(plan, Path(output))
    store.check(any_text=True)
    results = store.finished()
    if len(results) < len(plan.points):
        raise mmalab.Error(f"{output} has only {len(results):,} of {len(plan.points):,} points")
    store.begin()
    return write_outputs(plan, results, store.versions, store.folder)
