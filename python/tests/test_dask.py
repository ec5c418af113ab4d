import os
import signal
from pathlib import Path

import dask.array
import numpy as np
import pytest
import xarray
from conftest import read, scene, write
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_allclose, assert_array_equal

import pcimage

SCENES = 10


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, local_directory=tmp_path_factory.mktemp("dask"), **where)
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def cube():
    """Scenes one above the other. In one a band is constant, and another is all fill."""
    cube = np.concatenate([scene(seed=seed) + 3 * seed for seed in range(SCENES)], axis=1)
    cube[1, :60], cube[:, 60:120] = 50, 0
    return cube


@pytest.fixture
def scenes(cube):
    parts = enumerate(np.split(cube, SCENES, axis=1))
    return [[write(f"in/s{k}/B{b + 1}.tif", part[b : b + 1], nodata=0) for b in range(4)] for k, part in parts]


def assert_same(model, cube):
    whole = pcimage.pca(cube, nodata=0)
    assert model.n == whole.n
    for name in ("mean", "covariance", "variance", "coefficients"):
        assert_allclose(getattr(model, name), getattr(whole, name), rtol=1e-10, atol=1e-12)


def assert_one_stretch(model, cube):
    model.apply(write("whole.tif", cube, nodata=0), out="whole")
    assert_array_equal(
        np.concatenate([read(f"pcs/s{k}/PC2.tif") for k in range(SCENES)], axis=1), read("whole/PC2.tif")
    )


def test_a_cluster_gives_the_one_machine_result(client, cube, scenes):
    model = pcimage.dask.pca(scenes, out="pcs", client=client, k=2)
    assert_same(model, cube)
    assert_one_stretch(model, cube)
    assert pcimage.load("pcs").fields == model.fields and not Path("pcs/s0/PC3.tif").exists()


def test_without_a_client(cube, scenes):
    assert_same(pcimage.dask.pca([f"in/s{k}/*.tif" for k in range(SCENES)]), cube)


@pytest.mark.parametrize("stage", ["scan", "write"])
def test_a_worker_is_killed_midway(client, cube, scenes, stage):
    marker = Path("killed").absolute()

    class KillOnce(WorkerPlugin):
        done = 0

        def transition(self, key, start, finish, **_):
            self.done += str(key).startswith(stage) and finish == "executing"
            if self.done == 3 and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)

    client.register_plugin(KillOnce(), name="killer")
    model = pcimage.dask.pca(scenes, out="pcs", client=client)
    client.wait_for_workers(2)
    client.unregister_worker_plugin("killer")
    assert marker.exists() and not list(Path("pcs").rglob(".*"))
    assert_same(model, cube)
    assert_one_stretch(model, cube)


def test_an_unreadable_scene_is_named_and_a_rerun_finishes_the_rest(client, cube, scenes):
    def changed(pattern):
        return {path.parent.name: path.stat().st_mtime_ns for path in Path("pcs").glob(pattern)}

    whole = Path(scenes[7][2]).read_bytes()
    Path(scenes[7][2]).write_bytes(whole[:500])
    with pytest.raises(OSError, match=r"1 of 10 scenes.*\ns7: .*s7/B3.tif"):
        pcimage.dask.pca(scenes, out="pcs", client=client)
    assert len(changed("*/statistics.json")) == SCENES - 1

    # With its time restored, a scene that was scanned is not read again, and so its damage shows only later.
    Path(scenes[7][2]).write_bytes(whole)
    kept, times = Path(scenes[4][0]).read_bytes(), os.stat(scenes[4][0])
    for content in (bytes(len(kept)), kept):
        Path(scenes[4][0]).write_bytes(content)
        os.utime(scenes[4][0], ns=(times.st_atime_ns, times.st_mtime_ns))
        if content != kept:
            with pytest.raises(OSError, match=r"could not be written:\ns4: "):
                pcimage.dask.pca(scenes, out="pcs", client=client)
    before = changed("*/PC1.tif")
    assert_one_stretch(pcimage.dask.pca(scenes, out="pcs", client=client), cube)
    assert changed("*/PC1.tif") == before | {"s4": changed("s4/PC1.tif")["s4"]} and len(before) == SCENES - 1


def test_a_dask_array(client, cube):
    array = dask.array.from_array(cube, chunks=(2, 250, 50))
    model = pcimage.dask.pca(array, out="pcs", client=client, nodata=0)
    assert_same(model, cube)
    assert read("pcs/block-250-50/PC1.tif").shape == (1, 250, 30)
    assert_array_equal(pcimage.dask.transform(model, array).compute(), model.transform(cube))
    labelled = xarray.DataArray(array, {"band": list("abcd")}, ("band", "y", "x"), attrs={"nodata": 0})
    named = pcimage.dask.pca(labelled, client=client)
    assert_same(named, cube)
    assert named.bands == list("abcd")


def test_scenes_get_names_that_tell_them_apart(cube):
    paths = [write(name, cube[:, :60] + k) for k, name in enumerate(["2019/a.tif", "2020/a.tif", "b.tif"])]
    pcimage.dask.pca(paths, out="pcs", no_report=True)
    assert sorted(os.listdir("pcs")) == ["2019_a", "2020_a", "b", "model.json"]
