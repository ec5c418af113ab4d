"""One PCA of many scenes, on a Dask cluster. Only statistics travel: no pixel passes through the client."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from dask.delayed import Delayed, delayed

from . import _core, _scenes
from ._keywords import Keywords, keywords, named
from ._labelled import Labelled
from ._model import Model
from ._sources import PathLike, is_instance, is_xarray, with_bands_first

__all__ = ["pca", "transform"]

FAN_IN = 8


def pca(
    scenes: Iterable[Any] | Mapping[str, Any], out: PathLike | None = None, client: Any = None, **options: Any
) -> Model:
    """Scans each scene on a worker, merges the statistics in a tree, and solves once.

    `scenes` is a list or a dict of scenes, each a path or a list of paths, or else a Dask array with its bands first,
    or an xarray object.
    With `out`, workers write the model there and each scene's components in a subfolder, all with one stretch.
    A scene that fails is named in an OSError once the others are done, and a rerun skips what is finished.
    Without a `client`, Dask's default scheduler runs the tasks. The options are those of `pcimage.pca`.
    """
    options = named(options)
    parts = _parts(scenes, options)
    keywords("pca", options)
    if options.pop("solver", "eigen") != "eigen":
        raise ValueError("only the eigen solver merges across scenes")
    if "mask" in options:
        options["mask"] = _scenes.absolute(options["mask"])
    slots = sum(client.nthreads().values()) if client else os.cpu_count() or 1
    if len(parts) >= slots:
        options.setdefault("threads", 1)
    folder = None if out is None else Path(out).absolute()

    def spelt(command: str, **more: Any) -> Keywords:
        own = {name: value for name, value in options.items() if name in _core.options_of(command)}
        return keywords(command, own | more)

    def compute(task: Delayed) -> Any:
        return client.compute(task).result() if client else task.compute()

    def gather(tasks: list[Delayed], stage: str) -> _scenes.Partial:
        while len(tasks) > 1:
            tasks = [delayed(_scenes.merge)(*tasks[start : start + FAN_IN]) for start in range(0, len(tasks), FAN_IN)]
        whole: _scenes.Partial = compute(tasks[0])
        if whole.failures:
            raise OSError(
                f"{len(whole.failures)} of {len(parts)} scenes could not be {stage}:\n" + "\n".join(whole.failures)
            )
        return whole

    reading, writing = spelt("info"), spelt("apply")
    scanned = gather([delayed(_scenes.scan)(name, scene, folder, reading) for name, scene in parts.items()], "scanned")
    model: _core.Model = compute(delayed(_solve)(scanned.summary, spelt("merge", out=folder)))
    if folder is not None:
        shared = delayed(model, traverse=False)
        gather(
            [delayed(_scenes.write)(name, scene, shared, folder, writing) for name, scene in parts.items()], "written"
        )
    return Model(model)


def transform(model: Model, array: Any, **options: Any) -> Any:
    """The scores of a Dask array with its bands first, as a Dask array."""
    corner = model.transform(np.zeros((len(array), *[1] * (array.ndim - 1)), array.dtype), **options)
    whole = array.rechunk({0: -1})
    return whole.map_blocks(model.transform, chunks=((len(corner),), *whole.chunks[1:]), meta=corner[:0], **options)


def _solve(summary: _core.Summary, options: Keywords) -> _core.Model:
    return summary.without_constant_bands().solve(options)


def _parts(scenes: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The scenes by their names, or the blocks of an array. For an array, its own options are used up."""
    if isinstance(scenes, str | os.PathLike):
        raise TypeError("scenes is a list with one entry per scene; for a single scene, use pcimage.pca")
    if not is_xarray(scenes) and not is_instance(scenes, "dask.array", "Array"):
        return dict(_scenes.name_scenes(scenes))
    array = with_bands_first(scenes, options.pop("band_axis", None), options.pop("variable", None))
    if isinstance(array, Labelled):
        return _labelled_blocks(array)
    array = array.rechunk({0: -1})
    blocks = zip(_places(array.chunks[1:]), array.to_delayed().ravel(), strict=True)
    return {_block_name(place): block for place, block in blocks if _has_pixels(place)}


def _labelled_blocks(whole: Labelled) -> dict[str, Any]:
    """The first variable's blocks, each with all the bands of all the variables."""
    first = next(iter(whole.variables.values())).chunk()
    chunks = {dimension: first.chunksizes[dimension] for dimension in whole.pixel_dims}
    chunked = {name: own.chunk(dict.fromkeys(own.dims, -1) | chunks) for name, own in whole.variables.items()}
    blocks = zip(*(own.data.to_delayed().ravel() for own in chunked.values()), strict=True)
    # The metadata travels without the samples, which the workers compute.
    headers = {name: (own.dims, own.attrs) for name, own in chunked.items()}
    parts = {}
    for place, values in zip(_places(chunks.values()), blocks, strict=True):
        if _has_pixels(place):
            pixels = whole.pixels.isel(dict(zip(whole.pixel_dims, place, strict=True)), missing_dims="ignore")
            filling = functools.partial(_with_samples, replace(whole, variables=headers, pixels=pixels))
            parts[_block_name(place)] = delayed(filling)(*values)
    return parts


def _with_samples(bare: Labelled, *values: Any) -> Labelled:
    """`bare` has only the dimensions and attributes of its variables."""
    import xarray

    pairs = zip(bare.variables.items(), values, strict=True)
    return replace(bare, variables={name: xarray.Variable(dims, own, attrs) for (name, (dims, attrs)), own in pairs})


def _places(chunks: Iterable[tuple[int, ...]]) -> Iterator[tuple[slice, ...]]:
    """The rows and columns of each block, given the sizes of the blocks along each."""
    edges = [itertools.accumulate(sizes, initial=0) for sizes in chunks]
    return itertools.product(*[[slice(*ends) for ends in itertools.pairwise(own)] for own in edges])


def _has_pixels(place: tuple[slice, ...]) -> bool:
    return all(span.stop > span.start for span in place)


def _block_name(place: tuple[slice, ...]) -> str:
    return "block-" + "-".join(str(span.start) for span in place)
