"""A map of three stripes, and photos whose classes are plain."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pyogrio
import pytest
from making import NORTH, UTM, WEST, load, logged, raster, refused, square, vector
from photographs import at, photo, points, store  # noqa: F401

import landweave

STRIPES = np.tile(np.repeat(np.uint8([10, 50, 80]), 30), (90, 1))
"""Forest, town and water, in the codes of ESA WorldCover."""
PHOTOS = {
    "field/forest 1": ("forest", (5, 5), "2020", None),
    "field/forest 2": ("forest", (5, 6), "2020", None),
    "field/forest 3": ("forest", (45, 5), "2020", None),
    "field/street 1": ("street", (5, 45), "2020", None),
    "field/street 2": ("street", (45, 28), "2020", 90),
    "web/sea 1": ("sea", (5, 75), "2010", None),
    "web/sea & <i>2": ("sea", (85, 45), "2010", None),
    "web/sea 3": ("sea", (200, 45), "2010", None),
    "web/sea 4": ("sea", None, "2010", None),
}


@pytest.fixture(scope="module")
def folder(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for name, (kind, pixel, year, heading) in PHOTOS.items():
        content = sorted(data.glob(f"scenes/train/*/{kind}*"))[1]
        photo(folder / f"{name}.jpg", content, pixel and at(*pixel), f"{year}-06-01", heading)
    return folder


@pytest.fixture
def inputs(folder):
    mapped = {"MAP": raster("cover_2021.tif", STRIPES), "LEGEND": "ESA WorldCover"}
    return mapped | {
        "PHOTOS": folder,
        "MIN_CONFIDENCE": 0.5,
        "OUTPUT": "o.gpkg",
        "ASSESSMENT": "a.json",
    }


def matrix(inputs, **changes):
    """Rows and columns are Vegetated, Artificial, Bare and Water."""
    landweave.verifymap(**inputs | changes)
    return load()["matrix"]


def test_each_spot_counts_once_and_the_report_says_what_it_must(inputs):
    found = matrix(inputs, REPORT="r.html", TABLES="t.xlsx", CELLS="c.gpkg", GRID=500)
    assert found == [[2, 1, 0, 0], [0, 1, 0, 1], [0] * 4, [0, 0, 0, 1]]
    assessment, layer = load(), points()
    assert assessment["dropped"] == {
        "at the spot of a photo that is counted": 1,
        "outside “cover_2021.tif”": 1,
        "no position": 1,
    }
    wrong = {name for name, row in layer.items() if row["agreement"] == "disagrees"}
    assert wrong == {"field/street 2.jpg", "web/sea & <i>2.jpg"}
    assert set(assessment["samples"]["id"]) == {r["id"] for r in layer.values() if r["agreement"]}
    assert [(s["name"], s["count"], s["right"]) for s in assessment["photos"]["sources"]] == [
        ("field", 4, 0.75),
        ("web", 2, 0.5),
    ]
    page = Path("r.html").read_text()
    for words in (
        "model-labelled",
        "no probability sample",
        "2 of the 6 counted are more than 2 years",
        "none can judge them: Bare",
    ):
        assert words in page
    assert page.count("data:image/jpeg") == 2
    assert "<i>2" not in page
    photos, spots, classes, agreement = pyogrio.raw.read("c.gpkg")[3]
    assert sorted(zip(photos, spots, classes, agreement, strict=True)) == [
        (1, 1, 2, 0),
        (1, 1, 2, 1),
        (5, 4, 2, 0.75),
    ]


def test_the_filters(inputs):
    assert np.sum(matrix(inputs, FROM="2015")) == 4
    assert not [note for note in load()["notes"] if "years" in note]
    assert np.sum(matrix(inputs, TO="2010-06")) == 2
    assert np.sum(matrix(inputs, EXTENT=f"{WEST},{WEST + 300},{NORTH - 900},{NORTH} [{UTM}]")) == 3
    assert np.sum(matrix(inputs, MASK=vector("m.gpkg", [square(0, 0, 10, 90)], a=[1]))) == 3
    assert np.sum(matrix(inputs, SPOT=0)) == 7
    sure = sorted({float(row["confidence"]) for row in points().values()})
    assert np.sum(matrix(inputs, MIN_CONFIDENCE=sure[1])) < 6
    assert all(row["confidence"] >= sure[1] for row in points().values() if row["agreement"])


def test_a_viewing_distance_or_a_tolerance_reaches_the_town_across_the_edge(inputs):
    reached = [[2, 0, 0, 0], [0, 2, 0, 1], [0] * 4, [0, 0, 0, 1]]
    assert matrix(inputs, VIEW_DISTANCE=20) == matrix(inputs, TOLERANCE=20) == reached
    assert "Without that tolerance, agreement is 66.7%" in " ".join(load()["notes"])
    assert matrix(inputs, VIEW_DISTANCE=10) == matrix(inputs, TOLERANCE=10) != reached


def test_a_second_map_of_polygons_with_its_own_legend(inputs):
    shapes = [
        square(0, 0, 90, 25),
        square(0, 25, 60, 35),
        square(60, 25, 30, 35),
        square(0, 60, 90, 30),
    ]
    Path("l.csv").write_text("code,name\n1,Woodland\n2,Urban\n3,Lake")
    second = {
        "SECOND_MAP": vector("b.gpkg", shapes, **{"class": [1, 2, 3, 3]}),
        "SECOND_LEGEND": "l.csv",
    }
    matrix(inputs, **second, REPORT="r.html")
    assert load()["photos"]["difference"] == [[0, -1, 0, 0], [0, 1, 0, -1], [0] * 4, [0, 0, 0, 1]]
    assert [one["overall_accuracy"] for one in load()["comparison"]["maps"]] == [4 / 6, 1]
    assert load()["comparison"]["pairs"][0]["only_second_right"] == 2
    assert "The second map less the first" in Path("r.html").read_text()


def test_what_the_photos_cannot_judge_is_counted_with_its_reason(inputs):
    Path("l.csv").write_text("code,name\n10,Forest\n50,Market")
    landweave.verifymap(**inputs | {"LEGEND": "l.csv"}, CLASSES="Forest; Artificial; Water")
    assert load()["dropped"]["on Market in “cover_2021.tif”, which is no class of the photos"] == 2
    assert load()["dropped"]["on code 80 of “cover_2021.tif”, which the legend lacks"] == 1
    assert "the legend's own classes" in logged("verifymap", **inputs | {"LEGEND": "l.csv"})
    assert [one["name"] for one in load()["classes"]] == ["Forest", "Market"]


def test_checked_photos_overrule_the_model_and_are_never_overwritten(inputs):
    matrix(inputs, OUTPUT="first.geojson")
    text = Path("first.geojson").read_text().splitlines(keepends=True)
    for name, label in (("street 2", "vegetated"), ("<i>2", "No land cover"), ("forest 2", "Bare")):
        text = [
            line.replace('"checked": null', f'"checked": "{label}"') if name in line else line
            for line in text
        ]
    Path("first.geojson").write_text("".join(text))
    assert matrix(inputs, CHECKED="first.geojson") == [
        [2, 0, 1, 0],
        [0, 1, 0, 0],
        [0] * 4,
        [0, 0, 0, 1],
    ]
    refused("verifymap", "checked", **inputs)
    with closing(sqlite3.connect("o.gpkg")) as file:
        assert file.execute("SELECT count(checked) FROM o").fetchone() == (3,)


def test_bad_input_is_refused(inputs):
    Path("names.csv").write_text("code,name\n10,Market\n50,Fair")
    elsewhere = raster("far.tif", STRIPES, crs="EPSG:32610")
    refused("verifymap", "is outside “far.tif”", "EPSG:32610", **inputs | {"MAP": elsewhere})
    local = raster("site.tif", STRIPES, crs='LOCAL_CS["site",UNIT["metre",1]]')
    refused("verifymap", "local coordinate system", **inputs | {"MAP": local})
    refused("verifymap", "9 outside the period", **inputs, FROM="2030")
    refused("verifymap", "confidence below 1", **inputs | {"MIN_CONFIDENCE": 1}, TO="2010")
    refused(
        "verifymap",
        "use the same names",
        **inputs | {"LEGEND": "names.csv"},
        CLASSES="Forest; Water",
    )


def test_lucas_photos_on_modis(data):
    """All seven points are vegetated, and the map's coarse cells call two of them water."""
    folder = data / "lucas"
    given = {
        "PHOTOS": folder / "photos",
        "PHOTO_TABLE": folder / "photos.csv",
        "MIN_CONFIDENCE": 0.5,
    }
    found = matrix(
        given, MAP=folder / "modis.tif", LEGEND="MODIS IGBP", OUTPUT="o.gpkg", ASSESSMENT="a.json"
    )
    wrong = {name[:8] for name, row in points().items() if row["agreement"] == "disagrees"}
    assert "32362878" in wrong <= {"31603628", "32362878"}  # the other's photos show a river
    assert (found[0][0], sum(found[3]), np.sum(found)) == (5, 2, 7)
    assert points()["38023110E.jpg"]["place"] == (2.6159, 50.86593)
