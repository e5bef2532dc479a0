"""Class lists, surveyed labels, the search, the comparison and unfamiliar photos."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from making import load, logged, refused
from photographs import SMALL, copied, points, store  # noqa: F401

import landweave
from landweave.core.learn.crossval import ALL
from landweave.core.methods.photos.probe import DEFAULT_C, Embeddings

TRAIN = {"BACKBONE": SMALL, "MODEL": "m.lwmodel", "ASSESSMENT": "a.json"}
LABEL = {"MODEL": "m.lwmodel", "SET_ASIDE": False, "OUTPUT": "o.gpkg"}


def classes():
    return {(row["class"], row["class_name"], row["colour"]) for row in points().values()}


def test_classes_keep_the_lists_codes_and_colours_when_one_is_added(data):
    Path("l.csv").write_text("code,name,colour\n0,Street,#111111\n7,Sea,#0000ff\n40,Forest,#00ff00")
    listed = [(0, "Street", "#111111"), (7, "Sea", "#0000ff"), (40, "Forest", "#00ff00")]
    for kinds in (("street", "sea"), ("street", "sea", "forest")):
        landweave.trainphotos(PHOTOS=copied(data, "p", kinds, 6), LEGEND="l.csv", **TRAIN)
        landweave.labelphotos(PHOTOS="p", **LABEL)
        assert classes() == set(listed[: len(kinds)])
        assert all(row["class_name"].lower() == row["source"] for row in points().values())


def test_surveyed_labels_train_and_test_the_model(data):
    Path("p").mkdir()
    rows = ["file,lat,lon,Land cover"]
    for kind in ("forest", "street"):
        for number, file in enumerate(sorted(data.glob(f"scenes/train/*/{kind}*"))[:8]):
            shutil.copyfile(file, f"p/{len(rows)}.jpg")
            rows.append(f"{len(rows)}.jpg,{len(rows)},10,{kind if number else ''}")
    Path("t.csv").write_text("\n".join(rows))
    survey = {"PHOTOS": "p", "PHOTO_TABLE": "t.csv", "CLASS_FIELD": "land cover"}
    assert landweave.trainphotos(**survey, **TRAIN)["OVERALL_ACCURACY"] > 0.9
    assert (load()["count"], load()["dropped"]) == (14, {"no class in the table": 2})

    rows[2:4] = rows[2].replace("forest", "Street"), rows[3].replace("forest", "Market")
    Path("t.csv").write_text("\n".join(rows))
    log = logged("labelphotos", **survey, **LABEL)
    assert "the surveyed class for 12 of 13 photos" in log
    assert "1 photo cannot test the model" in log
    assert points()["3.jpg"]["surveyed"] == "Market"
    refused("trainphotos", "column “kind”", **survey | {"CLASS_FIELD": "kind"}, **TRAIN)
    refused("trainphotos", "CLASS_FIELD", PHOTOS="p", PHOTO_TABLE="t.csv", **TRAIN)


def test_backbones_are_compared_on_the_same_photos(data):
    inputs = {"PHOTOS": copied(data, "p", ("glacier", "mountain"), 8), **TRAIN}
    both = landweave.trainphotos(**inputs, COMPARE=["CLIP"], TUNE=3)
    (table,) = (one for one in load()["sections"] if one["title"] == "Backbones")
    alone = landweave.trainphotos(**inputs | {"BACKBONE": "CLIP"}, TUNE=3)
    assert [row["overall_accuracy"] for row in table["rows"]] == [
        both["OVERALL_ACCURACY"],
        alone["OVERALL_ACCURACY"],
    ]
    refused("trainphotos", "TUNE is for", **inputs, METHOD="Fine-tuning", TUNE=3)


def test_the_search_regularises_noise_and_never_sees_its_test_fold():
    random, rows = np.random.default_rng(0), np.arange(100)
    vectors, labels = random.normal(size=(100, 40)).astype("f4"), rows % 2

    def searched(labels):
        embeddings = Embeddings(vectors, labels, rows, rows % 5, 2)
        return embeddings.cross_validate(4, landweave.Feedback()).models

    models, altered = searched(labels), searched(np.where(rows % 5 == 0, 1 - labels, labels))
    assert models[ALL].c < DEFAULT_C
    assert np.array_equal(models[0].layers[0][0], altered[0].layers[0][0])
    assert not np.array_equal(models[1].layers[0][0], altered[1].layers[0][0])


def test_photos_of_an_untrained_kind_are_marked(data):
    trained = copied(data, "p", ("forest", "sea"), 15)
    landweave.trainphotos(PHOTOS=trained, **TRAIN | {"BACKBONE": "CLIP"})
    new = copied(data, "new", ("forest", "sea", "street"), 6, skip=15)
    assert "are unlike those that the model" in logged("labelphotos", PHOTOS=new, **LABEL)
    unlike = np.reshape([row["unlike"] > 1 for row in points().values()], (3, 6))
    assert unlike[2].mean() == pytest.approx(1, abs=0.2)
    assert unlike[:2].mean() < 0.2
