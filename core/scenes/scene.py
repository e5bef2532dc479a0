"""One acquisition at one place: its bands, its date and its cloud mask."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ..raster.collar import Collar
from ..raster.grid import Grid
from ..raster.source import Raster
from .products import MaskRule, Product


@dataclass(frozen=True)
class Channel:
    """One band of a file, and how its numbers become values."""

    raster: Raster
    number: int = 1
    name: str | None = None
    role: str | None = None
    quantity: str = "other"
    scale: float = 1.0
    offset: float = 0.0
    fill: tuple[float, ...] = ()
    """Numbers that are nodata, though the file does not say so."""
    lookup: tuple[float, ...] = ()
    """The value of each number from the lowest of the file's type, in place of a scale."""
    zero_where: tuple[Raster, int] | None = None
    """The file declares 0 as nodata, but it is a measurement where this other band has data."""
    position: int = 0
    """Its place among all the bands as they were given."""

    @property
    def is_as_stored(self) -> bool:
        changes = self.fill or self.lookup or self.zero_where
        return (self.scale, self.offset) == (1, 0) and not changes


@dataclass(frozen=True)
class CloudMask:
    raster: Raster
    bands: tuple[int, ...]
    rule: MaskRule

    @property
    def name(self) -> str:
        return f"{self.raster.name} ({self.rule.name})"


@dataclass(frozen=True)
class Scene:
    """Its files may be on disk, in an archive or at an address."""

    name: str
    channels: tuple[Channel, ...]
    date: str | None = None
    """As 2021-07-09, or as much of that as is known."""
    mask: CloudMask | None = None
    product: Product | None = None
    delivery: str | None = None
    """For files with their producer's names: the part of the name that they all share."""
    collar: Collar | None = None
    """The fill that its band files share."""
    notes: tuple[str, ...] = ()
    """The reasons for what was inferred, where they are not evident."""

    @cached_property
    def bands(self) -> dict[str, Channel]:
        """By role, or else by name."""
        bands: dict[str, Channel] = {}
        for count, channel in enumerate(self.channels, 1):
            keys = channel.role, channel.name, f"band {count}"
            bands[next(key for key in keys if key and key not in bands)] = channel
        return bands

    @property
    def month(self) -> int | None:
        return int(self.date[5:7]) if self.date and len(self.date) > 4 else None

    @cached_property
    def grid(self) -> Grid:
        """That of its finest file."""
        grids = (raster.grid for raster in self.rasters)
        return min(grids, key=lambda grid: abs(grid.transform.determinant))

    @property
    def rasters(self) -> list[Raster]:
        return list(dict.fromkeys(channel.raster for channel in self.channels))


def overlap(a: Grid, b: Grid) -> float:
    """Measure the share of the smaller grid that the other one covers."""
    if a == b:
        return 1.0
    return max(a.footprint_in(b).size / b.box.size, b.footprint_in(a).size / a.box.size)
