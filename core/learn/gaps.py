"""A second predictor for pixels that lack a scene or the DEM."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Bytes, Floats, Mask
from .predictor import Predictor, require


@dataclass(frozen=True)
class WithGaps:
    """Training with blanked scenes costs accuracy, so only the pixels with gaps pay for it."""

    whole: Predictor
    partial: Predictor
    scenes: Mask
    """Of shape (scenes, features): the features that each scene's gap blanks."""

    @property
    def reach(self) -> int:
        return self.whole.reach

    def check(self, features: int, classes: int) -> None:
        require(self.scenes.dtype == bool and self.scenes.shape[1:] == (features,))
        self.whole.check(features, classes)
        self.partial.check(features, classes)
        require(self.partial.reach == self.reach)

    def probabilities(self, bins: Bytes) -> Floats:
        gaps = lacks_scene(bins, self.scenes)
        shares = self.whole.probabilities(bins)
        rim = self.reach
        if gaps.any() and rim:
            return np.where(gaps[..., rim:-rim, rim:-rim], self.partial.probabilities(bins), shares)
        if gaps.any():
            shares[:, gaps] = self.partial.probabilities(bins.compress(gaps, axis=1))
        return shares


def lacks_scene(bins: Bytes, scenes: Mask) -> Mask:
    """Where every feature of some scene is missing, but not of all of them."""
    lacking = np.zeros((len(scenes), *bins.shape[1:]), bool)
    for features, where in zip(scenes, lacking, strict=True):
        if features.any() and not bins[features.argmax()].all():
            np.logical_not(bins[features].any(axis=0), out=where)
    return lacking.any(axis=0) & ~lacking.all(axis=0)
