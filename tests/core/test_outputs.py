import os
from pathlib import Path

import numpy as np
import pytest
from making import QUICK, job, points, raster, read, refused, vector

import landweave


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_an_output_that_cannot_be_written_is_refused_at_once():
    inputs = job()
    Path("folder.tif").mkdir()
    refused("mapregion", "OUTPUT", "folder does not exist", **inputs, OUTPUT="no/such/map.tif")
    refused(
        "mapregion", "REPORT", "cannot be written", **inputs, OUTPUT="o.tif", REPORT="/proc/r.html"
    )
    refused("mapregion", "OUTPUT", "cannot be written", **inputs, OUTPUT="folder.tif")
    refused("mapregion", "OUTPUT", ".tif", **inputs, OUTPUT="map.png")
    refused("mapregion", "CONFIDENCE", "own file", **inputs, OUTPUT="o.tif", CONFIDENCE="o.tif")
    refused("mapregion", "CONFIDENCE", "own file", **inputs, OUTPUT="o.tif", CONFIDENCE="O.tif")


def test_a_project_geopackage_and_a_labelled_sample_are_never_replaced():
    classes = raster("m.tif", np.ones((9, 9), np.uint8))
    vector("project.gpkg", points([0], [0]), layer="roads")
    refused("sample", "roads", MAP=classes, OUTPUT="project.gpkg")
    refused("areas", "roads", MAP=classes, OUTPUT="project.gpkg")
    refused(
        "sample", "labels", MAP=classes, OUTPUT=vector("s.gpkg", points([0], [0]), reference=[1])
    )
    for _ in range(2):
        assert landweave.sample(MAP=classes, SIZE=5, OUTPUT="new.gpkg")["COUNT"] == 5


def test_no_input_is_ever_overwritten():
    import rasterio.shutil

    dem = raster("dem.tif", np.ones((5, 5)))
    rasterio.shutil.copy(dem, "mosaic.vrt", driver="VRT")
    Path("link.tif").hardlink_to(dem)
    cases = [(dem, dem), (dem, "link.tif"), ("mosaic.vrt", dem)]
    if os.name != "nt":  # where only an administrator may make one
        Path("soft.tif").symlink_to(dem)
        cases.append((dem, "soft.tif"))
    for source, output in cases:
        refused("terrain", "overwrite the input", DEM=source, OUTPUT=output)


@pytest.mark.parametrize("when", [0.01, 0.4, 0.9])
def test_a_cancelled_run_leaves_the_earlier_outputs_whole(when):
    inputs = job(**QUICK, OUTPUT="o.tif", MODEL="m.lwmodel", REPORT="r.html")
    landweave.mapregion(**inputs)
    before, reached = files(), [0]
    feedback = landweave.Feedback(progress=reached.append, cancelled=lambda: reached[-1] >= when)
    with pytest.raises(landweave.CancelledError):
        landweave.mapregion(**inputs, SEED=1, feedback=feedback)
    assert files() == before
    assert reached == sorted(reached)


def test_if_one_output_cannot_be_moved_into_place_none_is_and_all_are_kept(monkeypatch):
    inputs = job(**QUICK, OUTPUT="o.tif", REPORT="r.html")
    landweave.mapregion(**inputs)
    before, move = files(), Path.replace

    def held_open(path, target):
        if path == Path("r.html").absolute():
            raise PermissionError(13, "The file is in use")
        return move(path, target)

    monkeypatch.setattr(Path, "replace", held_open)
    with pytest.raises(landweave.LandweaveError, match=r"REPORT.*in use.*kept in .*o-finished$"):
        landweave.mapregion(**inputs, RESOLUTION=20)
    kept = Path("o-finished")
    assert {path: held for path, held in files().items() if path.parent != kept} == before
    assert read(kept / "o.tif").shape == (1, 45, 60)
    assert {path.name for path in kept.iterdir()} == {"o.tif", "o.tif.aux.xml", "r.html"}


def test_a_new_output_does_not_inherit_the_old_ones_sidecars():
    landweave.smooth(INPUT=raster("in.tif", np.ones((5, 5), np.uint8)), OUTPUT="o.tif")
    Path("o.tif.ovr").write_text("stale")
    landweave.terrain(DEM="in.tif", OUTPUT="o.tif")
    assert sorted(path.name for path in Path().iterdir()) == ["in.tif", "o.tif"]
    assert len(read("o.tif")) == 3
