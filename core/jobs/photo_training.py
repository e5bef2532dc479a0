"""Train a photo model from a folder, and report on it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..assess.assessment import Assessment, from_matrix
from ..assess.intervals import accuracy_intervals
from ..assess.matrix import confusion
from ..assess.sections import ladder
from ..catalogue.photos import FOR_TRAINING, PROBE
from ..errors import LandweaveError
from ..learn.calibration import reliability
from ..methods.photos import report_parts
from ..methods.photos.examples import Examples, assign_labels
from ..methods.photos.finding import find_photos
from ..methods.photos.hub import Backbone, find_backbone
from ..methods.photos.table import apply_rows
from ..methods.photos.training import FitResult, fine_tune, train_probe
from .job import Job
from .parameters import Parameters, TrainphotosParameters
from .photo_labelling import left_out, table_of
from .shared.common import log_left_out
from .shared.publishing import publish


def trainphotos(job: Job[TrainphotosParameters]) -> dict[str, Any]:
    examples = _read_examples(job)
    names = [job.params.BACKBONE or FOR_TRAINING[job.params.METHOD], *(job.params.COMPARE)]
    backbones = {one.name: one for one in (find_backbone(name, job.feedback) for name in names)}
    train, results, share = _trainer(job, backbones), {}, 0.92 / len(backbones)
    for turn, (name, backbone) in enumerate(backbones.items()):
        step = job.feedback.stage(0.03 + turn * share, 0.03 + (turn + 1) * share)
        results[name] = train(examples, backbone, step)
    chosen = next(iter(results))
    results[chosen].model.save(job.draft("MODEL"))
    log_left_out(job, " and ".join(examples.folders), left_out(examples.files))
    return publish(job, _assessment(job, examples, results, chosen))


def _read_examples(job: Job[TrainphotosParameters]) -> Examples:
    rows, other = table_of(job), job.params.VALIDATION
    training = find_photos(job.params.PHOTOS, job.threads, job.feedback.stage(0, 0.02))
    testing = find_photos(other, job.threads, job.feedback.stage(0.02, 0.03)) if other else []
    if rows:
        training += apply_rows(rows, [*training, *testing], job.feedback)
    folders = [folder.name for folder in (job.params.PHOTOS, other) if folder]
    legend = assign_labels(
        [*training, *testing], folders[0], job.params.CLASS_FIELD, job.params.LEGEND, job.feedback
    )
    examples = Examples(training, testing, folders, legend, job.params.SPOT)
    examples.drop_repeats()
    examples.usable()  # refuses too few before any download
    return examples


def _trainer(
    job: Job[TrainphotosParameters], backbones: Mapping[str, Backbone]
) -> Callable[..., FitResult]:
    seed, threads = job.params.SEED, job.threads
    if job.params.METHOD == PROBE:
        return partial(train_probe, trials=job.params.TUNE, seed=seed, threads=threads)
    if unfit := [name for name, backbone in backbones.items() if backbone.reads_text]:
        raise LandweaveError(
            f"“{unfit[0]}” is a vision-language model, and only timm models are fine-tuned: "
            f"choose another, or the METHOD “{PROBE}”."
        )
    if job.params.TUNE:
        raise LandweaveError(f"TUNE is for the METHOD “{PROBE}”: choose that, or set TUNE to 0.")
    return partial(
        fine_tune,
        epochs=job.params.EPOCHS,
        rate=job.params.LEARNING_RATE,
        seed=seed,
        threads=threads,
    )


def _assessment(
    job: Job[Parameters], examples: Examples, results: Mapping[str, FitResult], chosen: str
) -> Assessment:
    result, legend = results[chosen], examples.legend
    predicted, confidence, tested = result.predicted, result.confidence, result.tested
    right, names = predicted == tested.labels, legend.names
    basis = f"{result.basis} Here “map” is the model's class, and “reference” the photo's label."
    matrix = confusion(predicted, tested.labels, len(legend))
    found = from_matrix(matrix, legend, job.target("MODEL").name, basis, left_out(examples.files))
    found |= accuracy_intervals(predicted, tested.labels, tested.spots, len(legend))
    found["measure"] = "model"
    found["calibration"] = reliability(confidence, right)
    found["sections"] = [report_parts.thresholds(confidence, right), *result.sections]
    if len(results) > 1:
        rivals = {name: one.predicted for name, one in results.items()}
        text = "Each is trained in the same way, and tested on the same photos."
        found["sections"].append(
            ladder("Backbones", text, rivals, chosen, tested.labels, tested.spots)
        )
    if unused := [photo for photo in examples.files if not photo.used]:
        found["sections"].append(report_parts.unused_files(unused))
    wrong = [
        report_parts.Mismatch(photo, names[seen], float(sure), f"Label: {names[label]}")
        for photo, seen, sure, label in zip(
            tested.photos, predicted, confidence, tested.labels, strict=True
        )
        if seen != label
    ]
    found["photos"] = {"gallery": report_parts.gallery(wrong) if job.wants("REPORT") else []}
    return found
