"""Train a photo model, and measure it on photos that it has not seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array, Floats
from ..assess.assessment import Assessment, from_matrix
from ..assess.intervals import accuracy_intervals
from ..assess.matrix import confusion
from ..catalogue.photos import FOR_TRAINING, PROBE
from ..errors import LandweaveError
from ..job import Job
from ..learn.calibration import Calibration, held_out_confidence, reliability
from ..learn.folds import deal
from ..legends.legend import Legend
from ..parallel import each
from ..photos import examples, findings
from ..photos.classifier import Classifier, through
from ..photos.embedding import backbone_vectors
from ..photos.finding import find_photos
from ..photos.hub import Backbone, find_backbone
from ..photos.images import is_whole
from ..photos.photo import Photo
from ..photos.probe import fit_probe, out_of_fold
from .common import log_left_out
from .photo_labelling import left_out
from .publishing import publish

_TENTHS = 10


@dataclass(frozen=True)
class Trained:
    """A model, and what it says of photos that played no part in it."""

    model: Classifier
    tested: Sequence[Photo]
    labels: Array
    confidence: Floats
    basis: str
    sections: list[dict[str, Any]] = field(default_factory=list)


def trainphotos(job: Job) -> dict[str, Any]:
    training = find_photos(job["PHOTOS"], job.threads, job.feedback.stage(0, 0.02))
    legend = examples.folder_legend(training, job["PHOTOS"].name)
    examples.label_by_folder(training, legend, job["PHOTOS"].name)
    testing = []
    if other := job["VALIDATION"]:
        testing = find_photos(other, job.threads, job.feedback.stage(0.02, 0.03))
        examples.label_by_folder(testing, legend, other.name)
    examples.drop_copies([*training, *testing])
    _keep_apart(training, testing, job["SPOT"])
    _require_enough(job, training, testing, legend)
    backbone = find_backbone(job["BACKBONE"] or FOR_TRAINING[job["METHOD"]], job.feedback)
    train = _probe if job["METHOD"] == PROBE else _fine_tune
    trained = train(job, backbone, training, testing, legend)
    trained.model.save(job.draft("MODEL"))
    for folder, photos in ((job["PHOTOS"], training), (other, testing)):
        if folder:
            log_left_out(job, folder.name, left_out(photos))
    return publish(job, _assessment(job, trained, [*training, *testing]))


def _used(photos: Sequence[Photo]) -> tuple[list[Photo], Array]:
    kept = [photo for photo in photos if photo.used]
    return kept, np.array([photo.label for photo in kept], np.int64)


def _keep_apart(training: Sequence[Photo], testing: Sequence[Photo], radius: float) -> None:
    taught, tested = _used(training)[0], _used(testing)[0]
    units = examples.units([*taught, *tested], radius)
    for photo, seen in zip(
        tested, np.isin(units[len(taught) :], units[: len(taught)]), strict=True
    ):
        if seen:
            photo.leave_out("from the spot of a training photo")


def _require_enough(
    job: Job, training: Sequence[Photo], testing: Sequence[Photo], legend: Legend
) -> None:
    examples.require_enough(training, legend, job["SPOT"], job["PHOTOS"].name)
    if testing and not any(photo.used for photo in testing):
        raise LandweaveError(
            f"No photo of “{job['VALIDATION'].name}” can test the model "
            f"({', '.join(left_out(testing))}): give other photos, or leave VALIDATION empty."
        )


def _probe(
    job: Job, backbone: Backbone, training: list[Photo], testing: list[Photo], legend: Legend
) -> Trained:
    step = job.feedback.stage(0.03, 0.95)
    vectors = backbone_vectors([*training, *testing], backbone, job.threads, step)
    _require_enough(job, training, testing, legend)
    photos, labels = _used(training)
    vectors, others = np.split(vectors, [len(photos)])
    random = np.random.default_rng(job["SEED"])
    folds = deal(examples.units(photos, job["SPOT"]), labels, random).of
    found = out_of_fold(vectors, labels, len(legend), folds)
    top, guesses = found.max(axis=1), found.argmax(axis=1)
    layers = fit_probe(vectors, labels, len(legend))
    calibration = Calibration.fit(top, guesses == labels)
    model = Classifier(legend, backbone.name, backbone.fingerprint, layers, calibration)
    what = f"A probe on {backbone.name}, trained on {len(photos):,} photos"
    if testing:
        basis = f"{what} and measured on {len(others):,} others, of “{job['VALIDATION'].name}”."
        return Trained(model, _used(testing)[0], *model.label(others), basis)
    basis = f"{what} and cross-validated in {folds.max() + 1} folds, with each spot kept whole."
    return Trained(
        model, photos, guesses, held_out_confidence(top, guesses == labels, folds), basis
    )


def _fine_tune(
    job: Job, backbone: Backbone, training: list[Photo], testing: list[Photo], legend: Legend
) -> Trained:
    """Eight tenths train, one decides when to stop, and one tests, or else also decides."""
    if backbone.reads_text:
        raise LandweaveError(
            f"“{backbone.name}” is a vision-language model, and only timm models are fine-tuned: "
            f"choose another BACKBONE, or the METHOD “{PROBE}”."
        )
    from ..photos.finetuning import FineTuning, Lesson

    step = job.feedback.stage(0.03, 0.05)
    list(each(is_whole, _used([*training, *testing])[0], job.threads, step))
    _require_enough(job, training, testing, legend)
    photos, labels = _used(training)
    units = examples.units(photos, job["SPOT"])
    random = np.random.default_rng(job["SEED"])
    tenths = deal(units, labels, random, count=_TENTHS).of

    def part(chosen: Array) -> Lesson:
        return Lesson([photos[i] for i in np.flatnonzero(chosen)], labels[chosen])

    taught, stopping = part(tenths > 1), part(tenths < 2 if testing else tenths == 1)
    tested = _used(testing)[0] or part(tenths == 0).photos
    tuning = FineTuning(backbone, job.threads, job["SEED"], job.feedback.stage(0.05, 0.95))
    tuned, layers, history = tuning.run(
        taught, stopping, len(legend), job["EPOCHS"], job["LEARNING_RATE"]
    )
    found = through(layers, tuning.vectors(stopping.photos))
    calibration = Calibration.fit(found.max(axis=1), found.argmax(axis=1) == stopping.labels)
    model = Classifier(legend, backbone.name, tuned.fingerprint, layers, calibration, tuned)
    basis = (
        f"{backbone.name}, fine-tuned on {len(taught.photos):,} photos, stopped and calibrated on "
        f"{len(stopping.photos):,}, and measured on {len(tested):,} others."
    )
    guesses = model.label(tuning.vectors(tested))
    return Trained(model, tested, *guesses, basis, [findings.epochs(history)])


def _assessment(job: Job, trained: Trained, files: Sequence[Photo]) -> Assessment:
    legend = trained.model.legend
    tested, truth = _used(trained.tested)
    labels, confidence, names = trained.labels, trained.confidence, legend.names
    basis = f"{trained.basis} Here “map” is the model's class, and “reference” the photo's folder."
    matrix = confusion(labels, truth, len(legend))
    found = from_matrix(matrix, legend, job["MODEL"].name, basis, left_out(files))
    found |= accuracy_intervals(labels, truth, examples.units(tested, job["SPOT"]), len(legend))
    found["calibration"] = reliability(confidence, labels == truth)
    found["sections"] = [findings.thresholds(confidence, labels == truth), *trained.sections]
    if unused := [photo for photo in files if not photo.used]:
        found["sections"].append(findings.unused_files(unused))
    wrong = [
        findings.Mismatch(
            photo, names[labels[i]], float(confidence[i]), f"Folder: {names[truth[i]]}"
        )
        for i, photo in enumerate(tested)
        if labels[i] != truth[i]
    ]
    found["photos"] = {"gallery": findings.gallery(wrong) if job["REPORT"] else []}
    return found
