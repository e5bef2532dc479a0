"""Learn from the ground within a cluster of points, as from a polygon.

A few points in one field show too little of how its pixels vary, and they say nothing of its size.
"""

import numpy as np
import shapely

from ..arrays import Indices, members, rank_within
from ..features.pixels import features_at
from ..features.recipe import Features
from ..features.stack import Stack
from ..feedback import Feedback
from ..vector.samples import Samples, pixels_in, usual_cap

_FEWEST = 3  # points in a cluster
_UNLIKE = 2  # times as far from the cluster's usual look as its most unusual point
_MOST_PIXELS = 50_000


def pixels_between(
    samples: Samples, stack: Stack, seed: int, threads: int, feedback: Feedback
) -> tuple[Indices, Indices, Indices]:
    """Find pixels in each cluster's outline that look like its points.

    Gives their rows and columns, and for each a sample of its cluster. They only train a model,
    and never test one.
    """
    from scipy.spatial import KDTree

    points, places = np.flatnonzero(~samples.in_polygon), np.c_[samples.cols, samples.rows] + 0.5
    clusters = [points[own] for own in members(samples.groups[points]) if len(own) >= _FEWEST]
    if not clusters:
        return points[:0], points[:0], points[:0]
    gaps = [np.median(KDTree(places[own]).query(places[own], [2])[0]) for own in clusters]
    hulls = [shapely.convex_hull(shapely.multipoints(places[own])) for own in clusters]
    outlines = shapely.buffer(hulls, np.divide(gaps, 2))
    cap = min(usual_cap(shapely.area(outlines)), _MOST_PIXELS // len(clusters))
    random = np.random.default_rng(seed)
    found = [random.permutation(pixels_in(outline, cap, random)) for outline in outlines]
    cluster = np.repeat(np.arange(len(found)), [len(pixels) for pixels in found])
    rows, cols = np.concatenate(found).T

    bands = Features(tuple(band.label for band in stack.bands), ())
    both = np.r_[samples.rows, rows], np.r_[samples.cols, cols]
    values = np.ma.masked_invalid(features_at(stack, bands, *both, threads, feedback).T)
    values /= values[: len(samples)].std(axis=0)
    given, between = values[: len(samples)], values[len(samples) :]
    usual = np.ma.stack([np.ma.median(given[own], axis=0) for own in clusters])
    own_distances = [((given[own] - usual[n]) ** 2).mean(axis=1) for n, own in enumerate(clusters)]
    limits = np.array([own.filled(0).max() for own in own_distances])
    distances = ((between - usual[cluster]) ** 2).mean(axis=1).filled(np.inf)
    kept = distances <= _UNLIKE**2 * limits[cluster]

    owners = np.array([own[0] for own in clusters])[cluster]
    gap, nearest = KDTree(places).query(np.c_[cols, rows] + 0.5)
    kept &= (gap > 0) & (samples.groups[nearest] == samples.groups[owners])
    room = cap - np.array([len(own) for own in clusters])
    kept[kept] = rank_within(cluster[kept]) < room[cluster[kept]]
    return rows[kept], cols[kept], nearest[kept]
