from collections import Counter
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from making import NORTH, WEST, load, logged, raster, refused, vector
from scipy.spatial.distance import pdist

import landweave
from landweave.core.assess.sampling import allocate, size_for

CLASSES = np.tile(np.uint8([1] * 800 + [2] * 190 + [3] * 10 + [0] * 200), (200, 1))


def drawn(output="s.gpkg", **inputs):
    inputs.setdefault(
        "MAP", Path("map.tif") if Path("map.tif").exists() else raster("map.tif", CLASSES, nodata=0)
    )
    landweave.sample(**inputs, OUTPUT=output)
    meta, _, shapes, columns = pyogrio.raw.read(output)
    return shapely.from_wkb(shapes), dict(zip(meta["fields"], columns, strict=True)), meta["crs"]


def labelled(shapes, fields, crs, truth, keep=slice(None)):
    x, y = shapely.get_coordinates(shapes).T
    fields = fields | {
        "reference": truth[((NORTH - y) // 10).astype(int), ((x - WEST) // 10).astype(int)].astype(
            int
        )
    }
    return vector(
        "labelled.gpkg",
        shapes[keep],
        crs,
        **{name: values[keep] for name, values in fields.items()},
    )


def test_the_size_of_olofssons_example():
    shares, expected = np.array([0.02, 0.015, 0.32, 0.645]), np.array([0.7, 0.6, 0.9, 0.95])
    assert size_for(0.01, shares, expected, stratified=True) == 641
    assert size_for(0.01, shares, np.full(4, 0.8), stratified=False) == 1600


@given(
    st.lists(st.integers(1, 5000), min_size=1, max_size=8),
    st.integers(16, 3000),
    st.integers(2, 80),
)
def test_an_allocation_has_the_size_and_the_floor(pixels, size, floor):
    pixels = np.array(pixels)
    counts = allocate(size, pixels / pixels.sum(), floor, pixels, fixed=True)
    assert counts.sum() == min(size, pixels.sum())
    assert (counts <= pixels).all()
    assert (counts >= np.minimum(pixels, min(floor, counts.sum() // len(pixels)))).all()


def test_a_stratified_sample_has_a_floor_avoids_nodata_and_follows_its_seed():
    shapes, fields, _ = drawn(SIZE=300)
    assert Counter(fields["stratum"]) == {1: 200, 2: 50, 3: 50}
    assert np.array_equal(
        CLASSES[0, ((shapely.get_x(shapes) - WEST) // 10).astype(int)], fields["stratum"]
    )
    assert np.isnan(fields["reference"]).all()
    assert len(set(fields["stratum"][:30])) == 3
    assert np.array_equal(drawn(SIZE=300, THREADS=1)[0], shapes)
    assert not set(drawn(SIZE=300, SEED=1)[0]) >= set(shapes)
    assert Counter(drawn(TARGET_ERROR=0.02)[1]["stratum"]) == {1: 320, 2: 76, 3: 50}


def test_the_minimum_distance_holds_and_a_shortfall_is_reported():
    assert pdist(shapely.get_coordinates(drawn(SIZE=200, MIN_DISTANCE=150)[0])).min() > 149.9
    assert "fewer points in: 3" in logged(
        "sample", MAP="map.tif", SIZE=200, MIN_DISTANCE=150, OUTPUT="s.gpkg"
    )


def test_in_degrees_a_pixels_chance_follows_its_area():
    globe = raster(
        "globe.tif",
        np.ones((900, 400), np.uint8),
        crs="EPSG:4326",
        transform=Affine(0.1, 0, 0, 0, -0.1, 90),
    )
    shapes = drawn(MAP=globe, DESIGN="Simple random", SIZE=4000)[0]
    assert np.mean(shapely.get_y(shapes) < 30) == pytest.approx(0.5, abs=0.025)


@pytest.mark.parametrize("design", ["Stratified", "Simple random"])
@pytest.mark.parametrize("output", ["s.gpkg", "s.shp"])
def test_the_layer_records_its_design_so_assess_asks_nothing(design, output):
    truth = np.roll(CLASSES, 100, axis=1).clip(1)
    layer = labelled(*drawn(output, SIZE=900, DESIGN=design), truth)
    results = landweave.assess(MAP="map.tif", SAMPLES=layer, ASSESSMENT="a.json")
    weighted = load()["weighted"]
    assert weighted["design"] == design
    assert (
        abs(results["WEIGHTED_ACCURACY"] - (truth == CLASSES)[CLASSES > 0].mean())
        < 3 * weighted["overall_accuracy"]["se"]
    )
    assert sum(area["value"] for area in weighted["area_ha"]) == pytest.approx(2000)


def test_a_sample_of_map_a_assesses_map_b_with_the_weights_of_a():
    layer = labelled(*drawn(SIZE=150), CLASSES)
    landweave.assess(
        MAP=raster("b.tif", np.minimum(CLASSES, 1), nodata=0), SAMPLES=layer, ASSESSMENT="a.json"
    )
    assert load()["overall_accuracy"] == pytest.approx(1 / 3)
    overall = load()["weighted"]["overall_accuracy"]
    assert (overall["value"], overall["se"]) == pytest.approx((0.8, 0), abs=1e-6)
    assert overall["low"] < 0.79 < 0.801 < overall["high"]

    # Where B has a gap, the estimates are of the rest. Where it is larger than A, they say so.
    landweave.assess(
        MAP=raster(
            "c.tif", CLASSES[:, 400:], nodata=0, transform=Affine(10, 0, WEST + 4000, 0, -10, NORTH)
        ),
        SAMPLES=layer,
        ASSESSMENT="a.json",
    )
    area = load()["weighted"]["area_ha"][0]
    assert abs(area["value"] - 800) < 3 * area["se"] < 400
    landweave.assess(MAP=raster("d.tif", CLASSES.clip(1)), SAMPLES=layer, ASSESSMENT="a.json")
    assert load()["weighted_part"]["share"] == pytest.approx(5 / 6)


def test_a_sample_that_was_cut_or_mixed_does_not_pass_for_whole():
    shapes, fields, crs = drawn(SIZE=150)
    landweave.assess(
        MAP="map.tif",
        SAMPLES=labelled(shapes, fields, crs, CLASSES, fields["stratum"] != 2),
        ASSESSMENT="a.json",
    )
    assert load()["weighted_part"]["share"] == pytest.approx(0.81)
    refused(
        "assess",
        "copied",
        MAP="map.tif",
        SAMPLES=labelled(shapes, fields, crs, CLASSES, np.arange(200) % 150),
    )
    fields["strat_ha"][0] = np.nan
    refused(
        "assess", "added by hand", MAP="map.tif", SAMPLES=labelled(shapes, fields, crs, CLASSES)
    )
