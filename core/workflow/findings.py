"""What training found out besides the agreement with the samples, for the assessment."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import group_means
from ..assess.assessment import Assessment, layer_record
from ..assess.by_class import comparison
from ..assess.matrix import confusion, measures
from ..assess.sections import Section, section
from ..feedback import Feedback
from ..learn.calibration import held_out_confidence, reliability
from ..learn.model import Model
from ..learn.validation import CVResult
from ..vector.layer import Vectors

_MOST_SUSPECTS = 500
_TIMED_SIDE = 128


def add_findings(
    assessment: Assessment,
    model: Model,
    result: CVResult,
    vectors: Vectors,
    class_field: str,
    feedback: Feedback,
    *,
    details: bool,
) -> Assessment:
    """Add the model, the suspect samples, the calibration and any other learners."""
    assessment["model"] = {"feature_names": model.features.names, **model.about}
    assessment["sections"] = []
    if not len(result.held):
        return assessment
    if details:
        held, top = result.held, result.probabilities.max(axis=0)
        confidence = held_out_confidence(
            top, result.right, result.folds.of[held], result.samples.groups[held]
        )
        assessment["calibration"] = reliability(confidence, result.right)
        assessment["suspects"] = _suspects(result, vectors, class_field)
    if result.rivals:
        assessment["sections"] = _learners(result, feedback)
        assessment["learners"] = assessment["sections"][0]["rows"]
    if model.offsets is not None:
        assessment["offsets"] = _offsets(result)
    return assessment


def ranked_features(result: CVResult, names: Sequence[str]) -> list[dict[str, Any]]:
    """Rank the chosen features, or their families, which `names` are then those of."""
    chosen, families = result.final.choice.features, result.table.inputs.families
    falls = result.importance[chosen]
    if families is not None:
        known = np.ma.masked_invalid(result.importance)
        falls = np.ma.array([known[families == n].mean() for n in np.unique(families)]).filled(0)
    ranked = sorted(zip(names, np.nan_to_num(falls), strict=True), key=lambda e: (-e[1], e[0]))
    return [{"feature": name, "value": value} for name, value in ranked]


def how_read(table: Sequence[Sequence[str]]) -> list[Section]:
    """Show what was inferred about the images. The table's first row is its header."""
    header, *rows = table
    text = (
        "What was recognised in each file. BANDS and the other settings of the images overrule it."
    )
    listed = [dict(zip(header, row, strict=True)) for row in rows]
    return [
        section(
            "images", "How the images were read", text, {h: (h, "text") for h in header}, listed
        )
    ]


def compare_regions(
    result: CVResult, names: Sequence[str | int], feedback: Feedback
) -> list[dict[str, Any]]:
    """Compare each region's own model with the global one."""
    truth, regions = result.samples.labels[result.held], np.asarray(result.table.regions)
    regional = result.variant(lambda fit, _: replace(fit, offsets=None)).argmax(axis=0) == truth
    overall = result.variant(lambda fit, _: replace(fit, offsets=None, regional={}))
    overall, rows = overall.argmax(axis=0) == truth, []
    for region, name in [*enumerate(names), (-1, "Outside the regions")]:
        own, has_model = regions[result.held] == region, region in result.final.regional
        if region >= 0 or region in regions:
            row = {"name": str(name), "samples": (regions == region).sum(), "own_model": has_model}
            row["global_accuracy"] = overall[own].mean() if own.any() else None
            row["own_accuracy"] = regional[own].mean() if own.any() and has_model else None
            rows.append(row)
    feedback.info(
        f"{len(result.final.regional)} of {len(names)} regions have enough samples for their own "
        f"model. They agree with {regional.mean():.1%} of the samples, and one global model with "
        f"{overall.mean():.1%}."
    )
    return rows


def _learners(result: CVResult, feedback: Feedback) -> list[dict[str, Any]]:
    results = {rival.final.learner.name: rival for rival in result.rivals}
    first = result.final.learner.name
    first = f"{first}, chosen on inner folds" if first in results else first
    results = {first: result, **results}
    tables = comparison(
        "The learners, side by side",
        "Cross-validated on the same folds and features. Times are for one core.",
        {name: own.codes for name, own in results.items()},
        first,
        result.samples.codes[result.held],
        result.folds.units[result.held],
        result.samples.legend,
        key="learners",
    )
    for row, own in zip(tables[0]["rows"], results.values(), strict=True):
        row |= {"train_seconds": own.final.seconds, "seconds_per_mpx": _seconds_per_mpx(own)}
        row["overall_interval"] = row["interval"]
        feedback.info(f"{row['name']} agrees with {row['overall_accuracy']:.1%} of the samples.")
    tables[0]["columns"] += [
        {"key": "train_seconds", "heading": "Training (s)", "form": "number"},
        {"key": "seconds_per_mpx", "heading": "A million pixels (s)", "form": "number"},
    ]
    return tables


def _seconds_per_mpx(result: CVResult) -> float:
    predictor, bins = result.final.predictor, result.table.mapped.bins
    pixels = np.resize(np.arange(bins.shape[1]), _TIMED_SIDE**2)
    bins = np.ascontiguousarray(bins[np.ix_(result.final.choice.features, pixels)])
    bins = bins.reshape(len(bins), _TIMED_SIDE, -1) if predictor.halo else bins
    predictor.predict_proba(bins[:, :8].copy())  # what it prepares once is not timed
    start = time.thread_time()
    predictor.predict_proba(bins)
    return (time.thread_time() - start) * 1e6 / _TIMED_SIDE**2


def _offsets(result: CVResult) -> dict[str, Any]:
    legend, truth, final = result.samples.legend, result.samples.labels[result.held], result.final
    plain = result.variant(lambda fit, _: replace(fit, offsets=None))
    found: dict[str, Any] = {}
    for name, probabilities in (("without", plain), ("with", result.probabilities)):
        measured = measures(confusion(probabilities.argmax(axis=0), truth, len(legend)))
        found[name] = {
            "overall_accuracy": measured["overall_accuracy"],
            "average_accuracy": measured["average_accuracy"],
            "quantity_disagreement": measured["quantity_disagreement"],
        }
    rows = zip(legend.names, np.asarray(final.offsets), *np.asarray(final.shares), strict=True)
    keys = ("name", "offset", "target", "without", "with")
    return found | {"classes": [dict(zip(keys, row, strict=True)) for row in rows]}


def _suspects(result: CVResult, vectors: Vectors, class_field: str) -> dict[str, Any]:
    """List the training features that held-out models most firmly put in another class."""
    samples, legend = result.samples.take(result.held), result.samples.legend
    features, first = np.unique(samples.features, return_index=True)
    shares = np.array([group_means(row, samples.features) for row in result.probabilities])
    labels = samples.labels[first]
    doubt = shares.max(axis=0) - shares[labels, np.arange(len(labels))]
    worst = np.argsort(-doubt, kind="stable")[: min(int((doubt > 0.5).sum()), _MOST_SUSPECTS)]
    return {
        "layer": layer_record(vectors),
        "field": vectors.find_field(class_field),
        "id": vectors.ids[features[worst]],
        "label": legend.codes[labels[worst]],
        "predicted": legend.codes[shares.argmax(axis=0)[worst]],
        "probability": shares.max(axis=0)[worst].round(3),
    }
