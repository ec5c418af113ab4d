"""xarray objects, taken apart into samples and the metadata that the core reads as it does a netCDF file's."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _core
from ._arrays import Samples, from_array
from ._keywords import items

#: Attributes as text, with commas between the values of a list.
Attributes = dict[str, str]

VALID_LIMITS = ("valid_min", "valid_max", "valid_range")


@dataclass(frozen=True)
class BandCoordinate:
    """A coordinate that does not vary from pixel to pixel."""

    name: str
    attributes: Attributes
    #: One per band. Times are in ISO 8601.
    values: list[str]
    #: Whether it is a dimension's own coordinate, which names the bands.
    is_index: bool


@dataclass(frozen=True)
class Variable:
    name: str
    attributes: Attributes
    coordinates: list[BandCoordinate]
    #: An xarray.Variable with its pixel dimensions last, until `Labelled.load` makes `Samples` of it.
    samples: Any


@dataclass(frozen=True)
class Stack:
    """What the core reads: variables in memory that have the same pixels."""

    variables: list[Variable]
    #: A GDAL geotransform, if the coordinates are regular.
    transform: tuple[float, ...] | None
    wkt: str
    decisions: list[str]
    pixel_dims: tuple[Hashable, ...]
    pixel_coords: Any


@dataclass(frozen=True)
class Labelled:
    """A DataArray or a Dataset whose bands are known, and whose samples may not be read yet."""

    variables: list[Variable]
    #: The rows and columns in their stored order, or the one dimension of the observations.
    pixel_dims: tuple[Hashable, ...]
    #: Whether the first of them runs across the map.
    has_columns_first: bool
    #: A Dataset of the coordinates that do not vary from band to band.
    pixels: Any
    decisions: list[str]

    def select(self, indexers: Mapping[Hashable, Any]) -> Labelled:
        """Some of the pixels, by their places."""
        variables = [replace(variable, samples=variable.samples.isel(indexers)) for variable in self.variables]
        return replace(self, variables=variables, pixels=self.pixels.isel(indexers, missing_dims="ignore"))

    def swapped(self) -> Labelled:
        """With rows and columns in the other order."""
        dims = self.pixel_dims[::-1]
        variables = [replace(variable, samples=variable.samples.transpose(..., *dims)) for variable in self.variables]
        return replace(self, variables=variables, pixel_dims=dims, has_columns_first=not self.has_columns_first)

    def load(self) -> Stack:
        variables = [replace(variable, samples=self._samples(variable)) for variable in self.variables]
        return Stack(variables, self._transform(), self.wkt, self.decisions, self.pixel_dims, self.pixels.coords)

    @property
    def wkt(self) -> str:
        attributes = (variable.attrs for variable in self.pixels.variables.values())
        systems = (own.get("crs_wkt") or own.get("spatial_ref") for own in attributes)
        return next((str(wkt) for wkt in systems if wkt), "")

    def step(self, dimension: Hashable) -> float | None:
        """The distance between pixels along a dimension, if it is even."""
        if dimension not in self.pixels.coords or self.pixels[dimension].dtype.kind not in "iuf":
            return None
        steps = np.diff(self.pixels[dimension].values.astype(float))
        is_even = len(steps) > 0 and steps.mean() != 0 and np.allclose(steps, steps.mean(), rtol=0.01, atol=0)
        return float(steps.mean()) if is_even else None

    def _samples(self, variable: Variable) -> Samples:
        values = np.asarray(variable.samples)
        if _is_unsigned(variable.samples):
            values = values.view(values.dtype.str.replace("i", "u"))
        pixel_shape = values.shape[-len(self.pixel_dims) :]
        return from_array(values.reshape(math.prod(values.shape[: -len(pixel_shape)]), *pixel_shape))

    def _transform(self) -> tuple[float, ...] | None:
        if len(self.pixel_dims) < 2:
            return None
        first_step, second_step = map(self.step, self.pixel_dims)
        if first_step is None or second_step is None:
            return None
        # Coordinates are the centres of pixels, and a geotransform starts at the first one's corner.
        first = float(self.pixels[self.pixel_dims[0]][0]) - first_step / 2
        second = float(self.pixels[self.pixel_dims[1]][0]) - second_step / 2
        if self.has_columns_first:
            return first, 0, first_step, second, second_step, 0
        return second, second_step, 0, first, 0, first_step


def arrange(source: Any, band_axis: str | None = None, variable: Any = None) -> Labelled:
    """Finds the pixels and the bands of a DataArray, or of the variables of a Dataset that lie on its main grid."""
    is_dataset = hasattr(source, "data_vars")
    arrays = _data_variables(source, variable) if is_dataset else [source]
    main = max(arrays, key=lambda array: array.size)
    dimensions = [_dimension(main, name) for name in main.dims]
    axes, decision = _core.pixel_axes(dimensions, band_axis, len(arrays) > 1)
    pixel_dims = tuple(main.dims[axis] for axis in sorted(axes))
    decisions = [decision] if decision else []

    on_grid = [array for array in arrays if set(pixel_dims) <= set(array.dims)]
    others = ", ".join(str(array.name) for array in arrays if array.ndim and not set(pixel_dims) <= set(array.dims))
    if others and variable is not None:
        raise ValueError(f"{others} and {main.name} have different dimensions; pick fewer with `variable`")
    if others:
        decisions.append(f"Left out {others}: not on the grid of {main.name} (`variable` picks others)")
    variables = [_variable(array, pixel_dims, str(array.name) if is_dataset else "") for array in on_grid]

    pixels = main.coords.to_dataset()
    pixels = pixels.drop_dims([name for name in pixels.dims if name not in pixel_dims])
    grid_mapping = main.attrs.get("grid_mapping")
    if is_dataset and grid_mapping in source.data_vars:
        pixels = pixels.assign_coords({grid_mapping: source[grid_mapping].variable})
    return Labelled(variables, pixel_dims, axes != sorted(axes), pixels, decisions)


def _data_variables(dataset: Any, wanted: Any) -> list[Any]:
    names = {str(name): name for name in dataset.data_vars}
    if wanted is None:
        arrays = [array for array in dataset.data_vars.values() if array.ndim and array.dtype.kind in "biuf"]
    elif all(name in names for name in items(wanted)):
        arrays = [dataset[names[name]] for name in items(wanted)]
    else:
        raise ValueError(f"`variable` is {wanted!r}, and the Dataset has {', '.join(names)}")
    if not arrays:
        raise ValueError("the Dataset has no variable of numbers")
    return arrays


def _dimension(array: Any, name: Hashable) -> tuple[str, int, Attributes]:
    attributes = _as_text(array[name].attrs)
    if _holds_times(array[name]):
        attributes["axis"] = "T"
    return str(name), array.sizes[name], attributes


def _holds_times(coordinate: Any) -> bool:
    """NumPy's times, or those of another calendar."""
    return coordinate.dtype.kind == "M" or hasattr(next(iter(coordinate.values.flat), None), "calendar")


def _variable(array: Any, pixel_dims: tuple[Hashable, ...], name: str) -> Variable:
    array = array.transpose(..., *pixel_dims)
    band_sizes = {dimension: size for dimension, size in array.sizes.items() if dimension not in pixel_dims}
    coordinates = []
    for key, coordinate in array.coords.items():
        if set(coordinate.dims) <= set(band_sizes):
            attributes = _as_text(coordinate.attrs)
            values = coordinate.variable.set_dims(band_sizes).values.ravel()
            if _holds_times(coordinate):
                attributes["axis"] = "T"
            coordinates.append(BandCoordinate(str(key), attributes, list(map(str, values)), key in band_sizes))
    # rioxarray keeps a file's band descriptions here.
    descriptions = array.attrs.get("long_name")
    if isinstance(descriptions, tuple) and list(band_sizes) == ["band"] and len(descriptions) == band_sizes["band"]:
        numbers = [coordinate for coordinate in coordinates if coordinate.is_index and coordinate.values[0].isdigit()]
        for coordinate in numbers:
            coordinate.values[:] = [text or own for text, own in zip(descriptions, coordinate.values, strict=True)]
    return Variable(name, _as_text(_sample_attributes(array)), coordinates, array.variable)


def _is_unsigned(array: Any) -> bool:
    """netCDF 3 has only signed types, and marks the others."""
    return array.dtype.kind == "i" and str(array.attrs.get("_Unsigned")).lower() == "true"


def _sample_attributes(array: Any) -> dict[Hashable, Any]:
    """The attributes, true of the samples as they are now."""
    attributes = dict(array.attrs)
    if _is_unsigned(array):
        for key in attributes.keys() & {"_FillValue", "missing_value", *VALID_LIMITS}:
            attributes[key] = np.asarray(attributes[key]).astype(array.dtype).astype(array.dtype.str.replace("i", "u"))
    # When xarray unpacks integers it moves their scale to `encoding`, but leaves their limits as they were.
    for key in attributes.keys() & set(VALID_LIMITS):
        limits = attributes[key]
        is_packed = (
            isinstance(limits, np.ndarray | np.generic) and limits.dtype.kind in "iu" and array.dtype.kind == "f"
        )
        scale, offset = array.encoding.get("scale_factor"), array.encoding.get("add_offset")
        if (scale is not None or offset is not None) and np.asarray(limits).dtype.kind in "iu":
            # Half a step outwards, for the rounding of the unpacked values.
            outwards = {"valid_min": -0.5, "valid_max": 0.5, "valid_range": np.array([-0.5, 0.5])}[key]
            attributes[key] = (np.asarray(limits, float) + outwards) * float(scale or 1) + float(offset or 0)
        elif is_packed and "dtype" not in array.encoding:
            # Arithmetic has dropped the encoding, so these limits say nothing of the values.
            del attributes[key]
    return attributes


def _as_text(attributes: Mapping[Hashable, Any]) -> Attributes:
    def text(value: Any) -> str:
        is_list = isinstance(value, np.ndarray | np.generic | list | tuple)
        return ",".join(map(str, np.asarray(value, object).ravel())) if is_list else str(value)

    return {str(key): text(value) for key, value in attributes.items() if value is not None}
