"""Array types, and grouping."""

from collections.abc import Mapping
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.floating[Any]]
"""float32 in the kernels and in files."""
type Bytes = NDArray[np.uint8]
type Mask = NDArray[np.bool_]
type Indices = NDArray[np.signedinteger[Any]]
"""Positions in another array, or the numbers of groups or folds."""
type Labels = NDArray[np.integer[Any]]
"""Classes, as codes or as positions in a legend."""


def looked_up(codes: Array, table: Mapping[int, int], default: int, dtype: Any) -> Array:
    """Whole numbers through a table, with `default` for those that it lacks."""
    if codes.dtype == dtype == np.uint8:
        return translated(codes, bytes(map(table.get, range(256), repeat(default))))
    keys = np.array(sorted(table) or [0], np.int64)
    values = np.array([table.get(key, default) for key in keys.tolist()], dtype)
    low, span = int(keys[0]) - 1, int(keys[-1] - keys[0]) + 3
    if span > 2**16:
        at = np.searchsorted(keys, codes).clip(max=len(keys) - 1)
        return np.where(keys[at] == codes, values[at], values.dtype.type(default))
    dense = np.full(span, default, dtype)
    dense[keys - low] = values
    return dense.take(np.subtract(codes, low, dtype=np.intp), mode="clip")


def translated(values: Bytes, table: bytes) -> Bytes:
    """Through a table of 256 bytes. NumPy would first widen each value to eight."""
    return np.frombuffer(bytearray(values).translate(table), np.uint8).reshape(values.shape)


def rank_within(groups: Array) -> Array:
    """For each element, how many earlier ones are in its group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def interleave_groups(groups: Array, among: Array, seed: int) -> Array:
    """These positions in random order, but with one of each group before a second of any."""
    shuffled = np.random.default_rng(seed).permutation(among)
    return shuffled[np.argsort(rank_within(groups[shuffled]), kind="stable")]


def is_significant(gains: Array, errors: float, least: float = 0) -> bool:
    """Whether their mean is above `least`, and more than so many standard errors above 0."""
    return bool(gains.mean() > max(least, errors * gains.std() / np.sqrt(len(gains))))


def group_weights(groups: Indices) -> Floats:
    """Weigh each element so that its group counts once."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return 1 / sizes[group]


def group_means(values: Floats, groups: Indices) -> Floats:
    group = np.unique(groups, return_inverse=True)[1]
    return np.bincount(group, values) / np.bincount(group)


def members(groups: Array) -> list[Array]:
    """The positions of each group's elements, by rising group."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(order) else []


def by_cell(rows: Array, cols: Array, side: int) -> list[Array]:
    """The positions of the pixels in each square of a lattice, row by row."""
    return members(rows // side * 2**31 + cols // side)


def runs(ids: Array) -> tuple[Array, Array]:
    """The value and length of each stretch of equal values, which in a map are few."""
    flat = ids.ravel()
    starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
    return flat[starts], np.diff(starts, append=len(flat))
