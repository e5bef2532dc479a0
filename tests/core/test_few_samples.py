"""What the regional default does to learn more from few samples."""

from unittest import mock

import numpy as np
import pytest
from making import job, landscape, points, vector

import landweave
from landweave.core.jobs import regional
from landweave.core.learn.learners import Learner
from landweave.core.learn.picked import confusion, fit_picked
from landweave.core.learn.predictor import TrainingSet
from landweave.core.methods.regional.method import fit_model, fit_region, prepare


def polygons(apart):
    """Two classes of four polygons. Only the last feature has a window, and it parts them."""
    random, groups = np.random.default_rng(0), np.arange(160) // 20
    labels = groups % 2
    bins = random.integers(1, 20, (3, 160)) + np.outer([apart, apart, 40], labels)
    return TrainingSet(bins.astype(np.uint8), labels, groups, 2, 0), np.array([0, 0, 0.9])


def test_confusion_is_of_the_pixels_own_values_between_polygons():
    assert confusion(*polygons(40)) == 0
    assert confusion(*polygons(0)) == pytest.approx(0.5, abs=0.15)
    training, foreign = polygons(0)
    assert confusion(training.take(training.groups < 2), foreign) == 0


@pytest.mark.parametrize(("apart", "factor"), [(40, 1), (0, 0.5)])
def test_a_class_that_is_rare_in_the_image_is_weighed_down_only_if_it_can_be_mistaken(
    apart, factor
):
    training, foreign = polygons(apart)
    image = training.bins[:, training.labels == 0]
    assert fit_picked(Learner("Blend").fit, training, 1, foreign, image).factors.tolist() == [
        1,
        factor,
    ]


def test_the_kernel_discounts_what_varies_within_classes():
    random, labels = np.random.default_rng(0), np.arange(400) % 2
    brightness = random.integers(1, 50, 400)
    bins = brightness + random.integers(2, size=(12, 400)) + 4 * np.outer(np.arange(12) % 2, labels)
    training = TrainingSet(bins.astype(np.uint8), labels, np.arange(400), 2, 0)
    discounts = Learner("Blend").fit(training).regression.discounts
    brighter, other_class = np.ones(12) / np.sqrt(12), np.tile([-1, 1], 6) / np.sqrt(12)
    assert ((discounts @ brighter) ** 2).sum() > 0.7
    assert ((discounts @ other_class) ** 2).sum() < 0.05


def test_a_lone_point_teaches_through_its_own_side_of_an_edge_and_in_its_own_folds_only():
    image, truth = landscape(noise=30)
    rows, cols = np.argwhere(truth[:, :-1] != truth[:, 1:])[::7].T
    samples = vector("s.gpkg", points(rows, cols), cover=truth[rows, cols])

    def check(stack, samples, layer, preset, plan, threads, feedback, *more):
        model, result = fit_region(stack, samples, layer, preset, plan, threads, feedback, *more)
        table, (owners, pixels) = result.table, result.table.neighbours
        assert (np.bincount(owners) == 5).all()
        assert (pixels != table.mapped.centres[owners]).mean() > 0.8
        squares = table.mapped.around(owners, 2)
        _, down, across = np.nonzero(squares == pixels[:, None, None])
        at = table.samples.rows[owners] + down - 2, table.samples.cols[owners] + across - 2
        assert np.array_equal(truth[at], table.samples.codes[owners])

        some, learner = np.arange(0, len(table.samples), 2), plan.learner
        with mock.patch.object(Learner, "fit", autospec=True, side_effect=Learner.fit) as fit:
            table.fit(learner, some)
        assert set(fit.call_args.args[1].groups) == set(table.samples.groups[some])

        once = fit_model(prepare(stack, preset, 1, feedback), samples, layer, plan, 1, feedback)
        found = [own.predictor.predict_proba(table.mapped.bins) for own in (model, once)]
        assert np.array_equal(*found)
        return model, result

    with mock.patch.object(regional, "fit_region", side_effect=check) as fitted:
        landweave.mapregion(**job(image, truth) | {"SAMPLES": samples}, OUTPUT="o.tif")
    assert fitted.called
