import numpy as np
import pytest
import rasterio
from affine import Affine
from making import (
    NORTH,
    QUICK,
    ROLES,
    TEN_METRES,
    WEST,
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

import landweave
from landweave.core.catalogue.mapping import LEARNERS
from landweave.core.raster.region import Region

EVERYTHING = {"FEATURES": "Indices,Texture,Neighbourhood,Terrain", "SMOOTHING": 3}
LIGHT = {"CNN": "steps=40", "SVM": "", "Neural network": "", "Logistic regression": ""}
OUTPUTS = {"OUTPUT": "map.tif", "CONFIDENCE": "sure.tif", "PROBABILITIES": "shares.tif"}


@pytest.mark.parametrize(("samples", "least"), [("points", 0.73), ("polygons", 0.64)])
def test_north_carolina_with_only_the_required_parameters(carolina, samples, least):
    landweave.mapregion(
        IMAGES=carolina / "landsat_multiband.tif",
        SAMPLES=carolina / f"landsat96_{samples}.shp",
        CLASS_FIELD="id",
        OUTPUT="map.tif",
    )
    mapped, reference = read("map.tif", 1), read(carolina / "strata.tif", 1)
    assert np.array_equal(mapped > 0, read(carolina / "landsat_multiband.tif", 1) > 0)
    assert (mapped == reference)[(mapped > 0) & (reference > 0)].mean() >= least


@pytest.mark.parametrize("learner", ["LightGBM", "random forest", 2, *LEARNERS[3:]])
def test_each_learner_maps_and_its_model_maps_the_same_again(learner):
    inputs = job(LEARNER=learner)
    results = landweave.mapregion(**inputs, **OUTPUTS, MODEL="m.lwmodel")
    mapped, shares = read("map.tif", 1), read("shares.tif")
    assert results["OVERALL_ACCURACY"] > 0.97
    assert (mapped == landscape()[1]).mean() > 0.97
    assert np.array_equal(shares.argmax(axis=0) + 1, mapped)
    np.testing.assert_allclose(shares.sum(axis=0), 1, atol=1e-5)
    assert 0.85 < read("sure.tif").mean() <= 1
    landweave.classify(MODEL="m.lwmodel", IMAGES=inputs["IMAGES"], OUTPUT="again.tif")
    assert np.array_equal(read("again.tif", 1), mapped)


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_result_is_the_same_for_any_threads_tile_order_and_extent(learner, monkeypatch):
    image, truth = landscape(600, 700, noise=900)
    image[:, 500:530, 490:520] = np.nan
    heights = np.random.default_rng(0).random((400, 600)) * 50
    dem = raster(
        "dem.tif", heights, crs="EPSG:4326", transform=Affine(2e-4, 0, 14.99, 0, -2e-4, 45.16)
    )
    inputs = job(
        image,
        truth,
        DEM=dem,
        LEARNER=learner,
        LEARNER_OPTIONS=LIGHT.get(learner, "n_estimators=15"),
        APPLICABILITY="unlike.tif",
        **EVERYTHING,
        **OUTPUTS,
    )

    def result(**extra):
        landweave.mapregion(**inputs, **extra)
        return np.concatenate([read(path) for path in (*OUTPUTS.values(), "unlike.tif")])

    whole = result(THREADS=1)
    part = result(THREADS=2, EXTENT=(WEST + 4010, WEST + 6500, NORTH - 5550, NORTH - 330))
    assert np.array_equal(part, whole[:, 33:555, 401:650], equal_nan=True)
    tiles = Region.tiles
    monkeypatch.setattr(Region, "tiles", lambda *given: tiles(*given)[::-1])
    assert np.array_equal(result(THREADS=3), whole, equal_nan=True)


def test_the_map_has_no_seam_where_tiles_meet():
    image, truth = landscape(100, 700, noise=900)
    landweave.mapregion(
        **job(image, truth, **OUTPUTS),
        FEATURES="Indices,Texture,Neighbourhood",
        SMOOTHING=3,
        MODEL="m.lwmodel",
    )
    shifted = raster("shifted.tif", image[:, :, 300:], ROLES)
    landweave.classify(MODEL="m.lwmodel", IMAGES=shifted, OUTPUT="o.tif", PROBABILITIES="p.tif")
    assert np.array_equal(read("p.tif")[:, :, 20:], read("shares.tif")[:, :, 320:])


def test_a_nodata_pixel_is_nodata_in_every_output_and_nowhere_else():
    image, truth = landscape()
    image[:, 40, 50], image[:, 3, 4] = np.nan, np.inf
    landweave.mapregion(
        **job(image, truth, **OUTPUTS, SMOOTHING=2, FEATURES="Texture,Neighbourhood")
    )
    landweave.smooth(INPUT="map.tif", OUTPUT="votes.tif")
    landweave.smooth(INPUT="shares.tif", OUTPUT="smooth.tif")
    for path in (*OUTPUTS.values(), "votes.tif", "smooth.tif"):
        with rasterio.open(path) as file:
            assert (file.read(masked=True).mask == ~np.isfinite(image[0])).all(), path


def test_a_pixel_that_lacks_one_season_or_the_dem_is_still_mapped_well():
    (summer, truth), winter = landscape(noise=30), landscape(seed=5, noise=150)[0]
    dem = raster("dem.tif", truth[:, :60].astype(np.float32) * 100)
    inputs = job(summer, truth, DEM=dem)
    inputs["IMAGES"].append(raster("winter.tif", winter, ROLES))
    landweave.mapregion(**inputs, OUTPUT="map.tif", MODEL="m.lwmodel", SMOOTHING=0)
    summer[1, :45] = np.nan
    images = [raster("cloudy.tif", summer, ROLES), "winter.tif"]
    landweave.classify(MODEL="m.lwmodel", IMAGES=images, DEM=dem, OUTPUT="next.tif")
    assert (read("next.tif", 1) == truth)[:45, 60:].mean() > 0.95
    refused("classify", "elevation model", "DEM", MODEL="m.lwmodel", IMAGES=images, OUTPUT="o.tif")


def test_images_that_overlap_in_part_are_mapped_whole_in_any_order():
    (image, truth), inputs = landscape(), job(**QUICK, OUTPUT="o.tif")
    east = raster(
        "e.tif", image[:, :, 50:], ROLES, transform=TEN_METRES @ Affine.translation(50, 0)
    )
    images = [raster("w.tif", image[:, :, :70], ROLES), east]
    for order in (images, images[::-1]):
        assert "tile of scene 1" in logged("mapregion", **inputs | {"IMAGES": order})
        assert (read("o.tif", 1) == truth).mean() > 0.97


def test_texture_or_neighbourhood_is_chosen_from_few_polygons_when_only_that_tells_classes_apart():
    rows, cols = np.indices((200, 200))
    truth = (rows // 40 + cols // 40) % 2 + 1
    fine, coarse = (rows + cols) % 2, (rows // 8 + cols // 8) % 2
    image = np.where(truth == 1, fine, coarse) * 100 + np.random.default_rng(0).normal(
        0, 3, (200, 200)
    )
    corners = [(r, c) for r in range(0, 200, 40) for c in range(0, 120, 40)]
    polygons = vector(
        "p.gpkg",
        [square(r + 10, c + 10, 20) for r, c in corners],
        cover=[truth[at] for at in corners],
    )
    landweave.mapregion(
        IMAGES=raster("i.tif", image), SAMPLES=polygons, CLASS_FIELD="cover", OUTPUT="o.tif"
    )
    assert (read("o.tif", 1) == truth).mean() > 0.85


@pytest.mark.parametrize("codes", [(0, 1, 255), (111, 312, 5000), (-2, 2, 100_000)])
def test_the_map_keeps_the_users_codes(codes):
    image, truth = landscape()
    truth = np.array([0, *codes])[truth]
    landweave.mapregion(**job(image, truth, **QUICK), OUTPUT="o.tif", REPORT="r.html")
    with rasterio.open("o.tif") as out:
        assert (out.read(1) == truth).mean() > 0.99
        assert out.nodata not in codes


def test_train_uses_the_bands_as_they_are_and_classify_matches_them_by_name():
    (image, truth), inputs = landscape(), job()
    inputs["IMAGES"] = raster("ac.tif", image[[0, 3]], "ac")
    assert "2 features" in logged("train", **inputs, MODEL="m.lwmodel")
    landweave.classify(
        MODEL="m.lwmodel", IMAGES=raster("abc.tif", image[[0, 1, 3]], "abc"), OUTPUT="o.tif"
    )
    assert (read("o.tif", 1) == truth).mean() > 0.99
    refused(
        "classify",
        "“c”",
        MODEL="m.lwmodel",
        IMAGES=raster("ab.tif", image[:2], "ab"),
        OUTPUT="p.tif",
    )


def test_finer_images_are_brought_to_the_pixel_size_that_windows_were_trained_on():
    landweave.mapregion(
        **job(**QUICK | {"FEATURES": "Neighbourhood"}), OUTPUT="a.tif", MODEL="m.lwmodel"
    )
    fine = raster(
        "fine.tif",
        landscape()[0].repeat(2, 1).repeat(2, 2),
        ROLES,
        transform=TEN_METRES @ Affine.scale(0.5),
    )
    assert "resampled" in logged("classify", MODEL="m.lwmodel", IMAGES=fine, OUTPUT="b.tif")
    assert (read("a.tif") == read("b.tif")).mean() > 0.999


def test_a_class_wholly_on_nodata_is_named():
    image, truth = landscape()
    image[:, truth == 3] = np.nan
    landweave.mapregion(**job(image, truth, **QUICK), OUTPUT="o.tif", ASSESSMENT="a.json")
    assert "not on the map: 3" in " ".join(load()["notes"])
    assert load()["dropped"]["on nodata in the images"] > 30
    image[:, truth == 2] = np.nan
    refused("mapregion", "only one usable class", "on nodata", **job(image, truth), OUTPUT="p.tif")


def test_inputs_that_do_not_overlap_are_named():
    far = raster("far.tif", landscape()[0], transform=Affine(10, 0, WEST + 50_000, 0, -10, NORTH))
    inputs = job(OUTPUT="o.tif")
    refused("mapregion", "far.tif", "does not overlap", **inputs, DEM=far)
    refused("mapregion", "far.tif", "image.tif", **inputs | {"IMAGES": [*inputs["IMAGES"], far]})


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"LEARNER": "Oracle"}, ["LEARNER", "Random forest"]),
        ({"LEARNER_OPTIONS": "n_estimator=5"}, ["did you mean n_estimators"]),
        ({"LEARNER_OPTIONS": "learning_rate=0,1"}, ["name=value"]),
        ({"LEARNER_OPTIONS": "learning_rate=-1"}, ["learning_rate"]),
        ({"LEARNER": "Random forest", "LEARNER_OPTIONS": "max_depth=deep"}, ["max_depth"]),
        ({"LEARNER": "XGBoost", "LEARNER_OPTIONS": "subsample=7"}, ["subsample"]),
        ({"SAMPLE": "x"}, ["did you mean SAMPLES"]),
        ({"CLASS_FIELD": None}, ["CLASS_FIELD", "required"]),
        ({"THREADS": -1}, ["THREADS"]),
        ({"FEATURES": "Terrain"}, ["DEM"]),
    ],
)
def test_bad_parameters_get_one_sentence(inputs, words):
    refused("mapregion", *words, **job(OUTPUT="o.tif") | inputs)


def test_smoothing_removes_speckle_and_a_tie_is_still_a_class():
    values = np.full((9, 9), 4, np.uint8)
    values[4, 4] = 9
    landweave.smooth(INPUT=raster("a.tif", values), OUTPUT="o.tif")
    assert (read("o.tif") == 4).all()
    landweave.smooth(INPUT=raster("b.tif", np.full((2, 3, 3), 50, np.uint8)), OUTPUT="o.tif")
    assert (read("o.tif") == 1).all()


def test_smoothing_refuses_what_is_neither_classes_nor_probabilities():
    image = landscape()[0]
    refused("smooth", "no class map", INPUT=raster("a.tif", image[0]), OUTPUT="o.tif")
    refused("smooth", "not class probabilities", INPUT=raster("b.tif", image), OUTPUT="o.tif")


def test_smoothing_keeps_names_and_colours():
    image, truth = landscape()
    inputs = job(image, truth, **QUICK)
    inputs["SAMPLES"] = vector(
        "n.gpkg", points([5, 6, 35, 36], [5] * 4), cover=["Wood", "Wood", "Town", "Town"]
    )
    landweave.mapregion(**inputs, **OUTPUTS)
    for source in ("map.tif", "shares.tif"):
        landweave.smooth(INPUT=source, OUTPUT="o.tif")
        with rasterio.open("o.tif") as ours, rasterio.open("map.tif") as first:
            assert "Town" in ours.tags()["LANDWEAVE_LEGEND"]
            assert ours.colormap(1)[1] == first.colormap(1)[1]
