"""Where a downloaded raster came from, as a tag in its file."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

from ..raster.source import Raster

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
    def of(cls, raster: Raster) -> Provenance | None:
        try:
            found = cls(**json.loads(raster.dataset.get_tag_item(TAG)))
            return found if all(isinstance(day, str) for day in found.scenes.values()) else None
        except (ValueError, TypeError, AttributeError):
            return None

    @property
    def dates(self) -> list[str]:
        return sorted(set(self.scenes.values()))

    @property
    def tags(self) -> dict[str, str]:
        """Our own, and the two that any GIS shows."""
        days = " to ".join(dict.fromkeys([self.dates[0], self.dates[-1]]))
        return {
            TAG: json.dumps(asdict(self)),
            "TIFFTAG_COPYRIGHT": f"{self.credit}. Licence: {self.licence}.",
            "TIFFTAG_IMAGEDESCRIPTION": f"{self.product}, {days}, from {self.catalogue}",
        }
