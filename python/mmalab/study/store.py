"""The folder that keeps a study's finished points, and the checks before shards are merged."""

import contextlib
import dataclasses
import functools
import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import mmalab

from .catalog import Catalog, catalog_in
from .plan import Plan

Shard = tuple[int, int]  # number i of n, from 1
Results = dict[int, dict[str, Any]]  # by the point's number
Versions = dict[int, str]  # of the mmalab that computed each point

_MANIFEST = "manifest.json"
_UNSTAMPED = "0.1.0"  # its points do not name their version
_MOST_SHARDS = 100_000
_OURS = (
    "points",
    "designs",
    "plots",
    "results.json",
    "report.html",
    "study.toml",
    "*.csv",
    "*.vec",
)


def write_whole(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the new one, even after a crash."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("wb") as file:
            with contextlib.suppress(OSError):  # there may be no old file, or no modes
                shutil.copymode(path, temporary)
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise mmalab.Error(f"cannot write {path}: {error.strerror}") from None
    finally:
        temporary.unlink(missing_ok=True)


def parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= _MOST_SHARDS:
        raise mmalab.Error(f"a shard is i/n with 1 <= i <= n <= {_MOST_SHARDS:,}, not {text!r}")
    return int(match[1]), int(match[2])


def _read_object(path: Path) -> dict[str, Any] | None:
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return content if isinstance(content, dict) else None


def _checksum(result: object) -> str:
    return hashlib.sha256(json.dumps(result).encode()).hexdigest()


def _read_manifest(folder: Path) -> dict[str, Any]:
    manifest = _read_object(folder / _MANIFEST)
    if not manifest or not manifest.keys() >= {"mmalab", "file_sha256", "plan_sha256", "shard"}:
        raise mmalab.Error(f"{folder / _MANIFEST} is missing, or is not a study's")
    return manifest


def release_order(version: object) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", str(version))]


def _difference(plan: Plan, manifest: dict[str, Any], any_text: bool = False) -> str | None:
    version = str(manifest["mmalab"])
    if release_order(version) > release_order(mmalab.__version__):
        return f"was computed by mmalab {version}, which is newer than this {mmalab.__version__}"
    same_text, same_points = (
        manifest["file_sha256"] == plan.file.sha256,
        manifest["plan_sha256"] == plan.sha256_in(version),
    )
    if same_points and (same_text or any_text):
        return None
    if same_text:
        by = "" if version == mmalab.__version__ else f"by mmalab {version}, "
        return f"was computed {by}before a design or a matrix of {plan.file.path} changed"
    hint = " (the points are the same, so --redraw can use them)" if same_points else ""
    return f"was computed from a different study file than {plan.file.path} is now{hint}"


class Store:
    def __init__(self, plan: Plan, folder: Path, shard: Shard | None = None) -> None:
        self.plan, self.shard = plan, shard
        self.folder = folder
        self.numbers = plan.numbers_to_run(shard)
        self.versions: Versions = {}  # of the points read or saved so far
        self._plan_sha256 = functools.cache(plan.sha256_in)

    def check(self, any_text: bool = False) -> None:
        """Refuses a folder that holds anything but this study."""
        if self.folder.exists() and not self.folder.is_dir():
            raise mmalab.Error(f"{self.folder} is not a folder")
        if not (self.folder / _MANIFEST).exists():
            if clash := next((path for name in _OURS for path in self.folder.glob(name)), None):
                raise mmalab.Error(
                    f"{self.folder} is no study's folder, and {clash.name} could be overwritten; "
                    "choose another"
                )
            return
        manifest = _read_manifest(self.folder)
        if problem := _difference(self.plan, manifest, any_text):
            raise mmalab.Error(f"{self.folder} {problem}; restore that, or choose another folder")
        if manifest["shard"] != (self.shard and list(self.shard)):
            raise mmalab.Error(f"{self.folder} holds another shard of this study")

    def begin(self) -> None:
        manifest = {
            "mmalab": mmalab.__version__,
            "file_sha256": self.plan.file.sha256,
            "plan_sha256": self.plan.sha256,
            "shard": self.shard,
            "built_in": dataclasses.asdict(self.plan.catalog),
        }
        write_whole(self.folder / _MANIFEST, json.dumps(manifest, indent=2) + "\n")
        write_whole(self.folder / "study.toml", self.plan.file.text)

    def _path(self, number: int) -> Path:
        return self.folder / "points" / f"{number:06}.json"

    def save(self, number: int, result: dict[str, Any], version: str = mmalab.__version__) -> None:
        record = {
            "mmalab": version,
            "plan_sha256": self._plan_sha256(version),
            "point": number,
            "result": result,
            "sha256": _checksum(result),
        }
        write_whole(self._path(number), json.dumps(record, allow_nan=False) + "\n")
        self.versions[number] = version

    def finished(self) -> Results:
        """A point whose file is damaged counts as not finished."""
        results = {}
        for number in self.numbers:
            record = _read_object(self._path(number))
            if record and record.get("sha256") == _checksum(record.get("result")):
                version = str(record.get("mmalab", _UNSTAMPED))
                ours = self._plan_sha256(version), number
                if (record.get("plan_sha256"), record.get("point")) != ours:
                    raise mmalab.Error(
                        f"{self._path(number)} is foreign: it is not this study's point"
                    )
                results[number], self.versions[number] = record["result"], version
        return results


def shard_folder(output: Path, shard: Shard) -> Path:
    return output / f"shard-{shard[0]}-of-{shard[1]}"


def stored_catalog(places: Iterable[Path]) -> Catalog | None:
    """Of the first study in these folders, or in their shards' folders."""
    for place in places:
        for folder in (place, *sorted(place.glob("shard-*"))):
            if folder.is_dir() and (manifest := _read_object(folder / _MANIFEST)):
                return catalog_in(manifest)
    return None


def _shard_folders(places: Iterable[Path]) -> list[Path]:
    """Each place is a shard's folder, or holds some."""
    folders = []
    for place in places:
        inner = sorted(path for path in place.glob("shard-*") if path.is_dir())
        if not inner and not (_read_object(place / _MANIFEST) or {}).get("shard"):
            raise mmalab.Error(f"{place} holds no shard")
        folders += inner or [place]
    return folders


def merged_results(plan: Plan, places: Iterable[Path]) -> tuple[Results, Versions]:
    stores: dict[Shard, Store] = {}
    for folder in _shard_folders(places):
        manifest = _read_manifest(folder)
        if problem := _difference(plan, manifest):
            raise mmalab.Error(f"foreign shard: {folder} {problem}")
        numbers = manifest["shard"] if isinstance(manifest["shard"], list) else []
        if not numbers:
            raise mmalab.Error(f"foreign shard: {folder} holds a whole study")
        shard = parse_shard("/".join(map(str, numbers)))
        if shard in stores:
            raise mmalab.Error(
                f"doubled shard: {stores[shard].folder} and {folder} are both {shard[0]}/{shard[1]}"
            )
        if other := next((store for key, store in stores.items() if key[1] != shard[1]), None):
            raise mmalab.Error(
                f"foreign shard: {other.folder} and {folder} split the study differently"
            )
        stores[shard] = Store(plan, folder, shard)
    count = next(iter(stores))[1]
    if missing := [f"{i}/{count}" for i in range(1, count + 1) if (i, count) not in stores]:
        more = f" and {len(missing) - 20} more" if len(missing) > 20 else ""
        raise mmalab.Error(f"missing shards: {', '.join(missing[:20])}{more}")
    results: Results = {}
    versions: Versions = {}
    for (index, _), store in stores.items():
        finished = store.finished()
        if len(finished) < len(store.numbers):
            raise mmalab.Error(
                f"missing points: {store.folder} has {len(finished)} of its {len(store.numbers)}; "
                f"run --shard {index}/{count} again"
            )
        results |= finished
        versions |= store.versions
    return results, versions
