"""Binned features at the samples and around them. Nothing else is computed for training."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Bytes, Floats, Mask, members
from ..features.recipe import Features
from ..features.stack import ELEVATION, Stack
from ..feedback import Feedback
from ..objects.smoothing import smooth_patches
from ..parallel import each
from ..raster.grid import Box
from ..raster.tiles import plan
from ..vector.samples import Samples
from .bins import Bins
from .learners import Learner
from .predictor import Predictor

_MEMORY = 300 * 2**20  # for the features around the samples, before they are binned


@dataclass(frozen=True)
class Table:
    samples: Samples
    bins: Bytes
    """Of shape (features, pixels)."""
    mappable: Mask
    centres: Array
    """Each sample's own pixel."""
    patches: Array
    """The square of pixels around each scored sample, so that it can be smoothed as the map is."""
    patch_of: Array
    """Each sample's patch, or -1 if there are too many samples to score them all."""
    scenes: Mask
    """Of shape (scenes, features): what is lost where a scene has a gap. The DEM comes last."""
    images: int
    """How many of the scenes are images."""

    @classmethod
    def extract(
        cls,
        stack: Stack,
        features: Features,
        samples: Samples,
        radius: int,
        threads: int,
        feedback: Feedback,
        bins: Bins | None = None,
    ) -> tuple[Table, Bins]:
        """Leaves out samples on nodata. Fits the bins unless they are given."""
        room = _MEMORY // (4 * len(features.names) * (2 * radius + 1) ** 2)
        scored = np.random.default_rng(0).permutation(len(samples)) < room
        side, threads = plan(8 * len(stack.bands) + 100, threads)
        tiles = members(samples.rows // side * 2**31 + samples.cols // side)

        def read(chosen: Array) -> tuple[Floats, Mask, Array, Array]:
            where = samples.rows[chosen], samples.cols[chosen]
            return _around(stack, features, *where, scored[chosen], radius)

        parts = list(each(read, tiles, threads, feedback))
        bins = bins or Bins.fit(np.concatenate([v[:, c[m[c]]] for v, m, c, _ in parts], axis=1))
        starts = np.cumsum([0, *(len(part[1]) for part in parts)])
        centres, patch_of = np.empty(len(samples), np.int64), np.full(len(samples), -1)
        order = np.concatenate(tiles)
        centres[order] = np.concatenate([p[2] + s for p, s in zip(parts, starts, strict=False)])
        patch_of[order[scored[order]]] = np.arange(scored.sum())
        patches = np.concatenate([p[3] + s for p, s in zip(parts, starts, strict=False)])
        mappable = np.concatenate([part[1] for part in parts])
        binned = np.concatenate([bins.apply(part[0]) for part in parts], axis=1)

        scenes = sorted(stack.scenes, key=lambda scene: scene == ELEVATION.scene)
        held = [{band.label for band in stack.scenes[scene]} for scene in scenes]
        lost = np.array([[bool(o & labels) for o in features.origins()] for labels in held])
        usable = mappable[centres]
        samples = samples.drop(~usable, "on nodata in the images")
        images = len(scenes) - (ELEVATION.scene in scenes)
        parts_of = binned, mappable, centres[usable], patches, patch_of[usable], lost, images
        return cls(samples, *parts_of), bins

    @property
    def scored(self) -> Mask:
        return self.patch_of >= 0

    def only(self, features: Array) -> Table:
        if len(features) == len(self.bins):
            return self
        return replace(self, bins=self.bins[features], scenes=self.scenes[:, features])

    def fit(self, learner: Learner, chosen: Array) -> Predictor:
        """Train on some samples, and on copies with scenes blanked, to map gaps in those too."""
        bins, labels = self.bins[:, self.centres[chosen]], self.samples.labels[chosen]
        if len(self.scenes) > 1:
            random = np.random.default_rng(learner.seed)
            copied = random.permutation(len(chosen))[: max(len(chosen) // 2, 1000)]
            gaps = random.random((len(copied), len(self.scenes))) < 0.5
            gaps[np.arange(len(copied)), random.integers(self.images, size=len(copied))] = False
            copied, gaps = copied[gaps.any(axis=1)], gaps[gaps.any(axis=1)]
            blanked = np.where((gaps @ self.scenes).T, np.uint8(0), bins[:, copied])
            bins, labels = np.c_[bins, blanked], np.r_[labels, labels[copied]]
        return learner.fit(bins, labels, len(self.samples.legend))

    def predict(self, predictor: Predictor, chosen: Array, radii: list[int]) -> list[Floats]:
        """For each radius, the map's probabilities at some scored samples."""
        middle, reach = self.patches.shape[1] // 2, max(radii)
        near = slice(middle - reach, middle + reach + 1)
        pixels, patches = np.unique(
            self.patches[self.patch_of[chosen], near, near], return_inverse=True
        )
        probabilities = predictor.probabilities(self.bins[:, pixels]) * self.mappable[pixels]
        return [smooth_patches(probabilities, patches, radius) for radius in radii]


def _around(
    stack: Stack, features: Features, rows: Array, cols: Array, scored: Mask, radius: int
) -> tuple[Floats, Mask, Array, Array]:
    """The distinct pixels' features, which of them have data, and the centres and patches."""
    reach = radius + features.halo
    side = 2 * reach + 1
    box = Box.around(rows, cols).pad(reach)
    block, rows, cols = stack.read(box), rows - box.row, cols - box.col
    if len(rows) * side**2 < box.size:  # far apart, so compute only the squares around them
        block = block.patches(rows, cols, reach)
        rows, cols = np.arange(len(rows)) * side + reach, np.full(len(rows), reach)
    width, offsets = block.mappable.shape[1], np.arange(-radius, radius + 1)
    centres = rows * width + cols
    patches = centres[scored, None, None] + offsets[:, None] * width + offsets
    pixels = np.union1d(centres, patches)
    values = np.empty((len(features.names), len(pixels)), np.float32)
    for position, image in features.compute(block):
        values[position] = image.take(pixels)
    found = (np.searchsorted(pixels, wanted) for wanted in (centres, patches))
    return values, block.mappable.take(pixels), *found
