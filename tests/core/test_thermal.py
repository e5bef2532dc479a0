from pathlib import Path

import numpy as np
import pytest
import rasterio
from affine import Affine
from making import TEN_METRES, load, logged, points, raster, read, refused, vector
from rasterio.enums import ColorInterp
from rasterio.warp import calculate_default_transform, reproject

import landweave

RANDOM = np.random.default_rng(0)
SIZES = [12, 21, 9, 18, 15, 12, 24, 9, 18, 12, 21, 9]
FIELDS = np.arange(120).reshape(10, 12).repeat(SIZES[:10], 0).repeat(SIZES, 1)
TRUTH = RANDOM.integers(1, 4, 120)[FIELDS]
# Classes 2 and 3 look alike, and only their warmth tells them apart.
OPTICAL = (
    RANDOM.uniform(0, 60, (3, 120))[:, FIELDS]
    + 120 * (TRUTH == 1)
    + RANDOM.normal(30, 3, (3, 150, 180))
).astype(np.uint8)
WARMTH = (
    (10 * (TRUTH == 3) + OPTICAL[0] / 20).reshape(50, 3, 60, 3).mean(axis=(1, 3)).astype(np.float32)
)
COARSE = TEN_METRES @ Affine.scale(3)
QUICK = {"SPATIAL_FEATURES": "GLCM,Wavelets", "SCALE": 15}


def job(thermal=None, **extra):
    at = np.divmod(np.random.default_rng(1).choice(TRUTH.size, 300, replace=False), 180)
    return {
        "OPTICAL": raster("optical.tif", OPTICAL),
        "THERMAL": thermal or raster("thermal.tif", WARMTH, transform=COARSE),
        "SAMPLES": vector("samples.gpkg", points(*at), cover=TRUTH[at]),
        "CLASS_FIELD": "cover",
        "OUTPUT": "o.tif",
        **QUICK,
        **extra,
    }


def right():
    return read("o.tif", 1) == TRUTH


def ladder():
    return {row["name"]: row["overall_accuracy"] for row in load()["sections"][0]["rows"]}


def test_the_ladder_shows_what_the_thermal_image_added():
    inputs = job(
        SPATIAL_FEATURES=None,
        SCALE=None,
        ASSESSMENT="a.json",
        REPORT="r.html",
        SEGMENTS="s.tif",
        CONFIDENCE="c.tif",
    )
    found, steps = landweave.mapopticalthermal(**inputs), ladder()
    assert list(steps) == [
        "Optical",
        "Thermal",
        "Joint",
        "Fused",
        "Objects",
        "Objects without thermal",
    ]
    assert found["OVERALL_ACCURACY"] == steps["Objects"] > 0.98 > 0.9 > steps["Optical"]
    assert right().mean() > 0.98
    assert len(load()["sections"][2]["rows"]) == 18
    assert len(np.unique(read("s.tif") * 4 + read("o.tif"))) == read("s.tif").max()
    assert not load()["model"]["thermal_moved"]


@pytest.mark.parametrize(
    ("options", "low", "high"),
    [
        ({"STRATEGY": "Spectral", "SENSORS": "Optical"}, 0.6, 0.95),
        ({"STRATEGY": "Spectral-spatial"}, 0.9, 1),
        ({"STRATEGY": "Joint", "SPATIAL_FEATURES": "EMP,DMP,EAP"}, 0.97, 1),
        (
            {
                "FUSION_RULE": "Majority",
                "LEARNER": "LightGBM",
                "LEARNER_OPTIONS": "n_estimators=20",
            },
            0.97,
            1,
        ),
        ({"FUSION_RULE": "Summed probability", "RECIPE": "Optical-thermal paper"}, 0.97, 1),
        pytest.param(
            {"FUSION_RULE": "Feature stacking", "LEARNER": "CNN", "LEARNER_OPTIONS": "steps=100"},
            0.9,
            1,
            id="CNN",
        ),
    ],
)
def test_every_strategy_and_rule_maps(options, low, high):
    landweave.mapopticalthermal(**job(**options))
    assert low < right().mean() <= high


def test_where_thermal_ends_the_optical_image_maps_alone_and_alpha_is_a_mask():
    inputs = job(raster("half.tif", WARMTH[:, :30], transform=COARSE), ASSESSMENT="a.json")
    alpha = np.full((1, 150, 180), 255, np.uint8)
    alpha[:, :15, :15] = 0
    with rasterio.open(raster("optical.tif", np.r_[OPTICAL, alpha]), "r+") as file:
        file.colorinterp = [*file.colorinterp[:3], ColorInterp.alpha]
    landweave.mapopticalthermal(**inputs)
    assert np.array_equal(read("o.tif") == 0, alpha == 0)
    assert right()[15:, :90].mean() > 0.97
    assert right()[:, 90:][TRUTH[:, 90:] == 1].mean() > 0.97
    assert "optical band 4" not in load()["model"]["feature_names"]
    assert "that the thermal image covers" in load()["sections"][0]["text"]


def test_200_thermal_bands_in_another_crs():
    bounds = rasterio.transform.array_bounds(50, 60, COARSE)
    transform, width, height = calculate_default_transform(
        "EPSG:32633", "EPSG:4326", 60, 50, *bounds
    )
    warped = np.full((height, width), np.nan, np.float32)
    reproject(
        WARMTH,
        warped,
        COARSE,
        src_crs="EPSG:32633",
        dst_transform=transform,
        dst_crs="EPSG:4326",
        dst_nodata=np.nan,
    )
    cube = warped * np.linspace(0.5, 1, 200)[:, None, None] + RANDOM.normal(
        0, 3, (200, height, width)
    )
    landweave.mapopticalthermal(
        **job(raster("cube.tif", cube.astype(np.float32), crs="EPSG:4326", transform=transform))
    )
    assert right().mean() > 0.96


def test_a_shifted_thermal_image_is_found_and_moved_back():
    inputs = job(raster("off.tif", WARMTH, transform=COARSE @ Affine.translation(3, -2)))
    log = logged("mapopticalthermal", **inputs)
    west, south = (float(part.split()[0]) for part in log.split("was moved ")[1].split(" and ")[:2])
    assert "m west and" in log
    assert (west, south) == (pytest.approx(90, abs=4), pytest.approx(60, abs=4))
    aligned = right().mean()
    landweave.mapopticalthermal(**inputs, ALIGN=False)
    assert aligned > 0.98 > right().mean()


def test_regular_blocks_that_repeat_within_the_reach_are_not_taken_for_a_shift():
    blocks = np.arange(120).reshape(10, 12).repeat(15, 0).repeat(15, 1)
    inputs = job(
        raster("t.tif", RANDOM.random(120, np.float32)[blocks[::3, ::3]], transform=COARSE),
        STRATEGY="Spectral",
    )
    raster("optical.tif", RANDOM.integers(1, 255, (3, 120), np.uint8)[:, blocks])
    assert "moved" not in logged("mapopticalthermal", **inputs)


def test_validation_is_scored_on_the_delivered_map():
    at = np.divmod(np.arange(7, TRUTH.size, 101), 180)
    landweave.mapopticalthermal(
        **job(
            VALIDATION=vector("v.gpkg", points(*at), cover=TRUTH[at]),
            ASSESSMENT="a.json",
            MIN_AREA=0.1,
        )
    )
    assert (
        load()["overall_accuracy"]
        == ladder()["Objects"]
        == pytest.approx(right()[at].mean(), abs=0.005)
    )
    assert ladder()["Fused"] > 0.95 > ladder()["Optical"]


def test_images_that_do_not_overlap_are_refused():
    far = raster("far.tif", WARMTH, transform=COARSE @ Affine.translation(500, 0))
    refused("mapopticalthermal", "far.tif", "does not overlap", "optical.tif", **job(far))
    refused(
        "mapopticalthermal",
        "empty.tif",
        "has no data where",
        **job(raster("empty.tif", WARMTH * np.nan, transform=COARSE)),
    )
    refused(
        "mapopticalthermal",
        "corner.tif",
        "fewer than two classes",
        **job(raster("corner.tif", WARMTH[:3, :3], transform=COARSE)),
    )


def test_chiapas_is_mapped_from_its_real_thermal_band(data):
    folder = data / "chiapas"
    inputs = {
        "OPTICAL": folder / "optical_1999.tif",
        "THERMAL": folder / "thermal_1999.tif",
        "SAMPLES": folder / "samples.gpkg",
    }
    landweave.mapopticalthermal(
        **inputs, CLASS_FIELD="class", OUTPUT="o.tif", ASSESSMENT="a.json", REPORT="r.html"
    )
    assert ladder()["Objects"] > 0.8 > ladder()["Thermal"]
    assert "What each step added" in Path("r.html").read_text()


@pytest.mark.parametrize("names", [("optical.tif", "thermal.tif"), ("a.tif", "b.tif")])
def test_swapped_images_of_one_pixel_size_are_refused(names):
    inputs = job()
    optical, thermal = raster(names[0], OPTICAL), raster(names[1], WARMTH.repeat(3, 0).repeat(3, 1))
    refused("mapopticalthermal", "swap", **inputs | {"OPTICAL": thermal, "THERMAL": optical})


def test_real_warmth_is_a_clear_gain_in_the_log_without_any_report():
    assert "brings a clear gain" in logged("mapopticalthermal", **job())


@pytest.mark.parametrize(("seed", "noise"), [(0, False), (1, False), (0, True), (1, True)])
def test_the_verdict_on_chiapas_is_the_same_for_any_seed_and_noise_gains_nothing(data, seed, noise):
    folder, thermal = data / "chiapas", data / "chiapas/thermal_1999.tif"
    if noise:
        with rasterio.open(thermal) as real:
            values = np.random.default_rng(seed).normal(size=real.shape).astype(np.float32)
            thermal = raster("noise.tif", values, crs=real.crs, transform=real.transform)
    inputs = {"OPTICAL": folder / "optical_1999.tif", "SAMPLES": folder / "samples.gpkg"}
    log = logged(
        "mapopticalthermal",
        **inputs,
        THERMAL=thermal,
        CLASS_FIELD="class",
        SEED=seed,
        OUTPUT="o.tif",
    )
    assert "brings no clear gain" in log
