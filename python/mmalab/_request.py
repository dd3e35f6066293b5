"""A product's operands and keywords, in the extension's terms."""

import os
import warnings
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mmalab import _core
from mmalab._arrays import Encoded, plain_format, to_core
from mmalab._convert import Quantised, cast_rule
from mmalab._core import Error, Format, Report
from mmalab._files import Layer
from mmalab._options import GemmOptions, ScheduleOptions
from mmalab._prepared import Prepared
from mmalab._units import Arch, Unit, query_texts, setting_text, settings_of

Operand: TypeAlias = ArrayLike | Quantised | Prepared

# The keywords that belong to one operand.
SIDE_KEYWORDS = ("scale_{}", "factor_{}", "quantise_{}_by", "swizzled_{}", "reciprocal_{}")

_KEYWORDS = GemmOptions.__optional_keys__
_SCHEDULE_KEYWORDS = ScheduleOptions.__optional_keys__
_RULE_KEYWORDS = frozenset({"input_rounding", "input_overflow", "input_flush", "input_seed"})
_SCALING_KEYWORDS = frozenset(name.format(side) for name in SIDE_KEYWORDS[2:] for side in "ab")
_UNIT_KEYWORDS = frozenset({"instr", "inputs", "acc", "scale"})
_NEVER_IDLE_KEYWORDS = {"kernel", "promote", "alpha", "out"}
_MAYBE_IDLE_KEYWORDS = _SCHEDULE_KEYWORDS - _NEVER_IDLE_KEYWORDS | {
    "schedule",
    "knobs",
    "input_seed",
}
_OTHER_ARRAYS = ("c", "scale_a", "scale_b", "factor_a", "factor_b", "bias")
_USUAL_RULE = cast_rule(None)
_NO_SCALING = _core.Scaling(None, False, False)

# Choosing a unit takes far longer than a small product. Each comes with its warning, if any.
_chosen_units: dict[tuple[object, ...], tuple[_core.Unit, str]] = {}
# Requests for plain arrays, which serve again for others of the same types.
_known_requests: dict[tuple[object, ...], tuple["Request", _core.Unit]] = {}
_MOST_REMEMBERED = 256
_PLAIN_VALUES = frozenset({str, int, float, bool, type(None)})


class ConversionWarning(UserWarning):
    """Operands overflowed on their way into the unit, or changed in a way that nobody chose."""


class IdleOptionWarning(UserWarning):
    """A keyword changes nothing in this product."""


def _remember(memory: dict[Any, Any], key: object, value: object, arch: object) -> None:
    if isinstance(arch, str) and _core.is_design_path(arch):
        return  # a file may change
    if len(memory) >= _MOST_REMEMBERED:
        memory.clear()
    memory[key] = value


def as_prepared(operand: Quantised) -> Prepared:
    if operand.has_factors:
        return Prepared(operand.elements, None, operand.scales, _blocks=(1, operand.block))
    factor = None
    if operand.factor is not None:
        factor = Encoded(np.array(operand.factor, np.float32).view(np.uint32), Format("fp32"))
    return Prepared(operand.elements, operand.scales, factor, _blocks=(operand.block, 1))


def _is_same(given: object, applied: object) -> bool:
    return given is applied or (isinstance(given, str | tuple | list | float) and given == applied)


class Request:
    """With dots=True, K is the last axis of b."""

    def __init__(
        self,
        a: Operand,
        b: Operand | Layer,
        c: ArrayLike | None,
        options: GemmOptions,
        dots: bool = False,
    ) -> None:
        if not _KEYWORDS.issuperset(options):
            raise TypeError(
                f"unexpected keyword {min(options.keys() - _KEYWORDS)!r}; a unit's knobs go in "
                f"knobs={{...}}, and the keywords are {', '.join(sorted(_KEYWORDS))}"
            )
        given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
        if c is not None:
            given["c"] = c
        self._given = given
        self._ready: dict[str, Prepared] = {}  # the operands that are in a unit's format already
        self._guess = ""
        self._idle_notes: list[str] | None = None if _MAYBE_IDLE_KEYWORDS & given.keys() else []
        a_core = self._take(a, "a", -1)
        b_core = b._core if isinstance(b, Layer) else self._take(b, "b", -1 if dots else -2)
        self.operands = _core.Operands(
            a_core,
            b_core,
            [to_core(given[name], name) if name in given else None for name in _OTHER_ARRAYS],
            _USUAL_RULE if _RULE_KEYWORDS.isdisjoint(given) else self._rule(),
            (_NO_SCALING, _NO_SCALING)
            if _SCALING_KEYWORDS.isdisjoint(given)
            else (self._scaling("a"), self._scaling("b")),
            self._recipes() if "quantise" in given else "",
        )
        if given.get("sparse"):
            self.operands.is_sparse = True
        if dots:
            self.operands = self.operands.as_dots()
        parts = [
            f"{name}={setting_text(float(value) if name in ('alpha', 'beta') else value)}"
            for name, value in given.items()
            if name in _SCHEDULE_KEYWORDS
        ]
        if given.get("schedule", "") not in ("", "default"):
            parts.insert(0, given["schedule"])
        self.schedule = ",".join(parts)

    def _take(self, operand: Operand, side: str, depth_axis: int) -> _core.Array:
        """Its elements. The scales and factors that it brings join the keywords."""
        if not isinstance(operand, Prepared | Quantised):
            return to_core(operand, side)
        if isinstance(operand, Quantised):
            ready, keep = as_prepared(operand), None  # its user may change it
        else:
            ready, keep = operand, operand._keep
        given = self._given
        for pattern, value in ready._applied.items():
            if _is_same(given.get(pattern.format(side)), value) and pattern != "quantise":
                del given[pattern.format(side)]
        for kind, part in ("scale", ready.scales), ("factor", ready.factors):
            if part is None:
                continue
            name = f"{kind}_{side}"
            if name in given:
                raise Error(f"{side} brings its own {kind}s, so {name}= does not apply")
            if len(part.shape) == 1:  # alone, a factor's one axis would run along M or N
                part = Encoded(np.expand_dims(part.codes, -3 - depth_axis), part.format)
            elif part.shape and part.shape[depth_axis] == ready.shape[depth_axis] > 1:
                raise Error(
                    f"{side} has a {kind} for each place along K, and its blocks must run along K; "
                    f"quantise it with axis={depth_axis}, or prepare it the other way round"
                )
            given[name] = to_core(part, name, keep)
        if ready.unit or ready.scales or ready.factors:
            self._ready[side] = ready
        return to_core(ready.elements, side, keep)

    def _rule(self) -> _core.CastRule:
        get = self._given.get
        return cast_rule(
            get("input_rounding"),
            get("input_overflow"),
            get("input_flush", False),
            get("input_seed", 0),
        )

    def _scaling(self, side: str) -> _core.Scaling:
        by, swizzled, reciprocal = (name.format(side) for name in SIDE_KEYWORDS[2:])
        given = self._given
        array = to_core(given[by], by) if by in given else None
        return _core.Scaling(array, bool(given.get(swizzled)), bool(given.get(reciprocal)))

    def _recipes(self) -> str:
        """Without those that prepare() has applied."""
        given = self._given["quantise"]
        names = given.split(",") if isinstance(given, str) else list(given)
        done = [
            side in self._ready and _is_same(given, self._ready[side]._applied.get("quantise"))
            for side in "ab"
        ]
        if len(names) == 2:
            names = ["none" if is_done else name for name, is_done in zip(names, done, strict=True)]
        return "" if all(done) else ",".join(names)

    def _query_texts(self) -> tuple[str, str, str, str, tuple[tuple[str, str], ...]]:
        """With the formats that a prepared or quantised operand implies, where none is named."""
        get = self._given.get
        knobs = get("knobs", {})
        instr, inputs, acc, scale = query_texts(
            get("instr"), get("inputs"), get("acc"), get("scale")
        )
        if self._ready and not knobs.keys() & {"a", "b", "scale"}:
            ready = next(iter(self._ready.values()))
            inputs = inputs or ",".join(self._format_for(side, ready).name for side in "ab")
            if ready.unit:
                scale = scale or ready.unit._core.scale
            elif ready.scales:
                scale = scale or f"{ready.scales.format}/{ready._blocks[0]}"
        return instr, inputs, acc, scale, tuple(settings_of(knobs))

    def _format_for(self, side: str, ready: Prepared) -> Format:
        own: Format | None = getattr(self.operands, side).format
        if own and (side in self._ready or max(own.bits, ready.elements.format.bits) <= 8):
            return own
        return getattr(ready.unit, side) if ready.unit else ready.elements.format

    @property
    def query(self) -> _core.UnitQuery:
        query = _core.UnitQuery(*self._query_texts())
        query.sparse = self.operands.is_sparse
        return query

    def unit(self, arch: Arch | Unit) -> _core.Unit:
        given = self._given
        if not isinstance(arch, Unit):
            unit, self._guess = self._choose(os.fspath(arch))
        elif not _UNIT_KEYWORDS.isdisjoint(given) and any(map(given.get, _UNIT_KEYWORDS)):
            raise Error("a Unit has its instr, inputs, acc and scale already; use Unit.replace()")
        else:
            knobs = given.get("knobs")
            unit = arch._core.changed(settings_of(knobs)) if knobs else arch._core
        for side, ready in self._ready.items():
            if ready.unit and ready.elements.format != getattr(unit, side):
                raise Error(
                    f"{side} was prepared as {ready.elements.format}, and {unit.label} takes "
                    f"{getattr(unit, side)}; prepare it for that unit"
                )
        return unit

    def _choose(self, arch: str) -> tuple[_core.Unit, str]:
        texts = self._query_texts()
        key = arch, texts, self.operands.kinds, "kernel" in self.schedule.lower() and self.schedule
        if found := _chosen_units.get(key):
            return found
        unit = _core.select_unit(arch, self.query, self.operands, self.schedule)
        _, inputs, _, scale, knobs = texts
        is_named = (
            inputs or scale or dict(knobs).keys() & {"a", "b"} or self.operands.implies_formats
        )
        found = unit, "" if is_named else self._guess_warning(unit)
        _remember(_chosen_units, key, found, arch)
        return found

    def _guess_warning(self, unit: _core.Unit) -> str:
        types = [
            (side, array.format.name, taken.name)
            for side, array, taken in (
                ("a", self.operands.a, unit.a),
                ("b", self.operands.b, unit.b),
            )
            if array.format and not array.from_text
        ]
        if all(own == taken or (own, taken) == ("fp32", "tf32") for _, own, taken in types):
            return ""
        kinds = " and ".join(f"{side} in {own}" for side, own, _ in types)
        return f"no unit takes {kinds}, so this is {unit.label}; give inputs= to choose"

    def release_arrays(self) -> None:
        self.operands.release_arrays()
        self._given.pop("c", None)

    def warn_of_idle_options(self, unit: _core.Unit) -> None:
        if self._idle_notes is None:
            self._idle_notes = _core.idle_notes(self.operands, unit, self.query, self.schedule)
        for note in self._idle_notes:
            warnings.warn(note, IdleOptionWarning, stacklevel=3)

    def fresh(self, reports: list[Report]) -> list[Report]:
        """Without those that prepare() has made before."""
        return (
            [each for each in reports if each.name not in self._ready] if self._ready else reports
        )

    def warn_of(self, reports: list[Report]) -> None:
        messages = [self._guess] if self._guess else []
        for report in self.fresh(reports):
            if not report.changed:
                continue
            given = self._given
            chosen = given.keys() & {"input_rounding", "quantise", "quantise_a_by", "quantise_b_by"}
            if report.is_quantisation:  # which clamps by design
                if self._ready or query_texts(None, given.get("inputs"), None, None)[3]:
                    continue
            elif report.overflowed and chosen and "input_overflow" not in given:
                messages.append(
                    f"{report}; give input_overflow= to choose what an overflow becomes"
                )
            if not chosen:
                messages.append(f"{report}; give input_rounding= to choose how")
        for message in messages:
            warnings.warn(message, ConversionWarning, stacklevel=3)


def product_of(
    a: Operand, b: Operand | Layer, c: ArrayLike | None, arch: Arch | Unit, options: GemmOptions
) -> tuple[Request, _core.Unit, _core.Product]:
    """Making a Request takes longer than a small product, so one for plain arrays is kept."""
    formats = plain_format(a), plain_format(b), c is None or plain_format(c)
    design = arch._core if isinstance(arch, Unit) else os.fspath(arch)
    key = None
    if all(formats) and _PLAIN_VALUES.issuperset(map(type, options.values())):
        key = design, formats, repr(options)  # which tells -0.0 from 0.0
        if known := _known_requests.get(key):
            request, unit = known
            return request, unit, request.operands.product_like(a, b, c, unit, request.schedule)
    request = Request(a, b, c, options)
    unit = request.unit(arch)
    product = _core.Product(request.operands, unit, request.schedule)
    if key:
        request.release_arrays()
        _remember(_known_requests, key, (request, unit), design)
    return request, unit, product
