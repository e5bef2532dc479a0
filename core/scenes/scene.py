"""One acquisition: where its bands and its cloud mask are, and how its values are scaled."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from enum import Enum

import numpy as np

from ..arrays import Array, Mask
from ..catalogue import Layer


class Clouds(Enum):
    """How a mask says that a pixel is clear. Snow is land cover, so it is clear."""

    SCL = "scl"
    QA_PIXEL = "qa_pixel"
    FMASK = "fmask"
    NONZERO = "cloud"

    def clear(self, codes: Array) -> Mask:
        if self is Clouds.QA_PIXEL:  # bits 0 to 4: fill, dilated cloud, cirrus, cloud, shadow
            return codes & 0b11111 == 0
        if self is Clouds.NONZERO:
            return codes == 0
        # SCL: dark, vegetation, bare, water, unclassified, snow. Fmask: land, water, snow.
        return np.isin(
            codes, (2, 4, 5, 6, 7, 11) if self is Clouds.SCL else (0, 1, 3), kind="table"
        )


@dataclass(frozen=True)
class Channel:
    layer: Layer
    band: int = 1
    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Scene:
    name: str
    taken: date | None
    bands: dict[str, Channel]
    """By role, or else by name."""
    mask: tuple[Channel, Clouds] | None
    platform: str | None = None
    """Known for products. Scenes of one platform and date are parts of one view."""
