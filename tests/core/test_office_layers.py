"""Layers whose classes are names, whose fields are unusual, or which are empty."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import shapely
from making import (
    NORTH,
    QUICK,
    UTM,
    WEST,
    job,
    load,
    logged,
    points,
    raster,
    read,
    refused,
    square,
    vector,
)
from rasterio.crs import CRS
from test_parcels import box, cut, layer, streets, town

import landweave
from landweave.core.catalogue import Layer
from landweave.core.vector.layer import Vectors

STRIPS = np.repeat(np.uint8([[1, 2, 3]]), 10, axis=1).repeat(30, axis=0)
NAMES = ["Forêt", "Water", "Urban"]


def strips(**fields):
    return vector("strips.gpkg", [square(0, col, 30, 10) for col in (0, 10, 20)], **fields)


def test_a_legend_finds_named_polygons_by_name():
    Path("legend.csv").write_text("code,name,class\n1,Forêt,10\n2,Water,20\n3,urban,30\n")
    inputs = {"MAP": strips(cover=NAMES), "RESOLUTION": 10, "OUTPUT": "o.tif"}
    landweave.harmonise(**inputs, LEGEND="legend.csv")
    assert np.array_equal(read("o.tif", 1), STRIPS * 10)
    refused("harmonise", "are names", "Forêt", **inputs, LEGEND="CORINE")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("algorithm", ["combine", "fusemaps"])
def test_names_never_vote_with_bare_numbers(algorithm, order):
    maps = [raster("map.tif", STRIPS), strips(cover=NAMES)][::order]
    refused(algorithm, "are names", "bare numbers", MAPS=maps, OUTPUT="o.tif")


def test_fusion_learns_what_names_mean_from_numbered_samples():
    rows, cols = np.divmod(np.arange(0, 900, 7), 30)
    log = logged(
        "fusemaps",
        MAPS=[raster("map.tif", STRIPS), strips(cover=NAMES)],
        SAMPLES=vector("s.gpkg", points(rows, cols), cls=STRIPS[rows, cols].tolist()),
        CLASS_FIELD="cls",
        OUTPUT="o.tif",
        ASSESSMENT="a.json",
    )
    assert "strips.gpkg: 100.0%" in str(log)
    assert load()["overall_accuracy"] > 0.9


def test_long_ids_beside_nulls_and_a_field_called_geom_are_kept():
    zones = strips(cadastre=[1, 2, 3], other=["a", "b", "c"])
    with closing(sqlite3.connect(zones)) as file, file:
        for (trigger,) in file.execute(
            "select name from sqlite_master where type = 'trigger'"
        ).fetchall():
            file.execute(f'drop trigger "{trigger}"')
        file.execute(f"update strips set cadastre = nullif(cadastre, 2) + {2**60}")
    landweave.vote(MAP=raster("map.tif", STRIPS), ZONES=zones, OUTPUT="o.gpkg")
    with closing(sqlite3.connect("o.gpkg")) as file:
        kept = [value for (value,) in file.execute("select cadastre from o")]
    assert kept == [2**60 + 1, None, 2**60 + 3]

    zones = vector("zones.shp", [square(0, 0, 5)], GEOM=["plot"])
    landweave.vote(MAP="map.tif", ZONES=zones, OUTPUT="o.gpkg")
    assert list(layer()["GEOM"]) == ["plot"]


def test_a_list_is_kept_as_json():
    zones = Path(vector("zones.geojson", [square(0, 0, 5)], tags=["here"]))
    zones.write_text(zones.read_text().replace('"here"', "[1, 2]"))
    landweave.vote(MAP=raster("map.tif", STRIPS), ZONES=zones, OUTPUT="o.gpkg")
    assert json.loads(layer()["tags"][0]) == [1, 2]


def test_an_empty_layer_among_roads_and_a_width_for_no_line_are_reported():
    inputs = cut(streets(), box(0, 0, 300, 300))
    none = np.empty(0, object)
    pyogrio.raw.write("rails.gpkg", none, [], [], geometry_type="LineString", crs="EPSG:4326")
    Path("widths.csv").write_text("class,width\nresidental,30\n")
    more = {"ROADS": ["rails.gpkg", inputs["ROADS"]], "WIDTHS": "widths.csv"}
    log = str(logged("parcels", **inputs | more))
    assert len(layer()["ids"]) == 9
    assert "“rails.gpkg” has no features" in log
    assert "residental" in log


def test_own_parcels_keep_to_the_extent_and_named_classes_get_the_legends_codes():
    inputs, truth = town(NAMES)
    blocks = [box(x, y, x + 100, y + 100) for y in range(0, 1000, 100) for x in range(0, 1000, 100)]
    Path("legend.csv").write_text("code,name\n1,Forêt\n2,Water\n3,Urban\n")
    landweave.mapparcels(
        **inputs,
        PARCELS=vector("own.gpkg", blocks),
        LEGEND="legend.csv",
        EXTENT=f"{WEST},{WEST + 1000},{NORTH - 800},{NORTH}",
    )
    mapped = layer()
    assert list(mapped["ids"]) == list(range(1, 81))
    assert [NAMES[code - 1] for code in mapped["class"]] == list(mapped["class_name"])
    assert np.mean(mapped["class_name"] == truth[:80]) > 0.9


@pytest.mark.parametrize("step", ["indices", "components", "texture", "profiles", "wavelets"])
def test_a_steps_output_can_be_an_image_of_a_saved_model(step):
    inputs = job(**QUICK, MODEL="m.lwmodel") | {"FEATURES": "Indices,Texture,Profiles,Wavelets"}
    getattr(landweave, step)(INPUT="image.tif", OUTPUT="step.tif")
    inputs["IMAGES"].append("step.tif")
    landweave.mapregion(**inputs, OUTPUT="first.tif")
    landweave.classify(MODEL="m.lwmodel", IMAGES=inputs["IMAGES"], OUTPUT="again.tif")
    assert np.array_equal(read("first.tif"), read("again.tif"))


def test_a_time_of_day_is_kept_as_text():
    zones = vector("zones.geojson", [square(0, 0, 5)], opens=["08:30:00"])
    landweave.vote(MAP=raster("map.tif", STRIPS), ZONES=zones, OUTPUT="o.gpkg")
    assert layer()["opens"].tolist() == ["08:30:00"]


def test_polygons_in_several_batches_all_arrive_in_geojson():
    board = np.indices((230, 230)).sum(axis=0) % 2 + 1
    landweave.smooth(
        INPUT=raster("m.tif", np.uint8(board)), RADIUS=0, OUTPUT="o.tif", POLYGONS="p.geojson"
    )
    written = Vectors.read(Layer.at("p.geojson"))
    assert len(written.ids) == board.size
    assert np.allclose(shapely.area(written.projected(CRS.from_string(UTM))), 100, atol=0.01)
