"""Scenes as values: converted, with clouds masked, and with neighbouring tiles joined."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Mask
from ..errors import LandweaveError
from ..raster.aligned import Aligned
from ..raster.classmap import ClassMap
from ..raster.grid import Grid, Window
from ..raster.region import choose_grid
from .scene import Channel, CloudMask, Scene

_SPARSEST = 100  # a mosaic's pixels for each pixel of its tiles


class _Converted:
    """Channels of one file on its own grid. They are converted before anything averages them."""

    def __init__(self, channels: Sequence[Channel]) -> None:
        self._channels, self._raster = channels, channels[0].raster
        self.name, self.grid = self._raster.name, self._raster.grid
        self.bands = list(range(1, len(channels) + 1))

    def read(self, window: Window, bands: Sequence[int]) -> Floats:
        channels = [self._channels[band - 1] for band in bands]
        values = self._raster.read(window, [channel.number for channel in channels])
        inside = window.clip(self.grid.window)
        if channels[0].collar and inside.size:
            collar, fellows = channels[0].collar
            known = values[:, *inside.within(window)]
            filled = collar.covers(
                inside,
                [self._raster.read_stored(inside, 1)[0]],
                lambda: np.array([raster.read_stored(inside, 1)[0] for raster in fellows]),
            )
            known[:, filled] = np.nan
        for channel, plane in zip(channels, values, strict=True):
            _convert(channel, plane, window)
        return values


def _convert(channel: Channel, plane: Floats, window: Window) -> None:
    dataset, at = channel.raster.dataset, channel.number - 1
    for number in channel.fill:
        plane[plane == np.float32(number * dataset.scales[at] + dataset.offsets[at])] = np.nan
    if channel.zero_where and (gaps := np.isnan(plane)).any():
        witness, number = channel.zero_where
        plane[gaps & ~np.isnan(witness.read(window, [number])[0])] = 0
    if channel.lookup:
        known = ~np.isnan(plane)
        lowest = np.iinfo(dataset.dtypes[at]).min
        plane[known] = np.array(channel.lookup, np.float32)[plane[known].astype(int) - lowest]
    elif (channel.scale, channel.offset) != (1, 0):
        plane *= np.float32(channel.scale)
        plane += np.float32(channel.offset)


class ClearPixels:
    """A cloud mask on any grid."""

    def __init__(self, mask: CloudMask, grid: Grid) -> None:
        self._rule, self._grid = mask.rule, grid
        self._bands = [ClassMap(mask.raster, band) for band in mask.bands]

    def read(self, window: Window) -> Mask:
        rule, clear = self._rule, np.zeros(window.shape, bool)
        for band in self._bands:
            codes, known = band.read_on(self._grid, window)
            # Many masks declare 0, their code for a clear pixel, as nodata.
            if band.raster.dataset.nodata == 0 and rule.is_clear(np.zeros(1, int))[0]:
                clear |= rule.is_clear(np.where(known, codes, 0))
            else:
                clear |= rule.is_clear(codes) & known
        return clear


class View:
    """Some bands of a scene on any grid, with all but their clear pixels masked."""

    def __init__(self, scene: Scene, bands: Sequence[str], grid: Grid) -> None:
        self.scene = scene
        by_file = defaultdict(list)
        for position, band in enumerate(bands):
            by_file[scene.bands[band].raster].append(position)
        self._files = [
            (Aligned(_Converted([scene.bands[bands[at]] for at in own]), grid), own)
            for own in by_file.values()
        ]
        self.count = len(bands)
        self._footprint = next(iter(by_file)).grid.footprint_in(grid).pad(1)
        self._clear = ClearPixels(scene.mask, grid) if scene.mask else None

    def covers(self, window: Window) -> bool:
        return bool(window.clip(self._footprint).size)

    def read(self, window: Window, wanted: Sequence[int] | None = None) -> Floats | None:
        """Read all its bands, or those at some positions. None if no pixel is clear."""
        clear = self._clear.read(window) if self._clear else None
        if clear is not None and not clear.any():
            return None
        wanted = range(self.count) if wanted is None else wanted
        values = np.empty((len(wanted), *window.shape), np.float32)
        for source, positions in self._files:
            planes = [n for n, at in enumerate(wanted) if at in positions]
            numbers = [positions.index(wanted[n]) + 1 for n in planes]
            if len(planes) == len(wanted):
                values = source.read(window, numbers)
            elif planes:
                values[planes] = source.read(window, numbers)
        if clear is not None and not clear.all():
            values += np.where(clear, np.float32(0), np.float32(np.nan))
        return None if all(np.isnan(plane).all() for plane in values) else values


class Mosaic:
    """Bands of one pixel size from one or more tiles, read like a raster.

    Where tiles overlap, the first that is clear counts.
    """

    def __init__(self, tiles: Sequence[Scene], bands: Sequence[str]) -> None:
        rasters = [tile.bands[bands[0]].raster for tile in tiles]
        self.name, self.tiles, self.keys = rasters[0].name, tiles, bands
        self.grid = choose_grid(rasters, cover=rasters) if len(tiles) > 1 else rasters[0].grid
        if self.grid.window.size > _SPARSEST * sum(raster.grid.window.size for raster in rasters):
            first, last = rasters[0], rasters[-1]
            raise LandweaveError(
                f"“{last.name}” ({last.grid.describe()}) does not overlap “{first.name}” "
                f"({first.grid.describe()}), and is too far away to be its neighbour: check their "
                "coordinate systems, or map them one at a time."
            )
        self.bands = list(range(1, len(bands) + 1))
        self._views = [View(tile, bands, self.grid) for tile in tiles]

    def read(self, window: Window, bands: Sequence[int]) -> Floats:
        out = None
        for view in (view for view in self._views if view.covers(window)):
            values = view.read(window, [band - 1 for band in bands])
            if out is None:
                out = values
            elif values is not None:
                np.copyto(out, values, where=np.isnan(out))
        return np.full((len(bands), *window.shape), np.nan, np.float32) if out is None else out


def unit_vectors(embedding: Floats) -> Floats:
    """Give each pixel's vector the length 1 again, after averaging has shortened it."""
    length = np.sqrt(sum(plane * plane for plane in embedding))
    return embedding / np.where(length > 0, length, np.float32(1))
