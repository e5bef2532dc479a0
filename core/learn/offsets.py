"""Class offsets that make a map's class totals match known shares."""

import numpy as np

from ..arrays import Array, Floats

_MOST = np.log(100)  # past this, a class is forced onto pixels that look nothing like it


def fit_offsets(probabilities: Floats, shares: Array) -> Floats:
    """Offsets to the log probabilities of a sample of the map's pixels.

    Each class in turn gets the offset that gives it exactly its share, until they settle.
    """
    scores = np.log(probabilities.astype(float) + 1e-9)
    offsets = np.zeros(len(shares))
    for _ in range(30):
        before = offsets.copy()
        for label, share in enumerate(shares):
            rivals = np.delete(scores + offsets[:, None], label, axis=0).max(axis=0)
            offsets[label] = np.quantile(rivals - scores[label], share).clip(-_MOST, _MOST)
        if np.allclose(before, offsets, atol=1e-3):
            break
    return (offsets - shares @ offsets).astype(np.float32)


def shifted(probabilities: Floats, offsets: Floats) -> Floats:
    """Of shape (classes, pixels), and adding up to 1 again."""
    weighted = probabilities * np.exp(offsets)[:, None]
    return weighted / weighted.sum(axis=0)
