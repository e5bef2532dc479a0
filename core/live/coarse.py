"""Images with only every so many pixels, for a view that is zoomed far out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from affine import Affine

from ..arrays import Array, Mask
from ..features.stack import Stack
from ..raster.grid import Grid, Window
from ..raster.source import Raster, Shape, Source
from ..scenes.scene import Channel, Scene
from ..scenes.view import Mosaic
from ..workflow.images import sources_of


def coarser(grid: Grid, step: int) -> Grid:
    height, width = (max(size // step, 1) for size in grid.window.shape)
    return Grid(grid.crs, grid.transform @ Affine.scale(step), height, width)


class _Decimated(Raster):
    """The same file and its nodata. GDAL takes the pixels from overviews if there are any."""

    def __init__(self, raster: Raster, step: int) -> None:
        vars(self).update(vars(raster))
        self._whole, self._step = raster, step
        self.grid = coarser(raster.grid, step)
        self.collar = raster.collar and replace(raster.collar, zone=None)

    def _read(
        self, window: Window, bands: Sequence[int], shape: Shape = None
    ) -> tuple[list[Array], Mask | None]:
        whole = Window(*(size * self._step for size in window)).clip(self._whole.grid.window)
        return self._whole._read(whole, bands, shape or window.shape)


def decimated(stack: Stack, step: int) -> Stack:
    """Stack the same bands on a grid whose pixels are `step` times as wide."""
    grid = coarser(stack.grid, step)

    @cache
    def of_raster(raster: Raster) -> Raster:
        return _Decimated(raster, max(int(1.01 * grid.metres / raster.grid.metres), 1))

    def of_channel(own: Channel) -> Channel:
        witness, collar = own.zero_where, own.collar
        return replace(
            own,
            raster=of_raster(own.raster),
            zero_where=witness and (of_raster(witness[0]), witness[1]),
            collar=collar and (replace(collar[0], zone=None), tuple(map(of_raster, collar[1]))),
        )

    def of_scene(scene: Scene) -> Scene:
        mask = scene.mask and replace(scene.mask, raster=of_raster(scene.mask.raster))
        return replace(scene, channels=tuple(map(of_channel, scene.channels)), mask=mask)

    def of_source(source: Source) -> Source:
        if isinstance(source, Mosaic):
            return Mosaic([of_scene(tile) for tile in source.tiles], source.keys)
        return of_raster(source) if isinstance(source, Raster) else source

    sources = {source: of_source(source) for source in sources_of(stack.entries)}
    return Stack(grid, [(band, sources[source], at) for band, source, at in stack.entries])
