"""Principal components, canonical correlation and change detection for satellite, airborne and drone scenes.

>>> model = pcimage.pca("scene/*.tif", out="pcs")  # doctest: +SKIP
>>> scores = model.transform("scene/*.tif")  # doctest: +SKIP
"""

import importlib
from typing import TYPE_CHECKING, Any

from ._core import VERSION as __version__
from ._methods import anomaly, cca, change, merge, mnf, normalize, pca, stretch
from ._model import Model

if TYPE_CHECKING:
    from ._estimator import PCA as PCA

load = Model.load

__all__ = ["Model", "__version__", "anomaly", "cca", "change", "load", "merge", "mnf", "normalize", "pca", "stretch"]


def __getattr__(name: str) -> Any:
    """scikit-learn and Dask are optional and slow to import, so they are loaded on first use."""
    if name == "PCA":
        return importlib.import_module("._estimator", __name__).PCA
    if name == "dask":
        return importlib.import_module(".dask", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
