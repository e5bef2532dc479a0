"""A trained model's assessment: on validation samples if there are any, else cross-validated."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ...arrays import Labels, Mask
from ...assess.assessment import Assessment, ScoredSamples, assess_samples, mapped_areas
from ...assess.design import Design, add_estimates
from ...assess.maps import Map
from ...assess.nearness import nearness
from ...errors import LandweaveError
from ...learn.validation import CVResult
from ...legends.legend import Legend
from ...raster.grid import Grid
from ...vector.samples import Samples
from ..job import Job
from ..parameters import Parameters
from .common import log_dropped
from .designs import check_design, open_strata, sample_design, sample_units
from .samples import SampleLayer

type LabelAt = Callable[[Samples], tuple[Labels, Mask]]
"""The code that the result gives each sample, and whether it gives one."""


def map_reader(delivered: Map, grid: Grid) -> LabelAt:
    return lambda samples: delivered.at(*grid.xy(samples.rows + 0.5, samples.cols + 0.5), grid.crs)


def score_model(
    job: Job[Parameters],
    tested: CVResult,
    grid: Grid,
    training: SampleLayer,
    validation: SampleLayer | None,
    label_at: LabelAt,
    delivered: Map | None,
    unit: str = "sample pixels",
) -> tuple[ScoredSamples, Assessment]:
    """Assess a model. The validation samples must have been screened: see `designs`."""
    if validation:
        scored = _on_validation(job, tested.samples.legend, grid, validation, label_at)
        scored, assessment = _validated(job, scored, validation, tested.samples, delivered, unit)
        assessment["training_dropped"] = dict(tested.samples.dropped)
    else:
        scored, assessment = _cross_validated(tested, grid, training, unit)
    assessment["title"] = job.target("OUTPUT" if job.wants("OUTPUT") else "MODEL").name
    _name_lost_classes(job, assessment, training, tested.samples.legend, delivered)
    if delivered:
        assessment |= mapped_areas(delivered.census, scored.legend)
    return scored, assessment


def _on_validation(
    job: Job[Parameters], legend: Legend, grid: Grid, validation: SampleLayer, label_at: LabelAt
) -> ScoredSamples:
    mapped, valid = label_at(validation.samples)
    samples = validation.samples.drop(~valid, "on nodata in the images")
    if not len(samples):
        raise LandweaveError(
            f"All of “{validation.vectors.name}” lies on nodata: choose other validation samples."
        )
    log_dropped(job, validation.vectors, samples)
    units = sample_units(job, validation.vectors, samples)
    legend = legend.including(samples.legend)
    return ScoredSamples(samples, mapped[valid], legend, grid, validation.vectors, units)


def _validated(
    job: Job[Parameters],
    scored: ScoredSamples,
    validation: SampleLayer,
    training: Samples,
    delivered: Map | None,
    unit: str,
) -> tuple[ScoredSamples, Assessment]:
    """Assess on validation samples, with weights if they are a probability sample of the map."""
    vectors, samples = validation.vectors, scored.samples
    basis = f"Measured on {len(samples):,} {unit} of “{vectors.name}”"
    design: Design | str = "If these are a random sample, give them to “Assess a map” with the map."
    weighted = scored
    if delivered:
        check_design(job)
        strata = open_strata(job) or delivered
        design = sample_design(job, vectors, validation.classes, samples, scored.grid, strata)
        if isinstance(design, Design):
            weighted = replace(scored, strata=design.strata(scored, delivered.census))
    if too_near := nearness(weighted, training, delivered):
        assessment = assess_samples(
            scored, "", f"{basis}, which lie close to the training samples."
        )
        assessment["notes"].append(too_near)
        return scored, assessment
    if isinstance(design, Design):
        basis += f", a {design.kind.lower()} sample"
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
    job: Job[Parameters],
    assessment: Assessment,
    training: SampleLayer,
    trained: Legend,
    delivered: Map | None,
) -> None:
    """Note the classes of the training samples that the map does not show."""
    notes = assessment["notes"]
    if unused := [c.name for c in training.samples.legend if c.code not in trained.codes]:
        notes.append(f"No usable training sample, so not on the map: {', '.join(unused)}.")
    shown = delivered.census.pixels if delivered else trained.codes
    if lost := [category for category in trained if category.code not in shown]:
        assessment["lost"] = [category.code for category in lost]
        note = f"Trained, but nowhere on the map: {', '.join(c.name for c in lost)}."
        if job.params.MIN_AREA:
            note += " Their patches may all be smaller than MIN_AREA: lower it to keep them."
        notes.append(note)
