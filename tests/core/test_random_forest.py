"""The forest that is grown on bins is scikit-learn's."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from landweave.core.learn.exports import from_forest
from landweave.core.learn.predictor import TrainingSet
from landweave.core.learn.random_forest import can_grow, grow_forest


@pytest.mark.parametrize(
    "options",
    [{}, {"max_depth": 3}, {"min_samples_leaf": 5, "class_weight": "balanced"}],
)
@pytest.mark.parametrize("seed", range(6))
def test_a_seed_gives_the_trees_of_scikit_learn(options, seed):
    random = np.random.default_rng(seed)
    features, count = random.integers(1, 30), random.choice([8, 60, 700])
    levels = random.choice([1, 2, 9, 64], (features, 1))  # some are constant, at once or soon
    bins = random.integers(levels, size=(features, count)).astype(np.uint8)
    labels = np.array([0, 2, 3, 5])[(bins[0] // 20 + random.poisson(0.6, count)) % 4]
    training = TrainingSet(bins, labels, np.arange(count), 7, seed)
    options = {"n_estimators": 10, **options}
    assert can_grow(options)
    theirs = RandomForestClassifier(**options, random_state=seed).fit(training.rows, labels)
    ours, theirs = grow_forest(training, options), from_forest(theirs, training.present, 7)
    for name, array in vars(theirs).items():
        np.testing.assert_array_equal(getattr(ours, name), array, name, strict=True)


@pytest.mark.parametrize(
    "options", [{"max_features": 0.3}, {"min_samples_leaf": 0.1}, {"n_estimators": 0}]
)
def test_other_options_are_left_to_scikit_learn(options):
    assert not can_grow(options)
