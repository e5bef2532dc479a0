"""Fusion keeps what its maps say where the samples are few, and maps only what they cover."""

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from affine import Affine
from making import TEN_METRES, load, logged, points, raster, read, vector
from rasterio.warp import transform
from test_fusion import TRUTH, flawed, job

import landweave

NAMES = np.array(["", "Town", "Cropland", "Woodland", "Grassland", "Water"])
CORINE = np.array([0, 112, 211, 312, 231, 511], np.uint16)
CCI = np.array([0, 190, 10, 70, 130, 210], np.uint8)


def valley(on_river, called=5):
    """A fine map with a river, a coarse one without it, and some samples on the river."""
    fine = flawed(0, 0.1)
    fine[40] = 5
    coarse = CCI[flawed(1, 0.1)[1::3, 1::3]]
    rows, cols = np.divmod(np.random.default_rng(1).choice(100 * 180, 600, replace=False), 180)
    rows, cols = np.r_[rows + 50, np.full(on_river, 40), 0], np.r_[cols, 4 * np.arange(on_river), 0]
    names = NAMES[np.r_[TRUTH[rows, cols][:600], np.full(on_river, called), 5]]
    return {
        "MAPS": [
            raster("a.tif", CORINE[fine]),
            raster("b.tif", coarse, transform=TEN_METRES @ Affine.scale(3)),
        ],
        "SAMPLES": vector("samples.gpkg", points(rows, cols), cover=names.tolist()),
        "CLASS_FIELD": "cover",
        "LEARNER": "Logistic regression",
        "OUTPUT": "o.tif",
        "ASSESSMENT": "a.json",
    }


def water():
    (code,) = (one["code"] for one in load()["classes"] if one["name"] == "Water")
    return read("o.tif", 1) == code


@pytest.mark.parametrize("on_river", [0, 1, 3])
def test_a_river_that_few_samples_fell_on_stays_and_a_model_keeps_it(on_river):
    inputs = valley(on_river)
    log = logged("fusemaps", **inputs, MODEL="m.lwmodel")
    assert "LEGENDS=CORINE; CCI-LC" in log
    assert water()[40].mean() > 0.95
    assert water()[[38, 39, 41, 42]].mean() < 0.02
    landweave.classify(MODEL="m.lwmodel", IMAGES=inputs["MAPS"], OUTPUT="again.tif")
    assert np.array_equal(read("again.tif"), read("o.tif"))


def test_enough_samples_overrule_a_legend_and_so_does_the_user():
    landweave.fusemaps(**valley(12, called=4))
    assert not water()[40].any()
    assert "has the legend" not in logged("fusemaps", **valley(0), LEGENDS="-; -")
    assert not water()[40].any()


@pytest.mark.parametrize("samples", [{}, {"SAMPLES": None, "CLASS_FIELD": None}])
def test_a_legend_is_recognised_beside_one_that_the_user_chose(samples):
    inputs = valley(0) | samples
    landweave.fusemaps(**inputs, LEGENDS="CORINE; CCI-LC")
    both_chosen = read("o.tif")
    log = logged("fusemaps", **inputs, LEGENDS="automatic; CCI-LC")
    assert log.count("has the legend") == 1 and "LEGENDS=CORINE; CCI-LC" in log
    assert np.array_equal(read("o.tif"), both_chosen)


def test_a_recognised_legend_that_the_samples_contradict_is_dropped():
    inputs = valley(0)
    raster("a.tif", CORINE[[0, 2, 3, 4, 1]][flawed(0, 0.1)])
    assert "“a.tif” does not follow the legend of CORINE" in logged("fusemaps", **inputs)
    assert load()["sections"][0]["rows"][0]["overall_accuracy"] > 0.85


def test_a_class_that_the_maps_have_and_the_samples_lack_is_named():
    inputs = valley(0)
    at = np.divmod(np.arange(50 * 180, TRUTH.size, 37), 180)
    vector("samples.gpkg", points(*at), cover=NAMES[TRUTH[at]].tolist())
    assert "“a.tif” has Water (1.8" in logged("fusemaps", **inputs)


def test_different_products_vote_without_being_named():
    maps = [raster("a.tif", CORINE[TRUTH]), raster("b.tif", CCI[TRUTH])]
    landweave.fusemaps(MAPS=maps, OUTPUT="o.tif")
    assert np.array_equal(read("o.tif", 1), np.array([0, 1, 2, 3, 5])[TRUTH])


def test_a_map_that_is_moved_reaches_no_further_than_the_maps_that_were_given():
    inputs, maps = job(), [np.roll(flawed(0), 2, axis=1), flawed(1), flawed(2)]
    for number, values in enumerate(maps):
        values[60:80, 60:80] = 0
        raster(f"{number}.tif", values, nodata=0)
    assert "moved 20 m west" in logged("fusemaps", **inputs)
    assert np.array_equal(read("o.tif", 1) == 0, maps[0] == 0)


def test_half_of_bavarias_points_keep_its_rivers_and_lakes(data):

    folder = data / "bavaria"
    meta, _, shapes, columns = pyogrio.raw.read(folder / "lucas.gpkg")
    names = columns[list(meta["fields"]).index("class_name")]
    half = vector("half.gpkg", shapely.from_wkb(shapes[::2]), meta["crs"], cover=names[::2])
    landweave.fusemaps(
        MAPS=[folder / f"{name}.tif" for name in ("corine", "cci", "glc2000", "forest")],
        SAMPLES=half,
        CLASS_FIELD="cover",
        LEARNER="Logistic regression",
        EXTENT="12.2,13,47.8,48.3 [EPSG:4326]",
        OUTPUT="o.tif",
        ASSESSMENT="a.json",
    )
    kept = water()[::3, ::3]
    with rasterio.open("o.tif") as fused, rasterio.open(folder / "corine.tif") as corine:
        rows, cols = 3 * np.indices(kept.shape).reshape(2, -1) + 0.5
        x, y = transform(fused.crs, corine.crs, *(fused.transform @ (cols, rows)))
        cols, rows = ~corine.transform @ (np.array(x), np.array(y))
        codes = corine.read(1)[rows.astype(int), cols.astype(int)]
    assert min(kept.ravel()[codes == code].mean() for code in (511, 512)) > 0.8
