"""Offsets, regions, trust, reuse and the finished map."""

from pathlib import Path

import numpy as np
import pyogrio
import pytest
import shapely
from making import (
    QUICK,
    ROLES,
    TEN_METRES,
    job,
    landscape,
    load,
    logged,
    points,
    raster,
    read,
    refused,
    square,
    vector,
)
from rasterio.features import rasterize
from scipy import ndimage

import landweave
from landweave.core.learn.calibration import reliability


def lopsided():
    """A tenth of the map is class 2, but half of the samples are, and the classes overlap."""
    truth = np.tile(1 + (np.arange(200) >= 180), (100, 1))
    image = truth + np.random.default_rng(0).normal(0, 0.7, (1, 100, 200))
    rows, cols = np.tile(np.arange(100), 4), np.repeat([10, 100, 185, 195], 100)
    samples = vector("s.gpkg", points(rows, cols), cover=truth[rows, cols])
    return truth, {
        "IMAGES": raster("i.tif", image),
        "SAMPLES": samples,
        "CLASS_FIELD": "cover",
        "OUTPUT": "o.tif",
        **QUICK,
    }


@pytest.mark.parametrize(
    "table",
    [
        "class,share\n1,0.9\n2,0.1\n",
        "Census\n\nCode;Area (ha)\n2;150,5\n1;1 354,5\nTotal;1505\n",
        "class,percent\n1,90%\n2,10 %\n",
    ],
)
def test_known_shares_set_the_maps_totals_and_the_model_keeps_the_offsets(table):
    truth, inputs = lopsided()
    landweave.mapregion(**inputs, ASSESSMENT="a.json")
    assert "offsets" not in load()
    plain = read("o.tif", 1)
    Path("shares.csv").write_text(table)
    landweave.mapregion(
        **inputs, CLASS_SHARES="shares.csv", ASSESSMENT="a.json", REPORT="r.html", MODEL="m.lwmodel"
    )
    shifted = read("o.tif", 1)
    assert (shifted == 2).mean() == pytest.approx(0.1, abs=0.03)
    assert (shifted == truth).mean() > (plain == truth).mean() + 0.05
    assert load()["offsets"]["classes"][1]["without"] == pytest.approx(
        (plain == 2).mean(), abs=0.03
    )
    assert "Class offsets" in Path("r.html").read_text()
    for offsets, expected in ((True, shifted), (False, plain)):
        landweave.classify(MODEL="m.lwmodel", IMAGES="i.tif", OFFSETS=offsets, OUTPUT="p.tif")
        assert np.array_equal(read("p.tif", 1), expected)


def test_a_random_sample_brings_offsets_and_a_stratified_one_its_weights():
    truth, inputs = lopsided()
    landweave.sample(
        MAP=raster("t.tif", truth.astype(np.uint8)), SIZE=200, MIN_PER_CLASS=100, OUTPUT="d.gpkg"
    )
    landweave.mapregion(
        **inputs | {"SAMPLES": "d.gpkg", "CLASS_FIELD": "stratum"}, ASSESSMENT="a.json"
    )
    assert load()["offsets"]["classes"][1]["target"] == pytest.approx(0.1)
    landweave.mapregion(**inputs, DESIGN="Simple random", ASSESSMENT="a.json")
    assert load()["offsets"]["classes"][1]["target"] == pytest.approx(0.5)
    landweave.mapregion(**inputs, DESIGN="Simple random", OFFSETS="Off", ASSESSMENT="a.json")
    assert "offsets" not in load()


def test_a_random_validation_sample_gives_area_estimates():
    truth, inputs = lopsided()
    rows, cols = np.random.default_rng(0).integers(0, [[100], [200]], (2, 500))
    validation = vector("v.gpkg", points(rows, cols), reference=truth[rows, cols])
    landweave.mapregion(
        **inputs, VALIDATION=validation, DESIGN="Simple random", ASSESSMENT="a.json"
    )
    area = load()["weighted"]["area_ha"][1]
    assert abs(area["value"] - 20) < 3 * area["se"] < load()["mapped_area_ha"][1] - 20


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("class,share\n1,5\n", ["no share", "2"]),
        ("class,share\n1,5\n7,1\n", ["Row 3", "“7”"]),
        ("class;share\n1;1,234\n2;5\n", ["Row 2", "thousands"]),
        ("class,share\n1,-5\n2,5\n", ["Row 2", "-5"]),
    ],
)
def test_unclear_shares_are_refused(table, words):
    Path("shares.csv").write_text(table)
    refused("mapregion", "shares.csv", *words, **lopsided()[1], CLASS_SHARES="shares.csv")


@pytest.mark.parametrize("learner", ["LightGBM", "CNN"])
def test_regions_get_their_own_models_unless_samples_are_too_few(learner):
    image, truth = landscape()
    truth[:, 60:] = truth[:, 60:] % 3 + 1  # the same colours mean other classes in the east
    regions = vector(
        "r.gpkg",
        [square(0, 0, 90, 60), square(0, 60, 90, 60), square(0, 0, 6)],
        name=["West", "East", "Yard"],
    )
    inputs = job(
        image,
        truth,
        300,
        FEATURES="Bands",
        SMOOTHING=1,
        LEARNER=learner,
        REGIONS=regions,
        REGION_FIELD="name",
    )
    landweave.mapregion(
        **inputs, OUTPUT="o.tif", MODEL="m.lwmodel", ASSESSMENT="a.json", REPORT="r.html"
    )
    rows = {row["name"]: row for row in load()["regions"]}
    assert [row["own_model"] for row in rows.values()] == [True, True, False]
    assert rows["East"]["own_accuracy"] > 0.9 > 0.8 > rows["East"]["global_accuracy"]
    assert (read("o.tif", 1) == truth).mean() > 0.92
    assert read("o.tif").all()
    landweave.classify(MODEL="m.lwmodel", IMAGES="image.tif", OUTPUT="p.tif")
    assert np.array_equal(read("p.tif"), read("o.tif"))


def test_applicability_marks_a_cover_that_training_never_saw():
    inputs = job()
    landweave.train(**inputs, MODEL="m.lwmodel")
    image = landscape(seed=3)[0]
    image[:, :10, :10], image[:, 50, 50] = 9000, np.nan
    landweave.classify(
        MODEL="m.lwmodel",
        IMAGES=raster("new.tif", image, ROLES),
        OUTPUT="o.tif",
        APPLICABILITY="u.tif",
    )
    unlike = read("u.tif", 1)
    assert (unlike[:10, :10] > 3).all()
    assert np.mean(unlike[10:] > 1) < 0.15
    assert np.array_equal(np.isnan(unlike), np.isnan(image[0]))


def test_drift_is_reported_for_another_scale_and_not_for_another_draw():
    landweave.train(**job(), MODEL="m.lwmodel")
    image, inputs = landscape(seed=3)[0], {"MODEL": "m.lwmodel", "OUTPUT": "o.tif"}
    assert landweave.classify(**inputs, IMAGES=raster("a.tif", image, ROLES))["DRIFT"] < 0.1
    assert "drifted" not in logged("classify", **inputs, IMAGES="a.tif")
    assert "drifted from the training images in 4 of 4" in logged(
        "classify", **inputs, IMAGES=raster("b.tif", image / 1e4, ROLES)
    )


@pytest.mark.parametrize("name", ["North Carolina", "Slovenia"])
def test_the_headline_and_the_confidence_hold_against_the_reference_map(name, carolina, data):
    if name == "Slovenia":
        truth = read(data / "slovenia/reference.tif", 1)
        rows, cols = np.random.default_rng(0).permutation(np.argwhere(truth > 0))[:500].T
        images = [raster(f"{n}.tif", read(data / f"slovenia/scene_{n}.tif")) for n in (1, 4, 5)]
        inputs = {
            "IMAGES": images,
            "SAMPLES": vector("s.gpkg", points(rows, cols), id=truth[rows, cols]),
        }
    else:
        truth = read(carolina / "strata.tif", 1)
        inputs = {
            "IMAGES": carolina / "landsat_multiband.tif",
            "SAMPLES": carolina / "landsat96_points.shp",
        }
    results = landweave.mapregion(**inputs, CLASS_FIELD="id", OUTPUT="o.tif", CONFIDENCE="c.tif")
    valid = (read("o.tif", 1) > 0) & (truth > 0)
    right = (read("o.tif", 1) == truth)[valid]
    assert abs(results["OVERALL_ACCURACY"] - right.mean()) < 0.05
    assert reliability(read("c.tif", 1)[valid], right)["error"] < 0.05


def test_smoothing_is_not_chosen_where_it_would_erase_a_class():
    image, truth = landscape()
    ponds = [(row, col) for row in (10, 40, 70) for col in (10, 70)]
    for row, col in ponds:
        image[:, row : row + 2, col : col + 2], truth[row : row + 2, col : col + 2] = 6000, 4
    fields = [(row, col) for row in (20, 50, 80) for col in (20, 50, 80, 110)]
    shapes = [*(square(*at, 2) for at in ponds), *(square(*at, 5) for at in fields)]
    inputs = job(image, truth) | {
        "SAMPLES": vector("p.gpkg", shapes, cover=[truth[at] for at in ponds + fields])
    }
    landweave.mapregion(**inputs, OUTPUT="o.tif")
    assert (read("o.tif", 1)[truth == 4] == 4).mean() > 0.9


@pytest.mark.parametrize("codes", [(0, 1, 2), (5, 300, 70_000)])
def test_no_patch_is_under_the_minimum_unit_and_the_polygons_are_the_map(codes):
    noise = ndimage.gaussian_filter(
        np.random.default_rng(0).normal(size=(3, 560, 560)), (0, 1.5, 1.5)
    )
    values = np.int32(codes)[noise.argmax(axis=0)]
    values[:, 100], values[:40, :40] = -1, codes[0]
    landweave.smooth(
        INPUT=raster("in.tif", values, nodata=-1),
        RADIUS=0,
        MIN_AREA=0.5,
        OUTPUT="o.tif",
        POLYGONS="p.gpkg",
    )
    merged = read("o.tif", 1)
    assert np.array_equal(np.isin(merged, codes), values >= 0)
    assert (merged[:40, :40] == codes[0]).all()
    assert min(np.bincount(ndimage.label(merged == c)[0].ravel())[1:].min() for c in codes) >= 50
    _, _, shapes, (classes, _, _, hectares) = pyogrio.raw.read("p.gpkg")
    drawn = rasterize(
        zip(shapely.from_wkb(shapes), classes, strict=True),
        values.shape,
        -1,
        transform=TEN_METRES,
        dtype="int32",
    )
    assert np.array_equal(drawn[values >= 0], merged[values >= 0])
    assert (hectares.sum(), hectares.min()) == pytest.approx(((values >= 0).sum() / 100, 0.5))


def test_the_papers_recipe_is_one_setting():
    inputs = job(DEM=raster("dem.tif", landscape()[0][0]))
    winter = np.concatenate([landscape(seed=1)[0], landscape(seed=2)[0][:1]])
    inputs["IMAGES"].append(raster("winter.tif", winter, [*ROLES, "swir1"]))
    log = logged(
        "mapregion", **inputs, RECIPE="Watershed paper", OUTPUT="o.tif", ASSESSMENT="a.json"
    )
    assert len(load()["model"]["feature_names"]) == 33
    assert {row["name"] for row in load()["learners"]} == {"Random forest", "LightGBM", "Stacking"}
    assert log.index("Expect roughly") < log.index("Training on")
