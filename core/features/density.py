"""Kernel density, summed exactly from the points themselves."""

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Array, Floats, members
from ..jit import kernel

_LEAST_CELL = 150  # metres


class Density:
    """The quartic kernel, per km². Coordinates are in metres, in a plane or in space."""

    def __init__(self, points: Array, weights: Array, radius: float) -> None:
        """`weights` has a row for each point, and a column for each density."""
        self._points, self._radius = _in_space(points), radius
        self._weights = np.ascontiguousarray(weights * (3e6 / (np.pi * radius**2)), np.float32)
        self._tree = KDTree(self._points, balanced_tree=False)

    def near(self, places: Array) -> Floats:
        """Of shape (densities, places), for places that lie close together."""
        places = _in_space(places)
        middle = (places.min(axis=0) + places.max(axis=0)) / 2
        offsets = np.ascontiguousarray((places - middle).T / self._radius, np.float32)
        reach = self._radius * (1.001 + np.linalg.norm(abs(offsets).max(axis=1)))
        near = (
            self._tree.query_ball_point(middle, reach, return_sorted=True)
            if np.isfinite(reach)
            else []
        )
        points = ((self._points[near] - middle) / self._radius).astype(np.float32)
        return _sum(points, self._weights[near], offsets)

    def at(self, xy: Array) -> Floats:
        """The same, for places anywhere."""
        out = np.empty((self._weights.shape[1], len(xy)), np.float32)
        cells = ((xy - xy.min(axis=0)) // max(self._radius, _LEAST_CELL)).astype(np.int64)
        for chosen in members(np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1)):
            out[:, chosen] = self.near(xy[chosen])
        return out


def _in_space(points: Array) -> Array:
    return points if points.shape[1] == 3 else np.c_[points, np.zeros(len(points))]


@kernel
def _sum(points: Floats, weights: Floats, places: Floats) -> Floats:
    xs, ys, zs = places[0], places[1], places[2]
    out = np.zeros((weights.shape[1], len(xs)), np.float32)
    bump = np.empty(len(xs), np.float32)
    for point in range(len(points)):
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        for i in range(len(xs)):
            dx, dy, dz = xs[i] - x, ys[i] - y, zs[i] - z
            rest = np.float32(1) - dx * dx - dy * dy - dz * dz
            bump[i] = rest * rest if rest > 0 else np.float32(0)
        for density in range(len(out)):
            weight, target = weights[point, density], out[density]
            if weight:
                for i in range(len(xs)):
                    target[i] += weight * bump[i]
    return out
