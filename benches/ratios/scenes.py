"""Synthetic scenes, stored the way that sensors and programs deliver them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.transform import Affine
from rasterio.windows import Window

SOURCES = 6
PERIOD = 997
STRIP = 256

TILES = {"tiled": True, "blockxsize": 256, "blockysize": 256}
DEFLATE = TILES | {"compress": "deflate", "predictor": 2}
LEVELS = {"uint8": (125, 30, 4), "uint16": (13000, 1700, 60), "int16": (4200, 750, 25), "float32": (0.3, 0.06, 0.004)}


@dataclass(frozen=True)
class Scene:
    """A scene, and the options that pcimage and the baseline are both run with."""

    width: int
    height: int
    bands: int
    dtype: str
    storage: Mapping[str, object] = field(default_factory=dict)
    one_file: bool = False
    fill: float | None = None
    #: Every band after this many has pixels twice the size.
    fine_bands: int | None = None
    options: tuple[str, ...] = ()


def envi(interleave: str) -> dict[str, object]:
    return {"driver": "ENVI", "interleave": interleave}


MAIN = {
    "classic": Scene(2000, 2000, 3, "uint8"),
    "landsat": Scene(7801, 7901, 7, "uint16", DEFLATE, fill=0),
    "aviris": Scene(614, 2048, 224, "int16", envi("bil"), one_file=True),
    "drone": Scene(6000, 5000, 5, "float32", TILES | {"compress": "lzw"}, one_file=True, fill=-10000),
}

JP2 = {"driver": "JP2OpenJPEG", "quality": 100, "reversible": True, "blockxsize": 1024, "blockysize": 1024}
WIDE = {
    "tiny": Scene(100, 100, 6, "uint16"),
    "2-bands": Scene(6100, 5900, 2, "uint16", DEFLATE),
    "4-bytes": Scene(6100, 5900, 4, "uint8", DEFLATE | {"photometric": "minisblack"}, one_file=True),
    "13-strips": Scene(3100, 2900, 13, "uint16", {"compress": "deflate", "predictor": 2}, fill=0),
    "50-floats-bsq": Scene(1300, 1100, 50, "float32", envi("bsq"), one_file=True),
    "224-bip": Scene(614, 1500, 224, "int16", envi("bip"), one_file=True),
    "425-floats-bil": Scene(600, 700, 425, "float32", envi("bil"), one_file=True),
    "zstd": Scene(4100, 3900, 7, "uint16", TILES | {"compress": "zstd", "predictor": 2}, fill=0),
    "200-interleaved": Scene(1000, 1000, 200, "int16", DEFLATE, one_file=True),
    "300-files": Scene(700, 600, 300, "uint16", DEFLATE),
    "one-strip": Scene(4100, 3900, 6, "uint16", {"compress": "deflate", "blockysize": 3900}),
    "jpeg2000": Scene(3100, 2900, 4, "uint16", JP2),
    "mixed": Scene(5000, 5000, 10, "uint16", DEFLATE, fine_bands=4),
    "masked": Scene(4100, 3900, 7, "uint16", DEFLATE, options=("--mask", "mask.tif")),
    "all-scores": Scene(614, 1000, 224, "int16", envi("bil"), one_file=True, options=("-k", "all", "--scores")),
    "png": Scene(4100, 3900, 6, "uint16", DEFLATE, options=("--format", "png")),
    "cog": Scene(4100, 3900, 6, "uint16", DEFLATE, options=("--format", "cog")),
    "compressed": Scene(4100, 3900, 6, "uint16", DEFLATE, options=("--co", "COMPRESS=DEFLATE")),
}


def textures(random: np.random.Generator) -> NDArray[np.float32]:
    """Fields that tile the plane, with the power-law spectrum of real ground."""
    frequency = np.hypot(np.fft.fftfreq(PERIOD)[:, None], np.fft.rfftfreq(PERIOD))
    spectrum = np.fft.rfft2(random.normal(size=(SOURCES, PERIOD, PERIOD))) * (frequency + 0.004) ** -1.7
    fields = np.fft.irfft2(spectrum, (PERIOD, PERIOD))
    fields -= fields.mean(axis=(1, 2), keepdims=True)
    return np.asarray(fields / fields.std(axis=(1, 2), keepdims=True), "float32")


def placed(size: float) -> dict[str, object]:
    return {"crs": "EPSG:32633", "transform": Affine(size, 0, 300000, 0, -size, 5200000)}


def write(scene: Scene, folder: Path, seed: int) -> None:
    """Writes the bands into folder/bands, and a mask beside that."""
    random = np.random.default_rng(seed)
    fields, (level, spread, noise) = textures(random), LEVELS[scene.dtype]
    phases = np.linspace(0, np.pi, scene.bands)[:, None] * np.arange(SOURCES) + random.uniform(0, 0.6, SOURCES)
    spectra = (spread * np.cos(phases) * 0.5 ** np.arange(SOURCES)).astype("float32")
    storage = {"driver": "GTiff", **scene.storage}
    suffix = {"ENVI": "img", "JP2OpenJPEG": "jp2"}.get(str(storage["driver"]), "tif")
    (folder / "bands").mkdir(parents=True, exist_ok=True)
    groups = [slice(0, scene.bands)] if scene.one_file else [slice(band, band + 1) for band in range(scene.bands)]
    for number, bands in enumerate(groups, 1):
        step = 2 if scene.fine_bands is not None and number > scene.fine_bands else 1
        x, count = np.arange(0, scene.width, step), bands.stop - bands.start
        shape = {"width": len(x), "height": scene.height // step, "count": count, "dtype": scene.dtype}
        path = folder / "bands" / (f"cube.{suffix}" if scene.one_file else f"B{number:03}.{suffix}")
        with rasterio.open(path, "w", nodata=scene.fill, **shape, **placed(10 * step), **storage) as file:
            for top in range(0, file.height, STRIP):
                y = step * np.arange(top, min(top + STRIP, file.height))[:, None]
                values = np.tensordot(spectra[bands], fields[:, y % PERIOD, x % PERIOD], 1) + level
                values += noise * random.standard_normal(values.shape, "float32")
                if scene.dtype != "float32":
                    values = values.round().clip(1, np.iinfo(scene.dtype).max)
                if scene.fill is not None:
                    turned = (x / scene.width - 0.5 + 1j * (y / scene.height - 0.5)) * np.exp(0.22j)
                    values[:, (abs(turned.real) > 0.415) | (abs(turned.imag) > 0.415)] = scene.fill
                file.write(values.astype(scene.dtype), window=Window(0, top, len(x), len(y)))
    if "--mask" in scene.options:
        shape = {"width": scene.width, "height": scene.height, "count": 1, "dtype": "uint8"}
        with rasterio.open(folder / "mask.tif", "w", "GTiff", **shape, **placed(10), **DEFLATE) as file:
            file.write(fields[3][np.arange(scene.height)[:, None] % PERIOD, np.arange(scene.width) % PERIOD] > -0.5, 1)
