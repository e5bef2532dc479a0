"""Stored photo models and a stored labelled sample give what they gave when they were written."""

import pytest
from making import ROOT, load
from photographs import points, store  # noqa: F401

import landweave

STORED = ROOT / "tests/stored"


def test_a_photo_model_keeps_its_classes_and_its_confidence():
    landweave.labelphotos(
        PHOTOS=STORED / "photos/drawings",
        MODEL=STORED / "photos/format1-probe.lwmodel",
        SET_ASIDE=False,
        OUTPUT="o.gpkg",
    )
    rows = points().values()
    assert [(row["file"], row["class"], row["class_name"], row["colour"]) for row in rows] == [
        ("forest.jpg", 1, "forest", "#24733b"),
        ("lake.jpg", 2, "lake", "#3b7fc4"),
        ("town.jpg", 3, "town", "#9939c6"),
    ]
    assert [row["confidence"] for row in rows] == pytest.approx([0.9972, 0.998, 0.995], abs=5e-4)


def test_a_photo_model_of_format_2_keeps_its_class_list():
    landweave.labelphotos(
        PHOTOS=STORED / "photos/drawings",
        MODEL=STORED / "photos/format2-probe.lwmodel",
        SET_ASIDE=False,
        OUTPUT="o.gpkg",
    )
    rows = points().values()
    assert [(row["class"], row["class_name"], row["colour"]) for row in rows] == [
        (10, "Forest", "#006400"),
        (80, "Lake", "#0064c8"),
        (50, "Town", "#fa0000"),
    ]
    assert [row["unlike"] for row in rows] == pytest.approx([0.721, 0.239, 0.528], abs=0.01)


def test_a_labelled_sample_keeps_its_labels_and_its_design():
    landweave.assess(
        MAP=STORED / "format1-map.tif", SAMPLES=STORED / "format1-sample.gpkg", ASSESSMENT="a.json"
    )
    found = load()
    assert [(one["code"], one["name"]) for one in found["classes"]] == [
        (1, "Forest"),
        (2, "Cropland"),
        (5, "Water"),
    ]
    assert (found["matrix"], found["dropped"]) == ([[42, 5, 0], [0, 19, 4], [0, 0, 20]], {})
    weighted = found["weighted"]
    assert weighted["design"] == "Stratified"
    assert weighted["overall_accuracy"]["value"] == pytest.approx(0.883996)
    hectares = [area["value"] for area in weighted["area_ha"]]
    assert hectares == pytest.approx([19.302128, 11.219611, 5.478261])
