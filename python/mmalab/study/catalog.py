"""The built-in designs that a study was planned with.

A folder keeps them, so that a later release can correct a unit or add a GPU, and still find the
same points in the same study file.
"""

import functools
import json
from dataclasses import dataclass, field
from typing import Any

import mmalab
from mmalab import _core
from mmalab._units import unit_query


@dataclass(frozen=True)
class Catalog:
    gpus: tuple[str, ...]
    files: tuple[tuple[str, str], ...] = field(repr=False)  # each one's name and text

    def unit(self, arch: str, instr: str, inputs: str, acc: str, scale: str) -> mmalab.Unit:
        query = unit_query(instr, inputs, acc, scale, {})
        return mmalab.Unit(_parsed(self).select_unit(arch, query))

    def units(self, arch: str) -> list[mmalab.Unit]:
        return [mmalab.Unit(core) for core in _parsed(self).units(arch)]


@functools.cache
def _parsed(catalog: Catalog) -> _core.Catalog:
    return _core.Catalog(list(catalog.files))


@functools.cache
def todays_catalog() -> Catalog:
    return Catalog(tuple(mmalab.gpus()), tuple(_core.builtin_files()))


def catalog_in(manifest: dict[str, Any]) -> Catalog | None:
    """None if it is damaged. The package has those of the releases that did not store theirs."""
    earlier = dict(_core.earlier_catalogs()).get(f"{manifest.get('mmalab')}.json", "null")
    stored = manifest.get("built_in") or json.loads(earlier)
    try:
        files = tuple((str(name), str(text)) for name, text in stored["files"])
        return Catalog(tuple(map(str, stored["gpus"])), files)
    except (KeyError, TypeError, ValueError):
        return None
