"""Anyone's class map, raster or polygons, under one legend with others."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from rasterio.crs import CRS

from ..arrays import Array, Mask, looked_up
from ..errors import LandweaveError
from ..feedback import Feedback
from ..legends.legend import Legend
from ..legends.linking import by_name
from ..raster.classmap import ClassMap
from ..raster.grid import Grid, Window
from ..raster.region import Region
from ..vector.polygonmap import PolygonMap
from .census import ENDLESS, Census, tally


@dataclass(frozen=True)
class Map:
    """A map that has been counted, so its classes are known. They may have been recoded."""

    source: ClassMap | PolygonMap
    own: Census
    """By the codes in the file."""
    code_of: Mapping[int, int]
    legend: Legend

    @classmethod
    def count(
        cls,
        source: ClassMap | PolygonMap,
        threads: int,
        feedback: Feedback,
        within: Region | None = None,
    ) -> Map:
        """Count a map's classes. With a region, on any grid, only the hectares inside it count."""
        part = within and within.on(source.grid)
        if isinstance(source, PolygonMap):
            hectares = source.hectares(part and part.outline)
            census = Census(Counter(dict.fromkeys(hectares, ENDLESS)), hectares)
        else:
            (part or source.grid).window.check_size(source.name)
            census = tally(source.grid, source.read, threads, feedback, source.check_count, part)
        legend = source.legend(census.pixels)
        return cls(source, census, {code: code for code in census.pixels}, legend)

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def numbered(self) -> bool:
        """Whether it has only names, so that its codes are ours."""
        return isinstance(self.source, PolygonMap) and self.source.numbered

    @property
    def census(self) -> Census:
        return self.own.recoded(self.code_of)

    def recoded(self, code_of: Mapping[int, int], legend: Legend) -> Map:
        """Change each code that is present, and take a legend of the new codes."""
        return replace(
            self, code_of={k: code_of[v] for k, v in self.code_of.items()}, legend=legend
        )

    def translate(self, codes: Array, table: Array | None = None) -> Array:
        """Convert the file's codes to ours, or to positions in `table`. Nodata gets any class."""
        if table is None:
            return looked_up(codes, self.code_of, min(self.code_of.values()), np.int64)
        positions = {
            stored: int(np.searchsorted(table, ours)) for stored, ours in self.code_of.items()
        }
        return looked_up(codes, positions, 0, np.uint8 if len(table) < 256 else np.uint16)

    def at(self, x: Array, y: Array, crs: CRS) -> tuple[Array, Mask]:
        codes, valid = self.source.at_places(x, y, crs)
        return self.translate(codes), valid

    def labels(self, grid: Grid, window: Window, legend: Legend) -> tuple[Array, Mask]:
        """Read the classes as positions in `legend`, on any grid."""
        codes, valid = self.source.read_on(grid, window)
        return self.translate(codes, legend.codes), valid


def harmonised(maps: Sequence[Map], feedback: Feedback) -> tuple[list[Map], Legend]:
    """Recode maps to the first one's codes, and make a legend of all their classes."""
    worded = next((mapped for mapped in maps if mapped.numbered), None)
    for mapped in maps:
        if worded and not any(c.is_named for c in mapped.legend):
            raise LandweaveError(
                f"The classes of “{worded.name}” are names, and those of “{mapped.name}” are bare "
                "numbers: choose a MAP_FIELD that holds codes, or name the numbers with a legend."
            )
    done, legend = [maps[0]], maps[0].legend
    for other in maps[1:]:
        code_of, renumbered = by_name(
            other.legend, legend, other.name, feedback, always=bool(worded)
        )
        done.append(other.recoded(code_of, renumbered))
        legend = legend.including(renumbered)
    return done, legend


def pair_numbers(first: Array, second: Array, classes: int) -> Array:
    """Number each pair of labels by its cell in a flat matrix. The type has room for one more."""
    return first.astype(np.uint16 if classes < 256 else np.int64) * classes + second


def cross_tabulate(
    first: Map, second: Map, grid: Grid, legend: Legend, threads: int, feedback: Feedback
) -> tuple[Array, Array, int]:
    """Cross pixels and hectares, with the first map in rows, and count what only one covers."""
    size, lone = len(legend), []

    def pairs(window: Window) -> tuple[Array, Mask]:
        (a, has_a), (b, has_b) = (mapped.labels(grid, window, legend) for mapped in (first, second))
        lone.append(np.count_nonzero(has_a ^ has_b))
        return pair_numbers(a, b, size), has_a & has_b

    census = tally(grid, pairs, threads, feedback)
    pixels, hectares = np.zeros(size * size, np.int64), np.zeros(size * size)
    cells = list(census.pixels)
    pixels[cells] = list(census.pixels.values())
    hectares[cells] = [census.hectares[c] for c in cells]
    return pixels.reshape(size, size), hectares.reshape(size, size), int(sum(lone))
