from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

version: str

class Error(ValueError): ...

class ProgressLine:
    def __init__(self, pause_ms: int, /) -> None: ...
    def update(self, text: str, /) -> None: ...
    def clear(self) -> None: ...

class Format:
    def __init__(self, name: str, /) -> None: ...
    name: str
    bits: int
    is_signed: bool
    is_integer: bool
    exp_bits: int
    frac_bits: int
    precision: int
    bias: int
    min_exponent: int
    max_exponent: int
    largest: float
    has_infinity: bool
    has_nan: bool

class Report:
    name: str
    is_quantisation: bool
    values: int
    rounded: int
    flushed: int
    overflowed: int
    subnormal: int
    changed: int

class Keep: ...

class Array:
    def __init__(
        self,
        codes: NDArray[Any],
        format: Format | None,
        name: str,
        from_text: bool,
        keep: Keep | None = None,
    ) -> None: ...
    format: Format | None
    from_text: bool
    notes: list[str]
    def require_whole(self) -> None: ...
    def sha256(self) -> str: ...
    def codes(self) -> NDArray[Any]: ...
    def values(self) -> NDArray[Any]: ...
    def unpacked(self, format: Format | None) -> Array: ...

class CastRule:
    def __init__(
        self, rounding: str, overflow: str, flush: bool, seed: int, random_bits: int, /
    ) -> None: ...

class Quantised:
    elements: Array
    scales: Array
    factor: Array | None
    divisor: Array | None
    report: Report

class UnitQuery:
    sparse: bool
    def __init__(
        self, instr: str, inputs: str, acc: str, scale: str, knobs: Sequence[tuple[str, str]], /
    ) -> None: ...

class Unit:
    arch: str
    instr: str
    label: str
    evidence: str
    unconfirmed: list[str]
    a: Format
    b: Format
    acc: Format
    scale: str
    knobs: list[tuple[str, str]]
    def changed(self, knobs: list[tuple[str, str]], /) -> Unit: ...
    def arguments(self) -> str: ...
    def toml(self, name: str, /) -> str: ...
    def same_as(self, other: Unit, /) -> bool: ...

class Scaling:
    def __init__(self, by: Array | None, swizzled: bool, reciprocal: bool) -> None: ...

class Layer:
    layout: str
    weight: Array
    scales: Array | None
    factor: Array | None
    input_factor: Array | None
    factors_divide: bool

class Operands:
    a: Array
    b: Array
    kinds: str
    implies_formats: bool
    is_sparse: bool
    def __init__(
        self,
        a: Array,
        b: Array | Layer,
        others: list[Array | None],
        rule: CastRule,
        scalings: tuple[Scaling, Scaling],
        recipes: str,
        /,
    ) -> None: ...
    def release_arrays(self) -> None: ...
    def product_like(
        self, a: object, b: object, c: object, unit: Unit, schedule: str
    ) -> Product: ...
    def as_dots(self) -> Operands: ...

class Product:
    def __init__(self, operands: Operands, unit: Unit, schedule: str, /) -> None: ...
    reports: list[Report]
    def run(self, threads: int, progress: Callable[[float], object] | None) -> Array: ...

class EmulationMethod:
    @staticmethod
    def multiword(words: int, sum: str, format: Format | None) -> EmulationMethod: ...
    @staticmethod
    def ozaki(moduli: int, scaling: str, /) -> EmulationMethod: ...
    def unit(self, arch: str, query: UnitQuery, /) -> Unit: ...
    def run(
        self,
        operands: Operands,
        unit: Unit,
        schedule: str,
        threads: int,
        progress: Callable[[float], object] | None,
    ) -> tuple[Array, int]: ...

class Catalog:
    def __init__(self, files: list[tuple[str, str]], /) -> None: ...
    def select_unit(self, arch: str, query: UnitQuery, /) -> Unit: ...
    def units(self, arch: str, /) -> list[Unit]: ...

class CheckOptions:
    def __init__(
        self,
        sample: int | None,
        seed: int,
        show: int,
        threads: int,
        progress: Callable[[float], object] | None,
    ) -> None: ...

def check_unit(
    operands: Operands, claim: Array | str, unit: Unit, schedule: str, options: CheckOptions, /
) -> dict[str, Any]: ...
def search_designs(
    operands: Operands,
    claim: Array | str,
    archs: list[str],
    query: UnitQuery,
    schedule: str,
    options: CheckOptions,
    tries: int | None,
    emulation: EmulationMethod | None,
    is_search: bool,
) -> dict[str, Any]: ...
def fresh_seed() -> int: ...
def parse_printout(text: str, /) -> Array: ...
def explain(
    product: Product, unit: Unit, index: list[int], chain: int, block: int | None, all_blocks: bool
) -> str: ...
def builtin_files() -> list[tuple[str, str]]: ...
def earlier_catalogs() -> list[tuple[str, str]]: ...
def gpus() -> list[str]: ...
def units(arch: str, /) -> list[Unit]: ...
def select_unit(
    arch: str, query: UnitQuery, operands: Operands | None, schedule: str = ""
) -> Unit: ...
def read_matrix_file(path: str, /) -> Array: ...
def convert(source: Array, format: Format, rule: CastRule, /) -> tuple[Array, Report]: ...
def quantise(
    source: Array,
    element: Format,
    scale: str,
    rule: CastRule,
    recipe: str,
    scales: Array | None,
    factor: Array | None,
) -> tuple[Quantised, int]: ...
def prepare_side(
    operands: Operands, is_b: bool, unit: Unit, schedule: str, /
) -> tuple[Array, Array | None, Array | None, tuple[int, int], list[Report]]: ...
def idle_notes(operands: Operands, unit: Unit, query: UnitQuery, schedule: str, /) -> list[str]: ...
def from_dlpack(tensor: object, /) -> tuple[NDArray[Any], int, int]: ...
def is_design_path(arch: str, /) -> bool: ...
def recipes() -> list[str]: ...
def read_layer(path: str, /) -> Layer | None: ...
def write_matrix_file(path: str, array: Array, /) -> None: ...
def error_bound(
    unit: Unit, depth: int, schedule: str, is_normal: bool, has_c: bool, with_witness: bool
) -> tuple[float, float, int | None, float | None]: ...
