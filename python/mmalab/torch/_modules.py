"""Which module a product belongs to, in the forward pass and in the backward pass."""

import bisect
import threading
import weakref
from contextlib import ExitStack
from typing import Any, NamedTuple

import torch
from torch.nn import Module
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook

_LONGEST_HISTORY = 1 << 20


class Place(NamedTuple):
    module: str  # empty outside any module
    backward: bool

    def describe(self, operation: str) -> str:
        where = f" in {self.module}" if self.module else ""
        return f"{operation}{where}{' (backward)' if self.backward else ''}"


class _History(threading.local):
    """Autograd numbers a thread's nodes as it makes them. This is the module that ran from each
    number on. It outlives a block, since the backward pass may have a block of its own."""

    def __init__(self) -> None:
        self.starts = [0]
        self.modules = [""]

    def note(self, module: str) -> None:
        start = torch.autograd._get_sequence_nr()  # type: ignore[attr-defined]
        if start == self.starts[-1]:
            self.modules[-1] = module
            return
        if len(self.starts) == _LONGEST_HISTORY:
            del self.starts[1 : _LONGEST_HISTORY // 2], self.modules[1 : _LONGEST_HISTORY // 2]
        self.starts.append(start)
        self.modules.append(module)

    def maker_of(self, node: int) -> str:
        return self.modules[bisect.bisect_right(self.starts, node) - 1]


_history = _History()


def _running_node() -> int | None:
    node = torch._C._current_autograd_node()
    return None if node is None else int(node._sequence_nr())


class _Call(NamedTuple):
    module: Module | None
    name: str
    node: int | None  # checkpointing calls modules from within a backward pass


class ModuleTracker:
    def __init__(self, model: Module | None) -> None:
        self._names: weakref.WeakKeyDictionary[Module, str] = weakref.WeakKeyDictionary()
        self._calls = [_Call(None, "", None)]
        self._thread = threading.get_ident()
        self._hooks = ExitStack()
        if model is not None:
            self._name_all(model)

    def __enter__(self) -> None:
        self._hooks.enter_context(register_module_forward_pre_hook(self._enter))
        self._hooks.enter_context(register_module_forward_hook(self._leave, always_call=True))

    def __exit__(self, *exception: object) -> None:
        self._hooks.close()
        _history.note("")

    def place(self) -> Place:
        node = _running_node()
        if node is None or node == self._calls[-1].node:
            return Place(self._calls[-1].name, False)
        return Place(_history.maker_of(node), True)

    def _name_all(self, root: Module) -> None:
        for name, module in root.named_modules():
            self._names.setdefault(module, name or type(root).__name__)

    def _enter(self, module: Module, inputs: Any) -> None:
        if threading.get_ident() == self._thread:
            if module not in self._names:
                self._name_all(module)
            self._calls.append(_Call(module, self._names[module], _running_node()))
            _history.note(self._calls[-1].name)

    def _leave(self, module: Module, inputs: Any, output: Any) -> None:
        if threading.get_ident() == self._thread and self._calls[-1].module is module:
            self._calls.pop()
            _history.note(self._calls[-1].name)
