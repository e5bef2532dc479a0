"""The class of each parcel, from samples that need not coincide with parcels."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from ...arrays import Array, Mask
from ...raster.grid import Grid
from ...vector.classes import Classes
from ...vector.layer import Vectors, only, repaired, single_parts
from ...vector.overlay import common_ground
from ...vector.placing import shapes_on
from ...vector.samples import Samples, by_feature
from ...vector.structure import linked, with_clusters
from .city import City
from .points import interior_points

_REACH = 25  # metres
# Samples label a parcel if they cover half of it, or a quarter that is not much less built on.
_HALF, _QUARTER, _LESS_BUILT = 0.5, 0.25, 0.15
_OF_PARCEL, _OF_SAMPLE = 0.1, 0.25  # an overlap under both of these shares is only a loose edge


class Patches(NamedTuple):
    """Labelled ground that is described as if it were a parcel, and the parcel that holds each."""

    shapes: Array
    parcels: Array


NO_PATCHES = Patches(np.empty(0, object), np.empty(0, int))


@dataclass(frozen=True)
class ParcelLabels:
    samples: Samples
    """One for each labelled parcel. Parcels that share a sample are one group."""
    parcels: Array
    known: Array
    """The ground in each that is known to have its class."""
    whole: Mask
    """Where that is enough to label the parcel. The others are only patches in it."""

    def drop(self, unwanted: Mask, reason: str) -> ParcelLabels:
        kept = (own[~unwanted] for own in (self.parcels, self.known, self.whole))
        return ParcelLabels(self.samples.drop(unwanted, reason), *kept)

    @property
    def testable(self) -> Mask:
        """The parcels that can test a map: the labelled ones, and for a class with none, all."""
        codes = self.samples.codes
        return self.whole | ~np.isin(codes, codes[self.whole])

    def described_as(self, parcels: int) -> Array:
        """Give the parcel that describes each sample. The patches are counted after all parcels."""
        return np.where(self.whole, self.parcels, parcels + np.cumsum(~self.whole) - 1)

    @property
    def patches(self) -> Patches:
        return Patches(self.known[~self.whole], self.parcels[~self.whole])


def label_parcels(
    vectors: Vectors, classes: Classes, parcels: Array, grid: Grid, city: City
) -> ParcelLabels:
    """Give each parcel the class that covers most of it. A point speaks for its whole parcel."""
    shapes = only(shapes_on(vectors, grid), classes.known)
    parts, owners = single_parts(shapes)
    part, parcel, ground = _overlaps(parts, parcels)
    feature, count = owners[part], len(classes.legend)
    labels = classes.legend.positions(classes.codes[feature])
    used, parcel = np.unique(parcel, return_inverse=True)
    areas = shapely.area(ground)
    support = np.bincount(parcel * count + labels, areas, len(used) * count).reshape(-1, count)
    clear = np.isclose(support, support.max(axis=1, keepdims=True)).sum(axis=1) == 1
    wins = clear[parcel] & (labels == support.argmax(axis=1)[parcel])
    every = np.arange(len(shapes))
    reasons = by_feature(
        {
            "tied with or outweighed by another class in their parcel": ~np.isin(
                every, feature[wins]
            ),
            "outside the parcels": ~np.isin(every, feature),
            "without a point or an area": ~np.isin(shapely.get_dimensions(shapes), (0, 2)),
            "without a class": ~classes.known,
        }
    )
    order = np.flatnonzero(wins)[np.lexsort((-areas[wins], parcel[wins]))]
    first = order[np.diff(parcel[order], prepend=-1) > 0]  # each parcel's largest sample

    groups = linked(len(used) + len(parts), parcel, len(used) + part)[parcel[first]]
    x, y = interior_points(parcels[used[parcel[first]]]).T
    rows, cols = (at.astype(np.int64) for at in grid.rowcol(x, y))
    placed = (
        rows,
        cols,
        x,
        y,
        classes.codes[feature[first]],
        groups,
        feature[first],
    )
    samples = Samples(
        *placed, np.zeros(len(first), bool), classes.legend, Counter(reasons.values()), reasons
    )
    labelled = used[parcel[first]]
    share = support.max(axis=1, initial=0)[parcel[first]] / shapely.area(parcels[labelled])
    less_built = city.built(parcels[labelled])[0] - city.built(ground[first])[0] > _LESS_BUILT
    whole = share >= np.where(less_built, _HALF, _QUARTER)
    return ParcelLabels(with_clusters(samples), labelled, ground[first], whole)


def parcels_at(tree: shapely.STRtree, points: Array) -> Array:
    """Pairs of a point and its parcel, which for a point in the street is the nearest."""
    return tree.query_nearest(points, _REACH, all_matches=False)


def _overlaps(shapes: Array, parcels: Array) -> tuple[Array, Array, Array]:
    """Pairs of a sample and a parcel, with the ground that they share."""
    tree = shapely.STRtree(parcels)
    dimensions = shapely.get_dimensions(shapes)
    point, around = parcels_at(tree, only(shapes, dimensions == 0))
    polygons = repaired(only(shapes, dimensions == 2))
    feature, parcel, ground = common_ground(polygons, parcels)
    areas = shapely.area(ground)
    real = (areas > _OF_PARCEL * shapely.area(parcels[parcel])) | (
        areas > _OF_SAMPLE * np.bincount(feature, areas)[feature]
    )
    return (
        np.r_[point, feature[real]],
        np.r_[around, parcel[real]],
        np.r_[parcels[around], ground[real]],
    )
