"""Whether new images still look like those that a model was trained on."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, Floats
from ..features.bands import Band
from ..features.pixel_sample import PixelSample

STEPS = 41
LIMIT = 0.4  # of the pixels would have to change places


def profile(pixel_sample: PixelSample, bands: Sequence[Band]) -> Floats:
    """Each band's quantiles, of shape (bands, STEPS). NaN for a band without data."""
    columns = (pixel_sample.values((band.label,))[0] for band in bands)
    steps = np.linspace(0, 1, STEPS)
    # Sorting first is quicker than picking so many ranks from values in disorder.
    rows = [np.quantile(np.sort(c), steps) if len(c) else [np.nan] * STEPS for c in columns]
    return np.array(rows, np.float32)


def drift(then: Floats, now: Floats) -> Array:
    """For each band, the Kolmogorov-Smirnov distance: 0 for the same values, 1 for none shared."""

    def distance(a: Floats, b: Floats) -> float:
        at = np.r_[a, b]
        gaps = np.searchsorted(a, at, "right") - np.searchsorted(b, at, "right")
        return float(abs(gaps).max() / STEPS) if np.isfinite(at).all() else 0.0

    return np.array([distance(a, b) for a, b in zip(then, now, strict=True)])
