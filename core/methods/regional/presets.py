"""The recipes of regional mapping."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...catalogue.learners import BLEND
from ...catalogue.mapping import (
    AS_THEY_ARE,
    COMPONENTS,
    INDICES,
    NEIGHBOURHOOD,
    OURS,
    PAPER,
    SEASON,
    TERRAIN,
    TEXTURE,
)


@dataclass(frozen=True)
class Preset:
    families: tuple[str, ...]
    learner: str = "LightGBM"
    rivals: tuple[str, ...] = ()
    radius: int = 0
    adapts: bool = False
    """Whether training looks at the image too, and makes up for hand-picked samples."""
    details: bool = False
    """Whether smoothing keeps edges and lines. It needs `adapts`."""

    def overruled(self, families: Sequence[str] | None, radius: int | None) -> Preset:
        """Apply FEATURES and SMOOTHING, if they are given. A given radius is a plain mean."""
        preset = replace(self, families=tuple(families)) if families else self
        return preset if radius is None else replace(preset, radius=radius, details=False)


PRESETS = {
    OURS: Preset(
        (INDICES, COMPONENTS, SEASON, NEIGHBOURHOOD, TERRAIN),
        BLEND,
        radius=5,
        adapts=True,
        details=True,
    ),
    PAPER: Preset((INDICES, TEXTURE, TERRAIN), rivals=("Random forest", "LightGBM", "Stacking")),
    AS_THEY_ARE: Preset((TERRAIN,)),
}
