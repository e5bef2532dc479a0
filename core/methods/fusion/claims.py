"""Keep what the maps say where the samples are too few to overrule them.

A learner knows only its samples, so it erases a river that three of them fell on. Here a code
claims the class that its legend gives it. The samples on the code test the claim, and the more
there are, the more is left to the learner. And where most maps agree, the learner may give another
class only as far as samples have shown that class in such places.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, Bytes, Floats, Indices, Labels, group_weights, translated
from ...jit import kernel
from ...learn.kernel import BINS
from ...learn.learners import Learner
from ...learn.predictor import Predictor, require, require_floats
from ...learn.stored import stored
from ...learn.table import FeatureTable

_WORTH = 10  # samples: with so many on a code, its claim and the learner count alike
_LEAST_WEIGHT = 0.2
_TRUST = 4  # samples: what a legend's word is worth against the samples on a code
_USUAL_ACCURACY = 0.75
_FINER = 1.5
_CHUNK = 1024


class Meaning(NamedTuple):
    """What is known of a map's codes without samples. Each array has an entry for each bin."""

    stated: Indices
    """The class that a legend or a name gives the code, or -1."""
    kinds: Indices
    """Codes of one kind are one class of their legend."""
    metres: float


@stored("claims")
@dataclass(frozen=True)
class WithClaims:
    """A predictor whose last features are the maps' own codes, which its learner never sees."""

    learnt: Predictor
    chances: Floats
    """Of each class on each code, of shape (maps, bins, classes)."""
    weights: Floats
    """Of each code's claim against the learner, of shape (maps, bins)."""
    votes: Floats
    """How much each code counts for its class, and against other maps' claims."""
    coarseness: Floats
    """The size of each map's pixels, in steps of what is clearly coarser."""
    accuracies: Floats
    allowed: Floats
    """For each class that the maps agree on, the factor on the learner's chance of each class."""

    @property
    def halo(self) -> int:
        return self.learnt.halo

    def check(self, features: int, classes: int) -> None:
        maps = len(self.chances)
        require(0 < maps < features)
        require_floats(self.chances, maps, BINS, classes)
        require_floats(self.weights, maps, BINS)
        require_floats(self.votes, maps, BINS)
        require_floats(self.coarseness, maps)
        require_floats(self.accuracies, maps)
        require_floats(self.allowed, classes, classes)
        self.learnt.check(features - maps, classes)

    def predict_proba(self, bins: Bytes) -> Floats:
        maps, rim = len(self.chances), self.halo
        shares = self.learnt.predict_proba(bins[:-maps])
        codes = (bins[-maps:, ..., rim:-rim, rim:-rim] if rim else bins[-maps:]).reshape(maps, -1)
        claimed = np.zeros(codes.shape[1], bool)
        for weights, own in zip(self.weights, codes, strict=True):
            if weights.any():
                claimed |= translated(own, (weights > 0).tobytes().ljust(256, b"\0")).view(bool)
        at, flat = np.flatnonzero(claimed), np.ascontiguousarray(shares.reshape(len(shares), -1))
        _restrain(flat, self.agreed(codes), self.allowed)
        weight, chances = self._strongest(codes[:, at])
        flat[:, at] += weight * (chances.T - flat[:, at])
        return flat.reshape(shares.shape)

    def agreed(self, codes: Bytes) -> Indices:
        """Give the class that the best map has with most of the others, or -1."""
        classes = np.where(self.votes > 0, self.chances.argmax(axis=2), -1).astype(np.int16)
        order = np.argsort(-self.accuracies, kind="stable")
        return _agreed(np.ascontiguousarray(codes), classes, order)

    def _strongest(self, codes: Bytes) -> tuple[Floats, Floats]:
        """Give the weight and the chances of the claim that stands at each pixel.

        A coarser map cannot see what a finer one shows, so it has no say in that one's claim.
        The best map's claim yields only to other claims.
        """
        every = np.arange(len(codes))[:, None]
        weights, votes = self.weights[every, codes], self.votes[every, codes]
        classes = self.chances.argmax(axis=2)[every, codes]
        best = np.where(votes > 0, self.accuracies[:, None], -1).argmax(axis=0)
        peers = self.coarseness[None] < self.coarseness[:, None] + 1
        ranks = np.empty(codes.shape, np.float32)
        for own, has_say in enumerate(peers):
            signs = np.where(classes[has_say] == classes[own], 1, -1)
            lead = (signs * votes[has_say]).sum(axis=0)
            stands = (weights[own] > 0) & ((lead > 0) | (best == own))
            ranks[own] = np.where(stands, lead - 100 * has_say.sum(), -np.inf)
        chosen, pixels = ranks.argmax(axis=0), np.arange(codes.shape[1])
        weight = np.where(np.isfinite(ranks[chosen, pixels]), weights[chosen, pixels], 0)
        return weight, self.chances[chosen, codes[chosen, pixels]]


def fit_claims(
    learnt: Predictor,
    meanings: Sequence[Meaning],
    codes: Bytes,
    labels: Labels,
    groups: Indices,
    classes: int,
) -> WithClaims:
    """Test each map's codes on the samples. A polygon or a cluster counts once."""
    weights, found = group_weights(groups), []
    for meaning, own in zip(meanings, codes, strict=True):
        cells = own.astype(int) * classes + labels
        counts = np.bincount(cells, weights, BINS * classes).reshape(BINS, classes)
        counts[0] = 0
        found.append(_tested(meaning, counts))
    chances, strengths, votes, accuracies = (
        np.array(own, np.float32) for own in zip(*found, strict=True)
    )
    coarseness = np.log([meaning.metres for meaning in meanings]) / np.log(_FINER)
    free = np.ones((classes, classes), np.float32)
    claims = WithClaims(
        learnt, chances, strengths, votes, coarseness.astype(np.float32), accuracies, free
    )
    agreed = claims.agreed(codes)
    cells = agreed[agreed >= 0].astype(int) * classes + labels[agreed >= 0]
    shown = np.bincount(cells, weights[agreed >= 0], classes**2).reshape(classes, classes) + 0.5
    allowed = np.clip(shown / _WORTH, np.eye(classes), 1)
    return replace(claims, allowed=allowed.astype(np.float32))


def _tested(meaning: Meaning, counts: Array) -> tuple[Array, Array, Array, float]:
    """Give each code's chances, the weight of its claim and its vote; and the map's accuracy."""
    classes, totals = counts.shape[1], counts.sum(axis=1, keepdims=True)
    said = meaning.stated[:, None] == np.arange(classes)
    is_stated = said.any(axis=1, keepdims=True)
    # Without a legend, a code is right in its commonest class, less the sample that chose it.
    right = np.where(is_stated[:, 0], (counts * said).sum(axis=1), (counts.max(axis=1) - 1).clip(0))
    accuracy = (right.sum() + _TRUST * _USUAL_ACCURACY) / (totals.sum() + _TRUST)
    usual = (counts.sum(axis=0) + 1) / (totals.sum() + classes)
    prior = np.where(is_stated, accuracy * said + (1 - accuracy) * usual, usual)
    trust = np.where(is_stated, _TRUST, 1)
    kin = (meaning.kinds[:, None] == meaning.kinds) @ counts - counts
    prior = (kin + trust * prior) / (kin.sum(axis=1, keepdims=True) + trust)
    trust = np.where(kin.any(axis=1, keepdims=True), _TRUST, trust)
    chances = (counts + trust * prior) / (totals + trust)

    is_known = is_stated[:, 0] | (totals[:, 0] + kin.sum(axis=1) >= 2)
    top = np.where(is_known, chances.max(axis=1), 0)
    weights = _WORTH / (_WORTH + totals[:, 0])
    weights[(weights < _LEAST_WEIGHT) | (top <= 0.5)] = 0
    odds = np.clip(top, 0.5, 0.99)
    return chances, weights, np.log(odds / (1 - odds)), accuracy


@kernel
def _agreed(codes: Bytes, classes: Array, order: Array) -> Array:
    out = np.full(codes.shape[1], -1, np.int16)
    labels, counts = np.empty(_CHUNK, np.int16), np.empty((2, _CHUNK), np.int16)
    for start in range(0, len(out), _CHUNK):
        firsts, counts[:] = out[start : start + _CHUNK], 0
        for own in order:
            table, row = classes[own], codes[own, start:]
            for i in range(len(firsts)):
                labels[i] = table[row[i]]
            for i in range(len(firsts)):
                label, first = labels[i], firsts[i]
                firsts[i] = first = label if first < 0 else first
                counts[0, i] += np.int16((label >= 0) & (label == first))
                counts[1, i] += np.int16(label >= 0)
        for i in range(len(firsts)):
            same, speaking, first = counts[0, i], counts[1, i], firsts[i]
            firsts[i] = first if (same > 1) & (same > np.int16(speaking - same)) else -1
    return out


@kernel
def _restrain(shares: Floats, agreed: Array, allowed: Floats) -> None:
    """Multiply the chances by what is allowed, and bring their sum back to 1."""
    classes, one = len(allowed), np.float32(1)
    table = np.ones((classes, classes + 1), np.float32)
    for label in range(classes):
        for other in range(classes):
            table[label, other + 1] = allowed[other, label]
    factors, scales = np.empty((classes, _CHUNK), np.float32), np.empty(_CHUNK, np.float32)
    for start in range(0, len(agreed), _CHUNK):
        own, scales[:] = agreed[start : start + _CHUNK], 1e-30
        for label in range(classes):
            row = shares[label, start:]
            for i in range(len(own)):
                factors[label, i] = table[label, np.uint16(own[i] + 1)]
            for i in range(len(own)):
                scales[i] += row[i] * factors[label, i]
        for i in range(len(own)):
            scales[i] = one / scales[i] if own[i] >= 0 else one
        for label in range(classes):
            row = shares[label, start:]
            for i in range(len(own)):
                row[i] *= factors[label, i] * scales[i]


@dataclass(frozen=True)
class ClaimsTable(FeatureTable):
    """A table that ends with a feature of codes for each meaning. Every fit tests their claims."""

    meanings: tuple[Meaning, ...] = ()

    def only(self, features: Indices) -> FeatureTable:
        first = len(self.training.bins) - len(self.meanings)
        kept = tuple(self.meanings[at - first] for at in features if at >= first)
        table = super().only(features)
        return replace(table, meanings=kept) if isinstance(table, ClaimsTable) else table

    def fit(self, learner: Learner, samples: Indices, **options: Any) -> Predictor:
        plain = FeatureTable(**{f.name: getattr(self, f.name) for f in fields(FeatureTable)})
        first = len(self.training.bins) - len(self.meanings)
        learnt = plain.only(np.arange(first)).fit(learner, samples, **options)
        if not self.meanings:
            return learnt
        own = self.training_set(samples, 0, learner.seed)
        codes = own.bins[first:]
        return fit_claims(learnt, self.meanings, codes, own.labels, own.groups, own.classes)
