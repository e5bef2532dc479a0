"""Labelled photos beside what the maps say at their places."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Floats, members
from .photo import Photo
from .spots import moved, spots

_SURE, _LEAST_SHARE, _FEWEST_SPOTS = 0.9, 0.5, 10


@dataclass
class Sighting:
    photo: Photo
    place: tuple[float, float]
    """Where the map is read."""
    mapped: list[int]
    """Each map's label there."""
    near: list[list[int]]
    """Each map's labels within the tolerance."""
    label: int
    """The photo's, which a person may have corrected."""
    spot: int = 0

    @property
    def weight(self) -> float:
        """A person outweighs any number of the model's votes."""
        return 1e6 if self.photo.checked else self.photo.confidence or 0

    def shown(self, which: int) -> int:
        """Give the class that a map is credited with."""
        return self.label if self.label in self.near[which] else self.mapped[which]


def viewed_places(photos: Sequence[Photo], distance: float) -> Array:
    """Ahead of each photo that has a heading."""
    places = np.array([photo.place for photo in photos]).reshape(-1, 2)
    ahead = np.array([bool(distance) and photo.heading is not None for photo in photos], bool)
    headings = np.array([photo.heading or 0 for photo in photos])
    places[ahead] = moved(places[ahead], headings[ahead], np.full(ahead.sum(), distance))
    return places


def number_spots(sightings: Sequence[Sighting], radius: float) -> None:
    firsts = spots(np.array([sighting.place for sighting in sightings]), radius)
    for sighting, number in zip(sightings, np.unique(firsts, return_inverse=True)[1], strict=True):
        sighting.spot = int(number) + 1


def one_per_spot(sightings: Sequence[Sighting]) -> list[Sighting]:
    """Keep each spot's surest photo of the class with the most confidence in all."""
    chosen = []
    for positions in members(np.array([sighting.spot for sighting in sightings])):
        at_spot = [sightings[at] for at in positions]
        votes = np.bincount(
            [sighting.label for sighting in at_spot], [sighting.weight for sighting in at_spot]
        )
        chosen.append(max(at_spot, key=lambda sighting: (votes[sighting.label], sighting.weight)))
    return chosen


def doubtful_spots(sightings: Sequence[Sighting]) -> set[int]:
    """Find the least sure spots, in the same share of each of the model's classes.

    One threshold would drop the classes that the model is shy of, and the map's errors in them.
    The share that stays is that of sure spots in the hardest class, and at least half.
    """
    labelled = [
        sighting for sighting in one_per_spot(sightings) if sighting.photo.label is not None
    ]
    labels = np.array([sighting.photo.label for sighting in labelled])
    confidence: Floats = np.array([sighting.photo.confidence for sighting in labelled])
    classes = [labels == label for label in np.unique(labels)]
    shares = [
        np.mean(confidence[in_class] >= _SURE)
        for in_class in classes
        if in_class.sum() >= _FEWEST_SPOTS
    ]
    kept = max(min(shares, default=1), _LEAST_SHARE)
    least = np.zeros(len(labelled))
    for in_class in classes:
        least[in_class] = np.quantile(confidence[in_class], 1 - kept, method="lower")
    below = (labelled[at] for at in np.flatnonzero(confidence < least))
    return {sighting.spot for sighting in below if not sighting.photo.checked}
