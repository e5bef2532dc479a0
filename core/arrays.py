"""Array types, and grouping."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.floating[Any]]
"""float32 in the kernels and in files."""
type Bytes = NDArray[np.uint8]
type Mask = NDArray[np.bool_]


def rank_within(groups: Array) -> Array:
    """For each element, how many earlier ones are in its group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def members(groups: Array) -> list[Array]:
    """The positions of each group's elements, by rising group."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(order) else []


def by_cell(rows: Array, cols: Array, side: int) -> list[Array]:
    """The positions of the pixels in each square of a lattice, row by row."""
    return members(rows // side * 2**31 + cols // side)
