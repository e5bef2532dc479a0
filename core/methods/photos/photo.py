"""One file of a photo folder, and what has become of it."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from ...catalogue.photos import USED

NO_POSITION, SET_ASIDE = "no position", "no land cover"
DOUBTFUL = "among the least sure of its class"


def store() -> Path:
    """Give the folder for embeddings, previews and models that were put there by hand."""
    chosen = os.environ.get("LANDWEAVE_PHOTOS")
    return Path(chosen).expanduser() if chosen else user_data_path("landweave", False) / "photos"


@dataclass
class Photo:
    path: Path
    name: str
    """Its path below the folder."""
    status: str = USED
    """Or the first reason why it is not."""
    stamp: str = ""
    """Changes when the file does."""
    place: tuple[float, float] | None = None
    """Longitude and latitude."""
    heading: float | None = None
    taken: str | None = None
    """In ISO 8601, as precisely as it is known."""
    source: str = ""
    label: int | None = None
    """A position in the legend."""
    confidence: float | None = None
    checked: str | None = None
    """The name of the class that a person gave it."""
    surveyed: str = ""
    """Its class in the table of positions."""
    dissimilarity: float | None = None
    """From the photos that the model was trained on."""

    @property
    def subfolder(self) -> str:
        """The first one in its path, if it has any."""
        return self.name.partition("/")[0] if "/" in self.name else ""

    @property
    def used(self) -> bool:
        return self.status == USED

    @property
    def preview(self) -> Path:
        """Where a small copy is kept, if QGIS could not show the file itself upright."""
        return store() / "previews" / f"{self.stamp}.jpg"

    def leave_out(self, reason: str) -> None:
        if self.used:
            self.status = reason


def place_at(longitude: float, latitude: float) -> tuple[float, float] | None:
    """Check a position, and give None for none. Cameras and tables write 0, 0 without a fix."""
    real = abs(longitude) <= 180 and abs(latitude) <= 90 and (longitude or latitude)
    return (longitude, latitude) if real else None
