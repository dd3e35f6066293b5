"""Audits of a claimed product, and one element's explanation."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack

from numpy.typing import ArrayLike

from mmalab import _core
from mmalab._arrays import to_core
from mmalab._core import Error, Report
from mmalab._gemm import GemmOptions, Progress, Request
from mmalab._units import Arch, Unit, gpus


class Difference(NamedTuple):
    element: tuple[int, ...]
    claimed: float
    expected: float
    claimed_code: int
    expected_code: int
    ulps: int | None  # None unless both are finite


@dataclass(frozen=True)
class Candidate:
    """A unit and a schedule, and how their D compares with the claim."""

    units: list[Unit]  # the same datapath, in each GPU and instruction that has it
    schedule: str
    input_rounding: str | None  # where the search chose one
    conversions: list[Report]
    checked: int
    mismatches: int
    most_ulps: int
    differences: list[Difference]


@dataclass(frozen=True)
class Verification:
    """True if the claim was reproduced."""

    matches: list[Candidate]
    closest: list[Candidate]  # if nothing matches: the best first
    tried: int
    unfinished: int  # candidates that were spared the whole check after many matches

    @property
    def best(self) -> Candidate:
        return (self.matches or self.closest)[0]

    @property
    def mismatches(self) -> int:
        return self.best.mismatches

    @property
    def differences(self) -> list[Difference]:
        return self.best.differences

    def __bool__(self) -> bool:
        return bool(self.matches)


def _candidate(fields: dict[str, Any]) -> Candidate:
    fields["units"] = [Unit(core) for core in fields["units"]]
    fields["differences"] = [Difference(*values) for values in fields["differences"]]
    return Candidate(**fields)


def verify(
    a: ArrayLike,
    b: ArrayLike,
    c: ArrayLike | None = None,
    *,
    claimed: ArrayLike,
    arch: Arch | Unit | None = None,
    search: bool = False,
    sample: int | None = None,
    seed: int = 0,
    show: int = 10,
    threads: int = 0,
    progress: Progress | None = None,
    **options: Unpack[GemmOptions],
) -> Verification:
    """Check a claimed product bit for bit, whole or on `sample` elements.

    Without arch, it tries every built-in unit and the common schedules; search=True does so
    within one design. At most `show` differences are listed.
    """
    request = Request(a, b, c, options)
    claim = to_core(claimed, "claimed")
    check = _core.CheckOptions(sample, seed, show, threads, progress)
    if arch is not None and not search:
        result = _core.check_unit(
            request.operands, claim, request.unit(arch), request.schedule, check
        )
    elif isinstance(arch, Unit):
        raise Error("search=True takes a design's name or file as arch, and not a Unit")
    elif arch is None and options.get("knobs"):
        raise Error("knobs= needs arch=")
    else:
        designs = gpus() if arch is None else [os.fspath(arch)]
        result = _core.search_designs(
            request.operands, claim, designs, request.query, request.schedule, check
        )
    found = [_candidate(fields) for fields in result["candidates"]]
    request.warn_of([] if found[0].input_rounding else found[0].conversions)
    matches, closest = (found, []) if found[0].mismatches == 0 else ([], found)
    return Verification(matches, closest, result["tried"], result["unfinished"])


def explain(
    a: ArrayLike,
    b: ArrayLike,
    c: ArrayLike | None = None,
    *,
    arch: Arch | Unit,
    element: int | tuple[int, ...] = (),
    chain: int = 0,
    block: int | None = None,
    all_blocks: bool = False,
    **options: Unpack[GemmOptions],
) -> str:
    """How the dot product of two vectors, or one `element` of a matrix product, comes about."""
    request = Request(a, b, c, options)
    unit = request.unit(arch)
    product = _core.Product(request.operands, unit, request.schedule)
    request.warn_of(product.reports)
    index = [int(i) for i in (element if isinstance(element, tuple | list) else [element])]
    if any(i < 0 for i in index):
        raise Error(f"element={element} has a negative index")
    return _core.explain(product, unit, index, chain, block, all_blocks)
