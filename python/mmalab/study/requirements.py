"""What a study asks of a design, and what it wants least of."""

import re
from dataclasses import dataclass

from .fields import Table, as_number, at_place
from .properties import PROPERTIES


@dataclass(frozen=True)
class Objective:
    key: str  # of a cost point's result
    title: str
    needs_liberty: bool


OBJECTIVES = {
    "transistors": Objective("transistors_per_product", "transistors for each product", False),
    "depth": Objective("depth", "logic depth of one block (gates)", False),
    "area": Objective("area_per_product", "area for each product", True),
    "delay": Objective("delay_ns", "delay of one block (ns)", True),
}


@dataclass(frozen=True)
class Requirement:
    relative: float | None
    absolute: float | None  # None allows what the result's own underflow could cost
    operands: str
    properties: tuple[str, ...]
    objective: str  # empty in a study without cost

    @property
    def metric(self) -> str:
        return "bound" if self.operands == "all" else "normal_bound"


def _limit(table: Table, key: str) -> float | None:
    value = table.content.get(key)
    if isinstance(value, str) and (power := re.fullmatch(r"2\^(-?[0-9]{1,3})", value.strip())):
        return 2.0 ** int(power[1])
    with at_place(table.place_of(f'{key}, such as 1e-4 or "2^-12"')):
        return None if value is None else as_number(value, 0, 1e308)


def read_requirement(table: Table, has_cost: bool, has_liberty: bool) -> Requirement:
    table.allow(["relative", "absolute", "operands", "properties", "objective"])
    objective = "area" if has_liberty else "transistors" if has_cost else ""
    if "objective" in table:
        objective = table.choice("objective", OBJECTIVES)
        if OBJECTIVES[objective].needs_liberty and not has_liberty:
            table.fail(
                f'the objective {objective} needs a [cost] with liberty = "osu018", or a file'
            )
        if not has_cost:
            table.fail(f"the objective {objective} needs cost = true, or a [cost]")
    requirement = Requirement(
        _limit(table, "relative"),
        _limit(table, "absolute"),
        table.choice("operands", ["all", "normal"], "all"),
        table.choices("properties", PROPERTIES),
        objective,
    )
    if requirement.relative is None and table.content.keys() & {"absolute", "operands"}:
        table.fail("absolute and operands belong to a bound, which needs relative")
    if requirement.relative is None and not requirement.properties:
        table.fail("it needs relative, or properties")
    return requirement
