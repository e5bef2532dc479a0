"""Decide the classes of two dates together, from samples of the first.

Each date has its own regional model. A pixel changes its class only if its surface is new, by
`persistence`, and the two models say that the class is another.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...arrays import Bytes, Floats, Indices, Mask, by_cell
from ...errors import LandweaveError
from ...features.pixel_sample import PixelSample
from ...features.stack import Stack
from ...feedback import Feedback
from ...learn.model import Model
from ...learn.sources import ImageFeatures
from ...objects.smoothing import label, normalised, smooth
from ...parallel import thread_map
from ...raster.grid import Window
from ...vector.samples import Samples
from .components import Components
from .persistence import Persistence, pair_values

_WINDOWS, _SIDE = 128, 64
_FITTED_PIXELS = 40_000
_FEWEST_PIXELS = 200
_SUREST = 8.0  # log odds, so that no pixel alone outweighs its neighbours

type Fit = Callable[[Stack, Samples, Feedback], Model]
"""Trains one date's model."""


class Decision(NamedTuple):
    before: Bytes
    after: Bytes
    """Positions in the legend, and the position after the last where either date has no data."""
    lone: Mask
    """Where only one date has data."""


@dataclass(frozen=True)
class ImagePair:
    """Two dates on one grid."""

    before: Stack
    after: Stack
    earlier: Components
    later: Components

    def values(self, window: Window) -> tuple[Floats, Bytes]:
        """Read what `persistence` takes, and count the dates that have data at each pixel."""
        earlier = self.earlier.of(self.before.read(window.pad(1)))
        later = self.later.of(self.after.read(window))
        dates = np.isfinite([earlier[0, 1:-1, 1:-1], later[0]]).sum(axis=0, dtype=np.uint8)
        return pair_values(earlier, later), dates

    def at(self, rows: Indices, cols: Indices, threads: int, feedback: Feedback) -> Floats:
        """Read the same at scattered pixels. Some are NaN where a date has no data."""
        return _at(lambda window: self.values(window)[0], rows, cols, threads, feedback)


@dataclass(frozen=True)
class ChangeModel:
    images: ImagePair
    first: Model
    second: Model
    """It may lack classes of the first, if none of their samples was clear and unchanged."""
    persistence: Persistence
    sensitivity: Floats
    """For each class, roughly the most of its loss that the images can show."""

    @property
    def bytes_per_pixel(self) -> int:
        dates = (self.first, self.images.before), (self.second, self.images.after)
        most = max(one.bytes_per_pixel(ImageFeatures(stack, one.features)) for one, stack in dates)
        return most + 400 + 40 * len(self.first.legend)

    def decide(self, window: Window) -> Decision:
        """Give each pixel of a window its likeliest pair of classes."""
        wide, legend = window.pad(1), self.first.legend
        inner = window.within(wide)
        values, dates = self.images.values(wide)
        valid, lone = dates == 2, dates[inner] == 1
        if not valid.any():
            blank = np.full(window.shape, len(legend), np.uint8)
            return Decision(blank, blank, lone)
        earlier = _shares(self.first, self.images.before, wide)
        odds = np.zeros(wide.shape, np.float32)
        odds[valid] = self.persistence.log_odds(values[:, valid], earlier[:, valid])
        new = expit(_with_neighbours(odds, valid))
        earlier, valid = earlier[:, *inner], valid[inner]
        later = np.zeros_like(earlier)
        known = legend.positions(self.second.legend.codes)
        later[known] = _shares(self.second, self.images.after, window)
        before, after = label(earlier, valid), label(later, valid)
        changed = new * (1 - (earlier * later).sum(axis=0)) > 0.5
        return Decision(before, np.where(changed, after, before), lone)


def fit_change(
    before: Stack,
    after: Stack,
    samples: Samples,
    fit: Fit,
    expected: float,
    threads: int,
    feedback: Feedback,
) -> ChangeModel:
    """Learn the first date, how unchanged pixels moved, and then the second date."""
    quiet = feedback.silent()
    earlier, later = (PixelSample.take(one, threads, quiet, _WINDOWS) for one in (before, after))
    images = ImagePair(before, after, Components.fit(before, earlier), Components.fit(after, later))
    at_samples = images.at(samples.rows, samples.cols, threads, quiet)
    rows, cols = later.some(_FITTED_PIXELS)
    values = images.at(rows, cols, threads, quiet)
    clear, valid = (np.isfinite(own).all(axis=0) for own in (at_samples, values))
    if valid.sum() + clear.sum() < _FEWEST_PIXELS:
        raise LandweaveError(
            f"“{before.bands[0].file}” and “{after.bands[0].file}” are both clear in too few "
            "pixels to compare them: check their clouds and nodata with “Inspect images”."
        )
    first = fit(before, samples, feedback.stage(0, 0.45))
    clear &= np.isin(samples.codes, first.legend.codes)
    samples = samples.drop(~clear, "on clouds or nodata")
    own = (samples.codes == first.legend.codes[:, None]).astype(np.float32)
    at_samples, shares = at_samples[:, clear], own[:, :0]
    if valid.any():
        predict = partial(_shares, first, before)
        shares = _at(predict, rows[valid], cols[valid], threads, feedback.stage(0.45, 0.55))
    some = np.random.default_rng(0).permutation(len(samples))[:_FITTED_PIXELS]
    values, shares = np.c_[values[:, valid], at_samples[:, some]], np.c_[shares, own[:, some]]
    persistence = Persistence.fit(values, len(images.later.axes), shares, expected)
    # A mown meadow has a new surface, and still teaches what a meadow may look like.
    is_new = persistence.log_odds(at_samples, own) > 0
    is_unlike = (persistence.fresh.shares(at_samples) * own).sum(axis=0) < 0.5
    samples = samples.drop(is_new & is_unlike, "that seem to have changed")
    second = fit(after, samples, feedback.stage(0.55, 1))
    return ChangeModel(images, first, second, persistence, persistence.sensitivity(values, shares))


def _shares(model: Model, stack: Stack, window: Window) -> Floats:
    """Predict class probabilities, which are 0 where there is no data."""
    support = model.support(ImageFeatures(stack, model.features), window)
    return np.nan_to_num(normalised(support.sums, support.valid))


def _with_neighbours(odds: Floats, valid: Mask) -> Floats:
    """Average log odds over the nearest pixels, since noise comes in single ones."""
    sums = smooth(np.array([odds.clip(-_SUREST, _SUREST), valid], np.float32), 1)
    return sums[0] / np.maximum(sums[1], 1e-6)


def _at(
    read: Callable[[Window], Floats], rows: Indices, cols: Indices, threads: int, feedback: Feedback
) -> Floats:
    """Read layers at scattered pixels, from small windows around them."""
    groups = by_cell(rows, cols, _SIDE)

    def pick(chosen: Indices) -> Floats:
        window = Window.around(rows[chosen], cols[chosen])
        return read(window)[:, rows[chosen] - window.row, cols[chosen] - window.col]

    values = np.concatenate(list(thread_map(pick, groups, threads, feedback)), axis=1)
    return values[:, np.argsort(np.concatenate(groups))]
