"""Feature sources that read nothing twice, so that a new label costs only a fit."""

import mmap
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats, Indices, Mask
from ..features.recipe import Features
from ..feedback import Feedback
from ..learn.bins import Bins
from ..learn.sources import ImageFeatures, Patches, RasterSource, Tile, centres_of, pixels_of
from ..raster.grid import Window

_PIXEL_BYTES = 64 * 2**20
_TILE_BYTES = 280 * 2**20
_SLACK = 32  # pixels


class PixelMemo:
    """Remembers a column of values for each pixel. Any thread may ask it."""

    def __init__(self, read: Callable[[Indices, Indices], Array]) -> None:
        self._read = read
        self._known: tuple[Indices, Array] | None = None
        """Sorted keys, and their columns."""

    def at(self, rows: Indices, cols: Indices) -> Array:
        keys, known = rows * 2**31 + cols, self._known
        missing = np.unique(keys if known is None else keys[~np.isin(keys, known[0])])
        if known is None or len(missing):
            found = self._read(*np.divmod(missing, 2**31))
            if known is not None:
                kept = np.isin(known[0], keys) | (known[1].nbytes < _PIXEL_BYTES)
                missing, found = np.r_[known[0][kept], missing], np.c_[known[1][:, kept], found]
            order = np.argsort(missing)
            self._known = known = missing[order], found[:, order]
        return known[1][:, np.searchsorted(known[0], keys)]


class SampleFeatures(ImageFeatures):
    """Remembers the features at the samples. Those that it is to `blank` count as missing."""

    def __init__(self, source: ImageFeatures, memo: PixelMemo, blank: Mask | None = None) -> None:
        super().__init__(source.stack, source.features)
        self.memo, self._blank = memo, blank

    @classmethod
    def of(cls, source: ImageFeatures, threads: int) -> "SampleFeatures":
        def read(rows: Indices, cols: Indices) -> Floats:
            """Give the features, and in a last row whether the pixel can be mapped."""
            points = centres_of(source.grid, rows, cols)
            found = np.empty((len(source.names) + 1, len(rows)), np.float32)
            for part in source.at(points, rows < 0, 0, threads, Feedback()):
                found[:-1, part.points] = part.values[:, part.centres]
                found[-1, part.points] = part.valid[part.centres]
            return found

        return cls(source, PixelMemo(read))

    def at(
        self, points: Floats, squared: Mask, halo: int, threads: int, feedback: Feedback
    ) -> Iterator[Patches]:
        if halo:
            yield from super().at(points, squared, halo, threads, feedback)
            return
        found, each = self.memo.at(*pixels_of(self.grid, points)), np.arange(len(points))
        yield Patches(
            each, self.blanked(found[:-1]), found[-1] > 0, each, each[squared, None, None]
        )

    def blanked(self, values: Floats) -> Floats:
        return values if self._blank is None else np.where(self._blank[:, None], np.nan, values)


def depends_on_scale(features: Features) -> Mask:
    """Find the features that look at a pixel's neighbours."""
    return np.array([features.halos.get(name, 0) > 0 for name in features.names])


class Unbinned(NamedTuple):
    """A window's features by position. They are kept so, because each fit has its own bins."""

    values: dict[int, Floats]
    valid: Mask

    @classmethod
    def read(cls, source: ImageFeatures, window: Window, wanted: Sequence[int]) -> "Unbinned":
        own = ImageFeatures(source.stack, source.features.only(source.names[at] for at in wanted))
        tile = own.window(window, Bins.identity(len(wanted)), range(len(wanted)))
        # In pages of its own, which go back to the system. The heap would fragment as users pan.
        pages = mmap.mmap(-1, max(4 * len(tile.values) * window.size, 1))
        planes = np.ndarray((len(tile.values), *window.shape), np.float32, pages)
        for plane, values in zip(planes, tile.values.values(), strict=True):
            plane[:] = values
        return cls(dict(zip((wanted[at] for at in tile.values), planes, strict=True)), tile.valid)

    @property
    def size(self) -> int:
        return self.valid.size * (4 * len(self.values) + 1)

    def binned(self, rows: slice, cols: slice, bins: Bins, keep: Collection[int]) -> Tile:
        """Bin a part. A feature that was not read is missing."""
        valid = self.valid[rows, cols]
        filled = np.zeros((len(bins.scales), *self.valid[rows].shape), np.uint8)
        for position, values in self.values.items():
            bins.fill(position, values[rows], filled[position])
        missing = np.broadcast_to(np.float32(np.nan), self.valid.shape)
        kept = {at: self.values.get(at, missing)[rows, cols] for at in keep}
        return Tile(np.ascontiguousarray(filled[:, :, cols]), valid, kept)


class Served(RasterSource):
    """A source whose windows come from a function."""

    def __init__(self, source: ImageFeatures, window: Callable[..., Tile]) -> None:
        self.grid, self.names, self.inputs = source.grid, source.names, source.inputs
        self._source, self._window = source, window

    def at(
        self, points: Floats, squared: Mask, halo: int, threads: int, feedback: Feedback
    ) -> Iterator[Patches]:
        return self._source.at(points, squared, halo, threads, feedback)

    def window(self, window: Window, bins: Bins, keep: Collection[int] = ()) -> Tile:
        return self._window(window, bins, keep)


class Level(NamedTuple):
    """The features at one scale of the view."""

    step: int
    source: ImageFeatures
    wanted: tuple[int, ...]
    """The positions of those that hold at this scale."""
    halo: int = 0
    """What the full model will need around a tile, so that it can use what a draft has read."""

    @property
    def side(self) -> int:
        """Of a tile. Without overviews, all that a coarse one spans must fit in GDAL's cache."""
        return min(max(1024 // self.step, 32), 256)


class TileCache:
    """The features of the tiles that were last looked at. Threads may ask for different tiles."""

    def __init__(self) -> None:
        self._tiles: dict[tuple[Level, int, int], tuple[Window, Unbinned]] = {}

    def make_room(self, level: Level, parts: Collection[Window]) -> None:
        """Forget the tiles that were longest out of sight, until these parts of tiles fit in."""
        keys = [_key(level, part) for part in parts]
        seen = {key: self._tiles.pop(key) for key in keys if key in self._tiles}
        pixels = sum(_rounded(part).pad(level.halo).size for part in parts)
        needed = max(4 * len(level.wanted) * pixels, sum(own.size for _, own in seen.values()))
        others = sum(own.size for _, own in self._tiles.values())
        while self._tiles and needed + others > _TILE_BYTES:
            others -= self._tiles.pop(next(iter(self._tiles)))[1].size
        self._tiles |= seen

    def serving(self, level: Level, part: Window) -> RasterSource:
        """Give a source for a part of a tile, with whatever halo a model needs."""

        def read(window: Window, bins: Bins, keep: Collection[int]) -> Tile:
            known = self._tiles.get(_key(level, part))
            if not known or known[0].clip(window) != window:
                padded = _rounded(part).pad(max(part.row - window.row, level.halo))
                known = padded, Unbinned.read(level.source, padded, level.wanted)
                self._tiles[_key(level, part)] = known
            return known[1].binned(*window.within(known[0]), bins, keep)

        return Served(level.source, read)


def _key(level: Level, part: Window) -> tuple[Level, int, int]:
    return level, part.row // level.side, part.col // level.side


def _rounded(part: Window) -> Window:
    """Widen a tile's part a little, so that a small pan reads nothing."""
    top, left = part.row // _SLACK * _SLACK, part.col // _SLACK * _SLACK
    sizes = part.row + part.height - top, part.col + part.width - left
    height, width = (-(-size // _SLACK) * _SLACK for size in sizes)
    return Window(top, left, height, width)
