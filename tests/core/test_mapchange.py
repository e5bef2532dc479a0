"""Change from the images of two dates."""

import numpy as np
import pytest
import rasterio
from clearings import plant
from making import ROLES, landscape, logged, points, raster, read, refused, vector

import landweave
from landweave.core.legends.change import from_to, strata
from landweave.core.legends.legend import Legend

QUICK = {"LEARNER": "LightGBM", "LEARNER_OPTIONS": "n_estimators=20", "THREADS": 1}


def two_dates(later, bands=slice(None)):
    """Stripes of fields, which are `later` in another season and light."""
    image, truth = landscape()
    means = np.array([image[:, truth == code].mean(axis=1) for code in (1, 2, 3)]).T
    means[:, 1] = (means[:, 0] + 3 * means[:, 1]) / 4 + 300  # class 2 dries
    noise = np.random.default_rng(1).normal(0, 40, image.shape)
    after = (0.7 * means[:, later - 1] + 200 + noise).astype(np.float32)[bands]
    rows, cols = np.random.default_rng(2).integers(0, truth.shape, (150, 2)).T
    return {
        "BEFORE": raster("before.tif", image, ROLES),
        "AFTER": raster("after.tif", after, ROLES[bands], nodata=-1),
        "SAMPLES": vector("samples.gpkg", points(rows, cols), cover=truth[rows, cols]),
        "CLASS_FIELD": "cover",
        "OUTPUT": "change.tif",
        **QUICK,
    }


def test_season_is_no_change_but_half_of_a_class_is_even_with_other_bands():
    truth = landscape()[1]
    later = truth.copy()
    later[:30][truth[:30] == 1] = 3  # and the samples there are stale
    results = landweave.mapchange(**two_dates(later, slice(1, 4)), CHANGED="changed.tif")
    changed, planted = read("changed.tif", 1), later != truth
    assert changed[planted].mean() > 0.95
    assert changed[~planted].mean() < 0.002
    assert (read("change.tif", 1) == 100 * truth + later).mean() > 0.97
    assert results["CHANGED_HA"] == pytest.approx(changed.sum() / 100, rel=0.01)


def test_gaps_are_nodata_and_any_part_gives_the_same_pixels():
    later = landscape()[1]
    later[40:50, 40:50] = 1
    inputs = two_dates(later)
    with rasterio.open("after.tif", "r+") as image:
        image.write(np.full((4, 10, 20), -1, np.float32), window=((0, 10), (0, 20)))
    log = logged("mapchange", **inputs)
    assert "no data at one date: 200 pixels (2%)" in log
    assert "will be missed" not in log
    whole = read("change.tif", 1)
    assert (whole == 0).sum() == (whole[:10, :20] == 0).sum() == 200
    landweave.mapchange(**inputs, EXTENT="500450,501000,4999300,4999550 [EPSG:32633]")
    assert np.array_equal(read("change.tif", 1), whole[45:70, 45:100])


def test_a_cloud_in_one_of_several_later_images_is_no_change():
    inputs = two_dates(landscape()[1])
    second = read("after.tif") * 1.3 + np.random.default_rng(3).normal(0, 40, (4, 90, 120))
    second[:, 20:60, 20:80] = -1
    inputs["AFTER"] = ["after.tif", raster("cloudy.tif", second.astype("f4"), ROLES, nodata=-1)]
    landweave.mapchange(**inputs, CHANGED="changed.tif")
    assert read("changed.tif").mean() < 0.002


def test_images_that_cannot_show_change_are_named():
    inputs = two_dates(np.ones((90, 120), int))  # at the later date, all classes look alike
    assert "Most loss of these classes will be missed: 1, 2, 3" in logged("mapchange", **inputs)


def test_dates_that_are_never_both_clear_are_refused():
    inputs = two_dates(landscape()[1])
    for name, rows in ("before.tif", slice(45)), ("after.tif", slice(45, None)):
        values = read(name).astype(np.float32)
        values[:, rows] = -1
        raster(name, values, ROLES, nodata=-1)
    refused("mapchange", "before", "after", "too few pixels", **inputs)


def test_clearings_planted_in_slovenia_are_found(data):
    folder = data / "slovenia"
    planted = plant(folder, 5, "after.tif", seed=100)
    landweave.mapchange(
        BEFORE=folder / "scene_1.tif",
        AFTER="after.tif",
        SAMPLES=folder / "reference.gpkg",
        CLASS_FIELD="class",
        OUTPUT="change.tif",
        CHANGED="changed.tif",
    )
    changed = read("changed.tif", 1)
    assert changed[planted].mean() >= 0.85
    assert changed[~planted].mean() < 0.01


def test_a_transition_has_one_colour_in_any_map():
    names = ["Forest", "Conifer", "Grass", "Crop", "Water", "Dunes", "7"]
    legend = Legend.named(dict(enumerate(names, 1)))
    hectares = np.random.default_rng(0).random((7, 7))
    every = {c.name: c.colour for c in from_to(legend, hectares)[0] if "→" in c.name}
    assert len(set(every.values())) == len(every) == 42
    other = Legend.named({10: "Grass", 20: "Dunes", 30: "Forest"})
    for coded, _ in strata(legend, hectares), from_to(other, np.ones((3, 3))):
        assert all(every[c.name] == c.colour for c in coded if "→" in c.name)
