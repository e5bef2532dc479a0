import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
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
    raster,
    read,
    refused,
)
from products import landsat, sentinel
from pyproj import Transformer

import landweave
from landweave.core.scenes.median import median


@pytest.fixture(scope="module")
def pixels(data):
    """Three clear dates of Slovenia, in the bands of a Sentinel-2 product."""
    return [
        read(data / f"slovenia/scene_{n}.tif", [2, 3, 4, 8, 5, 12, 13])[:, :100] for n in (1, 4, 5)
    ]


def composite(scenes="scenes", **inputs):
    log = logged("composite", SCENES=scenes, OUTPUT="o.tif", CLEAR_VIEWS="n.tif", **inputs)
    with rasterio.open("o.tif") as out:
        return dict(zip(out.descriptions, out.read(), strict=True)), read("n.tif"), log


def flat(value, size=20):
    return np.full((7, size, size), value)


@given(st.integers(1, 70), st.integers(0, 999))
@pytest.mark.filterwarnings("ignore:All-NaN")
def test_the_median_equals_numpys(count, seed):
    random = np.random.default_rng(seed)
    views = random.integers(-9, 9, (count, 2, 3, 99)).astype(np.float32)
    views[random.random(views.shape) < random.random()] = np.nan
    assert np.array_equal(median(list(views)), np.nanmedian(views, axis=0), equal_nan=True)


@pytest.mark.parametrize("baseline", ["02.14", "05.00"])
@pytest.mark.parametrize("packed", [False, True])
def test_sentinel_2_gives_the_same_reflectance_before_and_after_baseline_4(
    pixels, baseline, packed
):
    bands, _, _ = composite(
        sentinel("scenes", "2021-07-11", pixels[0], baseline=baseline, packed=packed)
    )
    assert [name.split()[1] for name in bands] == [
        "blue",
        "green",
        "red",
        "rededge",
        "nir",
        "swir1",
        "swir2",
    ]
    for role, values in zip(ROLES, pixels[0], strict=False):
        np.testing.assert_allclose(bands[f"Apr-Sep {role}"], values / 1e4, atol=1e-6)
    assert bands["Apr-Sep swir1"].mean() == pytest.approx(pixels[0][5].mean() / 1e4, rel=0.02)


@pytest.mark.parametrize(
    ("sensor", "packed"), [("LC08", "tar"), ("LE07", "gztar"), ("LT05", False)]
)
def test_landsat_is_scaled_exactly_once_and_its_clouds_are_masked(data, sensor, packed):
    values, qa = read(data / "chiapas/optical_1999.tif")[:, :40, :40], np.full((40, 40), 21824)
    qa[:7, 0] = 1, 21826, 54596, 22280, 23888, 21952, 30048  # then water and snow, which are clear
    landsat("scenes", "1999-11-18", values, qa, sensor, packed)
    before = set(Path("scenes").rglob("*"))
    bands, views, _ = composite()
    assert views[0, :8, 0].tolist() == [0, 0, 0, 0, 0, 1, 1, 1]
    for role, band in zip((*ROLES, "swir1", "swir2"), values, strict=True):
        np.testing.assert_allclose(bands[f"Oct-Mar {role}"][5:], band[5:] / 1e4, atol=2e-5)
    assert bands["Oct-Mar thermal"][9, 9] == pytest.approx(299.39, abs=0.005)
    assert set(Path("scenes").rglob("*")) == before


def test_each_season_is_the_median_of_its_clear_views_and_fallback_fills_only_gaps(pixels):
    scl = np.full((3, 100, 100), 4)
    scl[0, :20], scl[1, :10], scl[2, :4] = 9, 3, 10
    for day, values, mask in zip(("06-01", "07-01", "09-30"), pixels, scl, strict=True):
        sentinel("scenes", f"2021-{day}", values, mask)
    sentinel("scenes/winter", "2022-01-05", flat(500, 100), packed=True)
    sentinel("old", "2020-07-01", flat(3000, 100))
    bands, views, _ = composite(FALLBACK="old")
    red = np.array([values[2] for values in pixels]) / 1e4
    expected = np.r_[
        np.full((4, 100), 0.3), np.nanmedian(np.where(scl == 4, red, np.nan)[:, 4:], axis=0)
    ]
    np.testing.assert_allclose(bands["Apr-Sep red"], expected, atol=1e-6)
    np.testing.assert_allclose(bands["Oct-Mar red"], 0.05, atol=1e-6)
    assert views[0, [0, 5, 15, 25], 0].tolist() == [0, 1, 2, 3]
    assert {name.split()[0] for name in composite(SEASONS="6-7, 12-1")[0]} == {"Jun-Jul", "Dec-Jan"}
    refused("composite", "SEASONS", "spring", SCENES="scenes", SEASONS="spring", OUTPUT="p.tif")
    refused("composite", "months of SEASONS", SCENES="scenes", SEASONS="2", OUTPUT="p.tif")


def test_tiles_are_mosaicked_across_utm_zones_and_one_pass_is_one_view():
    sentinel("scenes", "2021-07-01", flat(1000, 40))
    sentinel(
        "scenes",
        "2021-07-01",
        flat(1000, 40),
        tile="33TWL",
        transform=TEN_METRES @ Affine.translation(30, 0),
    )
    x, y = Transformer.from_crs(32633, 32634, always_xy=True).transform(WEST + 600, NORTH)
    sentinel(
        "scenes",
        "2021-07-04",
        flat(2000, 40),
        tile="34TCR",
        crs="EPSG:32634",
        transform=Affine(10, 0, x, 0, -10, y),
    )
    bands, views, _ = composite()
    with rasterio.open("o.tif") as out:
        assert out.crs.to_epsg() == 32633
        at = [out.index(WEST + metres, NORTH - 200) for metres in (100, 350, 660, 900)]
    assert [bands["Apr-Sep red"][p] for p in at] == pytest.approx([0.1, 0.1, 0.15, 0.2])
    assert [views[0][p] for p in at] == [1, 1, 2, 1]


def test_two_sensors_share_their_common_bands():
    sentinel("scenes", "2021-07-01", flat(1000, 30))
    landsat("scenes", "2021-07-02", flat(2000, 10)[:6])
    bands, _, log = composite()
    assert (len(bands), bands["Apr-Sep nir"].shape) == (6, (30, 30))
    np.testing.assert_allclose(bands["Apr-Sep nir"], 0.15, atol=1e-4)
    assert "thermal" in log


def test_a_broken_or_cloudy_scene_is_named_and_costs_no_other(pixels):
    good = sentinel("scenes", "2021-07-01", pixels[0])
    shutil.make_archive(str(good), "zip", "scenes", good.name)
    cut = sentinel("scenes", "2021-07-02", pixels[1], packed=True)
    cut.write_bytes(cut.read_bytes()[:9000])
    sentinel("scenes", "2021-07-03", pixels[1], scl=9)
    next(sentinel("scenes", "2021-07-04", pixels[1]).rglob("*B04*")).unlink()
    next(sentinel("scenes", "2021-07-05", pixels[1]).rglob("*B03*")).write_text("junk")
    (sentinel("scenes", "2021-07-06", pixels[1]) / "MTD_MSIL2A.xml").write_text("<a>")
    landsat("scenes", "2021-07-07", pixels[1][:6], level="L1TP")
    tar = landsat("scenes", "2021-07-08", pixels[1][:6], packed="tar")
    tar.write_bytes(tar.read_bytes()[:30_000])
    half = next(sentinel("scenes", "2021-07-09", pixels[1]).rglob("*B08*"))
    half.write_bytes(half.read_bytes()[:-3000])
    bands, views, log = composite()
    np.testing.assert_allclose(bands["Apr-Sep red"], pixels[0][2] / 1e4, atol=1e-6)
    assert (views == 1).all()
    assert all(f"2021070{day}" in log for day in range(2, 10))
    assert "no clear pixel" in log


def test_nothing_usable_is_one_sentence():
    Path("empty").mkdir()
    refused("composite", "No usable scene", "empty", SCENES="empty", OUTPUT="o.tif")
    refused(
        "composite",
        "No scene has a clear pixel",
        SCENES=sentinel("s", "2021-07-01", flat(9), scl=9),
        OUTPUT="o.tif",
    )


def test_a_folder_of_plain_rasters_finds_its_dates_masks_and_strangers(data):
    bands, views, log = composite(data / "slovenia")
    clear = [read(data / f"slovenia/scene_{n}.tif", 4) for n in (1, 4, 5)]
    assert np.array_equal(bands["Apr-Sep red"], np.median(clear, axis=0))
    assert (len(bands), set(views.ravel())) == (13, {3})
    assert all(name in log for name in ("scene_2.tif", "scene_3.tif", "dem.tif", "reference.tif"))
    views = composite(data / "chiapas")[1]
    assert np.array_equal(
        views[0], 1 + np.isin(read(data / "chiapas/fmask_2002.tif", 1), (0, 1, 3))
    )


def test_a_file_for_each_band_masks_by_order_and_a_mask_band():
    Path("scenes").mkdir()
    for day, value in (("20210701", 10), ("2021-12-24", 30)):
        for role in ("red", "nir"):
            raster(f"scenes/{day}_{role}.tif", np.full((2, 2), value + len(day), np.int16))
    assert set(composite()[0]) == {"Apr-Sep red", "Apr-Sep nir", "Oct-Mar red", "Oct-Mar nir"}
    scenes = [
        raster(f"{name}.tif", np.full((2, 1, 2), value, np.int16))
        for name, value in (("a", 2), ("b", 4))
    ]
    masks = [
        raster(f"{name}.tif", np.uint8([mask]), nodata=0)
        for name, mask in (("x", [0, 1]), ("y", [0, 0]))
    ]
    assert composite(scenes, CLOUD_MASKS=masks)[0]["undated band 1"].tolist() == [[3, 4]]
    own = raster("c.tif", np.int16([[[5, 5]], [[4, 9]]]), ["red", "SCL"])
    assert composite(own)[1].ravel().tolist() == [1, 0]


def test_mapregion_and_classify_take_folders_and_map_pixels_that_lack_a_season():
    truth = landscape()[1]
    cloud = np.where(np.arange(120) < 40, 9, 4) * np.ones((90, 1), int)
    for year, seed in ((2021, 0), (2022, 2)):
        for day, scl, turn in (("07-01", cloud, 0), ("12-01", 4, 1)):
            image = landscape(seed=seed + turn)[0].clip(1).astype(int)
            sentinel(
                str(year), f"{year}-{day}", image[[0, 1, 2, 3, 2, 3, 3]], scl, packed=bool(turn)
            )
    inputs = job(**QUICK) | {"IMAGES": "2021", "FEATURES": "Indices"}
    assert "lacks “Apr-Sep blue”" in logged(
        "mapregion", **inputs, OUTPUT="a.tif", MODEL="m.lwmodel", ASSESSMENT="a.json"
    )
    assert {"Apr-Sep NDVI", "Oct-Mar NDVI"} <= set(load()["model"]["feature_names"])
    landweave.classify(MODEL="m.lwmodel", SCENES="2022", OUTPUT="b.tif")
    landweave.composite(SCENES="2022", OUTPUT="c.tif")
    landweave.classify(MODEL="m.lwmodel", IMAGES="c.tif", OUTPUT="d.tif")
    assert min((read(name, 1) == truth).mean() for name in ("a.tif", "b.tif")) > 0.98
    assert np.array_equal(read("b.tif"), read("d.tif"))
    assert not list(Path().glob(".landweave*"))


def test_more_scenes_than_a_process_may_open_at_its_start():
    resource = pytest.importorskip("resource", reason="Windows has no such limit")
    days = np.arange("2021-01-01", "2021-05-01", dtype="datetime64[D]")
    scenes = [raster(f"s_{day}.tif", np.full((4, 2, 2), 7, np.uint8)) for day in days]
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, limits[1]))
    try:
        landweave.composite(SCENES=scenes, SEASONS="year", OUTPUT="o.tif", CLEAR_VIEWS="n.tif")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert (read("n.tif") == len(days)).all()
