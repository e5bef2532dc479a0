from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import QUICK, job, landscape, load, points, raster, read, refused, square, vector
from scipy import ndimage

import landweave
from landweave.core.learn.calibration import Calibration
from landweave.core.learn.folds import spatial_folds

AREA = np.random.default_rng(0).random((3000, 2)) * 10_000


@given(st.integers(0, 999), st.integers(2, 60))
def test_no_polygon_is_on_both_sides(seed, count):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(count), 5)
    places = random.random((count, 2))[groups] * 10_000 + random.random((len(groups), 2)) * 50
    folds = spatial_folds(places, groups, groups % 2, AREA, seed)
    assert len(np.unique(np.c_[groups, folds.of], axis=0)) == count
    assert set(folds.of) == set(folds.scored) == set(range(min(count, 5)))


def test_clustered_points_stay_together_and_scattered_ones_need_no_blocks():
    random, each = np.random.default_rng(0), np.arange(600)
    clustered = AREA[each // 30] + random.normal(0, 20, (600, 2))
    folds = spatial_folds(clustered, each, each % 3, AREA, 0)
    assert len(np.unique(np.c_[each // 30, folds.of], axis=0)) <= 24
    assert (
        spatial_folds(random.random((600, 2)) * 10_000, each, each % 3, AREA, 0).block_metres == 0
    )


def meaningless_polygons():
    """Smooth fields, in which a model can recognise a place but never a class."""
    random = np.random.default_rng(0)
    image = ndimage.gaussian_filter(random.normal(size=(4, 300, 300)), (0, 6, 6)).astype(np.float32)
    shapes = [square(row, col, 5) for row in range(5, 300, 30) for col in range(5, 300, 30)]
    layer = vector("p.gpkg", shapes, cover=random.permutation(100) % 2 + 1)
    return {
        "IMAGES": raster("i.tif", image),
        "SAMPLES": layer,
        "CLASS_FIELD": "cover",
        "OUTPUT": "o.tif",
    }


def test_spatial_folds_score_chance_where_a_random_split_claims_success():
    inputs = meaningless_polygons() | {"ASSESSMENT": "a.json"}
    assert landweave.mapregion(**inputs)["OVERALL_ACCURACY"] < 0.62
    low, high = load()["overall_interval"]
    assert low < 0.5 < high
    assert high - low > 0.14  # that of 100 polygons, not of 2,500 pixels
    assert landweave.mapregion(**inputs, SPLIT="Random 70/30 split")["OVERALL_ACCURACY"] > 0.95
    assert "overstates" in load()["basis"]


@pytest.mark.parametrize("split", ["Spatial folds", "Random 70/30 split"])
@pytest.mark.parametrize("algorithm", ["mapregion", "train"])
def test_few_polygons_finish_and_a_class_with_one_is_named(split, algorithm):
    corners = [
        (2, 2),
        (12, 12),
        (2, 92),
        (32, 62),
        (62, 32),
        (2, 32),
        (12, 42),
        (32, 2),
        (32, 92),
        (62, 62),
        (2, 62),
    ]
    names = ["Wood"] * 5 + ["Field"] * 5 + ["Lake"]
    layer = vector("p.gpkg", [square(*at, 5) for at in corners], cover=names)
    output = {"OUTPUT": "o.tif"} if algorithm == "mapregion" else {"MODEL": "m.lwmodel"}
    getattr(landweave, algorithm)(
        **job() | {"SAMPLES": layer}, **output, SPLIT=split, ASSESSMENT="a.json"
    )
    assert np.trace(load()["matrix"]) > 0.85 * np.sum(load()["matrix"])
    assert any("only one place" in n and "Lake" in n for n in load()["notes"]) == (
        split == "Spatial folds"
    )


@pytest.mark.parametrize(
    "shapes", [[square(2, 2, 5), square(2, 32, 5)], list(points([2, 2], [2, 32]))]
)
def test_the_fewest_possible_samples_still_give_a_map_and_a_report(shapes):
    layer = vector("p.gpkg", shapes, cover=[1, 2])
    landweave.mapregion(**job() | {"SAMPLES": layer}, OUTPUT="o.tif", REPORT="r.html")
    assert (read("o.tif", 1)[2, 2], read("o.tif", 1)[2, 32]) == (1, 2)
    assert "only one place" in Path("r.html").read_text()


@pytest.mark.parametrize("algorithm", ["mapregion", "train"])
def test_validation_is_measured_on_the_delivered_map_without_the_training_places(algorithm):
    image, truth = landscape(noise=900)
    names = np.array(["", "Wood", "Field", "Lake"], object)
    corners = [(r, c) for r in (2, 32) for c in (2, 32, 62)]
    inputs = job(image, truth, SMOOTHING=2, MODEL="m.lwmodel", ASSESSMENT="a.json")
    inputs["SAMPLES"] = vector(
        "t.gpkg", [square(*at, 25) for at in corners], cover=[names[truth[at]] for at in corners]
    )
    rows, cols = np.r_[np.arange(60, 90), 3, 4, 5], np.r_[np.arange(0, 120, 4), 3, 4, 5]
    labels = [name.upper() for name in names[truth[rows, cols]]]
    labels[0] = "Swamp"
    inputs["VALIDATION"] = vector("v.gpkg", points(rows, cols), cover=labels)
    output = {"OUTPUT": "o.tif"} if algorithm == "mapregion" else {}
    accuracy = getattr(landweave, algorithm)(**inputs, **output)["OVERALL_ACCURACY"]
    landweave.classify(MODEL="m.lwmodel", IMAGES=inputs["IMAGES"], OUTPUT="o.tif")
    mapped = np.array(["", "FIELD", "LAKE", "WOOD"])[read("o.tif", 1)[rows, cols]]
    assert accuracy == pytest.approx(np.mean(mapped[:30] == labels[:30]))
    assert load()["dropped"] == {"on the training samples": 3}
    assert [c["name"] for c in load()["classes"]] == ["Field", "Lake", "Wood", "Swamp"]


def test_the_training_samples_cannot_validate():
    inputs = job(OUTPUT="o.tif")
    refused("mapregion", "overlaps the training samples", **inputs, VALIDATION=inputs["SAMPLES"])


def test_a_mislabelled_sample_is_the_suspect():
    image, truth = landscape()
    rows, cols = np.divmod(np.arange(7, truth.size, 53), 120)
    labels = truth[rows, cols]
    labels[40] = labels[40] % 3 + 1
    layer = vector("s.gpkg", points(rows, cols), cover=labels)
    landweave.train(
        **job(image, truth) | {"SAMPLES": layer}, MODEL="m.lwmodel", ASSESSMENT="a.json"
    )
    assert load()["suspects"]["id"] == [41]
    assert load()["suspects"]["predicted"] == [truth[rows[40], cols[40]]]


def test_importance_finds_the_band_that_matters():
    image, truth = landscape()
    image[:3] = np.random.default_rng(0).random((3, *truth.shape))
    landweave.mapregion(**job(image, truth, **QUICK), OUTPUT="o.tif", ASSESSMENT="a.json")
    first, second = load()["importance"][:2]
    assert first["feature"] == "nir"
    assert first["value"] > 5 * second["value"]


def test_calibration_corrects_overconfidence():
    random = np.random.default_rng(0)
    odds = random.normal(1, 1, 20_000)
    claimed, chance = 1 / (1 + np.exp(-2 * odds)), 1 / (1 + np.exp(-odds))
    fitted = Calibration.fit(claimed, random.random(len(odds)) < chance)
    assert np.abs(fitted.confidence(claimed) - chance).mean() < 0.01
