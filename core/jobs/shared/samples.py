"""Read a job's training and validation samples."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import shapely

from ...arrays import by_cell
from ...catalogue import Layer
from ...errors import LandweaveError
from ...learn.training import require_two_classes
from ...raster.grid import TILE, Grid
from ...raster.region import Region
from ...vector.classes import Classes, link, read_classes
from ...vector.layer import Vectors, repaired
from ...vector.placing import shapes_on
from ...vector.samples import Samples, sample_pixels
from ...vector.structure import capped_clusters, with_clusters
from ..job import Job
from ..parameters import Learning
from .designs import open_strata, screened

_MOST_LONE_CLASSES = 12


@dataclass(frozen=True)
class SampleLayer:
    vectors: Vectors
    classes: Classes
    samples: Samples

    def within(self, region: Region) -> SampleLayer:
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


def _read_labelled(
    job: Job[Learning], layer: Layer, grid: Grid, raster: str, training: SampleLayer | None = None
) -> SampleLayer:
    """Read a layer of samples. One that validates gets the codes of the `training` samples."""
    vectors, field = Vectors.read(layer), job.params.CLASS_FIELD or ""
    if training:
        if not vectors.find_field(field) and vectors.find_field("reference"):
            field = "reference"
        classes = read_classes(
            vectors, field, job.feedback, None, job.params.LEGEND, training.vectors
        )
        legend = training.samples.legend
        classes = link(classes, legend, vectors.name, "the training samples", job.feedback)
    else:
        classes = read_classes(
            vectors, field, job.feedback, job.params.NAME_FIELD, job.params.LEGEND
        )
    cap, seed = job.params.PIXELS_PER_POLYGON, job.params.SEED
    return SampleLayer(vectors, classes, sample_pixels(vectors, classes, grid, raster, cap, seed))


def read_samples(
    job: Job[Learning], region: Region, inputs: str
) -> tuple[SampleLayer, SampleLayer | None]:
    """Read SAMPLES and VALIDATION, on the grid of what is called `inputs`."""
    if not job.params.SAMPLES:
        raise LandweaveError("There is nothing to learn from: give SAMPLES.")
    training = _read_labelled(job, job.params.SAMPLES, region.grid, inputs)
    if len(training.vectors.ids) == len(training.samples.legend) > _MOST_LONE_CLASSES:
        raise LandweaveError(
            f"The field “{job.params.CLASS_FIELD}” is different for every feature of "
            f"“{training.vectors.name}”, like an id: choose the field that holds the class."
        )
    training = replace(training, samples=_structured(job, training))
    require_two_classes(training.samples, training.vectors.name)
    if not job.params.VALIDATION:
        return training, None
    return training, _validation_samples(
        job, job.params.VALIDATION, training, region.grid, inputs
    ).within(region)


def _structured(job: Job[Learning], training: SampleLayer) -> Samples:
    """Take each pixel once, and each cluster as one group."""
    distinct = training.samples.distinct()
    if not len(distinct):
        return distinct
    samples = with_clusters(distinct)
    before, after = (len(np.unique(own.groups)) for own in (distinct, samples))
    if after < before:
        job.feedback.info(
            f"The {before:,} samples of “{training.vectors.name}” lie in {after:,} separate "
            "places, and each place counts once."
        )
    return capped_clusters(samples, job.params.PIXELS_PER_POLYGON, job.params.SEED)


def _validation_samples(
    job: Job[Learning], layer: Layer, training: SampleLayer, grid: Grid, inputs: str
) -> SampleLayer:
    """Read VALIDATION, without what lies on a training pixel or in a training polygon."""
    given = _read_labelled(job, layer, grid, inputs, training)
    samples = with_clusters(
        screened(job, given.vectors, given.classes, given.samples, grid, open_strata(job))
    )
    shapes = shapes_on(training.vectors, grid)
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
