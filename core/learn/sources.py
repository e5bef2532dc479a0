"""Where features come from: at points for training, and window by window for the map."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Bytes, Floats, Indices, Mask, by_cell
from ..features.pixels import features_around
from ..features.recipe import Features
from ..features.stack import ELEVATION, Stack
from ..feedback import Feedback
from ..parallel import thread_map
from ..raster.grid import Grid, Window
from ..work.tiles import plan
from .bins import Bins

_POINTS_AT_ONCE = 5000


class Patches(NamedTuple):
    """The features at some points, and at the pixels around them."""

    points: Indices
    values: Floats
    """Of shape (features, pixels)."""
    valid: Mask
    centres: Indices
    """Each point's own pixel."""
    squares: Indices
    """The pixels around each point that was asked for with them."""


class Tile(NamedTuple):
    bins: Bytes
    """Of shape (features, rows, columns)."""
    valid: Mask
    values: dict[int, Floats]
    """Some features as they were before binning."""


class ImageSample(NamedTuple):
    """What the image shows of each feature, without any label."""

    values: Floats
    """Of shape (features, pixels), at some pixels from all over it."""
    foreign: Floats
    """The share of the feature's window that another class could fill. 0 if it has no window."""
    steps: Floats | None = None
    """To keep details: the usual difference between neighbours, in the features that show edges."""

    def only(self, features: Indices) -> ImageSample:
        steps = None if self.steps is None else self.steps[features]
        return ImageSample(self.values[features], self.foreign[features], steps)


class Inputs(NamedTuple):
    """Which features come from which input."""

    gaps: Mask
    """Of shape (inputs, features): what is lost where an input has a gap."""
    sufficient: int = 1
    """How many of the inputs, from the first, can each be mapped alone."""
    families: Indices | None = None
    """A number for each feature. Those of one number have their importance together."""
    image: ImageSample | None = None
    """With it, training makes up for hand-picked samples."""

    def only(self, features: Indices) -> Inputs:
        families = None if self.families is None else self.families[features]
        image = self.image.only(features) if self.image else None
        return Inputs(self.gaps[:, features], self.sufficient, families, image)


class FeatureSource(ABC):
    """Points are rows of x and y in the CRS of the grid."""

    grid: Grid
    names: Sequence[str]
    inputs: Inputs

    @abstractmethod
    def at(
        self, points: Floats, squared: Mask, halo: int, threads: int, feedback: Feedback
    ) -> Iterator[Patches]:
        """Read the features at points, and within `halo` pixels of those that are `squared`."""

    def fit_bins(self, values: Floats) -> Bins:
        return Bins.fit(values)


class PointSource(FeatureSource):
    """A source that can describe any place, and not only a pixel."""

    spacing = 1
    """Pixels of the grid between the points of a square."""

    @abstractmethod
    def describe(self, points: Floats) -> Floats:
        """Compute the features, of shape (features, points)."""

    def at(
        self, points: Floats, squared: Mask, halo: int, threads: int, feedback: Feedback
    ) -> Iterator[Patches]:
        side, transform = 2 * halo + 1, self.grid.transform
        down, across = np.mgrid[-halo : halo + 1, -halo : halo + 1].reshape(2, -1) * self.spacing
        steps = np.zeros((side**2, points.shape[1]))
        steps[:, 0], steps[:, 1] = across * transform.a, down * transform.e

        def read(chosen: Indices) -> Patches:
            values = self.describe((points[chosen, None] + steps).reshape(-1, points.shape[1]))
            squares = np.arange(values.shape[1]).reshape(-1, side, side)
            valid = np.ones(values.shape[1], bool)
            return Patches(chosen, values, valid, squares[:, halo, halo], squares[squared[chosen]])

        order = np.concatenate(by_cell(*pixels_of(self.grid, points), 512))
        batches = np.array_split(
            order, min(max(len(order) // _POINTS_AT_ONCE, threads), len(order))
        )
        return thread_map(read, batches, threads, feedback)


class RasterSource(FeatureSource):
    """A source that a raster map is made from."""

    bytes_per_pixel: int

    @abstractmethod
    def window(self, window: Window, bins: Bins, keep: Collection[int] = ()) -> Tile:
        """Read and bin the features of a window. Those to `keep` also come unbinned."""


class ImageFeatures(RasterSource):
    """Bands, and what recipes derive from them."""

    def __init__(self, stack: Stack, features: Features) -> None:
        self.stack, self.features = stack, features
        self.grid, self.names = stack.grid, features.names
        self.bytes_per_pixel = 8 * len(stack.bands) + len(self.names)
        labels: dict[object, set[str]] = {}
        for scene in sorted(stack.scenes, key=lambda scene: scene == ELEVATION.scene):
            series = frozenset(band.series for band in stack.scenes[scene])
            key = scene if None in series else series  # its dates fill each other's gaps
            labels.setdefault(key, set()).update(band.label for band in stack.scenes[scene])
        origins = features.origins()
        gaps = np.array([[bool(bands & own) for bands in origins] for own in labels.values()])
        self.inputs = Inputs(gaps, len(labels) - (ELEVATION.scene in labels))

    def at(
        self, points: Floats, squared: Mask, halo: int, threads: int, feedback: Feedback
    ) -> Iterator[Patches]:
        rows, cols = pixels_of(self.grid, points)
        side, threads = plan(8 * len(self.stack.bands) + 100, threads)

        def read(chosen: Indices) -> Patches:
            where = rows[chosen], cols[chosen], squared[chosen]
            return Patches(chosen, *features_around(self.stack, self.features, *where, halo))

        return thread_map(read, by_cell(rows, cols, side), threads, feedback)

    def window(self, window: Window, bins: Bins, keep: Collection[int] = ()) -> Tile:
        padded = window.pad(self.features.halo)
        block = self.stack.read(padded)
        inner = window.within(padded)
        tile = Tile(np.empty((len(self.names), *window.shape), np.uint8), block.mappable[inner], {})
        if tile.valid.any():
            for position, values in self.features.compute(block):
                bins.fill(position, values, tile.bins[position], self.features.halo)
                if position in keep:
                    tile.values[position] = values[inner]
        return tile


def pixels_of(grid: Grid, points: Floats) -> tuple[Indices, Indices]:
    rows, cols = grid.rowcol(points[:, 0], points[:, 1])
    return np.floor(rows).astype(np.int64), np.floor(cols).astype(np.int64)


def centres_of(grid: Grid, rows: Indices, cols: Indices) -> Floats:
    return np.column_stack(grid.xy(rows + 0.5, cols + 0.5))
