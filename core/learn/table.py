"""Binned features at the samples and around them. Nothing else is computed for training."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bytes, Floats, Indices, Mask
from ..feedback import Feedback
from ..objects.smoothing import smooth_patches
from ..vector.samples import Samples
from .aggregators import Vote
from .bins import Bins
from .details import Details
from .gaps import fit_with_gaps, lacks_input
from .learners import Learner
from .picked import fit_picked, picked_share
from .predictor import Predictor, TrainingSet
from .sources import FeatureSource, Inputs

_MEMORY = 300 * 2**20  # for the features around the points, before they are binned
_SQUARES_AT_ONCE = 512


@dataclass(frozen=True)
class PointFeatures:
    """Binned features at some points, and in the square of pixels around each."""

    binner: Bins
    bins: Bytes
    """Of shape (features, pixels)."""
    valid: Mask
    centres: Indices
    """Each point's own pixel."""
    squares: Indices
    square_of: Indices
    """Each point's square, or -1 if there are too many points to keep one for all."""
    values: Floats
    """The points' own features before binning, of shape (features, points)."""

    @classmethod
    def read(
        cls,
        source: FeatureSource,
        points: Floats,
        halo: int,
        threads: int,
        feedback: Feedback,
        binner: Bins | None = None,
        *,
        fit_on: Indices | None = None,
        needed: int | None = None,
        beside: Floats | None = None,
    ) -> PointFeatures:
        """Read a source at points. Without a `binner`, one is fitted on them, or on some of them.

        If squares are `needed` for only the first so many points, those get them as memory allows.
        The bins are also fitted on any values `beside` those of the points.
        """
        squared = np.ones(len(points), bool)
        if needed and halo:
            room = _MEMORY // (4 * len(source.names) * (2 * halo + 1) ** 2)
            squared[:] = False
            squared[:needed] = np.random.default_rng(0).permutation(needed) < room
        count, pixels = len(points), 0
        values = np.empty((len(source.names), count), np.float32)
        centres, order, valid, squares = np.empty(count, np.int64), [], [], []
        planes: list[Array] = []
        for part in source.at(points, squared, halo, threads, feedback):
            values[:, part.points] = part.values[:, part.centres]
            centres[part.points] = part.centres + pixels
            order.append(part.points[squared[part.points]])
            planes.append(binner.apply(part.values) if binner else part.values)
            valid.append(part.valid)
            squares.append(part.squares + pixels)
            pixels += len(part.valid)
        known, square_of = np.concatenate(valid), np.full(count, -1)
        square_of[np.concatenate(order)] = np.arange(squared.sum())
        if not binner:
            own = values[:, known[centres] if fit_on is None else fit_on]
            binner = source.fit_bins(own if beside is None else np.c_[own, beside])
            planes = [binner.apply(plane) for plane in planes]
        bins = np.concatenate(planes, axis=1)
        return cls(binner, bins, known, centres, np.concatenate(squares), square_of, values)

    def take(self, points: Indices | Mask) -> PointFeatures:
        return replace(
            self,
            centres=self.centres[points],
            square_of=self.square_of[points],
            values=self.values[:, points],
        )

    def only(self, features: Indices, twin: PointFeatures | None = None) -> PointFeatures:
        """Keep some features. A `twin` has the same pixels, and has copied them already."""
        binner, bins = self.binner.take(features), twin.bins if twin else self.bins[features]
        return replace(self, binner=binner, bins=bins, values=self.values[features])

    def seen(self, points: Indices, halo: int) -> Bytes:
        """Give what a learner sees of some points: their pixels, or with a halo, their squares."""
        pixels = self.around(points, halo) if halo else self.centres[points]
        return np.ascontiguousarray(self.bins[:, pixels])

    def predict(
        self,
        predictor: Predictor,
        points: Indices,
        radii: Sequence[int],
        details: Details | None = None,
    ) -> Floats:
        """Predict probabilities of shape (radii, classes, points), smoothed as the map's are."""
        squares = self.around(points, max(radii))
        pixels, first, patches = np.unique(squares, return_index=True, return_inverse=True)
        if predictor.halo:
            found = predictor.predict_proba(self.seen(points, max(radii) + predictor.halo))
            found = found.reshape(len(found), -1)[:, first]
        else:
            found = predictor.predict_proba(self.bins[:, pixels])
        found = found * self.valid[pixels]
        if details:
            return self._with_details(details, found, pixels, patches)[None]
        return np.array([smooth_patches(found, patches, r) for r in radii])

    def _with_details(
        self, details: Details, probabilities: Floats, pixels: Indices, patches: Indices
    ) -> Floats:
        by_pixel = details.predictor.predict_proba(self.bins[details.features][:, pixels])
        by_pixel, guides = by_pixel * self.valid[pixels], self.bins[details.guides][:, pixels]
        parts = []
        for first in range(0, len(patches), _SQUARES_AT_ONCE):
            squares = np.moveaxis(patches[first : first + _SQUARES_AT_ONCE], 0, -1)
            own, alone = (layer.take(squares, axis=1) for layer in (probabilities, by_pixel))
            sums = details.smooth(own, alone, guides.take(squares, axis=1), len(squares) // 2)
            parts.append(sums[:, 0, 0])
        sums = np.concatenate(parts, axis=1)
        return sums / np.maximum(sums.sum(axis=0), np.float32(1e-20))

    def around(self, points: Indices, halo: int) -> Indices:
        """Give the square of pixels around each of some points."""
        middle = self.squares.shape[1] // 2
        near = slice(middle - halo, middle + halo + 1)
        return self.squares[self.square_of[points], near, near]


class Neighbours(NamedTuple):
    """Pixels in the training points' squares that train a model too, and never test one."""

    owners: Indices
    """The sample that each takes its class from."""
    pixels: Indices


@dataclass(frozen=True)
class FeatureTable:
    """What a model learns from for each sample, and what decides the map's class there."""

    samples: Samples
    inputs: Inputs
    training: PointFeatures
    owners: Indices
    """The sample that each training point takes its class from."""
    mapped: PointFeatures
    """One point for each sample, or else those that vote."""
    vote: Vote | None = None
    regions: Indices | None = None
    """Each sample's region, or -1."""
    neighbours: Neighbours | None = None

    @property
    def size(self) -> int:
        """The number of places that it can predict."""
        return int(self.vote.weights.shape[0]) if self.vote else len(self.mapped.centres)

    @property
    def scored(self) -> Mask:
        """The places at which the map's class can be worked out."""
        return np.ones(self.size, bool) if self.vote else self.mapped.square_of >= 0

    def at(
        self, source: FeatureSource, points: Floats, threads: int, feedback: Feedback
    ) -> FeatureTable:
        """Make a table that predicts other points, each by itself."""
        halo, binner = self.mapped.squares.shape[1] // 2, self.mapped.binner
        mapped = PointFeatures.read(source, points, halo, threads, feedback, binner)
        return replace(self, mapped=mapped, vote=None, regions=None)

    def only(self, features: Indices) -> FeatureTable:
        if len(features) == len(self.training.bins):
            return self
        training = self.training.only(features)
        mapped = self.mapped.only(
            features, training if self.mapped.bins is self.training.bins else None
        )
        return replace(self, inputs=self.inputs.only(features), training=training, mapped=mapped)

    def without_gaps(self) -> FeatureTable:
        """Drop the second model for gaps, which one that only serves a comparison does not need."""
        return replace(self, inputs=self.inputs._replace(gaps=self.inputs.gaps[:1]))

    def training_set(self, samples: Indices, halo: int, seed: int) -> TrainingSet:
        chosen = np.isin(self.owners, samples)
        points = np.flatnonzero(chosen & (self.training.square_of >= 0) if halo else chosen)
        owners, every = self.owners[points], self.samples
        bins = self.training.seen(points, halo)
        return TrainingSet(
            bins, every.labels[owners], every.groups[owners], len(every.legend), seed
        )

    def fit(self, learner: Learner, samples: Indices, *, final: bool = False) -> Predictor:
        """Train on some samples. A `final` model may meet gaps that the samples do not have."""
        training = self.training_set(samples, learner.spec.halo, learner.seed)
        gaps, sufficient, _, image = self.inputs
        fit: Callable[[TrainingSet], Predictor] = learner.fit
        if len(gaps) > 1 and (final or self._has_gaps):
            fit = partial(fit_with_gaps, fit, gaps=gaps, sufficient=sufficient)
        picked = picked_share(training)
        if self.neighbours and not learner.spec.halo:
            training = self._with_neighbours(training, samples, self.neighbours)
        if picked and image and image.foreign.any():
            of_image = self.training.binner.apply(image.values)
            return fit_picked(fit, training, picked, image.foreign, of_image)
        return fit(training)

    def _with_neighbours(
        self, training: TrainingSet, samples: Indices, neighbours: Neighbours
    ) -> TrainingSet:
        owners, pixels = (own[np.isin(neighbours.owners, samples)] for own in neighbours)
        return replace(
            training,
            bins=np.c_[training.bins, self.training.bins[:, pixels]],
            labels=np.r_[training.labels, self.samples.labels[owners]],
            groups=np.r_[training.groups, self.samples.groups[owners]],
        )

    def predict(
        self,
        predictor: Predictor,
        samples: Indices,
        radii: Sequence[int] = (0,),
        details: Details | None = None,
    ) -> Floats:
        """Predict the map's probabilities, of shape (radii, classes, samples)."""
        if not self.vote:
            return self.mapped.predict(predictor, samples, radii, details)
        voters, vote = self.vote.of(samples)
        return np.array([vote.count(own) for own in self.mapped.predict(predictor, voters, radii)])

    @cached_property
    def _has_gaps(self) -> bool:
        return any(
            lacks_input(points.bins, self.inputs.gaps).any()
            for points in (self.training, self.mapped)
        )
