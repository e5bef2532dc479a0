from pathlib import Path

import numpy as np
import pytest
import shapely
from affine import Affine
from making import NORTH, TEN_METRES, WEST, job, points, refused, square, vector
from pyproj import Transformer
from rasterio.crs import CRS

from landweave import Feedback
from landweave.core.catalogue import Layer
from landweave.core.raster.grid import Grid
from landweave.core.vector.classes import read_classes
from landweave.core.vector.layer import Vectors
from landweave.core.vector.samples import sample_pixels


def sampled(file, transform=TEN_METRES, size=1000, log=None):
    vectors = Vectors.read(Layer.at(file))
    classes = read_classes(vectors, "Cover", Feedback((log if log is not None else []).append))
    return sample_pixels(
        vectors, classes, Grid(CRS.from_epsg(32633), transform, size, size), "it", None, 0
    )


def pixels(samples):
    return sorted(zip(samples.rows.tolist(), samples.cols.tolist(), strict=True))


def test_points_in_degrees_give_the_pixels_of_their_utm_copy():
    rows, cols = np.random.default_rng(0).integers(1000, size=(2, 50))
    to_degrees = Transformer.from_crs(32633, 4326, always_xy=True).transform
    shapes = shapely.transform(points(rows, cols), to_degrees, interleaved=False)
    samples = sampled(vector("s.gpkg", shapes, "EPSG:4326", cover=[1] * 50))
    assert pixels(samples) == sorted(zip(rows, cols, strict=True))


def test_samples_wholly_outside_give_both_extents():
    inputs = job() | {
        "SAMPLES": vector("far.gpkg", shapely.points([[1, 2], [3, 4]]), "EPSG:4326", cover=[1, 2])
    }
    words = (
        "Nothing in “far.gpkg”",
        "x 1 to 3, y 2 to 4 in EPSG:4326",
        "x 500000 to 501200",
        "EPSG:32633",
    )
    refused("mapregion", *words, **inputs, OUTPUT="o.tif")


def test_a_polygon_over_one_pixel_with_non_square_cells():
    cell = shapely.box(WEST + 20, NORTH - 120, WEST + 30, NORTH - 90)
    speck = shapely.box(WEST + 1, NORTH - 2, WEST + 2, NORTH - 1)
    samples = sampled(
        vector("s.gpkg", [cell, speck], cover=[1, 2]), Affine(10, 0, WEST, 0, -30, NORTH)
    )
    assert pixels(samples) == [(0, 0), (3, 2)]


def test_multipart_and_three_dimensional_geometries_are_sampled():
    shapes = [
        shapely.MultiPoint(list(points([1, 2], [1, 2]))),
        shapely.MultiPolygon([square(10, 10, 1), square(20, 20, 1)]),
        shapely.force_3d(points([5], [6])[0], 100),
    ]
    samples = sampled(vector("s.gpkg", shapes, cover=[1, 2, 3]))
    assert pixels(samples) == [(1, 1), (2, 2), (5, 6), (10, 10), (20, 20)]
    assert (
        len(set(samples.groups[samples.codes == 2])) == 2
    )  # parts that lie apart are samples of their own


def test_what_is_left_out_is_counted_by_reason():
    bow_tie = shapely.Polygon(
        [(WEST, NORTH), (WEST + 80, NORTH - 80), (WEST + 80, NORTH), (WEST, NORTH - 80)]
    )
    shapes = [*points([50, 50, 60, 60, 70, -5], [0] * 6), None, square(0, 0, 9).exterior, bow_tie]
    samples = sampled(
        vector("s.gpkg", shapes, cover=["a", "a", "a", "b", None, "a", "a", "a", "b"])
    ).distinct()
    assert samples.dropped == {
        "without a class": 1,
        "without a geometry": 1,
        "drawn as lines": 1,
        "outside it": 1,
        "on a pixel with two different classes": 2,
        "on a pixel that is already sampled": 1,
    }
    assert {0, 7} <= set(samples.cols[samples.in_polygon])


def test_one_huge_polygon_counts_for_little_more_than_a_small_one():
    shapes = [square(100, 0, 90_000), *(square(0, 10 * n, 6) for n in range(6))]
    samples = sampled(vector("s.gpkg", shapes, cover=[1, 2, 2, 2, 2, 2, 2]), size=100_000)
    assert np.bincount(samples.features).tolist() == [72] + [36] * 6


def test_spellings_of_a_name_are_one_class_and_the_log_says_so():
    log = []
    names = ["Forest", "forest ", "FOREST", "Forest", "Äcker"]
    samples = sampled(vector("s.gpkg", points(range(5), range(5)), cover=names), log=log)
    assert samples.legend.names == ["Forest", "Äcker"]
    assert log == ["“Forest”, “forest ”, “FOREST” are read as one class."]


def test_a_placeholder_among_numbers_is_no_class_and_names_keep_their_own_codes():
    samples = sampled(vector("a.gpkg", points(range(3), range(3)), cover=["10", "20", "n/a"]))
    assert (samples.codes.tolist(), samples.dropped) == ([10, 20], {"without a class": 1})
    samples = sampled(
        vector("b.gpkg", points(range(3), range(3)), cover=["Sea", "Bog", "Sea"], code=[3, 8, 3])
    )
    assert [(c.code, c.name) for c in samples.legend] == [(3, "Sea"), (8, "Bog")]


@pytest.mark.parametrize("codes", [[10, 0, 10], [10.0, 0.0, 10.0], ["10", " 0", "10.0"]])
def test_numbers_keep_their_codes_and_take_names_from_a_companion_field(codes):
    file = vector(
        "s.gpkg",
        points(range(3), range(3)),
        cover=codes,
        label=["Sea", "Bog", "Sea"],
        note=list("xyz"),
    )
    assert [(c.code, c.name) for c in sampled(file).legend] == [(0, "Bog"), (10, "Sea")]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([], ["no features"]),
        ([1, 1], ["only one usable class"]),
        ([1.5, 2], ["1.5", "whole numbers"]),
        ([np.nan, np.nan], ["is empty"]),
        (list(range(30)), ["like an id"]),
        (list(range(300)), ["300 different values", "255"]),
    ],
)
def test_samples_that_cannot_train_are_refused(values, words):
    layer = vector("s.gpkg", points(*np.divmod(np.arange(len(values)), 50)), cover=values)
    refused("mapregion", "s.gpkg", *words, **job() | {"SAMPLES": layer}, OUTPUT="o.tif")


def test_a_layer_that_cannot_be_used_is_named_with_the_cause():
    inputs = job(OUTPUT="o.tif")
    Path("junk.gpkg").write_text("junk")
    Path("table.csv").write_text("x,y,cover\n1,2,3\n")
    for name in ("a", "b"):
        vector("two.gpkg", points([0, 40], [0, 0]), layer=name, cover=[1, 2])
    causes = {
        "gone.shp": "not found",
        "junk.gpkg": "cannot be read",
        "table.csv": "Nothing in",
        "two.gpkg": "layers a, b",
    }
    for name, cause in causes.items():
        refused("mapregion", name, cause, **inputs | {"SAMPLES": name})
    refused(
        "mapregion",
        "no field “kind”",
        "choose among the fields cover",
        **inputs | {"CLASS_FIELD": "kind"},
    )
    assert len(sampled("two.gpkg|layername=b|subset=cover=2")) == 1
