"""Kernels that work on runs of pixels give the same bits wherever a run starts."""

import numpy as np
import pytest
from scipy import ndimage

from landweave.core.features.filters import window_mean
from landweave.core.learn.learners import Learner
from landweave.core.learn.predictor import TrainingSet
from landweave.core.objects.details import line_contrast, smooth_within_edges

WIDTHS = (1, 31, 32, 33, 63, 64, 65, 127, 130)


@pytest.mark.parametrize("window", [3, 7, 31])
def test_a_window_mean_is_the_same_in_any_part_with_or_without_gaps(window):
    values = np.random.default_rng(0).normal(5, 3, (50, 200)).astype(np.float32)
    values[20:23, 150:] = np.nan
    known, reach = ~np.isnan(values), window // 2
    sums, counts = (ndimage.uniform_filter(a, window) for a in (np.nan_to_num(values), known * 1.0))
    whole, inner = window_mean(values, window), np.s_[reach:-reach, reach:-reach]
    expected = sums / np.where(known, counts, np.nan)
    np.testing.assert_allclose(whole[inner], expected[inner], atol=1e-4)
    for width in WIDTHS:
        part = np.s_[3:, 9 : 9 + width + 2 * reach]
        assert np.array_equal(window_mean(values[part], window)[inner], whole[part][inner], True)


def test_smoothing_and_lines_are_the_same_in_any_part():
    values, guides = np.random.default_rng(0).random((2, 3, 14, 160, 1), np.float32) ** 4
    sums, lines = smooth_within_edges(values, guides, 5), line_contrast(values, 5)
    for width in WIDTHS:
        wide, own = np.s_[:, :, 7 : 17 + width], np.s_[:, :, 7 : 7 + width]
        assert np.array_equal(smooth_within_edges(values[wide], guides[wide], 5), sums[own])
        assert np.array_equal(line_contrast(values[wide], 5, 0.125), np.maximum(lines[own], 0.125))


def test_a_blend_is_the_same_for_any_number_of_pixels():
    random = np.random.default_rng(0)
    labels = random.integers(3, size=200)
    bins = (random.integers(30, size=(5, 200)) + 9 * labels).astype(np.uint8)
    model = Learner("Blend", {"n_components": 15}).fit(TrainingSet(bins, labels, labels, 3, 0))
    whole = model.predict_proba(bins)
    np.testing.assert_allclose(whole.sum(axis=0), 1, atol=1e-5)
    for width in (0, *WIDTHS):
        assert np.array_equal(model.predict_proba(bins[:, 7 : 7 + width]), whole[:, 7 : 7 + width])
