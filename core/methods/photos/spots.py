"""Places on the ellipsoid: photos of one spot, and the ground around each."""

import numpy as np
from pyproj import Geod, Transformer
from scipy.spatial import KDTree

from ...arrays import Array

_EARTH = Geod(ellps="WGS84")


def spots(places: Array, radius: float) -> Array:
    """Find for each longitude and latitude the first of the places that share its spot.

    A spot is a place and all others within the radius, so photos along a road do not chain up.
    """
    first_of = np.full(len(places), -1)
    if not len(places):
        return first_of
    to_space = Transformer.from_crs("EPSG:4979", "EPSG:4978", always_xy=True)
    points = np.column_stack(to_space.transform(places[:, 0], places[:, 1], np.zeros(len(places))))
    tree = KDTree(points)
    for first, point in enumerate(points):
        if first_of[first] < 0:
            near = np.array(tree.query_ball_point(point, radius + 1e-3))
            first_of[near[first_of[near] < 0]] = first
    return first_of


def moved(places: Array, headings: Array, metres: Array) -> Array:
    return np.column_stack(_EARTH.fwd(places[:, 0], places[:, 1], headings, metres)[:2])


def disc(radius: float, pixel: float) -> tuple[Array, Array]:
    """Fill a circle with headings and distances, half a pixel apart unless they would be many."""
    rings = np.arange(1, int(np.clip(np.ceil(2 * radius / pixel), 2, 12)) + 1)
    headings = np.concatenate([np.arange(8 * ring) * 45 / ring for ring in rings])
    return headings, np.repeat(rings, 8 * rings) * radius / rings[-1]
