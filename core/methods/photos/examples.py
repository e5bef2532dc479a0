"""Labelled photos to train and test on, from a folder for each class or a survey's table."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Indices, Labels
from ...catalogue import Layer
from ...errors import LandweaveError
from ...feedback import Feedback
from ...legends.legend import Legend
from ...text import plural
from ...vector.classes import read_classes
from ...vector.layer import Vectors
from .descriptions import photo_legend
from .photo import Photo
from .points import texts
from .spots import spots
from .table import WGS84

FEWEST = 5


@dataclass(frozen=True)
class PhotoSet:
    photos: Sequence[Photo]
    labels: Labels
    spots: Indices
    """Photos of one spot look alike, so they share a number."""

    @classmethod
    def of(cls, files: Sequence[Photo], radius: float) -> PhotoSet:
        """Gather those that are still used."""
        photos = [photo for photo in files if photo.used]
        firsts = np.arange(len(photos))
        placed = np.flatnonzero([photo.place is not None for photo in photos])
        firsts[placed] = placed[spots(np.array([photos[i].place for i in placed.tolist()]), radius)]
        labels = np.array([photo.label for photo in photos], np.int64)
        return cls(photos, labels, np.unique(firsts, return_inverse=True)[1])

    def subset(self, rows: Indices) -> PhotoSet:
        return PhotoSet([self.photos[row] for row in rows], self.labels[rows], self.spots[rows])


@dataclass(frozen=True)
class Examples:
    """Every file of the training folder and of the test folder, if there is one."""

    training: Sequence[Photo]
    testing: Sequence[Photo]
    folders: Sequence[str]
    legend: Legend
    radius: float

    @property
    def files(self) -> list[Photo]:
        return [*self.training, *self.testing]

    def drop_repeats(self) -> None:
        """Leave out copies, and test photos from the spot of a training photo."""
        _drop_copies(self.files)
        both, trained = PhotoSet.of(self.files, self.radius), sum(p.used for p in self.training)
        seen = np.isin(both.spots[trained:], both.spots[:trained])
        for photo in both.subset(trained + np.flatnonzero(seen)).photos:
            photo.leave_out("from the spot of a training photo")

    def usable(self) -> tuple[PhotoSet, PhotoSet]:
        """Give the training and test photos that are still used, or refuse too few."""
        training, testing = (PhotoSet.of(p, self.radius) for p in (self.training, self.testing))
        for label, name in enumerate(self.legend.names):
            if (count := len(set(training.spots[training.labels == label]))) < FEWEST:
                raise LandweaveError(
                    f"“{self.folders[0]}” has usable photos of “{name}” from only "
                    f"{plural(count, 'spot')}: add some, to at least {FEWEST}, or remove that "
                    "class."
                )
        if self.testing and not testing.photos:
            reasons = ", ".join(sorted({photo.status for photo in self.testing}))
            raise LandweaveError(
                f"No photo of “{self.folders[1]}” can test the model ({reasons}): give other "
                "photos, or leave VALIDATION empty."
            )
        return training, testing


def assign_labels(
    photos: Sequence[Photo],
    folder: str,
    field: str | None,
    class_list: Layer | None,
    feedback: Feedback,
) -> Legend:
    """Label each photo from the table's `field`, or without one from its first subfolder."""
    used = [photo for photo in photos if photo.used]
    given = texts([photo.surveyed if field else photo.subfolder for photo in used])
    if (count := len(set(given) - {None})) < 2:
        in_column = f"{plural(count, 'class', 'classes')} in the column “{field}”"
        held = in_column if field else f"{plural(count, 'subfolder')} with photos"
        raise LandweaveError(
            f"“{folder}” has {held}: give it one for each of two classes or more, as "
            "subfolders or in the CLASS_FIELD of a PHOTO_TABLE."
        )
    layer = Vectors.numbered(folder, WGS84, np.full(len(used), None), field or "subfolder", given)
    classes = read_classes(layer, field or "subfolder", feedback, None, class_list)
    shown = set(classes.codes[classes.known].tolist())
    legend = Legend(tuple(category for category in classes.legend if category.code in shown))
    for photo, label, known in zip(
        used, legend.positions(classes.codes), classes.known, strict=True
    ):
        if known:
            photo.label = int(label)
        else:
            photo.leave_out("no class in the table" if field else "in no class's folder")
    if len(legend) < 2:
        raise LandweaveError(f"The photos of “{folder}” have only one class: add another.")
    return (
        legend
        if class_list
        else photo_legend({category.code: category.name for category in legend})
    )


def _drop_copies(photos: Sequence[Photo]) -> None:
    """Leave out all but the first of identical files, or all if their classes differ."""
    by_size, by_content = defaultdict(list), defaultdict(list)
    for photo in (photo for photo in photos if photo.used):
        by_size[photo.path.stat().st_size].append(photo)
    for photo in (photo for alike in by_size.values() if len(alike) > 1 for photo in alike):
        with photo.path.open("rb") as file:
            by_content[hashlib.file_digest(file, "sha256").digest()].append(photo)
    for copies in by_content.values():
        if len({photo.label for photo in copies}) > 1:
            for photo in copies:
                photo.leave_out("given two classes")
        for photo in copies[1:]:
            photo.leave_out("a copy of another photo")
