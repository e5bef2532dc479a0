import csv
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import rasterio
from making import load, logged, points, raster, read, refused, square, vector

import landweave
from landweave.core.catalogue import Layer
from landweave.core.catalogue.classes import PRODUCTS
from landweave.core.legends.common import product_classes
from landweave.core.legends.stored import tagged_legend
from landweave.core.legends.table import read_crosswalk


def names(path):
    with rasterio.open(path) as file:
        return {c.code: c.name for c in tagged_legend(file)}


@pytest.mark.parametrize(
    ("product", "water", "forest", "classes"),
    [
        ("ESA WorldCover", [80], 10, 11),
        ("Dynamic World", [0], 1, 9),
        ("Esri", [1], 2, 10),
        ("CORINE", [511, 512, 523], 312, 44),
        ("CORINE grid codes", [40, 41, 44], 24, 44),
        ("CCI-LC", [210], 70, 37),
        ("GLC_FCS30", [210], 72, 41),
        ("GLC2000", [20], 4, 22),
        ("CLCD", [5], 2, 9),
        ("CNLUCC", [41, 42, 43], 21, 40),
        ("MODIS IGBP", [0, 17], 1, 18),
        ("MCD12Q1", [17], 1, 17),
        ("MCD12C1", [0], 1, 17),
        ("NLCD", [11], 42, 20),
        ("LUCAS", [7], 3, 8),
    ],
)
def test_a_built_in_legend_knows_its_water_and_forest(product, water, forest, classes):
    crosswalk = read_crosswalk(Layer.at(product))
    called = {c.code: c.name for c in crosswalk.legend}
    assert {called[crosswalk.code_of[code]] for code in water} == {"Water"}
    assert called[crosswalk.code_of[forest]] == "Forest"
    assert len(crosswalk.code_of) == classes
    assert all(
        own.name and len(bytes.fromhex(own.colour[1:])) == 3 for own, _ in product_classes(product)
    )


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_an_exported_legend_reads_back_as_the_built_in_one(ending):
    for product in PRODUCTS:
        landweave.legend(LEGEND=product, OUTPUT=f"legend.{ending}")
        own, back = (read_crosswalk(Layer.at(name)) for name in (product, f"legend.{ending}"))
        assert (back.code_of, back.legend, back.nodata) == (own.code_of, own.legend, own.nodata)


def test_an_edited_legend_takes_effect():
    landweave.legend(LEGEND="CORINE", OUTPUT="mine.xlsx")
    book = openpyxl.load_workbook("mine.xlsx")
    row = next(row for row in book.active.iter_rows() if row[0].value == 221)
    row[3].value, row[4].value = 20, "Vineyard"
    book.save("mine.xlsx")
    raster("clc.tif", np.array([[211, 221, 512, 999]], np.uint16))
    landweave.harmonise(MAP="clc.tif", LEGEND="mine.xlsx", OUTPUT="o.tif")
    assert read("o.tif", 1).tolist() == [[2, 20, 7, 0]]
    assert names("o.tif") == {2: "Cropland", 7: "Water", 20: "Vineyard"}


def test_a_code_that_the_legend_lacks_stays_and_is_reported_with_its_area():
    raster("map.tif", np.repeat([[10, 80, 3]], 100, axis=0).astype(np.uint8))
    log = logged("harmonise", MAP="map.tif", LEGEND="worldcover", OUTPUT="o.tif")
    assert "3 (1.00 ha)" in log
    assert [names("o.tif")[code] for code in read("o.tif", 1)[0]] == [
        "Forest",
        "Water",
        "code 3 (not in the legend)",
    ]


def test_a_product_can_keep_its_own_classes_and_colours():
    raster("map.tif", np.array([[10, 80]], np.uint8))
    landweave.harmonise(MAP="map.tif", LEGEND="ESA WorldCover", OWN_CLASSES=True, OUTPUT="o.tif")
    assert names("o.tif") == {10: "Tree cover", 80: "Permanent water bodies"}
    with rasterio.open("o.tif") as file:
        assert file.colormap(1)[10] == (0, 100, 0, 255)


def test_water_is_still_water_after_recoding_and_fusing():
    Path("l.csv").write_text("code,name\n1,forest\n2,other\n3,other\n4,water\n")
    raster("map.tif", np.array([[1, 2, 3, 4]], np.uint8))
    landweave.harmonise(MAP="map.tif", LEGEND="l.csv", OUTPUT="h.tif")
    landweave.fusemaps(MAPS=["map.tif"] * 2, LEGENDS=["l.csv"] * 2, OUTPUT="f.tif")
    for path in ("h.tif", "f.tif"):
        assert read(path, 1).tolist() == [[1, 2, 2, 4]]
        assert names(path)[4] == "water"


def test_polygons_are_harmonised_onto_a_grid():
    vector(
        "clc.gpkg",
        [square(0, 0, 4), square(0, 8, 4), square(0, 4, 4)],
        code_18=["312", "511", "999"],
    )
    raster("like.tif", np.ones((4, 12), np.uint8))
    landweave.harmonise(MAP="clc.gpkg", LEGEND="CORINE", SNAP_TO="like.tif", OUTPUT="o.tif")
    assert read("o.tif", 1)[0].tolist() == [3] * 4 + [0] * 4 + [7] * 4


def test_a_built_in_legend_is_assessed_against_classes_of_other_names_and_codes():
    raster("map.tif", np.array([[10, 80, 50, 40]], np.uint8))
    vector("ref.gpkg", points([0] * 4, range(4)), cover=["Woodland", "Lake", "Urban", "Lake"])
    landweave.assess(
        MAP="map.tif",
        LEGEND="WorldCover",
        SAMPLES="ref.gpkg",
        CLASS_FIELD="cover",
        ASSESSMENT="a.json",
    )
    assert load()["overall_accuracy"] == 0.75


def test_legends_that_cannot_serve_are_refused():
    inputs = {"MAP": raster("map.tif", np.array([[1, 2]], np.uint8)), "OUTPUT": "o.tif"}
    with Path("twice.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["code", "name"], [1, "a"], [2, "b"], [1, "c"]])
    refused("harmonise", "Row 4", "repeats the code 1", **inputs, LEGEND="twice.csv")
    refused("harmonise", "“Corina”", "CORINE, ", **inputs, LEGEND="Corina")
    refused("harmonise", "not found", **inputs, LEGEND="corine.csv")
    refused("harmonise", "none of the codes", "map.tif", **inputs, LEGEND="CORINE")
