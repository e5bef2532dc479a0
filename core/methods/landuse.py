"""Land use by parcel voting."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from affine import Affine

from ..arrays import Array
from ..catalogue.parcels import PAPER
from ..errors import LandweaveError
from ..features.bands import describe_bands
from ..features.stack import Stack
from ..features.survey import Survey
from ..job import Job
from ..learn.training import make_folds, require_two_classes
from ..parcels import tags
from ..parcels.city import City
from ..parcels.describing import Family, all_families, paper_families
from ..parcels.imagery import image_family
from ..parcels.labels import Labels, label_parcels
from ..parcels.learning import Voters, teach
from ..parcels.levels import levelled
from ..parcels.points import interior_points
from ..raster.grid import Grid
from ..raster.region import choose_grid, require_overlap
from ..tables.writing import write_tables
from ..vector.classed import usable_polygons, write_classed
from ..vector.classes import Classes, link, read_classes
from ..vector.layer import Vectors
from .city import cut_city, limits_of, read_city
from .common import log_dropped
from .landuse_report import LandUse, Reference, report_land_use
from .planning import read_plan

_MOST_BANDS = 64
# How many labels a class has says little about how much of a city it covers.
_DEFAULTS = {"Random forest": {"min_samples_leaf": 5, "class_weight": "balanced"}}


def mapparcels(job: Job) -> dict[str, Any]:
    if not (job["OSM"] or job["ROADS"] or job["PARCELS"]):
        raise LandweaveError("There are no parcels to map: give an OSM file, ROADS or PARCELS.")
    vectors = Vectors.read(job["SAMPLES"])
    paper = job["RECIPE"] == PAPER
    classes = read_classes(vectors, job["CLASS_FIELD"], job.feedback, job["NAME_FIELD"])
    classes, levels = levelled(classes, job["LEGEND"])
    plan = read_plan(job, defaults=None if paper else _DEFAULTS)
    other = _validation(job, classes) if job["VALIDATION"] else None

    given = Vectors.read(job["PARCELS"]) if job["PARCELS"] else None
    city = read_city(job, given, job.feedback.stage(0, 0.15))
    given = given and _within(job, given, city)
    layer = given or Vectors.numbered(
        job["OUTPUT"].name, city.crs, cut_city(job, city, job.feedback.stage(0.15, 0.25)), "parcel"
    )
    shapes = usable_polygons(layer, city.crs, job.feedback)
    usable = ~shapely.is_missing(shapes)
    parcels = shapes[usable]
    grid = _metre_grid(city, shapes[usable])
    training = _reference(job, vectors, classes, parcels, grid)
    samples = require_two_classes(training.labels.samples, vectors.name)
    training = replace(training, labels=replace(training.labels, samples=samples))
    validation = other and _independent(_reference(job, *other, parcels, grid), training.labels)
    log_dropped(job, vectors, samples)

    families = paper_families(city) if paper else all_families(city, parcels)
    images = [_images(job, city, grid, paper=paper)] if job["IMAGES"] else []
    if not families + images:
        raise LandweaveError("The paper's recipe has nothing to learn from: give POIS or IMAGES.")
    voters = Voters(
        parcels, families + images, len(images), job["POINTS"], job["SEED"], soft=not paper
    )
    job.feedback.info(
        f"Learning from {len(samples):,} labelled parcels, with {len(voters.names)} features."
    )
    folds = make_folds(grid, samples, *grid.rowcol(*interior_points(parcels).T), plan)
    taught = teach(voters, training.labels, folds, plan, job.threads, job.feedback.stage(0.25, 0.6))
    (shares,) = voters.vote(
        np.ones(len(parcels), bool), taught.predict, job.threads, job.feedback.stage(0.6, 0.85)
    )

    every = np.zeros((len(shares), len(shapes)))
    confidence = np.full(len(shapes), np.nan)
    every[:, usable] = shares
    confidence[usable] = taught.parcels.tested.calibration.confidence(shares.max(axis=0))
    more = {"confidence": confidence}
    if levels.coarse:
        codes = levels.coarsened(samples.legend.codes[every.argmax(axis=0)])
        names = np.array(levels.coarse.names, object)[levels.coarse.positions(codes)]
        more |= {"level1": codes.astype(np.int32), "l1_name": names}
    write_classed(job.draft("OUTPUT"), layer, samples.legend, every, more, job.feedback)
    mapped = LandUse(voters, taught, shares, levels, grid)
    return report_land_use(job, mapped, training, validation, job.feedback.stage(0.85, 1))


def parceltables(job: Job) -> None:
    tables = {"WIDTHS": "widths", "CATEGORIES": "categories", "LEGEND": "euluc"}
    if not any(job[name] for name in tables):
        raise LandweaveError(f"There is nothing to write: give {' or '.join(tables)}.")
    for name, table in tables.items():
        if job[name]:
            write_tables(job.draft(name), {table: tags.shipped_rows(table)})


def _within(job: Job, given: Vectors, city: City) -> Vectors:
    """The user's parcels that reach into the MASK and the EXTENT, each whole."""
    if not (limits := limits_of(job, city)):
        return given
    shapes = given.polygons(city.crs)
    kept = np.all([shapely.relate_pattern(shapes, limit, "2********") for limit in limits], axis=0)
    if not kept.any():
        raise LandweaveError(
            f"No parcel of “{given.name}” ({given.describe()}) lies in MASK and EXTENT: check them."
        )
    if not kept.all():
        job.feedback.info(
            f"{(~kept).sum():,} parcels lie outside MASK or EXTENT, and are left out."
        )
    return given.take(kept)


def _validation(job: Job, training: Classes) -> tuple[Vectors, Classes]:
    vectors = Vectors.read(job["VALIDATION"])
    classes = read_classes(vectors, job["CLASS_FIELD"], job.feedback)
    return vectors, link(
        classes, training.legend, vectors.name, "the training samples", job.feedback
    )


def _metre_grid(city: City, parcels: Array) -> Grid:
    west, south, east, north = shapely.total_bounds(parcels)
    return Grid(
        city.crs, Affine(1, 0, west, 0, -1, north), int(north - south) + 1, int(east - west) + 1
    )


def _reference(
    job: Job, vectors: Vectors, classes: Classes, parcels: Array, grid: Grid
) -> Reference:
    labels = label_parcels(vectors, classes, parcels, grid)
    if not len(labels.parcels):
        raise LandweaveError(
            f"No parcel ({grid.describe()}) gets a class from “{vectors.name}” "
            f"({vectors.describe()}): check that its samples lie in the parcels, with one class "
            "each."
        )
    return Reference(vectors, classes, labels)


def _independent(validation: Reference, training: Labels) -> Reference:
    own = validation.labels
    shared = np.isin(own.parcels, training.parcels)
    if shared.all():
        raise LandweaveError(
            f"All of “{validation.vectors.name}” lies in parcels that were used for training: give "
            "independent samples, or leave VALIDATION empty to cross-validate."
        )
    samples = own.samples.drop(shared, "parcels that also have training samples")
    return replace(validation, labels=Labels(samples, own.parcels[~shared], own.known[~shared]))


def _images(job: Job, city: City, grid: Grid, *, paper: bool) -> Family:
    rasters = [job.open(layer) for layer in job["IMAGES"]]
    for raster in rasters:
        require_overlap(raster.name, raster.grid, grid, "the parcels")
    bands = describe_bands(rasters, job["BANDS"])
    if len(bands) > _MOST_BANDS:
        raise LandweaveError(
            f"IMAGES has {len(bands)} bands, and the limit is {_MOST_BANDS}: use their principal "
            "components."
        )
    stack = Stack.of(choose_grid(rasters), bands, rasters)
    return image_family(
        stack,
        Survey.take(stack, job.threads, job.feedback.stage(0.25, 0.25)),
        city.crs,
        paper=paper,
    )
