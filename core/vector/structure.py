"""Find which samples are not independent, from their places and not from the layer's rows."""

from dataclasses import replace

import numpy as np
import shapely

from ..arrays import Floats, Indices, Labels, members, rank_within
from .samples import Samples, usual_cap

_NEAR = 1 / 3  # of the distance from a typical place among the samples to the nearest of them
_BY_CHANCE = 1 - 0.5 ** (_NEAR**2)  # the share of scattered samples with a neighbour so near
_CLUSTERED = 0.2  # the share from which a layer counts as clustered
_SITE = 0.2  # of the samples: a larger clump of several classes is a study site, not a cluster
_PROBES = 2000


def with_clusters(samples: Samples) -> Samples:
    """Make each cluster of points, or of small polygons, one group, as a polygon's pixels are."""
    if not len(samples):
        return samples
    _, first, group = np.unique(samples.groups, return_index=True, return_inverse=True)
    sizes = np.bincount(group)
    centres = np.c_[np.bincount(group, samples.cols), np.bincount(group, samples.rows)]
    clusters = find_clusters(centres / sizes[:, None], samples.codes[first])
    return replace(samples, groups=clusters[group])


def capped_clusters(samples: Samples, cap: int | None, seed: int) -> Samples:
    """Thin the largest clusters of points, as large polygons are, so that none decides a model."""
    sizes = np.unique(samples.groups, return_counts=True)[1]
    points = np.random.default_rng(seed).permutation(np.flatnonzero(~samples.in_polygon))
    surplus = np.zeros(len(samples), bool)
    surplus[points] = rank_within(samples.groups[points]) >= (cap or usual_cap(sizes))
    return samples.drop(surplus, "beyond the most from one cluster of points, at random")


def find_clusters(places: Floats, labels: Labels) -> Indices:
    """Number the clusters of places of one class. A scattered place is a cluster by itself.

    Places are clustered if many lie far nearer to each other than the ground between them does.
    """
    from scipy.spatial import KDTree

    clusters = np.arange(len(places))
    distance = _NEAR * _typical_gap(places)
    if not distance:
        return clusters
    gaps, neighbours = KDTree(places).query(places, [2])
    close = np.mean((gaps[:, 0] < distance) & (labels[neighbours[:, 0]] == labels))
    if close < max(_CLUSTERED, _BY_CHANCE + 3 * np.sqrt(_BY_CHANCE / len(places))):
        return clusters
    for clump in members(_clumps(places, distance)):
        subclusters = np.unique(labels[clump], return_inverse=True)[1]
        if subclusters.any() and len(clump) > _SITE * len(places):
            if len(clump) == len(places):
                continue
            subclusters = find_clusters(places[clump], labels[clump])
        _, first, subclusters = np.unique(subclusters, return_index=True, return_inverse=True)
        clusters[clump] = clump[first][subclusters]
    return clusters


def linked(count: int, first: Indices, second: Indices) -> Indices:
    """Number the sets of items that these pairs join."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first), bool), (first, second)), (count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)


def _typical_gap(places: Floats) -> float:
    """Measure the median distance from the ground within the places' outline to the nearest."""
    from scipy.spatial import KDTree

    if len(places) < 4:
        return 0.0
    outline = shapely.convex_hull(shapely.linestrings(places))
    random = np.random.default_rng(0)
    corners = shapely.get_coordinates(shapely.oriented_envelope(outline))
    sides = corners[[1, -2]] - corners[0] if len(corners) > 2 else corners[-1:] - corners[0]
    probes = corners[0] + random.random((_PROBES, len(sides))) @ sides
    if outline.area:
        probes = probes[shapely.intersects_xy(outline, probes)]
    if not len(probes):
        return 0.0
    distances, _ = KDTree(places).query(probes)
    return float(np.median(distances))


def _clumps(places: Floats, distance: float) -> Indices:
    """Join places within a distance. One stands for each small cell, which bounds the pairs."""
    from scipy.spatial import KDTree

    cells = np.floor(places / (distance / 4))
    _, first, cell = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    pairs = KDTree(places[first]).query_pairs(distance, output_type="ndarray")
    return linked(len(first), *pairs.T)[cell]
