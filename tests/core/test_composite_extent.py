"""A folder of scenes is composited only where a job needs it."""

from pathlib import Path

import numpy as np
import pytest
from making import NORTH, QUICK, ROLES, UTM, WEST, landscape, logged, points, raster, read, vector

import landweave
from landweave.core.scenes.view import View

EXTENT = f"{WEST + 300},{WEST + 5100},{NORTH - 800},{NORTH - 100} [{UTM}]"


@pytest.fixture
def scenes():
    """Six tiles in a row, with samples only in the last."""
    Path("scenes").mkdir()
    for day in (1, 2):
        image, truth = landscape(90, 3072, seed=day, noise=300)
        raster(f"scenes/2023-07-0{day}.tif", image, ROLES, tiled=True)
    rows, cols = np.random.default_rng(0).integers((0, 2800), (90, 3072), (150, 2)).T
    vector("samples.gpkg", points(rows, cols), cover=truth[rows, cols])
    return truth


@pytest.fixture
def tiles_read(monkeypatch):
    tiles, read_view = set(), View.read

    def noting(view, window, *bands):
        if view.scene.name.startswith("2023"):
            tiles.add(window.col // 512)
        return read_view(view, window, *bands)

    monkeypatch.setattr(View, "read", noting)
    return tiles


def test_mapregion_composites_the_extent_and_the_samples_outside_it(scenes, tiles_read):
    inputs = {"SCENES": "scenes", "SAMPLES": "samples.gpkg", "CLASS_FIELD": "cover", **QUICK}
    log = logged("mapregion", **inputs, EXTENT=EXTENT, OUTPUT="part.tif")
    assert tiles_read == {0, 1, 5}
    assert "150 sample pixels" in log
    landweave.mapregion(**inputs, OUTPUT="whole.tif")
    assert tiles_read == set(range(6))
    # Not all: the model weighs classes by their share of what was composited.
    same = (read("part.tif", 1) == read("whole.tif", 1)[10:80, 30:510]).mean()
    assert same > 0.995


def test_classify_gives_the_whole_maps_pixels_up_to_the_extents_edge(scenes, tiles_read):
    inputs = QUICK | {"FEATURES": "Bands,Texture", "SMOOTHING": 3, "CLASS_FIELD": "cover"}
    inputs |= {"SCENES": "scenes", "SAMPLES": "samples.gpkg"}
    landweave.mapregion(**inputs, MODEL="m.lwmodel", OUTPUT="map.tif")
    applying = {"MODEL": "m.lwmodel", "SCENES": "scenes"}
    landweave.classify(**applying, OUTPUT="whole.tif", CONFIDENCE="all.tif")
    tiles_read.clear()
    extent = f"{WEST + 15360},{WEST + 16000},{NORTH - 900},{NORTH} [{UTM}]"
    landweave.classify(**applying, EXTENT=extent, OUTPUT="part.tif", CONFIDENCE="some.tif")
    assert tiles_read == {2, 3}
    assert np.array_equal(read("some.tif"), read("all.tif")[..., 1536:1600])
