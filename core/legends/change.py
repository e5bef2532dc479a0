"""Legends for the change between two maps."""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from .colours import faded
from .legend import MAX_CODE, Category, Legend
from .transition_colours import transition_colour

OTHER, NO_CHANGE, CHANGE = "Other change", "No change", "Change"
_OTHER_COLOUR = "#444444"
_LARGEST_CHANGES = 8

type Coding = tuple[Legend, Array]
"""A legend, and its code for each cell of the transition matrix, with nodata after the last."""


def from_to(legend: Legend, hectares: Array) -> Coding:
    """Give a class to each pair that occurs."""
    return _coding(legend, hectares, hectares > 0)


def strata(legend: Legend, hectares: Array) -> Coding:
    """Give few enough classes to sample: what is stable, the largest changes, and other change."""
    stable = np.eye(len(legend), dtype=bool)
    largest = np.argsort(-np.where(stable, 0, hectares), axis=None, kind="stable")[
        :_LARGEST_CHANGES
    ]
    own = stable.copy()
    own.flat[largest] = True
    return _coding(legend, hectares, own & (hectares > 0))


def changed_or_not(legend: Legend) -> Coding:
    """Give 1 to each pair of different classes, and 0 to the others."""
    coded = Legend.named({0: NO_CHANGE, 1: CHANGE}, {0: "#e8e8e4", 1: "#d7191c"})
    return coded, np.append(1 - np.eye(len(legend)), coded.nodata).astype(coded.dtype)


def _coding(legend: Legend, hectares: Array, own: Array) -> Coding:
    parts = legend.codes
    if parts.min() < 0 or parts.max() ** 2 * 100 > MAX_CODE:  # no room to write both codes
        parts = np.arange(1, len(legend) + 1)
    codes = parts[:, None] * 10 ** max(len(str(parts.max())), 2) + parts
    classes = legend.categories
    found = [transition(int(codes[a, b]), classes[a], classes[b]) for a, b in np.argwhere(own)]
    other = int(codes.max()) + 1
    if (hectares[~own] > 0).any():
        found.append(Category(other, OTHER, _OTHER_COLOUR))
    coded = Legend(tuple(found))
    table = np.where(own, codes, np.where(hectares > 0, other, coded.nodata))
    return coded, np.append(table, coded.nodata).astype(coded.dtype)


def transition(code: int, before: Category, after: Category) -> Category:
    """Name and colour the class of pixels that went from one class to another, or stayed."""
    if before.code == after.code:
        return Category(code, f"Stable {before.name}", faded(before.colour))
    name = f"{before.name} → {after.name}"
    return Category(code, name, transition_colour(before.name, after.name))
