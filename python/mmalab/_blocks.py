"""Slices of an array whose elements share scales in blocks."""

import operator
from types import EllipsisType
from typing import SupportsIndex, TypeAlias

from mmalab._arrays import Encoded
from mmalab._core import Error

Place: TypeAlias = SupportsIndex | slice | EllipsisType
Index: TypeAlias = Place | tuple[Place, ...]


def _for_each_axis(index: Index, axes: int) -> list[int | slice]:
    given = index if isinstance(index, tuple) else (index,)
    rest: list[int | slice] = [slice(None)] * (axes - sum(place is not ... for place in given))
    places: list[int | slice] = []
    for place in given:
        if place is ...:
            places, rest = places + rest, []
        else:
            places.append(place if isinstance(place, slice) else operator.index(place))
    return places + rest


def sliced_scales(scales: Encoded, shape: tuple[int, ...], block: int, index: Index) -> Encoded:
    """The scales of array[index], which must be a valid index for an array of that shape.

    Along each axis there is one scale in all, one for each element, or one for each block.
    """
    if not scales.shape:
        return scales
    places = _for_each_axis(index, len(shape))
    for axis, (place, length, count) in enumerate(zip(places, shape, scales.shape, strict=True)):
        if count == length:
            continue
        if isinstance(place, int):
            places[axis] = 0 if count == 1 else place % length // block
        elif count == 1:
            places[axis] = slice(None)
        else:
            start, stop, step = place.indices(length)
            if step != 1 or start % block:
                raise Error(
                    f"axis {axis} has a scale for each {block} elements, so a slice of it must "
                    f"start at a multiple of {block} and have no step"
                )
            places[axis] = slice(start // block, -(-stop // block))
    return scales[tuple(places)]
