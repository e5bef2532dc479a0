"""An image as segmentation sees it: a few components, free of its unit and of its noise."""

import numpy as np

from ..arrays import Floats, Mask
from ..features.pixel_sample import PixelSample
from ..features.spectral import Components
from ..features.stack import Stack
from ..jit import kernel
from ..raster.grid import Window

_COMPONENTS = 6
_BEYOND = 64  # steps past either end of the stretch, so that a few wild pixels form no objects
_PART = 256


class Colours:
    """Each band is stretched to 255 steps. Components keep bands that repeat from counting
    twice."""

    def __init__(self, stack: Stack, pixel_sample: PixelSample) -> None:
        self.stack = stack
        self._labels = tuple(band.label for band in stack.bands)
        values = pixel_sample.values(self._labels)
        values = values if values.shape[1] > 1 else np.zeros((len(values), 2), np.float32)
        low, high = np.quantile(values, [0.01, 0.99], axis=1)
        spans = np.where(high > low, high - low, np.ptp(values, axis=1))
        self._low = low.astype(np.float32)
        self._gain = (255 / np.where(spans > 0, spans, 1)).astype(np.float32)
        values = np.array(self._stretched(list(values)))
        fitted = Components.fit(
            self._labels, self._labels[:_COMPONENTS], values, standardise=False
        )[0]
        # A band and its copies then differ as much as the band alone.
        weights = np.array(fitted.weights) * len(fitted.outputs) / np.sqrt(len(values))
        self._components = Components(fitted.inputs, fitted.outputs, fitted.means, weights.tolist())
        self._noise = 4 * float(np.median(((weights @ np.diff(values)) ** 2).sum(axis=0))) + 1e-6

    def __len__(self) -> int:
        return len(self._components.outputs)

    def read(self, window: Window) -> tuple[Floats, Mask]:
        values = np.empty((len(self), *window.shape), np.float32)
        for part in window.split(_PART):
            block = self.stack.read(part.pad(1))
            layers = self._stretched([block.layers[label] for label in self._labels])
            components = np.array(list(self._components.compute(layers, block.steps)))
            values[:, *part.within(window)] = _denoised(components, np.float32(1 / self._noise))
        return values, np.isfinite(values[0])

    def _stretched(self, layers: list[Floats]) -> list[Floats]:
        pairs = zip(layers, self._low, self._gain, strict=True)
        return [
            ((values - low) * gain).clip(-_BEYOND, 255 + _BEYOND) for values, low, gain in pairs
        ]


@kernel
def _denoised(values: Floats, per_noise: np.float32) -> Floats:
    """Smooth an image, and drop its halo.

    A neighbour counts the less the more it differs, so edges stay sharp.
    """
    bands = values.shape[0]
    height = values.shape[1] - 2
    width = values.shape[2] - 2
    out = np.zeros((bands, height, width), np.float32)
    one = np.float32(1)
    zero = np.float32(0)
    weights, total = np.empty(width, np.float32), np.empty(width, np.float32)
    for row in range(height):
        total[:] = 0
        for near in range(9):
            weights[:] = 0
            for band in range(bands):
                centre, other = values[band, row + 1, 1:], values[band, row + near // 3, near % 3 :]
                for col in range(width):
                    weights[col] += (centre[col] - other[col]) * (centre[col] - other[col])
            for col in range(width):
                weight = one / (one + weights[col] * per_noise)
                weights[col] = weight * weight if weight == weight else zero
                total[col] += weights[col]
            for band in range(bands):
                target, other = out[band, row], values[band, row + near // 3, near % 3 :]
                for col in range(width):
                    target[col] += weights[col] * (other[col] if other[col] == other[col] else zero)
        for band in range(bands):
            out[band, row] /= total
    return out
