"""The bands of one date as a few principal components."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, members
from ...features.pixel_sample import PixelSample
from ...features.stack import ELEVATION, Block, Stack

_MOST_COMPONENTS = 6
_RIDGE = 1e-3


@dataclass(frozen=True)
class Components:
    """Unlike those of a model's features, they have a value wherever any scene has one."""

    labels: tuple[str, ...]
    means: Floats
    spreads: Floats
    correlation: Floats
    axes: Floats
    """Of shape (components, bands)."""

    @classmethod
    def fit(cls, stack: Stack, pixel_sample: PixelSample) -> Components:
        labels = tuple(
            band.label
            for band in stack.bands
            if band != ELEVATION and np.isfinite(pixel_sample.layers[band.label]).any()
        )
        values = np.array([pixel_sample.layers[label] for label in labels], float)
        values = values.clip(*np.nanquantile(values, [0.002, 0.998], axis=1, keepdims=True))
        means, spreads = np.nanmean(values, axis=1), np.nanstd(values, axis=1)
        spreads[spreads == 0] = 1
        scaled = np.nan_to_num((values - means[:, None]) / spreads[:, None])
        correlation = scaled @ scaled.T / scaled.shape[1]
        axes = np.linalg.eigh(correlation)[1].T[::-1][:_MOST_COMPONENTS]
        return cls(labels, means, spreads, correlation, axes)

    def of(self, block: Block) -> Floats:
        """Give the components of a block, and NaN where it has no data."""
        values = np.array([block.layers[label].ravel() for label in self.labels], np.float32)
        values -= self.means[:, None].astype(np.float32)
        values /= self.spreads[:, None].astype(np.float32)
        present, mappable = np.isfinite(values), block.mappable.ravel()
        scores = _product(self.axes, values)
        partial = np.flatnonzero(mappable & ~present.all(axis=0))
        if len(partial):
            packed = np.packbits(present[:, partial], axis=0)
            for group in members(np.unique(packed, axis=1, return_inverse=True)[1].ravel()):
                pixels = partial[group]
                seen = present[:, pixels[0]]
                # Each missing band takes the value that the others make likeliest.
                among = self.correlation[np.ix_(seen, seen)] + _RIDGE * np.eye(seen.sum())
                weights = self.axes @ np.linalg.solve(among, self.correlation[seen]).T
                scores[:, pixels] = _product(weights, values[:, pixels][seen])
        scores[:, ~mappable] = np.nan
        return scores.reshape(-1, *block.mappable.shape)


def _product(weights: Floats, values: Floats) -> Floats:
    """Multiply matrices in a fixed order, so that any window gives the same bits."""
    result = np.zeros((len(weights), values.shape[1]), np.float32)
    for column, row in zip(weights.T.astype(np.float32), values, strict=True):
        result += column[:, None] * row
    return result
