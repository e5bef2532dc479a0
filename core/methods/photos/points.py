"""The layer of photos: writing it, and reading back what a person has checked in it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ...arrays import Array
from ...catalogue import Layer
from ...errors import LandweaveError
from ...legends.legend import Legend
from ...vector.layer import Vectors, texts_of
from ...vector.writing import write_vectors
from .photo import Photo
from .table import WGS84

_SHAPEFILE_BYTES = 254


def texts(values: Sequence[object]) -> Array:
    """Make a text column with nulls."""
    return np.array([printable(str(value)) if value else None for value in values], object)


def numbers(values: Sequence[Any], kind: type) -> Array:
    return np.ma.array([value or 0 for value in values], kind, mask=[v is None for v in values])


def printable(name: str) -> str:
    """Make valid text of a file's name, which need not be."""
    return name.encode(errors="replace").decode()


def write_points(
    path: Path, photos: Sequence[Photo], legend: Legend, more: Mapping[str, Array]
) -> None:
    classes = [None if p.label is None else legend.categories[p.label] for p in photos]
    fields = {
        "file": texts([photo.name for photo in photos]),
        "status": texts([photo.status for photo in photos]),
        "class": numbers([category and category.code for category in classes], np.int32),
        "class_name": texts([category and category.name for category in classes]),
        "confidence": numbers([photo.confidence for photo in photos], float),
        "unlike": numbers([photo.dissimilarity for photo in photos], float),
        "surveyed": texts([photo.surveyed for photo in photos]),
        "checked": texts([photo.checked for photo in photos]),
        **more,
        "taken": texts([photo.taken for photo in photos]),
        "heading": numbers([photo.heading for photo in photos], float),
        "source": texts([photo.source for photo in photos]),
        "colour": texts([category and category.colour for category in classes]),
        "path": texts([photo.path for photo in photos]),
        "preview": texts([p.stamp and p.preview.exists() and p.preview for p in photos]),
    }
    longest = max(len(text.encode()) for text in fields["path"])
    if path.suffix.lower() == ".shp" and longest > _SHAPEFILE_BYTES:
        raise LandweaveError("The photos' paths are too long for a shapefile: choose a GeoPackage.")
    shapes = np.array([photo.place and shapely.Point(photo.place) for photo in photos], object)
    write_vectors(path, shapes, "Point", WGS84, fields)


def read_checked(layer: Layer) -> dict[str, str]:
    """Read the class that a person gave, by the photo's path below its folder."""
    vectors = Vectors.read(layer)
    pairs = zip(texts_of(vectors.field("file")), texts_of(vectors.field("checked")), strict=True)
    return {name: label for name, label in pairs if label}
