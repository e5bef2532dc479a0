"""Legends for the change between two maps."""

import numpy as np

from ..arrays import Array
from .colours import faded, spare_colour
from .legend import MAX_CODE, Legend

_LARGEST_CHANGES = 8

type Coding = tuple[Legend, Array]
"""A legend, and its code for each cell of the transition matrix, with nodata after the last."""


def from_to(legend: Legend, hectares: Array) -> Coding:
    """A class for each pair that occurs."""
    return _coding(legend, hectares, hectares > 0)


def strata(legend: Legend, hectares: Array) -> Coding:
    """Few enough classes to sample: what is stable, the largest changes, and other change."""
    stable = np.eye(len(legend), dtype=bool)
    largest = np.argsort(-np.where(stable, 0, hectares), axis=None, kind="stable")[
        :_LARGEST_CHANGES
    ]
    own = stable.copy()
    own.flat[largest] = True
    return _coding(legend, hectares, own & (hectares > 0))


def _coding(legend: Legend, hectares: Array, own: Array) -> Coding:
    parts = legend.codes
    if parts.min() < 0 or parts.max() ** 2 * 100 > MAX_CODE:  # no room to write both codes
        parts = np.arange(1, len(legend) + 1)
    codes = parts[:, None] * 10 ** max(len(str(parts.max())), 2) + parts
    names, colours = {}, {}
    for turn, (a, b) in enumerate(np.argwhere(own)):
        before = legend.categories[a]
        after = legend.categories[b]
        code = int(codes[a, b])
        names[code] = f"Stable {before.name}" if a == b else f"{before.name} → {after.name}"
        colours[code] = faded(before.colour) if a == b else spare_colour(turn)
    other = int(codes.max()) + 1
    if (hectares[~own] > 0).any():
        names[other], colours[other] = "Other change", "#444444"
    coded = Legend.named(names, colours)
    table = np.where(own, codes, np.where(hectares > 0, other, coded.nodata))
    return coded, np.append(table, coded.nodata).astype(coded.dtype)
