"""Decision fusion: the support for each class, from several maps or classifiers."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Bytes, Floats
from ..catalogue.fusing import CERTAINTY, MAJORITY
from ..jit import kernel

_NUDGE = 1e-4  # settles a tie, and shows in no share


def combine(members: Iterable[Floats], rule: str) -> Floats:
    """Fuse probabilities, which have classes as their first axis and are all 0 for no data."""
    total: Floats = np.zeros((), np.float32)
    for shares in members:
        if rule == MAJORITY:
            top = shares == np.maximum(shares.max(axis=0), np.float32(1e-9))
            votes = top / np.maximum(top.sum(axis=0, dtype=np.float32), 1)
            total = total + votes + np.float32(_NUDGE) * shares
        elif rule == CERTAINTY:
            total = total + (certainty(shares) + np.float32(_NUDGE)) * shares
        else:
            total = total + shares
    return total


def certainty(shares: Floats) -> Floats:
    """Sum the gaps between ranked probabilities, the k-th divided by k (Huang and Zhang 2013)."""
    ranked = np.sort(shares, axis=0)[::-1]
    gaps = (gap / np.float32(k) for k, gap in enumerate(ranked[:-1] - ranked[1:], 1))
    return sum(gaps, np.zeros_like(shares[0]))


@kernel
def majority(labels: Bytes) -> Bytes:
    """Vote among labels of shape (maps, rows, columns) with a halo of 1. 255 means none.

    A tie goes to the class with most votes in the 3 by 3 pixels around, then to the earlier map.
    """
    maps = labels.shape[0]
    height = labels.shape[1] - 2
    width = labels.shape[2] - 2
    out, votes = np.empty((height, width), np.uint8), np.empty(width, np.uint8)
    best, around = np.empty(width, np.uint16), np.empty(width, np.uint8)
    for row in range(height):
        target = out[row]
        best[:], target[:] = 0, 255
        for voter in range(maps):
            votes_cast = labels[voter, row + 1, 1:]
            votes[:], around[:] = 0, 0
            for other in range(maps):
                a, b, c = labels[other, row], labels[other, row + 1], labels[other, row + 2]
                for col in range(width):
                    label = votes_cast[col]
                    votes[col] += np.uint8(b[col + 1] == label)
                    around[col] += np.uint8(
                        (a[col] == label) + (a[col + 1] == label) + (a[col + 2] == label)
                        + (b[col] == label) + (b[col + 2] == label)
                        + (c[col] == label) + (c[col + 1] == label) + (c[col + 2] == label)
                    )  # fmt: skip
            for col in range(width):
                score = np.uint16(
                    (np.uint16(votes[col]) << 8 | around[col]) * (votes_cast[col] != 255)
                )
                ahead, label, held = score > best[col], votes_cast[col], target[col]
                target[col] = label if ahead else held
                best[col] = max(score, best[col])
    return out
