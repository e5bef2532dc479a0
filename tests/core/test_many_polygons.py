"""Polygons that are handled in batches, or on disk, give what they give all at once."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from affine import Affine
from rasterio.env import get_gdal_config

import landweave
from landweave.core.objects import patches
from landweave.core.vector import layer

CRS = "EPSG:32633"


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A map of four tiles, and zones that overlap, share names, cross themselves or are empty."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    classes = random.integers(4, size=(1, 30, 30), dtype="u1").repeat(20, 1).repeat(20, 2)
    grid = {"crs": CRS, "transform": Affine(1, 0, 500_000, 0, -1, 600), "nodata": 0}
    with rasterio.open("map.tif", "w", "GTiff", 600, 600, 1, dtype="uint8", **grid) as file:
        file.write(classes)
    corners = random.uniform(0, 700, (60, 1, 2)) + random.normal(0, 60, (60, 4, 2))
    zones = shapely.polygons(corners + np.array([500_000, 0]))
    zones[7:14] = None  # a whole batch
    names = np.array([f"={number}" for number in random.integers(25, size=60)], object)
    wkb = shapely.to_wkb(zones)
    pyogrio.raw.write("zones.gpkg", wkb, [names], ["name"], geometry_type="Polygon", crs=CRS)


def content(path):
    if path.endswith(".csv"):
        return Path(path).read_bytes()
    if path.endswith(".tif"):
        with rasterio.open(path) as file:
            return file.read(1).tolist()
    with closing(sqlite3.connect(path)) as package:
        return package.execute("SELECT * FROM out").fetchall()


@pytest.mark.parametrize(
    ("algorithm", "output", "more"),
    [
        ("vote", "out.gpkg", {}),
        ("vote", "out.tif", {}),
        ("areas", "out.gpkg", {}),
        ("areas", "out.csv", {"ZONE_FIELD": "name"}),
    ],
)
@pytest.mark.usefixtures("files")
def test_the_size_of_batches_changes_no_bit(monkeypatch, algorithm, output, more):
    found = []
    for size in (1000, 7):
        monkeypatch.setattr(layer, "BATCH", size)
        getattr(landweave, algorithm)(MAP="map.tif", ZONES="zones.gpkg", OUTPUT=output, **more)
        found.append(content(output))
    assert len(found[0]) >= 60
    assert found[0] == found[1]


@pytest.mark.usefixtures("files")
def test_patches_traced_on_disk_are_those_traced_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(patches, "_BATCH", 50)
    with rasterio.open("map.tif") as classes:
        held, spilled = (
            [np.concatenate(part) for part in zip(*patches.traced(classes, folder), strict=True)]
            for folder in (None, tmp_path)
        )
        assert shapely.area(spilled[0]).sum() == np.count_nonzero(classes.read())
    assert shapely.equals_exact(held[0], spilled[0]).all()
    np.testing.assert_array_equal(held[1], spilled[1])


@pytest.mark.usefixtures("files")
def test_merging_patches_keeps_only_a_few_rows_of_tiles_in_gdals_cache():
    sizes = []
    feedback = landweave.Feedback(cancelled=lambda: sizes.append(get_gdal_config("GDAL_CACHEMAX")))
    landweave.smooth(INPUT="map.tif", MIN_AREA=0.1, OUTPUT="out.tif", feedback=feedback)
    assert min(sizes) < 8 * 2**20 < max(sizes)
