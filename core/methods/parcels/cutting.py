"""Cut land into the blocks between its streets, railways and water."""

from collections import Counter

import numpy as np
import shapely

from ...arrays import Array, Mask
from ...feedback import Feedback
from ...parallel import thread_map
from ...vector.layer import repaired, single_parts
from .city import City

_TILE = 2000
_OVERLAP = 0.01  # metres, so that the pieces of a block surely join across a tile's edge
_NARROWEST, _SPECK, _MERGE_REACH = 4, 10, 30  # m, m² and m


def cut(
    city: City,
    land: Array,
    derived: Array | None,
    smallest: float,
    threads: int,
    feedback: Feedback,
) -> tuple[Array, Counter[str]]:
    """The blocks from north to south, and what became of the other pieces.

    `land` is valid polygons. If it is part of a `derived` area, that one's empty rim is no block.
    """
    pieces = _pieces(city, land, threads, feedback)
    fate = Counter[str]()
    pieces = pieces[shapely.area(pieces) > _SPECK]
    tree = shapely.STRtree(pieces)
    unwanted = _at_sea(city, tree)
    fate["at sea"] = int(unwanted.sum())
    if derived is not None:
        empty = _on_the_edge(derived, tree) & ~unwanted
        empty[empty] = _counts(pieces[empty], city.anchors) == 0
        fate["empty, on the edge of the built-up area"] = int(empty.sum())
        unwanted = unwanted | empty
    blocks = _without_slivers(pieces[~unwanted], smallest, fate)
    west, _, _, north = shapely.bounds(blocks).T
    return blocks[np.lexsort((west, -north))], +fate


def _pieces(city: City, land: Array, threads: int, feedback: Feedback) -> Array:
    cutting = city.widths > 0
    lines = shapely.simplify(city.lines[cutting], 0.2, preserve_topology=False)
    halves = city.widths[cutting] / 2
    by_line, by_land, by_water = map(shapely.STRtree, (lines, land, city.water))

    def in_tile(corner: tuple[int, int]) -> Array:
        frame = shapely.box(
            *(np.array(corner) * _TILE - _OVERLAP), *(np.add(corner, 1) * _TILE + _OVERLAP)
        )
        ground = _within(land[by_land.query(frame)], frame)
        near = by_line.query(shapely.buffer(frame, halves.max(), join_style="mitre"))
        cuts = np.r_[
            shapely.buffer(lines[near], halves[near], quad_segs=2),
            _within(city.water[by_water.query(frame)], frame),
        ]
        # A buffer of nothing merges overlapping polygons in one pass, faster than a union.
        merged = shapely.buffer(shapely.geometrycollections(cuts), 0)
        return _polygons(np.array([shapely.difference(shapely.union_all(ground), merged)]))

    spans = (shapely.bounds(land) // _TILE).astype(int)
    corners = sorted(
        {(x, y) for w, s, e, n in spans.tolist() for x in range(w, e + 1) for y in range(s, n + 1)}
    )
    pieces = np.concatenate([np.empty(0, object), *thread_map(in_tile, corners, threads, feedback)])
    bounds = shapely.bounds(pieces) + np.array([-2, -2, 2, 2]) * _OVERLAP
    whole = (bounds[:, :2] // _TILE == bounds[:, 2:] // _TILE).all(axis=1)
    return np.r_[
        pieces[whole], _polygons(np.array([shapely.disjoint_subset_union_all(pieces[~whole])]))
    ]


def _within(polygons: Array, frame: shapely.Polygon) -> Array:
    return _polygons(repaired(shapely.clip_by_rect(polygons, *frame.bounds)))


def _polygons(shapes: Array) -> Array:
    parts = single_parts(shapes)[0]
    return parts[shapely.get_dimensions(parts) == 2]


def _counts(polygons: Array, xy: Array) -> Array:
    owners = shapely.STRtree(shapely.points(xy)).query(polygons, "contains")[0]
    return np.bincount(owners, minlength=len(polygons))


def _at_sea(city: City, tree: shapely.STRtree) -> Mask:
    """OpenStreetMap draws the coast with the sea on its right."""
    coast = city.classes == "coastline"
    xy, owners = shapely.get_coordinates(
        shapely.segmentize(city.lines[coast], 20), return_index=True
    )
    along = np.diff(xy, axis=0)
    joined = (np.diff(owners) == 0) & np.diff(xy, axis=0).any(axis=1)
    middles, along = (xy[:-1] + along / 2)[joined], along[joined]
    right = (
        along[:, ::-1]
        * (1, -1)
        / np.hypot(*along.T)[:, None]
        * (city.widths[coast].max(initial=0) / 2 + 1)
    )
    return _counts(tree.geometries, middles + right) > _counts(tree.geometries, middles - right)


def _on_the_edge(land: Array, tree: shapely.STRtree) -> Mask:
    """A piece on the edge has a corner there, or a point of the edge on its side."""
    edge = shapely.points(shapely.get_coordinates(shapely.segmentize(shapely.boundary(land), 20)))
    touching = shapely.STRtree(edge).query(tree.geometries, "dwithin", 0.1)[0]
    return np.isin(np.arange(len(tree)), touching)


def _without_slivers(pieces: Array, smallest: float, fate: Counter[str]) -> Array:
    """A sliver becomes a part of the nearest block, or if there is none, of the street."""
    areas = shapely.area(pieces)
    thin = (areas < smallest) | (2 * areas / shapely.length(pieces) < _NARROWEST)
    blocks, slivers = pieces[~thin], pieces[thin]
    if not len(blocks):
        return blocks
    tree = shapely.STRtree(blocks)
    sliver, block = tree.query_nearest(
        shapely.point_on_surface(slivers), _MERGE_REACH, all_matches=False
    )
    fate["slivers merged with a block"] = len(sliver)
    fate["slivers left to the street"] = len(slivers) - len(sliver)
    parts, owners = np.r_[blocks, slivers[sliver]], np.r_[np.arange(len(blocks)), block]
    order = np.argsort(owners, kind="stable")
    return shapely.multipolygons(parts[order], indices=owners[order])
