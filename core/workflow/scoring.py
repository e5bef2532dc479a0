"""A trained model's assessment: on validation samples if there are any, else cross-validated."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Labels, Mask, by_cell
from ..assess.assessment import Assessment, ScoredSamples, assess_samples, mapped_areas
from ..assess.design import Design, add_estimates
from ..assess.maps import Map
from ..assess.nearness import nearness
from ..errors import LandweaveError
from ..feedback import Feedback
from ..learn.model import Model
from ..learn.sources import RasterSource
from ..learn.validation import CVResult
from ..legends.legend import Legend
from ..objects.smoothing import label
from ..parallel import thread_map
from ..raster.grid import Grid, Window
from ..vector.samples import Samples
from .designs import StatedDesign, drawn_as, sample_design, sample_units
from .samples import SampleLayer

_NEAR = 64  # pixels a side, within which samples are predicted together

type LabelAt = Callable[[Samples], tuple[Labels, Mask]]
"""The code that the result gives each sample, and whether it gives one."""


def predict_at(
    model: Model, source: RasterSource, threads: int, feedback: Feedback, samples: Samples
) -> tuple[Labels, Mask]:
    """Predict what the map would show, from small windows around the samples."""
    rows, cols = samples.rows, samples.cols
    groups, labels = by_cell(rows, cols, _NEAR), np.empty(len(rows), int)

    def predict(chosen: Labels) -> Labels:
        window = Window.around(rows[chosen], cols[chosen])
        support = model.support(source, window)
        mapped = label(support.sums, support.valid)
        return mapped[rows[chosen] - window.row, cols[chosen] - window.col]

    predicted = thread_map(predict, groups, threads, feedback)
    labels[np.concatenate(groups)] = np.concatenate(list(predicted))
    return model.legend.encode(labels).astype(np.int64), labels < len(model.legend)


def assess_model(
    tested: CVResult,
    grid: Grid,
    training: SampleLayer,
    validation: SampleLayer | None,
    label_at: LabelAt,
    delivered: Map | None,
    feedback: Feedback,
    *,
    stated: StatedDesign,
    strata: Map | None = None,
    merged: bool = False,
    unit: str = "sample pixels",
) -> tuple[ScoredSamples, Assessment]:
    """Assess a model on screened validation samples, or else by its cross-validation.

    `delivered` is its map, if there is one, and `merged` says that it has a minimum mapping unit.
    """
    if validation:
        scored = _on_validation(stated, tested.samples.legend, grid, validation, label_at)
        scored, assessment = _validated(
            stated, scored, validation, tested.samples, delivered, strata, unit, feedback
        )
        assessment["training_dropped"] = dict(tested.samples.dropped)
    else:
        scored, assessment = _cross_validated(tested, grid, training, unit)
    _name_lost_classes(assessment, training, tested.samples.legend, delivered, merged=merged)
    if delivered:
        assessment |= mapped_areas(delivered.census, scored.legend)
    return scored, assessment


def _on_validation(
    stated: StatedDesign, legend: Legend, grid: Grid, validation: SampleLayer, label_at: LabelAt
) -> ScoredSamples:
    mapped, valid = label_at(validation.samples)
    samples = validation.samples.drop(~valid, "on nodata in the images")
    if not len(samples):
        raise LandweaveError(
            f"All of “{validation.vectors.name}” lies on nodata: choose other validation samples."
        )
    units = sample_units(stated, validation.vectors, samples)
    legend = legend.including(samples.legend)
    return ScoredSamples(samples, mapped[valid], legend, grid, validation.vectors, units)


def _validated(
    stated: StatedDesign,
    scored: ScoredSamples,
    validation: SampleLayer,
    training: Samples,
    delivered: Map | None,
    strata: Map | None,
    unit: str,
    feedback: Feedback,
) -> tuple[ScoredSamples, Assessment]:
    """Assess on validation samples, with weights if they are a probability sample of the map."""
    vectors, samples = validation.vectors, scored.samples
    basis = f"Measured on {len(samples):,} {unit} of “{vectors.name}”"
    design: Design | str = "If these are a random sample, give them to “Assess a map” with the map."
    weighted = scored
    if delivered:
        design = sample_design(
            stated, vectors, validation.classes, samples, scored.grid, strata or delivered, feedback
        )
        if isinstance(design, Design):
            weighted = replace(scored, strata=design.strata(scored, delivered.census))
    if too_near := nearness(weighted, training, delivered):
        assessment = assess_samples(
            scored, "", f"{basis}, which lie close to the training samples."
        )
        assessment["notes"].append(too_near)
        return scored, assessment
    if isinstance(design, Design):
        basis += f". {drawn_as(design)}"
    assessment = assess_samples(scored, "", f"{basis}. None overlaps the training samples.")
    if not isinstance(design, Design):
        assessment["notes"].append(design)
    elif delivered:
        add_estimates(assessment, weighted, design, delivered.census)
    return weighted, assessment


def _cross_validated(
    tested: CVResult, grid: Grid, training: SampleLayer, unit: str
) -> tuple[ScoredSamples, Assessment]:
    legend, samples = tested.samples.legend, tested.samples.take(tested.held)
    mapped = legend.codes[tested.probabilities.argmax(axis=0)]
    units = tested.folds.units[tested.held]
    scored = ScoredSamples(samples, mapped, legend, grid, training.vectors, units)
    assessment = assess_samples(scored, "", _basis(tested, f"{unit} of “{training.vectors.name}”"))
    codes = set(samples.codes.tolist())
    if untested := [category for category in legend if category.code not in codes]:
        assessment["untested"] = [category.code for category in untested]
        at_random = len(tested.folds.scored) < tested.folds.count
        cause = "Too few samples" if at_random else "Sampled in only one place"
        assessment["notes"].append(
            f"{cause}, so they cannot be tested and are left out of the figures: "
            f"{', '.join(category.name for category in untested)}. Add samples elsewhere."
        )
    return scored, assessment


def _basis(tested: CVResult, what: str) -> str:
    folds = tested.folds
    samples = tested.samples
    scored = len(tested.held)
    if len(folds.scored) < folds.count:
        return (
            f"Measured on a random 30% ({scored:,}) of the {what}. This "
            "overstates the map's accuracy wherever their neighbours were used for training."
        )
    count = f"{scored:,}" if scored == len(samples) else f"{scored:,} of the {len(samples):,}"
    kept = ["No polygon was split."] if samples.in_polygon.any() else []
    points = samples.groups[~samples.in_polygon]
    if len(set(points.tolist())) < len(points):
        kept.append("No cluster of points was split.")
    if folds.block_metres:
        kept.append(f"Samples in one block of {folds.block_metres:,.0f} m stayed together.")
    first = f"Cross-validated in {folds.count} spatial folds on {count} {what}."
    return " ".join([first, *kept])


def _name_lost_classes(
    assessment: Assessment,
    training: SampleLayer,
    trained: Legend,
    delivered: Map | None,
    *,
    merged: bool,
) -> None:
    """Note the classes of the training samples that the map does not show."""
    notes = assessment["notes"]
    if unused := [c.name for c in training.samples.legend if c.code not in trained.codes]:
        notes.append(f"No usable training sample, so not on the map: {', '.join(unused)}.")
    shown = delivered.census.pixels if delivered else trained.codes
    if lost := [category for category in trained if category.code not in shown]:
        assessment["lost"] = [category.code for category in lost]
        note = f"Trained, but nowhere on the map: {', '.join(c.name for c in lost)}."
        if merged:
            note += " Their patches may all be smaller than MIN_AREA: lower it to keep them."
        notes.append(note)
