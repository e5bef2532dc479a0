"""Features of a single pixel's bands."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats
from .bands import Band
from .recipe import Recipe

INDEX_ROLES = {
    "NDVI": ("nir", "red"),
    "NDWI": ("green", "nir"),
    "RRI": ("blue", "nir"),
    "NDBI": ("swir1", "nir"),
    "MNDWI": ("green", "swir1"),
    "NBR": ("nir", "swir2"),
    "NDRE": ("nir", "rededge"),
    "NGRDI": ("green", "red"),
}


@dataclass(frozen=True)
class Index(Recipe):
    """(a - b) / (a + b), or a / b if it is not normalised. Missing where that has no value."""

    normalised: bool = True

    def compute(self, layers: Sequence[Floats], steps: Array) -> Iterator[Floats]:
        a, b = layers
        with np.errstate(all="ignore"):
            values = (a - b) / (a + b) if self.normalised else a / b
        values[np.isinf(values)] = np.nan
        yield values


def named_indices(bands: Sequence[Band], prefix: str = "") -> dict[str, Index]:
    """The indices that one scene's roles allow."""
    label = {band.role: band.label for band in reversed(bands)}
    return {
        name: Index((label[a], label[b]), (prefix + name,), normalised=name != "RRI")
        for name, (a, b) in INDEX_ROLES.items()
        if a in label and b in label
    }


def component_names(count: int, prefix: str = "") -> tuple[str, ...]:
    return tuple(f"{prefix}PC{number}" for number in range(1, count + 1))


@dataclass(frozen=True)
class Components(Recipe):
    """Principal components: for each output, weights on the centred inputs."""

    means: Sequence[float]
    weights: Sequence[Sequence[float]]

    @classmethod
    def fit(
        cls, inputs: tuple[str, ...], outputs: tuple[str, ...], values: Floats, *, standardise: bool
    ) -> tuple[Components, Array]:
        """From values of shape (inputs, pixels). Also gives each one's share of the variance."""
        if not values.size:
            values = np.zeros((len(inputs), 1), np.float32)
        covariance = np.atleast_2d(np.cov(values, bias=True))
        spread = np.sqrt(covariance.diagonal()) if standardise else np.ones(len(inputs))
        spread = np.where(spread > 0, spread, 1)
        variances, vectors = np.linalg.eigh(covariance / np.outer(spread, spread))
        vectors = vectors.T[::-1][: len(outputs)]
        vectors *= np.where(vectors.sum(axis=1, keepdims=True) < 0, -1, 1)  # bright is high
        means = values.mean(axis=1, dtype=float)
        weights = (vectors / spread).astype(np.float32)
        shares = variances[::-1][: len(outputs)] / (variances.sum() or 1)
        return cls(inputs, outputs, means.tolist(), weights.tolist()), shares

    def compute(self, layers: Sequence[Floats], steps: Array) -> Iterator[Floats]:
        # A matrix product would round differently for windows of different shapes.
        out = np.zeros((len(self.outputs), *layers[0].shape), np.float32)
        weights = np.array(self.weights, np.float32).T
        for values, mean, column in zip(layers, self.means, weights, strict=True):
            centred = values - np.float32(mean)
            for component, weight in enumerate(column):
                out[component] += weight * centred
        yield from out
