"""The units of a study, and batches of separate dot products on them."""

import functools
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

import mmalab

from .catalog import Catalog, todays_catalog
from .grid import Grid, reals
from .sampling import Reals


@dataclass(frozen=True)
class Selection:
    """What picks a unit, as on the command line. Unlike a unit, it can travel to a worker."""

    arch: str
    instr: str = ""
    inputs: str = ""
    acc: str = ""
    scale: str = ""
    knobs: tuple[tuple[str, str], ...] = ()
    catalog: Catalog = field(default_factory=todays_catalog)

    def unchanged(self) -> mmalab.Unit:
        return self.catalog.unit(self.arch, self.instr, self.inputs, self.acc, self.scale)

    def unit(self) -> mmalab.Unit:
        return self.unchanged().replace(**dict(self.knobs))


@dataclass(frozen=True)
class Dots:
    """The values of c[i] + a[i] . b[i]."""

    a: Reals
    b: Reals
    c: Reals

    def __len__(self) -> int:
        return len(self.c)

    def only(self, index: int) -> "Dots":
        return Dots(*(x[index : index + 1].copy() for x in (self.a, self.b, self.c)))


def number_text(value: float) -> str:
    """Short decimals stay decimal; anything else is an exact hex float."""
    if not np.isfinite(value):
        return str(value)
    if value == 0 or ((value * 256).is_integer() and abs(value) < 2**16):
        return f"{value:.15g}"
    digits, exponent = value.hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{int(exponent)}"


class Design:
    def __init__(self, unit: mmalab.Unit, threads: int = 1) -> None:
        self.unit = unit
        self.threads = threads
        self.knobs = unit.knobs
        if graph := self.knobs.get("graph"):  # each BLOCK.PARAMETER counts as a knob
            self.knobs.update(entry.partition("=")[::2] for entry in graph.split("; "))
        self.lanes = int(self.knobs["n_fma"])  # the products of one block
        if self.knobs["k"] != "any":  # a short instruction leaves the others idle
            self.lanes = min(self.lanes, int(self.knobs["k"]))
        self.a, self.b, self.acc = Grid(unit.a), Grid(unit.b), Grid(unit.acc)
        c = self.knobs.get("c", "acc")
        self.c = self.acc if c == "acc" else self.grid(c)
        self.scale = self.knobs.get("scale", "none")

    def grid(self, name: str) -> Grid:
        """A format of the user's own is known only through the unit that uses it."""
        own = {grid.format.name: grid for grid in (self.a, self.b, self.acc)}
        return own.get(name) or Grid(mmalab.Format(name))

    def scale_count(self, k: int) -> int:
        return 0 if self.scale == "none" else -(-k // int(self.scale.split("/")[1]))

    def unit_scales(self, batch: int, k: int) -> mmalab.GemmOptions:
        """Block scales of 1, for a unit that needs some."""
        if not (count := self.scale_count(k)):
            return {}
        return {
            "scale_a": None if self.scale.endswith("/b") else np.ones((batch, 1, count)),
            "scale_b": None if self.scale.endswith("/a") else np.ones((batch, count, 1)),
        }

    @property
    def is_stochastic(self) -> bool:
        return any(k.endswith("rounding") and v.startswith("sr") for k, v in self.knobs.items())

    def for_trial(self, number: int) -> "Design":
        """Trials that shared a stochastic unit's random numbers would share its luck as a bias."""
        if not self.is_stochastic:
            return self
        seed = (int(self.knobs["seed"], 0) + number) % 2**64
        return Design(self.unit.replace(seed=seed), self.threads)

    @functools.cached_property
    def without_flushing(self) -> mmalab.Unit | None:
        on = [name for name, value in self.knobs.items() if "flush" in name and value == "true"]
        return self.unit.replace(**dict.fromkeys(on, False)) if on else None

    def evaluate(self, dots: Dots, schedule: str = "") -> Reals:
        options = self.unit_scales(*dots.a.shape)
        options.update({"input_rounding": "exact", "schedule": schedule})
        operands = dots.a[:, None, :], dots.b[:, :, None], dots.c[:, None, None]
        return reals(
            mmalab.gemm(*operands, arch=self.unit, threads=self.threads, **options)
        ).ravel()

    def witness(self, dot: Dots) -> dict[str, str]:
        """One dot product and its result, for people and as the lines of a .vec file."""

        def hex_of(grid: Grid, values: ArrayLike) -> str:
            digits = -(-grid.format.bits // 4)
            return " ".join(f"{code:0{digits}x}" for code in grid.codes(values).ravel().tolist())

        d = self.evaluate(dot)
        fields = [hex_of(self.a, dot.a), hex_of(self.b, dot.b), hex_of(self.c, dot.c)]
        # Values have lost a NaN's payload.
        fields.append("nan" if np.isnan(d[0]) else hex_of(self.acc, d))
        formats = f"a={self.unit.a} b={self.unit.b} acc={self.unit.acc}"
        if self.c is not self.acc:
            formats += f" c={self.c.format}"
        if count := self.scale_count(dot.a.size):
            formats += f" scale={self.scale}"
            one = mmalab.encode([1.0], self.scale.split("/")[0])[0]
            ones = " ".join([f"{one:02x}"] * count)
            fields += ["" if self.scale.endswith(other) else ones for other in ("/b", "/a")]
        values = {"a": dot.a, "b": dot.b, "c": dot.c, "d": d}
        return {
            **{name: ",".join(map(number_text, x.ravel().tolist())) for name, x in values.items()},
            "formats": formats,
            "row": " | ".join(fields),
        }
