"""Draw a probability sample of a map's pixels."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Protocol

import numpy as np

from ..arrays import Array, Mask
from ..feedback import Feedback
from ..parallel import thread_map
from ..raster.grid import TILE, Grid, Window
from ..raster.ground import in_space, pixel_areas, uniform_area
from .census import Census

_SPARE = 30  # candidates for each sample, if some will be too close to others
_MOST_CANDIDATES = 2_000_000


class Coded(Protocol):
    """Whole numbers on a grid, such as a class map."""

    @property
    def grid(self) -> Grid: ...

    def read(self, window: Window, /) -> tuple[Array, Mask]: ...


def size_for(error: float, shares: Array, accuracies: Array, *, stratified: bool) -> int:
    """The samples that give overall accuracy this standard error (Cochran 1977)."""
    overall = shares @ accuracies
    spread = (
        shares @ np.sqrt(accuracies * (1 - accuracies))
        if stratified
        else np.sqrt(overall * (1 - overall))
    )
    return max(math.ceil((spread / error) ** 2 - 1e-9), 2)


def allocate(size: int, shares: Array, floor: int, pixels: Array, *, fixed: bool) -> Array:
    """In proportion to area, with at least `floor` for a class and at most all its pixels.

    If the size is `fixed`, the large classes pay for the floor. Else it comes on top.
    """
    if not fixed:
        return np.minimum(np.maximum(np.ceil(size * shares - 1e-9), floor), pixels).astype(int)
    size, floor = min(size, pixels.sum()), min(floor, size // len(shares))
    low, high = 0.0, size / shares.min()
    for _ in range(200):
        middle = (low + high) / 2
        too_many = np.minimum(np.maximum(middle * shares, floor), pixels).sum() > size
        low, high = (low, middle) if too_many else (middle, high)
    ideal = np.minimum(np.maximum(low * shares, floor), pixels)
    counts = np.floor(ideal).astype(int)
    counts[np.argsort(counts - ideal, kind="stable")[: size - counts.sum()]] += 1
    return counts


def allocate_to_zones(
    by_class: Array, hectares: Array, pixels: Array, floors: Array, size: int | None
) -> Array:
    """Share each class's points among the zones, which are rows, and give each zone its floor.

    Every class in a zone gets two points. With a `size`, all is then scaled to that.
    """
    counts = np.maximum(np.ceil(by_class * hectares / hectares.sum(axis=0) - 1e-9), 2)
    for zone, floor in enumerate(floors.tolist()):
        if floor and (own := pixels[zone] > 0).any():
            shares = hectares[zone, own] / hectares[zone].sum()
            least = allocate(floor, shares, floor // 10, pixels[zone, own], fixed=True)
            counts[zone, own] = np.maximum(counts[zone, own], least)
    counts = np.minimum(counts, pixels).astype(int)
    if size:
        own = pixels > 0
        counts[own] = allocate(size, counts[own] / counts.sum(), 2, pixels[own], fixed=True)
    return counts


def draw(
    classes: Coded,
    stratum_of: Mapping[int, int],
    strata: Census,
    wanted: Mapping[int, int],
    distance: float,
    seed: int,
    threads: int,
    feedback: Feedback,
) -> Array:
    """Rows of (row, column, class code), in random order. A pixel's chance follows its area.

    Each pixel waits for a random time that is shorter the larger it is, and a stratum's first
    arrivals are its sample. Only those that arrive early are ever held.
    """
    grid, uniform = classes.grid, uniform_area(classes.grid)
    codes = np.array(sorted(stratum_of))
    spare = max(min(_SPARE, _MOST_CANDIDATES // sum(wanted.values())), 1) if distance else 1

    def deadline(stratum: int) -> float:
        enough = spare * (2 * wanted[stratum] + 50)
        pixels = strata.pixels[stratum]
        return math.inf if 2 * enough > pixels else enough / (1e4 * strata.hectares[stratum])

    deadlines = np.array([deadline(stratum_of[code]) for code in codes])

    def arrivals(tile: Window) -> Array:
        values, valid = classes.read(tile)
        times = np.random.default_rng([seed, tile.row, tile.col]).standard_exponential(tile.shape)
        with np.errstate(divide="ignore"):
            times /= uniform or pixel_areas(grid, tile)
        rows, cols = np.divmod(np.flatnonzero(valid & (times < deadlines.max())), tile.width)
        found = values[rows, cols]
        early = times[rows, cols] < deadlines[np.searchsorted(codes, found)]
        return np.c_[rows + tile.row, cols + tile.col, found, times[rows, cols]][early]

    early = np.concatenate(list(thread_map(arrivals, grid.window.split(TILE), threads, feedback)))
    early = early[np.argsort(early[:, 3], kind="stable"), :3].astype(np.int64)
    of = np.array([stratum_of[code] for code in codes])[np.searchsorted(codes, early[:, 2])]
    # Small strata choose first, or a minimum distance would crowd them out.
    order = np.concatenate(
        [np.flatnonzero(of == s) for s in sorted(wanted, key=strata.hectares.__getitem__)]
    )
    places = in_space(grid, early[:, 0] + 0.5, early[:, 1] + 0.5) if distance else None
    chosen = _first(order, of, Counter(wanted), places, distance)
    return early[np.random.default_rng(seed).permutation(chosen)]


def _first(
    order: Array, strata: Array, left: Counter[int], places: Array | None, distance: float
) -> list[int]:
    blocked, chosen = np.zeros(len(strata), bool), []
    if places is not None:
        from scipy.spatial import KDTree

        tree = KDTree(places)
    for candidate, stratum in zip(order.tolist(), strata[order].tolist(), strict=True):
        if left[stratum] and not blocked[candidate]:
            left[stratum] -= 1
            chosen.append(candidate)
            if places is not None:
                blocked[tree.query_ball_point(places[candidate], distance * (1 - 1e-9))] = True
    return chosen
