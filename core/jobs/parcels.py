"""Land use by parcel voting."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import shapely
from affine import Affine

from ..arrays import Array, Floats, Mask
from ..assess.design import records_design
from ..catalogue import Layer
from ..catalogue.assessing import UNKNOWN
from ..errors import LandweaveError
from ..features.bands import in_standard_order
from ..features.pixel_sample import PixelSample
from ..features.spatial import grey_range
from ..features.stack import Stack
from ..feedback import Feedback
from ..learn.model import Model
from ..learn.modelfile import save_model
from ..learn.training import Plan, require_two_classes
from ..methods.parcels import tags
from ..methods.parcels.city import SAME_PLACE, City
from ..methods.parcels.describing import CityFeatures
from ..methods.parcels.imagery import image_family
from ..methods.parcels.labels import NO_PATCHES, ParcelLabels, Patches, label_parcels
from ..methods.parcels.levels import Levels, levelled
from ..methods.parcels.method import PRESETS, Prediction, Preset, fit_parcels, predict_parcels
from ..raster.grid import Grid
from ..raster.region import choose_grid, require_overlap
from ..tables.writing import write_tables
from ..text import plural
from ..vector.classed import usable_polygons, write_classed
from ..vector.classes import Classes, link, read_classes
from ..vector.layer import Vectors
from ..vector.overlay import common_ground
from ..vector.placing import shapes_on
from ..vector.writing import write_vectors
from .city import cut_city, limits_of, read_city
from .job import Job
from .parameters import (
    ClassifyparcelsParameters,
    MapparcelsParameters,
    Parameters,
    ParceltablesParameters,
)
from .reports.parcels import LandUse, Reference, report_land_use, unknown_notes
from .shared.common import log_dropped
from .shared.designs import check_design
from .shared.images import open_stack_for, read_images
from .shared.models import ParcelSetup, load_model
from .shared.planning import read_plan
from .shared.references import References

_MOST_BANDS = 64


def mapparcels(job: Job[MapparcelsParameters]) -> dict[str, Any]:
    feedback = job.feedback
    _require_parcels(job)
    check_design(job)
    vectors, classes, levels = _labels(job)
    plan = read_plan(job, defaults=PRESETS[job.params.RECIPE].learner_defaults)
    other = (
        _validation(job, job.params.VALIDATION, vectors, classes) if job.params.VALIDATION else None
    )
    blocks = _Blocks.read(job, feedback.stage(0, 0.25))
    training = _training(job, vectors, classes, blocks)
    validation: Reference | References | None = None
    if other:
        _forget(job, other[0], blocks)
        if _is_random_sample(job, other[0], vectors, blocks.grid):
            validation = References(*other)
        else:
            validation = _independent(_reference(*other, blocks), training.labels)
    mapped = _learn(job, blocks, training, levels, plan, feedback.stage(0.25, 0.85))
    if job.wants("MODEL"):
        save_model(mapped.fit.model, job.draft("MODEL"))
    _write(job, mapped.fit.model, mapped.fit.setup, blocks, mapped.prediction)
    return report_land_use(job, mapped, training, validation, feedback.stage(0.85, 1))


def describe_parcels(
    job: Job[MapparcelsParameters], feedback: Feedback, *, learn: bool
) -> tuple[CityFeatures, Floats | None]:
    """Give the parcels' features and, if it is to `learn`, the shares that `mapparcels` would."""
    preset, blocks = PRESETS[job.params.RECIPE], _Blocks.read(job, feedback.stage(0, 0.3))
    if not learn:
        return blocks.features(preset, *_images(job, blocks.grid)), None
    vectors, classes, levels = _labels(job)
    training = _training(job, vectors, classes, blocks)
    plan = read_plan(job, defaults=preset.learner_defaults)
    mapped = _learn(job, blocks, training, levels, plan, feedback.stage(0.3, 1))
    return mapped.source, mapped.prediction.shares


def _labels(job: Job[MapparcelsParameters]) -> tuple[Vectors, Classes, Levels]:
    vectors = Vectors.read(job.params.SAMPLES)
    classes = read_classes(vectors, job.params.CLASS_FIELD, job.feedback, job.params.NAME_FIELD)
    return vectors, *levelled(classes, job.params.LEGEND, job.feedback)


def _training(
    job: Job[Parameters], vectors: Vectors, classes: Classes, blocks: _Blocks
) -> Reference:
    _forget(job, vectors, blocks)
    training = _reference(vectors, classes, blocks)
    samples = require_two_classes(training.labels.samples, vectors.name)
    log_dropped(job, vectors, samples)
    if patches := np.count_nonzero(~training.labels.whole):
        job.feedback.info(
            f"Too little is labelled to give a class to {plural(patches, 'parcel')}. The samples "
            "there teach the model about their own ground."
        )
    return replace(training, labels=replace(training.labels, samples=samples))


def _forget(job: Job[Parameters], samples: Vectors, blocks: _Blocks) -> None:
    if count := blocks.city.forget(shapes_on(samples, blocks.grid)):
        things = plural(count, "building or point of interest", "buildings or points of interest")
        job.feedback.info(
            f"“{samples.name}” has {things} among its samples: their tags are not used."
        )


def _learn(
    job: Job[MapparcelsParameters],
    blocks: _Blocks,
    training: Reference,
    levels: Levels,
    plan: Plan,
    feedback: Feedback,
) -> LandUse:
    """Train on the labels, and predict every parcel."""
    city, labels, (stack, ranges) = blocks.city, training.labels, _images(job, blocks.grid)
    source = blocks.features(PRESETS[job.params.RECIPE], stack, ranges, patches=labels.patches)
    setup = ParcelSetup(
        job.params.RECIPE, job.params.POINTS, plan.seed, ranges, source.names, _wider(levels)
    )
    feedback.info(
        f"Learning from samples in {len(labels.samples):,} parcels, with {len(source.names)} "
        "features."
    )
    fit = fit_parcels(city, source, labels, setup, plan, job.threads, feedback.stage(0, 0.6))
    if stack:
        model = replace(fit.model, bands=tuple(stack.bands), metres=stack.grid.metres)
        fit = fit._replace(model=model)
    fit.model.about["features"] = ", ".join(source.names)
    step = feedback.stage(0.6, 1)
    prediction = predict_parcels(fit.model, city, source, fit.setup, job.threads, step)
    return LandUse(fit, city, source, prediction, levels, stack)


def classifyparcels(job: Job[ClassifyparcelsParameters]) -> None:
    model, name = load_model(job.params.MODEL), job.params.MODEL.name
    if not isinstance(setup := model.setup, ParcelSetup) or len(setup.grey_ranges) != len(
        model.bands
    ):
        raise LandweaveError(f"The model “{name}” is not for parcels: use “Classify with a model”.")
    if setup.kinds and len(setup.kinds.chances) != len(model.legend):
        raise LandweaveError(f"The model “{name}” is damaged: copy it again, or train anew.")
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
    step = job.feedback.stage(0.4, 1)
    prediction = predict_parcels(model, blocks.city, source, setup, job.threads, step)
    _write(job, model, setup, blocks, prediction)
    for note in unknown_notes(blocks.parcels, prediction.unknown):
        job.feedback.warn(note)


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
        patches: Patches = NO_PATCHES,
    ) -> CityFeatures:
        families = preset.families(self.city, self.parcels, patches)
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
    prediction: Prediction,
) -> None:
    shares, unlike, _ = prediction
    unknown = np.zeros(len(blocks.usable), bool)
    unknown[blocks.usable] = prediction.unknown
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
    write_classed(
        job.draft("OUTPUT"), blocks.layer, model.legend, every, more, job.feedback, unknown
    )
    if job.wants("APPLICABILITY"):
        fields = {"parcel": blocks.layer.ids[blocks.usable], "unlikeness": unlike}
        write_vectors(
            job.draft("APPLICABILITY"), blocks.parcels, "MultiPolygon", blocks.grid.crs, fields
        )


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
            f"Left out: {plural(int((~kept).sum()), 'parcel')} outside MASK or EXTENT."
        )
    return given.take(kept)


def _validation(
    job: Job[MapparcelsParameters], layer: Layer, like: Vectors, training: Classes
) -> tuple[Vectors, Classes]:
    vectors, field = Vectors.read(layer), job.params.CLASS_FIELD
    if not vectors.find_field(field) and vectors.find_field("reference"):
        field = "reference"
    classes = read_classes(vectors, field, job.feedback, like=like)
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


def _is_random_sample(
    job: Job[Parameters], vectors: Vectors, training: Vectors, grid: Grid
) -> bool:
    """Tell whether validation points can give the map's accuracy, and else why they do not."""
    if not (
        records_design(vectors) or job.params.STRATA or job.params.DESIGN not in (None, UNKNOWN)
    ):
        return False
    shapes, theirs = shapes_on(vectors, grid), shapes_on(training, grid)
    points = shapely.STRtree(theirs[shapely.get_dimensions(theirs) == 0])
    if (shapely.get_dimensions(shapes) > 0).any():
        cause = "has lines or polygons"
    elif repeats := len(np.unique(points.query(shapes, "dwithin", SAME_PLACE)[0])):
        cause = f"repeats {repeats:,} training points"
    else:
        return True
    job.feedback.warn(
        f"“{vectors.name}” {cause}, so it is no random sample of the map, and is scored by parcel."
    )
    return False


def _reference(vectors: Vectors, classes: Classes, blocks: _Blocks) -> Reference:
    grid = blocks.grid
    labels = label_parcels(vectors, classes, blocks.parcels, grid, blocks.city)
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
    own = own.drop(shared, "parcels that also have training samples")
    own = own.drop(~own.testable, "parcels of which the samples cover too little")
    return replace(validation, labels=own)


def _images(job: Job[Parameters], grid: Grid) -> tuple[Stack | None, Floats]:
    """Stack the images, if any, and find the grey range of each band's texture."""
    if not job.params.IMAGES:
        return None, np.empty((0, 2), np.float32)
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
