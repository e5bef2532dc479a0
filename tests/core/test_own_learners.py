"""The learners that Landweave trains itself agree with scikit-learn's."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from landweave.core.errors import LandweaveError
from landweave.core.learn.extra_trees import can_grow, grow_extra_trees
from landweave.core.learn.learners import Learner
from landweave.core.learn.logistic import logistic_regression
from landweave.core.learn.out_of_bag import forest_figures
from landweave.core.learn.perceptron import fit_perceptron
from landweave.core.learn.predictor import TrainingSet, look_up
from landweave.core.learn.svm import Svm, fit_svm


def overlapping(seed, count=400, present=(0, 2, 3, 5), features=9):
    """Classes of unlike sizes that overlap, in groups of unlike sizes. One feature is constant."""
    random, sizes = np.random.default_rng(seed), np.arange(1, len(present) + 1)
    compact = random.choice(len(present), count, p=sizes / sizes.sum())
    centres = np.random.default_rng(0).normal(32, 5, (features, len(present)))
    bins = random.normal(centres[:, compact], 8).clip(1, 63).astype(np.uint8)
    bins[-1] = 7
    groups = compact * count + random.geometric(0.03, count)
    return TrainingSet(bins, np.array(present)[compact], groups, 7, seed)


@pytest.mark.parametrize(
    "options", [{}, {"max_leaf_nodes": 20}, {"max_depth": 4}, {"min_samples_leaf": 6}]
)
def test_extra_trees_are_as_alike_as_two_seeds_of_scikit_learn(options):
    training, tested, options = overlapping(0), overlapping(1), {"n_estimators": 150, **options}
    ours = grow_extra_trees(training, options)
    ours.check(9, 7)
    forests = [ExtraTreesClassifier(**options, random_state=seed) for seed in (0, 1)]
    first, second = (
        forest.fit(training.rows, training.labels, training.weights).predict_proba(tested.rows)
        for forest in forests
    )
    found = ours.predict_proba(tested.bins)[training.present].T
    assert abs(found - first).mean() < 1.25 * abs(second - first).mean()
    nodes = sum(tree.tree_.node_count for tree in forests[0].estimators_)
    assert len(ours.nodes) == pytest.approx(nodes, rel=0.06)


def test_extra_trees_on_rows_that_are_all_alike_give_the_weighted_shares():
    training = TrainingSet(np.ones((3, 4), np.uint8), np.array([0, 1, 1, 1]), np.arange(4), 2, 0)
    shares = np.bincount(training.labels, training.weights) / training.weights.sum()
    found = grow_extra_trees(training, {"n_estimators": 2}).predict_proba(training.bins)
    np.testing.assert_allclose(found[:, 0], shares, atol=1 / 256)


@pytest.mark.parametrize(
    "options", [{"max_features": 3}, {"max_leaf_nodes": 1}, {"max_depth": 2.5}]
)
def test_other_options_of_extra_trees_are_left_to_scikit_learn(options):
    assert not can_grow(options)


@pytest.mark.parametrize("present", [(1, 4), (0, 2, 3, 5)])
@pytest.mark.parametrize("more", [{}, {"class_weight": "balanced"}, {"tol": 1e-3}])
def test_logistic_regression_has_the_coefficients_of_scikit_learn(present, more):
    training, options = overlapping(0, present=present), {"C": 2.0, "max_iter": 500, **more}
    rows = (training.rows.astype(float) - 32) / 20
    coefficients, intercepts = logistic_regression(rows, training.labels, training.weights, options)
    theirs = LogisticRegression(**options).fit(rows, training.labels, training.weights)
    scored = slice(-len(theirs.coef_), None)
    np.testing.assert_allclose(coefficients.T[scored], theirs.coef_, atol=1e-4)
    np.testing.assert_allclose(intercepts[scored], theirs.intercept_, atol=1e-4)
    assert len(present) > 2 or not (coefficients[:, 0].any() or intercepts[0])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("present", [(1, 4), (0, 2, 3, 5)])
@pytest.mark.parametrize(("cost", "gamma"), [(0.01, 0.1), (3, 0.5), (100, 0.1), (300, 0.002)])
def test_the_svm_decides_as_libsvm_does(seed, present, cost, gamma):
    training, tested = overlapping(seed, 40 * 3**seed, present), overlapping(9)
    training.bins[:, :10] = training.bins[:, 10:20]  # some places have two classes
    ours = fit_svm(training, {"C": cost, "gamma": gamma})
    ours.check(9, 7)
    rows = look_up(ours.levels, training.bins).T
    machine = SVC(C=cost, gamma=gamma).fit(rows, training.compact)
    theirs = Svm.export(machine, gamma, ours.levels, training.present, 7)
    np.testing.assert_allclose(
        ours.decisions(tested.bins), theirs.decisions(tested.bins), atol=0.03
    )


@pytest.mark.parametrize("levels", [2, 5])
def test_the_svm_copes_with_twins_and_outliers(levels):
    random = np.random.default_rng(levels)
    bins = random.integers(1, 1 + levels, (3, 900)).astype(np.uint8)
    labels = (bins[0] + random.poisson(0.3, 900)) % 3
    bins[:, :4] = 63
    training = TrainingSet(bins, labels, np.arange(900), 3, 0)
    ours = fit_svm(training, {"C": 100, "gamma": 0.5})
    machine = SVC(C=100, gamma=0.5).fit(look_up(ours.levels, bins).T, labels)
    theirs = Svm.export(machine, 0.5, ours.levels, training.present, 3)
    np.testing.assert_allclose(ours.decisions(bins), theirs.decisions(bins), atol=0.05)


def test_the_svm_gives_a_pixel_the_same_bits_among_any_others():
    machine, bins = fit_svm(overlapping(0), {"C": 3, "gamma": 0.1}), overlapping(1, 2500).bins
    parts = [machine.predict_proba(part) for part in np.split(bins, [1, 70, 333], axis=1)]
    np.testing.assert_array_equal(np.hstack(parts), machine.predict_proba(bins))


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize(("hidden", "epochs", "rate"), [((16, 8), 5, 0.003), (5, 200, 0.02)])
def test_a_seed_gives_the_network_of_scikit_learn(hidden, epochs, rate):
    training = overlapping(0, 150)
    rows = look_up(training.levels(), training.bins).T
    options = {"hidden_layer_sizes": hidden, "max_iter": epochs, "learning_rate_init": rate}
    options |= {"alpha": 3.0, "batch_size": 64}
    weights, biases = fit_perceptron(rows, training.compact, options, 3)
    theirs = MLPClassifier(**options, random_state=3).fit(rows, training.compact)
    assert theirs.n_iter_ < 200
    for own, other in zip([*weights, *biases], [*theirs.coefs_, *theirs.intercepts_], strict=True):
        np.testing.assert_allclose(own, other, atol=2e-3)


def test_the_out_of_bag_error_and_gini_importance_are_those_of_scikit_learn():
    training = overlapping(0)
    error, importance = forest_figures(training, 40)
    theirs = RandomForestClassifier(40, oob_score=True, random_state=0)
    theirs.fit(training.rows, training.labels)
    assert error == pytest.approx(1 - theirs.oob_score_)
    np.testing.assert_allclose(importance, theirs.feature_importances_, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Neural network", "hidden_layer_sizes=(8,0)"),
        ("Neural network", "hidden_layer_sizes=wide"),
        ("Neural network", "batch_size=0"),
        ("Neural network", "alpha=-1"),
        ("Neural network", "learning_rate_init=1e30"),
        ("Logistic regression", "C=0"),
        ("Logistic regression", "C=high"),
        ("Logistic regression", "class_weight=even"),
        ("SVM", "C=-1"),
        ("SVM", "gamma=wide"),
    ],
)
def test_a_wrong_option_is_refused(name, options):
    with pytest.raises(LandweaveError, match="refuses LEARNER_OPTIONS"):
        Learner.parse(name, options, 0)
