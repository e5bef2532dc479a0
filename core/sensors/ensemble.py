"""Classifiers that decide together, with stand-ins for where the thermal image is missing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bytes, Floats, Mask
from ..learn.learners import Learner
from ..learn.predictor import Metric, Predictor
from ..objects.combining import combine
from .members import Member


class Team(NamedTuple):
    members: Sequence[Member]
    stand_ins: Sequence[Member] = ()


@dataclass(frozen=True)
class Seen:
    """Pixels as bins of shape (features, pixels), with a patch's rows and columns for the CNN."""

    bins: Bytes
    optical: Mask
    thermal: Mask

    @classmethod
    def of(cls, bins: Bytes, rim: int) -> Seen:
        """The first two features are a band of each sensor."""
        return cls(bins, *(bins[:2, :, rim, rim] if rim else bins[:2]) > 0)

    def take(self, chosen: Array) -> Seen:
        return Seen(self.bins[:, chosen], self.optical[chosen], self.thermal[chosen])


@dataclass(frozen=True)
class Ensemble:
    predictors: dict[Member, Predictor]
    """Without those that had no sample to learn from."""
    positions: dict[str, int]
    classes: int
    rule: str

    def opinions(self, seen: Seen) -> dict[Member, Floats]:
        return {member: self._opinion(member, seen, seen.optical) for member in self.predictors}

    def decide(
        self, team: Team, seen: Seen, opinions: dict[Member, Floats] | None = None
    ) -> Floats:
        """Shares of shape (classes, pixels), all 0 where nobody has an opinion."""

        def asked(members: Sequence[Member], where: Mask) -> Iterator[Floats]:
            yield np.zeros((self.classes, len(where)), np.float32)
            for member in filter(self.predictors.__contains__, members):
                yield opinions[member] * where if opinions else self._opinion(member, seen, where)

        sums = combine(asked(team.members, seen.optical), self.rule)
        if (silent := seen.optical & ~sums.any(axis=0)).any():
            sums += combine(asked(team.stand_ins, silent), self.rule)
        return sums / np.maximum(sums.sum(axis=0), np.float32(1e-20))

    def _opinion(self, member: Member, seen: Seen, where: Mask) -> Floats:
        where = where & (seen.thermal | (not member.thermal))
        shares = np.zeros((self.classes, len(where)), np.float32)
        if where.any():
            own = [self.positions[name] for name in member.features]
            bins = seen.bins[own].compress(where, axis=1)
            shares[:, where] = self.predictors[member].probabilities(bins).reshape(self.classes, -1)
        return shares


@dataclass(frozen=True)
class Teacher:
    learner: Learner
    positions: dict[str, int]
    centres: Floats
    classes: int
    spatial_share: float | None
    """Of the distance between two pixels. If None, every feature weighs the same."""

    def fit(self, member: Member, seen: Seen, labels: Array, groups: Array) -> Predictor | None:
        usable = seen.thermal if member.thermal else seen.optical
        own = [self.positions[name] for name in member.features]
        if len(np.unique(labels[usable])) < min(2, len(np.unique(labels))):
            return None
        weights = np.ones(len(own))
        sizes = np.array([len(member.spectral), len(member.spatial)])
        if self.spatial_share and member.spatial:
            weights = np.sqrt(
                np.array([1 - self.spatial_share, self.spatial_share]) * len(own) / sizes
            ).repeat(sizes)
        bins = seen.bins[own].compress(usable, axis=1)
        metric = Metric(self.centres[own], weights)
        return self.learner.fit(bins, labels[usable], self.classes, groups[usable], metric)
