"""Pairing the pixels of two xarray objects by their coordinates."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._labelled import Labelled

#: Two coordinates are one if they differ by less than this share of a pixel, as 32-bit and 64-bit ones do.
TOLERANCE = 0.05

ADVICE = (
    "bring one onto the other's grid first, as `interp_like` does, or pass their `.values` to pair them by position"
)


def align(first: Labelled, second: Labelled) -> tuple[Labelled, Labelled]:
    """Both with only the pixels that they share, in the order of the first."""
    if len(first.pixel_dims) != len(second.pixel_dims):
        raise ValueError(f"the two sources have the pixel dimensions {first.pixel_dims} and {second.pixel_dims}")
    if set(first.pixel_dims) == set(second.pixel_dims):
        is_swapped = first.pixel_dims != second.pixel_dims
    else:
        is_swapped = first.has_columns_first != second.has_columns_first
    if is_swapped:
        second = second.swapped()

    for own, other in zip(first.pixel_dims, second.pixel_dims, strict=True):
        if own not in first.pixels.indexes or other not in second.pixels.indexes:
            continue
        if first.pixels.indexes[own].equals(second.pixels.indexes[other]):
            continue
        places = _places_in_second(first, own, second, other)
        shared = np.flatnonzero(places >= 0)
        if len(shared) < max(len(places), second.pixels.sizes[other]):
            decision = f"Used the {len(shared):,} values of {own} that both sources have"
            first = replace(first.select({own: _as_slice(shared)}), decisions=[*first.decisions, decision])
        second = second.select({other: _as_slice(places[shared])})
    _check_other_coordinates(first, second)
    return first, second


def _places_in_second(first: Labelled, own: Hashable, second: Labelled, other: Hashable) -> NDArray[np.intp]:
    """Where each of the first's coordinates lies among the second's, or -1."""
    wanted, offered = first.pixels.indexes[own], second.pixels.indexes[other]
    if not (wanted.is_unique and offered.is_unique):
        raise ValueError(f"the two sources differ in {own}, and its values repeat; {ADVICE}")
    own_step, other_step = _step(wanted), _step(offered)
    # Every third pixel of 10 m has the centre of one of 30 m, but it covers other ground.
    if len(first.pixel_dims) == 2 and own_step and other_step and not np.isclose(abs(own_step), abs(other_step), 0.01):
        raise ValueError(f"the two sources have pixels of {abs(own_step):g} and {abs(other_step):g} in {own}; {ADVICE}")

    places: NDArray[np.intp]
    if wanted.dtype.kind in "iuf" and offered.dtype.kind in "iuf" and len(offered) > 1:
        order = np.argsort(offered.values)
        rising = offered[order].astype(float)
        nearest = rising.get_indexer(wanted.astype(float), "nearest", tolerance=TOLERANCE * np.diff(rising).min())
        places = np.where(nearest >= 0, order[nearest], -1)
    else:
        places = offered.get_indexer(wanted)
    if (places < 0).all():
        raise ValueError(f"the two sources share no value of {own}; {ADVICE}")
    return places


def _step(index: Any) -> float | None:
    """The usual distance between coordinates, if they are numbers."""
    return float(np.median(np.diff(index.astype(float)))) if index.dtype.kind in "iuf" and len(index) > 1 else None


def _as_slice(places: NDArray[np.intp]) -> Any:
    """A slice where there is one, since that selects without a copy."""
    return slice(places[0], places[-1] + 1) if (np.diff(places) == 1).all() else places


def _check_other_coordinates(first: Labelled, second: Labelled) -> None:
    """A swath has no index to align by, but its latitudes and longitudes show whether it is the same."""
    for name in first.pixels.coords.keys() & second.pixels.coords.keys():
        own, other = first.pixels[name].variable, second.pixels[name].variable
        is_indexed = all(
            dimension in first.pixels.indexes and dimension in second.pixels.indexes for dimension in own.dims
        )
        if is_indexed or set(own.dims) != set(other.dims) or own.dtype.kind != "f":
            continue
        other = other.transpose(*own.dims)
        if own.shape != other.shape or not np.allclose(own, other, rtol=1e-6, atol=0, equal_nan=True):
            raise ValueError(f"the two sources differ in their coordinate {name}; {ADVICE}")
