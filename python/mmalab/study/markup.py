"""Builds HTML in which text is escaped unless it is known to be markup."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

MOST_ROWS = 2000
_VOID = ("img", "meta")


class Markup(str):
    pass


def joined(parts: Iterable[str]) -> Markup:
    return Markup(
        "".join(part if isinstance(part, Markup) else html.escape(part) for part in parts)
    )


def tag(name: str, /, *children: str, **attributes: str) -> Markup:
    """class_= is class=, and http_equiv= is http-equiv=."""
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(value)}"'
        for key, value in attributes.items()
        if value
    )
    return Markup(f"<{name}{listed}>" + ("" if name in _VOID else f"{joined(children)}</{name}>"))


@dataclass(frozen=True)
class Column:
    title: str
    kind: str = "word"  # or number, or text, which wraps
    meaning: str = ""


def table(columns: Sequence[Column], rows: Sequence[Sequence[str]]) -> Markup:
    head = tag("tr", *(tag("th", c.title, class_=c.kind, title=c.meaning) for c in columns))
    body = (
        tag(
            "tr",
            *(tag("td", cell, class_=c.kind) for c, cell in zip(columns, row, strict=True)),
            "\n",
        )
        for row in rows[:MOST_ROWS]
    )
    whole = tag("div", tag("table", tag("thead", head), tag("tbody", *body)), class_="scroll")
    if len(rows) <= MOST_ROWS:
        return whole
    cut = f"These are the first {MOST_ROWS:,} of {len(rows):,} rows; the CSV file has them all."
    return joined([whole, tag("p", cut, class_="note")])


def folded(summary: str, *children: str, id: str = "") -> Markup:
    return tag("details", tag("summary", summary), *children, id=id)
