"""Learn from the ground of a cluster of points, as from a polygon.

A few points in one field show too little of how its pixels vary, and they say nothing of its size.
"""

import numpy as np
import shapely

from ..arrays import Floats, Indices, members, rank_within
from ..features.pixels import features_at
from ..features.recipe import Features
from ..features.spatial import Mean
from ..features.stack import Stack
from ..feedback import Feedback
from ..vector.samples import Samples, pixels_in, usual_cap

_FEWEST = 3  # points in a cluster
_UNLIKE = 2  # times as far from the cluster's usual look as its most unusual point
_REACH, _FURTHEST = 3, 8  # past a cluster's outline: in gaps between its points, and in pixels
_WINDOW = 5
_UNLIKE_AROUND = 0.8  # the same for the mean of a window, where a cluster reaches further
_CLUSTERED = 0.8  # of the samples. With fewer, the classes that have clusters would gain too much
_MOST_PIXELS = 50_000


def pixels_between(
    samples: Samples,
    stack: Stack,
    seed: int,
    threads: int,
    feedback: Feedback,
    *,
    grow: bool = False,
) -> tuple[Indices, Indices, Indices]:
    """Find pixels in each cluster's outline that look like its points, and to `grow`, around it.

    Gives their rows and columns, and for each a sample of its cluster. They only train a model,
    and never test one.
    """
    from scipy.spatial import KDTree

    points, places = np.flatnonzero(~samples.in_polygon), np.c_[samples.cols, samples.rows] + 0.5
    clusters = [points[own] for own in members(samples.groups[points]) if len(own) >= _FEWEST]
    if not clusters:
        return points[:0], points[:0], points[:0]
    gaps = np.array([np.median(KDTree(places[c]).query(places[c], [2])[0]) for c in clusters])
    hulls = [shapely.convex_hull(shapely.multipoints(places[own])) for own in clusters]
    grows = grow and sum(map(len, clusters)) >= _CLUSTERED * len(samples)
    outlines = shapely.buffer(hulls, np.clip(_FURTHEST * grows, gaps / 2, _REACH * gaps))
    cap = min(usual_cap(shapely.area(outlines)), _MOST_PIXELS // len(clusters))
    random = np.random.default_rng(seed)
    found = [random.permutation(pixels_in(outline, cap, random)) for outline in outlines]
    cluster = np.repeat(np.arange(len(found)), [len(pixels) for pixels in found])
    rows, cols = np.concatenate(found).T

    bands = tuple(band.label for band in stack.bands)
    means = tuple(Mean((band,), (f"{band}, around",), _WINDOW) for band in bands)
    features = Features((*bands, *(mean.outputs[0] for mean in means)), means)
    both = np.r_[samples.rows, rows], np.r_[samples.cols, cols]
    own_values, around = np.split(features_at(stack, features, *both, threads, feedback), 2)
    kept = _unlikeness(own_values, clusters, cluster) <= _UNLIKE
    if grows:
        kept &= _unlikeness(around, clusters, cluster) <= _UNLIKE_AROUND

    owners = np.array([own[0] for own in clusters])[cluster]
    gap, nearest = KDTree(places).query(np.c_[cols, rows] + 0.5)
    kept &= (gap > 0) & (samples.groups[nearest] == samples.groups[owners])
    room = cap - np.array([len(own) for own in clusters])
    kept[kept] = rank_within(cluster[kept]) < room[cluster[kept]]
    return rows[kept], cols[kept], nearest[kept]


def _unlikeness(values: Floats, clusters: list[Indices], cluster: Indices) -> Floats:
    """Measure how far pixels are from their `cluster`'s usual look. Its oddest point is at 1.

    `values` has the columns of all samples, and then those of the pixels.
    """
    known, count = np.ma.masked_invalid(values.T), values.shape[1] - len(cluster)
    known /= known[:count].std(axis=0)
    given, between = known[:count], known[count:]
    usual = np.ma.stack([np.ma.median(given[own], axis=0) for own in clusters])
    own_distances = [((given[own] - usual[n]) ** 2).mean(axis=1) for n, own in enumerate(clusters)]
    units = np.array([own.filled(0).max() for own in own_distances])
    distances = ((between - usual[cluster]) ** 2).mean(axis=1).filled(np.inf)
    return np.sqrt(distances / np.maximum(units[cluster], 1e-30))
