"""The map of a view, tile by tile, as frames for the canvas."""

import base64
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from rasterio.crs import CRS
from rasterio.enums import Resampling
from rasterio.transform import from_bounds

from ..arrays import Bytes, Floats, Mask
from ..feedback import Feedback
from ..jit import kernel
from ..learn.model import Model
from ..learn.sources import RasterSource
from ..objects.smoothing import label
from ..parallel import thread_map
from ..raster.grid import Grid, Window
from ..raster.warping import warp
from .protocol import View
from .sources import Level, TileCache

NOTHING = 255
_MOST_PIXELS, _MOST_BYTES = 2_200_000, 260 * 2**20  # of a view that is mapped pixel by pixel
_PATIENCE = 1.0  # seconds, after which what there is of a frame is shown


@dataclass(frozen=True)
class Picture:
    grid: Grid
    planes: Bytes
    """Labels and margins."""
    is_whole: bool

    def on(self, screen: Grid) -> "Picture":
        """Keep its own pixels if the canvas has their CRS, and else take the screen's."""
        if screen.crs == self.grid.crs and not screen.period:
            return self
        planes = np.full((2, *screen.window.shape), NOTHING, np.uint8)
        warp(self.planes, self.grid, planes, screen, resampling=Resampling.nearest)
        return Picture(screen, planes, self.is_whole)

    def packed(self, plane: int) -> str:
        return base64.b64encode(zlib.compress(self.planes[plane].tobytes(), 1 - plane)).decode()


def screen_grid(view: View, images: Grid) -> Grid:
    (height, width), crs = view["shape"], CRS.from_wkt(view["crs"]) if view["crs"] else images.crs
    return Grid(crs, from_bounds(*view["bounds"], width, height), height, width)


def step_for(screen: Grid, source: RasterSource) -> int:
    """Choose how many of the image's pixels go along one of the preview's: a power of two."""
    pixels, step = screen.footprint_in(source.grid).size, 1
    most = min(_MOST_PIXELS, _MOST_BYTES // (4 * len(source.names)))
    while pixels / step**2 > (most if step == 1 else most / 2):
        step *= 2
    return step


class Painter:
    """It keeps the last frame's tiles, so that a pan maps only what has come into view."""

    def __init__(self, threads: int) -> None:
        self._threads, self._cache = threads, TileCache()
        self._model: Model | None = None
        self._drawn: dict[tuple[Level, Window], Bytes] = {}

    def draw(
        self, model: Model, level: Level, screen: Grid, feedback: Feedback
    ) -> Iterator[Picture]:
        """Map a view. While that takes long, unfinished pictures come too."""
        whole = level.source.grid
        view = screen.footprint_in(whole)
        if not view.size:
            yield Picture(screen, np.full((2, *screen.window.shape), NOTHING, np.uint8), True)
            return
        parts, earlier = view.split(level.side), self._drawn if model is self._model else {}
        self._model, self._drawn = model, {k: v for k, v in earlier.items() if k[1] in parts}
        self._cache.make_room(level, parts)

        def predict(part: Window) -> Bytes:
            if (known := earlier.get((level, part))) is not None:
                return known
            served = self._cache.serving(level, part)
            sums, valid = model.support(served, part)[:2]
            labels = np.where(valid, label(sums, valid), np.uint8(NOTHING))
            return np.array([labels, _margins(np.ascontiguousarray(sums), valid)])

        grid, planes = whole.crop(view), np.full((2, *view.shape), NOTHING, np.uint8)
        shown = time.monotonic()
        for part, found in zip(
            parts, thread_map(predict, parts, self._threads, feedback), strict=True
        ):
            self._drawn[level, part] = planes[:, *part.within(view)] = found
            if time.monotonic() - shown > _PATIENCE and part != parts[-1]:
                yield Picture(grid, planes, is_whole=False).on(screen)
                shown = time.monotonic()
        yield Picture(grid, planes, is_whole=True).on(screen)


@kernel
def _margins(sums: Floats, valid: Mask) -> Bytes:
    classes, height, width = sums.shape
    margins = np.empty((height, width), np.uint8)
    first, second, total = np.empty((3, width), np.float32)
    for row in range(height):
        first[:], second[:], total[:] = 0, 0, 1e-30
        for position in range(classes):
            own = sums[position, row]
            for col in range(width):
                second[col] = max(second[col], min(first[col], own[col]))
                first[col] = max(first[col], own[col])
                total[col] += own[col]
        for col in range(width):
            lead = np.uint8(254 * (first[col] - second[col]) / total[col])
            margins[row, col] = lead if valid[row, col] else np.uint8(255)
    return margins
