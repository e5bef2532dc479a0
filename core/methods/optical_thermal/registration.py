"""How far a thermal image lies from an optical one, from the edges that both show."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from ...arrays import Array, Floats
from ...features.pixel_sample import PixelSample
from ...features.spectral import Components
from ...features.stack import Stack
from ...feedback import Feedback
from ...parallel import thread_map
from ...raster.grid import Window

MAX_SHIFT = 5
_REACH = MAX_SHIFT + 1
_SIDE, _WINDOWS, _BLOCK, _COMPONENTS = 128, 9, 16, 3
_FEWEST_BLOCKS = 6
_CLEARLY = 3  # standard errors


def find_shift(
    stack: Stack, pixel_sample: PixelSample, threads: int, feedback: Feedback
) -> tuple[float, float]:
    """The rows and columns by which the second scene shows things too far down and to the right.

    Brightness says little about warmth, so the strength of edges is correlated, block by block.
    Fields and streets repeat, so the best shift must be clearly better than none.
    """
    scenes = [tuple(band.label for band in bands) for bands in stack.scenes.values()]
    summaries = [
        Components.fit(own, own[:_COMPONENTS], pixel_sample.values(own), standardise=True)[0]
        for own in scenes
    ]
    both = np.flatnonzero(np.isfinite(sum(pixel_sample.layers[own[0]] for own in scenes)))
    both = np.random.default_rng(0).permutation(both)[:1000]
    cells = dict.fromkeys(
        zip(pixel_sample.rows[both] // _SIDE, pixel_sample.cols[both] // _SIDE, strict=True)
    )
    boxes = [Window(int(row) * _SIDE, int(col) * _SIDE, _SIDE, _SIDE) for row, col in cells]
    shifts = np.array(list(product(range(-_REACH, _REACH + 1), repeat=2)))

    def correlations(window: Window) -> Array:
        """Of shape (shifts, blocks), and NaN where a block has too few pixels."""
        wide = window.pad(_REACH + 1)
        block = stack.read(wide)
        optical, thermal = (
            _edges(one.compute([block.layers[n] for n in one.inputs], block.steps))
            for one in summaries
        )
        own = optical[window.within(wide)]
        return np.array(
            [_by_block(own, thermal[window.shift(*shift).within(wide)]) for shift in shifts]
        )

    fits = np.concatenate(
        [
            np.empty((len(shifts), 0)),
            *thread_map(correlations, boxes[:_WINDOWS], threads, feedback),
        ],
        axis=1,
    )
    fits = fits[:, np.isfinite(fits).all(axis=0)]
    if fits.shape[1] < _FEWEST_BLOCKS:
        return 0, 0
    means = fits.mean(axis=1)
    best = shifts[means.argmax()]
    gain = fits[means.argmax()] - fits[len(shifts) // 2]
    clear = gain.mean() > _CLEARLY * gain.std(ddof=1) / np.sqrt(len(gain))
    if not clear or abs(best).max() > MAX_SHIFT:
        return 0, 0
    row, col = best + _REACH
    means = means.reshape(2 * _REACH + 1, -1)
    down, across = _peak(means[row - 1 : row + 2, col]), _peak(means[row, col - 1 : col + 2])
    return best[0] + down, best[1] + across


def _edges(components: Iterable[Floats]) -> Floats:
    return np.sqrt(sum(slope**2 for values in components for slope in np.gradient(values)))


def _by_block(a: Floats, b: Floats) -> Array:
    side = len(a) // _BLOCK
    pairs = (
        np.array([a, b], float)
        .reshape(2, side, _BLOCK, side, _BLOCK)
        .swapaxes(2, 3)
        .reshape(2, side**2, -1)
    )
    known = np.isfinite(pairs).all(axis=0)
    pairs, counts = np.where(known, pairs, 0), known.sum(axis=1)
    pairs = (pairs - pairs.sum(axis=2, keepdims=True) / np.maximum(counts, 1)[:, None]) * known
    spread = np.sqrt((pairs**2).sum(axis=2).prod(axis=0))
    return pairs.prod(axis=0).sum(axis=1) / np.where(
        (counts > _BLOCK**2 / 4) & (spread > 0), spread, np.nan
    )


def _peak(three: Array) -> float:
    """Of the parabola through them, from the middle one."""
    before, middle, after = three
    return float(np.clip((after - before) / (4 * middle - 2 * before - 2 * after or 1), -0.5, 0.5))
