"""What the one pipeline gives to every method that learns."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import test_fusion
import test_parcels
import test_thermal
from making import job, landscape, load, logged, raster, read, refused

import landweave
from landweave.core.catalogue.mapping import LEARNERS
from landweave.core.jobs import parcels as landuse
from landweave.core.learn.model import Model
from landweave.core.learn.training import Plan
from landweave.core.workflow import samples

FEW_TREES = {"LEARNER": "LightGBM", "LEARNER_OPTIONS": "n_estimators=15"}
METHODS = {
    "mapregion": lambda: job(*landscape(noise=900), OUTPUT="o.tif"),
    "fusemaps": lambda: test_fusion.job(FACTORS=raster("f.tif", landscape(150, 180)[0][:2])),
    "mapopticalthermal": lambda: test_thermal.job(SPATIAL_FEATURES="GLCM"),
    "mapparcels": lambda: test_parcels.town()[0] | {"LEARNER_OPTIONS": None},
}


def apply(method, inputs, **outputs):
    """Apply m.lwmodel to the inputs that it was trained on."""
    if method == "mapparcels":
        city = {name: inputs[name] for name in ("ROADS", "BUILT_UP", "BUILDINGS", "POIS")}
        return logged("classifyparcels", MODEL="m.lwmodel", **city, **outputs)
    names = ("IMAGES", "MAPS", "FACTORS", "OPTICAL", "THERMAL")
    images = [str(one) for name in names for one in np.atleast_1d(inputs.get(name, []))]
    return logged("classify", MODEL="m.lwmodel", IMAGES=images, **outputs)


def values(path, field="class"):
    return test_parcels.layer(path)[field] if path.endswith("gpkg") else read(path)


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_gives_the_same_map_and_applicability(method):
    inputs = METHODS[method]()
    kind = Path(inputs["OUTPUT"]).suffix
    logged(method, **inputs, MODEL="m.lwmodel", APPLICABILITY=f"a{kind}")
    apply(method, inputs, OUTPUT=f"again{kind}", APPLICABILITY=f"b{kind}")
    assert np.array_equal(values(inputs["OUTPUT"]), values(f"again{kind}"))
    first, second = (values(f"{name}{kind}", "unlikeness") for name in "ab")
    assert np.array_equal(first, second)
    assert first.max() > 0
    assert (first <= 1).mean() > 0.6


@pytest.mark.parametrize("method", METHODS)
def test_every_method_tunes_and_compares_learners_by_class(method):
    inputs = METHODS[method]() | FEW_TREES | {"ASSESSMENT": "a.json"}
    found = getattr(landweave, method)(**inputs, TUNE=1, COMPARE="Logistic regression")
    sections = {section["key"]: section["rows"] for section in load()["sections"]}
    assert [row["name"] for row in sections["learners"]] == ["LightGBM", "Logistic regression"]
    assert sections["learners"][0]["overall_accuracy"] == pytest.approx(found["OVERALL_ACCURACY"])
    found_by_class = [row["found 0"] for row in sections["learners_by_class"]]
    assert found_by_class == pytest.approx(load()["producers_accuracy"])


@pytest.mark.parametrize("method", ["fusemaps", "mapparcels"])
def test_the_cnn_serves_the_methods_without_images_too(method):
    inputs = METHODS[method]() | {"LEARNER": "CNN", "LEARNER_OPTIONS": "steps=200, channels=16"}
    assert getattr(landweave, method)(**inputs)["OVERALL_ACCURACY"] > 0.6


@pytest.mark.parametrize("method", METHODS)
def test_every_method_offers_every_learner(method):
    algorithm = landweave.api.find(method)
    for name in ("LEARNER", "COMPARE"):
        assert set(LEARNERS) <= set(algorithm.parameter(name).choices)


@pytest.mark.parametrize(
    ("method", "more"),
    [
        ("mapregion", FEW_TREES | {"TUNE": 2, "TOP_FEATURES": 6, "OFFSETS": "On"}),
        ("fusemaps", {"LEARNER": None}),
        ("mapopticalthermal", {}),
        ("mapparcels", FEW_TREES | {"TUNE": 1}),
    ],
)
def test_the_labels_of_a_fold_have_no_say_in_its_own_predictions(monkeypatch, method, more):
    inputs, results, deal, build = METHODS[method]() | more, [], Plan.folds, Model.of
    monkeypatch.setattr(Model, "of", lambda *given: results.append(given[0]) or build(*given))
    logged(method, **inputs)
    first = results[0].folds.of == 0

    def relabelled(found):
        codes = found.legend.codes[(found.labels + first) % len(found.legend)]
        return replace(found, codes=codes)

    structured, require = samples._structured, landuse.require_two_classes
    monkeypatch.setattr(samples, "_structured", lambda *given: relabelled(structured(*given)))
    monkeypatch.setattr(landuse, "require_two_classes", lambda *given: relabelled(require(*given)))
    monkeypatch.setattr(
        Plan, "folds", lambda *given: deal(*given) if given[5:] else results[0].folds
    )
    logged(method, **inputs)
    before, after = (result.probabilities for result in results)
    own = first[results[0].held]
    assert np.array_equal(before[:, own], after[:, own])
    assert not np.array_equal(before, after)


def test_train_and_classify_give_exactly_the_map_of_mapregion():
    inputs = job(*landscape(noise=900), DEM=raster("dem.tif", landscape()[0][0]))
    whole = landweave.mapregion(**inputs, OUTPUT="o.tif", CONFIDENCE="c.tif")
    half = landweave.train(**inputs, RECIPE="Landweave", MODEL="m.lwmodel")
    images = {name: inputs[name] for name in ("IMAGES", "DEM")}
    landweave.classify(MODEL="m.lwmodel", **images, OUTPUT="p.tif", CONFIDENCE="d.tif")
    assert whole["OVERALL_ACCURACY"] == half["OVERALL_ACCURACY"]
    assert np.array_equal(read("o.tif"), read("p.tif"))
    assert np.array_equal(read("c.tif"), read("d.tif"))


def test_a_fusion_model_maps_next_years_editions_and_refuses_them_in_another_order():
    inputs = test_fusion.job(MODEL="m.lwmodel")
    landweave.fusemaps(**inputs)
    later = [raster(f"next{n}.tif", read(path)[:, ::-1]) for n, path in enumerate(inputs["MAPS"])]
    landweave.classify(MODEL="m.lwmodel", IMAGES=later, OUTPUT="next.tif")
    assert (read("next.tif", 1) == test_fusion.TRUTH[::-1]).mean() > 0.85
    refused(
        "classify",
        "other codes",
        "order",
        MODEL="m.lwmodel",
        IMAGES=later[1:] + later[:1],
        OUTPUT="x.tif",
    )
    refused("classify", "fuses maps", "2.tif", MODEL="m.lwmodel", IMAGES=later[:2], OUTPUT="x.tif")
    refused("classifyparcels", "not for parcels", MODEL="m.lwmodel", OUTPUT="x.gpkg")


def test_a_parcel_model_needs_the_kinds_of_layer_that_it_learnt_from():
    inputs = METHODS["mapparcels"]()
    landweave.mapparcels(**inputs, MODEL="m.lwmodel")
    city = {name: inputs[name] for name in ("ROADS", "BUILT_UP", "POIS")}
    refused("classifyparcels", "lacks", "building", MODEL="m.lwmodel", **city, OUTPUT="x.gpkg")
    image = raster("i.tif", landscape()[0])
    refused("classify", "for parcels", MODEL="m.lwmodel", IMAGES=image, OUTPUT="x.tif")
