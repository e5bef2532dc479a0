"""The default regional recipe: what it keeps, and that all its ways of predicting agree."""

import json
import zipfile
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import ROLES, job, landscape, load, points, raster, read, refused, square, vector
from scipy import ndimage
from scipy.spatial.distance import cdist
from scipy.special import softmax

import landweave
from landweave.core.features.season import Season
from landweave.core.jobs import regional
from landweave.core.learn.learners import Learner
from landweave.core.learn.picked import with_mixed_neighbourhoods
from landweave.core.learn.predictor import TrainingSet
from landweave.core.learn.sources import ImageFeatures
from landweave.core.methods.regional.method import fit_model, fit_region, prepare
from landweave.core.objects.details import line_contrast, smooth_within_edges
from landweave.core.raster.grid import Window


def feature_names(**inputs):
    landweave.mapregion(**inputs, CLASS_FIELD="cover", OUTPUT="o.tif", ASSESSMENT="a.json")
    return load()["model"]["feature_names"]


def scattered(truth, count=150):
    rows, cols = np.divmod(np.random.default_rng(1).choice(truth.size, count, False), 120)
    return vector("s.gpkg", points(rows, cols), cover=truth[rows, cols])


def test_a_river_one_pixel_wide_is_kept_from_pure_polygons_and_speckle_is_not():
    clean, truth = landscape(noise=0)
    rows = np.arange(90)
    river = rows, 10 + rows
    truth[river], clean[:, *river] = 3, clean[:, :1, 60]
    image = clean + np.random.default_rng(0).normal(0, 250, clean.shape).astype(np.float32)
    corners = [(4, 94), (64, 34), (64, 4), (34, 4), (4, 64), (34, 94), (34, 68), (4, 40)]
    cover = [truth[at] for at in corners]
    samples = vector("p.gpkg", [square(*at, 8) for at in corners], cover=cover)
    inputs = {"IMAGES": raster("i.tif", image, ROLES), "SAMPLES": samples, "CLASS_FIELD": "cover"}
    landweave.mapregion(**inputs, OUTPUT="o.tif", MODEL="m.lwmodel")
    assert (read("o.tif", 1)[river] == 3).mean() > 0.9
    assert (read("o.tif", 1) == truth).mean() > 0.99
    landweave.classify(MODEL="m.lwmodel", IMAGES="i.tif", SMOOTHING=5, OUTPUT="plain.tif")
    assert (read("plain.tif", 1)[river] == 3).mean() < 0.5


def test_north_carolinas_motorway_and_ponds_are_on_the_map(carolina):
    files = {"IMAGES": "landsat_multiband.tif", "SAMPLES": "landsat96_points.shp"}
    landweave.mapregion(
        **{k: carolina / v for k, v in files.items()}, CLASS_FIELD="id", OUTPUT="o.tif"
    )
    mapped, truth = read("o.tif", 1), read(carolina / "strata.tif", 1)
    motorway = np.s_[165:215, 150:300]  # in forest, where a plain mean leaves none of it
    assert (mapped[motorway] == 1).any(axis=0).mean() > 0.7
    waters = ndimage.label(truth == 6)[0]
    ponds = np.flatnonzero(np.bincount(waters.ravel()) < 100)
    assert np.isin(ponds, waters[mapped == 6]).sum() >= 10


def test_tiles_folds_and_a_single_fit_all_give_the_maps_own_values():
    image, truth = landscape(noise=700)
    image[:, 40:50, 55:70] = np.nan
    shapes = [square(row, col, 5) for row in (3, 35, 80) for col in (0, 33, 64, 100)]
    cover = truth[np.ix_([3, 35, 80], [0, 33, 64, 100])].ravel()
    inputs = job(image, truth) | {"SAMPLES": vector("p.gpkg", shapes, cover=cover)}

    def compare(stack, samples, layer, preset, plan, threads, feedback, *more):
        model, result = fit_region(stack, samples, layer, preset, plan, threads, feedback, *more)
        source = ImageFeatures(stack, model.features)
        whole = model.support(source, stack.grid.window).sums
        for window in (Window(0, 0, 1, 1), Window(37, 51, 20, 33), Window(83, 7, 7, 113)):
            part = model.support(source, window).sums
            assert np.array_equal(part, whole[:, *window.within(stack.grid.window)])
        at = whole[:, result.samples.rows, result.samples.cols]
        np.testing.assert_allclose(result.variant(held_out=False), at / at.sum(axis=0), atol=1e-6)
        once = fit_model(prepare(stack, preset, 1, feedback), samples, layer, plan, 1, feedback)
        assert np.array_equal(once.support(source, stack.grid.window).sums, whole)
        return model, result

    with mock.patch.object(regional, "fit_region", side_effect=compare) as fitted:
        landweave.mapregion(**inputs, OUTPUT="o.tif", MODEL="m.lwmodel", PROBABILITIES="p.tif")
    assert fitted.called
    landweave.classify(MODEL="m.lwmodel", IMAGES="image.tif", OUTPUT="a.tif", PROBABILITIES="q.tif")
    assert np.array_equal(read("p.tif"), read("q.tif"), equal_nan=True)


def test_a_model_whose_parts_do_not_fit_each_other_is_refused():
    landweave.train(**job(count=20), RECIPE="Landweave", MODEL="m.lwmodel")
    with zipfile.ZipFile("m.lwmodel") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for change in (
        lambda m: m.update(smoothing=0),
        lambda m: m["details"].update(guides=m["details"]["features"]),
        lambda m: m["details"].update(predictor=m["predictor"]),
        lambda m: m["details"].update(gain=-1),
        lambda m: m["predictor"].update(factors=m["details"]["levels"]),
        lambda m: m["predictor"]["predictor"].update(share=2),
        lambda m: (own := m["predictor"]["predictor"]["regression"]).update(
            discounts=own["landmarks"]
        ),
        lambda m: m["predictor"]["predictor"]["regression"].update(means=m["predictor"]["factors"]),
    ):
        change(manifest := json.loads(members["model.json"]))
        with zipfile.ZipFile("bad.lwmodel", "w") as archive:
            for name, content in (members | {"model.json": json.dumps(manifest)}).items():
                archive.writestr(name, content)
        refused("classify", "damaged", MODEL="bad.lwmodel", IMAGES="image.tif", OUTPUT="o.tif")


def test_an_empty_learner_follows_the_recipe_and_a_stored_position_keeps_its_meaning():
    for more, name in (
        ({}, "Blend"),
        ({"LEARNER": 0}, "LightGBM"),
        ({"RECIPE": "Watershed paper", "COMPARE": "LightGBM"}, "LightGBM"),
    ):
        landweave.mapregion(**job(count=40), **more, OUTPUT="o.tif", ASSESSMENT="a.json")
        assert load()["model"]["learner"] == name


@given(st.integers(0, 999), st.integers(1, 5))
def test_smoothing_within_edges_is_the_bilateral_filter(seed, radius):
    values, guides = np.random.default_rng(seed).random((2, 3, *[2 * radius + 1] * 2, 4), "f4")
    squared = ((np.indices(values.shape[1:3]) - radius) ** 2).sum(axis=0)
    near = np.exp(-2 * squared / radius**2) * (squared < radius**2)
    unlike = ((guides - guides[:, radius, radius][:, None, None]) ** 2).sum(axis=0)
    expected = (values * near[..., None] / (1 + unlike) ** 2).sum(axis=(1, 2))
    found = smooth_within_edges(values, guides, radius)[:, 0, 0]
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_a_line_has_contrast_and_a_lone_pixel_or_the_rim_of_the_data_has_none():
    line, lone, rim = np.eye(11), np.pad([[1.0]], 5), np.tri(11)
    squares = np.array([[line, 1 - line], [lone, 1 - lone], [rim / 2, rim / 2]], np.float32)
    found = line_contrast(np.moveaxis(squares, 0, -1), 5)[0, 0, 0]
    np.testing.assert_allclose(found, [1 - 11 / 121, 1 / 11 - 1 / 121, 0], atol=1e-6)


@pytest.mark.parametrize("present", [(0, 3), (0, 1, 3)])
def test_the_kernel_regression_follows_its_formula_and_never_gives_an_absent_class(present):
    random = np.random.default_rng(0)
    labels = random.choice(present, 300)
    bins = (random.integers(1, 9, (5, 300)) + 12 * labels).astype(np.uint8)
    bins[0, ::7] = 0
    model = Learner("Blend").fit(TrainingSet(bins, labels, np.arange(300), 4, 0)).regression
    scaled = np.where(bins.T, (bins.T - model.means) * model.scales, 0)
    metric = np.eye(5) - model.discounts.T @ model.discounts
    likeness = (1 + cdist(scaled, model.landmarks, "mahalanobis", VI=metric) ** 2) ** -8
    found = model.predict_proba(bins)
    expected = softmax(likeness @ model.weights.T + model.bias, axis=1).T
    np.testing.assert_allclose(found, expected, atol=1e-3)
    assert np.array_equal(found.argmax(axis=0), labels)


def test_mixing_moves_only_window_features_and_leaves_gaps_as_gaps():
    labels = np.arange(100) % 2
    bins = np.array([10 + 40 * labels] * 3, np.uint8)
    bins[2, labels == 0] = 0
    training = TrainingSet(bins, labels, labels, 2, 0)
    mixed = with_mixed_neighbourhoods(training, bins, np.array([0, 0.5, 1]), 1)
    assert np.array_equal(mixed.bins[0], 10 + 40 * mixed.labels)
    assert 25 < mixed.bins[1, mixed.labels == 0].max() <= 30
    assert np.array_equal(mixed.bins[2], 50 * mixed.labels)


def test_the_course_of_a_season():
    dated = [(130, "c"), (100, "a"), (110, "b"), (200, "d")]
    layers = [np.full((1, 1), value, np.float32) for value in (1, 2, 4, 1)]
    found = np.ravel(list(Season.of("NDVI", dated).compute(layers, None)))
    np.testing.assert_allclose(found, [1, 4, 2, np.sqrt(1.5), 2, (10 + 3 * 30) / 4], rtol=1e-6)


def test_mato_grosso_is_mapped_as_a_series(data):
    folder = data / "mato-grosso"
    inputs = {"SAMPLES": folder / "train.gpkg", "VALIDATION": folder / "test.gpkg"}
    inputs |= {"IMAGES": sorted(folder.glob("*.tif")), "CLASS_FIELD": "class"}
    found = landweave.mapregion(**inputs, OUTPUT="o.tif", ASSESSMENT="a.json")
    assert found["OVERALL_ACCURACY"] >= 0.92
    assert any("NDVI over time" in name for name in load()["model"]["feature_names"])


@pytest.mark.parametrize("unit", ["power", "dB"])
def test_speckled_radar_maps_alike_as_power_and_as_decibels(unit):
    truth = landscape()[1]
    means = np.array([[0, 0], [0.16, 0.04], [0.1, 0.008], [0.01, 0.002]])[truth].transpose(2, 0, 1)
    power = (means * np.random.default_rng(0).gamma(4, 1 / 4, means.shape)).astype(np.float32)
    image = raster("s1.tif", power if unit == "power" else 10 * np.log10(power), ("VV", "VH"))
    names = feature_names(IMAGES=image, SAMPLES=scattered(truth))
    assert "VH/VV" in names
    assert not any("against" in name for name in names)
    assert (read("o.tif", 1) == truth).mean() > 0.97


def test_an_embedding_gets_components_and_no_indices():
    truth, random = landscape()[1], np.random.default_rng(0)
    vectors = random.normal(size=(64, 4))[:, truth] + random.normal(0, 2, (64, *truth.shape))
    vectors = (vectors / np.linalg.norm(vectors, axis=0)).astype(np.float32)
    image = raster("e.tif", vectors, [f"A{n:02}" for n in range(64)])
    names = feature_names(IMAGES=image, SAMPLES=scattered(truth))
    assert all(name.startswith("PC") for name in names[64:])
    assert (read("o.tif", 1) == truth).mean() > 0.98
