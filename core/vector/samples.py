"""Labelled pixels, from points and polygons."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from ..arrays import Array, Floats, Indices, Labels, Mask
from ..errors import LandweaveError
from ..legends.legend import Legend
from ..raster.grid import Grid, Window
from .classes import Classes
from .layer import Vectors, repaired, single_parts
from .placing import shapes_on

_ENUMERATED = 40_000  # pixels of a polygon's box; a larger one is probed at random
_BUDGET = 50_000  # pixels from all polygons together, when the cap is left to us


@dataclass(frozen=True)
class Samples:
    """One entry for each labelled pixel. A group is a polygon, a cluster or a single point."""

    rows: Indices
    cols: Indices
    x: Floats
    y: Floats
    """A point's own place, or the centre of a polygon's pixel."""
    codes: Labels
    groups: Indices
    features: Indices
    """The position in the layer of the feature that gave the pixel."""
    in_polygon: Mask
    legend: Legend
    dropped: Counter[str]
    reasons: Mapping[int, str] = field(default_factory=dict)
    """Why a feature, by its position in the layer, last lost a sample."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def labels(self) -> Labels:
        return self.legend.positions(self.codes)

    def take(self, chosen: Array) -> Samples:
        return Samples(
            self.rows[chosen],
            self.cols[chosen],
            self.x[chosen],
            self.y[chosen],
            self.codes[chosen],
            self.groups[chosen],
            self.features[chosen],
            self.in_polygon[chosen],
            self.legend,
            self.dropped,
            self.reasons,
        )

    def drop(self, unwanted: Mask, reason: str) -> Samples:
        """Leave out pixels, and count them under `reason`."""
        dropped = self.dropped + Counter({reason: int(unwanted.sum())})
        reasons = {
            **self.reasons,
            **dict.fromkeys(np.unique(self.features[unwanted]).tolist(), reason),
        }
        return replace(self.take(~unwanted), dropped=dropped, reasons=reasons)

    def pixel_keys(self) -> Array:
        return self.rows * 2**31 + self.cols

    def distinct(self) -> Samples:
        """Keep each pixel once, and none that has two classes."""
        keys = self.pixel_keys()
        pixels, labels = np.unique(
            np.unique(np.c_[keys, self.codes], axis=0)[:, 0], return_counts=True
        )
        kept = self.drop(np.isin(keys, pixels[labels > 1]), "on a pixel with two different classes")
        repeated = np.ones(len(kept), bool)
        repeated[np.unique(kept.pixel_keys(), return_index=True)[1]] = False
        return kept.drop(repeated, "on a pixel that is already sampled")


def sample_pixels(
    vectors: Vectors,
    classes: Classes,
    grid: Grid,
    raster: str,
    cap: int | None = None,
    seed: int = 0,
    total: int | None = None,
) -> Samples:
    """Sample the pixel under each point, and up to `cap` pixels in each polygon.

    Without a cap, one is chosen so that no polygon counts for much more than a typical one.
    With a `total` instead, polygons give all their pixels, or the same share of them.
    """
    shapes = shapes_on(vectors, grid, raster)
    dimension = np.where(classes.known, shapely.get_dimensions(shapes), -2)
    absent = shapely.is_missing(vectors.geometries)
    unusable = {
        "without a class": ~classes.known,
        "without a geometry": classes.known & absent,
        "drawn as lines": dimension == 1,
    }
    dropped = Counter({reason: int(chosen.sum()) for reason, chosen in unusable.items()})
    if not (classes.known & ~absent & (dimension != 1)).any():
        raise LandweaveError(
            f"“{vectors.name}” has no point or polygon with a class: draw some, or buffer lines."
        )
    points, polygons = np.flatnonzero(dimension == 0), np.flatnonzero(dimension == 2)
    xy, owner = shapely.get_coordinates(shapes[points], return_index=True)
    rows, cols = grid.rowcol(xy[:, 0], xy[:, 1])
    inside = grid.holds(rows, cols)
    point_pixels = np.c_[rows, cols, points[owner]][inside].astype(np.int64)

    outlines, parents = _parts(repaired(grid.in_pixels(shapes[polygons])), grid)
    caps = _caps(shapely.area(outlines), len(point_pixels), cap, total)
    rng = np.random.default_rng(seed)
    drawn = [pixels_in(*each, rng) for each in zip(outlines, caps, strict=True)]
    parts = np.repeat(np.arange(len(drawn)), [len(pixels) for pixels in drawn])
    owners = polygons[parents[parts]]
    polygon_pixels = np.c_[np.concatenate([np.empty((0, 2), np.int64), *drawn]), owners]

    unplaced = (dimension == -1) & ~absent
    uncovered = len(polygons) - len(np.unique(parents))
    dropped[f"outside {raster}"] = int((~inside).sum() + uncovered + unplaced.sum())
    rows, cols, features = np.concatenate([point_pixels, polygon_pixels]).T
    if not len(rows):
        raise LandweaveError(
            f"Nothing in “{vectors.name}” ({vectors.describe()}) overlaps {raster} "
            f"({grid.describe()}): check that each layer has the right coordinate system."
        )
    groups = np.r_[np.arange(len(point_pixels)), len(point_pixels) + _first_copies(outlines)[parts]]
    in_polygon = np.arange(len(rows)) >= len(point_pixels)
    x, y = grid.xy(rows + 0.5, cols + 0.5)
    x[~in_polygon], y[~in_polygon] = xy[inside].T
    return Samples(
        rows,
        cols,
        x,
        y,
        classes.codes[features],
        groups,
        features,
        in_polygon,
        classes.legend,
        +dropped,
        by_feature({f"outside {raster}": ~np.isin(np.arange(len(shapes)), features), **unusable}),
    )


def by_feature(reasons: Mapping[str, Mask]) -> dict[int, str]:
    """Give each feature the last reason that holds for it."""
    return {
        at: reason for reason, chosen in reasons.items() for at in np.flatnonzero(chosen).tolist()
    }


def usual_cap(sizes: Array) -> int:
    """Give the most pixels that one polygon or cluster brings: twice those of a typical one."""
    return int(np.clip(2 * np.median(sizes), 25, 500))


def _parts(polygons: Array, grid: Grid) -> tuple[Array, Array]:
    """Split polygons, in pixels, into their separate parts on the grid, with each one's owner."""
    parts, owners = single_parts(polygons)
    parts = shapely.intersection(parts, shapely.box(0, 0, grid.width, grid.height))
    areas, largest = shapely.area(parts), np.zeros(len(polygons))
    np.maximum.at(largest, owners, areas)
    kept = (areas > 0) & (areas >= np.minimum(largest[owners], 0.5))  # a sliver is no sample
    return parts[kept], owners[kept]


def _first_copies(polygons: Array) -> Array:
    """Find for each polygon the first one that holds its middle: itself, unless it is a repeat."""
    first = np.arange(len(polygons))
    holder, middle = shapely.STRtree(shapely.point_on_surface(polygons)).query(polygons, "contains")
    np.minimum.at(first, middle, holder)
    np.minimum.at(first, holder, first[middle])
    return first[first]


def _caps(areas: Array, points: int, cap: int | None, total: int | None) -> list[int]:
    """Decide the most pixels that each polygon gives."""
    if total:
        caps = np.ceil(areas * total / areas.sum()) if areas.sum() > total else 2 * areas + total
        return caps.astype(int).tolist()
    if len(areas) and not cap:
        cap = min(usual_cap(np.r_[areas, np.ones(points)]), max(_BUDGET // len(areas), 1))
    return [cap or 0] * len(areas)


def pixels_in(outline: shapely.Geometry, cap: int, rng: np.random.Generator) -> Array:
    """Draw rows and columns whose centres are inside; or, if none is, the one pixel under it."""
    left, top, right, bottom = outline.bounds
    window = Window.around(np.array([top, bottom]), np.array([left, right]))
    probes = max(_ENUMERATED, int(min(4 * cap * window.size / outline.area, 8_000_000)))
    cells = (
        np.arange(window.size)
        if window.size <= probes
        else np.unique(rng.integers(window.size, size=probes))
    )
    pixels = np.c_[window.row + cells // window.width, window.col + cells % window.width]
    shapely.prepare(outline)
    pixels = pixels[shapely.contains_xy(outline, pixels[:, 1] + 0.5, pixels[:, 0] + 0.5)]
    if not len(pixels):
        return shapely.get_coordinates(shapely.point_on_surface(outline))[:, ::-1].astype(np.int64)
    if len(pixels) > cap:
        pixels = pixels[np.sort(rng.choice(len(pixels), cap, replace=False))]
    return pixels
