import sys
from pathlib import Path

import numpy as np
import pytest
from making import job, landscape, load, points, raster, read, refused, square, vector
from scipy import ndimage
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import landweave
from landweave.core.catalogue.mapping import LEARNERS
from landweave.core.learn.learners import Learner
from landweave.core.learn.networks import Network
from landweave.core.learn.predictor import TrainingSet, look_up

SHORT = {
    "Logistic regression": "",
    "CNN": "steps=60",
    "Neural network": "max_iter=15",
    "SVM": "",
    "Stacking": "n_estimators=15",
}


def training_set(classes, count=400):
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=count)
    bins = (random.normal(0, 9, (6, count)) + 25 + 5 * labels * np.c_[[1, -1, 0, 1, 0, 0]]).clip(
        0, 63
    )
    return TrainingSet(bins.astype(np.uint8), labels, np.arange(count), classes, 0)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_svm_decides_as_scikit_learn_does(classes):
    given = training_set(classes, 900)
    ours = Learner("SVM", {"C": 10}).fit(given)
    rows = look_up(given.levels(), given.bins).T
    theirs = SVC(C=10, gamma=1 / 6, decision_function_shape="ovo").fit(rows, given.labels)
    decisions = theirs.decision_function(rows).T * (-1 if classes == 2 else 1)
    np.testing.assert_allclose(ours.decisions(given.bins), np.atleast_2d(decisions), atol=0.01)
    assert np.mean(ours.predict_proba(given.bins).argmax(axis=0) == theirs.predict(rows)) > 0.97


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.filterwarnings("ignore:Stochastic")
def test_the_dense_network_predicts_as_scikit_learn_does(classes):
    given = training_set(classes)
    learner = Learner.parse("Neural network", "hidden_layer_sizes=(16, 8), max_iter=20", 0)
    rows = look_up(given.levels(), given.bins).T
    theirs = MLPClassifier(**learner.settings, batch_size=64, random_state=0).fit(
        rows, given.labels
    )
    ours = learner.fit(given).predict_proba(given.bins)
    np.testing.assert_allclose(ours, theirs.predict_proba(rows).T, atol=1e-5)


@pytest.mark.parametrize("shape", [(130, 150), (7, 5, 5)])
def test_convolutions_equal_torchs(shape):
    import torch

    random, levels = np.random.default_rng(0), training_set(3).levels()
    sizes = [(1, 1, 8, 6), (3, 3, 8, 8), (3, 3, 8, 8), (1, 1, 3, 8)]
    weights = [random.normal(0, 0.2, size).astype(np.float32) for size in sizes]
    biases = [random.normal(0, 0.2, size[2]).astype(np.float32) for size in sizes]
    bins = random.integers(64, size=(6, *shape), dtype=np.uint8)
    values = torch.from_numpy(look_up(levels, bins)).movedim(0, -3)
    for depth, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
        values = torch.conv2d(
            values.relu() if depth else values,
            torch.tensor(weight).permute(2, 3, 0, 1),
            torch.tensor(bias),
        )
    theirs = values.softmax(-3).movedim(-3, 0).numpy()
    np.testing.assert_allclose(
        Network(levels, weights, biases).predict_proba(bins), theirs, atol=1e-5
    )


def test_the_cnn_sees_a_pattern_that_no_single_pixel_shows_and_applies_without_torch(monkeypatch):
    rows, cols = np.indices((90, 120))
    truth = cols // 60 + 1
    image = np.where(truth == 1, (rows + cols) % 2, rows % 2) + np.random.default_rng(0).normal(
        0, 0.1, (4, 90, 120)
    )
    inputs = job(image, truth, MODEL="m.lwmodel")
    assert landweave.train(**inputs)["OVERALL_ACCURACY"] < 0.65
    assert landweave.train(**inputs, LEARNER="CNN")["OVERALL_ACCURACY"] > 0.9
    monkeypatch.setitem(sys.modules, "torch", None)
    landweave.classify(MODEL="m.lwmodel", IMAGES="image.tif", OUTPUT="o.tif")
    assert (read("o.tif", 1) == truth).mean() > 0.9
    refused("train", "PyTorch", "landweave:setup", **inputs, LEARNER="CNN")


@pytest.mark.parametrize("learner", LEARNERS)
def test_on_labels_shuffled_by_polygon_every_tuned_learner_scores_chance(learner):
    random = np.random.default_rng(0)
    image = ndimage.gaussian_filter(random.normal(size=(4, 300, 300)), (0, 6, 6))
    shapes = [square(row, col, 2) for row in range(5, 300, 25) for col in range(5, 300, 25)]
    results = landweave.mapregion(
        IMAGES=raster("i.tif", image),
        SAMPLES=vector("p.gpkg", shapes, cover=random.permutation(144) % 2),
        CLASS_FIELD="cover",
        LEARNER=learner,
        LEARNER_OPTIONS=SHORT.get(learner, "n_estimators=30"),
        TUNE=2,
        TOP_FEATURES=12,
        OUTPUT="o.tif",
    )
    assert abs(results["OVERALL_ACCURACY"] - 0.5) < 0.11  # 2.6 standard errors for 144 polygons


def test_tuning_mends_bad_defaults_and_leaves_the_users_options():
    rows, cols = np.indices((90, 120))
    image, truth = np.array([rows, cols] * 2, np.float32), (rows // 15 + cols // 20) % 2
    inputs = job(
        image,
        truth,
        900,
        LEARNER="SVM",
        LEARNER_OPTIONS="gamma=2",
        MODEL="m.lwmodel",
        ASSESSMENT="a.json",
    )
    plain, tuned = (landweave.train(**inputs, TUNE=trials)["OVERALL_ACCURACY"] for trials in (0, 5))
    assert tuned > plain + 0.02
    assert load()["model"]["options"]["gamma"] == 2


def test_learners_stand_side_by_side_on_the_same_folds():
    inputs = job(*landscape(noise=900), MODEL="m.lwmodel", ASSESSMENT="a.json")
    alone = landweave.train(**inputs, LEARNER="SVM")["OVERALL_ACCURACY"]
    first = landweave.train(**inputs, COMPARE=["SVM", "LightGBM"], REPORT="r.html", TABLES="t.csv")[
        "OVERALL_ACCURACY"
    ]
    rows = load()["learners"]
    assert [(row["name"], row["overall_accuracy"]) for row in rows] == [
        ("LightGBM", first),
        ("SVM", alone),
    ]
    assert "side by side" in Path("r.html").read_text()
    assert "Training (s)" in Path("t.csv").read_text()


def test_top_features_keeps_those_that_matter():
    image, truth = landscape()
    image[:3] = np.random.default_rng(0).random((3, *truth.shape))
    landweave.train(**job(image, truth), TOP_FEATURES=1, MODEL="m.lwmodel", ASSESSMENT="a.json")
    assert load()["model"]["feature_names"] == ["nir"]


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_copes_with_a_lone_class_and_two_seasons(learner):
    inputs = job(
        LEARNER=learner,
        LEARNER_OPTIONS=SHORT.get(learner, "n_estimators=30"),
        SMOOTHING=1,
        FEATURES="Bands",
    )
    inputs["IMAGES"].append(raster("winter.tif", landscape(seed=1)[0]))
    inputs["SAMPLES"] = vector(
        "few.gpkg", points([5, 9, 15, 5], [5, 9, 15, 65]), cover=[1, 1, 1, 3]
    )
    landweave.mapregion(**inputs, OUTPUT="o.tif", APPLICABILITY="u.tif", REPORT="r.html")
    assert (read("o.tif", 1)[5, 5], read("o.tif", 1)[5, 65]) == (1, 3)
