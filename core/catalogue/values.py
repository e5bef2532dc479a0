"""The values that parameters take, beyond text and numbers."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePath

SOURCE_ID = "landweave_source_id"
"""In a copy of a QGIS layer, the field that holds each feature's id in the original."""


def exists(text: str) -> bool:
    """Whether any text, however long or odd, names a file or folder."""
    return os.path.exists(text)  # noqa: PTH110  # unlike Path.exists, this never raises


def is_table(path: str) -> bool:
    return path.lower().endswith((".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"))


def is_read_whole(path: str) -> bool:
    """Whether the engine must get the file itself, since QGIS would open only a part of it."""
    return is_table(path) or path.lower().endswith((".kml", ".kmz", ".gpx", ".scp", ".scpx"))


def holds_scenes(path: str) -> bool:
    """Whether it is a folder or an archive, and not one raster. A few formats are folders too."""
    if not exists(path):
        return False
    if Path(path).is_dir():
        return not (path.lower().endswith((".zarr", ".gdb")) or Path(path, "hdr.adf").exists())
    return path.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz"))


@dataclass(frozen=True)
class Layer:
    """A GDAL source, with what a QGIS project says about it."""

    source: str
    name: str
    crs: str | None = None
    nodata: tuple[tuple[int, float, float], ...] = ()
    """More nodata ranges, as (band, lowest, highest)."""
    ignore_nodata: tuple[int, ...] = ()
    """Bands whose own nodata value is data."""
    origin: str | None = None
    """For a copy: the file or source that it was taken from."""
    layer_id: str | None = None
    classes: tuple[tuple[int, str, str], ...] = ()
    """The code, label and colour of each class that a raster's style shows."""
    style: str | None = None
    """A vector layer's renderer, as QGIS saves it in XML. If None, its file's style is read."""
    encoding: str | None = None
    """The encoding in which QGIS reads a table's text."""

    @classmethod
    def at(cls, source: str) -> Layer:
        """Named after its file, and never with a password from an address or a connection."""
        public = re.split(r"[?|]|\b(?:password|pwd)\b", source, flags=re.IGNORECASE)[0]
        return cls(source, PurePath(public).name.rpartition("@")[2] or public)

    @property
    def path(self) -> str:
        return self.source.split("|")[0]

    @property
    def options(self) -> dict[str, str]:
        """What follows the path, as in roads.gpkg|layername=main."""
        return dict(option.partition("=")[::2] for option in self.source.split("|")[1:])

    @property
    def file(self) -> str | None:
        """The user's own file, with the layer in it. None for a database, which has passwords."""
        path, bar, options = (self.source if self.origin is None else self.origin).partition("|")
        return f"{Path(path).absolute()}{bar}{options}" if exists(path) else None


@dataclass(frozen=True)
class Extent:
    bounds: tuple[float, float, float, float]
    """West, south, east, north."""
    crs: str | None = None
