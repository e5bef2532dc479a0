"""What a catalogue entry is made of."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class Kind(Enum):
    """A parameter's type. Each value is its description in the reference."""

    RASTER = "raster"
    RASTERS = "rasters"
    VECTOR = "points, polygons or a table with coordinates"
    POLYGONS = "polygons"
    SHAPES = "points, lines or polygons"
    VECTORS = "vector layers"
    MAP = "raster or polygons"
    MAPS = "rasters or polygons"
    FIELD = "field"
    BAND = "band"
    FILE = "file"
    FILES = "files, folders or archives"
    LEGENDS = "built-in legends or tables"
    FOLDER = "folder"
    TEXT = "text"
    INTEGER = "whole number"
    NUMBER = "number"
    BOOLEAN = "yes or no"
    CHOICE = "choice"
    CHOICES = "choices"
    EXTENT = "extent"
    CRS = "CRS"
    RASTER_OUT = "new raster"
    VECTOR_OUT = "new vector layer"
    TABLE_OUT = "new table"
    FILE_OUT = "new file"


ONE_LAYER = (Kind.RASTER, Kind.VECTOR, Kind.POLYGONS, Kind.SHAPES, Kind.MAP)
MANY_LAYERS = (Kind.RASTERS, Kind.VECTORS, Kind.MAPS, Kind.FILES)


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    label: str
    help: str
    required: bool = False
    default: object = None
    advanced: bool = False
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    parent: str | None = None
    """The layer that a field or band belongs to, or the maps that legends are for."""
    offered: tuple[str, ...] = ()
    """Values that the dialog lists for a text or file. Any other may still be given."""
    fields_of: tuple[str, ...] = ()
    """Parameters whose layers' fields the dialog lists. Any other may still be typed."""
    classes_of: tuple[str, ...] = ()
    """Parameters whose change maps' classes the dialog lists for a text."""
    extensions: tuple[str, ...] = ()
    ticked: bool = False
    """Whether the dialog writes this optional output unless told otherwise."""

    @property
    def is_output(self) -> bool:
        return self.kind in (Kind.RASTER_OUT, Kind.VECTOR_OUT, Kind.TABLE_OUT, Kind.FILE_OUT)

    @property
    def summary(self) -> str:
        """Its type, range and default, in a few words."""
        parts = [" | ".join(self.choices) or self.kind.value]
        if self.limits and self.limits[1] < 1e5:
            parts[0] += f" from {self.limits[0]:g} to {self.limits[1]:g}"
        if self.required:
            parts.append("required")
        elif self.default is not None:
            parts.append(f"default {self.default}")
        return "; ".join(parts)


@dataclass(frozen=True)
class Result:
    """A number or text that an algorithm gives back."""

    name: str
    label: str
    is_number: bool = True


@dataclass(frozen=True)
class Algorithm:
    id: str
    title: str
    group: str
    help: str
    """Paragraphs of plain text. The first says when to use the algorithm."""
    parameters: tuple[Parameter, ...]
    module: str
    """The module under `core.jobs` with a function named `id`."""
    results: tuple[Result, ...] = ()
    tags: str = ""

    def parameter(self, name: str) -> Parameter | None:
        return next((parameter for parameter in self.parameters if parameter.name == name), None)
