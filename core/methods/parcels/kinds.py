"""What the kinds of a parcel's own buildings say of its use.

A learner with few labels learns the neighbourhoods that they lie in, and calls a block of houses
a park because parks were labelled around it. So the buildings have a say of their own.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ...arrays import Array, Floats
from ...learn.predictor import require, require_floats
from ...learn.stored import stored
from ...vector.samples import Samples
from .city import City

_BUILT_UP = 0.1  # of a parcel: buildings that cover less have less say
_MOST_SAY = 0.8
_TRUST = 3  # labelled places: what it is worth that a kind and a class have one name
_STEM = 6  # letters


def kind_shares(city: City, kinds: Sequence[str], parcels: Array) -> Floats:
    """Give each kind's share of what is built in each parcel, of shape (kinds, parcels)."""
    parcel, building = city.buildings_in(parcels)
    sizes, own = shapely.area(city.buildings[building]), city.building_kinds[building]
    built = np.maximum(np.bincount(parcel, sizes, len(parcels)), _BUILT_UP * shapely.area(parcels))
    of_kinds = [np.bincount(parcel, sizes * (own == kind), len(parcels)) for kind in kinds]
    return np.reshape(of_kinds, (len(kinds), len(parcels))) / built


@stored("building kinds")
@dataclass(frozen=True)
class KindVote:
    kinds: Sequence[str]
    chances: Floats
    """Of each class, of shape (classes, kinds). All are 0 for a kind that points to none."""

    @classmethod
    def fit(cls, kinds: Sequence[str], shares: Floats, samples: Samples) -> KindVote:
        """Learn from the kinds' shares of each sample's ground, and from the classes' names.

        However many parcels a labelled place spans, it counts once for a kind.
        """
        classes, group = len(samples.legend), np.unique(samples.groups, return_inverse=True)[1]
        chances = np.zeros((classes, len(kinds)), np.float32)
        for at, (kind, own) in enumerate(zip(kinds, shares, strict=True)):
            weights = own / np.maximum(np.bincount(group, own), 1)[group]
            counts = np.bincount(samples.labels, weights, classes) + 1 / classes
            named = [_stem(kind) in map(_stem, name.split()) for name in samples.legend.names]
            if sum(named) == 1:
                counts[named] += _TRUST
            if counts.max() > 2 / 3 * counts.sum():
                chances[:, at] = counts / counts.sum()
        return cls(tuple(kinds), chances)

    def check(self, classes: int) -> None:
        require(all(isinstance(kind, str) for kind in self.kinds))
        require_floats(self.chances, classes, len(self.kinds))

    def mixed(self, votes: Floats, shares: Floats) -> tuple[Floats, Floats]:
        """Give the parcels' votes with the buildings' say, and how much of them that is."""
        theirs = _MOST_SAY * (self.chances[:, :, None] * shares).sum(axis=1)
        say = theirs.sum(axis=0)
        return ((1 - say) * votes + theirs).astype(np.float32), say


def _stem(name: str) -> str:
    return re.sub(r"^\W+", "", name.casefold()).partition(" ")[0][:_STEM]
