"""A sample of the whole grid's pixels, for what is fitted without labels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats, by_cell
from ..errors import LandweaveError
from ..feedback import Feedback
from ..parallel import thread_map
from ..raster.grid import Window
from .stack import Stack

_SIDE = 64
_MOST_VALUES = 8_000_000


@dataclass(frozen=True)
class PixelSample:
    """Mappable pixels from windows all over the grid. It never depends on EXTENT or MASK."""

    rows: Array
    cols: Array
    layers: dict[str, Floats]

    @classmethod
    def take(
        cls, stack: Stack, threads: int, feedback: Feedback, windows: int = 256
    ) -> PixelSample:
        down, across = (-(-size // _SIDE) for size in stack.grid.window.shape)
        order = np.random.default_rng(0).permutation(min(down * across, 2**22))
        order = order * (down * across) // len(order)
        stride = -(-min(len(order), windows) * _SIDE**2 * len(stack.bands) // _MOST_VALUES)

        def read(number: int) -> Array:
            window = Window(number // across * _SIDE, number % across * _SIDE, _SIDE, _SIDE)
            block = stack.read(window)
            rows, cols = (at[::stride] for at in np.nonzero(block.mappable))
            values = [block.layers[band.label][rows, cols] for band in stack.bands]
            return np.array([rows + window.row, cols + window.col, *values], np.float32)

        parts: list[Array] = []
        for first in range(0, len(order), windows):  # on, while the windows are mostly nodata
            batch = np.sort(order[first : first + windows]).tolist()
            quiet = feedback.stage(1, 1) if first else feedback
            parts += [part for part in thread_map(read, batch, threads, quiet) if part.size]
            if len(parts) >= windows // 8:
                break
        if not parts:
            raise LandweaveError(
                f"“{stack.bands[0].file}” has no pixel with data that is clear: check its "
                "nodata value and its cloud mask with “Inspect images”."
            )
        rows, cols, *values = np.concatenate(parts, axis=1)
        return cls(rows, cols, {b.label: v for b, v in zip(stack.bands, values, strict=True)})

    def some(self, count: int, windows: int | None = None) -> tuple[Array, Array]:
        """Choose the rows and columns of a few pixels, from all the `windows` or from so many."""
        random, among = np.random.default_rng(0), np.arange(len(self.rows))
        if windows:  # counted from the first data, so that a collar changes nothing
            rows, cols = ((at - at.min()).astype(np.int64) for at in (self.rows, self.cols))
            in_order = np.lexsort((cols, rows))
            cells = [in_order[cell] for cell in by_cell(rows[in_order], cols[in_order], _SIDE)]
            among = np.concatenate([cells[n] for n in random.permutation(len(cells))[:windows]])
        chosen = random.permutation(among)[:count]
        return self.rows[chosen].astype(np.int64), self.cols[chosen].astype(np.int64)

    def values(self, labels: tuple[str, ...]) -> Floats:
        """Of shape (labels, pixels), where all have data."""
        values = np.array([self.layers[label] for label in labels])
        return values[:, np.isfinite(values).all(axis=0)]
