"""The keys of a sweep. Each takes one value or a list, and the sweep is their cross product."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from mmalab import Error

from .applications import APPLICATIONS
from .fields import Scalar, Table, as_choice, as_integer, as_text, at_place, unknown

Axes: TypeAlias = dict[str, Scalar]

MOST_K = 1 << 24
TOP_LEVEL_SETTINGS = (
    "title",
    "question",
    "seed",
    "skip_missing_units",
    "properties",
    "property_cases",
    "bounds",
    "cost",
)
# These say how much is sampled, and not what is measured.
SAMPLING = ("trials", "rows", "columns")
UNIT = ("arch", "instr", "inputs", "acc", "scale")
DEFAULTS: Axes = {
    "workload": "normal",
    "k": 256,
    "exponent": 0,
    "trials": 8,
    "rows": 16,
    "columns": 16,
}

_RANGE_KEYS = {"from", "step", "times"}  # without "to", which blocks have too

_READERS: dict[str, Callable[[object], Scalar]] = {
    "label": as_text,
    "mark": as_text,
    "application": partial(as_choice, choices=APPLICATIONS),
    **dict.fromkeys(UNIT, as_text),
    "schedule": as_text,
    "workload": as_text,
    "k": partial(as_integer, low=1, high=MOST_K),
    "exponent": partial(as_integer, low=-1000, high=1000),
    "trials": partial(as_integer, low=1, high=256),
    "rows": partial(as_integer, low=1, high=4096),
    "columns": partial(as_integer, low=1, high=4096),
}
OPTIONS = {name: option for each in APPLICATIONS.values() for name, option in each.options.items()}


def _as_setting(value: object) -> Scalar:
    if (
        not isinstance(value, str | int | float)
        or value in (float("inf"), float("-inf"))
        or value != value
    ):
        raise Error(f"expected a finite number, text, true or false, not {value!r}")
    return (
        int(value)
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53
        else value
    )


def _reader(name: str) -> Callable[[object], Scalar]:
    if name.startswith(("set.", "schedule.")):
        return _as_setting
    if name in OPTIONS:
        return OPTIONS[name].read
    if name in TOP_LEVEL_SETTINGS:  # TOML gives a key to the table above it
        raise Error(f"{name} belongs above the first table")
    if name not in _READERS:
        problem = unknown("key", name, [*_READERS, *OPTIONS])
        raise Error(f"{problem} (a knob is set.{name}, and a schedule's setting schedule.{name})")
    return _READERS[name]


def _listed(value: Any) -> list[Any]:
    """A list, one value, or a range: { from = 0, to = 8, step = 2 }, or with times = 2."""
    if isinstance(value, dict):
        span = Table(value, "range", ["from", "to", "step", "times"])
        if "step" in span and "times" in span:
            span.fail("give step or times, not both")
        first = span.integer("from", 1 if "times" in span else -MOST_K, MOST_K)
        last = span.integer("to", first, MOST_K)
        if "times" in span:
            times = span.integer("times", 2, MOST_K)
            return [
                first * times**n for n in range(MOST_K.bit_length()) if first * times**n <= last
            ]
        steps = range(first, last + 1, span.integer("step", 1, MOST_K, 1))
        if len(steps) > 10_000:
            span.fail("it has more than 10,000 values")
        return list(steps)
    if value == []:
        raise Error("the list is empty")
    return value if isinstance(value, list) else [value]


def flattened(table: Table) -> dict[str, Any]:
    """TOML reads set.n_fma as a table within a table, and set.BLOCK.PARAMETER as one more."""
    flat = {}
    for key, value in table.content.items():
        if key in ("set", "schedule") and isinstance(value, dict):
            for name, each in value.items():
                axis = f"{key}.{name.replace('-', '_')}"
                if key == "set" and isinstance(each, dict) and not each.keys() & _RANGE_KEYS:
                    flat.update({f"{axis}.{parameter}": one for parameter, one in each.items()})
                else:
                    flat[axis] = each
        else:
            flat[key] = value
    return flat


def read_axes(table: Table) -> dict[str, list[Scalar]]:
    axes = {}
    for name, value in flattened(table).items():
        with at_place(table.place):
            read = _reader(name)
        with at_place(table.place_of(name)):
            axes[name] = list(dict.fromkeys(map(read, _listed(value))))
    return axes


def in_order(names: list[str]) -> list[str]:
    """From the unit to the sample, as the columns of a table."""
    order = ["label", "mark", "application", *UNIT, "set", "schedule", *OPTIONS, *DEFAULTS]
    return sorted(dict.fromkeys(names), key=lambda name: order.index(name.split(".")[0]))
