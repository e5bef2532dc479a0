"""Every table that is read, as people save it."""

import csv
import re
from pathlib import Path

import numpy as np
import openpyxl
import pyogrio
import pyproj
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from making import NORTH, QUICK, WEST, job, load, points, raster, refused, square, vector

import landweave
from landweave.core.catalogue import Layer
from landweave.core.jobs.shared.planning import _read_shares
from landweave.core.legends.legend import Legend
from landweave.core.legends.table import read_crosswalk
from landweave.core.methods.parcels.levels import levelled
from landweave.core.methods.parcels.tags import read_rules, read_widths
from landweave.core.vector.classes import Classes
from landweave.core.vector.layer import Vectors

CLASSES = Legend.named({1: "Forêt", 2: "水"})


def samples(file):
    vectors = Vectors.read(file)
    return (
        vectors.crs,
        shapely.get_coordinates(vectors.geometries).tolist(),
        vectors.field("cover").tolist(),
    )


TABLES = {
    "samples": (
        samples,
        [
            ["x", "y", "epsg", "cover"],
            [500005.25, 4999995.5, 32633, "Forêt"],
            [500015, 4999985, 32633, "a, b"],
        ],
    ),
    "samples in degrees": (samples, [["cover", "lat", "lon"], [1, 45.125, -15.5], [2, -3.25, 179]]),
    "legend": (
        lambda file: read_crosswalk(file).code_of,
        [["code", "class", "name"], [311, 1, "Forêt"], [512, 2, "水"]],
    ),
    "levels": (
        lambda file: (
            levelled(Classes(CLASSES, CLASSES.codes, CLASSES.codes > 0, False), file)[1].coarse
        ),
        [["code", "name", "level1"], [1, "Forêt", "Land"], [2, "水", "Wet"]],
    ),
    "widths": (read_widths, [["class", "width"], ["service", 4.5], ["Allée", 12]]),
    "categories": (
        read_rules,
        [["key", "values", "category"], ["shop", "*", "Läden"], ["amenity", "bar pub", "Fun"]],
    ),
    "shares": (
        lambda file: _read_shares(file, CLASSES),
        [["class", "share"], ["Forêt", 62.5], ["水", 37.5]],
    ),
}


def saved(rows, separator=",", comma=False, encoding="utf-8", ending="\n"):
    if separator == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save("t.xlsx")
        return Layer.at("t.xlsx")
    with Path("t.csv").open("w", encoding=encoding, newline="") as file:
        cells = [
            [str(c).replace(".", ",") if comma and isinstance(c, float) else c for c in row]
            for row in rows
        ]
        csv.writer(file, delimiter=separator, lineterminator=ending).writerows(cells)
    return Layer.at("t.csv")


@pytest.mark.parametrize("table", TABLES)
@given(
    st.sampled_from([",", ";", "\t", "xlsx"]),
    st.booleans(),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([str.upper, str.title, " {} ".format]),
    st.sampled_from([[], [["Survey of 2021"], []], [["Class list; final, really", "", ""]]]),
    st.sampled_from([[], [[]], [["", ""]]]),
)
def test_however_it_was_saved_a_table_reads_as_the_clean_one(
    table, separator, comma, encoding, ending, case, title, blank
):
    read, (header, first, *others) = TABLES[table]
    clean = read(saved([header, first, *others]))
    messy = [*title, [case(heading) for heading in header], first, *blank, *others, *blank]
    assert read(saved(messy, separator, comma, encoding, ending)) == clean


@pytest.mark.parametrize("table", TABLES)
@given(
    st.integers(0, 99),
    st.text(max_size=8) | st.sampled_from(["1e999", "²", "-", "1,234", "9" * 30, "nan", '"']),
)
def test_any_cell_gives_a_result_or_one_sentence_that_names_the_file(table, position, text):
    read, rows = TABLES[table]
    rows = [list(row) for row in rows]
    rows[position % 3][position // 3 % len(rows[0])] = text
    try:
        read(saved(rows))
    except landweave.LandweaveError as error:
        assert re.fullmatch(r".*(t\.csv|coordinate system).*\.", str(error)), error


def test_a_table_of_samples_gives_what_its_layer_gives():
    inputs = job(**QUICK, OUTPUT="o.tif")
    _, _, shapes, (cover,) = pyogrio.raw.read(inputs["SAMPLES"])
    x, y = shapely.get_coordinates(shapely.from_wkb(shapes)).T
    degrees = pyproj.Transformer.from_crs(32633, 4326, always_xy=True).transform(x, y)
    rows = [
        ["Field work"],
        ["Longitude", "Latitude", "Cover"],
        *zip(*degrees, cover.tolist(), strict=True),
        ["", "", 1],
    ]
    saved([[float(c) if isinstance(c, float) else c for c in row] for row in rows], ";", comma=True)
    landweave.mapregion(**inputs, ASSESSMENT="layer.json")
    landweave.mapregion(**inputs | {"SAMPLES": "t.csv"}, ASSESSMENT="a.json")
    assert (load()["matrix"], load()["dropped"]) == (
        load("layer.json")["matrix"],
        {"without a geometry": 1},
    )
    saved([["x", "y", "cover"], [WEST, NORTH, 1]])
    refused("mapregion", "t.csv", "“epsg”", **inputs | {"SAMPLES": "t.csv"})


def test_rejected_samples_are_written_with_their_reasons():
    shapes = [*points([0, 0, 0, 0], [0, 1, 2, 99]), None, square(50, 50, 2), points(0, 0)]
    inputs = {"MAP": raster("m.tif", np.uint8([[1, 2, 0]]), nodata=0), "CLASS_FIELD": "cover"}
    landweave.assess(
        **inputs,
        SAMPLES=vector("s.gpkg", shapes, cover=["1", "2", "1", "1", "1", "2", None]),
        REJECTED="r.gpkg",
    )
    _, _, places, (layers, ids, reasons) = pyogrio.raw.read("r.gpkg")
    assert dict(zip(ids, reasons, strict=True)) == {
        3: "on nodata in “m.tif” (its nodata value is 0)",
        4: "outside “m.tif”",
        5: "without a geometry",
        6: "outside “m.tif”",
        7: "without a class",
    }
    assert (set(layers), shapely.from_wkb(places[1])) == ({"s.gpkg"}, shapes[3])
    inputs = job(**QUICK, MODEL="m.lwmodel")
    other = vector(
        "v.gpkg",
        [shapely.from_wkb(pyogrio.raw.read(inputs["SAMPLES"])[2][0]), points(0, 0)],
        cover=[1, 1],
    )
    landweave.train(
        **{k: v for k, v in inputs.items() if k != "FEATURES"}, VALIDATION=other, REJECTED="r.shp"
    )
    assert [column.tolist() for column in pyogrio.raw.read("r.shp")[3]] == [
        ["v.gpkg"],
        [1],
        ["on the training samples"],
    ]


@pytest.mark.parametrize("code", ["32,633", "32.633", "32 633", "32633,0", "epsg:32633"])
def test_a_code_is_read_however_a_spreadsheet_shows_it(code):
    Path("s.csv").write_text(f"x;y;epsg\n500005;4999995;{code}\n500015;4999995;-\n")
    assert Vectors.read(Layer.at("s.csv")).crs.to_epsg() == 32633
