"""Train the classifiers without each fold, and see what each step makes of the held-out samples."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Array, Floats, by_turns, rank_within
from ..catalogue.fusing import MAJORITY
from ..features.pixels import features_at
from ..features.recipe import Features
from ..features.stack import Stack
from ..feedback import Feedback
from ..learn.bins import Bins
from ..learn.folds import Folds
from ..learn.learners import Learner
from ..learn.predictor import Predictor
from ..objects.combining import combine
from ..parallel import each
from ..raster.grid import Box
from ..vector.samples import Samples
from .ensemble import Ensemble, Seen, Teacher, Team
from .levels import Electorate
from .members import Member

# Coarse pixels: there are many classifiers, and an SVM's time grows with its samples.
_PER_CLASS = 300
_ENOUGH = 30  # polygons or points for each class
_CHUNK = 16_384


@dataclass(frozen=True)
class Opinions:
    """Class shares of shape (classes, samples), each from models that never saw the sample."""

    coarse: dict[str, Floats]
    """By team, at the sample's own coarse pixel."""
    objects: dict[str, Floats]
    members: dict[Member, Floats]


@dataclass(frozen=True)
class TwoLevels:
    stack: Stack
    features: Features
    bins: Bins
    seen: Seen
    electorate: Electorate
    """Of the training samples, and then of any others."""
    ensembles: dict[int, Ensemble]
    """Trained without a fold, and under -1 with all samples."""
    rim: int
    soft: bool

    @classmethod
    def train(
        cls,
        stack: Stack,
        features: Features,
        members: list[Member],
        electorate: Electorate,
        samples: Samples,
        folds: Folds,
        learner: Learner,
        rule: str,
        threads: int,
        feedback: Feedback,
        *,
        paper: bool,
    ) -> TwoLevels:
        rim, own = learner.library.reach, electorate.own[: len(samples)]
        near = np.arange(-rim, rim + 1)
        rows, cols = np.broadcast_arrays(
            electorate.rows[:, None, None] + near[:, None], electorate.cols[:, None, None] + near
        )
        values = features_at(
            stack, features, rows.ravel(), cols.ravel(), threads, feedback.stage(0, 0.3)
        )
        bins = Bins.fit(values.reshape(len(values), *rows.shape)[:, own, rim, rim])
        seen = Seen.of(bins.apply(values).reshape(len(values), *rows.shape[: 3 if rim else 1]), rim)
        positions = {name: at for at, name in enumerate(features.names)}
        classes = len(samples.legend)
        lessons = {
            fold: _lesson(own, samples, np.flatnonzero(folds.of != fold), learner.seed)
            for fold in [-1, *folds.scored]
        }

        # From few polygons, spatial features mostly learn the places, so they count for little.
        few = len(np.unique(samples.groups)) < _ENOUGH * classes
        teacher = Teacher(
            learner, positions, bins.centres(), classes, None if paper else 0.1 if few else 0.5
        )

        def fit(task: tuple[int, Member]) -> Predictor | None:
            chosen = lessons[task[0]]
            return teacher.fit(
                task[1], seen.take(own[chosen]), samples.labels[chosen], samples.groups[chosen]
            )

        tasks = list(product(lessons, members))
        fitted = dict(zip(tasks, each(fit, tasks, threads, feedback.stage(0.3, 1)), strict=True))
        ensembles = {
            fold: Ensemble(
                {m: found for m in members if (found := fitted[fold, m])}, positions, classes, rule
            )
            for fold in lessons
        }
        return cls(stack, features, bins, seen, electorate, ensembles, rim, soft=not paper)

    def opinions(
        self,
        teams: Mapping[str, Team],
        asked: Array,
        folds: Array,
        threads: int,
        feedback: Feedback,
    ) -> Opinions:
        """For some of the electorate's fine pixels, each with the ensemble of its fold."""
        everyone, final = self.electorate, self.ensembles[-1]

        def blank[K](keys: Mapping[K, object]) -> dict[K, Floats]:
            return {key: np.zeros((final.classes, len(asked)), np.float32) for key in keys}

        found = Opinions(blank(teams), blank(teams), blank(final.predictors))

        def turn(fold: int) -> None:
            ensemble, tested = self.ensembles[fold], folds == fold
            weights = everyone.weights[everyone.objects[asked[tested]]]
            own = everyone.own[asked[tested]]
            needed = np.union1d(weights.indices, own)
            seen = self.seen.take(needed)
            own = np.searchsorted(needed, own)
            opinions = ensemble.opinions(seen)
            for member in opinions.keys() & found.members.keys():
                found.members[member][:, tested] = opinions[member][:, own]
            for name, team in teams.items():
                shares = ensemble.decide(team, seen, opinions)
                votes = (weights[:, needed] @ self._ballots(shares).T).T
                found.coarse[name][:, tested] = shares[:, own]
                found.objects[name][:, tested] = votes / np.maximum(votes.sum(axis=0), 1e-20)

        list(each(turn, np.unique(folds).tolist(), threads, feedback))
        return found

    def ballots(self, team: Team, box: Box) -> Floats:
        """What each coarse pixel of a box gives to its objects."""
        wide, rim = box.pad(self.rim + self.features.halo), self.rim
        bins = np.empty((len(self.features.names), *box.pad(rim).shape), np.uint8)
        for position, values in self.features.compute(self.stack.read(wide)):
            self.bins.fill(position, values, bins[position], self.features.halo)
        squares = np.lib.stride_tricks.sliding_window_view(bins, (2 * rim + 1,) * 2, (1, 2))
        shares = []
        for rows in np.array_split(squares, -(-box.size // _CHUNK), axis=1):
            pixels = rows.reshape(len(bins), -1, *rows.shape[3 : 5 if rim else 3])
            shares.append(self._ballots(self.ensembles[-1].decide(team, Seen.of(pixels, rim))))
        return np.concatenate(shares, axis=1).reshape(-1, *box.shape)

    def _ballots(self, shares: Floats) -> Floats:
        return shares if self.soft else combine([shares], MAJORITY)


def _lesson(pixels: Array, samples: Samples, train: Array, seed: int) -> Array:
    """One sample for each coarse pixel, of its commonest class, and at most so many of a class."""
    classes = len(samples.legend)
    pairs, first, counts = np.unique(
        pixels[train] * classes + samples.labels[train], return_index=True, return_counts=True
    )
    order = np.lexsort((-counts, pairs // classes))
    commonest = train[first[order[np.diff(pairs[order] // classes, prepend=-1) > 0]]]
    chosen = by_turns(samples.groups, commonest, seed)
    return chosen[rank_within(samples.labels[chosen]) < _PER_CLASS]
