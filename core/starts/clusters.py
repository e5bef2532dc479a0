"""Unsupervised classes: centres that are fitted on a sample of pixels, and the nearest for each."""

import colorsys
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Bytes, Floats, Mask
from ..errors import LandweaveError
from ..features.pixel_sample import PixelSample
from ..features.pixels import features_at
from ..features.recipe import Features
from ..features.stack import Stack
from ..feedback import Feedback
from ..jit import kernel
from ..legends.legend import Legend
from ..raster.grid import Window
from .kmeans import fit_centres, mean_and_spread
from .looks import looks

_MOST_PIXELS, _MOST_VALUES = 30_000, 3_000_000  # that the centres are fitted on
_TRIES = 3
_RUN = 256  # pixels whose distances stay in the cache


@dataclass(frozen=True)
class Clusters:
    features: Features
    mean: Floats
    spread: Floats
    centres: Floats
    """Standard scores of shape (clusters, features), from the least green to the greenest."""

    @classmethod
    def fit(cls, stack: Stack, count: int, seed: int, threads: int, feedback: Feedback) -> Self:
        """Fit on the whole grid, so that any part of the map has the same clusters."""
        pixel_sample = PixelSample.take(stack, threads, feedback.stage(0, 0.3))
        features = looks(stack, pixel_sample)
        pixels = pixel_sample.some(min(_MOST_PIXELS, _MOST_VALUES // len(features.names)))
        values = features_at(stack, features, *pixels, threads, feedback.stage(0.3, 0.7))
        mean, spread = mean_and_spread(values)
        centres = fit_centres((values.T - mean) / spread, count, seed, tries=_TRIES)
        if len(centres) < 2:
            raise LandweaveError(
                f"“{stack.bands[0].file}” has the same values everywhere: choose another image."
            )
        green = [at for at, name in enumerate(features.names) if "NDVI" in name.upper()]
        order = np.argsort(centres[:, green or slice(None)].mean(axis=1), kind="stable")
        return cls(features, mean, spread, centres[order])

    @property
    def legend(self) -> Legend:
        """Hues run from blue through red and yellow to green. Neighbours differ in lightness."""
        names, colours = {}, {}
        hues = np.interp(np.linspace(0, 1, len(self.centres)), [0, 0.35, 1], [0.58, 1.08, 1.45])
        for code, hue in enumerate(hues, 1):
            parts = colorsys.hls_to_rgb(hue % 1, (0.32, 0.5, 0.7)[code % 3], 0.45)
            names[code] = f"Cluster {code}"
            colours[code] = "#" + bytes(round(255 * part) for part in parts).hex()
        return Legend.named(names, colours)

    def predict(self, stack: Stack, window: Window) -> Bytes:
        """Label a window's pixels, with the position after the last cluster for no data."""
        wide = window.pad(self.features.halo)
        block, inner = stack.read(wide), window.within(wide)
        scores = np.empty((len(self.mean), *window.shape), np.float32)
        for at, values in self.features.compute(block):
            scores[at] = (values[inner] - self.mean[at]) / self.spread[at]
        valid = block.mappable[inner].ravel()
        return _nearest(scores.reshape(len(scores), -1), valid, self.centres).reshape(window.shape)


@kernel
def _nearest(scores: Floats, valid: Mask, centres: Floats) -> Bytes:
    """Find each pixel's nearest centre, by the features that it has."""
    labels = np.empty(len(valid), np.uint8)
    distances, least = np.empty(_RUN, np.float32), np.empty(_RUN, np.float32)
    for first in range(0, len(valid), _RUN):
        own = labels[first : first + _RUN]
        own[:], least[:] = len(centres), np.inf
        for label in range(len(centres)):
            distances[:] = 0
            for feature in range(len(scores)):
                row, centre = scores[feature, first : first + _RUN], centres[label, feature]
                for at in range(len(row)):
                    step = row[at] - centre
                    distances[at] += step * step if step == step else np.float32(0)
            for at in range(len(own)):
                if valid[first + at] and distances[at] < least[at]:
                    own[at], least[at] = label, distances[at]
    return labels
