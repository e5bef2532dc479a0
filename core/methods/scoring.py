"""A trained model's assessment: on independent samples if there are any, else cross-validated."""

from __future__ import annotations

from collections.abc import Callable

from ..arrays import Array, Mask
from ..assess.assessment import Assessment, Scored, assess_samples, mapped_areas
from ..assess.design import add_estimates
from ..assess.maps import Map
from ..errors import LandweaveError
from ..job import Job
from ..learn.folds import stranded_classes
from ..learn.validation import Tested
from ..legends.legend import Legend
from ..raster.grid import Grid
from ..vector.samples import Samples
from .common import log_dropped
from .references import sample_design
from .samples import Labelled

type LabelAt = Callable[[Samples], tuple[Array, Mask]]
"""The code that the result gives each sample, and whether it gives one."""


def map_reader(delivered: Map, grid: Grid) -> LabelAt:
    return lambda samples: delivered.at(*grid.xy(samples.rows + 0.5, samples.cols + 0.5), grid.crs)


def score_model(
    job: Job,
    tested: Tested,
    grid: Grid,
    training: Labelled,
    validation: Labelled | None,
    label_at: LabelAt,
    delivered: Map | None,
    unit: str = "sample pixels",
) -> tuple[Scored, Assessment]:
    legend, title = tested.samples.legend, (job["OUTPUT"] or job["MODEL"]).name
    if validation:
        scored = _on_validation(job, legend, grid, validation, label_at)
        basis = (
            f"Measured on {len(scored.samples):,} independent {unit} of "
            f"“{validation.vectors.name}”, none of which overlaps the training samples."
        )
        assessment = assess_samples(scored, title, basis)
        if delivered:
            design, _ = sample_design(
                job,
                validation.vectors,
                validation.classes,
                scored.samples,
                delivered,
                scored.mapped,
                scored.mapped,
            )
            if design:
                add_estimates(assessment, scored, design, delivered.own.hectares.total())
        assessment["training_dropped"] = dict(tested.samples.dropped)
    else:
        samples = tested.samples.take(tested.held)
        mapped = legend.codes[tested.probabilities.argmax(axis=0)]
        units = tested.folds.units[tested.held]
        scored = Scored(samples, mapped, legend, grid, training.vectors, units)
        assessment = assess_samples(
            scored, title, _basis(tested, f"{unit} of “{training.vectors.name}”")
        )
    assessment["notes"] += _notes(tested, training, cross_validated=not validation)
    return scored, assessment | (mapped_areas(delivered.census, scored.legend) if delivered else {})


def _on_validation(
    job: Job, legend: Legend, grid: Grid, validation: Labelled, label_at: LabelAt
) -> Scored:
    mapped, valid = label_at(validation.samples)
    samples = validation.samples.drop(~valid, "on nodata in the images")
    mapped = mapped[valid]
    if not len(samples):
        raise LandweaveError(
            f"All of “{validation.vectors.name}” lies on nodata: choose other validation samples."
        )
    log_dropped(job, validation.vectors, samples)
    legend = legend.including(samples.legend)
    return Scored(samples, mapped, legend, grid, validation.vectors, samples.groups)


def _basis(tested: Tested, what: str) -> str:
    folds = tested.folds
    samples = tested.samples
    scored = len(tested.held)
    if len(folds.scored) < folds.count:
        return (
            f"Measured on a random 30% ({scored:,}) of the {what}. This "
            "overstates the map's accuracy wherever their neighbours were used for training."
        )
    count = f"{scored:,}" if scored == len(samples) else f"a random {scored:,} of {len(samples):,}"
    kept = ["No polygon was split."] if samples.in_polygon.any() else []
    if folds.block_metres:
        kept.append(f"Samples in one block of {folds.block_metres:,.0f} m stayed together.")
    first = f"Cross-validated in {folds.count} spatial folds on {count} {what}."
    return " ".join([first, *kept])


def _notes(tested: Tested, training: Labelled, *, cross_validated: bool) -> list[str]:
    legend, notes = tested.samples.legend, []
    if lost := [c.name for c in training.samples.legend if c.code not in legend.codes]:
        notes.append(f"No usable training sample, so not on the map: {', '.join(lost)}.")
    if cross_validated and tested.samples.in_polygon.mean() > 0.5:
        notes.append(
            "Polygons are mostly drawn where the class is plain to see, so the whole map is likely "
            "to be less accurate than this. Test it with random points."
        )
    stranded = stranded_classes(tested.folds, tested.samples.labels)
    if cross_validated and len(stranded):
        notes.append(
            "Sampled in only one place, so cross-validation counts all their samples as wrong: "
            f"{', '.join(legend.names[at] for at in stranded)}. Add samples elsewhere."
        )
    return notes
