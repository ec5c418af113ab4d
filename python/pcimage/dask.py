"""One PCA of many scenes, on a Dask cluster. Only statistics travel: no pixel passes through the client."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from dask.delayed import Delayed, delayed

from . import _core, _scenes
from ._keywords import Keywords, keywords, named
from ._model import Model
from ._sources import PathLike, bands_first, is_instance

__all__ = ["pca", "transform"]

FAN_IN = 8


def pca(
    scenes: Iterable[Any] | Mapping[str, Any], out: PathLike | None = None, client: Any = None, **options: Any
) -> Model:
    """Scans each scene on a worker, merges the statistics in a tree, and solves once.

    `scenes` is a list or a dict of scenes, each a path or a list of paths, or else a Dask array with its bands first.
    With `out`, workers write the model there and each scene's components in a subfolder, all with one stretch.
    A scene that fails is named in an OSError once the others are done, and a rerun skips what is finished.
    Without a `client`, Dask's default scheduler runs the tasks. The options are those of `pcimage.pca`.
    """
    options = named(options)
    keywords("pca", options)
    if options.pop("solver", "eigen") != "eigen":
        raise ValueError("only the eigen solver merges across scenes")
    if "mask" in options:
        options["mask"] = _scenes.absolute(options["mask"])
    parts = _parts(scenes)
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


def _parts(scenes: Any) -> dict[str, Any]:
    """The scenes, or an array's blocks under the row and column that they start at."""
    labelled = bands_first(scenes) if is_instance(scenes, "xarray", "DataArray") else None
    array = scenes if labelled is None else labelled.chunk().data
    if not is_instance(array, "dask.array", "Array"):
        if isinstance(scenes, str | os.PathLike):
            raise TypeError("scenes is a list with one entry per scene; for a single scene, use pcimage.pca")
        return dict(_scenes.name_scenes(scenes))
    array = array.rechunk({0: -1})
    edges = [np.cumsum([0, *sizes]) for sizes in array.chunks[1:]]
    places = itertools.product(*[[slice(*ends) for ends in itertools.pairwise(own)] for own in edges])
    parts = {}
    for place, block in zip(places, array.to_delayed().ravel(), strict=True):
        if all(span.stop > span.start for span in place):
            if labelled is not None:
                part = labelled[(slice(None), *place)]
                block = delayed(type(part))(
                    block, dims=part.dims, coords=delayed(part.coords.copy(), traverse=False), attrs=part.attrs
                )
            parts["block-" + "-".join(str(span.start) for span in place)] = block
    return parts
