"""Label a folder of photos. `verifymap` begins with the same steps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..arrays import Array, Floats
from ..catalogue.photos import FOR_LABELLING, FOR_SETTING_ASIDE
from ..errors import LandweaveError
from ..feedback import Feedback
from ..legends.legend import Legend
from ..methods.photos.classifier import Classifier, Tuned
from ..methods.photos.descriptions import Descriptions
from ..methods.photos.embedding import backbone_vectors, cached_vectors
from ..methods.photos.finding import find_photos
from ..methods.photos.hub import Backbone, find_backbone
from ..methods.photos.matching import Matcher
from ..methods.photos.photo import NO_POSITION, SET_ASIDE, Photo
from ..methods.photos.points import write_points
from ..methods.photos.report_parts import on_model
from ..methods.photos.table import SURVEYED, apply_rows, layer_rows, table_rows
from ..tables.reading import Row
from ..tables.writing import write_tables
from ..text import plural
from .job import Job
from .parameters import LabelphotosParameters, TrainphotosParameters, VerifymapParameters
from .shared.common import log_left_out


def labelphotos(job: Job[LabelphotosParameters]) -> dict[str, Any]:
    labeller = Labeller.of(job)
    photos = located_photos(job)
    labeller.label(photos, job.feedback.stage(0.05, 0.98))
    for photo in photos:
        if not photo.place:
            photo.leave_out(NO_POSITION)
    write_points(job.draft("OUTPUT"), photos, labeller.legend, {})
    labelled = Counter(labeller.legend.names[p.label] for p in photos if p.label is not None)
    job.feedback.info(f"Labelled {labelled.total():,} of {plural(len(photos), 'file')}.")
    for name, count in labelled.most_common():
        job.feedback.info(f"{name}: {plural(count, 'photo')}")
    for note in on_model(photos, labeller.legend):
        job.feedback.warn(note)
    reasons = left_out(photos)
    if unplaced := reasons.pop(NO_POSITION, 0):
        unplaced_photos = plural(unplaced, "labelled photo has", "labelled photos have")
        job.feedback.warn(f"{unplaced_photos} no position, and so no point on the map.")
    log_left_out(job, job.params.PHOTOS.name, reasons)
    return {"LABELLED": labelled.total()}


def left_out(photos: Sequence[Photo]) -> Counter[str]:
    return Counter(photo.status for photo in photos if not photo.used)


def located_photos(job: Job[LabelphotosParameters | VerifymapParameters]) -> list[Photo]:
    """Every file of PHOTOS, with what its EXIF and the table say."""
    rows = table_of(job)
    photos = find_photos(job.params.PHOTOS, job.threads, job.feedback.stage(0, 0.05))
    if rows:
        photos += apply_rows(rows, photos, job.feedback)
    return photos


def table_of(
    job: Job[TrainphotosParameters | LabelphotosParameters | VerifymapParameters],
) -> list[Row]:
    """Read the rows of PHOTO_TABLE or PHOTO_LAYER, if either is given."""
    table, layer, field = job.params.PHOTO_TABLE, job.params.PHOTO_LAYER, job.params.CLASS_FIELD
    if table and layer:
        raise LandweaveError("Give the positions as PHOTO_TABLE or as PHOTO_LAYER, not both.")
    rows = table_rows(table, field) if table else layer_rows(layer, field) if layer else []
    if field and not any(row[SURVEYED] for row in rows):
        raise LandweaveError(
            f"No PHOTO_TABLE or PHOTO_LAYER has classes in a column “{field}”: give one that has, "
            "or leave CLASS_FIELD empty."
        )
    return rows


@dataclass
class Labeller:
    """Descriptions of the classes, or a trained model."""

    job: Job[LabelphotosParameters | VerifymapParameters]
    described: Descriptions
    model: Classifier | None
    name: str = ""
    """What gave the labels, in words, once it has."""

    @classmethod
    def of(
        cls,
        job: Job[LabelphotosParameters | VerifymapParameters],
        usual: Callable[[], Descriptions] = Descriptions.built_in,
    ) -> Labeller:
        ways = {
            "MODEL": job.params.MODEL,
            "CLASSES": job.params.CLASSES,
            "CLASS_TABLE": job.params.CLASS_TABLE,
        }
        if len(given := [name for name, value in ways.items() if value]) > 1:
            raise LandweaveError(f"{' and '.join(given)} each say what the classes are: give one.")
        if job.params.MODEL and job.wants("DESCRIPTIONS"):
            raise LandweaveError("A trained MODEL has no descriptions: leave DESCRIPTIONS empty.")
        if job.params.MODEL:
            return cls(job, Descriptions.built_in(), Classifier.load(job.params.MODEL))
        if job.params.CLASS_TABLE:
            return cls(job, Descriptions.from_table(job.params.CLASS_TABLE), None)
        return cls(
            job, Descriptions.from_text(job.params.CLASSES) if job.params.CLASSES else usual(), None
        )

    @property
    def model_name(self) -> str:
        return self.job.params.MODEL.name if self.job.params.MODEL else ""

    @property
    def legend(self) -> Legend:
        return (self.model or self.described).legend

    def label(self, photos: Sequence[Photo], feedback: Feedback) -> None:
        """Those that are still used get a class, or are set aside."""
        if self.model:
            self._by_model(photos, self.model, feedback)
            return
        reader = self._reader(self.job.params.BACKBONE or FOR_LABELLING, feedback)
        self.name = f"the model {reader.name}"
        vectors, matcher = self._read(photos, reader, feedback)
        if matcher and len(vectors):
            found = matcher.probabilities(vectors, self.job.params.NEIGHBOURS)
            _assign(photos, found.argmax(axis=1), found.max(axis=1))
        if self.job.wants("DESCRIPTIONS"):
            write_tables(self.job.draft("DESCRIPTIONS"), {"Descriptions": self.described.rows()})

    def _by_model(self, photos: Sequence[Photo], model: Classifier, feedback: Feedback) -> None:
        """Label with a trained model. If it cannot read descriptions, another sets photos aside."""
        params = self.job.params
        self.name = f"the model “{self.model_name}”"
        if model.tuned:
            feedback = self._set_aside(photos, params.BACKBONE or FOR_SETTING_ASIDE, feedback)
            vectors = self._tuned_vectors(model.tuned, photos, feedback)
        elif (own := self._probed(model, feedback)).reads_text and params.SET_ASIDE:
            vectors = self._read(photos, own, feedback)[0]
        else:
            feedback = self._set_aside(photos, FOR_SETTING_ASIDE, feedback)
            vectors = backbone_vectors(photos, own, self.job.threads, feedback)
        if len(vectors):
            self._classify(photos, model, vectors)

    def _set_aside(self, photos: Sequence[Photo], name: str, feedback: Feedback) -> Feedback:
        """Set photos aside if that is wanted, and give what is left of the progress bar."""
        if not self.job.params.SET_ASIDE:
            return feedback
        self._read(photos, self._reader(name, feedback), feedback.stage(0, 0.4))
        return feedback.stage(0.4, 1)

    def _read(
        self, photos: Sequence[Photo], reader: Backbone, feedback: Feedback
    ) -> tuple[Floats, Matcher | None]:
        """Embed the photos that are not set aside, and the descriptions if there is any photo."""
        vectors = backbone_vectors(photos, reader, self.job.threads, feedback.stage(0, 0.9))
        if not len(vectors):
            return vectors, None
        matcher = Matcher.of(self.described, reader, self.job.threads, feedback.stage(0.9, 1))
        if not self.job.params.SET_ASIDE:
            return vectors, matcher
        cover = matcher.shows_cover(vectors)
        for photo, shown in zip([p for p in photos if p.used], cover, strict=True):
            photo.status = photo.status if shown else SET_ASIDE
        return vectors[cover], matcher

    def _classify(self, photos: Sequence[Photo], model: Classifier, vectors: Floats) -> None:
        if vectors.shape[1] != model.layers[0][0].shape[1]:
            raise LandweaveError(f"“{self.model_name}” is damaged: copy it again.")
        _assign(photos, *model.label(vectors))
        if model.prototypes:
            used = [photo for photo in photos if photo.used]
            for photo, value in zip(used, model.prototypes.dissimilarity(vectors), strict=True):
                photo.dissimilarity = round(float(value), 3)

    def _reader(self, name: str, feedback: Feedback) -> Backbone:
        """Find a vision-language model."""
        found = find_backbone(name, feedback)
        if not found.reads_text:
            raise LandweaveError(
                f"“{found.name}” cannot read descriptions: leave BACKBONE empty, or train a model "
                "on it first."
            )
        return found

    def _probed(self, model: Classifier, feedback: Feedback) -> Backbone:
        found = find_backbone(self.job.params.BACKBONE or model.backbone, feedback)
        if found.fingerprint != model.fingerprint:
            raise LandweaveError(
                f"“{self.model_name}” was trained on other weights ({model.backbone}) than "
                f"those of “{found.name}”: give those as BACKBONE, or train it again."
            )
        return replace(found, shortcuts=model.shortcuts)

    def _tuned_vectors(self, tuned: Tuned, photos: Sequence[Photo], feedback: Feedback) -> Floats:
        def load() -> Any:
            from ..methods.photos.networks import tuned_encoder

            return tuned_encoder(tuned, self.model_name)

        return cached_vectors(photos, tuned.fingerprint, load, self.job.threads, feedback)


def _assign(photos: Sequence[Photo], labels: Array, confidence: Floats) -> None:
    used = [photo for photo in photos if photo.used]
    for photo, label, sure in zip(used, labels, confidence, strict=True):
        photo.label, photo.confidence = int(label), round(float(sure), 4)
