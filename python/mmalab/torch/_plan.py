"""Runs products through mmalab.gemm, for one choice of unit and options."""

import pickle
import random
import re
import shlex
import warnings
from collections.abc import Mapping
from typing import Any, Literal

import torch
from torch import Tensor

import mmalab
from mmalab._request import Request
from mmalab.torch import _weights
from mmalab.torch._product import Product

_STOCHASTIC = re.compile(r"\bsr[abc]\b", re.IGNORECASE)


def _label_of(unit: mmalab.Unit) -> str:
    words = shlex.split(unit.arguments())
    changes = [
        value for flag, value in zip(words[::2], words[1::2], strict=True) if flag == "--set"
    ]
    return " ".join([unit.label, *changes])


def _without_repeats(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """matmul expands a matrix over the other operand's batch, which gemm can do itself."""
    if b.ndim == 3 and b.stride(0) == 0:
        return a, b[0]
    return (a[0] if a.ndim == 3 and a.stride(0) == 0 else a), b


class Plan:
    def __init__(self, keywords: Mapping[str, Any], dtype: torch.dtype) -> None:
        options: Any = {key: value for key, value in keywords.items() if value is not None}
        del options["arch"]
        scheduled = re.findall(r"(\w+)\s*=", options.get("schedule", "").lower().replace("-", "_"))
        if "c_order" not in scheduled:
            options.setdefault("c_order", "last")
        operand = torch.ones(1, 1, dtype=dtype, device="cpu")
        self._request = Request(operand, operand, None, options)
        self.unit = mmalab.Unit(self._request.unit(keywords["arch"]))
        self.label = _label_of(self.unit)
        self.flushes_subnormals = self.unit.knobs.get("flush_inputs") == "true"
        self._key = self.unit.toml(), pickle.dumps(options)
        self._keywords = {"arch": keywords["arch"], **options}
        self._has_own_out = "out" in scheduled or "out" in options
        self._has_own_walk = any(map(options.get, ("kernel", "schedule", "promote", "steps")))
        self._has_random_inputs = bool(_STOCHASTIC.search(options.get("input_rounding", "")))
        self._has_random_sums = any(map(_STOCHASTIC.search, self.unit.knobs.values()))

    def warn_of_a_guessed_unit(self) -> None:
        self._request.warn_of([])

    def run(self, product: Product, seeds: random.Random) -> tuple[Tensor, list[mmalab.Report]]:
        """The result, and what converting each operand did to it."""
        if product.expects_promotion and not self._has_own_walk:
            warnings.warn(
                "use_fast_accum=False does not choose a schedule; give on() a kernel, such as "
                "'cublas-fp8' or 'torch-rowwise'",
                stacklevel=1,
            )
        keywords = {**self._keywords, **product.keywords, "threads": torch.get_num_threads()}
        if self._has_random_inputs:
            keywords["input_seed"] = seeds.getrandbits(64)
        if self._has_random_sums:
            keywords["knobs"] = {**keywords.get("knobs", {}), "seed": seeds.getrandbits(64)}
        reports: list[mmalab.Report] = []
        a: Any
        b: Any
        a, b = _without_repeats(product.a, product.b)
        if not (self._has_random_inputs or self._has_random_sums or product.a.itemsize == 1):
            a = self._operand("a", a, None, reports)
            b = self._operand("b", b, product.origin, reports)
        if self._has_own_out or not product.dtype.is_floating_point:
            values = mmalab.gemm(a, b, product.c, reports=reports, **keywords)
            return torch.from_numpy(values).to(product.dtype, copy=True), reports
        keywords["out"] = str(product.dtype)
        codes = mmalab.gemm(a, b, product.c, codes=True, reports=reports, **keywords)
        # A copy, since a tensor over NumPy's memory cannot be resized.
        bits = torch.from_numpy(codes.view(f"i{codes.itemsize}"))
        return bits.view(product.dtype).clone(), reports

    def _operand(
        self, side: Literal["a", "b"], matrix: Tensor, origin: Any, reports: list[mmalab.Report]
    ) -> Tensor | mmalab.Prepared:
        source, arrangement = origin or (matrix, None)
        weight = _weights.prepared(
            source,
            (self._key, side, arrangement),
            lambda: mmalab.prepare(matrix, operand=side, reports=[], **self._keywords),
        )
        if weight is None:
            return matrix
        reports += weight.reports
        return weight
