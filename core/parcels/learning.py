"""Learn from many points in each labelled parcel, and let each parcel's points vote."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..arrays import Array, Bytes, Floats, Mask, by_cell
from ..catalogue.fusing import MAJORITY, SUMMED
from ..feedback import Feedback
from ..learn.bins import Bins
from ..learn.fitting import Choice
from ..learn.folds import Folds
from ..learn.learners import Learner
from ..learn.predictor import Predictor
from ..learn.table import Table
from ..learn.training import MAX_SAMPLES, Plan
from ..learn.tuning import Inner
from ..learn.validation import Validated, validate
from ..objects.combining import combine
from ..parallel import each
from .describing import Family, describe
from .labels import Labels
from .points import interior_points, scatter

_CELL = 1000  # metres: the parcels that are described together


@dataclass(frozen=True)
class Voters:
    """The points of parcels. They are the same whichever other parcels are asked for."""

    parcels: Array
    families: list[Family]
    image_families: int
    """How many of them, at the end, come from images, which may have gaps."""
    points: int
    seed: int
    soft: bool
    """Whether a point votes with its probabilities, or only with its class."""

    @property
    def names(self) -> list[str]:
        return [name for family in self.families for name in family.names]

    def vote(self, wanted: Mask, predict: Predict, threads: int, feedback: Feedback) -> Floats:
        """Class shares of shape (models, classes, wanted parcels)."""
        corners = (
            shapely.bounds(self.parcels)[:, :2] - shapely.total_bounds(self.parcels)[:2]
        ).astype(np.int64)
        cells = [
            cell for cell in by_cell(corners[:, 1], corners[:, 0], _CELL) if wanted[cell].any()
        ]

        def in_cell(cell: Array) -> Floats:
            random = np.random.default_rng([self.seed, cell[0]])
            xy, owners = scatter(self.parcels[cell], np.full(len(cell), self.points), random)
            asked = wanted[cell[owners]]
            values = describe(self.families, xy[asked], cell[owners[asked]])
            shares = predict(values, cell[owners[asked]])
            shares = shares.reshape(*shares.shape[:2], -1, self.points)
            votes = [
                combine(np.moveaxis(own, -1, 0), SUMMED if self.soft else MAJORITY)
                for own in shares
            ]
            return np.array([own / own.sum(axis=0) for own in votes])

        order = np.argsort(np.concatenate([cell[wanted[cell]] for cell in cells]))
        return np.concatenate(list(each(in_cell, cells, threads, feedback)), axis=-1)[..., order]


type Predict = Callable[[Floats, Array], Floats]
"""Probabilities of shape (models, classes, points), from the points' features and parcels."""


@dataclass(frozen=True)
class Taught:
    points: Validated
    """On the training points."""
    parcels: Validated
    """On the labelled parcels, after the vote."""
    bins: Bins

    def predict(self, values: Floats, _: Array) -> Floats:
        return self.points.fitted.predictors[-1].probabilities(self.bins.apply(values))[None]


def teach(
    voters: Voters, labels: Labels, folds: Folds, plan: Plan, threads: int, feedback: Feedback
) -> Taught:
    samples, seed = labels.samples, plan.learner.seed
    # A sample that spans many parcels says less than as many samples would.
    spans = np.bincount(samples.features)[samples.features]
    counts = np.ceil(min(voters.points, MAX_SAMPLES // len(samples) or 1) / np.sqrt(spans)).astype(
        int
    )
    xy, owners = scatter(labels.known, counts, np.random.default_rng(seed))
    parts = np.array_split(np.arange(len(xy)), -(-len(xy) // 5000))
    described = each(
        lambda at: describe(voters.families, xy[at], labels.parcels[owners[at]]),
        parts,
        threads,
        feedback.stage(0, 0.1),
    )
    values = np.concatenate(list(described), axis=1)
    bins = Bins.fit(values)
    table = _table(voters, labels, owners, bins.apply(values))
    dealt = replace(folds, of=folds.of[owners], units=folds.units[owners])

    def choice(learner: Learner, fold: int | None) -> Choice:
        if plan.trials:
            learner = Inner.without(fold, table, dealt, seed).tune(table, learner, 0, plan.trials)
        return Choice(np.arange(len(values)), 0, learner)

    points = validate(table, choice, plan.learners, dealt, None, threads, feedback.stage(0.1, 0.8))
    each_held_out = list(points.rivals.values()) or [points.held_out]
    tested = np.flatnonzero(np.isin(folds.of, folds.scored))
    fold_of = np.full(len(voters.parcels), -1)
    fold_of[labels.parcels[tested]] = folds.of[tested]

    def predict(values: Floats, parcels: Array) -> Floats:
        binned = bins.apply(values)
        return np.array(
            [
                by_fold(one.predictors, binned, fold_of[parcels], len(samples.legend))
                for one in each_held_out
            ]
        )

    votes = voters.vote(fold_of >= 0, predict, threads, feedback.stage(0.8, 1))
    voted = [
        replace(one, samples=tested, probabilities=shares)
        for one, shares in zip(each_held_out, votes, strict=True)
    ]
    nothing = np.empty((0, len(samples)), np.uint8)
    on_parcels = Table.of_places(samples, nothing, nothing, np.empty((1, 0), bool), 1)
    rivals = dict(zip(points.rivals, voted, strict=False))
    return Taught(points, Validated(on_parcels, folds, voted[0], points.fitted, rivals), bins)


def without_votes(
    voters: Voters,
    labels: Labels,
    taught: Taught,
    asked: Array,
    fold_of: Array,
    threads: int,
    feedback: Feedback,
) -> Iterator[Array]:
    """The labels that the middle point of some parcels gets, with the model of their fold or -1.

    First from models that learnt from one point in each parcel, then from those with many.
    """

    def middles(shapes: Array, parcels: Array) -> Bytes:
        return taught.bins.apply(describe(voters.families, interior_points(shapes), parcels))

    samples = labels.samples
    folds = taught.parcels.folds
    learner = taught.points.fitted.choice.learner
    table = _table(voters, labels, np.arange(len(samples)), middles(labels.known, labels.parcels))
    turns = np.unique(fold_of).tolist()
    fitted = each(
        lambda fold: table.fit(learner, np.flatnonzero(folds.of != fold)), turns, threads, feedback
    )
    many = taught.points.held_out.predictors | taught.points.fitted.predictors
    bins = middles(voters.parcels[asked], asked)
    for predictors in (dict(zip(turns, fitted, strict=True)), many):
        yield by_fold(predictors, bins, fold_of, len(samples.legend)).argmax(axis=0)


def by_fold(predictors: dict[int, Predictor], bins: Bytes, folds: Array, classes: int) -> Floats:
    shares = np.empty((classes, len(folds)), np.float32)
    for fold in np.unique(folds).tolist():
        shares[:, folds == fold] = predictors[fold].probabilities(
            bins.compress(folds == fold, axis=1)
        )
    return shares


def _table(voters: Voters, labels: Labels, owners: Array, bins: Bytes) -> Table:
    """Where there are both, a second model serves the points that the images miss."""
    from_images = np.arange(len(bins)) >= sum(
        len(f.names) for f in voters.families[: len(voters.families) - voters.image_families]
    )
    scenes = np.array([own for own in (~from_images, from_images) if own.any()])
    return Table.of_places(labels.samples.take(owners), bins, bins, scenes, 1)
