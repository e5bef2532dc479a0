"""A few strata for a change map, and the figures of change that its sample gives."""

import numpy as np
import pytest
from making import load, logged, raster, refused, square, vector
from sampled import columns, labelled, true_at

import landweave


@pytest.fixture
def truth():
    """Class 1 lost 15 ha to class 2, of which the map has 10, and 2 ha to class 4, unmapped."""
    before = np.tile(np.repeat([1, 2, 3, 4], [50, 30, 10, 10]), (100, 1)).astype(np.uint8)
    after = before.copy()
    after[:20, :50], after[90:, 50:80] = 2, 1
    mapped = after.copy()
    for row, (cols, code) in enumerate([(slice(50, 80), 3), (slice(50, 80), 4)], 50):
        mapped[row, cols] = code  # small false changes
    for row, code in enumerate([1, 2, 4], 60):
        mapped[row, 80:90] = code
    for row, code in enumerate([1, 2, 3], 60):
        mapped[row, 90:] = code
    after[20:30, :50], after[30:34, :50] = 2, 4
    raster("before.tif", before), raster("after.tif", mapped)
    landweave.change(BEFORE="before.tif", AFTER="after.tif", OUTPUT="c.tif", STRATA="strata.tif")
    return before * np.int32(100) + after


@pytest.mark.parametrize(
    ("mapped", "choice", "strata"),
    [
        ("c.tif", {}, 6),
        ("c.tif", {"CHANGE_STRATA": "Change and no change"}, 2),
        ("c.tif", {"CHANGE_STRATA": "Each class"}, 14),
        ("c.tif", {"FOCUS_CLASS": "1"}, 5),
        ("strata.tif", {}, 13),
    ],
)
def test_any_strata_give_loss_gain_and_net_change(truth, mapped, choice, strata):
    landweave.sample(MAP=mapped, OUTPUT="s.gpkg", **choice)
    drawn = columns("s.gpkg")
    assert len(set(drawn["stratum"])) == strata
    assert "104=1 → 4" in drawn["classes"][0]
    log = logged("assess", MAP=mapped, SAMPLES=labelled("s.gpkg", truth), ASSESSMENT="a.json")
    assert "All change, " in log
    assert "count as errors" not in log
    found = load()
    change, first = found["change"], found["change"]["classes"][0]
    for area, true in (
        (change["all"], 20),
        (first["loss"], 17),
        (first["gain"], 3),
        (first["net"], -14),
    ):
        assert area["low"] <= true <= area["high"] < area["low"] + 8
    assert first["net"]["value"] == pytest.approx(first["gain"]["value"] - first["loss"]["value"])
    assert sum(c["net"]["value"] for c in change["classes"]) == pytest.approx(0, abs=1e-9)
    assert sum(c["loss"]["value"] for c in change["classes"]) == pytest.approx(
        change["all"]["value"]
    )
    areas = zip(found["classes"], found["weighted"]["area_ha"], strict=True)
    changed = sum(area["value"] for c, area in areas if not c["name"].startswith("Stable"))
    assert changed == pytest.approx(change["all"]["value"])
    assert first["loss"]["mapped_ha"] == (pytest.approx(10) if mapped == "c.tif" else None)
    assert found["sections"][0]["key"] == "change"


def test_zones_get_their_own_change(truth):
    zones = vector("zones.gpkg", [square(0, 0, 50, 100), square(50, 0, 50, 100)])
    landweave.sample(MAP="c.tif", OUTPUT="s.gpkg", ZONES=zones)
    samples = labelled("s.gpkg", truth)
    landweave.assess(
        MAP="c.tif", SAMPLES=samples, ZONES=zones, ASSESSMENT="a.json", ZONE_LAYER="z.gpkg"
    )
    north, south = (zone["change"]["classes"][0]["net"] for zone in load()["zones"])
    assert north["low"] <= -17 <= north["high"] < -13
    assert 2 < south["low"] <= 3 <= south["high"]
    assert columns("z.gpkg")["changed_percent"] == pytest.approx([34, 6], abs=4)


def test_labels_that_hide_their_classes_give_only_what_they_can(truth):
    landweave.sample(MAP="strata.tif", OUTPUT="s.gpkg")
    codes = true_at("s.gpkg", truth)
    samples = labelled("s.gpkg", truth, reference=np.where(codes == 104, 405, codes))
    log = logged("assess", MAP="strata.tif", SAMPLES=samples, ASSESSMENT="a.json")
    assert "Loss and gain are not estimated" in log
    assert load()["change"]["all"]["value"] == pytest.approx(20, abs=3)
    assert load()["change"]["classes"] == []
    samples = labelled("s.gpkg", truth, name="odd.gpkg", reference=np.where(codes == 104, 7, codes))
    assert "no transitions" in logged("assess", MAP="c.tif", SAMPLES=samples, ASSESSMENT="a.json")
    assert "change" not in load()


@pytest.mark.usefixtures("truth")
def test_strata_of_change_need_a_change_map_and_one_of_its_classes():
    refused("sample", "no change map", MAP="before.tif", OUTPUT="s.gpkg", FOCUS_CLASS="1")
    refused("sample", "Forest", "1, 2, 3, 4", MAP="c.tif", OUTPUT="s.gpkg", FOCUS_CLASS="Forest")
