"""A trained model's assessment: on independent samples if there are any, else cross-validated."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..arrays import Array, Mask, by_cell
from ..assess.assessment import Assessment, Scored, assess_samples, mapped_areas
from ..assess.design import add_estimates
from ..assess.maps import Map
from ..catalogue import Layer
from ..errors import LandweaveError
from ..job import Job
from ..learn.folds import stranded_classes
from ..learn.training import require_two_classes
from ..learn.validation import Tested
from ..legends.legend import Legend
from ..raster.grid import TILE, Grid
from ..raster.region import Region
from ..vector.classes import Classes, link, read_classes
from ..vector.layer import Vectors, repaired
from ..vector.samples import Samples, sample_pixels
from .common import log_dropped
from .references import sample_design

_MOST_LONE_CLASSES = 12

type LabelAt = Callable[[Samples], tuple[Array, Mask]]
"""The code that the result gives each sample, and whether it gives one."""


@dataclass(frozen=True)
class Labelled:
    vectors: Vectors
    classes: Classes
    samples: Samples

    def within(self, region: Region) -> Labelled:
        rows, cols = self.samples.rows, self.samples.cols
        inside = np.zeros(len(rows), bool)
        tiles = {(tile.row // TILE, tile.col // TILE): tile for tile in region.tiles()}
        for chosen in by_cell(rows, cols, TILE):
            if tile := tiles.get((rows[chosen[0]] // TILE, cols[chosen[0]] // TILE)):
                inside[chosen] = region.inside(tile)[rows[chosen] % TILE, cols[chosen] % TILE]
        if not inside.any():
            raise LandweaveError(
                f"No sample of “{self.vectors.name}” lies in the part to map: widen EXTENT or "
                "MASK, or leave VALIDATION empty for a preview."
            )
        return replace(self, samples=self.samples.drop(~inside, "outside the mapped part"))


def read_labelled(
    job: Job, layer: Layer, grid: Grid, raster: str, legend: Legend | None = None
) -> Labelled:
    """With a legend, class names take its codes."""
    vectors = Vectors.read(layer)
    names = None if legend else job["NAME_FIELD"]
    drawn = (
        legend and not vectors.find_field(job["CLASS_FIELD"]) and vectors.find_field("reference")
    )
    classes = read_classes(vectors, drawn or job["CLASS_FIELD"], job.feedback, names)
    if legend:
        classes = link(classes, legend, vectors.name, "the training samples", job.feedback)
    cap, seed = job["PIXELS_PER_POLYGON"], job["SEED"]
    return Labelled(vectors, classes, sample_pixels(vectors, classes, grid, raster, cap, seed))


def read_samples(job: Job, region: Region, inputs: str) -> tuple[Labelled, Labelled | None]:
    """SAMPLES and VALIDATION, on the grid of what is called `inputs`."""
    training = read_labelled(job, job["SAMPLES"], region.grid, inputs)
    if len(training.vectors.ids) == len(training.samples.legend) > _MOST_LONE_CLASSES:
        raise LandweaveError(
            f"The field “{job['CLASS_FIELD']}” is different for every feature of "
            f"“{training.vectors.name}”, like an id: choose the field that holds the class."
        )
    training = replace(training, samples=training.samples.distinct())
    require_two_classes(training.samples, training.vectors.name)
    if not job["VALIDATION"]:
        return training, None
    return training, _validation_samples(job, training, region.grid, inputs).within(region)


def map_reader(delivered: Map, grid: Grid) -> LabelAt:
    return lambda samples: delivered.at(*grid.xy(samples.rows + 0.5, samples.cols + 0.5), grid.crs)


def _validation_samples(job: Job, training: Labelled, grid: Grid, inputs: str) -> Labelled:
    """The VALIDATION layer, without what lies on a training pixel or in a training polygon."""
    given = read_labelled(job, job["VALIDATION"], grid, inputs, training.samples.legend)
    samples = given.samples
    shapes = training.vectors.projected(grid.crs)
    used = np.unique(training.samples.features[training.samples.in_polygon])
    centres = shapely.points(*grid.xy(samples.rows + 0.5, samples.cols + 0.5))
    overlaps = np.isin(samples.pixel_keys(), training.samples.pixel_keys())
    overlaps[shapely.STRtree(centres).query(repaired(shapes[used]), "intersects")[1]] = True
    if overlaps.all():
        raise LandweaveError(
            f"All of “{given.vectors.name}” overlaps the training samples, so it cannot test the "
            "map: give independent samples, or leave VALIDATION empty to cross-validate."
        )
    return replace(given, samples=samples.drop(overlaps, "on the training samples"))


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
