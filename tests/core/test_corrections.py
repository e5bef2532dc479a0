"""Burning hand corrections into a map."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from making import NORTH, UTM, WEST, logged, points, raster, read, refused, square, vector
from rasterio.warp import transform_geom

import landweave
from landweave.core.catalogue import Layer
from landweave.core.raster.classmap import ClassMap
from landweave.core.raster.source import Raster

CODES = np.where(np.indices((40, 600))[1] < 300, 10, 20).astype(np.uint8)
CLASSES = [(10, "Forest", "#112233"), (20, "Water", "#445566")]


@pytest.fixture
def given():
    Path("l.csv").write_text("code,name,colour\n10,Forest,#112233\n20,Water,#445566\n")
    landweave.harmonise(MAP=raster("bare.tif", CODES), LEGEND="l.csv", OUTPUT="map.tif")
    return {"MAP": "map.tif", "CORRECTIONS": "c.gpkg", "CLASS_FIELD": "cover", "OUTPUT": "out.tif"}


def classes_of(path):
    opened = Raster(Layer.at(path))
    known = list(ClassMap(opened).known)
    opened.close()
    return known


@pytest.mark.parametrize(
    "cover", [[20, 10, 10], [" water", "FOREST", "Forest"], ["20", "Forest", "10"]]
)
def test_corrections_by_code_or_name_change_just_their_pixels(given, cover):
    vector("c.gpkg", [square(5, 5, 10), square(10, 10, 10), square(0, 500, 3, 30)], cover=cover)
    expected = CODES.copy()
    expected[5:15, 5:15], expected[10:20, 10:20], expected[:3, 500:530] = 20, 10, 10
    assert landweave.correct(**given)["CHANGED_PIXELS"] == 75 + 90
    assert np.array_equal(read("out.tif", 1), expected)
    assert classes_of("out.tif") == CLASSES
    with rasterio.open("map.tif") as before, rasterio.open("out.tif") as after:
        assert before.profile == after.profile


def test_points_lines_and_tiny_polygons_in_another_crs_count(given):
    tiny = shapely.box(WEST + 71, NORTH - 73, WEST + 73, NORTH - 71)
    shapes = [points(2, 3), tiny, shapely.LineString(points([30, 30], [100, 109]))]
    moved = [shapely.geometry.shape(transform_geom(UTM, "EPSG:4326", one)) for one in shapes]
    vector("c.gpkg", moved, "EPSG:4326", cover=[20] * 3)
    landweave.correct(**given)
    changed = np.argwhere(read("out.tif", 1) != CODES).tolist()
    assert changed == [[2, 3], [7, 7], *([30, col] for col in range(100, 110))]


@pytest.mark.parametrize(
    ("fields", "code"),
    [({"cover": ["Quarry"]}, 21), ({"cover": [300], "cover_name": ["Quarry"]}, 300)],
)
def test_a_new_class_joins_the_legend(given, fields, code):
    vector("c.gpkg", [square(0, 0, 2)], **fields)
    assert f"Quarry as {code}" in logged("correct", **given)
    assert (read("out.tif", 1) == code).sum() == 4
    *kept, new = classes_of("out.tif")
    assert (kept, new[:2]) == (CLASSES, (code, "Quarry"))


def test_names_decide_when_the_map_was_made_again_with_other_codes(given):
    vector("c.gpkg", [square(0, 0, 2)], cover=[10], cover_name=["Water"])
    landweave.correct(**given)
    assert read("out.tif", 1)[0, 0] == 20


def test_a_hole_is_filled_and_what_is_left_out_is_counted(given):
    holed = np.where(np.indices(CODES.shape)[0] < 4, 255, CODES - 10).astype(np.uint8)
    shapes = [square(0, 0, 2), square(-5, 0, 5), square(9, 9, 2), None]
    vector("c.gpkg", shapes, cover=[0, 0, np.nan, 0])
    log = logged("correct", **given | {"MAP": raster("holed.tif", holed, nodata=255)})
    holed[:2, :2] = 0
    assert np.array_equal(read("out.tif", 1), holed)
    assert "1 without a class; 1 without a geometry; 1 outside the map" in log
    assert "4 pixels changed, of which 4" in log


def test_corrections_that_cannot_be_meant_for_the_map_are_refused(given):
    vector("c.gpkg", [square(0, 0, 2)], cover=["Water"])
    refused("correct", "bare numbers", **given | {"MAP": "bare.tif"})
    far = vector("far.gpkg", [square(900, 0, 2)], cover=[10])
    refused("correct", "coordinate system", **given | {"CORRECTIONS": far})
