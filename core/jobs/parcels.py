"""Land use by parcel voting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import shapely
from affine import Affine

from ..arrays import Array, Floats, Mask
from ..catalogue import Layer
from ..errors import LandweaveError
from ..features.bands import in_standard_order
from ..features.pixel_sample import PixelSample
from ..features.spatial import grey_range
from ..features.stack import Stack
from ..feedback import Feedback
from ..learn.model import Model
from ..learn.training import require_two_classes
from ..methods.parcels import tags
from ..methods.parcels.city import City
from ..methods.parcels.describing import CityFeatures
from ..methods.parcels.imagery import image_family
from ..methods.parcels.labels import ParcelLabels, label_parcels
from ..methods.parcels.levels import Levels, levelled
from ..methods.parcels.method import PRESETS, Preset, fit_parcels, predict_parcels
from ..raster.grid import Grid
from ..raster.region import choose_grid, require_overlap
from ..tables.writing import write_tables
from ..vector.classed import usable_polygons, write_classed
from ..vector.classes import Classes, link, read_classes
from ..vector.layer import Vectors
from ..vector.overlay import common_ground
from ..vector.writing import write_vectors
from .city import cut_city, limits_of, read_city
from .job import Job
from .parameters import (
    ClassifyparcelsParameters,
    MapparcelsParameters,
    Parameters,
    ParceltablesParameters,
)
from .reports.parcels import LandUse, Reference, report_land_use
from .shared.common import log_dropped
from .shared.delivering import saved
from .shared.images import open_stack_for, read_images
from .shared.models import ParcelSetup, load_model
from .shared.planning import read_plan

_MOST_BANDS = 64


def mapparcels(job: Job[MapparcelsParameters]) -> dict[str, Any]:
    preset, feedback = PRESETS[job.params.RECIPE], job.feedback
    _require_parcels(job)
    vectors = Vectors.read(job.params.SAMPLES)
    classes = read_classes(vectors, job.params.CLASS_FIELD, job.feedback, job.params.NAME_FIELD)
    classes, levels = levelled(classes, job.params.LEGEND, job.feedback)
    plan = read_plan(job, defaults=preset.learner_defaults)
    other = (
        _validation(job, job.params.VALIDATION, vectors, classes) if job.params.VALIDATION else None
    )
    blocks = _Blocks.read(job, feedback.stage(0, 0.25))
    training = _reference(job, vectors, classes, blocks.parcels, blocks.grid)
    samples = require_two_classes(training.labels.samples, vectors.name)
    training = replace(training, labels=replace(training.labels, samples=samples))
    validation = other and _independent(
        _reference(job, *other, blocks.parcels, blocks.grid), training.labels
    )
    log_dropped(job, vectors, samples)

    stack, ranges = (
        _images(job, blocks.grid) if job.params.IMAGES else (None, np.empty((0, 2), np.float32))
    )
    source = blocks.features(preset, stack, ranges)
    setup = ParcelSetup(
        job.params.RECIPE, job.params.POINTS, plan.seed, ranges, source.names, _wider(levels)
    )
    feedback.info(
        f"Learning from {len(samples):,} labelled parcels, with {len(source.names)} features."
    )
    model, result = fit_parcels(
        source, training.labels, setup, plan, job.threads, feedback.stage(0.25, 0.6)
    )
    if stack:
        model = replace(model, bands=tuple(stack.bands), metres=stack.grid.metres)
    model.about["features"] = ", ".join(source.names)
    model = saved(job, replace(model, setup=setup), result)
    shares = _write(job, model, setup, blocks, source, feedback.stage(0.6, 0.85))
    mapped = LandUse(model, result, source, shares, levels, stack.table if stack else [])
    return report_land_use(job, mapped, training, validation, feedback.stage(0.85, 1))


def describe_parcels(
    job: Job[MapparcelsParameters], feedback: Feedback, *, learn: bool
) -> tuple[CityFeatures, Floats | None]:
    """Give the parcels' features and, if it is to `learn`, the shares that `mapparcels` would."""
    preset, blocks = PRESETS[job.params.RECIPE], _Blocks.read(job, feedback.stage(0, 0.3))
    stack, ranges = (
        _images(job, blocks.grid) if job.params.IMAGES else (None, np.empty((0, 2), np.float32))
    )
    source = blocks.features(preset, stack, ranges)
    if not learn:
        return source, None
    vectors = Vectors.read(job.params.SAMPLES)
    classes = read_classes(vectors, job.params.CLASS_FIELD, job.feedback)
    classes, _ = levelled(classes, job.params.LEGEND, job.feedback)
    labels = _reference(job, vectors, classes, blocks.parcels, blocks.grid).labels
    labels = replace(labels, samples=require_two_classes(labels.samples, vectors.name))
    plan = read_plan(job, defaults=preset.learner_defaults)
    setup = ParcelSetup(job.params.RECIPE, job.params.POINTS, plan.seed, ranges, source.names, [])
    model, _ = fit_parcels(source, labels, setup, plan, job.threads, feedback.stage(0.3, 0.7))
    return source, predict_parcels(model, source, setup, job.threads, feedback.stage(0.7, 1))[0]


def classifyparcels(job: Job[ClassifyparcelsParameters]) -> None:
    model, name = load_model(job.params.MODEL), job.params.MODEL.name
    if not isinstance(setup := model.setup, ParcelSetup) or len(setup.grey_ranges) != len(
        model.bands
    ):
        raise LandweaveError(f"The model “{name}” is not for parcels: use “Classify with a model”.")
    if model.bands and not job.params.IMAGES:
        raise LandweaveError(f"The model “{name}” was trained with images: give IMAGES.")
    _require_parcels(job)
    stack = open_stack_for(job, model, job.feedback.silent()) if model.bands else None
    blocks = _Blocks.read(job, job.feedback.stage(0, 0.4))
    source = blocks.features(PRESETS[setup.recipe], stack, setup.grey_ranges, model.features.names)
    if lacking := [feature for feature in source.names if feature not in source.offered]:
        listed = f"{len(lacking)} of the model's {len(source.names)} features"
        listed += f", such as {', '.join(lacking[:3])}"
        if len(lacking) > len(source.names) / 4:
            raise LandweaveError(
                f"This city lacks {listed}: give the kinds of layer that “{name}” was trained on."
            )
        job.feedback.warn(f"This city lacks {listed}, so the others decide.")
    _write(job, model, setup, blocks, source, job.feedback.stage(0.4, 1))


@dataclass(frozen=True)
class _Blocks:
    city: City
    layer: Vectors
    usable: Mask
    """The layer's features that have an area."""
    parcels: Array
    grid: Grid

    @classmethod
    def read(
        cls, job: Job[MapparcelsParameters | ClassifyparcelsParameters], feedback: Feedback
    ) -> Self:
        """Read the city, and cut it into parcels unless they are given."""
        given = Vectors.read(job.params.PARCELS) if job.params.PARCELS else None
        city = read_city(job, given, feedback.stage(0, 0.6))
        if given:
            layer = _within(job, given, city)
        else:
            cut = cut_city(job, city, feedback.stage(0.6, 1))
            layer = Vectors.numbered(job.target("OUTPUT").name, city.crs, cut, "parcel")
        shapes = usable_polygons(layer, city.crs, feedback)
        usable = ~shapely.is_missing(shapes)
        return cls(city, layer, usable, shapes[usable], _metre_grid(city, shapes[usable]))

    def features(
        self,
        preset: Preset,
        stack: Stack | None,
        ranges: Floats,
        names: Sequence[str] | None = None,
    ) -> CityFeatures:
        families = preset.families(self.city, self.parcels)
        images = (
            image_family(stack, ranges, self.city.crs, band_means=preset.band_means)
            if stack
            else None
        )
        if not (families or images):
            raise LandweaveError(
                "The paper's recipe has nothing to learn from: give POIS or IMAGES."
            )
        return CityFeatures(self.grid, self.parcels, families, images, names)


def _require_parcels(job: Job[MapparcelsParameters | ClassifyparcelsParameters]) -> None:
    if not (job.params.OSM or job.params.ROADS or job.params.PARCELS):
        raise LandweaveError("There are no parcels to map: give an OSM file, ROADS or PARCELS.")


def _wider(levels: Levels) -> list[tuple[int, int, str]]:
    if not (coarse := levels.coarse):
        return []
    codes, wider = levels.legend.codes.tolist(), levels.coarsened(levels.legend.codes)
    return [
        (code, *coarse.categories[at][:2])
        for code, at in zip(codes, coarse.positions(wider), strict=True)
    ]


def _write(
    job: Job[MapparcelsParameters | ClassifyparcelsParameters],
    model: Model,
    setup: ParcelSetup,
    blocks: _Blocks,
    source: CityFeatures,
    feedback: Feedback,
) -> Floats:
    """Let each parcel's points vote, and write the parcels. Gives the shares of the votes."""
    voter = model if job.wants("APPLICABILITY") else replace(model, applicability=None)
    shares, unlike = predict_parcels(voter, source, setup, job.threads, feedback)
    every, confidence = np.zeros((len(shares), len(blocks.usable))), np.zeros(len(blocks.usable))
    every[:, blocks.usable] = shares
    confidence[blocks.usable] = model.calibration.confidence(shares.max(axis=0))
    more: dict[str, Array] = {"confidence": confidence}
    if wider := {code: rest for code, *rest in setup.wider}:
        codes, names = zip(*(wider[code] for code in model.legend.codes.tolist()), strict=True)
        labels = every.argmax(axis=0)
        more |= {
            "level1": np.array(codes, np.int32)[labels],
            "l1_name": np.array(names, object)[labels],
        }
    write_classed(job.draft("OUTPUT"), blocks.layer, model.legend, every, more, feedback)
    if job.wants("APPLICABILITY"):
        fields = {"parcel": blocks.layer.ids[blocks.usable], "unlikeness": unlike}
        write_vectors(
            job.draft("APPLICABILITY"), blocks.parcels, "MultiPolygon", blocks.grid.crs, fields
        )
    return shares


def parceltables(job: Job[ParceltablesParameters]) -> None:
    tables = {"WIDTHS": "widths", "CATEGORIES": "categories", "LEGEND": "euluc"}
    if not job.targets:
        raise LandweaveError(f"There is nothing to write: give {' or '.join(tables)}.")
    for name, path in job.drafts(tables).items():
        write_tables(path, {tables[name]: tags.shipped_rows(tables[name])})


def _within(job: Job[Parameters], given: Vectors, city: City) -> Vectors:
    """The user's parcels that reach into the MASK and the EXTENT, each whole."""
    if not (limits := limits_of(job, city)):
        return given
    shapes = given.polygons(city.crs)
    kept = np.all(
        [
            np.isin(np.arange(len(shapes)), common_ground(np.array([limit]), shapes)[1])
            for limit in limits
        ],
        axis=0,
    )
    if not kept.any():
        raise LandweaveError(
            f"No parcel of “{given.name}” ({given.describe()}) lies in MASK and EXTENT: check them."
        )
    if not kept.all():
        job.feedback.info(
            f"{(~kept).sum():,} parcels lie outside MASK or EXTENT, and are left out."
        )
    return given.take(kept)


def _validation(
    job: Job[MapparcelsParameters], layer: Layer, like: Vectors, training: Classes
) -> tuple[Vectors, Classes]:
    vectors = Vectors.read(layer)
    classes = read_classes(vectors, job.params.CLASS_FIELD, job.feedback, like=like)
    if job.params.LEGEND:
        classes, _ = levelled(classes, job.params.LEGEND, job.feedback)
    return vectors, link(
        classes, training.legend, vectors.name, "the training samples", job.feedback
    )


def _metre_grid(city: City, parcels: Array) -> Grid:
    west, south, east, north = shapely.total_bounds(parcels)
    return Grid(
        city.crs, Affine(1, 0, west, 0, -1, north), int(north - south) + 1, int(east - west) + 1
    )


def _reference(
    job: Job[Parameters], vectors: Vectors, classes: Classes, parcels: Array, grid: Grid
) -> Reference:
    labels = label_parcels(vectors, classes, parcels, grid)
    if not len(labels.parcels):
        raise LandweaveError(
            f"No parcel ({grid.describe()}) gets a class from “{vectors.name}” "
            f"({vectors.describe()}): check that its samples lie in the parcels, with one class "
            "each."
        )
    return Reference(vectors, classes, labels)


def _independent(validation: Reference, training: ParcelLabels) -> Reference:
    own = validation.labels
    shared = np.isin(own.parcels, training.parcels)
    if shared.all():
        raise LandweaveError(
            f"All of “{validation.vectors.name}” lies in parcels that were used for training: give "
            "independent samples, or leave VALIDATION empty to cross-validate."
        )
    samples = own.samples.drop(shared, "parcels that also have training samples")
    return replace(
        validation, labels=ParcelLabels(samples, own.parcels[~shared], own.known[~shared])
    )


def _images(job: Job[Parameters], grid: Grid) -> tuple[Stack, Floats]:
    """Stack the images, and find the grey range of each band's texture."""
    images = read_images(job, job.params.IMAGES, job.feedback.silent())
    for source in images.sources:
        require_overlap(source.name, source.grid, grid, "the parcels")
    entries = in_standard_order(images.entries)
    bands = [band for band, _, _ in entries]
    if len(bands) > _MOST_BANDS:
        raise LandweaveError(
            f"IMAGES has {len(bands)} bands, and the limit is {_MOST_BANDS}: use their principal "
            "components."
        )
    stack = Stack(choose_grid(images.sources), entries, images.table)
    pixel_sample = PixelSample.take(stack, job.threads, job.feedback.silent())
    return stack, np.array([grey_range(pixel_sample.values((b.label,))) for b in bands], np.float32)
