"""Paths, NumPy arrays, masked arrays and xarray, as the core reads them; and results in the same form."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

PathLike = str | os.PathLike[str]
Source = PathLike | Iterable[PathLike] | ArrayLike

BAND_DIMENSIONS = ("band", "bands", "wavelength", "component", "variable")


@dataclass(frozen=True)
class Paths:
    paths: list[str]

    @property
    def is_table(self) -> bool:
        return len(self.paths) == 1 and self.paths[0].lower().endswith((".csv", ".tsv", ".txt"))


@dataclass(frozen=True)
class Matrix:
    matrix: PathLike
    n: int | None


@dataclass
class Samples:
    """An array's own memory, and how to read it."""

    bytes: NDArray[np.uint8]
    dtype: str
    shape: tuple[int, ...]
    interleaved: bool
    mask: NDArray[np.uint8] | None
    is_masked: bool
    nodata: float | None = None
    names: list[str] | None = None
    transform: tuple[float, ...] | None = None
    wkt: str = ""
    #: The DataArray that it came from, with its bands first.
    labelled: Any = None


Prepared = Paths | Matrix | Samples


def is_instance(value: object, module: str, name: str) -> bool:
    """isinstance, without importing a package that the user has not."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def prepare(source: Any) -> Prepared:
    if isinstance(source, Paths | Matrix | Samples):
        return source
    if isinstance(source, str | os.PathLike):
        return Paths([os.fspath(source)])
    if is_instance(source, "xarray", "DataArray"):
        return from_xarray(source)
    if is_instance(source, "xarray", "Dataset"):
        raise TypeError("pass a DataArray; Dataset.to_dataarray('band') makes one of the variables")
    if is_instance(source, "pandas", "DataFrame"):
        raise TypeError("a DataFrame has one observation per row: use pcimage.PCA, or pass frame.to_numpy().T")
    if isinstance(source, Iterable) and not hasattr(source, "__array__"):
        source = list(source)
        if all(isinstance(item, str | os.PathLike) for item in source):
            return Paths([os.fspath(path) for path in source])
        if any(np.ma.isMaskedArray(item) for item in source):
            source = np.ma.stack(source)
    return from_array(np.asanyarray(source))


def from_array(array: NDArray[Any]) -> Samples:
    """Copies only an array that is contiguous neither band by band nor pixel by pixel, or of an unusual type."""
    if array.ndim not in (2, 3):
        raise ValueError(f"an array has to be (bands, rows, columns) or (bands, pixels), not {array.shape}")
    values = np.asarray(np.ma.getdata(array))
    interleaved = not values.flags.c_contiguous and np.moveaxis(values, 0, -1).flags.c_contiguous
    dtype = {"bool": "uint8", "float16": "float32"}.get(values.dtype.name, values.dtype.name)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"the array has to hold real numbers, not {values.dtype}")

    def memory(of: NDArray[Any], dtype: str) -> NDArray[np.uint8]:
        stored = np.moveaxis(of, 0, -1) if interleaved else of
        return np.require(stored, dtype, ["C_CONTIGUOUS", "ALIGNED"]).reshape(-1).view(np.uint8)

    mask = np.ma.getmask(array)
    missing = None if mask is np.ma.nomask else memory(np.asarray(mask), "bool")
    return Samples(memory(values, dtype), dtype, values.shape, interleaved, missing, np.ma.isMaskedArray(array))


def bands_first(labelled: Any) -> Any:
    return labelled.transpose(next((name for name in BAND_DIMENSIONS if name in labelled.dims), labelled.dims[0]), ...)


def from_xarray(labelled: Any) -> Samples:
    labelled = bands_first(labelled)
    samples = from_array(labelled.values)
    samples.labelled = labelled
    declared = (labelled.attrs.get(name) for name in ("_FillValue", "nodata", "missing_value"))
    samples.nodata = next((float(value) for value in declared if value is not None), None)
    if labelled.dims[0] in labelled.coords:
        samples.names = [str(name) for name in labelled[labelled.dims[0]].values]
    if labelled.ndim == 3 and all(is_regular(labelled, dimension) for dimension in labelled.dims[1:]):
        y, x = (labelled[dimension].values.astype(float) for dimension in labelled.dims[1:])
        across, down = (x[-1] - x[0]) / (len(x) - 1), (y[-1] - y[0]) / (len(y) - 1)
        if labelled.dims[1] in ("x", "lon", "longitude"):
            samples.transform = (y[0] - down / 2, 0, down, x[0] - across / 2, across, 0)
        else:
            samples.transform = (x[0] - across / 2, across, 0, y[0] - down / 2, 0, down)
        systems = (coordinate.attrs.get("crs_wkt") for coordinate in labelled.coords.values())
        samples.wkt = next((wkt for wkt in systems if wkt), "")
    return samples


def is_regular(labelled: Any, dimension: str) -> bool:
    if dimension not in labelled.coords or labelled[dimension].dtype.kind not in "iuf" or labelled.sizes[dimension] < 2:
        return False
    steps = np.diff(labelled[dimension].values.astype(float))
    return bool(np.allclose(steps, steps.mean(), rtol=0.01, atol=0))


def needs_doubles(source: Prepared) -> bool:
    """Whether 32-bit floats would lose digits that the source has."""
    if isinstance(source, Samples):
        return np.result_type(source.dtype, np.float32).itemsize > 4
    return isinstance(source, Paths) and source.is_table


def dressed(cube: NDArray[Any], names: list[str], like: Prepared, dimension: str) -> Any:
    """A result of (bands, rows, columns) in the form of its source."""
    if not isinstance(like, Samples):
        return cube[:, 0] if isinstance(like, Paths) and like.is_table else cube
    cube = cube.reshape(len(cube), *like.shape[1:])
    if like.labelled is not None:
        bands, *others = like.labelled.dims
        kept = {name: values for name, values in like.labelled.coords.items() if bands not in values.dims}
        return type(like.labelled)(cube, dims=(dimension, *others), coords=kept | {dimension: names})
    return np.ma.MaskedArray(cube, np.isnan(cube)) if like.is_masked else cube
