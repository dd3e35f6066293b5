"""The `with` block, which sees each of PyTorch's operations and sends the products to a unit."""

import functools
import random
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Unpack

import torch
from torch import Tensor
from torch._C import DispatchKey
from torch._ops import HigherOrderOperator, OpOverload
from torch.utils._mode_utils import no_dispatch
from torch.utils._python_dispatch import TorchDispatchMode

from mmalab._core import Error
from mmalab._options import GemmOptions
from mmalab._units import Arch, Unit
from mmalab.torch import _composites, _weights
from mmalab.torch._modules import ModuleTracker, Place
from mmalab.torch._operations import OPERATIONS, may_hold_a_product
from mmalab.torch._product import Product, Unmodelled, is_nested, require_plain
from mmalab.torch._report import Report
from mmalab.torch._rules import Rules, Setting

_exclude = torch._C._SetExcludeDispatchKeyGuard


def _delivered(operation: OpOverload, result: Any, args: Sequence[Any], out: Tensor | None) -> Any:
    """The result, put where the in-place and out= forms put it."""
    if operation.overloadpacket.__name__.endswith("_"):
        if args[0].shape != result.shape:
            raise Unmodelled
        out = args[0]
    if out is None:
        return result
    if out.dtype != result.dtype:
        raise Unmodelled
    return out.resize_(result.shape).copy_(result)


class _Mode(TorchDispatchMode):
    supports_higher_order_operators = True

    def __init__(
        self, rules: Rules, modules: ModuleTracker, report: Report, strict: bool, errors: bool
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._rules = rules
        self._modules = modules
        self._report = report
        self._strict = strict
        self._errors = errors
        self._seeds = random.Random(report.seed)

    def is_on(self) -> bool:
        """Whether the module that is running has a unit."""
        return self._rules.setting_of(self._modules.place().module) is not None

    def __torch_dispatch__(
        self,
        func: OpOverload,
        types: Sequence[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if isinstance(func, HigherOrderOperator):  # such as flex_attention
            return self._run_product(func, args, kwargs)
        is_composite = _composites.is_composite(func) and not any(map(is_nested, args))
        is_product = may_hold_a_product(func)
        if types and (is_composite or is_product):
            return NotImplemented  # a tensor subclass goes first, and its products come back here
        _weights.note_parameters(args)
        try:
            # A mode runs with lazy conjugates and negations ignored, which spoils pinv and hfft.
            with _exclude(DispatchKey.Conjugate, False), _exclude(DispatchKey.Negative, False):
                if is_composite:
                    with _composites.under_callers_autocast(func), self:
                        return _composites.expand(func, *args, **kwargs)
                if is_product:
                    return self._run_product(func, args, kwargs)
                return func(*args, **kwargs)
        finally:
            _weights.note_writes(func, args, kwargs)

    def _run_product(self, func: OpOverload, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        place = self._modules.place()
        name = func.name().removeprefix("aten::").partition(".")[0]
        setting = self._rules.setting_of(place.module)
        if setting is None:
            self._report.exempt[place.module, name] += 1
            return func(*args, **kwargs)
        try:
            if (operation := OPERATIONS.get(name.removesuffix("_"))) is None:
                raise Unmodelled
            require_plain(*args, *kwargs.values())
            multiply = functools.partial(self._multiply, setting, place, name)
            keywords = {key: value for key, value in kwargs.items() if key != "out"}
            with no_dispatch():  # an enclosing block must not see our own work
                result = operation(multiply, *args, **keywords)
                return _delivered(func, result, args, kwargs.get("out"))
        except Unmodelled:
            pass
        except Error as error:
            raise Error(f"{place.describe(name)}: {error}") from None
        # This comes first so that bad arguments get PyTorch's own message.
        result = func(*args, **kwargs)
        if self._strict:
            raise Error(f"{place.describe(name)} is not modelled")
        self._report.unmodelled[place.module, name] += 1
        return result

    def _multiply(self, setting: Setting, place: Place, name: str, product: Product) -> Tensor:
        if product.a.numel() == 0 or product.b.numel() == 0:
            return product.in_fp64().to(product.dtype)
        plan = setting.plan_for(product)
        d, conversions = plan.run(product, self._seeds)
        row = self._report.row(place, name, plan.label)
        row.count(product.shape, conversions, plan.flushes_subnormals, d)
        if self._errors:
            row.compare(d, product.in_fp64())
        return d


@contextmanager
def on(
    arch: Arch | Unit,
    *,
    rules: Mapping[str, Mapping[str, Any] | None] | None = None,
    model: torch.nn.Module | None = None,
    strict: bool = False,
    errors: bool = False,
    seed: int | None = None,
    **options: Unpack[GemmOptions],
) -> Iterator[Report]:
    """Run this thread's matrix products, forward and backward, on a unit of arch.

    All other operations stay the CPU's. The options are those of mmalab.gemm().

    rules: for each pattern of module names, such as "*.mlp", the options that differ there, or
        None for the CPU's own products. The first that matches a module or a parent of it holds.
    model: gives modules their names. By default, the outermost module that is called does.
    strict: a product that is not modelled is an Error, and not just reported.
    errors: also measure each product's error against fp64.
    seed: of stochastic rounding. By default a fresh one, which the report keeps.
    """
    chosen = Rules(arch, options, rules or {})
    modules = ModuleTracker(model)
    report = Report(secrets.randbits(64) if seed is None else seed)
    _weights.doubt_all()
    with _composites.unfused(), modules, _Mode(chosen, modules, report, strict, errors):
        yield report
    chosen.warn_of_unused()
    report.warn()
