"""What a fusion model stores, to make its features from other editions of the same maps."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...learn.kernel import BINS
from ...learn.predictor import require
from ...learn.stored import stored
from .claims import WithClaims

__all__ = ["FusionSetup", "StoredMap", "WithClaims"]  # a model file may hold each of them


@stored("fused map")
@dataclass(frozen=True)
class StoredMap:
    name: str
    band: int | None
    nodata: Sequence[int]
    """The codes that its legend calls no data."""
    seen: Sequence[int]
    """All the codes that it had."""
    codes: Sequence[int]
    labels: Sequence[int]
    """The feature that each of `codes` counts in."""
    shift: Sequence[float]
    claiming: Sequence[int] = ()
    bins: Sequence[int] = ()
    """The bin of each of the `claiming` codes, in the feature that holds the map's own code."""

    def check(self) -> None:
        numbers = (*self.nodata, *self.seen, *self.codes, *self.labels, self.band or 1)
        numbers += (*self.claiming, *self.bins)
        require(len(self.claiming) == len(self.bins) and all(0 < at < BINS for at in self.bins))
        require(isinstance(self.name, str) and all(isinstance(one, int) for one in numbers))
        require(
            len(self.codes) == len(self.labels) and 0 <= min(self.labels) <= max(self.labels) < 64
        )
        require(len(self.shift) == 2 and all(abs(pixels) < 5 for pixels in self.shift))


@stored("fusion")
@dataclass(frozen=True)
class FusionSetup:
    maps: Sequence[StoredMap]
    neighbourhoods: bool
    factors: Sequence[str]
    """The name of each raster."""
    distances: Sequence[str]
    layers: Sequence[str]

    def check(self) -> None:
        require(len(self.maps) > 1)
        require(all(isinstance(name, str) for name in (*self.factors, *self.distances)))
        for one in self.maps:
            one.check()
