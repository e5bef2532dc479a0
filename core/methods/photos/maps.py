"""A map as the photos see it: in their classes, and at their places."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ...arrays import Array, looked_up
from ...errors import LandweaveError
from ...legends.colours import theme
from ...legends.common import COMMON
from ...legends.legend import Legend, name_key
from ...legends.table import Crosswalk
from ...raster.classmap import ClassMap
from ...raster.grid import project
from ...vector.polygonmap import PolygonMap
from .descriptions import BROAD
from .spots import disc, moved
from .table import WGS84

NONE = -1
_BROAD_OF = {name_key(one): broad for broad, parts in BROAD.items() for one in (broad, *parts)}


def broad_class(name: str) -> str | None:
    """Find which of the four a class belongs to, by its name or a telling word in it."""
    alike = [common for common in COMMON.names if theme(common) == theme(name)]
    return _BROAD_OF.get(name_key(name)) or (_BROAD_OF[name_key(alike[0])] if alike else None)


def photo_class(name: str, legend: Legend, siblings: Iterable[str]) -> int:
    """Find a class in the photos' legend: by its name, a telling word, or its broad class.

    A word does not lead to a class that one of the name's `siblings` has by its very name.
    """
    by_name = {name_key(class_name): position for position, class_name in enumerate(legend.names)}
    taken = set(map(name_key, siblings))
    alike = [key for key in by_name if theme(key) == theme(name) != "" and key not in taken]
    keys = name_key(name), *(alike if len(alike) == 1 else ()), name_key(broad_class(name) or "")
    return next((by_name[key] for key in keys if key in by_name), NONE)


def photo_classes(crosswalk: Crosswalk, legend: Legend) -> dict[int, int]:
    """Find the position in the photos' legend of each map class that photos can show."""
    map_legend = crosswalk.legend
    links = {
        category.code: photo_class(category.name, legend, map_legend.names)
        for category in map_legend
    }
    if set(links.values()) == {NONE}:
        raise LandweaveError(
            f"No class of the legend “{crosswalk.name}” ({', '.join(crosswalk.legend.names[:9])}) "
            f"is a class of the photos ({', '.join(legend.names[:9])}): use the same names."
        )
    return links


@dataclass(frozen=True)
class PhotoMap:
    source: ClassMap | PolygonMap
    name: str
    crosswalk: Crosswalk
    links: Mapping[int, int]
    given_year: int | None

    def __post_init__(self) -> None:
        if self.source.grid.geodetic is None:
            raise LandweaveError(
                f"“{self.name}” has a local coordinate system, in which no photo can be placed: "
                "georeference it, or assign its true one."
            )

    @property
    def year(self) -> int | None:
        named = set(re.findall(r"(?<!\d)(?:19[5-9]\d|20[0-4]\d)(?!\d)", self.source.name))
        return self.given_year or (int(named.pop()) if len(named) == 1 else None)

    def labels(self, codes: Array, valid: Array) -> Array:
        """Convert the map's codes to positions in the photos' legend, or NONE."""
        table = {code: self.links[map_code] for code, map_code in self.crosswalk.code_of.items()}
        return np.where(valid, looked_up(codes, table, NONE, np.int64), NONE)

    def at(self, places: Array) -> tuple[Array, list[str]]:
        """Read the labels at longitudes and latitudes, and say why for each that is NONE."""
        grid = self.source.grid
        x, y = project(places[:, 0], places[:, 1], WGS84, grid.crs)
        codes, valid = self.source.at_places(x, y, grid.crs)
        rows, cols = grid.rowcol(x, y)
        inside = grid.holds(rows, cols)
        names = {category.code: category.name for category in self.crosswalk.legend}

        def why(code: int, has_data: bool, within: bool) -> str:
            if not has_data:
                return f"{'on nodata in' if within else 'outside'} “{self.name}”"
            if code not in self.crosswalk.code_of:
                return f"on code {code} of “{self.name}”, which the legend lacks"
            class_name = names[self.crosswalk.code_of[code]]
            return f"on {class_name} in “{self.name}”, which is no class of the photos"

        return self.labels(codes, valid), list(map(why, codes.tolist(), valid, inside))

    def near(self, places: Array, metres: float) -> list[list[int]]:
        """List the labels within a distance of each place."""
        if not metres:
            return [[] for _ in places]
        headings, distances = disc(metres, self.source.grid.metres)
        nearby = []
        for part in np.array_split(places, len(places) // 500 + 1):
            repeated = np.repeat(part, len(headings), axis=0)
            around = moved(repeated, np.tile(headings, len(part)), np.tile(distances, len(part)))
            labels = self.labels(*self.source.at_places(around[:, 0], around[:, 1], WGS84))
            nearby += [sorted(set(row) - {NONE}) for row in labels.reshape(len(part), -1).tolist()]
        return nearby
