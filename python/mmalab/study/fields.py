"""Reads the tables of a study file, with errors that name the place."""

import difflib
import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TypeAlias

from mmalab import Error

Scalar: TypeAlias = str | int | float | bool


@contextmanager
def at_place(place: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise Error(f"{place}: {error}") from None


def unknown(what: str, name: object, known: Collection[str]) -> Error:
    close = difflib.get_close_matches(str(name), known, 1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
    return Error(f"unknown {what} {name!r}; {hint}")


def scalar_text(value: Scalar) -> str:
    """As TOML and the command line spell it."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)


def as_text(value: object) -> str:
    if not isinstance(value, str):
        raise Error(f"expected text in quotes, not {value!r}")
    return value


def as_choice(value: object, choices: Collection[str]) -> str:
    if as_text(value) not in choices:
        raise unknown("value", value, choices)
    return as_text(value)


def as_integer(value: object, low: int, high: int) -> int:
    if isinstance(value, float) and value.is_integer():  # such as k = 1e6
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
        raise Error(f"expected a whole number from {low:,} to {high:,}, not {value!r}")
    return value


def as_number(value: object, low: float = -math.inf, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise Error(f"expected a number, not {value!r}")
    if not low <= value <= high or (isinstance(value, int) and value.bit_length() > 1000):
        raise Error(f"expected a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


class Table:
    """A TOML table that refuses any key outside `known`, so that a typo cannot pass."""

    def __init__(self, content: object, place: str, known: Collection[str] | None = None) -> None:
        self.place = place
        if not isinstance(content, dict):
            self.fail(f"expected a table, not {content!r}")
        self.content: dict[str, Any] = content
        if known is not None:
            self.allow(known)

    def __contains__(self, key: str) -> bool:
        return key in self.content

    def allow(self, known: Collection[str]) -> None:
        for key in self.content:
            if key not in known:
                self.fail(str(unknown("key", key, known)))

    def fail(self, message: str) -> NoReturn:
        raise Error(f"{self.place}: {message}")

    def place_of(self, key: str) -> str:
        return f"{self.place}: {key}"

    def _get(self, key: str, default: object) -> Any:
        if default is None and key not in self.content:
            raise Error("this key is required")
        return self.content.get(key, default)

    def text(self, key: str, default: str | None = None) -> str:
        with at_place(self.place_of(key)):
            return as_text(self._get(key, default))

    def choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        with at_place(self.place_of(key)):
            return as_choice(self._get(key, default), choices)

    def integer(self, key: str, low: int, high: int, default: int | None = None) -> int:
        with at_place(self.place_of(key)):
            return as_integer(self._get(key, default), low, high)

    def number(self, key: str, low: float, high: float, default: float | None = None) -> float:
        with at_place(self.place_of(key)):
            return as_number(self._get(key, default), low, high)

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.content.get(key, default)
        if not isinstance(value, bool):
            self.fail(f"{key}: expected true or false, not {value!r}")
        return value

    def values(self, key: str) -> list[Any]:
        """A lone value counts as a list of one, and a missing key as an empty list."""
        value = self.content.get(key, [])
        return value if isinstance(value, list) else [value]

    def choices(self, key: str, choices: Collection[str]) -> tuple[str, ...]:
        with at_place(self.place_of(key)):
            return tuple(dict.fromkeys(as_choice(value, choices) for value in self.values(key)))

    def table(self, key: str, known: Collection[str] | None = None) -> "Table":
        return Table(self.content.get(key, {}), f"{self.place}: [{key}]", known)

    def listed_tables(self, key: str, known: Collection[str] | None = None) -> list["Table"]:
        """[[key]] any number of times, or [key] once."""
        return [
            Table(content, f"{self.place}: {key} {number}", known)
            for number, content in enumerate(self.values(key), 1)
        ]

    def named_tables(self, key: str) -> dict[str, "Table"]:
        """Each [key.NAME]."""
        return {
            name: Table(content, f"{self.place}: [{key}.{name}]")
            for name, content in self.table(key).content.items()
        }
