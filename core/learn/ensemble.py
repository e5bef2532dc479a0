"""Classifiers on different features that decide together, with stand-ins for where none can."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bytes, Floats, Indices, Mask
from ..catalogue.fusing import RULES
from ..objects.combining import combine
from .predictor import Predictor, require
from .stored import stored


@stored("member")
@dataclass(frozen=True)
class Member:
    name: str
    features: Indices
    required: Indices
    """The features without which it has no opinion."""
    predictor: Predictor


@stored("ensemble")
@dataclass(frozen=True)
class Ensemble:
    members: Sequence[Member]
    voters: Sequence[str]
    stand_ins: Sequence[str]
    rule: str
    classes: int
    halo: int

    def only(self, voters: Sequence[str], stand_ins: Sequence[str] = ()) -> Ensemble:
        members = [member for member in self.members if member.name in (*voters, *stand_ins)]
        return replace(self, members=members, voters=voters, stand_ins=stand_ins)

    def check(self, features: int, classes: int) -> None:
        require(self.classes == classes and self.rule in RULES and self.members)
        require(all(isinstance(name, str) for name in (*self.voters, *self.stand_ins)))
        for member in self.members:
            for positions in (member.features, member.required):
                require(positions.ndim == 1 and positions.dtype == np.int64)
                require(positions.min() >= 0 and positions.max() < features)
            require(isinstance(self.halo, int) and member.predictor.halo in (0, self.halo))
            member.predictor.check(len(member.features), classes)

    def predict_proba(self, bins: Bytes) -> Floats:
        """Fuse the members' probabilities. They are all 0 where none has an opinion."""
        inner = bins[..., self.halo : -self.halo, self.halo : -self.halo] if self.halo else bins

        def opinions(names: Sequence[str], wanted: Mask) -> Iterator[Floats]:
            yield np.zeros((self.classes, *wanted.shape), np.float32)
            for member in self.members:
                if member.name in names and (where := wanted & inner[member.required].all(0)).any():
                    yield self._opinion(member, bins, inner, where)

        sums = combine(opinions(self.voters, np.ones(inner.shape[1:], bool)), self.rule)
        sums += combine(opinions(self.stand_ins, ~sums.any(axis=0)), self.rule)
        return sums / np.maximum(sums.sum(axis=0), np.float32(1e-20))

    def _opinion(self, member: Member, bins: Bytes, inner: Bytes, where: Mask) -> Floats:
        if member.predictor.halo:
            return member.predictor.predict_proba(bins[member.features]) * where
        found = np.zeros((self.classes, *where.shape), np.float32)
        own = inner[member.features].reshape(len(member.features), -1)
        found[:, where] = member.predictor.predict_proba(own.compress(where.ravel(), axis=1))
        return found
