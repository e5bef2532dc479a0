"""Samples count by their places, and the figures are those of the delivered map."""

import numpy as np
import pyogrio
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from making import job, landscape, load, logged, points, raster, read, square, vector

import landweave
from landweave.core.methods.parcels.points import scatter
from landweave.core.vector.structure import find_clusters


@given(st.integers(0, 999), st.integers(3, 30))
def test_clusters_are_found_and_scattered_points_are_left_alone(seed, size):
    random = np.random.default_rng(seed)
    middles = np.indices((6, 5)).reshape(2, -1).T * 100 + random.random((30, 2)) * 40
    cluster = np.arange(30).repeat(size)
    places = middles[cluster] + random.random((len(cluster), 2)) * 8
    found = find_clusters(places, cluster % 4)
    assert len(np.unique(np.c_[cluster, found], axis=0)) == len(np.unique(found)) == 30
    scattered = random.random((len(cluster), 2)) * 600
    assert len(np.unique(find_clusters(scattered, cluster % 4))) == len(cluster)


def test_two_study_sites_are_no_clusters():
    random = np.random.default_rng(0)
    places = random.random((400, 2)) * 100 + 5000 * (np.arange(400) % 2)[:, None]
    assert len(np.unique(find_clusters(places, random.integers(3, size=400)))) == 400


def carolina_map(carolina, samples, **more):
    """Map North Carolina, and give the share that its reference map agrees with."""
    image = carolina / "landsat_multiband.tif"
    log = logged(
        "mapregion", IMAGES=image, SAMPLES=samples, CLASS_FIELD="id", OUTPUT="o.tif", **more
    )
    mapped, truth = read("o.tif"), read(carolina / "strata.tif")
    return (mapped == truth)[(mapped > 0) & (truth > 0)].mean(), log


def points_in_polygons(carolina, count, seed=0):
    meta, _, shapes, columns = pyogrio.raw.read(carolina / "landsat96_polygons.shp", columns=["id"])
    polygons = shapely.from_wkb(shapes)
    xy, owners = scatter(polygons, np.full(len(polygons), count), np.random.default_rng(seed))
    return shapely.points(xy), columns[0][owners], meta["crs"]


def test_points_in_each_polygon_map_nearly_as_the_polygons_do(carolina):
    own, log = carolina_map(carolina, carolina / "landsat96_polygons.shp", ASSESSMENT="a.json")
    assert load()["holds_for"] == "samples"
    assert "Overall accuracy" not in log
    # Five points can miss what is typical of a polygon: one draw in ten (seed 8) loses 7 points.
    for count, seed in ((5, 0), (5, 1), (5, 2), (5, 3), (10, 0), (20, 0)):
        shapes, codes, crs = points_in_polygons(carolina, count, seed)
        right, log = carolina_map(carolina, vector(f"{count}-{seed}.gpkg", shapes, crs, id=codes))
        assert right > own - 0.03
        assert "separate places" in log


def test_a_random_part_of_clustered_points_is_no_independent_validation(carolina):
    shapes, codes, crs = points_in_polygons(carolina, 10)
    test = np.random.default_rng(0).random(len(codes)) < 0.3
    train, check = (
        vector(f"{n}.gpkg", shapes[c], crs, id=codes[c]) for n, c in enumerate((~test, test))
    )
    _, log = carolina_map(carolina, train, VALIDATION=check, ASSESSMENT="a.json")
    assert load()["holds_for"] == "samples"
    assert "lie close to the training samples" in log


def test_the_land_beside_a_winding_row_of_points_is_not_taken_for_its_class():
    image, truth = landscape()
    truth[truth == 3], image = 1, landscape(seed=1)[0]
    image = (
        np.where(truth == 1, image[:, :1, :1], image[:, :1, 30:31]) + image - landscape(noise=0)[0]
    )
    bend = np.r_[np.zeros(8, int), np.arange(1, 8)], np.r_[np.arange(8), np.full(7, 7)]
    corners = [(row, col) for row in (10, 40, 70) for col in (10, 40, 70, 100)]
    shapes, codes = [], []
    for turn, (row, col) in enumerate(corners):
        rows, cols = bend[0] + row, bend[1] + col
        if turn % 3 == 0:
            truth[rows, cols], image[:, rows, cols] = 3, np.c_[[500, 400, 300, 200]]
        shapes += list(points(rows, cols))
        codes += list(truth[rows, cols])
    inputs = {"IMAGES": raster("i.tif", image), "SAMPLES": vector("s.gpkg", shapes, cover=codes)}
    log = logged("mapregion", **inputs, CLASS_FIELD="cover", SMOOTHING=0, OUTPUT="o.tif")
    assert "12 separate places" in log
    assert np.array_equal(read("o.tif", 1) == 3, truth == 3)


def test_the_parts_of_a_multipolygon_are_tested_and_a_lone_polygon_is_left_out():
    parts = {1: [(2, 2), (12, 12), (2, 92), (32, 62), (62, 32)], 2: [(2, 32), (32, 2), (62, 62)]}
    shapes = [shapely.MultiPolygon([square(*at, 5) for at in own]) for own in parts.values()]
    layer = vector("p.gpkg", [*shapes, square(2, 62, 5)], cover=[1, 2, 3])
    found = landweave.mapregion(
        **job() | {"SAMPLES": layer}, OUTPUT="o.tif", CONFIDENCE="c.tif", ASSESSMENT="a.json"
    )
    assert found["OVERALL_ACCURACY"] > 0.95
    assert read("c.tif").mean() > 0.8
    assert load()["untested"] == [3]


def test_a_repeated_polygon_is_never_tested_against_its_copy():
    shapes = [square(0, 0, 28), square(1, 1, 28), square(2, 32, 5), square(32, 2, 5)]
    inputs = job(PIXELS_PER_POLYGON=25) | {"SAMPLES": vector("p.gpkg", shapes, cover=[1, 1, 2, 2])}
    landweave.mapregion(**inputs, OUTPUT="o.tif", ASSESSMENT="a.json")
    assert load()["untested"] == [1]


@pytest.mark.parametrize("method", ["mapregion", "mapopticalthermal"])
def test_a_class_that_min_area_removes_is_not_reported_as_found(data, method):
    folder = data / "chiapas"
    images = {"OPTICAL": folder / "optical_1999.tif", "THERMAL": folder / "thermal_1999.tif"}
    images = {"IMAGES": images["OPTICAL"]} if method == "mapregion" else images
    inputs = {"SAMPLES": folder / "samples.gpkg", "CLASS_FIELD": "class", "ASSESSMENT": "a.json"}
    logged(method, **images, **inputs, MIN_AREA=25, OUTPUT="o.tif")
    found = load()
    water = [c["name"].lower() for c in found["classes"]].index("water")
    assert found["classes"][water]["code"] not in read("o.tif")
    assert found["classes"][water]["code"] in found["lost"]
    assert found["producers_accuracy"][water] == sum(found["matrix"][water]) == 0
