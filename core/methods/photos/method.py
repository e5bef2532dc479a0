"""Choose, of the labelled photos that lie on a map, those that count as its reference."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...catalogue.mapping import OURS
from ...catalogue.photos import PAPER
from .photo import DOUBTFUL
from .sightings import Sighting, doubtful_spots, number_spots, one_per_spot


@dataclass(frozen=True)
class Preset:
    min_confidence: float | None
    """If None, the least sure spots are left out, in the same share of each class."""


PRESETS = {OURS: Preset(min_confidence=None), PAPER: Preset(min_confidence=0.9)}


def choose_references(
    sightings: Sequence[Sighting], preset: Preset, radius: float
) -> list[Sighting]:
    """Keep the sure photos, and of those one at each spot. The others are marked as left out."""
    if (least := preset.min_confidence) is not None:
        for photo in (one.photo for one in sightings):
            if not photo.checked and (photo.confidence or 0) < least:
                photo.leave_out(f"confidence below {least:g}")
    elif sightings:
        number_spots(sightings, radius)
        doubtful = doubtful_spots(sightings)
        for one in sightings:
            if one.spot in doubtful:
                one.photo.leave_out(DOUBTFUL)
                one.spot = 0
    if not (sure := [one for one in sightings if one.photo.used]):
        return []
    number_spots(sure, radius)
    counted = one_per_spot(sure)
    standing = {id(one) for one in counted}
    for one in sure:
        if id(one) not in standing:
            one.photo.leave_out("at the spot of a photo that is counted")
    return counted
