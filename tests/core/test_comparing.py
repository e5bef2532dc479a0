import csv
from pathlib import Path

import numpy as np
import openpyxl
import pyogrio
import pytest
import rasterio
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from making import NORTH, WEST, load, logged, points, raster, read, refused, square, vector
from pyproj import Geod, Transformer
from rasterio.crs import CRS
from scipy import stats

import landweave
from landweave.core.assess.mcnemar import mcnemar
from landweave.core.legends.stored import tagged_legend
from landweave.core.raster.grid import Grid, Window
from landweave.core.vector.coverage import Outlines


def rows(path):
    return list(csv.reader(Path(path).read_text("utf-8-sig").splitlines()))[1:]


def legend(path):
    with rasterio.open(path) as file:
        return {category.code: category.name for category in tagged_legend(file)}


def test_maps_are_scored_on_the_samples_that_all_cover():
    good, poor = np.ones((1, 41), np.uint8), np.ones((1, 41), np.uint8)
    good[0, :3], poor[0, 2:16], poor[0, 40] = 2, 2, 0
    maps = [raster("poor.tif", poor, nodata=0), raster("good.tif", good)]
    samples = vector("s.gpkg", points([0] * 41, range(41)), reference=[1] * 41)
    results = landweave.compare(
        MAPS=maps, SAMPLES=samples, ASSESSMENT="a.json", REPORT="r.html", TABLES="t.xlsx"
    )
    comparison = load()["comparison"]
    assert [one["overall_accuracy"] for one in comparison["maps"]] == [26 / 40, 37 / 40]
    assert (
        comparison["pairs"][0]["only_first_right"],
        comparison["pairs"][0]["only_second_right"],
    ) == (2, 13)
    assert results["BEST"] == "good.tif"
    assert results["P_VALUE"] == pytest.approx(stats.binomtest(2, 15).pvalue)
    assert "92.5%" in Path("r.html").read_text()
    assert {"Maps", "Pairs"} <= set(openpyxl.load_workbook("t.xlsx").sheetnames)


def test_many_pixels_of_two_polygons_are_no_proof():
    first = np.arange(1000) < 200
    assert mcnemar(first, first & False, np.arange(1000))["p_value"] < 1e-9
    assert mcnemar(first, first & False, np.arange(1000) // 100)["p_value"] == pytest.approx(
        stats.chi2.sf(2, 1)
    )
    assert mcnemar(first, first, np.arange(1000))["p_value"] == 1


def test_agreement_needs_no_samples_and_takes_polygon_maps():
    maps = [
        raster("a.tif", np.uint8([[1, 1, 1, 1]])),
        raster("b.tif", np.uint8([[1, 1, 2, 0]]), nodata=0),
    ]
    maps.append(vector("c.gpkg", [square(0, 0, 1), square(0, 1, 1, 3)], **{"class": [1, 3]}))
    landweave.compare(MAPS=maps, AGREEMENT="o.tif", ASSESSMENT="a.json", REPORT="r.html")
    assert read("o.tif").ravel().tolist() == [3, 2, 1, 0]
    assert [pair["agreement"] for pair in load()["comparison"]["pairs"]] == [2 / 3, 1 / 4, 1 / 3]
    assert "Overall agreement" in Path("r.html").read_text()
    refused("compare", "from 2", MAPS=maps[:1])
    far = raster("far.tif", np.uint8([[1]]), transform=Affine(10, 0, 0, 0, -10, 0))
    refused("compare", "does not overlap", MAPS=[maps[0], far])


def test_change_gives_a_from_to_map_and_a_table():
    before = raster("a.tif", np.uint8([[3, 3, 3, 12, 0]]), nodata=0)
    after = raster("b.tif", np.uint8([[3, 12, 12, 12, 3]]))
    results = landweave.change(BEFORE=before, AFTER=after, OUTPUT="o.tif", TABLE="t.csv")
    assert read("o.tif").ravel().tolist() == [303, 312, 312, 1212, 0]
    assert legend("o.tif") == {303: "Stable 3", 312: "3 → 12", 1212: "Stable 12"}
    assert rows("t.csv")[1] == ["312", "3", "3", "12", "12", "2", "0.02"]
    assert results["CHANGED_HA"] == pytest.approx(0.02)


def test_the_strata_of_a_busy_change_are_few_enough_to_sample():
    before, after = (
        raster(
            f"{seed}.tif", np.random.default_rng(seed).integers(20, size=(99, 99), dtype=np.uint8)
        )
        for seed in (0, 1)
    )
    landweave.change(BEFORE=before, AFTER=after, OUTPUT="o.tif", STRATA="s.tif")
    assert (len(legend("o.tif")), len(legend("s.tif"))) == (400, 20 + 8 + 1)
    assert set(np.unique(read("s.tif"))) == set(legend("s.tif"))
    assert landweave.sample(MAP="s.tif", SIZE=290, OUTPUT="p.gpkg")["COUNT"] == 290


def test_maps_that_number_their_classes_differently_show_no_false_change():
    shapes = [square(0, n, 1) for n in range(3)]
    before = vector("a.gpkg", shapes, cover=["Crop", "Lake", "Wood"])
    after = vector("b.gpkg", shapes, cover=["Wood", "Lake", "Wood"])
    landweave.change(BEFORE=before, AFTER=after, OUTPUT="o.tif")
    assert set(legend("o.tif").values()) == {"Crop → Wood", "Stable Lake", "Stable Wood"}


@given(st.integers(0, 999), st.sampled_from([0, 30, 90]), st.sampled_from([1, -1]))
def test_coverage_equals_the_area_of_each_intersection(seed, angle, up):
    random = np.random.default_rng(seed)
    size = 4, 7, 2
    corners = random.integers(-4, 24, size) / 2 if seed % 2 else random.uniform(-2, 12, size)
    corners[3] = corners[3] / 7 + (10.5, 0)  # beside the box
    outlines = shapely.make_valid(
        shapely.polygons(corners), method="structure", keep_collapsed=False
    )
    outlines[:2] = shapely.difference(outlines[:2], shapely.Point(5, 5).buffer(1.3))
    outlines = np.r_[[None], outlines, shapely.reverse(outlines)]
    transform = Affine.translation(64, 32) @ Affine.rotation(angle) @ Affine.scale(2, 2 * up)
    placed = shapely.transform(outlines, lambda x, y: transform @ (x, y), interleaved=False)
    coverage, box = (
        Outlines(placed, Grid(CRS.from_epsg(32633), transform, 9, 10)),
        Window(1, 1, 8, 9),
    )
    pixels, near = np.arange(72, dtype=np.uint8).reshape(8, 9), coverage.near(box)
    found = np.zeros((len(outlines), 72))
    found[near] = coverage.sums(near, box, np.ones((1, 8, 9), np.float32), pixels, 72)[:, 0]
    down, across = np.indices((8, 9)).reshape(2, -1) + 1
    cells = shapely.box(across, down, across + 1, down + 1)
    expected = shapely.area(shapely.intersection(cells, outlines[:, None]))
    np.testing.assert_allclose(found, np.nan_to_num(expected), atol=1e-8)


def test_zones_count_pixels_by_their_share_also_across_tiles_and_overlaps():
    values = np.tile(np.uint8([1, 2, 1]), (1, 400))
    shapes = [
        shapely.box(WEST + a, NORTH - 10, WEST + b, NORTH)
        for a, b in ((4, 26), (1, 3), (0, 6000), (6000, 99999))
    ]
    zones = vector("z.gpkg", [*shapes, None], name=["a", "b", "c", "c", "none"])
    log = logged(
        "areas", MAP=raster("m.tif", values), ZONES=zones, ZONE_FIELD="name", OUTPUT="o.csv"
    )
    found = {
        (zone, code): (float(area), float(share)) for zone, code, _, area, share in rows("o.csv")
    }
    assert found.keys() == {("a", "1"), ("a", "2"), ("b", "1"), ("c", "1"), ("c", "2")}
    assert found["a", "1"] == pytest.approx((0.012, 0.545), abs=5e-4)
    assert found["b", "1"] == pytest.approx((0.002, 1))
    assert found["c", "2"] == pytest.approx((4, 1 / 3))
    assert "such as none" in log


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", Affine(0.01, 0, 10, 0, -0.01, 62)),
        ("EPSG:3857", Affine(1000, 0, 1e6, 0, -1000, 9e6)),
        ("EPSG:3035", Affine(100, 0, 4e6, 0, -100, 3e6)),
        ("EPSG:2264", Affine(100, 0, 2e6, 0, -100, 7e5)),
        ("EPSG:3413", Affine(1000, 0, -3e5, 0, -1000, 3e5)),
    ],
)
def test_areas_are_true_in_any_crs(crs, transform):
    outline = shapely.box(*(transform @ (0, 600)), *(transform @ (600, 0)))
    to_degrees = Transformer.from_crs(crs, 4326, always_xy=True).transform
    on_earth = shapely.transform(outline.segmentize(transform.a), to_degrees, interleaved=False)
    true = abs(Geod(ellps="WGS84").geometry_area_perimeter(on_earth)[0]) / 1e4
    mapped = raster("m.tif", np.ones((600, 600), np.uint8), crs=crs, transform=transform)
    zones = vector("z.gpkg", [outline], crs, cover=[1])
    for inputs in (
        {"MAP": mapped},
        {"MAP": mapped, "ZONES": zones},
        {"MAP": zones},
        {"MAP": zones, "ZONES": zones},
    ):
        assert landweave.areas(**inputs, OUTPUT="o.gpkg")["TOTAL_HA"] == pytest.approx(
            true, rel=3e-4
        ), inputs
    assert list(pyogrio.read_info("o.gpkg")["fields"]) == [
        "zone",
        "class",
        "class_name",
        "area_ha",
        "share",
    ]
