"""Random points in polygons."""

import numpy as np
import shapely

from ...arrays import Array, rank_within

_ROUNDS = 6
_MOST_TRIES = 50


def scatter(polygons: Array, counts: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Coordinates and their owners, by rising owner. Too thin a polygon repeats one point."""
    bounds = shapely.bounds(polygons)
    missing = counts.copy()
    found = []
    corners, sizes = bounds[:, :2], bounds[:, 2:] - bounds[:, :2]
    tries = np.minimum(
        1.2 * sizes.prod(axis=1) / np.maximum(shapely.area(polygons), 1e-9), _MOST_TRIES
    )
    shapely.prepare(polygons)
    for _ in range(_ROUNDS):
        owners = np.repeat(np.arange(len(polygons)), np.ceil(missing * tries).astype(int))
        xy = corners[owners] + rng.random((len(owners), 2)) * sizes[owners]
        inside = shapely.contains_xy(polygons[owners], xy)
        xy, owners = xy[inside], owners[inside]
        wanted = rank_within(owners) < missing[owners]
        found.append((xy[wanted], owners[wanted]))
        missing -= np.bincount(owners[wanted], minlength=len(polygons))
    shapely.destroy_prepared(polygons)
    owners = np.repeat(np.arange(len(polygons)), missing)
    found.append((interior_points(polygons[owners]), owners))
    xy, owners = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.argsort(owners, kind="stable")
    return xy[order], owners[order]


def interior_points(shapes: Array) -> Array:
    return shapely.get_coordinates(shapely.point_on_surface(shapes))
