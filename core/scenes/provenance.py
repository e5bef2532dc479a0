"""Where downloaded data came from, as a tag in its file."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass

TAG = "LANDWEAVE_SOURCE"


@dataclass(frozen=True)
class Provenance:
    product: str
    catalogue: str
    licence: str
    credit: str
    scenes: dict[str, str]
    """The date of each scene or tile, by its id in the catalogue."""

    @classmethod
    def from_tags(cls, tags: Mapping[str, str]) -> Provenance | None:
        """Read it from a raster's or a layer's metadata. None if it is not there, or damaged."""
        try:
            found = cls(**json.loads(tags[TAG]))
            texts = (found.product, found.catalogue, found.licence, found.credit, *found.dates)
        except (KeyError, ValueError, TypeError, AttributeError):
            return None
        return found if found.scenes and all(isinstance(text, str) for text in texts) else None

    @property
    def dates(self) -> list[str]:
        return sorted(set(self.scenes.values()))

    @property
    def period(self) -> str:
        return " to ".join(dict.fromkeys([self.dates[0], self.dates[-1]]))

    @property
    def notice(self) -> str:
        return f"{self.credit}. Licence: {self.licence}."

    @property
    def tags(self) -> dict[str, str]:
        """Our own, and the two that any GIS shows."""
        return {
            TAG: json.dumps(asdict(self)),
            "TIFFTAG_COPYRIGHT": self.notice,
            "TIFFTAG_IMAGEDESCRIPTION": f"{self.product}, {self.period}, from {self.catalogue}",
        }
