"""Suggest the places to label next, for images, for maps to fuse, or for parcels."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from rasterio.crs import CRS

from ..arrays import Array, Floats, Indices, Mask
from ..assess.warped import NONE, WarpedClassMap
from ..catalogue import Layer
from ..catalogue.starts import SUGGESTED
from ..errors import LandweaveError
from ..features.pixel_sample import PixelSample
from ..feedback import Feedback
from ..learn.model import Model
from ..learn.sources import FeatureSource, ImageFeatures, RasterSource, centres_of
from ..learn.table import PointFeatures
from ..legends.legend import name_key
from ..methods.fusion.features import MapFeatures, Shares
from ..methods.fusion.shares import NEIGHBOURHOODS
from ..methods.parcels.labels import parcels_at
from ..methods.parcels.points import interior_points
from ..raster.grid import Grid, Window
from ..starts.choosing import choose
from ..starts.looks import looks
from ..starts.pool import draw_pixels, probabilities_at
from ..vector.class_field import is_blank
from ..vector.layer import Vectors, repaired, single_parts, texts_of
from ..vector.placing import shapes_on
from ..vector.writing import write_vectors
from .borrowing import as_job_of
from .job import Job
from .parameters import (
    FusemapsParameters,
    MapparcelsParameters,
    MapregionParameters,
    SuggestParameters,
)
from .shared.common import job_region
from .shared.images import open_stack
from .shared.sources import open_sources


class _Pool(NamedTuple):
    """The places that could be suggested."""

    crs: CRS
    places: Floats
    features: Array
    probabilities: Floats | None
    seen: Array
    """The features of the places that are labelled or were skipped."""


def suggest(job: Job[SuggestParameters]) -> dict[str, int]:
    params = job.params
    if params.SAMPLES and not params.CLASS_FIELD:
        raise LandweaveError("SAMPLES needs CLASS_FIELD: choose the field that holds the class.")
    is_city = bool(params.OSM or params.ROADS or params.PARCELS)
    if params.MAPS and (is_city or params.IMAGES or params.SCENES):
        raise LandweaveError(
            "MAPS are for fusion, which takes no images or parcels: leave out one or the other, or "
            "give the images as FACTORS."
        )
    field = params.CLASS_FIELD or "class"
    _refuse_labelled(job.target("OUTPUT"))
    samples = Vectors.read(params.SAMPLES, empty=True) if params.SAMPLES else None
    names = set(map(name_key, texts_of(samples.field(field)))) if samples else set()
    learn = sum(bool(name) and not is_blank(name) for name in names) > 1
    if not learn:
        job.feedback.info("No two classes have samples yet, so the points are spread widely.")
    pool = (_of_maps if params.MAPS else _of_parcels if is_city else _of_images)(
        job, samples, learn
    )
    if not len(pool.places):
        raise LandweaveError(
            "No place with data is left to label: widen EXTENT or MASK, or check the inputs' "
            "nodata values."
        )
    chosen = choose(pool.features, pool.probabilities, pool.seen, params.SIZE, params.SEED)
    if len(chosen) < params.SIZE:
        job.feedback.warn(f"Only {len(chosen):,} places are left to label.")
    is_coded = samples and samples.field(field).dtype.kind in "iuf"
    fields = {
        field: np.ma.masked_all(len(chosen), np.int32) if is_coded else np.full(len(chosen), None),
        SUGGESTED: np.arange(1, len(chosen) + 1, dtype=np.int32),
    }
    points = shapely.points(pool.places[chosen, :2])
    write_vectors(job.draft("OUTPUT"), points, "Point", pool.crs, fields, feedback=job.feedback)
    return {"COUNT": len(chosen)}


def _of_images(job: Job[SuggestParameters], samples: Vectors | None, learn: bool) -> _Pool:
    from .regional import learn_region

    stack = open_stack(job, job.feedback.stage(0, 0.1))
    region, trained = job_region(job, stack.grid), None
    if learn:
        step = job.feedback.stage(0.1, 0.7)
        model, stack = learn_region(as_job_of(job, MapregionParameters), stack, region, step)
        trained = model, ImageFeatures(stack, model.features)
    source = ImageFeatures(stack, looks(stack, PixelSample.take(stack, job.threads, Feedback())))
    pixels = draw_pixels(
        region, lambda w: stack.read(w).mappable, job.params.SEED, job.threads, job.feedback
    )
    return _of_pixels(job, source, pixels, samples, trained)


def _of_maps(job: Job[SuggestParameters], samples: Vectors | None, learn: bool) -> _Pool:
    from .fusion import learn_fusion

    fusing = as_job_of(job, FusemapsParameters)
    sources, region = open_sources(fusing, job.feedback.stage(0, 0.1))
    fit = learn_fusion(fusing, sources, region, job.feedback.stage(0.1, 0.7)) if learn else None
    placed = [WarpedClassMap.of(one.map, region.grid, one.map.legend) for one in sources]
    shares = [
        Shares(number, own, len(one.map.legend), NEIGHBOURHOODS)
        for number, (own, one) in enumerate(zip(placed, sources, strict=True))
    ]

    def has_data(window: Window) -> Mask:
        return np.any([own.labels(window) != NONE for own in placed], axis=0)

    pixels = draw_pixels(region, has_data, job.params.SEED, job.threads, job.feedback)
    trained = (fit.model, fit.source) if fit else None
    return _of_pixels(job, MapFeatures(shares, []), pixels, samples, trained)


def _of_pixels(
    job: Job[SuggestParameters],
    source: FeatureSource,
    pixels: tuple[Indices, Indices],
    samples: Vectors | None,
    trained: tuple[Model, RasterSource] | None,
) -> _Pool:
    """Describe the pixels that no sample lies on."""
    grid, shapes = source.grid, _shapes(samples, source.grid)
    seen = interior_points(shapes)
    rows, cols = grid.rowcol(*seen.T)
    seen, keys = seen[grid.holds(rows, cols)], np.floor(rows) * grid.width + np.floor(cols)
    places = centres_of(grid, *pixels)
    free = ~np.isin(pixels[0] * grid.width + pixels[1], keys)
    free[shapely.STRtree(shapely.points(places)).query(shapes, "intersects")[1]] = False
    rows, cols, places = pixels[0][free], pixels[1][free], places[free]
    if not len(places):
        return _Pool(grid.crs, places, places, None, seen)
    step = job.feedback.stage(0.7, 0.8)
    values = PointFeatures.read(source, np.r_[places, seen], 0, job.threads, step).values
    step = job.feedback.stage(0.8, 1)
    probabilities = probabilities_at(*trained, rows, cols, job.threads, step) if trained else None
    return _Pool(grid.crs, places, values[:, : len(rows)], probabilities, values[:, len(rows) :])


def _of_parcels(job: Job[SuggestParameters], samples: Vectors | None, learn: bool) -> _Pool:
    """Describe the middle of each parcel that no sample lies in."""
    from .parcels import describe_parcels

    mapping = as_job_of(job, MapparcelsParameters)
    source, shares = describe_parcels(mapping, job.feedback.stage(0, 0.9), learn=learn)
    parcels, grid = source.parcels, source.grid
    places = np.c_[interior_points(parcels), np.arange(len(parcels))]
    shapes, free = _shapes(samples, grid), np.ones(len(parcels), bool)
    free[parcels_at(shapely.STRtree(parcels), shapely.point_on_surface(shapes))[1]] = False
    free[shapely.STRtree(shapely.points(places[:, :2])).query(shapes, "intersects")[1]] = False
    bins = PointFeatures.read(source, places, 0, job.threads, job.feedback.stage(0.9, 1))
    values = bins.seen(np.arange(len(parcels)), 0)  # ranks, as areas and densities are skewed
    probabilities = None if shares is None else shares[:, free]
    return _Pool(grid.crs, places[free], values[:, free], probabilities, values[:, ~free])


def _shapes(samples: Vectors | None, grid: Grid) -> Array:
    if not (samples and len(samples.ids)):
        return np.empty(0, object)
    return single_parts(repaired(shapes_on(samples, grid)))[0]


def _refuse_labelled(target: Path) -> None:
    """Keep an earlier round's labels, which no run can make again."""
    columns: list[Array] = []
    with suppress(LandweaveError):
        fields = Vectors.read(Layer.at(str(target))).fields
        columns = [values for name, values in fields.items() if name != SUGGESTED]
    if any(any(texts_of(values)) for values in columns):
        raise LandweaveError(f"“{target.name}” holds labels or other data: choose a new file.")
