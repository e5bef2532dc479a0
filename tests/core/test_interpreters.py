"""Unsure labels, a second interpreter, and the safety of their work."""

import numpy as np
import pytest
from making import load, points, raster, refused, vector
from sampled import labelled, true_at

import landweave

TRUTH = np.tile(np.repeat([1, 2], 50), (100, 1)).astype(np.uint8)


@pytest.fixture
def codes():
    """The true codes of 100 points on a perfect map, each of which stands for one hectare."""
    landweave.sample(MAP=raster("map.tif", TRUTH), OUTPUT="s.gpkg", SIZE=100)
    return true_at("s.gpkg", TRUTH)


def assessed(name="labelled.gpkg", **fields):
    samples = labelled("s.gpkg", TRUTH, name=name, **fields)
    landweave.assess(MAP="map.tif", SAMPLES=samples, ASSESSMENT="a.json", REPORT="r.html")
    return load()


def test_best_guesses_count_and_blanks_widen_the_intervals(codes):
    unsure = np.where(np.arange(100) < 20, 1, np.nan)
    guessed = assessed(unsure=unsure)
    assert (guessed["count"], guessed["unsure"]) == (100, {"guessed": 20, "blank": 0})
    assert guessed["weighted"] == assessed("sure.gpkg")["weighted"]
    assert "unsure" not in load()
    codes[:15] = np.nan
    found = assessed("blank.gpkg", unsure=unsure, reference=codes)
    assert (found["count"], found["unsure"]) == (85, {"guessed": 5, "blank": 15})
    for one in guessed, found:
        rows = one["sections"][0]["rows"]
        assert [row["overall_accuracy"] for row in rows] == pytest.approx([0.8, 1])
    assert found["weighted"]["overall_accuracy"]["low"] < 0.8
    assert found["weighted"]["area_ha"][0]["high"] > 65


def test_the_second_interpreter_is_compared_and_changes_no_estimate(codes):
    second = np.full(100, np.nan)
    shared = np.r_[np.flatnonzero(codes == 1)[:10], np.flatnonzero(codes == 2)[:10]]
    second[shared] = codes[shared]
    second[shared[:4]] = 2
    found = assessed(reference2=second)
    assert found["overall_accuracy"] == 1
    agreement = found["interpreters"]
    assert (agreement["count"], agreement["agreement"]) == (20, 0.8)
    assert agreement["kappa"] == pytest.approx(0.6)
    assert agreement["low"] < 0.6 < 0.9 < agreement["high"]
    assert [row["agreement"] for row in found["sections"][0]["rows"]] == [0.8, 0.6, 1]
    assert "interpreters" not in assessed("none.gpkg", reference2=np.full(100, np.nan))


@pytest.mark.parametrize("field", ["unsure", "note", "labeller", "reference2", "note2"])
@pytest.mark.usefixtures("codes")
def test_no_output_replaces_an_interpreters_work(field):
    work = {field: np.array(["1"] + [None] * 99, object), "reference": np.full(100, np.nan)}
    drawn = labelled("s.gpkg", TRUTH, **work)
    for name in drawn, vector("other.gpkg", points([0], [0]), reference=[np.nan], **{field: ["1"]}):
        refused("sample", "with labels", MAP="map.tif", OUTPUT=name)
    landweave.sample(MAP="map.tif", OUTPUT="s.gpkg")  # an untouched sample may be drawn again
