"""The same ground gives the same map, however its images come."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
from affine import Affine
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
    vector,
)

import landweave
from landweave.core.catalogue import Layer
from landweave.core.features.bands import Band
from landweave.core.features.series import fill_series
from landweave.core.raster.source import Raster


def values_of(path):
    opened = Raster(Layer.at(str(path)))
    return opened.read(opened.grid.window, opened.bands)


def moved(rows, cols):
    return TEN_METRES @ Affine.translation(cols, rows)


def mapped(inputs, images, **more):
    log = logged("mapregion", **inputs | {"IMAGES": images, "OUTPUT": "map.tif"} | more)
    return read("map.tif", 1), log


def whole_numbers(**options):
    image, truth = landscape(**options)
    return image.clip(1).astype(np.uint16), truth


@pytest.mark.parametrize("seed", range(3))
def test_the_same_ground_gives_the_same_map(seed):
    random = np.random.default_rng(seed)
    image, truth = whole_numbers(height=60, width=70, seed=seed, noise=600)
    inputs = job(image, truth, **QUICK) | {
        "FEATURES": "Indices,Neighbourhood,Texture",
        "SMOOTHING": 2,
    }
    expected, _ = mapped(inputs, inputs["IMAGES"])
    assert 0.8 < (expected == truth).mean() < 1  # so that a small change would show
    order, (row, col) = random.permutation(4), random.integers(15, 45, 2)
    corners = [
        (r, c)
        for r in (slice(0, row + 3), slice(row, None))
        for c in (slice(0, col), slice(col, None))
    ]
    forms = {
        "band files": [raster(f"x_{ROLES[at]}.tif", image[at]) for at in order],
        "band order": raster("order.tif", image[order], [ROLES[at] for at in order]),
        "tiles": [
            raster(f"tile{at}.tif", image[:, r, c], ROLES, transform=moved(r.start, c.start))
            for at in order
            for r, c in [corners[at]]
        ],
        "south-up": raster(
            "south.tif", image[:, ::-1], ROLES, transform=TEN_METRES @ Affine(1, 0, 0, 0, -1, 60)
        ),
    }
    for form, images in forms.items():
        assert np.array_equal(mapped(inputs, images)[0], expected), form
    rim = random.integers(2, 9)
    framed = np.pad(image, ((0, 0), (rim, rim), (rim, rim)), constant_values=[0, 65535][seed % 2])
    found, _ = mapped(inputs, raster("collar.tif", framed, ROLES, transform=moved(-rim, -rim)))
    assert np.array_equal(found, np.pad(expected, rim))


def test_a_real_cloudy_series_is_mapped_whole(data):
    folder = data / "slovenia-series"
    inputs = {"SAMPLES": folder / "train_points.gpkg", "CLASS_FIELD": "class"}
    found, _ = mapped(inputs, sorted(folder.glob("ndvi_*.tif")))
    truth = read(folder / "reference.tif", 1)
    assert found.all()
    assert (found == truth)[truth > 0].mean() >= 0.92


@pytest.mark.parametrize("seed", range(5))
def test_a_series_is_filled_as_numpy_interpolates(seed):
    random = np.random.default_rng(seed)
    days = random.permutation(28)[:8] + 1
    values = random.random((8, 1, 50), np.float32)
    values[random.random(values.shape) < 0.6] = np.nan
    bands = [Band("f", 1, 1, "x", label=str(d), date=f"2021-02-{d:02}", series="x") for d in days]
    filled = values.copy()
    fill_series(bands, dict(zip(map(str, days), filled, strict=True)))
    order = np.argsort(days)
    for before, after in zip(values[order, 0].T, filled[order, 0].T, strict=True):
        clear = np.isfinite(before)
        expected = (
            np.interp(days[order], days[order][clear], before[clear]) if clear.any() else before
        )
        np.testing.assert_allclose(after, expected, atol=1e-6)


def halves(image, truth, east_names=ROLES, **names):
    rows, cols = np.indices((18, 11)).reshape(2, -1) * 5
    samples = vector("west.gpkg", points(rows, cols), cover=truth[rows, cols])
    return {"SAMPLES": samples, "CLASS_FIELD": "cover", **QUICK}, [
        raster(names.get("west", "w.tif"), image[:, :, :60], ROLES),
        raster(names.get("east", "e.tif"), image[:, :, 60:], east_names, transform=moved(0, 60)),
    ]


@pytest.mark.parametrize("names", [{}, {"west": "a_20210701.tif", "east": "b_20210708.tif"}])
def test_neighbouring_tiles_are_a_mosaic_with_samples_in_one(names):
    image, truth = landscape()
    found, log = mapped(*halves(image, truth, **names))
    assert (found == truth).mean() > 0.99
    assert log.count("tile of scene 1") == 2


def test_no_pixel_is_mapped_from_an_image_that_no_sample_saw():
    image, truth = landscape()
    inputs, images = halves(image, truth)
    images[1] = raster("other.tif", image[:3, :, 58:], transform=moved(0, 58))
    found, log = mapped(inputs, images)
    assert (found == truth)[:, :60].mean() > 0.99
    assert not found[:, 60:].any()
    assert "“other” is clear" in log


def test_tiles_of_two_dates_are_two_mosaics_in_any_order():
    image = landscape()[0]
    files = [
        raster(f"{season}_{side}.tif", image[:, :, :60], ROLES, transform=moved(0, col))
        for season, side, col in (
            ("summer", "w", 0),
            ("winter", "w", 0),
            ("winter", "e", 60),
            ("summer", "e", 60),
        )
    ]
    lines = landweave.inspect(IMAGES=files)["DESCRIPTION"].splitlines()
    assert [(line[1:7], line[-2]) for line in lines] == [("summer", "1")] * 2 + [
        ("winter", "2")
    ] * 2


def test_optical_and_thermal_files_are_paired_by_date():
    image, years = landscape(9, 9)[0], (2019, 2020, 2021, 2022)
    files = [raster(f"optical_{year}.tif", image, ROLES) for year in years]
    files += [raster(f"thermal_{year}.tif", image[0] + year) for year in years[::-1]]
    landweave.composite(SCENES=[files[0], files[-1]], OUTPUT="o.tif")
    assert np.array_equal(read("o.tif", 5), image[0] + 2019)
    lines = landweave.inspect(IMAGES=files)["DESCRIPTION"].splitlines()
    assert len(lines) == 4
    assert all("and 1 more" in line and "thermal;" in line for line in lines)


def test_a_gap_in_one_band_costs_only_that_band():
    image, truth = landscape()
    thermal = truth[None] + np.float32(290)
    thermal[:, :, 70:] = np.nan
    files = raster("x.tif", np.r_[image, thermal].astype(np.float32), [*ROLES, "thermal"])
    assert (mapped(job(**QUICK), files)[0] == truth).mean() > 0.98


@pytest.mark.parametrize("bands", ["B1 B2 B3 B4", "ndvi wet bright soil"])
def test_a_models_band_files_are_matched_by_band(bands):
    image, _ = landscape()
    old, new = (
        [raster(f"{year}_{band}.tif", image[at]) for at, band in enumerate(bands.split())]
        for year in (2023, 2024)
    )
    expected, _ = mapped(job(**QUICK), old, MODEL="m.lwmodel")
    landweave.classify(MODEL="m.lwmodel", IMAGES=[new[at] for at in (0, 3, 1, 2)], OUTPUT="b.tif")
    assert np.array_equal(read("b.tif", 1), expected)


@pytest.mark.parametrize("bands", ["blue,-,red,nir", "-green"])
def test_a_dash_leaves_a_band_out(bands):
    image, truth = landscape()
    image[1, :50] = np.nan
    found, _ = mapped(job(image, truth, **QUICK), "image.tif", BANDS=bands, ASSESSMENT="a.json")
    assert load()["model"]["feature_names"] == ["blue", "red", "nir"]
    assert (found == truth).mean() > 0.98


@pytest.mark.parametrize("mask", ["cloud_2021-07-01.tif", "masks/s_2021-07-01.tif", "given.tif"])
def test_clouds_are_not_mapped_as_land(mask):
    image, truth = landscape()
    cloud = np.zeros(truth.shape, np.uint8)
    cloud[20:50, 30:80], image[:, 20:50, 30:80] = 1, 6000
    Path("masks").mkdir()
    raster(mask, cloud)
    more = {"CLOUD_MASKS": mask} if mask == "given.tif" else {}
    inputs, cloudy = job(**QUICK), raster("s_2021-07-01.tif", image, ROLES)
    assert np.array_equal(mapped(inputs, cloudy, **more)[0] == 0, cloud == 1)
    if not more:
        clear = raster("s_2021-08-01.tif", landscape(seed=1)[0], ROLES)
        assert (mapped(inputs, [cloudy, clear])[0] == truth).mean() > 0.98


def test_a_model_of_format_1_gets_its_bands_as_they_are_stored():
    stored = Path(__file__).parents[1] / "stored"
    with rasterio.open(stored / "image.tif") as file:
        grid = {"crs": file.crs, "transform": file.transform}
        image, names = file.read(), file.descriptions
    pattern = "LC08_L2SP_190028_20210710_20210720_02_T1_{}.TIF"
    files = [
        raster(pattern.format(f"SR_B{at + 2}"), plane, [name], **grid)
        for at, (plane, name) in enumerate(zip(image, names, strict=True))
    ]
    raster(pattern.format("QA_PIXEL"), np.full(image.shape[1:], 8, np.uint16), **grid)
    model, dem = stored / "format1-lightgbm.lwmodel", stored / "dem.tif"
    landweave.classify(MODEL=model, IMAGES=files, DEM=dem, OUTPUT="o.tif", PROBABILITIES="p.tif")
    np.testing.assert_allclose(read("p.tif"), read(stored / "format1-lightgbm.tif"), atol=1e-5)


@pytest.mark.parametrize(
    ("dtype", "bands", "fill"),
    [("uint8", 3, 255), ("uint16", 4, 65535), ("uint16", 1, 65535), ("float32", 2, 0)],
)
def test_a_collar_is_nodata_and_the_log_says_so(dtype, bands, fill):
    image = np.random.default_rng(0).integers(20, 200, (bands, 30, 30)).astype(dtype)
    collar = np.add(*np.indices((30, 30))) < 12
    image[:, collar] = fill
    if dtype == "uint8":
        image[:, 20:23, 20:23] = 255  # a white roof
    assert np.array_equal(np.isnan(values_of(raster("a.tif", image))[0]), collar)
    assert f"are {fill} in all bands" in logged("components", INPUT="a.tif", OUTPUT="o.tif")


@pytest.mark.parametrize("fill", [0, 255])
def test_a_collar_with_jpeg_noise_is_nodata(fill):
    image = (landscape(noise=100)[0][:3] / 12 + 70).clip(60, 200).astype(np.uint8)
    collar = np.add(*np.indices(image.shape[1:])) < 60
    image[:, collar] = fill
    lost = np.isnan(values_of(raster("a.tif", image, compress="jpeg", photometric="ycbcr"))[0])
    assert lost[collar].mean() > 0.99
    assert lost[~collar].mean() < 0.005


@pytest.mark.parametrize("names", [ROLES, "abcd"])
def test_band_files_share_their_collar(names):
    image, truth = whole_numbers()
    image[:, :, :8] = 0
    image[3, 40, 40] = 0
    files = [raster(f"x_{role}.tif", plane) for role, plane in zip(names, image, strict=True)]
    found, log = mapped(job(**QUICK), files)
    assert np.array_equal(found == 0, np.indices(truth.shape)[1] < 8)
    assert "are 0 in all bands" in log


def test_a_missing_tile_of_a_virtual_mosaic_is_nodata():
    from osgeo import gdal

    places = [(row, col) for row in (0, 4, 8) for col in (0, 4, 8) if (row, col) != (4, 4)]
    tile = np.eye(4, dtype=np.uint8)
    tiles = [raster(f"{row}_{col}.tif", tile, transform=moved(row, col)) for row, col in places]
    with gdal.ExceptionMgr():
        gdal.BuildVRT("m.vrt", tiles).Close()
    lost = np.isnan(values_of("m.vrt")[0])
    assert lost[4:8, 4:8].all()
    assert lost.sum() == 16
    assert "where it has no tile" in logged("inspect", IMAGES="m.vrt")


@pytest.mark.parametrize("names", [ROLES, None])
def test_water_keeps_its_zero_in_the_near_infrared(names):
    image, truth = whole_numbers()
    image[3, truth == 3], image[:, :5] = 0, 0
    file = raster("zero.tif", image, names, nodata=0)
    landweave.indices(INPUT=file, BANDS=",".join(ROLES), INDICES="NDVI", OUTPUT="ndvi.tif")
    assert (read("ndvi.tif", 1)[5:][truth[5:] == 3] == -1).all()
    found, _ = mapped(job(**QUICK), file)
    assert (found == truth)[5:].mean() > 0.99
    assert not found[:5].any()


def test_near_infrared_that_is_flagged_alpha_is_kept_though_its_centre_is_empty():
    image = np.random.default_rng(0).integers(1, 255, (4, 600, 600), np.uint8)
    image[:, 150:450, 150:450] = 0
    assert len(values_of(raster("a.tif", image, alpha="yes"))) == 4


def test_a_palette_gives_its_colours():
    with rasterio.open(raster("a.tif", np.uint8([[0, 1, 2]])), "r+") as file:
        file.write_colormap(1, {0: (10, 90, 0), 1: (200, 100, 0), 2: (50, 50, 50)})
    landweave.indices(INPUT="a.tif", OUTPUT="o.tif")
    np.testing.assert_allclose(read("o.tif").ravel(), [0.8, -1 / 3, 0], atol=1e-6)


def test_a_layer_of_classes_is_not_interpolated():
    codes = np.uint8([[10, 50], [50, 10]])
    file = raster("landcover.tif", codes, transform=TEN_METRES @ Affine.scale(3))
    landweave.components(INPUT=file, RESOLUTION=10, OUTPUT="o.tif")
    assert len(np.unique(read("o.tif"))) == 2


def test_a_truncated_envi_file_is_an_error():
    file = Path(raster("map.dat", np.ones((40, 40), np.int16), driver="ENVI"))
    assert landweave.areas(MAP=file, OUTPUT="whole.csv")["TOTAL_HA"] == pytest.approx(16, rel=0.01)
    file.write_bytes(file.read_bytes()[:-80])
    refused("areas", "map.dat", "incomplete", MAP=file, OUTPUT="a.csv")


def test_numbered_layers_each_get_their_own_mask():
    layers = [raster(f"ndvi_{n}.tif", np.ones((2, 2), np.int16)) for n in (1, 2)]
    for n in (1, 2):
        raster(f"cloud_{n}.tif", np.zeros((2, 2), np.uint8))
    lines = landweave.inspect(IMAGES=layers)["DESCRIPTION"].splitlines()
    assert [f"mask: cloud_{n}.tif" in line for n, line in enumerate(lines, 1)] == [True, True]
