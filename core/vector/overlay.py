"""Polygons laid over each other, in a time that grows only with their vertices.

An overlay walks all the vertices of both its polygons. So large ones are first cut into pieces.
"""

import math
from collections.abc import Iterator

import numpy as np
import shapely

from ..arrays import Array, members
from .layer import single_parts

_MOST_VERTICES = 200  # of a piece
_MOST_CUTS = 40  # cutting does not part vertices that nearly coincide
_BATCH = 20_000  # pairs at once


def subdivided(polygons: Array) -> tuple[Array, Array]:
    """Cut valid polygons into pieces of few vertices. Gives their owners' positions too."""
    pieces, owners = _polygon_parts(polygons)
    done = []
    for _ in range(_MOST_CUTS):
        large = shapely.get_num_coordinates(pieces) > _MOST_VERTICES
        if not large.any():
            break
        done.append((pieces[~large], owners[~large]))
        counts = 2 * shapely.get_num_coordinates(pieces[large]) / _MOST_VERTICES
        cuts = np.array([_cut(*each) for each in zip(pieces[large], counts, strict=True)])
        pieces, cut = _polygon_parts(cuts.ravel())
        owners = owners[large][cut // 2]
    shapes, positions = zip(*done, (pieces, owners), strict=True)
    return np.concatenate(shapes), np.concatenate(positions)


def uncovered(polygons: Array, groups: Array | None = None) -> tuple[Array, Array]:
    """Cut out the pieces of each polygon that no later one covers, with their owners' positions.

    With `groups`, a polygon covers only those of its own group.
    """
    pieces, owners = subdivided(polygons)
    lower, upper = shapely.STRtree(pieces).query(pieces)
    below, above = shapely.bounds(pieces)[[lower, upper], :]
    shared = np.minimum(below[:, 2:], above[:, 2:]) > np.maximum(below[:, :2], above[:, :2])
    suspect = (owners[lower] < owners[upper]) & shared.all(axis=1)
    if groups is not None:
        suspect &= groups[owners[lower]] == groups[owners[upper]]
    lower, upper = lower[suspect], upper[suspect]
    covered = shapely.relate_pattern(pieces[lower], pieces[upper], "2********")
    lower, upper = lower[covered], upper[covered]
    left = [_without(pieces[lower[group[0]]], pieces[upper[group]]) for group in members(lower)]
    cut = np.unique(lower)
    return (
        np.concatenate([np.delete(pieces, cut), *left]),
        np.r_[np.delete(owners, cut), owners[cut].repeat([len(parts) for parts in left])],
    )


def intersections(zones: Array, pieces: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Intersect zones and small pieces, in batches of both positions and the shared ground."""
    parts, owners = subdivided(zones)
    part, piece = shapely.STRtree(pieces).query(parts)
    shapely.prepare(parts)
    for start in range(0, len(part), _BATCH):
        first, second = part[start : start + _BATCH], piece[start : start + _BATCH]
        meeting = shapely.intersects(parts[first], pieces[second])
        first, second = first[meeting], second[meeting]
        shared = pieces[second]
        crossing = ~shapely.contains_properly(parts[first], shared)
        shared[crossing] = shapely.intersection(parts[first[crossing]], shared[crossing])
        yield owners[first], second, shared


def common_ground(zones: Array, polygons: Array) -> tuple[Array, Array, Array]:
    """Intersect zones and polygons, giving both positions and the shared ground of each pair."""
    nothing = np.empty(0, int), np.empty(0, int), np.empty(0, object)
    zone, polygon, shared = map(
        np.concatenate, zip(nothing, *intersections(zones, polygons), strict=True)
    )
    real = shapely.area(shared) > 0
    zone, polygon, shared = zone[real], polygon[real], shared[real]
    pairs = members(zone * len(polygons) + polygon)
    first = np.array([pair[0] for pair in pairs], int)
    ground = [
        shapely.union_all(shared[pair]) if len(pair) > 1 else shared[pair[0]] for pair in pairs
    ]
    return zone[first], polygon[first], np.array(ground, object)


def _without(piece: shapely.Polygon, covers: Array, cuts: int = 0) -> Array:
    """Subtract other pieces from a piece. Under many, it is halved first."""
    if len(covers) <= 16 or cuts >= _MOST_CUTS:
        remainder = piece.difference(shapely.union_all(covers))
        return _polygon_parts(np.array([remainder]))[0]
    if shapely.covers(covers, piece).any():
        return np.empty(0, object)
    halves = _polygon_parts(_cut(piece, 2))[0]
    left = [np.empty(0, object)]
    for half in halves:
        near = covers[shapely.intersects(half, covers)]
        # Halving does not part polygons that are stacked on each other, so it soon gives up.
        left.append(_without(half, near, cuts + (1 if len(near) < 0.8 * len(covers) else 8)))
    return np.concatenate(left)


def _cut(polygon: shapely.Polygon, count: float) -> Array:
    """Cut a polygon into strips across its longer side, on the way to so many square pieces.

    Gives the even strips, and the odd ones: two overlays, however many strips there are.
    """
    west, south, east, north = polygon.bounds
    short, long = sorted((east - west, north - south))
    strips = math.ceil(min(max(math.sqrt(count * long / short), 2), count))
    if east - west > north - south:
        x = np.linspace(west, east, strips + 1)
        boxes = shapely.box(x[:-1], south - short, x[1:], north + short)
    else:
        y = np.linspace(south, north, strips + 1)
        boxes = shapely.box(west - short, y[:-1], east + short, y[1:])
    return shapely.intersection(polygon, [shapely.multipolygons(boxes[at::2]) for at in (0, 1)])


def _polygon_parts(shapes: Array) -> tuple[Array, Array]:
    parts, owners = single_parts(shapes)
    polygons = shapely.get_dimensions(parts) == 2
    return parts[polygons], owners[polygons]
