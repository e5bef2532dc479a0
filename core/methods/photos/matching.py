"""Label photos with no training, by how well each description fits them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.special import logsumexp, softmax

from ...arrays import Floats, Mask
from ...feedback import Feedback
from .descriptions import Descriptions
from .embedding import sentence_vectors
from .hub import Backbone

_SOFTNESS = 2  # above 1, several descriptions that fit well outweigh one that fits a little better
_FOR_NUMBER = 1.5  # at _SOFTNESS, a class with one description would take the doubtful photos
_PHOTOS_PER_NEIGHBOUR = 20  # in a small folder, the nearest photo is not a similar one
_CELLS = 2**23


@dataclass(frozen=True)
class Matcher:
    """Descriptions, and the vector of each."""

    described: Descriptions
    vector_of: Mapping[str, Floats]

    @classmethod
    def of(
        cls, described: Descriptions, backbone: Backbone, threads: int, feedback: Feedback
    ) -> Matcher:
        texts = [text for group in _with_broad_classes(described) for text in group]
        vectors = sentence_vectors(list(map(_sentence, texts)), backbone, threads, feedback)
        return cls(described, dict(zip(texts, vectors, strict=True)))

    def shows_cover(self, vectors: Floats) -> Mask:
        """Tell which photos show land cover."""
        return self._scores(vectors, _with_broad_classes(self.described)).argmax(axis=1) > 0

    def probabilities(self, vectors: Floats, neighbours: int) -> Floats:
        scores = self._scores(vectors, list(self.described.of_class.values()))
        return among_lookalikes(softmax(scores, axis=1), vectors, neighbours)

    def _scores(self, vectors: Floats, groups: Sequence[Sequence[str]]) -> Floats:
        """Score photos for each group by a soft maximum, less a charge for its number of tries."""
        scores = []
        for group in groups:
            fits = vectors @ np.array([self.vector_of[text] for text in group]).T
            best = _SOFTNESS * logsumexp(fits / _SOFTNESS, axis=1)
            scores.append(best - _FOR_NUMBER * np.log(len(group)))
        return np.stack(scores, axis=1)


def _with_broad_classes(described: Descriptions) -> list[Sequence[str]]:
    """List no cover, and then each class. A view that the user's classes miss is still a view."""
    broad = Descriptions.built_in().of_class.values()
    return [described.of_no_cover, *described.of_class.values(), *broad]


def among_lookalikes(values: Floats, vectors: Floats, most: int) -> Floats:
    """Average values over each photo and up to `most` others that look like it.

    Two photos are averaged only if each is among the other's nearest, so that one lake among a
    thousand fields stays a lake.
    """
    count = len(vectors)
    if not (nearest := min(most, count // _PHOTOS_PER_NEIGHBOUR)):
        return values
    neighbours = np.empty((count, nearest), np.intp)
    for rows in np.array_split(np.arange(count), count * count // _CELLS + 1):
        distances = -(vectors[rows] @ vectors.T)
        distances[np.arange(len(rows)), rows] = np.inf
        neighbours[rows] = np.argpartition(distances, nearest, axis=1)[:, :nearest]
    pairs = np.repeat(np.arange(count), nearest), neighbours.ravel()
    near = coo_array((np.ones(neighbours.size), pairs), (count, count)).tocsr()
    mutual = near.multiply(near.T)
    return (values + mutual @ values) / (1 + mutual.sum(axis=1))[:, None]


def _sentence(text: str) -> str:
    return text if "photo" in text.casefold() else f"a photo of {text.rstrip('.')}."
