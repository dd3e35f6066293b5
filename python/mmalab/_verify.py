"""Audits of a claimed product, and one element's explanation."""

import os
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Unpack

from numpy.typing import ArrayLike

from mmalab import _core
from mmalab._arrays import to_core
from mmalab._core import Error, Report
from mmalab._files import Layer
from mmalab._formats import FormatLike, format_of
from mmalab._options import GemmOptions, Progress
from mmalab._request import Operand, Request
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
    kernels: list[str] = field(default_factory=list)  # that the search took the schedule from
    options: dict[str, Any] = field(default_factory=dict)  # its choices about scales, for gemm()


class Rival(NamedTuple):
    """A built-in datapath, on the first match's operands and schedule."""

    units: list[Unit]
    compared: int  # of a large product, some of the elements that were checked
    differing: int


@dataclass(frozen=True, repr=False)
class Verification:
    """True if the claim was reproduced."""

    matches: list[Candidate]
    closest: list[Candidate]  # if nothing matches: the best first; none for a digest
    tried: int
    unfinished: int  # candidates that were spared the whole check after many matches
    rivals: list[Rival] = field(default_factory=list)  # the nearest first
    seed: int | None = None  # of a sample
    untried: int = 0  # where the search for a digest gave up

    @property
    def best(self) -> Candidate:
        if not self.matches and not self.closest:
            raise Error("nothing gives the digest, and a digest cannot show what is close")
        return (self.matches or self.closest)[0]

    @property
    def mismatches(self) -> int:
        return self.best.mismatches

    @property
    def differences(self) -> list[Difference]:
        return self.best.differences

    def __bool__(self) -> bool:
        return bool(self.matches)

    def __repr__(self) -> str:
        if not self.matches and not self.closest:
            return f"Verification: none of {self.tried:,} candidates gives the digest"
        best = self.best
        scope = f"{best.checked:,} elements"
        if self.seed is not None:
            scope += f" (a sample; seed={self.seed})"
        if self.matches:
            lines = [f"Verification: reproduced in all {scope}"]
        else:
            ulps = f", by at most {best.most_ulps:,} ulp" if best.most_ulps else ""
            lines = [f"Verification: not reproduced; {best.mismatches:,} of {scope} differ{ulps}"]
        choices = {"input_rounding": best.input_rounding, **best.options}
        chosen = "".join(f", {name}={value!r}" for name, value in choices.items() if value)
        lines.append(f"unit: {_labels(best.units)}")
        lines.append(f"schedule: {best.schedule}{chosen}")
        if self.tried > 1:
            lines.append(f"search: {len(self.matches):,} of {self.tried:,} candidates match")
        if rival := next((rival for rival in self.rivals if rival.differing), None):
            counts = f"{rival.differing:,} of {rival.compared:,}"
            lines.append(f"nearest rival: {_labels(rival.units)}; differs in {counts}")
        return "\n  ".join(lines)


def _labels(units: list[Unit]) -> str:
    more = f" and {len(units) - 1} with the same datapath" if len(units) > 1 else ""
    return units[0].label + more


def _candidate(fields: dict[str, Any]) -> Candidate:
    fields["units"] = [Unit(core) for core in fields["units"]]
    fields["differences"] = [Difference(*values) for values in fields["differences"]]
    fields["options"] = {name.replace("-", "_"): value or True for name, value in fields["options"]}
    return Candidate(**fields)


def sha256(d: ArrayLike) -> str:
    """The digest of the array's bytes, little-endian and in C order."""
    return to_core(d, "d").sha256()


def _claim(claimed: ArrayLike | os.PathLike[str] | None, digest: str | None) -> _core.Array | str:
    if claimed is None and digest is not None:
        return digest
    if claimed is None or digest is not None:
        raise Error("give either claimed= or sha256=")
    if isinstance(claimed, os.PathLike):
        return _core.read_matrix_file(os.fspath(claimed))
    return (
        _core.parse_printout(claimed) if isinstance(claimed, str) else to_core(claimed, "claimed")
    )


def verify(
    a: Operand,
    b: Operand | Layer,
    c: ArrayLike | None = None,
    *,
    claimed: ArrayLike | os.PathLike[str] | None = None,
    sha256: str | None = None,
    arch: Arch | Unit | None = None,
    search: bool = False,
    sample: int | None = None,
    seed: int | None = None,
    tries: int | None = None,
    words: int | None = None,
    word_sum: str | None = None,
    word_format: FormatLike | None = None,
    moduli: int | None = None,
    scaling: str = "scale-invariant",
    show: int = 10,
    threads: int = 0,
    progress: Progress | None = None,
    **options: Unpack[GemmOptions],
) -> Verification:
    """Check a claimed product bit for bit, whole or on `sample` elements.

    claimed is an array, the text of a printed one, or a file's Path; or sha256 is its digest.
    Without a seed, the sample's is fresh. words and moduli are those of multiword() and ozaki().

    Without arch, it tries every built-in unit and the common schedules; search=True does so
    within one design. At most `show` differences are listed.
    """
    request = Request(a, b, c, options)
    claim = _claim(claimed, sha256)
    seed = None if sample is None else _core.fresh_seed() if seed is None else seed
    check = _core.CheckOptions(sample, seed or 0, show, threads, progress)
    emulation = None
    if words is not None and moduli is not None:
        raise Error("give words= or moduli=, not both")
    if words is not None:
        format = None if word_format is None else format_of(word_format)
        emulation = _core.EmulationMethod.multiword(words, word_sum or "", format)
    elif moduli is not None:
        emulation = _core.EmulationMethod.ozaki(moduli, scaling)

    is_search = arch is None or search
    if arch is not None and not search and emulation is None:
        result = _core.check_unit(
            request.operands, claim, request.unit(arch), request.schedule, check
        )
    elif isinstance(arch, Unit):
        raise Error(
            "search=True, words= and moduli= take a design's name or file as arch, and not a Unit"
        )
    else:
        designs = gpus() if arch is None else [os.fspath(arch)]
        result = _core.search_designs(
            request.operands,
            claim,
            designs,
            request.query,
            request.schedule,
            check,
            tries,
            emulation,
            is_search,
        )
    found = [_candidate(fields) for fields in result["candidates"]]
    if found and not found[0].input_rounding and "quantise" not in found[0].options:
        request.warn_of(found[0].conversions)
    # A search settles what the options leave open, so they may not be idle there.
    if found and not is_search:
        request.warn_of_idle_options(found[0].units[0]._core)
    matches, closest = (found, []) if found and found[0].mismatches == 0 else ([], found)
    rivals = [Rival([Unit(core) for core in units], *counts) for units, *counts in result["rivals"]]
    return Verification(
        matches, closest, result["tried"], result["unfinished"], rivals, seed, result["untried"]
    )


def explain(
    a: Operand,
    b: Operand | Layer,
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
    request.warn_of_idle_options(unit)
    index = [int(i) for i in (element if isinstance(element, tuple | list) else [element])]
    if any(i < 0 for i in index):
        raise Error(f"element={element} has a negative index")
    return _core.explain(product, unit, index, chain, block, all_blocks)
