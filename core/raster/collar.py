"""The fill around an image whose file declares no nodata."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Array, Mask
from .grid import Window

_CELLS = 1024  # a side, in the picture in which a collar is traced
_JPEG_NOISE, _JPEG_RINGING, _JPEG_BLOCK = 8, 40, 8

type ReadAll = Callable[[Window, tuple[int, int] | None], Array]
"""Gives the stored numbers of all bands in a box, thinned to a shape if there is one."""


@dataclass(frozen=True, eq=False)
class Collar:
    value: int
    tolerance: int = 0
    zone: Mask | None = None
    """In cells: where the value is fill. Elsewhere it is a white roof or a deep shadow."""
    cell: tuple[float, float] = (1, 1)
    """The rows and columns of pixels in a cell."""

    def __str__(self) -> str:
        where = "" if self.zone is None else " at its edge"
        about = "about " if self.tolerance else ""
        return f"pixels{where} that are {about}{self.value} in all bands"

    def covers(
        self, window: Window, some: list[Array], read_all: Callable[[], Array | list[Array]]
    ) -> Mask:
        """Find the fill in a box. The other bands are read only if `some` could be fill."""
        filled = _near(some, self.value, self.tolerance)
        if self.zone is not None and filled.any():
            rows = (np.arange(window.row, window.row + window.height) / self.cell[0]).astype(int)
            cols = (np.arange(window.col, window.col + window.width) / self.cell[1]).astype(int)
            filled &= self.zone[np.ix_(rows, cols)]
        return filled & _near(read_all(), self.value, self.tolerance) if filled.any() else filled


def find_collar(
    read: ReadAll, whole: Window, dtype: str, bands: int, *, lossy: bool
) -> Collar | None:
    """Look for a corner that is black or white in all bands."""
    is_byte = dtype == "uint8"
    values = [65535] if dtype == "uint16" else []
    if bands >= 3 or (bands == 2 and not is_byte):  # two masks, say, are often both 0
        values += [0, 255] if is_byte else [0]
    if not values:
        return None
    noise = _JPEG_NOISE if lossy and is_byte else 0
    places = product((0, whole.height - 1), (0, whole.width - 1))
    corners = np.concatenate([read(Window(row, col, 1, 1), None) for row, col in places], axis=2)
    for value in values:
        if _near(corners, value, noise).any():
            return _traced(read, whole, value, noise) if noise or value == 255 else Collar(value)
    return None


def _traced(read: ReadAll, whole: Window, value: int, noise: int) -> Collar:
    from scipy import ndimage

    shape = min(whole.height, _CELLS), min(whole.width, _CELLS)
    cell = whole.height / shape[0], whole.width / shape[1]
    patches, _ = ndimage.label(_near(read(whole, shape), value, noise))
    at_edge = np.r_[patches[0], patches[-1], patches[:, 0], patches[:, -1]]
    zone = np.isin(patches, at_edge[at_edge > 0])
    margin = int(np.ceil((_JPEG_BLOCK if noise else 0) / min(cell))) + int(max(cell) > 1)
    zone = ndimage.maximum_filter(zone, 2 * margin + 1)
    return Collar(value, _JPEG_RINGING if noise else 0, zone, cell)


def _near(planes: Array | list[Array], value: int, tolerance: int) -> Mask:
    near = np.ones(planes[0].shape, bool)
    for plane in planes:
        near &= abs(plane.astype(np.int16) - value) <= tolerance if tolerance else plane == value
        if not near.any():
            break
    return near
