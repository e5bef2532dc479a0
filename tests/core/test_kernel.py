from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from making import read

from landweave.core.learn import exports, forests, learners
from landweave.core.learn.bins import Bins
from landweave.core.learn.kernel import BINS
from landweave.core.learn.predictor import TrainingSet
from landweave.core.learn.program import Program
from landweave.core.learn.trees import Tree, Trees


@pytest.fixture(scope="module")
def pixels(carolina):
    image, classes = read(carolina / "landsat_multiband.tif"), read(carolina / "strata.tif", 1)
    valid = (image > 0).all(axis=0) & (classes > 0)
    values, labels = image[:, valid][:, ::5], classes[valid][::5].astype(int) - 1
    values[2, ::17] = np.nan
    return Bins.fit(values[:, ::8]).apply(values), labels


@pytest.mark.parametrize(
    ("library", "options"),
    [
        ("lightgbm", {"n_estimators": 60, "max_depth": 7, "learning_rate": 0.05}),
        ("xgboost", {"n_estimators": 60, "max_depth": 7, "learning_rate": 0.05}),
        ("forest", {"n_estimators": 50}),
        ("forest", {"n_estimators": 50, "max_depth": 12, "class_weight": "balanced"}),
    ],
)
@pytest.mark.parametrize("classes", [2, 7])
def test_the_kernel_predicts_what_the_library_does(pixels, library, options, classes):
    bins, labels = pixels
    rows = bins.T.astype(np.float32)
    trained = getattr(forests, f"train_{library}")(rows[::8], labels[::8] % classes, options, 0)
    trees = getattr(exports, f"from_{library}")(trained, np.arange(classes), classes)
    trees.check(len(bins), classes)
    predict = {"lightgbm": "predict", "xgboost": "inplace_predict", "forest": "predict_proba"}
    theirs, ours = getattr(trained, predict[library])(rows).T, trees.predict_proba(bins)
    assert np.mean(theirs.argmax(axis=0) == ours.argmax(axis=0)) >= 0.999
    assert np.abs(theirs - ours).max() < 0.003


@pytest.mark.parametrize("name", ["LightGBM", "Random forest", "XGBoost"])
@pytest.mark.parametrize("present", [(1, 3), (2,)])
def test_a_class_that_training_never_saw_is_never_predicted(name, present):
    labels = np.resize(present, 60)
    bins = (labels * 10).astype(np.uint8)[None]
    trees = learners.Learner(name).fit(TrainingSet(bins, labels, np.arange(60), 4, 0))
    trees.check(1, 4)
    assert (trees.predict_proba(bins).argmax(axis=0) == labels).all()


def random_tree(random, splits, classes):
    left, right, open_ = [-1], [-1], [0]
    for _ in range(splits):
        node = open_.pop(random.integers(len(open_)))
        left[node], right[node] = len(left), len(left) + 1
        open_ += [left[node], right[node]]
        left, right = [*left, -1, -1], [*right, -1, -1]
    size = len(left)
    values = (
        random.random((size, classes))
        if splits != 700
        else np.eye(classes)[random.integers(classes, size=size)]
    )
    feature, threshold = random.integers(5, size=size), random.integers(BINS - 1, size=size)
    return Tree(feature, threshold, np.array(left), np.array(right), np.arange(classes), values)


def walk(tree, bins):
    node = np.zeros(bins.shape[1], int)
    while (inner := tree.left[node] >= 0).any():
        above = bins[tree.feature[node], np.arange(len(node))] > tree.last_left_bin[node]
        node = np.where(inner, np.where(above, tree.right[node], tree.left[node]), node)
    return np.rint(tree.values[node].T * 256)


@given(
    st.integers(0, 999),
    st.lists(st.sampled_from([0, 1, 5, 40, 700, 1300]), min_size=1, max_size=6),
    st.integers(0, 4500),
)
def test_scores_equal_a_walk_down_each_tree(seed, sizes, count):
    random = np.random.default_rng(seed)
    grown = [random_tree(random, size, 3) for size in sizes]
    trees = Trees.join(grown, np.zeros(3), softmax=False)
    trees.check(5, 3)
    bins = random.integers(BINS, size=(5, count), dtype=np.uint8)
    scores = Program.compile(trees.nodes, trees.roots, trees.leaves, 3).scores(bins, 0, count)[
        :, :count
    ]
    assert np.array_equal(scores, sum(walk(tree, bins) for tree in grown))


@given(
    st.sampled_from(["nodes", "roots", "leaves"]),
    st.integers(0, 10**6),
    st.sampled_from([-2, -1, 0, 1, 7, 63, 64, 2**31 - 1]),
)
@example("nodes", 44, -2)  # a leaf's mark
def test_altered_trees_are_refused_or_still_run(part, position, value):
    random = np.random.default_rng(0)
    trees = Trees.join([random_tree(random, 9, 3) for _ in range(3)], np.zeros(3), softmax=False)
    array = getattr(trees, part).copy()
    array.flat[position % array.size] = value
    trees = replace(trees, **{part: array})
    try:
        trees.check(5, 3)
    except ValueError:
        return
    shares = trees.predict_proba(random.integers(BINS, size=(5, 99), dtype=np.uint8))
    assert np.allclose(shares.sum(axis=0), 1)


@given(st.lists(st.floats(-(2.0**60), 2.0**60, width=32), min_size=1, max_size=200))
def test_bins_keep_the_order_and_give_missing_values_bin_zero(values):
    values = np.sort(np.float32(values))
    binned = Bins.fit(values[None]).apply(
        np.r_[np.nan, -1e30, values, 1e30].astype(np.float32)[None]
    )[0]
    assert binned[0] == 0
    assert binned[1] >= 1
    assert binned.max() < BINS
    assert (np.diff(binned.astype(int)) >= 0).all()


def test_a_wild_value_does_not_cost_the_others_their_bins():
    values = np.r_[np.linspace(0, 1, 999), 1e9].astype(np.float32)[None]
    assert len(np.unique(Bins.fit(values).apply(values))) > 45
