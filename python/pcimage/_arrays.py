"""NumPy arrays and masked arrays, as the core reads them in place."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: The core has no such types, and these hold all their values.
WIDER_TYPES = {"bool": "uint8", "float16": "float32"}


@dataclass
class Samples:
    """An array's own memory, and how to read it."""

    bytes: NDArray[np.uint8]
    dtype: str
    #: Bands, then rows and columns or only pixels.
    shape: tuple[int, ...]
    #: Whether the memory runs pixel by pixel.
    interleaved: bool
    mask: NDArray[np.uint8] | None
    is_masked: bool


def from_array(array: NDArray[Any]) -> Samples:
    """Copies only an array that is contiguous neither band by band nor pixel by pixel, or of an unusual type."""
    if array.ndim not in (2, 3):
        raise ValueError(f"an array has to be (bands, rows, columns) or (bands, pixels), not {array.shape}")
    values = np.asarray(np.ma.getdata(array))
    if values.dtype.kind not in "biuf":
        raise TypeError(f"the array has to hold real numbers, not {values.dtype}")
    interleaved = not values.flags.c_contiguous and np.moveaxis(values, 0, -1).flags.c_contiguous
    dtype = WIDER_TYPES.get(values.dtype.name, values.dtype.name)

    def memory(of: NDArray[Any], dtype: str) -> NDArray[np.uint8]:
        stored = np.moveaxis(of, 0, -1) if interleaved else of
        return np.require(stored, dtype, ["C_CONTIGUOUS", "ALIGNED"]).reshape(-1).view(np.uint8)

    mask = np.ma.getmask(array)
    missing = None if mask is np.ma.nomask else memory(np.asarray(mask), "bool")
    return Samples(memory(values, dtype), dtype, values.shape, interleaved, missing, np.ma.isMaskedArray(array))
