"""The kinds of buildings, small samples, unknown parcels and random validation points."""

from pathlib import Path

import numpy as np
import pytest
import shapely
from making import load, logged, refused, vector
from test_parcels import QUICK, box, layer

import landweave

CORNERS = [(100 * (n % 10), 100 * (n // 10)) for n in range(100)]
BLOCKS = np.array([box(x, y, x + 100, y + 100) for x, y in CORNERS])


def houses(block, side=15):
    x, y = CORNERS[block]
    return [box(x + a, y + b, x + a + side, y + b + side) for a in (30, 62) for b in (30, 62)]


def city(buildings, tags, samples, uses):
    return QUICK | {
        "PARCELS": vector("blocks.gpkg", BLOCKS),
        "BUILDINGS": vector("buildings.gpkg", buildings, building=tags),
        "SAMPLES": vector("samples.gpkg", samples, use=uses),
        "CLASS_FIELD": "use",
        "OUTPUT": "o.gpkg",
    }


def twins():
    """Blocks that differ only in the kind of their buildings, and are labelled in the north."""
    kinds = np.random.default_rng(0).integers(2, size=100)
    buildings = [one for block in range(100) for one in houses(block)]
    tags = np.array(["house", "warehouse"])[kinds].repeat(4).tolist()
    uses = np.array(["homes", "works"])[kinds]
    return city(buildings, tags, BLOCKS[:30], uses[:30].tolist()), uses


def test_kinds_alone_tell_blocks_apart_and_a_model_keeps_them():
    inputs, uses = twins()
    log = logged("mapparcels", **inputs, MODEL="m.lwmodel")
    assert layer()["class_name"].tolist() == uses.tolist()
    assert "100.0% by the count of parcels, and 100.0% by their area" in log
    given = {name: inputs[name] for name in ("PARCELS", "BUILDINGS")}
    landweave.classifyparcels(MODEL="m.lwmodel", **given, OUTPUT="again.gpkg")
    assert np.array_equal(layer("again.gpkg")["share_1"], layer()["share_1"])


def test_buildings_that_gave_the_labels_do_not_give_them_back():
    inputs, uses = twins()
    vector("samples.gpkg", layer("buildings.gpkg")["shape"], use=uses.repeat(4).tolist())
    assert "400 buildings or points" in logged("mapparcels", **inputs, ASSESSMENT="a.json")
    assert load()["overall_accuracy"] < 0.7


def test_a_small_park_does_not_label_its_block_of_houses():
    built = [block for block in range(100) if block % 5]
    corners = [box(x, y, x + 25, y + 25) for x, y in np.array(CORNERS)[built[10:50]]]
    samples = [*BLOCKS[built[:10]], *BLOCKS[:50:5], *corners]
    buildings = [one for block in built for one in houses(block)]
    inputs = city(buildings, ["yes"] * 320, samples, ["homes"] * 10 + ["park"] * 50)
    assert "a class to 40 parcels" in logged("mapparcels", **inputs, ASSESSMENT="a.json")
    assert set(layer()["class_name"][built]) == {"homes"}
    assert load()["count"] == 20


def unlike():
    """Houses and empty blocks, and one packed block that is like neither."""
    buildings = [one for block in range(0, 98, 2) for one in houses(block)]
    buildings.append(box(905, 905, 995, 995))
    uses = np.tile([1, 2], 50)
    return city(buildings, ["yes"] * 197, BLOCKS[:40], uses[:40].tolist()), uses


def test_a_parcel_unlike_any_label_is_unknown_in_the_layer_the_log_and_the_report():
    inputs, _ = unlike()
    log = logged("mapparcels", **inputs, REPORT="r.html", APPLICABILITY="u.gpkg")
    found = layer()
    assert np.flatnonzero(np.isnan(found["class"])).tolist() == [99]
    assert (found["class_name"][99], np.isnan(found["confidence"][99])) == ("Unknown", True)
    assert np.flatnonzero(layer("u.gpkg")["unlikeness"] > 1).tolist() == [99]
    assert "1 of 100 parcels, with 1.0% of the area" in log
    assert f'{found["colour"][99]}"></span>Unknown' in Path("r.html").read_text()


@pytest.mark.parametrize("stratified", [False, True])
def test_random_points_give_the_accuracy_by_area_that_assess_gives(stratified):
    (inputs, uses), random = unlike(), np.random.default_rng(0)
    west, south, east, north = shapely.total_bounds(BLOCKS)
    places = shapely.points(random.uniform((west, south), (east, north), (300, 2)))
    truth = uses[shapely.STRtree(BLOCKS).query(places, "within")[1]]
    vector("random.gpkg", places, use=np.where(random.random(300) < 0.2, 3 - truth, truth))
    strata = vector("strata.gpkg", BLOCKS, kind=np.arange(100) // 50)
    design = {"STRATA": strata} if stratified else {"DESIGN": "Simple random"}
    landweave.mapparcels(**inputs, VALIDATION="random.gpkg", **design, ASSESSMENT="a.json")
    check = {"SAMPLES": "random.gpkg", "CLASS_FIELD": "use", "ASSESSMENT": "b.json"}
    landweave.assess(MAP="o.gpkg", **check, **design)
    assert load()["holds_for"] == "map"
    assert load()["weighted"] == load("b.json")["weighted"]
    assert load()["weighted"]["overall_accuracy"]["value"] == pytest.approx(0.8, abs=0.06)


def test_training_points_are_no_random_sample_and_a_design_needs_its_strata():
    inputs, uses = unlike()
    middles = shapely.centroid(BLOCKS)
    vector("samples.gpkg", middles[:40], use=uses[:40])
    inputs |= {"VALIDATION": vector("all.gpkg", middles[:90], use=uses[:90])}
    log = logged("mapparcels", **inputs, DESIGN="Simple random", ASSESSMENT="a.json")
    assert "repeats 40 training points" in log
    assert (load()["holds_for"], load()["count"]) == ("samples", 50)
    refused("mapparcels", "STRATA", **inputs, DESIGN="Stratified")
