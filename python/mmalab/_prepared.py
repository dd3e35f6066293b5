"""An operand that is ready for many products."""

import dataclasses
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mmalab import _core
from mmalab._arrays import Encoded
from mmalab._blocks import Index, sliced_scales
from mmalab._core import Report
from mmalab._units import Unit


@dataclass(frozen=True, eq=False, repr=False)
class Prepared:
    """What prepare() returns. Its scales and factors are laid out as its elements are.

    A slice shares its memory but is packed anew, so keep one that is used often.
    """

    elements: Encoded
    scales: Encoded | None = None  # the unit's block scales
    factors: Encoded | None = None  # the kernel's, in fp32
    unit: Unit | None = None
    reports: list[Report] = field(default_factory=list)
    # How many elements share a scale, and how many a factor.
    _blocks: tuple[int, int] = (1, 1)
    # The keywords that prepare() has applied, which a product may repeat.
    _applied: dict[str, Any] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.elements.shape

    @cached_property
    def T(self) -> "Prepared":
        scales, factors = (None if part is None else part.T for part in (self.scales, self.factors))
        return dataclasses.replace(self, elements=self.elements.T, scales=scales, factors=factors)

    def __getitem__(self, index: Index) -> "Prepared":
        elements = self.elements[index]
        scales, factors = (
            None if part is None else sliced_scales(part, self.shape, block, index)
            for part, block in zip((self.scales, self.factors), self._blocks, strict=True)
        )
        return dataclasses.replace(self, elements=elements, scales=scales, factors=factors)

    def __repr__(self) -> str:
        unit = f" for {self.unit.label}" if self.unit else ""
        return f"<mmalab.Prepared {' x '.join(map(str, self.shape))} {self.elements.format}{unit}>"

    def __reduce__(self) -> tuple[object, ...]:
        return Prepared, tuple(getattr(self, each.name) for each in dataclasses.fields(self))

    @cached_property
    def _keep(self) -> _core.Keep:
        """Holds what products derive from the elements."""
        return _core.Keep()
