"""Samples as other programs save them, and the limits of tables and layers."""

import csv
import os
import sqlite3
import struct
import tracemalloc
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import openpyxl
import pyogrio
import pytest
import shapely
from making import raster, vector

import landweave
from landweave import Feedback, LandweaveError
from landweave.core.catalogue import Layer
from landweave.core.vector.classes import read_classes
from landweave.core.vector.layer import Vectors, texts_of

PLACES = [[14.5, 46.25], [15.0, 45.5]]
COVERS = ["Forêt", "Eau"]
ROWS = [["lon", "lat", "cover"], [*PLACES[0], COVERS[0]], [*PLACES[1], COVERS[1]]]
RIGHT = (4326, PLACES, COVERS)


def seen(source, field="cover"):
    vectors = Vectors.read(source if isinstance(source, Layer) else Layer.at(source))
    places = shapely.get_coordinates(vectors.geometries).tolist()
    return vectors.crs.to_epsg(), places, texts_of(vectors.field(field))


def table(rows, encoding="utf-8"):
    with Path("s.csv").open("w", newline="", encoding=encoding) as file:
        csv.writer(file).writerows(rows)
    return "s.csv"


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        (["geometry"], ["POINT ({x} {y})"]),
        (["WKT"], ["Point Z ({x} {y} 300)"]),
        (["the_geom"], ["SRID=4326;POINT({x} {y})"]),
        (
            ["system:index", ".geo"],
            ["0", '{{"geodesic":false,"type":"Point","coordinates":[{x},{y}]}}'],
        ),
        (["location_srs", "location_x", "location_y"], ["EPSG:4326", "{x}", "{y}"]),
        (["plotid", "center_lon", "center_lat"], ["1", "{x}", "{y}"]),
        (["lon", "lat", "geometry"], ["{x}", "{y}", "round"]),
    ],
)
def test_places_are_read_from_the_columns_that_other_programs_write(header, cells):
    rows = [[*(cell.format(x=x, y=y) for cell in cells), cover] for x, y, cover in ROWS[1:]]
    assert seen(table([[*header, "cover"], *rows])) == RIGHT


def test_a_large_polygon_in_one_cell_is_read_and_a_cut_one_is_named():
    circle = shapely.Point(500_000, 5_000_000).buffer(100, quad_segs=2000)
    assert len(seen(table([["wkt", "epsg", "cover"], [circle.wkt, 32633, 1]]))[1]) == 8001
    with pytest.raises(LandweaveError, match=r"Row 2 of “s\.csv”.*whole shape"):
        seen(table([["wkt", "cover"], [circle.wkt[:32767], 1]]))
    with pytest.raises(LandweaveError, match="“epsg”"):
        seen(table([["wkt", "cover"], [circle.wkt, 1]]))


def test_a_kml_with_a_folder_for_each_class():
    folders = "".join(
        f"<Folder><name>{cover}</name><Placemark><name>Untitled</name><Point><coordinates>{x},{y},0"
        "</coordinates></Point></Placemark></Folder>"
        for x, y, cover in ROWS[1:]
    )
    Path("s.kml").write_text(
        f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document><name>Survey</name>{folders}'
        "<Folder><name>Empty</name></Folder></Document></kml>",
        "utf-8",
    )
    with zipfile.ZipFile("s.kmz", "w") as archive:
        archive.write("s.kml", "doc.kml")
    assert seen("s.kml", "folder") == seen("s.kmz", "folder") == RIGHT
    assert seen("s.kml|layername=Eau", "folder")[2] == ["Eau"]


def test_a_gpx_gives_its_waypoints_and_not_the_track():
    marks = "".join(f'<wpt lon="{x}" lat="{y}"><name>{c}</name></wpt>' for x, y, c in ROWS[1:])
    track = '<trk><trkseg><trkpt lon="1" lat="2"/><trkpt lon="2" lat="2"/></trkseg></trk>'
    Path("s.gpx").write_text(
        f'<?xml version="1.0"?><gpx version="1.1">{marks}{track}</gpx>', "utf-8"
    )
    assert seen("s.gpx", "name") == RIGHT


@pytest.mark.parametrize("ending", ["gpkg", "shp"])
def test_an_scp_training_input(ending):
    vector(f"t.{ending}", shapely.points(PLACES), "EPSG:4326", MC_name=COVERS)
    with zipfile.ZipFile("s.scp", "w") as archive:
        for file in Path().glob("t.*"):
            archive.write(file, f"tmp/scp/{file.name}")
    assert seen("s.scp", "MC_name") == RIGHT
    Path("junk.scp").write_text("junk")
    with pytest.raises(LandweaveError, match="export them from SCP"):
        seen("junk.scp")


def test_scp_8_keeps_names_and_colours_beside_its_layer():
    vector(
        "geometry.gpkg", shapely.points([*PLACES, PLACES[0]]), "EPSG:4326", macroclass_id=[1, 2, 1]
    )
    with zipfile.ZipFile("s.scpx", "w") as archive:
        archive.write("geometry.gpkg")
        archive.writestr(
            "macroclasses.xml",
            '<signatures version="0.3"><macroclass id="1" name="Gozd" color="#006400"/>'
            '<macroclass id="2" name="Voda" color="#0000ff"/></signatures>',
        )
    found = read_classes(Vectors.read(Layer.at("s.scpx")), "macroclass_id", Feedback())
    assert list(found.legend) == [(1, "Gozd", "#006400"), (2, "Voda", "#0000ff")]


def test_an_ods_with_a_title_above_its_header():

    columns = [
        np.array([str(cell) for cell in column], object) for column in zip(*ROWS, strict=True)
    ]
    pyogrio.raw.write("s.ods", None, columns, ["Survey", "of", "May"], driver="ODS")
    assert seen("s.ods") == RIGHT


def test_text_is_read_in_the_encoding_that_is_declared_and_never_guessed():
    assert seen(table(ROWS, "utf-16")) == RIGHT
    with pytest.raises(LandweaveError, match=r"encoding UTF-8.*CSV UTF-8.*s\.csv\|encoding="):
        seen(table(ROWS, "cp1252"))
    assert seen("s.csv|encoding=windows-1252") == RIGHT
    assert seen(Layer("s.csv", "s", encoding="windows-1252")) == RIGHT
    with pytest.raises(LandweaveError, match="“Klingon”"):
        seen("s.csv|encoding=Klingon")
    Path("s.cpg").write_text("1252")
    assert seen("s.csv") == RIGHT


def test_a_table_that_qgis_shows_garbled_is_read_with_its_classes_apart():
    log = []
    table([ROWS[0], [*PLACES[0], "林地"], [*PLACES[1], "草地"]], "gbk")
    vectors = Vectors.read(Layer("s.csv", "s", encoding="UTF-8"))
    assert len(read_classes(vectors, "cover", Feedback(log.append, log.append)).legend) == 2
    assert "choose the file's encoding" in log[0]


def test_two_sheets_of_samples_get_a_question():
    workbook(Notes=[["By hand"]], May=ROWS, Blank=ROWS[:1]).save("one.xlsx")
    assert seen("one.xlsx") == RIGHT
    workbook(May=ROWS[:2], June=ROWS).save("two.xlsx")
    with pytest.raises(LandweaveError, match=r"sheets May, June.*two\.xlsx\|layername=May"):
        seen("two.xlsx")
    assert seen("two.xlsx|layername=June") == RIGHT
    with pytest.raises(LandweaveError, match="no sheet “July”"):
        seen("two.xlsx|layername=July")


def test_a_coloured_cell_far_away_takes_no_memory():
    book = workbook(May=ROWS)
    book["May"].cell(20_000, 16_384).fill = openpyxl.styles.PatternFill("solid", "FFFF00")
    book.save("s.xlsx")
    tracemalloc.start()
    found = seen("s.xlsx")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (found, peak < 20e6) == (RIGHT, True)


def test_one_missing_id_does_not_make_fractions_of_the_others():
    assert texts_of(np.array([101, np.nan, 2.5])) == ["101", "", "2.5"]


def test_too_many_rows_are_refused_unread_and_empty_rows_do_not_count():
    Path("s.csv").write_bytes(b"x,y,cover\n" + b"1,2,3\n" * 2_000_000)
    for _ in range(2):
        with pytest.raises(LandweaveError, match="more than 1,048,576 rows"):
            seen("s.csv")
        Path("s.prj").touch()
    Path("t.csv").write_bytes(b"x,y,cover\n1,2,3\n" + b",,\n" * 1_100_000)
    assert seen("t.csv")[2] == ["3"]


def test_too_many_features_are_refused_from_the_files_own_count():
    vector("s.gpkg", shapely.points(PLACES), cover=COVERS)
    with closing(sqlite3.connect("s.gpkg")) as file, file:
        file.execute("UPDATE gpkg_ogr_contents SET feature_count = 2000001")
    with pytest.raises(LandweaveError, match="more than 2,000,000 features"):
        seen("s.gpkg")


@pytest.mark.skipif(os.name == "nt", reason="pyogrio's wheel for Windows has no XLS driver")
def test_a_workbook_in_excels_old_format_is_read():
    def record(kind, content):
        return struct.pack("<HH", kind, len(content)) + content

    rows = [
        ["x", "y", "epsg", "cover"],
        [500_005, 4_999_995, 32633, 1],
        [500_015, 4_999_995, 32633, 2],
    ]
    content = record(0x09, struct.pack("<HH", 2, 0x10)) + record(0x42, struct.pack("<H", 1252))
    content += record(0x00, struct.pack("<4H", 0, len(rows), 0, 4))
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            cell = struct.pack("<HH3x", row, column)
            if isinstance(value, str):
                content += record(0x04, cell + bytes([len(value)]) + value.encode())
            else:
                content += record(0x03, cell + struct.pack("<d", value))
    Path("old.xls").write_bytes((content + record(0x0A, b"")).ljust(4096, b"\0"))
    mapped = raster("m.tif", np.uint8([[1, 1]]))
    assert (
        landweave.assess(MAP=mapped, SAMPLES="old.xls", CLASS_FIELD="cover")["OVERALL_ACCURACY"]
        == 0.5
    )
