"""What training found out besides the accuracy, for the assessment."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..arrays import Array
from ..assess.assessment import Assessment, layer_record
from ..assess.intervals import accuracy_intervals
from ..assess.matrix import confusion, measures
from ..job import Job
from ..learn.calibration import held_out_reliability
from ..learn.folds import stranded_classes
from ..learn.validation import Tested, Validated
from ..vector.layer import Vectors

_MOST_SUSPECTS = 500


def findings(
    job: Job,
    trained: Validated,
    vectors: Vectors,
    model: dict[str, Any],
    importance: Iterable[tuple[str, float]],
    names: Sequence[str | int] = (),
) -> Assessment:
    """`model` describes it for people, and `names` are those of the regions."""
    truth = trained.samples.labels[trained.held_out.samples]
    ranked = sorted(importance, key=lambda entry: (-entry[1], entry[0]))
    found: Assessment = {
        "importance": [{"feature": name, "value": value} for name, value in ranked],
        "model": model,
        **trust(job, trained.tested, vectors),
    }
    if trained.rivals:
        found["learners"] = [_learner(trained, name, truth) for name in trained.rivals]
        for row in found["learners"]:
            job.feedback.info(f"{row['name']}: {row['overall_accuracy']:.1%} in cross-validation.")
    if trained.fitted.totals is not None:
        found["offsets"] = _offsets(trained, truth)
    if names:
        found["regions"] = _regions(job, trained, names, truth)
    return found


def trust(job: Job, tested: Tested, vectors: Vectors) -> Assessment:
    """How far the confidence, and the samples themselves, can be trusted."""
    top = tested.probabilities.max(axis=0)
    folds = tested.folds.of[tested.held]
    return {
        "suspects": _suspects(job, tested, vectors),
        "calibration": held_out_reliability(top, tested.right, folds),
    }


def _learner(trained: Validated, name: str, truth: Array) -> dict[str, Any]:
    held_out = trained.rivals[name]
    classes = len(trained.samples.legend)
    mapped = held_out.probabilities.argmax(axis=0)
    units = trained.folds.units[held_out.samples]
    return {
        "name": name,
        "overall_accuracy": np.mean(mapped == truth),
        "overall_interval": accuracy_intervals(mapped, truth, units, classes)["overall_interval"],
        "train_seconds": held_out.train_seconds,
        "seconds_per_mpx": held_out.seconds_per_mpx,
    }


def _offsets(trained: Validated, truth: Array) -> dict[str, Any]:
    held_out, legend = trained.held_out, trained.samples.legend
    without, within = (
        measures(confusion(mapped, truth, len(legend)))
        for mapped in (held_out.without_offsets, held_out.probabilities.argmax(axis=0))
    )
    keys = ("overall_accuracy", "average_accuracy", "quantity_disagreement")
    columns = zip(
        legend.names,
        np.asarray(trained.fitted.offsets),
        *np.asarray(trained.fitted.totals),
        strict=True,
    )
    return {
        "without": {key: without[key] for key in keys},
        "with": {key: within[key] for key in keys},
        "classes": [
            dict(zip(("name", "offset", "target", "without", "with"), c, strict=True))
            for c in columns
        ],
    }


def _regions(
    job: Job, trained: Validated, names: Sequence[str | int], truth: Array
) -> list[dict[str, Any]]:
    held_out, rows = trained.held_out, []
    for region, name in [*enumerate(names), (-1, "Outside the regions")]:
        own = trained.table.regions[held_out.samples] == region
        count = (trained.table.regions == region).sum()
        has_model = region >= 0 and region in trained.fitted.predictors
        if count or region >= 0:
            rows.append(
                {
                    "name": str(name),
                    "samples": count,
                    "own_model": has_model,
                    "global_accuracy": np.mean(held_out.without_regions[own] == truth[own])
                    if own.any()
                    else None,
                    "own_accuracy": np.mean(held_out.without_offsets[own] == truth[own])
                    if own.any() and has_model
                    else None,
                }
            )
    regional, overall = (
        np.mean(labels == truth) for labels in (held_out.without_offsets, held_out.without_regions)
    )
    job.feedback.info(
        f"{len(trained.fitted.predictors) - 1} of {len(names)} regions have enough samples for "
        f"their own model. They give {regional:.1%} in cross-validation, and one global model "
        f"{overall:.1%}."
    )
    return rows


def _suspects(job: Job, tested: Tested, vectors: Vectors) -> dict[str, Any]:
    """The training features that held-out models most firmly put in another class."""
    samples = tested.samples.take(tested.held)
    legend = tested.samples.legend
    features, first, index = np.unique(samples.features, return_index=True, return_inverse=True)
    sums = [np.bincount(index, row) for row in tested.probabilities]
    shares = np.array(sums) / np.bincount(index)
    labels = samples.labels[first]
    doubt = shares.max(axis=0) - shares[labels, np.arange(len(labels))]
    doubt[np.isin(labels, stranded_classes(tested.folds, tested.samples.labels))] = 0
    worst = np.argsort(-doubt, kind="stable")[: min(int((doubt > 0.5).sum()), _MOST_SUSPECTS)]
    return {
        "layer": layer_record(vectors),
        "field": vectors.find_field(job["CLASS_FIELD"]),
        "id": vectors.ids[features[worst]],
        "label": legend.codes[labels[worst]],
        "predicted": legend.codes[shares.argmax(axis=0)[worst]],
        "probability": shares.max(axis=0)[worst].round(3),
    }
