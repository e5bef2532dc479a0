import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from making import NORTH, TEN_METRES, WEST, raster, read, refused, square, vector
from rasterio.env import get_gdal_config

import landweave
from landweave.core.catalogue import Layer
from landweave.core.raster.aligned import Aligned
from landweave.core.raster.grid import Grid, Window
from landweave.core.raster.region import choose_grid
from landweave.core.raster.source import Raster


def values_of(path, **project):
    file = Raster(Layer(path, path, **project))
    return file.read(file.grid.window, file.bands)


@given(*[st.integers(-50, 50)] * 2, *[st.integers(1, 60)] * 3)
def test_a_split_box_covers_each_pixel_once(row, col, height, width, size):
    box, seen = Window(row, col, height, width), np.zeros((height, width))
    for part in box.split(size):
        seen[part.within(box)] += 1
    assert (seen == 1).all()


def test_every_kind_of_nodata_is_a_gap():
    values = np.array([[1, np.nan, np.inf, -np.inf, -1e9, -3.4e38, 0.1, 7]], np.float32)
    file = raster("a.tif", values, nodata=-1e9)
    assert np.isfinite(values_of(file)).ravel().tolist() == [1, 0, 0, 0, 0, 0, 1, 1]
    assert np.isnan(values_of(file, nodata=((1, 5, 9),))[0, 0, -1])
    assert values_of(file, ignore_nodata=(1,))[0, 0, 4] == -1e9
    assert np.isnan(values_of(raster("b.tif", values, nodata=0.1))[0, 0, 6])


def test_usual_fill_values_are_gaps_where_a_file_declares_none():
    assert np.isnan(
        values_of(raster("a.tif", np.int16([[0, -9999, -32768]])))
    ).ravel().tolist() == [0, 1, 1]
    assert values_of(raster("b.tif", np.int16([[-9999]]), nodata=5))[0, 0, 0] == -9999
    image = np.ones((3, 3, 3), np.uint16)
    image[:, 1, 1] = image[0, 0, 1] = 0
    assert not np.isnan(values_of(raster("dark.tif", image))).any()
    image[:, 0, 0] = 0
    assert np.array_equal(np.isnan(values_of(raster("collar.tif", image))[0]), ~image.any(axis=0))


def test_an_alpha_band_is_a_mask_unless_it_holds_measurements():
    image = np.random.default_rng(0).integers(1, 255, (4, 9, 9), np.uint8)
    assert values_of(raster("nir.tif", image, alpha="yes")).shape[0] == 4
    image[3], image[3, 0] = 255, 0
    values = values_of(raster("rgba.tif", image, alpha="yes"))
    assert values.shape[0] == 3
    assert np.array_equal(np.isnan(values[0]), image[3] == 0)


def test_a_mask_band_hides_pixels():
    with rasterio.open(raster("a.tif", np.ones((1, 2), np.uint8)), "r+") as file:
        file.write_mask(np.array([[True, False]]))
    assert np.isnan(values_of("a.tif")).ravel().tolist() == [False, True]


def test_scale_and_offset_apply_exactly_once():
    with rasterio.open(raster("ST_B10.tif", np.uint16([[44000, 0]]), nodata=0), "r+") as file:
        file.scales, file.offsets = [0.00341802], [149]
    landweave.terrain(DEM="ST_B10.tif", OUTPUT="copy.tif")
    for path in ("ST_B10.tif", "copy.tif"):
        np.testing.assert_allclose(values_of(path)[0, 0], [299.39, np.nan], atol=0.005)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.jp2", {"driver": "JP2OpenJPEG", "reversible": "yes", "quality": 100}),
        ("a.img", {"driver": "HFA"}),
        ("a.bsq", {"driver": "ENVI"}),
    ],
)
def test_other_formats_read_alike(name, options):
    values = np.arange(1600, dtype=np.uint16).reshape(1, 40, 40)
    assert np.array_equal(values_of(raster(name, values, **options)), values)


def test_a_netcdf_variable_is_read_and_the_whole_file_asks_for_one():
    rasterio.shutil.copy(raster("a.tif", np.ones((2, 5, 5), np.int16)), "a.nc", driver="netCDF")
    assert (values_of("netcdf:a.nc:Band2") == 1).all()
    refused("terrain", "several rasters", "Band1", DEM="a.nc", OUTPUT="o.tif")


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:32633", Affine(30, 0, WEST - 307, 0, -30, NORTH + 301)),
        ("EPSG:32633", Affine(2, 0, WEST - 20, 0, -2, NORTH + 20)),
        ("EPSG:32633", Affine(10, 0, WEST - 100, 0, 10, NORTH - 1000)),
        (
            "EPSG:32633",
            Affine.translation(WEST - 600, NORTH + 300)
            @ Affine.rotation(15)
            @ Affine.scale(10, -10),
        ),
        ("EPSG:4326", Affine(0.0002, 0, 14.99, 0, -0.0002, 45.16)),
    ],
)
def test_a_plane_keeps_its_values_through_any_warp(crs, transform):
    target = Grid(rasterio.CRS.from_epsg(32633), TEN_METRES, 30, 40)

    def plane(grid):
        from landweave.core.raster.grid import project

        x, y = project(*grid.xy(*np.indices(grid.window.shape) + 0.5), grid.crs, target.crs)
        return (x - WEST) + 2 * (NORTH - y)

    source = plane(Grid(rasterio.CRS.from_user_input(crs), transform, 250, 250))
    file = Raster(Layer.at(raster("a.tif", source, crs=crs, transform=transform)))
    warped = Aligned(file, target).read(target.window.pad(2), [1])[0]
    np.testing.assert_allclose(warped[2:-2, 2:-2], plane(target), atol=0.5)
    assert np.isnan(warped[:2]).all()


def test_a_warp_neither_spreads_nor_fills_a_gap():
    values = np.ones((9, 9), np.int16)
    values[4, 4] = -9999
    file = Raster(Layer.at(raster("a.tif", values, nodata=-9999)))
    grid = choose_grid([file], resolution=5)
    warped = Aligned(file, grid).read(grid.window, [1])[0]
    np.testing.assert_allclose(warped, np.where(values > 0, 1, np.nan).repeat(2, 0).repeat(2, 1))


def test_the_output_grid_follows_crs_resolution_and_snap_to():
    dem = raster("dem.tif", np.ones((60, 90), np.float32))
    snap = raster(
        "snap.tif", np.ones((2, 2)), transform=Affine(30, 0, WEST - 3005, 0, -30, NORTH + 5)
    )

    def grid(**inputs):
        landweave.terrain(DEM=dem, OUTPUT="o.tif", **inputs)
        with rasterio.open("o.tif") as out:
            assert np.nanmean(out.read(1)) == pytest.approx(1)
            return out.crs.to_epsg(), out.transform, out.shape

    assert grid() == (32633, TEN_METRES, (60, 90))
    assert grid(RESOLUTION=30) == (32633, TEN_METRES @ Affine.scale(3), (20, 30))
    assert grid(SNAP_TO=snap) == (32633, Affine(30, 0, WEST - 5, 0, -30, NORTH + 5), (21, 31))
    assert grid(CRS="EPSG:4326")[0] == 4326
    refused("terrain", "RESOLUTION", DEM=dem, OUTPUT="p.tif", RESOLUTION=0.0001)
    refused(
        "terrain", "RESOLUTION", "degree", DEM=dem, OUTPUT="p.tif", CRS="EPSG:4326", RESOLUTION=30
    )
    refused("terrain", "coordinate system", DEM=dem, OUTPUT="p.tif", CRS="Mars")


def test_a_mask_crops_and_blanks_the_output():
    dem = raster("dem.tif", np.ones((600, 1100), np.float32))
    mask = vector("m.gpkg", [square(10, 10, 5), square(590, 1090, 50)])
    landweave.terrain(DEM=dem, MASK=mask, OUTPUT="o.tif")
    values = read("o.tif", 1)
    assert values.shape == (590, 1090)
    assert np.nansum(values) == values[:5, :5].sum() + values[-10:, -10:].sum() == 125
    refused(
        "terrain",
        "far.gpkg",
        "overlap",
        DEM=dem,
        MASK=vector("far.gpkg", [square(-99, 0, 5)]),
        OUTPUT="p.tif",
    )
    refused("terrain", "extent", "overlap", DEM=dem, EXTENT="0,1,0,1", OUTPUT="p.tif")


def test_a_class_map_is_tiled_and_compressed_with_overviews_names_and_colours():
    landweave.smooth(
        INPUT=raster("in.tif", np.tile(np.uint8([0, 7]).repeat(600), (700, 1))), OUTPUT="o.tif"
    )
    info = json.loads(
        subprocess.run(["gdalinfo", "-json", "o.tif"], capture_output=True, check=True).stdout
    )
    band = info["bands"][0]
    assert info["metadata"]["IMAGE_STRUCTURE"]["COMPRESSION"] == "DEFLATE"
    assert (band["block"], band["noDataValue"], len(band["overviews"])) == ([512, 512], 255, 2)
    assert [row["f"][0] for row in (band.get("rat") or info["rat"])["row"]] == [0, 7]
    assert band["colorTable"]["entries"][0] != band["colorTable"]["entries"][7]


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_raster_that_cannot_be_used_is_named_with_the_cause():
    Path("text.tif").write_text("not a raster")
    whole = Path(raster("whole.tif", np.random.default_rng(0).random((300, 300)))).read_bytes()
    Path("cut.tif").write_bytes(whole[: len(whole) // 2])
    raster("nocrs.tif", np.ones((3, 3)), crs=None)
    raster("photo.tif", np.ones((3, 3)), crs=None, transform=None)
    causes = {
        "gone": "not found",
        "text": "cannot be read",
        "cut": "damaged",
        "nocrs": "coordinate system",
        "photo": "georeferenced",
    }
    for name, cause in causes.items():
        refused("terrain", f"{name}.tif", cause, DEM=f"{name}.tif", OUTPUT="o.tif")


@pytest.mark.parametrize(
    "source",
    [
        "PG:host=db user=me password=s3cret table=t",
        "/vsicurl/https://me:s3cret@host/a.tif?key=s3cret",
        "https://me:s3cret@host",
    ],
)
def test_a_layers_name_never_holds_a_password(source):
    assert "s3cret" not in Layer.at(source).name
    assert Layer.at(source).file is None


@pytest.mark.parametrize("threads", [1, 2])
def test_each_overview_shows_the_pixels_under_it_also_with_a_mask_off_the_tiles(threads):
    rows, cols = np.indices((1500, 2301))
    mask = vector("mask.gpkg", [square(3, 5, 300, 2290), square(1100, 5, 397, 200)])
    dem = raster("dem.tif", np.float32(rows * 4096 + cols))
    landweave.terrain(DEM=dem, MASK=mask, OUTPUT="o.tif", THREADS=threads)
    full = read("o.tif", 1)
    assert sorted(path.name for path in Path().iterdir()) == ["dem.tif", "mask.gpkg", "o.tif"]
    for level in range(3):
        with rasterio.open("o.tif", overview_level=level) as overview:
            small = overview.read(1)
        centres = [
            (np.arange(n) + 0.5) * m / n for n, m in zip(small.shape, full.shape, strict=True)
        ]
        under = full[np.ix_(*(at.astype(int) for at in centres))]
        assert (np.isnan(small) == np.isnan(under)).mean() > 0.97
        moved = np.subtract(np.divmod(small, 4096), np.divmod(under, 4096))
        assert np.nanmax(abs(moved)) <= 2 << level  # within the overview's own pixel


def test_the_cache_holds_a_row_of_tiles_of_a_wide_file_in_strips_while_it_is_read():
    sizes = []
    wide = raster("wide.tif", np.ones((8, 2, 20_000), np.float32), compress="deflate")
    feedback = landweave.Feedback(progress=lambda _: sizes.append(get_gdal_config("GDAL_CACHEMAX")))
    landweave.terrain(DEM=wide, OUTPUT="o.tif", feedback=feedback)
    assert sizes[len(sizes) // 2] > 512 * 20_000 * 8 * 4


@pytest.mark.parametrize("block", [16, 256, 768])
def test_windows_across_the_stripes_of_a_wide_file_are_read_whole(block):
    random = np.random.default_rng(0)
    values = random.integers(1, 999, (2, 40, 5000), np.uint16)
    covered = random.random(values.shape[1:]) > 0.1
    raster("wide.tif", values, tiled=True, blockxsize=block, blockysize=16)
    with rasterio.open("wide.tif", "r+") as out:
        out.write_mask(covered)
    file, expected = Raster(Layer.at("wide.tif")), np.where(covered, values, np.nan)
    for col, width in ((0, 5000), (500, 30), (511, 1), (512, 512), (4090, 900)):
        found = file.read(Window(3, col, 30, width), [2, 1])
        assert np.array_equal(found, expected[::-1, 3:33, col : col + width], equal_nan=True)
    file.close()


def test_a_raster_stays_the_same_file_when_its_name_leads_to_another(monkeypatch):
    Path("other").mkdir()
    for folder, value in ((".", 1), ("other", 2)):
        raster(f"{folder}/wide.tif", np.full((16, 2000), value, np.uint8), tiled=True)
    file = Raster(Layer("wide.tif", "wide"))
    monkeypatch.chdir("other")
    assert (file.read(file.grid.window, [1]) == 1).all()
    file.close()
