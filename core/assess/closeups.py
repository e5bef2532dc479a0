"""Close-ups for the report: small windows of a map, beside what it was made from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from rasterio.crs import CRS

from ..arrays import Array, Bytes
from ..legends.legend import Legend
from ..raster.grid import Grid, Window, project
from ..vector.polygonmap import PolygonMap
from .maps import Map
from .picture import coloured, rgba_address
from .schema import Assessment

_SIDE, _POLYGON_SIDE = 96, 320  # pixels
_OVERVIEW = 1000
_CANDIDATES = 12  # windows that are read to choose one
_RARE_CLASSES = 2
_VISIBLE = 0.003  # of a window
_THIN, _LONG = 5, 12  # pixels: a thin thing holds no such square, and is at least so long


class Backdrop(NamedTuple):
    """Something that a map was made from."""

    name: str
    draw: Callable[[Grid, Window], Bytes]
    """Red, green, blue and alpha, of shape (4, rows, columns)."""


@dataclass(frozen=True)
class MapWithBackdrops(Map):
    """A map whose report has close-ups."""

    backdrops: Sequence[Backdrop]

    @classmethod
    def of(cls, shown: Map, backdrops: Sequence[Backdrop]) -> Self:
        return cls(shown.source, shown.own, shown.code_of, shown.legend, backdrops)


class CloseUp(NamedTuple):
    window: Window
    title: str
    mark: tuple[float, float] | None = None
    """The row and column of a sample."""


def close_ups(
    shown: MapWithBackdrops, legend: Legend, assessment: Assessment
) -> list[dict[str, Any]]:
    """Choose the windows that tell most, and draw each of them on every backdrop and the map."""
    chooser, grid, found = _Chooser(shown, legend), shown.source.grid, []
    for window, title, mark in chooser.choose(assessment):
        panels = [(backdrop.name, backdrop.draw(grid, window)) for backdrop in shown.backdrops]
        panels.append(("The map", coloured(chooser.labels(window), legend)))
        across, down = grid.steps[:, window.row + window.height // 2]
        x, y = grid.xy(*np.add(window[:2], np.divide(window.shape, 2)))
        digits = 4 if grid.crs.is_geographic else 0
        found.append(
            {
                "title": title,
                "width": across * window.width,
                "height": down * window.height,
                "middle": f"{x:.{digits}f}, {y:.{digits}f}",
                "mark": mark and (np.subtract(mark, window[:2]) / window.shape).tolist(),
                "panels": [{"name": name, "address": rgba_address(rgba)} for name, rgba in panels],
            }
        )
    return found


def thin_things(labels: Array, nodata: int) -> int:
    """Count the pixels of long, narrow patches. Speckle is narrow too, but short."""
    from scipy import ndimage  # slow to import, and only a report needs it

    whole = ndimage.minimum_filter(labels, _THIN) == ndimage.maximum_filter(labels, _THIN)
    thin, count = ~ndimage.maximum_filter(whole, _THIN) & (labels != nodata), 0
    for label in np.unique(labels[thin]):
        patches = ndimage.label(thin & (labels == label), np.ones((3, 3)))[0]
        for size, box in zip(
            np.bincount(patches.ravel())[1:], ndimage.find_objects(patches), strict=True
        ):
            length = max(side.stop - side.start for side in box)
            count += int(size) if length >= _LONG and size <= _THIN * length else 0
    return count


class _Chooser:
    """Reads a bounded number of windows, whatever the map's size."""

    def __init__(self, shown: Map, legend: Legend) -> None:
        self.shown, self.legend, self.grid = shown, legend, shown.source.grid
        side = _POLYGON_SIDE if isinstance(shown.source, PolygonMap) else _SIDE
        self.side = min(side, max(min(self.grid.window.shape) // 2, 1))
        self.taken: list[Window] = []
        shape = min(self.grid.height, _OVERVIEW), min(self.grid.width, _OVERVIEW)
        codes, valid = shown.source.shrunk(shape)
        self.overview = np.where(valid, shown.translate(codes, legend.codes), len(legend))

    def choose(self, assessment: Assessment) -> Iterator[CloseUp]:
        hectares = self.shown.census.hectares
        present = np.setdiff1d(self.overview, [len(self.legend)]).tolist()
        present.sort(key=lambda label: hectares[self.legend.codes[label]])
        for label in present[:-1][: 3 * _RARE_CLASSES]:
            if len(self.taken) < _RARE_CLASSES:
                yield from self._rare(label, hectares[self.legend.codes[label]] / hectares.total())
        if not isinstance(self.shown.source, PolygonMap):
            yield from self._best(
                self.overview != len(self.legend),
                lambda labels: thin_things(labels, len(self.legend)),
                "Thin things",
                4 * _CANDIDATES,
            )
        yield from self._missed(assessment)

    def labels(self, window: Window) -> Array:
        labels, valid = self.shown.labels(self.grid, window, self.legend)
        return np.where(valid, labels, len(self.legend))

    def _rare(self, label: int, share: float) -> Iterator[CloseUp]:
        def both_sides(labels: Array) -> int:
            own = int((labels == label).sum())
            rest = int((labels != len(self.legend)).sum()) - own
            return min(own, rest) if own >= _VISIBLE * labels.size else 0

        amount = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
        title = f"{self.legend.names[label]}, which is {amount} of the map"
        return self._best(self.overview == label, both_sides, title, _CANDIDATES)

    def _best(
        self, among: Array, score: Callable[[Array], int], title: str, tries: int
    ) -> Iterator[CloseUp]:
        """Give the best window around some pixels of the overview, if any scores at all."""
        cells = np.flatnonzero(among)
        cells = np.random.default_rng(0).choice(cells, min(tries, len(cells)), replace=False)
        places = (np.c_[np.divmod(cells, among.shape[1])] + 0.5) / among.shape
        windows = [self._around(*place) for place in places * self.grid.window.shape]
        scores = {window: score(self.labels(window)) for window in filter(self._is_new, windows)}
        if any(scores.values()):
            self.taken.append(max(scores, key=scores.__getitem__))
            yield CloseUp(self.taken[-1], title)

    def _missed(self, assessment: Assessment) -> Iterator[CloseUp]:
        """Give a window at a sample that the map misses, of the class that it finds least."""
        if not (samples := assessment.get("samples")) or not len(samples["x"]):
            return
        x, y, truth = (np.array(own) for own in (samples["x"], samples["y"], samples["reference"]))
        x, y = project(x, y, CRS.from_wkt(samples["crs"]), self.grid.crs)
        mapped, valid = self.shown.at(x, y, self.grid.crs)
        wrong = valid & (mapped != truth)
        codes = np.unique(truth[wrong]).tolist()
        codes.sort(key=lambda code: -wrong[valid & (truth == code)].mean())
        names = {category.code: category.name for category in self.legend}
        rows, cols = self.grid.rowcol(x, y)
        for code in codes:
            for at in np.flatnonzero(wrong & (truth == code))[:_CANDIDATES]:
                if self._is_new(window := self._around(rows[at], cols[at])):
                    title = f"A sample of {names[code]} (ringed), mapped as {names[mapped[at]]}"
                    yield CloseUp(window, title, (rows[at], cols[at]))
                    return

    def _around(self, row: float, col: float) -> Window:
        last = np.subtract(self.grid.window.shape, self.side)
        top, left = np.clip([int(row) - self.side // 2, int(col) - self.side // 2], 0, last)
        return Window(int(top), int(left), self.side, self.side)

    def _is_new(self, window: Window) -> bool:
        return all(window.clip(other).size < window.size / 3 for other in self.taken)
