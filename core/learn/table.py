"""Binned features at the samples and around them. Nothing else is computed for training."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, Bytes, Floats, Mask, by_cell
from ..features.pixels import features_around
from ..features.recipe import Features
from ..features.stack import ELEVATION, Stack
from ..feedback import Feedback
from ..objects.smoothing import smooth_patches
from ..parallel import each
from ..vector.samples import Samples
from ..work.tiles import plan
from .bins import Bins
from .gaps import WithGaps, lacks_scene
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
    values: Floats
    """The samples' own features before binning, of shape (features, samples)."""
    regions: Array
    """Each sample's region, or -1."""
    families: Array | None = None
    """For each feature, the input that it describes, if importance is wanted by input."""

    @classmethod
    def of_places(
        cls,
        samples: Samples,
        own: Bytes,
        mapped: Bytes,
        scenes: Mask,
        images: int,
        families: Array | None = None,
    ) -> Table:
        """Without patches. A model learns from the samples' `own` bins, and is scored on
        `mapped`."""
        each = np.arange(len(samples))
        bins = np.concatenate([own, mapped], axis=1)
        patches = each.reshape(-1, 1, 1) + len(each)
        mappable = np.ones(bins.shape[1], bool)
        values = np.empty((0, len(each)), np.float32)
        regions = np.full(len(each), -1)
        return cls(
            samples, bins, mappable, each, patches, each, scenes, images, values, regions, families
        )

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
        tiles = by_cell(samples.rows, samples.cols, side)

        def read(chosen: Array) -> tuple[Floats, Mask, Array, Array]:
            where = samples.rows[chosen], samples.cols[chosen]
            return features_around(stack, features, *where, scored[chosen], radius)

        parts = list(each(read, tiles, threads, feedback))
        bins = bins or Bins.fit(np.concatenate([v[:, c[m[c]]] for v, m, c, _ in parts], axis=1))
        starts = np.cumsum([0, *(len(part[1]) for part in parts)])
        centres = np.empty(len(samples), np.int64)
        patch_of = np.full(len(samples), -1)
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
        values = np.empty((len(binned), len(order)), np.float32)
        values[:, order] = np.concatenate([part[0][:, part[2]] for part in parts], axis=1)
        parts_of = binned, mappable, centres[usable], patches, patch_of[usable], lost, images
        return cls(samples, *parts_of, values[:, usable], np.full(len(samples), -1)), bins

    @property
    def scored(self) -> Mask:
        return self.patch_of >= 0

    def only(self, features: Array) -> Table:
        if len(features) == len(self.bins):
            return self
        families = None if self.families is None else self.families[features]
        return replace(
            self, bins=self.bins[features], scenes=self.scenes[:, features], families=families
        )

    def without_gaps(self) -> Table:
        """For models that only serve a comparison, and need no second one for gaps."""
        return replace(self, scenes=self.scenes[:1])

    def inputs(self, chosen: Array, reach: int) -> Bytes:
        """What a learner sees of some samples: their pixels, or with a reach, their patches."""
        if not reach:
            return np.ascontiguousarray(self.bins[:, self.centres[chosen]])
        return np.ascontiguousarray(self.bins[:, self._squares(chosen, reach)])

    @cached_property
    def has_gaps(self) -> bool:
        return bool(lacks_scene(self.bins, self.scenes).any())

    def fit(self, learner: Learner, chosen: Array, *, final: bool = False) -> Predictor:
        """Train on some samples. A `final` model may meet gaps that the samples do not have."""
        reach, samples = learner.library.reach, self.samples
        chosen = chosen[self.scored[chosen]] if reach else chosen

        def trained(bins: Bytes, rows: Array) -> Predictor:
            return learner.fit(
                bins, samples.labels[rows], len(samples.legend), samples.groups[rows]
            )

        whole = trained(self.inputs(chosen, reach), chosen)
        if len(self.scenes) == 1 or not (final or self.has_gaps):
            return whole
        rng = np.random.default_rng(learner.seed)
        rows = np.resize(chosen, max(len(chosen), min(3 * len(chosen), 3000)))
        gaps = rng.random((len(rows), len(self.scenes))) < 0.5
        gaps[np.arange(len(rows)), rng.integers(self.images, size=len(rows))] = False
        blanked = self.inputs(rows, reach)
        blanked[(gaps @ self.scenes).T] = 0
        return WithGaps(whole, trained(blanked, rows), self.scenes)

    def predict(self, predictor: Predictor, chosen: Array, radii: list[int]) -> list[Floats]:
        """For each radius, the map's probabilities at some scored samples."""
        squares = self._squares(chosen, max(radii))
        pixels, first, patches = np.unique(squares, return_index=True, return_inverse=True)
        if predictor.reach:
            shares = predictor.probabilities(self.inputs(chosen, max(radii) + predictor.reach))
            shares = shares.reshape(len(shares), -1)[:, first]
        else:
            shares = predictor.probabilities(self.bins[:, pixels])
        return [smooth_patches(shares * self.mappable[pixels], patches, radius) for radius in radii]

    def _squares(self, chosen: Array, reach: int) -> Array:
        middle = self.patches.shape[1] // 2
        near = slice(middle - reach, middle + reach + 1)
        return self.patches[self.patch_of[chosen], near, near]
