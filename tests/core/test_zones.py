"""Samples by zone, and each zone's areas."""

from pathlib import Path

import numpy as np
import pyogrio
import pytest
from making import load, logged, raster, refused, square, vector
from sampled import columns, labelled

import landweave

ZONES = {"ZONES": "zones.gpkg", "ZONE_FIELD": "name"}


@pytest.fixture
def truth():
    """A map of 100 ha that shows class 2 as 1 in half of the north, and three zones on it."""
    truth = np.tile(np.repeat([1, 2, 3], [50, 40, 10]), (100, 1)).astype(np.uint8)
    mapped = truth.copy()
    mapped[:50, 50:70] = 1
    raster("map.tif", mapped)
    shapes = [square(0, 0, 50, 100), square(50, 0, 48, 60), square(50, 60, 48, 40)]
    shapes += [square(98, 0, 2, 3), square(500, 0, 10)]
    vector("zones.gpkg", shapes, name=["North", "=South", "=South", "Hamlet", "Far"])
    return truth


def test_each_zone_gets_its_points_and_areas_that_add_up_to_it(truth):
    log = logged(
        "sample", MAP="map.tif", OUTPUT="s.gpkg", MIN_PER_ZONE=200, TARGET_ERROR=0.05, **ZONES
    )
    assert "too few for areas to quote: Hamlet" in log
    drawn = columns("s.gpkg")
    assert min((drawn["zone"] == name).sum() for name in ("North", "=South")) >= 200
    assert {drawn["zones"][0], drawn["zone_field"][0], drawn["target_se"][0]} == {
        "zones.gpkg",
        "name",
        0.05,
    }
    outputs = {
        "ZONE_TABLE": "t.csv",
        "ZONE_LAYER": "z.gpkg",
        "REPORT": "r.html",
        "TABLES": "t.xlsx",
    }
    samples = labelled("s.gpkg", truth)
    log = logged("assess", MAP="map.tif", SAMPLES=samples, ASSESSMENT="a.json", **ZONES, **outputs)
    assert "Outside the map: 1 zone," in log
    found = load()
    assert found["holds_for"] == "map"
    zones = {zone["name"]: zone for zone in found["zones"]}
    for name, true in {
        "North": [25, 20, 5],
        "=South": [24, 19.2, 4.8],
        "Hamlet": [0.06, 0, 0],
    }.items():
        areas = zones[name]["area_ha"]
        assert sum(area["value"] for area in areas) == pytest.approx(sum(true))
        assert all(
            a["low"] - 1e-6 <= t <= a["high"] + 1e-6 for a, t in zip(areas, true, strict=True)
        )
        assert zones[name]["too_few"] == (name == "Hamlet")
    second = zones["North"]["area_ha"][1]
    assert second["mapped_ha"] == pytest.approx(10)
    assert second["low"] > 15
    assert any("Too few points" in note and "Hamlet" in note for note in found["notes"])
    assert "'=South" in Path("t.csv").read_text(encoding="utf-8")
    assert "Areas by zone" in Path("r.html").read_text(encoding="utf-8")
    layer = columns("z.gpkg")
    assert layer["2 ha"][list(layer["zone"]).index("North")] == second["value"]
    assert pyogrio.read_info("z.gpkg")["geometry_type"] == "MultiPolygon"


@pytest.mark.parametrize("design", ["Stratified", "Simple random"])
@pytest.mark.parametrize("drawn_in", [{}, ZONES])
def test_any_random_sample_serves_any_zones(truth, design, drawn_in):
    results = landweave.sample(MAP="map.tif", OUTPUT="s.gpkg", SIZE=400, DESIGN=design, **drawn_in)
    assert results["COUNT"] == 400
    halves = vector("halves.gpkg", [square(0, 0, 100, 60.5), square(0, 60.5, 100, 39.5)])
    landweave.assess(
        MAP="map.tif", SAMPLES=labelled("s.gpkg", truth), ZONES=halves, ASSESSMENT="a.json"
    )
    found = load()
    assert [zone["total_ha"] for zone in found["zones"]] == pytest.approx([60.5, 39.5])
    assert sum(zone["points"] for zone in found["zones"]) == 400
    summed = np.sum(
        [[area["value"] for area in zone["area_ha"]] for zone in found["zones"]], axis=0
    )
    whole = [area["value"] for area in found["weighted"]["area_ha"]]
    assert summed == pytest.approx(whole, abs=1e-6 if design == "Stratified" else 4)


def test_a_zone_without_points_claims_nothing(truth):
    landweave.sample(MAP="map.tif", OUTPUT="s.gpkg", SIZE=30)
    landweave.assess(MAP="map.tif", SAMPLES=labelled("s.gpkg", truth), ASSESSMENT="a.json", **ZONES)
    (hamlet,) = (zone for zone in load()["zones"] if zone["name"] == "Hamlet")
    assert hamlet["points"] == 0
    assert np.allclose([(a["low"], a["high"]) for a in hamlet["area_ha"]], (0, 0.06))


def test_what_cannot_give_areas_by_zone_is_refused(truth):
    refused("sample", "too few", "at least", MAP="map.tif", OUTPUT="s.gpkg", SIZE=8, **ZONES)
    far = vector("far.gpkg", [square(500, 0, 10)])
    refused("sample", "covers any of", MAP="map.tif", OUTPUT="s.gpkg", ZONES=far)
    refused("assess", "ZONES needs SAMPLES", MAP="map.tif", REFERENCE="map.tif", **ZONES)
    picked = vector("picked.gpkg", [square(0, 0, 5), square(0, 90, 5)], reference=[1, 3])
    refused("assess", "random sample", MAP="map.tif", SAMPLES=picked, **ZONES)
