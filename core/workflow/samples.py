"""Turn labelled features into training and validation samples on a grid."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..arrays import Array, by_cell
from ..assess.design import recorded_design
from ..assess.maps import Map
from ..catalogue import Layer
from ..errors import LandweaveError
from ..feedback import Feedback
from ..learn.training import require_two_classes
from ..methods.regional.method import Targets
from ..raster.grid import TILE, Grid
from ..raster.region import Region
from ..vector.classes import Classes, link, read_classes
from ..vector.layer import Vectors, repaired
from ..vector.placing import shapes_on
from ..vector.samples import Samples, sample_pixels
from ..vector.structure import capped_clusters, with_clusters
from .designs import StatedDesign, screened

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


@dataclass(frozen=True)
class SampleOptions:
    """How a layer's features become samples."""

    class_field: str
    seed: int
    name_field: str | None = None
    class_list: Layer | None = None
    pixels_per_polygon: int | None = None


def training_samples(
    vectors: Vectors, options: SampleOptions, grid: Grid, inputs: str, feedback: Feedback
) -> SampleLayer:
    """Take the samples to learn from, on the grid of what is called `inputs`."""
    classes = read_classes(
        vectors, options.class_field, feedback, options.name_field, options.class_list
    )
    samples = sample_pixels(
        vectors, classes, grid, inputs, options.pixels_per_polygon, options.seed
    )
    if len(vectors.ids) == len(samples.legend) > _MOST_LONE_CLASSES:
        raise LandweaveError(
            f"The field “{options.class_field}” is different for every feature of "
            f"“{vectors.name}”, like an id: choose the field that holds the class."
        )
    training = SampleLayer(vectors, classes, samples)
    training = replace(training, samples=_structured(training, options, feedback))
    require_two_classes(training.samples, vectors.name)
    return training


def _structured(training: SampleLayer, options: SampleOptions, feedback: Feedback) -> Samples:
    """Take each pixel once, and each cluster as one group."""
    distinct = training.samples.distinct()
    if not len(distinct):
        return distinct
    samples = with_clusters(distinct)
    before, after = len(np.unique(distinct.groups)), len(np.unique(samples.groups))
    if after < before:
        feedback.info(
            f"The {before:,} samples of “{training.vectors.name}” lie in {after:,} separate "
            "places, and each place counts once."
        )
    return capped_clusters(samples, options.pixels_per_polygon, options.seed)


def validation_samples(
    vectors: Vectors,
    training: SampleLayer,
    options: SampleOptions,
    grid: Grid,
    inputs: str,
    stated: StatedDesign,
    strata: Map | None,
    feedback: Feedback,
) -> SampleLayer:
    """Take the samples to test on, in the training samples' codes.

    What lies on a training pixel or in a training polygon is left out.
    """
    field = options.class_field
    if not vectors.find_field(field) and vectors.find_field("reference"):
        field = "reference"
    classes = read_classes(vectors, field, feedback, None, options.class_list, training.vectors)
    classes = link(classes, training.samples.legend, vectors.name, "the training samples", feedback)
    samples = sample_pixels(
        vectors, classes, grid, inputs, options.pixels_per_polygon, options.seed
    )
    samples = with_clusters(screened(stated, vectors, classes, samples, grid, strata))
    shapes = shapes_on(training.vectors, grid)
    used = np.unique(training.samples.features[training.samples.in_polygon])
    centres = shapely.points(*grid.xy(samples.rows + 0.5, samples.cols + 0.5))
    overlaps = np.isin(samples.pixel_keys(), training.samples.pixel_keys())
    overlaps[shapely.STRtree(centres).query(repaired(shapes[used]), "intersects")[1]] = True
    if overlaps.all():
        raise LandweaveError(
            f"All of “{vectors.name}” overlaps the training samples, so it cannot test the "
            "map: give independent samples, or leave VALIDATION empty to cross-validate."
        )
    return SampleLayer(vectors, classes, samples.drop(overlaps, "on the training samples"))


def design_targets(training: SampleLayer) -> Targets | None:
    """Weigh the samples by the area that each stands for, if their layer records its design."""
    every = np.arange(len(training.vectors.ids))
    design = recorded_design(training.vectors, training.classes.known, every)
    if not design:
        return None

    def weighted(samples: Samples) -> tuple[None, Array]:
        strata, of, counts = np.unique(
            design.of[samples.features], return_inverse=True, return_counts=True
        )
        return None, (np.array([design.census.hectares[s] for s in strata]) / counts)[of]

    return weighted
