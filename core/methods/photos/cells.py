"""A grid over the photos: does agreement depend on their number, or on how mixed the map is?"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from rasterio.crs import CRS
from scipy.special import stdtrit

from ...arrays import Array, Mask
from ...raster.grid import Grid, project
from ...raster.ground import uniform_area
from ...vector.writing import write_vectors
from .maps import NONE, PhotoMap
from .table import WGS84

_MOST_ACROSS = 32  # places along a cell's side at which the map is read


def flat_crs(grid: Grid, places: Array) -> CRS:
    """Choose the map's CRS if its metres are true, or else one of equal areas at the places."""
    if uniform_area(grid) and grid.crs.units_factor[1] == 1:
        return grid.crs
    directions = np.exp(1j * np.radians(places[:, 0]))  # their mean holds across 180 degrees
    east = np.degrees(np.angle(directions.mean()))
    return CRS.from_dict(
        proj="laea", lon_0=round(east), lat_0=round(places[:, 1].mean()), datum="WGS84"
    )


@dataclass(frozen=True)
class Cells:
    """Those that hold a counted spot."""

    crs: CRS
    side: float
    corners: Array
    photos: Array
    spots: Array
    agreeing: Array
    classes: Array
    of_spot: Array

    @classmethod
    def around(
        cls, places: Array, photos: Array, agrees: Mask, mapped: PhotoMap, side: float
    ) -> Cells:
        """Make the cells from each spot's place, number of photos and agreement."""
        crs = flat_crs(mapped.source.grid, places)
        lattice = np.column_stack(project(places[:, 0], places[:, 1], WGS84, crs)) // side
        corners, of = np.unique(lattice, axis=0, return_inverse=True)
        across = int(np.clip(np.ceil(2 * side / mapped.source.grid.metres), 4, _MOST_ACROSS))
        inner = (np.indices((across, across)).reshape(2, -1).T + 0.5) / across
        classes = []
        for part in np.array_split(corners, len(corners) // 500 + 1):
            x, y = ((part[:, None] + inner) * side).reshape(-1, 2).T
            labels = mapped.labels(*mapped.source.at_places(x, y, crs)).reshape(len(part), -1)
            classes += [max(len(set(np.unique(row)) - {NONE}), 1) for row in labels]
        seen, spots, agreeing = (
            np.bincount(of, w).astype(np.int32) for w in (photos, None, agrees)
        )
        return cls(crs, side, corners * side, seen, spots, agreeing, np.array(classes), of)

    @property
    def agreement(self) -> Array:
        return self.agreeing / self.spots

    def write(self, path: Path) -> None:
        squares = shapely.box(*self.corners.T, *(self.corners + self.side).T)
        fields = {"photos": self.photos, "spots": self.spots, "classes": self.classes}
        write_vectors(path, squares, "Polygon", self.crs, fields | {"agreement": self.agreement})

    def to_json(self) -> dict[str, Any]:
        pairs, counts = np.unique(
            np.c_[self.photos, self.agreement.round(2)], axis=0, return_counts=True
        )
        return {
            "side": self.side,
            "count": len(self.spots),
            "points": np.c_[pairs, counts],
            "line": fitted_line(self.photos, self.agreement),
        }


def fitted_line(x: Array, y: Array) -> dict[str, Any] | None:
    """Fit a line by least squares. The `band` has rows of x, the line, and its 95% interval."""
    spread = float(((x - x.mean()) ** 2).sum())
    if len(x) < 3 or not spread:
        return None
    slope, intercept = np.polyfit(x, y, 1)
    variance = ((y - intercept - slope * x) ** 2).sum() / (len(x) - 2)
    margin = stdtrit(len(x) - 2, 0.975) * np.sqrt(variance)
    at = np.linspace(x.min(), x.max(), 21)
    line, half = (
        intercept + slope * at,
        margin * np.sqrt(1 / len(x) + (at - x.mean()) ** 2 / spread),
    )
    return {
        "intercept": intercept,
        "slope": slope,
        "slope_interval": slope + np.array([-1, 1]) * margin / np.sqrt(spread),
        "band": np.c_[at, line, line - half, line + half],
    }
