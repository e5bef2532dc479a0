"""Whether a parcel is built like any labelled parcel of the class that it would get.

The learner's own applicability weighs what the learner relies on. If that is the neighbourhood, a
packed block beside labelled parks passes as one of them.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Floats, Labels
from ...learn.predictor import require, require_floats
from ...learn.stored import stored
from .city import City

# Parcels are unlike if they differ by this share of built ground, or this factor in building size.
_COVER, _SIZE = 0.25, 8
_HOUSE = 100  # square metres
_BUILT_UP = 0.2  # of a parcel: in an emptier one, the buildings' size counts for less


def built_form(city: City, parcels: Array) -> Floats:
    """Give each parcel's building cover and building size, in steps of what is unlike."""
    cover, mean = city.built(parcels)
    size = np.log(np.maximum(mean / _HOUSE, 1)) * np.minimum(cover / _BUILT_UP, 1)
    return np.c_[cover / _COVER, size / np.log(_SIZE)].astype(np.float32)


@stored("labelled forms")
@dataclass(frozen=True)
class LabelledForms:
    forms: Floats
    """The built form of each labelled parcel."""
    labels: Labels

    def check(self, classes: int) -> None:
        require_floats(self.forms, len(self.labels), 2)
        require(np.array_equal(np.unique(self.labels), np.arange(classes)))

    def dissimilarity(self, forms: Floats, labels: Labels) -> Floats:
        """Measure the distance to the nearest labelled parcel of each one's class."""
        from scipy.spatial import KDTree  # slow to import, and every model opens this module

        found = np.zeros(len(labels), np.float32)
        for label in np.unique(labels):
            tree = KDTree(self.forms[self.labels == label])
            found[labels == label] = tree.query(forms[labels == label])[0]
        return found
