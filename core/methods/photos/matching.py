"""Label photos with no training, by how well each description fits them."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.special import logsumexp, softmax

from ...arrays import Floats, Mask
from ...feedback import Feedback
from .descriptions import Descriptions
from .embedding import sentence_vectors
from .hub import Backbone

_PHOTOS_PER_NEIGHBOUR = 20  # in a small folder, the nearest photo is not a similar one
_CELLS = 2**23


def class_scores(
    vectors: Floats, groups: Sequence[Sequence[str]], backbone: Backbone, feedback: Feedback
) -> Floats:
    """Score photos for each group. Any of its descriptions may fit; having many earns nothing."""
    sentences = [_sentence(text) for group in groups for text in group]
    ends = np.cumsum([len(group) for group in groups])[:-1]
    parts = np.split(sentence_vectors(sentences, backbone, feedback), ends)
    return np.stack(
        [
            logsumexp(vectors @ sentences_of_group.T, axis=1, b=1 / len(sentences_of_group))
            for sentences_of_group in parts
        ],
        axis=1,
    )


def shows_cover(
    vectors: Floats, described: Descriptions, backbone: Backbone, feedback: Feedback
) -> Mask:
    """Tell which photos show land cover.

    The broad classes take part too, so a view that the user's classes miss is still a view.
    """
    groups = [described.of_no_cover, *described.of_class.values()]
    groups += Descriptions.built_in().of_class.values()
    return class_scores(vectors, groups, backbone, feedback).argmax(axis=1) > 0


def probabilities(
    vectors: Floats, described: Descriptions, backbone: Backbone, most: int, feedback: Feedback
) -> Floats:
    scores = class_scores(vectors, list(described.of_class.values()), backbone, feedback)
    return among_lookalikes(softmax(scores, axis=1), vectors, most)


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
