"""Which unit and options a module's products get."""

import fnmatch
import shlex
import warnings
from collections.abc import Mapping
from typing import Any

import torch

from mmalab._core import Error, Format
from mmalab._units import Arch, Unit
from mmalab.torch._plan import Plan
from mmalab.torch._product import Product, format_name

_OF_EACH_PRODUCT = {"alpha", "beta", "bias", "scale_a", "scale_b", "factor_a", "factor_b"}
_CHOICES_OF_FORMAT = ("inputs", "scale", "quantise", "quantise_a_by", "quantise_b_by")


class Setting:
    """gemm's keywords, arch among them."""

    def __init__(self, keywords: Mapping[str, Any]) -> None:
        if refused := keywords.keys() & _OF_EACH_PRODUCT:
            raise TypeError(f"unexpected keyword {min(refused)!r}; each operation brings its own")
        if "input_seed" in keywords:
            raise TypeError("unexpected keyword 'input_seed'; give seed= to on()")
        self._keywords = keywords
        self._plans: dict[tuple[torch.dtype, torch.dtype, str | None], Plan] = {}
        self._unit = Plan(keywords, torch.float32).unit  # and bad keywords fail before the block

    def plan_for(self, product: Product) -> Plan:
        key = product.a.dtype, product.b.dtype, product.scale
        if key not in self._plans:
            if product.a.itemsize > 1:
                self._plans[key] = Plan(self._keywords, product.a.dtype)
                self._plans[key].warn_of_a_guessed_unit()
            else:
                self._plans[key] = Plan(self._for_quantised(product), torch.float32)
        return self._plans[key]

    def _for_quantised(self, product: Product) -> dict[str, Any]:
        """Operands that are quantised already keep their formats. Keywords that were meant for
        another kind of unit are left out."""
        a, b = format_name(product.a.dtype), format_name(product.b.dtype)
        formats = {"inputs": (a, b), "scale": product.scale}
        arch, unit = self._keywords["arch"], self._unit
        kept = {
            key: value for key, value in self._keywords.items() if key not in _CHOICES_OF_FORMAT
        }
        is_same_kind = (unit.a.bits, unit.a.is_integer) == (
            Format(a).bits,
            Format(a).is_integer,
        ) and unit.knobs.get("scale", "none") == (product.scale or "none")
        if not isinstance(arch, Unit):
            chose_none = all(self._keywords.get(key) is None for key in _CHOICES_OF_FORMAT)
            return (kept if is_same_kind or chose_none else {"arch": arch}) | formats
        if is_same_kind:
            return kept | {"arch": arch.replace(a=a, b=b)}
        _, design, *_ = shlex.split(arch.arguments())
        return {"arch": design} | formats


class Rules:
    def __init__(
        self,
        arch: Arch | Unit,
        options: Mapping[str, Any],
        rules: Mapping[str, Mapping[str, Any] | None],
    ) -> None:
        keywords = {"arch": arch, **options}
        self._default = Setting(keywords)
        self._rules: dict[str, Setting | None] = {}
        for pattern, rule in rules.items():
            if rule is not None and not isinstance(rule, Mapping):
                raise TypeError(f"the rule {pattern!r} must be a dict of keywords, or None")
            try:
                self._rules[pattern] = (
                    None
                    if rule is None
                    else Setting(rule if "arch" in rule else {**keywords, **rule})
                )
            except (Error, TypeError) as error:
                raise type(error)(f"the rule {pattern!r}: {error}") from None
        self._pattern_of: dict[str, str | None] = {}

    def setting_of(self, module: str) -> Setting | None:
        """None where the products stay the CPU's."""
        if module not in self._pattern_of:
            matching = (
                pattern
                for pattern in self._rules
                if fnmatch.fnmatchcase(module, pattern)
                or fnmatch.fnmatchcase(module, f"{pattern}.*")
            )
            self._pattern_of[module] = next(matching, None)
        pattern = self._pattern_of[module]
        return self._default if pattern is None else self._rules[pattern]

    def warn_of_unused(self) -> None:
        unused = [pattern for pattern in self._rules if pattern not in self._pattern_of.values()]
        if unused and self._pattern_of:
            names = ", ".join(map(repr, list(self._pattern_of)[:3]))
            message = f"no product fell under the rules {unused}; modules had names such as {names}"
            warnings.warn(message, stacklevel=4)
