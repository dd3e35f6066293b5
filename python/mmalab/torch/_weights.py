"""Keeps each parameter's prepared forms for as long as it lives and does not change.

PyTorch's version counter misses writes through .data and NumPy, and inference tensors have none. So
a copy of the bytes decides. It is compared at a parameter's first product in each block, and after
any operation that could have written to it, or that the counter tells of: another thread's.
"""

import ctypes
import functools
import threading
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, UntypedStorage
from torch._ops import OpOverload
from torch.utils._pytree import tree_leaves

from mmalab import Prepared
from mmalab.torch._product import is_plain

# Room for a forward and a backward form on each of two units. The oldest form makes way.
_FORMS_PER_BYTE = 4


class _Weight:
    """What is known of one storage, which any number of parameters and views may share."""

    def __init__(self) -> None:
        self.is_checked = False
        self.versions: dict[int, int] = {}  # of each parameter, by its id
        self._lock = threading.Lock()
        self._bytes = bytearray()
        self._forms: dict[Hashable, tuple[Prepared, int]] = {}

    def doubt(self) -> None:
        self.is_checked = False
        self.versions.clear()

    def form(self, view: Tensor, key: Hashable, prepare: Callable[[], Prepared]) -> Prepared:
        key = key, view.dtype, view.storage_offset(), view.shape, view.stride(), view.is_neg()
        with self._lock:
            if not self.is_checked:
                self._check(view.untyped_storage())
            if key not in self._forms:
                room = _FORMS_PER_BYTE * len(self._bytes) - view.nbytes
                while self._forms and sum(size for _, size in self._forms.values()) > room:
                    del self._forms[next(iter(self._forms))]
                self._forms[key] = prepare(), view.nbytes
            return self._forms[key][0]

    def _check(self, storage: UntypedStorage) -> None:
        now = memoryview((ctypes.c_char * storage.nbytes()).from_address(storage.data_ptr()))
        if self._bytes != now:
            self._forms.clear()
            self._bytes = bytearray(now)
        self.is_checked = True


_weights: weakref.WeakKeyDictionary[UntypedStorage, _Weight] = weakref.WeakKeyDictionary()


def _has_storage(value: object) -> bool:
    return isinstance(value, Tensor) and is_plain(value)


def note_parameters(args: Sequence[Any]) -> None:
    for value in args:
        if type(value) is torch.nn.Parameter and is_plain(value):
            storage = value.untyped_storage()
            if storage not in _weights:
                _weights[storage] = _Weight()
            weight, version = _weights[storage], 0 if value.is_inference() else value._version
            if weight.versions.setdefault(id(value), version) != version:
                weight.doubt()
                weight.versions[id(value)] = version


@functools.cache
def _written_by(operation: OpOverload) -> list[tuple[int, str]]:
    if operation is torch.ops.aten.detach.default:  # the way to NumPy, whose writes nobody sees
        return [(0, "self")]
    return [
        (index, each.name)
        for index, each in enumerate(operation._schema.arguments)
        # The collectives of torch.distributed do not declare what they write.
        if operation.namespace == "c10d" or (each.alias_info and each.alias_info.is_write)
    ]


def note_writes(operation: OpOverload, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
    for index, name in _written_by(operation):
        written: Any = args[index] if index < len(args) else kwargs.get(name)
        for value in tree_leaves(written):
            if _has_storage(value) and (weight := _weights.get(value.untyped_storage())):
                weight.is_checked = False


def doubt_all() -> None:
    for weight in list(_weights.values()):
        weight.doubt()


def prepared(view: Tensor, key: Hashable, prepare: Callable[[], Prepared]) -> Prepared | None:
    """What prepare() gives or gave for this view of a parameter, and None for any other tensor."""
    weight = _weights.get(view.untyped_storage())
    return weight.form(view, key, prepare) if weight else None
