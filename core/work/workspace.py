"""Where a method of several passes keeps what lies between them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from ..catalogue import Layer
from ..feedback import Feedback
from ..raster.grid import Grid
from ..raster.region import Region
from ..raster.source import Raster
from ..raster.writer import Bands
from .tiles import TileFunction, write_tiles
from .workers import Workers


class Workspace(Protocol):
    @property
    def workers(self) -> Workers: ...

    @property
    def threads(self) -> int: ...

    def scratch(self) -> Path:
        """Make a folder that lasts until the work ends."""

    def open(self, layer: Layer) -> Raster:
        """Open a raster until the work ends."""


def scratch_raster(
    workspace: Workspace,
    called: str,
    grid: Grid,
    names: Sequence[str],
    compute: TileFunction,
    bytes_per_pixel: int,
    feedback: Feedback,
    fixed: int | None = None,
) -> Raster:
    """Write what `compute` gives as OUTPUT all over a grid, for later steps to read."""
    path, region = workspace.scratch() / "step.tif", Region.select(grid)
    outputs = {"OUTPUT": (path, Bands(names, scratch=True))}
    write_tiles(region, outputs, compute, bytes_per_pixel, workspace.workers, feedback, fixed)
    return workspace.open(Layer(str(path), called))
