from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasterio.transform import Affine

SAMPLES = Path(__file__).resolve().parents[2] / "sample_scenes"
GRID = {"crs": "EPSG:32611", "transform": Affine(30, 0, 500000, 0, -30, 4300000)}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scene(bands=4, rows=60, columns=80, dtype="uint16", seed=0):
    random = np.random.default_rng(seed)
    smooth = np.cumsum(random.normal(size=(bands, rows, columns)), axis=2) * np.geomspace(3, 0.4, bands)[:, None, None]
    mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(bands, bands)))[0]
    return (100 + np.tensordot(mixing, smooth, 1)).clip(1, 127).astype(dtype)


def write(path, cube, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    shape = {"count": len(cube), "height": cube.shape[1], "width": cube.shape[2], "dtype": cube.dtype}
    with rasterio.open(path, "w", **{"driver": "GTiff", **shape, **GRID, **options}) as file:
        file.write(cube)
    return path


def read(path):
    with rasterio.open(path) as file:
        return file.read()
