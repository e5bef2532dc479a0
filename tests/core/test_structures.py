import numpy as np
import pytest
import pywt
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from making import QUICK, job, raster, read, refused
from scipy import ndimage
from skimage import morphology

import landweave
from landweave.core.features.profiles import Attributes, Morphology
from landweave.core.jobs import structures


def bands(path):
    with rasterio.open(path) as file:
        return dict(zip(file.descriptions, file.read(), strict=True))


def opening(values, radius):
    return morphology.reconstruction(morphology.erosion(values, morphology.disk(radius)), values)


@given(st.integers(0, 999))
def test_filters_equal_scikit_images_with_ties_and_negative_values(seed):
    random = np.random.default_rng(seed)
    values = (
        ndimage.uniform_filter(random.normal(0, 6, random.integers(3, 25, 2)), 1 + seed % 3)
        .round(seed % 2)
        .astype(np.float32)
    )
    found = list(Morphology.of("", "", 0, [1, 4]).compute([values], values))
    expected = [opening(values, 1), opening(values, 4), -opening(-values, 1), -opening(-values, 4)]
    expected += [
        values - expected[0],
        expected[0] - expected[1],
        expected[2] - values,
        expected[3] - expected[2],
    ]
    assert np.array_equal(found, expected)
    thinned, thickened = Attributes.of("", "", 0, 1, [7], []).compute([values], values)
    assert np.array_equal(thinned, morphology.area_opening(values, 7))
    assert np.array_equal(thickened, -morphology.area_opening(-values, 7))


def test_a_component_is_kept_by_its_standard_deviation_and_nodata_parts_components():
    values = np.float32([[0, 5, 5, 0, 2, 8, 2, 0, np.nan, 9, 4]])
    thinned, _ = Attributes.of("", "", 0, 255, [], [2]).compute([values], values)
    assert np.array_equal(thinned, [[0, 0, 0, 0, 2, 2, 2, 0, np.nan, 4, 4]], equal_nan=True)


def test_profiles_of_a_whole_real_image_equal_scikit_images(carolina, monkeypatch):
    values = np.tile(read(carolina / "landsat_multiband.tif", 4)[30:400, 50:430], (2, 2))[
        :530, :700
    ].astype(np.float32)
    inputs = {"INPUT": raster("nir.tif", values), "DISKS": "3", "AREAS": "100", "DEVIATIONS": "20"}
    landweave.profiles(**inputs, OUTPUT="whole.tif")
    whole = bands("whole.tif")
    assert np.array_equal(whole["closing 3"], -opening(-values, 3))
    assert np.array_equal(whole["thinning area 100"], morphology.area_opening(values, 100))
    monkeypatch.setattr(structures, "_WHOLE", 512)
    monkeypatch.setattr(structures, "_BLOCK", 512)
    landweave.profiles(**inputs, OUTPUT="blocks.tif", PROFILES="Morphological,Attribute")
    blocks = bands("blocks.tif")
    assert len(blocks) == 6
    assert all(
        (blocks[name] == whole[name]).mean() > 0.99 for name in blocks if "deviation" not in name
    )


@pytest.mark.parametrize("count", [2, 6])
def test_wavelets_equal_pywavelets(count):
    cube = np.random.default_rng(count).normal(50, 10, (count, 20, 520)).astype(np.float32)
    (subbands,) = pywt.swtn(cube.astype(float), "haar", 1)
    halves = raster(
        "s.tif",
        np.repeat([[7] * 300 + [90_000] * 219 + [1]], 20, 0).astype(np.int32)
        * (np.arange(20) < 19)[:, None].astype(np.int32),
    )
    for name, more in (
        ("single", {"WINDOW": 1}),
        ("window", {"WINDOW": 5}),
        ("objects", {"SEGMENTS": halves}),
    ):
        landweave.wavelets(INPUT=raster("cube.tif", cube), OUTPUT=f"{name}.tif", **more)
    for key, coefficients in subbands.items():
        energy = (coefficients**2).mean(axis=0)
        name = "wavelet " + key.replace("a", "L").replace("d", "H")
        assert np.allclose(
            bands("single.tif")[name][:-1, :-1], energy[:-1, :-1], rtol=1e-3, atol=1e-3
        )
        assert np.allclose(
            bands("window.tif")[name][2:-3, 2:-3],
            ndimage.uniform_filter(energy, 5)[2:-3, 2:-3],
            rtol=1e-3,
        )
        assert np.allclose(
            bands("objects.tif")[name][:-1, 300:-1], energy[:-1, 300:-1].mean(), rtol=1e-3
        )


def test_mapregion_tells_large_things_from_small_by_their_profiles_and_saves_the_recipe():
    rows, cols = np.indices((90, 120))
    bright = np.where(
        cols < 60, (rows % 30 < 24) & (cols % 30 < 24), (rows % 6 < 4) & (cols % 6 < 4)
    )
    truth = 1 + bright * (1 + (cols < 60))
    inputs = job(np.repeat(1 + 100 * bright[None], 4, 0).astype(np.float32), truth, 300, **QUICK)
    assert landweave.mapregion(**inputs, OUTPUT="o.tif")["OVERALL_ACCURACY"] < 0.85
    found = landweave.mapregion(
        **inputs | {"FEATURES": "Profiles,Wavelets"}, OUTPUT="o.tif", MODEL="m.lwmodel"
    )
    assert found["OVERALL_ACCURACY"] == (read("o.tif", 1) == truth).mean() == 1
    landweave.classify(MODEL="m.lwmodel", IMAGES=inputs["IMAGES"], OUTPUT="again.tif")
    assert np.array_equal(read("again.tif"), read("o.tif"))


def test_sizes_that_cannot_be_are_refused():
    inputs = {"INPUT": raster("a.tif", np.ones((4, 4), np.uint8)), "OUTPUT": "o.tif"}
    refused("profiles", "DISKS", "whole numbers", **inputs, DISKS="1.5")
    refused("profiles", "AREAS", "numbers above 0", **inputs, AREAS="big")
    refused("wavelets", "odd", **inputs, WINDOW=4)
