"""The class of each parcel, from samples that need not coincide with parcels."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..arrays import Array
from ..raster.grid import Grid
from ..vector.classes import Classes
from ..vector.layer import Vectors, only, repaired, single_parts
from ..vector.samples import Samples, by_feature
from .points import interior_points

_REACH = 25  # metres
_OF_PARCEL, _OF_SAMPLE = 0.1, 0.25  # an overlap under both of these shares is only a loose edge


@dataclass(frozen=True)
class Labels:
    samples: Samples
    """One for each labelled parcel. Parcels that share a sample are one group."""
    parcels: Array
    known: Array
    """The ground in each that is known to have its class."""


def label_parcels(vectors: Vectors, classes: Classes, parcels: Array, grid: Grid) -> Labels:
    """A parcel takes the class that covers most of it. A point speaks for its whole parcel."""
    shapes = only(vectors.projected(grid.crs), classes.known)
    feature, parcel, ground = _overlaps(shapes, parcels)
    count = len(classes.legend)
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

    nodes = len(used) + len(shapes)
    links = coo_array((np.ones(len(parcel)), (parcel, len(used) + feature)), (nodes, nodes))
    groups = connected_components(links, directed=False)[1][parcel[first]]
    x, y = interior_points(parcels[used[parcel[first]]]).T
    rows, cols = (at.astype(np.int64) for at in grid.rowcol(x, y))
    placed = (
        rows,
        cols,
        x,
        y,
        classes.codes[feature[first]],
        groups.astype(np.int64),
        feature[first],
    )
    samples = Samples(
        *placed, np.zeros(len(first), bool), classes.legend, Counter(reasons.values()), reasons
    )
    return Labels(samples, used[parcel[first]], ground[first])


def parcels_at(tree: shapely.STRtree, points: Array) -> Array:
    """Pairs of a point and its parcel, which for a point in the street is the nearest."""
    return tree.query_nearest(points, _REACH, all_matches=False)


def _overlaps(shapes: Array, parcels: Array) -> tuple[Array, Array, Array]:
    """Pairs of a sample and a parcel, with the ground that they share."""
    tree = shapely.STRtree(parcels)
    dimensions = shapely.get_dimensions(shapes)
    points, owners = single_parts(only(shapes, dimensions == 0))
    point, around = parcels_at(tree, points)
    polygons = repaired(only(shapes, dimensions == 2))
    feature, parcel = tree.query(polygons, "intersects")
    ground = shapely.intersection(polygons[feature], parcels[parcel])
    areas = shapely.area(ground)
    real = (areas > _OF_PARCEL * shapely.area(parcels[parcel])) | (
        areas > _OF_SAMPLE * np.bincount(feature, areas)[feature]
    )
    return (
        np.r_[owners[point], feature[real]],
        np.r_[around, parcel[real]],
        np.r_[parcels[around], ground[real]],
    )
