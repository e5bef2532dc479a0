"""A second predictor for pixels that lack a scene or the DEM."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Bytes, Floats, Mask
from .predictor import Predictor, TrainingSet, require
from .stored import stored


@stored("gaps")
@dataclass(frozen=True)
class WithGaps:
    """Training with blanked scenes costs accuracy, so only the pixels with gaps pay for it."""

    whole: Predictor
    partial: Predictor
    scenes: Mask
    """Of shape (scenes, features): the features that each scene's gap blanks."""

    @property
    def halo(self) -> int:
        return self.whole.halo

    def check(self, features: int, classes: int) -> None:
        require(self.scenes.dtype == bool and self.scenes.shape[1:] == (features,))
        self.whole.check(features, classes)
        self.partial.check(features, classes)
        require(self.partial.halo == self.halo)

    def predict_proba(self, bins: Bytes) -> Floats:
        gaps = lacks_input(bins, self.scenes)
        shares = self.whole.predict_proba(bins)
        rim = self.halo
        if gaps.any() and rim:
            return np.where(gaps[..., rim:-rim, rim:-rim], self.partial.predict_proba(bins), shares)
        if gaps.any():
            shares[:, gaps] = self.partial.predict_proba(bins.compress(gaps, axis=1))
        return shares


def fit_with_gaps(
    fit: Callable[[TrainingSet], Predictor], training: TrainingSet, gaps: Mask, sufficient: int
) -> WithGaps:
    """Train twice: on the samples as they are, and with inputs blanked at random.

    Of the first `sufficient` inputs, one is always left.
    """
    random, count = np.random.default_rng(training.seed), len(training.labels)
    repeated = training.take(np.resize(np.arange(count), max(count, min(3 * count, 3000))))
    rows = len(repeated.labels)
    lacking = random.random((rows, len(gaps))) < 0.5
    lacking[np.arange(rows), random.integers(sufficient, size=rows)] = False
    repeated.bins[(lacking @ gaps).T] = 0
    return WithGaps(fit(training), fit(repeated), gaps)


def lacks_input(bins: Bytes, scenes: Mask) -> Mask:
    """Find where every feature of some input is missing, but not of all of them."""
    lacking = np.zeros((len(scenes), *bins.shape[1:]), bool)
    for features, where in zip(scenes, lacking, strict=True):
        if features.any() and not bins[features.argmax()].all():
            np.logical_not(bins[features].any(axis=0), out=where)
    return lacking.any(axis=0) & ~lacking.all(axis=0)
