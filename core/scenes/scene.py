"""One acquisition at one place: its bands, its date and its cloud mask."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from ..raster.collar import Collar
from ..raster.grid import Grid
from ..raster.source import Raster
from .names import month_of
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
    collar: tuple[Collar, tuple[Raster, ...]] | None = None
    """The fill that its file shares with these band files."""
    position: int = 0
    """Its place among all the bands as they were given."""

    @property
    def is_as_stored(self) -> bool:
        changes = self.fill or self.lookup or self.zero_where or self.collar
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
    has_metadata: bool = False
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
        return month_of(self.date)

    @cached_property
    def grid(self) -> Grid:
        """That of its finest file."""
        grids = (raster.grid for raster in self.rasters)
        return min(grids, key=lambda grid: abs(grid.transform.determinant))

    @property
    def rasters(self) -> list[Raster]:
        return list(dict.fromkeys(channel.raster for channel in self.channels))

    @cached_property
    def frame(self) -> tuple[str, tuple[float, ...]]:
        """Its CRS and bounds as plain values, which are quick to compare."""
        return self.grid.crs.to_wkt(), tuple(map(float, self.grid.bounds))


def overlap(a: Scene, b: Scene) -> float:
    """Measure the share of the smaller scene that the other one covers."""
    (crs, one), (other_crs, two) = a.frame, b.frame
    if crs != other_crs:
        return max(
            x.footprint_in(y).size / y.window.size for x, y in permutations((a.grid, b.grid))
        )
    width = min(one[2], two[2]) - max(one[0], two[0])
    height = min(one[3], two[3]) - max(one[1], two[1])
    if width <= 0 or height <= 0:
        return 0.0
    return (
        width
        * height
        / min((window[2] - window[0]) * (window[3] - window[1]) for window in (one, two))
    )
