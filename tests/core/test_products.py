"""Each product is read by its own names, scale, fill values and mask."""

import json
import re
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from affine import Affine
from making import TEN_METRES, logged, raster, read, refused
from products import landsat, sentinel

import landweave
from landweave.core.scenes.products import product_of_file

S2 = "T33TWM_20230710T100031"
OLI = "LC08_L2SP_190028_20210710_20210720_02_T1"
THEIA = "SENTINEL2A_20230710-105901-123_L2A_T33TWM_C_V3-1"
PLANET = "20230710_093015_12_24a1_3B"
BROWSER = "2024-06-01-00_00_2024-06-01-23_59_Sentinel-2_L2A"


def write(path, rows, dtype="uint16", names=None, **options):
    """A raster two pixels wide, with one value for each band and row."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    values = np.array(rows, dtype, ndmin=2)[:, :, None].repeat(2, 2)
    return raster(path, values, names, **options)


def composite(scenes="in", **inputs):
    log = logged("composite", SCENES=scenes, OUTPUT="o.tif", SEASONS="year", **inputs)
    with rasterio.open("o.tif") as out:
        names = (name.removeprefix("year ") for name in out.descriptions)
        return dict(zip(names, out.read(), strict=True)), log


def described(images, **inputs):
    return landweave.inspect(IMAGES=images, **inputs)["DESCRIPTION"]


def udm2():
    planes = np.zeros((8, 4), int)
    planes[0], planes[1], planes[5] = [1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 0]
    return planes


def bands(pattern, red, nir, dtype, fill):
    """Rows: clear, clear, cloud, fill. Red is 0.04 and near infrared 0.36."""
    return {pattern.format(name): ([n, n, n, fill], dtype) for name, n in (red, nir)}


# The second row of each mask is snow or water, which is clear.
DELIVERIES = {
    "Sentinel-2 Level-2A": bands(S2 + "_{}_10m.tif", ("B04", 1400), ("B08", 4600), "uint16", 0)
    | {S2 + "_SCL_20m.tif": ([4, 11, 9, 4], "uint8")},
    "Landsat 8 and 9 Level-2": bands(OLI + "_SR_{}.TIF", ("B4", 8727), ("B5", 20364), "uint16", 0)
    | {
        OLI + "_QA_PIXEL.TIF": ([21824, 21952, 22280, 21824], "uint16"),
        OLI + "_QA_RADSAT.TIF": ([0] * 4, "uint16"),
    },
    "HLS Landsat": bands(
        "HLS.L30.T33TWM.2021190T100031.v2.0.{}.tif", ("B04", 400), ("B05", 3600), "int16", -9999
    )
    | {"HLS.L30.T33TWM.2021190T100031.v2.0.Fmask.tif": ([0, 16, 4, 0], "uint8")},
    "HLS Sentinel-2": bands(
        "HLS.S30.T33TWM.2021190T100031.v2.0.{}.tif", ("B04", 400), ("B8A", 3600), "int16", -9999
    )
    | {
        "HLS.S30.T33TWM.2021190T100031.v2.0.Fmask.tif": ([64, 96, 66, 64], "uint8"),
        "HLS.S30.T33TWM.2021190T100031.v2.0.SZA.tif": ([9] * 4, "uint16"),
    },
    "Theia Sentinel-2": bands(THEIA + "_FRE_{}.tif", ("B4", 400), ("B8", 3600), "int16", -10000)
    | {f"MASKS/{THEIA}_CLM_R1.tif": ([0, 0, 3, 0], "uint8")}
    | {f"MASKS/{THEIA}_EDG_R1.tif": ([0, 0, 0, 1], "uint8")},
    "PlanetScope surface reflectance": {
        PLANET + "_AnalyticMS_SR_8b_clip.tif": (
            [[n, n, n, 0] for n in (1, 2, 3, 4, 5, 400, 7, 3600)],
            "uint16",
        ),
        PLANET + "_udm2_clip.tif": (udm2(), "uint8"),
    },
    "Copernicus Browser, Sentinel-2": bands(
        BROWSER + "_{}_(Raw).tiff", ("B04", 2621), ("B08", 23593), "uint16", 0
    )
    | {BROWSER + "_SCL_(Raw).tiff": ([4, 6, 8, 4], "uint8")},
}


@pytest.mark.parametrize("product", DELIVERIES)
def test_a_delivery_gives_reflectance_in_a_folder_in_a_zip_and_as_named_files(product):
    files = [write(f"in/{name}", *held) for name, held in DELIVERIES[product].items()]
    shutil.make_archive("packed", "zip", "in")
    only_bands = [file for file in files if product_of_file(file)]
    for given in ("in", "packed.zip", files, only_bands):
        found, log = composite(given)
        assert f": {product}; date: 202" in log
        assert "left out" not in log
        for role, value in (("red", 0.04), ("nir", 0.36)):
            np.testing.assert_allclose(found[role][:, 0], [value] * 2 + [np.nan] * 2, atol=2e-5)


@pytest.mark.parametrize(
    ("names", "numbers", "mask", "dtype"),
    [
        ("B2 B4 B8 QA60", (300, 400, 3600), (0, 1024), "uint16"),
        ("B2 B4 B8 QA60", (0.03, 0.04, 0.36), (0, 2048), "float32"),
        ("B4 B8 B11 AOT SCL", (400, 3600, 9, 9), (4, 3), "float32"),
        ("SR_B4 SR_B5 SR_B6 QA_PIXEL", (8727, 20364, 9000), (21824, 22280), "uint16"),
        ("SR_B4 SR_B5 SR_B6 QA_PIXEL", (0.04, 0.36, 0.2), (21824, 22280), "float64"),
        ("SR_B3 SR_B4 ST_B6 QA_PIXEL", (8727, 20364, 44000), (5440, 5896), "float32"),
        ("red nir08 swir16 lwir11 qa_pixel", (0.04, 0.36, 0.2, 300), (21824, 22280), "float32"),
        ("red rededge1 nir nir08 scl", (0.04, 0.1, 0.36, 0.5), (5, 10), "float32"),
    ],
)
def test_exports_are_read_by_their_band_names(names, numbers, mask, dtype):
    image = write("export.tif", [*([n, n] for n in numbers), mask], dtype, names.split())
    landweave.indices(INPUT=image, INDICES="NDVI", OUTPUT="ndvi.tif")
    np.testing.assert_allclose(read("ndvi.tif")[0, :, 0], [0.8, np.nan], atol=1e-3)
    found = composite(image)[0]
    assert found["red"][0, 0] == pytest.approx(0.04, abs=1e-4)
    assert not {"AOT", "SCL", "QA60", "QA_PIXEL"} & set(found)


@pytest.mark.parametrize(
    ("folder", "day", "numbers", "red"),
    [
        ("in", "20230710", [1400, 4600], 0.04),
        ("in", "20230710", [400, 3600], 0.04),  # the provider has taken the offset out
        ("in", "20190710", [1400, 1900], 0.14),
        ("in", "20190710", [1100, 4600], 0.01),  # reprocessed
        ("in/S2A_MSIL2A_20190710T100031_N0500_R122_T33TWM_x", "20190710", [2400, 2900], 0.14),
        ("in/S2A_MSIL2A_20190710T100031_N0213_R122_T33TWM_x", "20190710", [1100, 4600], 0.11),
    ],
)
def test_sentinel_2s_offset_without_metadata(folder, day, numbers, red):
    write(f"{folder}/T33TWM_{day}T100031_B04_10m.tif", numbers)
    assert composite()[0]["red"][0, 0] == pytest.approx(red, abs=1e-6)
    assert composite(RESCALE="0.001,1")[0]["red"][0, 0] == pytest.approx(numbers[0] / 1000 + 1)
    assert composite(IMAGE_PRODUCT="As stored")[0]["red"][0, 0] == numbers[0]


def test_real_sentinel_2_metadata_gives_each_baselines_offset(data):
    for at, metadata in enumerate(sorted(data.glob("products/sentinel-2/*/MTD_MSIL2A.xml"))):
        safe = sentinel(f"in{at}", "2021-07-01", np.full((7, 4, 4), 2000), baseline="02.14")
        shutil.copyfile(metadata, safe / metadata.name)
        red = 0.2 if "N0212" in str(metadata) else 0.1
        assert composite(f"in{at}")[0]["red"][0, 0] == pytest.approx(red)


def test_gdals_sentinel_2_subdatasets(data):
    metadata = next(data.glob("products/sentinel-2/*N0509*/MTD_MSIL2A.xml"))
    numbers = {"B04": [2400] * 4, "B08": [5600] * 4, "SCL": [4, 9]}
    for name in re.findall("<IMAGE_FILE>(.*?[12]0m)<", metadata.read_text()):
        rows = numbers.get(name[-7:-4], [1500] * 4)[: 4 if name.endswith("10m") else 2]
        Path("p", name).parent.mkdir(parents=True, exist_ok=True)
        values = np.uint16(rows)[:, None].repeat(len(rows), 1)
        raster(f"p/{name}.jp2", values, driver="JP2OpenJPEG", reversible="yes", quality=100)
    shutil.copyfile(metadata, "p/MTD_MSIL2A.xml")
    sizes = "".join(
        f'<Size resolution="{m}"><NROWS>{n}</NROWS><NCOLS>{n}</NCOLS></Size>'
        f'<Geoposition resolution="{m}"><ULX>500000</ULX><ULY>5000000</ULY></Geoposition>'
        for m, n in ((10, 4), (20, 2), (60, 1))
    )
    (next(Path("p/GRANULE").iterdir()) / "MTD_TL.xml").write_text(
        "<Level-2A_Tile_ID><Geometric_Info><Tile_Geocoding><HORIZONTAL_CS_CODE>EPSG:32701"
        f"</HORIZONTAL_CS_CODE>{sizes}</Tile_Geocoding></Geometric_Info></Level-2A_Tile_ID>"
    )
    layers = [f"SENTINEL2_L2A:p/MTD_MSIL2A.xml:{metres}m:EPSG_32701" for metres in (10, 20)]
    found, log = composite(layers)
    assert "Sentinel-2 Level-2A; date: 2023-08-21" in log
    np.testing.assert_allclose(found["red"][:, 0], [0.14, 0.14, np.nan, np.nan], atol=1e-6)
    assert (found["nir"][0, 0], found["swir1"][0, 0]) == pytest.approx((0.46, 0.05))
    rasterio.shutil.copy(layers[0], "saved.tif")
    assert composite("saved.tif")[0]["red"][0, 0] == pytest.approx(0.14)


def test_real_landsat_keeps_reflectance_where_it_has_no_temperature(data):
    found, _ = composite(next(data.glob("products/landsat/*005009*")))
    assert [np.isfinite(found[band]).sum() for band in ("red", "thermal")] == [4029, 2025]


def test_real_landsat_is_the_same_with_any_of_its_metadata_or_none(data):
    for product in data.glob("products/landsat/L*_09*"):
        whole, _ = composite(product)
        assert 0 < np.nanmedian(whole["nir"]) < 0.5 < 270 < np.nanmedian(whole["thermal"]) < 320
        for at, dropped in enumerate(("*MTL.txt", "*MTL.*")):
            copy = f"{product.name[:4]}{at}"
            shutil.copytree(product, copy, ignore=shutil.ignore_patterns(dropped))
            np.testing.assert_equal(composite(copy)[0], whole)
        np.testing.assert_equal(composite(next(product.glob("*MTL.xml")))[0], whole)


def test_the_addresses_of_real_stac_items_are_recognised(data):
    for item in data.glob("products/stac/*-l2*.json"):
        assets = json.loads(item.read_text())["assets"]
        address = (assets.get("red") or assets["B04"])["href"]
        assert product_of_file(address)[0].name.endswith(("Level-2", "Level-2A")), address


def test_what_else_lies_in_a_folder_does_not_cost_the_good_product():
    values = np.full((7, 4, 4), 500)
    safe = sentinel("in", "2021-07-01", values)
    for file in [path for path in safe.rglob("*") if path.is_file()]:
        file.with_name(f"._{file.name}").write_bytes(b"\0\5\26\7")
    shutil.make_archive("mac", "zip", "in")
    assert composite("mac.zip")[0]["red"][0, 0] == pytest.approx(0.05)
    for level, value in (("L2SP", 500), ("L1TP", 9000)):
        product = landsat("made", "2021-07-02", np.full((6, 4, 4), value), level=level)
        shutil.copytree(product, "flat", dirs_exist_ok=True)
    found, log = composite("flat")
    assert found["red"][0, 0] == pytest.approx(0.05, abs=1e-4)
    assert "Level-1" in log


def test_our_own_output_in_the_folder_is_no_scene_and_can_be_replaced():
    for day, value in (("0601", 10), ("0701", 20), ("0801", 90)):
        write(f"in/s_2021{day}.tif", [[value]] * 2, names=["red", "nir"])
    for output in ("in/first.tif", "in/first.tif", "in/second.tif"):
        landweave.composite(SCENES="in", OUTPUT=output, CLEAR_VIEWS="n.tif")
        assert (read(output)[0, 0, 0], read("n.tif")[0, 0, 0]) == (20, 3)
    refused("composite", "s_20210601", SCENES="in", OUTPUT="in/s_20210601.tif")


@pytest.mark.parametrize(
    ("name", "codes", "clear", "options"),
    [
        ("fmask_1.tif", [0, 1, 2, 3, 4], [1, 1, 0, 1, 0], {"nodata": 255}),
        ("fmask_1.tif", [1, 2, 3, 4, 5], [1, 0, 0, 1, 1], {}),
        ("fmask_1.tif", [0, 1, 2, 3, 1], [0, 1, 0, 0, 1], {"nodata": 0}),
        ("cloud.img", [1, 2, 3, 4, 5], [1, 0, 0, 1, 1], {"driver": "HFA"}),
        ("fmask_1.tif", [64, 96, 66, 72, 68], [1, 1, 0, 0, 0], {}),
        ("cloud_1.tif", [0, 1, 2, 0, 0], [1, 0, 0, 1, 1], {"nodata": 0}),
        ("masks/scene_1.tif", [0, 1, 0, 0, 0], [1, 0, 1, 1, 1], {}),
        ("cloud_2021-07-01.tif", [0, 1, 0, 0, 0], [1, 0, 1, 1, 1], {}),
        ("cloud_2.tif", [1] * 5, [1] * 5, {}),
        ("forest_mask_1.tif", [1] * 5, [1] * 5, {}),
        ("mask.tif", [1] * 5, [1] * 5, {}),
    ],
)
def test_masks_beside_an_image_are_read_by_their_own_codes(name, codes, clear, options):
    image = write("in/scene_1.tif", [[4] * 5, [36] * 5], names=["red", "nir"])
    with rasterio.open(image, "r+") as file:
        file.update_tags(DATE="2021-07-01")
    write(f"in/{name}", codes, "uint8", **options)
    for given in (image, "in"):
        assert np.isfinite(composite(given)[0]["red"][:, 0]).tolist() == clear
    assert np.isfinite(composite(image, MASK_RULE="No masks")[0]["red"]).all()


def test_radar_and_optical_scenes_are_composited_side_by_side():
    write(f"in/{S2}_B04_10m.tif", [1400, 1400])
    for polarisation in ("VV", "VH"):
        name = f"S1A_IW_20230711T051000_DVP_RTC10_G_gpuned_1A2B_{polarisation}.tif"
        write(f"in/{name}", [0.25, 0], "float32")
    found = {name: plane[:, 0] for name, plane in composite()[0].items()}
    np.testing.assert_allclose([found["red"], found["VV"]], [[0.04] * 2, [0.25, np.nan]], 1e-5)
    assert "VH, VV (radar)" in described("in")


def test_alphaearth_is_decoded_before_it_is_averaged(data):
    with rasterio.open(data / "alphaearth/embedding.tif") as file:
        floats, names = file.read()[:, :40, :40], file.descriptions
    assert "A00 to A63 (embedding); scale: as stored" in described(
        data / "alphaearth/embedding.tif"
    )
    numbers = np.rint(np.sign(floats) * np.sqrt(abs(floats)) * 127.5).astype(np.int8)
    numbers[:, :2] = -128
    south_up = TEN_METRES @ Affine(1, 0, 0, 0, -1, 40)
    raster("own.tif", numbers[:, ::-1], names, transform=south_up)
    found = np.array(list(composite("own.tif")[0].values()))
    assert np.isnan(found[:, :2]).all()
    np.testing.assert_allclose(found[:, 2:], floats[:, 2:], atol=0.007)
    coarse = np.array(list(composite("own.tif", RESOLUTION=20)[0].values()))[:, 1:]
    means = floats.reshape(64, 20, 2, 20, 2).mean(axis=(2, 4))[:, 1:]
    np.testing.assert_allclose(coarse, means / np.linalg.norm(means, axis=0), atol=0.007)


def test_inspect_shows_what_is_inferred_and_what_overrules_it():
    image = write("=a.tif", [[1400]] * 13)
    assert "plain raster; date: unknown; bands: band 1, band 2" in described(image)
    files = [write(f"x_{band}.tif", [8727]) for band in ("B3", "B4", "B5")]
    told = {"IMAGE_PRODUCT": "Landsat 4 to 7 Level-2", "DATES": "1999-05-01", "BANDS": "-B5"}
    assert (
        "date: 1999-05-01; bands: B3 as red, B4 as nir (reflectance); scale: × 2.75e-05 − 0.2; "
        "nodata: 0; mask: none; scene 1."
    ) in described(files, **told)
    landweave.inspect(IMAGES=[image, *files], OUTPUT="t.csv")
    lines = Path("t.csv").read_text("utf-8-sig").splitlines()
    assert lines[0] == "File,Product,Date,Bands,Scale,Nodata,Mask,Used as"
    assert lines[1].startswith("'=a.tif")
    refused("inspect", "DATES", "May", IMAGES=image, DATES="May")
    refused("inspect", "2 dates for 1", IMAGES=image, DATES="2020,2021")
    refused("inspect", "RESCALE", IMAGES=image, RESCALE="a tenth")
    refused("inspect", "leaves out “b9”", IMAGES=files, BANDS="-B9")


def test_5001_scenes_are_refused_before_any_is_opened():
    Path("in").mkdir()
    for number in range(5001):
        Path(f"in/scene_{number}.tif").touch()
    start = time.process_time()
    with pytest.raises(landweave.LandweaveError, match="over 5,000 scenes"):
        composite()
    assert time.process_time() - start < 2


def test_one_file_with_several_dates_is_a_series_with_a_mask_for_each():
    names, rows = [], []
    for day, cloud in (("0601", 1024), ("0701", 0), ("1201", 0)):
        names += [
            f"2021{day}T100031_2021{day}T100545_T33TWM_{b}" for b in ("B4", "B8", "B6", "QA60")
        ]
        rows += [[int(day)] * 2, [3600] * 2, [7] * 2, [cloud, 0]]
    found, log = composite(write("series.tif", rows, names=names))
    assert list(found) == ["red", "nir", "B6"]
    np.testing.assert_allclose(found["red"][:, 0], [0.0951, 0.0701], atol=1e-6)
    assert "date: 2021-12-01" in log


def test_a_product_whose_mask_is_lost_or_damaged_costs_no_other():
    for day, value in (("01", 500), ("02", 7000), ("03", 7000)):
        landsat("in", f"2021-07-{day}", np.full((6, 4, 4), value))
    next(Path("in").rglob("*20210702*QA_PIXEL*")).unlink()
    next(Path("in").rglob("*20210703*QA_PIXEL*")).write_text("junk")
    found, log = composite()
    assert found["red"][0, 0] == pytest.approx(0.05, abs=1e-4)
    assert log.count("is left out") == 2


def test_exports_of_unknown_scale_are_not_mixed_with_reflectance():
    write("in/a.tif", [[400], [3600], [0]], names=["B4", "B8", "QA60"])
    write("in/b.tif", [[400], [3600]], names=["B4", "B8"])
    found, log = composite()
    assert found["red"][0, 0] == pytest.approx(0.04)
    assert "“b.tif” is left out: its scale is unknown" in log
