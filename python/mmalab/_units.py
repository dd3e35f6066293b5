"""Matrix units: built-in ones, users' own, and either with changed knobs."""

import os
import shlex
from collections.abc import Mapping
from typing import TypeAlias

from mmalab import _core
from mmalab._core import Error, Format
from mmalab._formats import FormatLike, elements_and_scale, name_of

Arch: TypeAlias = str | os.PathLike[str]
Inputs: TypeAlias = FormatLike | tuple[FormatLike, FormatLike]
KnobValue: TypeAlias = FormatLike | int | bool | None


def setting_text(value: object) -> str:
    """A knob's or a schedule's value as the command line spells it."""
    return str(value).lower() if value is None or isinstance(value, bool) else name_of(value)


def settings_of(knobs: Mapping[str, object]) -> list[tuple[str, str]]:
    return [(name, setting_text(value)) for name, value in knobs.items()]


def query_texts(
    instr: str | None, inputs: Inputs | None, acc: FormatLike | None, scale: str | None
) -> tuple[str, str, str, str]:
    """The same four as the command line spells them. A name such as nvfp4 brings its scale."""
    names = []
    if inputs is not None:
        is_pair = isinstance(inputs, tuple | list)
        for each in inputs if is_pair else name_of(inputs).split(","):  # type: ignore[union-attr]
            elements, own_scale = elements_and_scale(each)
            if own_scale and scale and not scale.lower().startswith(own_scale):
                raise Error(f"{each} has the scale {own_scale}, and not {scale}")
            scale = scale or own_scale
            names.append(name_of(elements))
    return instr or "", ",".join(names), "" if acc is None else name_of(acc), scale or ""


def unit_query(
    instr: str | None,
    inputs: Inputs | None,
    acc: FormatLike | None,
    scale: str | None,
    knobs: Mapping[str, KnobValue],
) -> _core.UnitQuery:
    return _core.UnitQuery(*query_texts(instr, inputs, acc, scale), settings_of(knobs))


class Unit:
    """One matrix unit, from unit() or units(). Two are equal if their knobs are."""

    def __init__(self, core: _core.Unit) -> None:
        self._core = core
        self.arch: str = core.arch
        self.instr: str = core.instr
        self.label: str = core.label
        self.a: Format = core.a
        self.b: Format = core.b
        self.acc: Format = core.acc
        self.evidence: str = core.evidence
        self.unconfirmed: list[str] = core.unconfirmed

    @property
    def knobs(self) -> dict[str, str]:
        """Every knob that applies, as replace() takes it."""
        return dict(self._core.knobs)

    def replace(self, **knobs: KnobValue) -> "Unit":
        """A unit with these knobs changed, such as extra_bits=3 or a="binary8p4se"."""
        return Unit(self._core.changed(settings_of(knobs)))

    def arguments(self) -> str:
        """The options that select this unit on the command line."""
        return self._core.arguments()

    def toml(self, name: str = "custom") -> str:
        """A design file with this one unit."""
        return self._core.toml(name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Unit) and self._core.same_as(other._core)

    def __hash__(self) -> int:
        return hash(tuple(self._core.knobs))

    def __repr__(self) -> str:
        return f"<mmalab.Unit {self.arguments()}>"

    def __reduce__(self) -> tuple[object, ...]:
        return _restored, (self.arguments(),)


def _restored(arguments: str) -> Unit:
    words = shlex.split(arguments)
    pairs = list(zip(words[::2], words[1::2], strict=True))
    given = dict(pairs)
    knobs = dict(value.split("=", 1) for option, value in pairs if option == "--set")
    query = unit_query(
        given["--instr"], given["--in"], given["--acc"], given.get("--scale", "none"), {}
    )
    return Unit(_core.select_unit(given["--arch"], query, None)).replace(**knobs)


def unit(
    arch: Arch,
    inputs: Inputs | None = None,
    acc: FormatLike | None = None,
    *,
    instr: str | None = None,
    scale: str | None = None,
    **knobs: KnobValue,
) -> Unit:
    """A unit of a GPU or of a design file, such as unit("h100", "bf16", extra_bits=3).

    What is left out is the design's first choice. To put another accumulator or scale on the
    datapath, use Unit.replace().
    """
    query = unit_query(instr, inputs, acc, scale, knobs)
    return Unit(_core.select_unit(os.fspath(arch), query, None))


def gpus() -> list[str]:
    """The names of the built-in GPUs."""
    return _core.gpus()


def units(arch: Arch | None = None) -> list[Unit]:
    """Every unit of one design, or of every built-in GPU."""
    designs = gpus() if arch is None else [os.fspath(arch)]
    return [Unit(core) for design in designs for core in _core.units(design)]
