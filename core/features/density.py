"""Kernel density, summed exactly from the points themselves."""

import numpy as np

from ..arrays import Array, Floats, Indices, members
from ..jit import kernel

_LEAST_CELL = 150  # metres
_PATCH = 32


class Density:
    """The quartic kernel, per km². Coordinates are in metres, in a plane or in space."""

    def __init__(self, points: Array, weights: Array, radius: float) -> None:
        """`weights` has a row for each point, and a column for each density."""
        self._points, self._radius = _in_space(points), radius
        self._weights = np.ascontiguousarray(weights * (3e6 / (np.pi * radius**2)), np.float32)
        self._axis = int(np.ptp(self._points, axis=0).argmax()) if len(points) else 0
        self._order = np.argsort(self._points[:, self._axis])
        self._sorted = np.ascontiguousarray(self._points[self._order].T)

    def near(self, places: Array) -> Floats:
        """For places of shape (3, rows, columns) that lie close together, as pixels do."""
        flat = places.reshape(3, -1)
        low, high = np.fmin.reduce(flat, axis=1), np.fmax.reduce(flat, axis=1)
        near = self._between(low - 1.001 * self._radius, high + 1.001 * self._radius)
        return _sum(self._points[near], self._weights[near], places, float(self._radius))

    def at(self, xy: Array) -> Floats:
        """Of shape (densities, places), for places anywhere."""
        out = np.empty((self._weights.shape[1], len(xy)), np.float32)
        cells = ((xy - xy.min(axis=0)) // max(self._radius, _LEAST_CELL)).astype(np.int64)
        for chosen in members(np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1)):
            out[:, chosen] = self.near(np.ascontiguousarray(_in_space(xy[chosen]).T[:, None]))[:, 0]
        return out

    def _between(self, low: Array, high: Array) -> Indices:
        """Find the points in a box. They keep their order, which decides the sums' rounding."""
        first, last = np.searchsorted(self._sorted[self._axis], (low[self._axis], high[self._axis]))
        slab = self._sorted[:, first:last]
        inside = ((slab >= low[:, None]) & (slab <= high[:, None])).all(axis=0)
        return np.sort(self._order[first:last][inside])


def _in_space(points: Array) -> Array:
    return points if points.shape[1] == 3 else np.c_[points, np.zeros(len(points))]


@kernel
def _sum(points: Array, weights: Floats, places: Array, radius: float) -> Floats:
    """Patch by patch, each with only the points that reach it."""
    _, height, width = places.shape
    out = np.zeros((weights.shape[1], height, width), np.float32)
    rows = min(height, _PATCH)
    cols = _PATCH**2 // rows
    offsets, bump = np.empty((3, _PATCH**2), np.float32), np.empty(_PATCH**2, np.float32)
    xs, ys, zs = offsets[0], offsets[1], offsets[2]
    sums = np.empty((len(out), _PATCH**2), np.float32)
    for top in range(0, height, rows):
        for left in range(0, width, cols):
            down, across = min(rows, height - top), min(cols, width - left)
            size = down * across
            origin = places[:, top + down // 2, left + across // 2]
            for axis in range(3):
                for row in range(down):
                    source, target = places[axis, top + row, left:], offsets[axis, row * across :]
                    for col in range(across):
                        target[col] = (source[col] - origin[axis]) * (1 / radius)
            for i in range(size):
                bump[i] = xs[i] * xs[i] + ys[i] * ys[i] + zs[i] * zs[i]
            # Floats of one sign are in the order of their bits, and those compare many at once.
            farthest = np.int32(0)
            for bits in bump[:size].view(np.int32):
                farthest = max(farthest, bits)
            reach = (1.001 + np.sqrt(np.int32(farthest).view(np.float32))) ** 2
            sums[:] = 0
            for point in range(len(points)):
                x = np.float32((points[point, 0] - origin[0]) / radius)
                y = np.float32((points[point, 1] - origin[1]) / radius)
                z = np.float32((points[point, 2] - origin[2]) / radius)
                if x * x + y * y + z * z > reach:
                    continue
                for i in range(size):
                    dx, dy, dz = xs[i] - x, ys[i] - y, zs[i] - z
                    rest = np.float32(1) - dx * dx - dy * dy - dz * dz
                    bump[i] = rest * rest if rest > 0 else np.float32(0)
                for density in range(len(out)):
                    weight, target = weights[point, density], sums[density]
                    if weight:
                        for i in range(size):
                            target[i] += weight * bump[i]
            for density in range(len(out)):
                for row in range(down):
                    target, own = out[density, top + row, left:], sums[density, row * across :]
                    for col in range(across):
                        target[col] = own[col]
    return out
