import subprocess

import numpy as np
import pytest
import rasterio
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from making import ROLES, landscape, logged, raster, read, refused
from pyproj import Geod
from scipy import ndimage
from skimage.feature import graycomatrix, graycoprops
from sklearn.decomposition import PCA

import landweave
from landweave.core.features.filters import window_mean
from landweave.core.features.glcm import MEASURES, glcm

# scikit-image counts rows downward, so its 45 degrees are our north-west.
ANGLES = {0: 0, 45: 3 * np.pi / 4, 90: np.pi / 2, 135: np.pi / 4}


def skimage_measures(window, levels, directions):
    grey = np.nan_to_num(window, nan=levels).astype(np.uint16)
    matrix = graycomatrix(grey, [1], [ANGLES[d] for d in directions], levels + 1, symmetric=True)
    matrix = matrix[:levels, :levels]
    matrix = matrix[..., matrix.sum(axis=(0, 1, 2)) > 0]
    if not matrix.size or np.isnan(window[len(window) // 2, len(window) // 2]):
        return [np.nan] * 8
    return [graycoprops(matrix, "ASM" if name == "asm" else name).mean() for name in MEASURES]


@given(
    st.integers(0, 999),
    st.sampled_from([2, 8, 32, 256]),
    st.sampled_from([3, 7, 31]),
    st.sampled_from([(0,), (45,), (90,), (135,), (0, 45, 90, 135)]),
    st.sampled_from([0, 0.3]),
)
def test_glcm_equals_scikit_image_also_at_edges_and_gaps(seed, levels, window, directions, gaps):
    random = np.random.default_rng(seed)
    values = random.integers(levels, size=(35, 38)).astype(np.float32)
    values[:8, :8] = levels - 1
    values[random.random(values.shape) < gaps] = np.nan
    ours = glcm(values, 0.0, float(levels), levels, window, directions)
    padded = np.pad(values, window // 2, constant_values=np.nan)
    for row, col in ((0, 0), (3, 3), (34, 37), (17, 19), random.integers(35, size=2)):
        theirs = skimage_measures(
            padded[row : row + window, col : col + window], levels, directions
        )
        np.testing.assert_allclose(ours[:, row, col], theirs, rtol=2e-5, atol=2e-5)


def test_the_texture_step_equals_scikit_image_across_a_tile_edge(carolina):
    grey = np.tile(read(carolina / "landsat_multiband.tif", 4)[100:140, 100:400] // 8, 2).astype(
        np.uint8
    )
    landweave.texture(INPUT=raster("in.tif", grey), MINIMUM=0, MAXIMUM=32, OUTPUT="out.tif")
    ours = read("out.tif")
    for col in range(505, 520):
        theirs = skimage_measures(grey[17:24, col - 3 : col + 4].astype(float), 32, ANGLES)
        np.testing.assert_allclose(ours[:, 20, col], theirs, rtol=2e-5, atol=2e-5)


def test_grey_levels_follow_the_data_and_ignore_saturated_pixels():
    values = np.random.default_rng(0).integers(100, 200, (60, 60)).astype(np.int16)
    values[0, :5] = 16000
    assert "from 100 to 199" in logged("texture", INPUT=raster("in.tif", values), OUTPUT="out.tif")


def test_slope_and_aspect_equal_gdal(data):
    dem = raster("dem.tif", np.tile(read(data / "slovenia/dem.tif", 1), (1, 6)))
    landweave.terrain(DEM=dem, OUTPUT="ours.tif")
    heights, slope, aspect = read("ours.tif")
    for mode in ("slope", "aspect"):
        subprocess.run(["gdaldem", mode, "-q", dem, f"{mode}.tif"], check=True)
    inner = np.s_[1:-1, 1:-1]
    assert np.array_equal(heights, read(dem, 1))
    np.testing.assert_allclose(slope[inner], read("slope.tif", 1)[inner], atol=2e-3)
    theirs = read("aspect.tif", 1)[inner]
    assert np.array_equal(np.isnan(aspect[inner]), theirs == -9999)
    assert np.nanmax(abs((aspect[inner] - theirs + 180) % 360 - 180)) < 0.05


@pytest.mark.parametrize(
    ("crs", "transform", "metres"),
    [
        (
            "EPSG:4326",
            Affine(0.001, 0, 10, 0, -0.001, 60.005),
            Geod(ellps="WGS84").inv(10, 60, 10.001, 60)[2],
        ),
        ("EPSG:3857", Affine(100, 0, 0, 0, -100, 8_400_238), 50.125),
        ("EPSG:2264", Affine(100, 0, 2e6, 0, -100, 7e5), 30.48),
    ],
)
def test_slope_is_in_true_metres_in_any_crs_up_to_edges_and_gaps(crs, transform, metres):
    heights = np.tile(np.arange(10, dtype=np.float32) * metres, (10, 1))
    heights[4, 4] = np.nan
    landweave.terrain(DEM=raster("dem.tif", heights, crs=crs, transform=transform), OUTPUT="o.tif")
    _, slope, aspect = read("o.tif")
    assert np.array_equal(np.isnan(slope), np.isnan(heights))
    assert np.nanmax(abs(slope - 45)) < 0.02
    assert np.nanmax(abs(aspect - 270)) < 0.01


def test_indices_by_hand():
    image = np.array([[[10, 0, 9]], [[20, 0, 9]], [[30, 0, 9]], [[50, 0, 65535]]], np.uint16)
    landweave.indices(INPUT=raster("in.tif", image, ROLES, nodata=65535), OUTPUT="out.tif")
    with rasterio.open("out.tif") as out:
        assert out.descriptions == ("NDVI", "NDWI", "RRI", "NGRDI")
        values = out.read()[:, 0]
    np.testing.assert_allclose(values[:, 0], [20 / 80, -30 / 70, 10 / 50, -10 / 50], rtol=1e-6)
    assert np.isnan(values[:3, 1:]).all()
    assert values[3, 2] == 0  # a gap in near infrared does not cost NGRDI


def test_indices_say_which_roles_they_lack():
    image = raster("in.tif", landscape()[0])
    refused("indices", "in.tif", "nir and red", "BANDS", INPUT=image, OUTPUT="o.tif")
    refused(
        "indices",
        "NDBI",
        "swir1",
        INPUT=image,
        BANDS="blue,green,red,nir",
        INDICES="ndbi",
        OUTPUT="o.tif",
    )
    refused("indices", "nri", INPUT=image, BANDS="blue,green,red,nri", OUTPUT="o.tif")
    refused(
        "indices", "5 bands", "has 4", INPUT=image, BANDS="blue,green,red,nir,swir1", OUTPUT="o.tif"
    )


def test_components_equal_scikit_learn(data):
    image = data / "chiapas/optical_1999.tif"
    assert "PC1" in logged("components", INPUT=image, OUTPUT="out.tif")
    theirs = PCA(3).fit_transform(read(image).reshape(6, -1).T.astype(float)).T
    np.testing.assert_allclose(abs(read("out.tif").reshape(3, -1)), abs(theirs), atol=0.05)


def test_window_means_leave_out_gaps():
    values = np.random.default_rng(0).random((20, 25), np.float32)
    values[5:7, 8] = np.nan
    theirs = ndimage.generic_filter(values, np.nanmean, 5, mode="constant", cval=np.nan)
    theirs[np.isnan(values)] = np.nan
    np.testing.assert_allclose(window_mean(values, 5), theirs, rtol=1e-5)


@pytest.mark.parametrize(
    ("inputs", "word"),
    [({"WINDOW": 4}, "odd"), ({"BAND": 9}, "no band 9"), ({"LEVELS": 1}, "2 to 256")],
)
def test_texture_refuses_what_it_cannot_do(inputs, word):
    refused("texture", word, INPUT=raster("in.tif", landscape()[0]), OUTPUT="o.tif", **inputs)
