"""Suggest the places to label next, for images, for maps to fuse, or for parcels."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from rasterio.crs import CRS

from ..arrays import Array, Floats, Mask
from ..assess.warped import NONE, WarpedClassMap
from ..catalogue import Layer
from ..catalogue.starts import SUGGESTED
from ..errors import LandweaveError
from ..features.pixel_sample import PixelSample
from ..learn.model import Model
from ..learn.sources import ImageFeatures, RasterSource, centres_of, pixels_of
from ..learn.table import PointFeatures
from ..legends.legend import name_key
from ..methods.fusion.features import MapFeatures, Shares
from ..methods.fusion.shares import NEIGHBOURHOODS
from ..methods.parcels.labels import parcels_at
from ..methods.parcels.points import interior_points
from ..raster.grid import Grid, Window
from ..raster.region import Region
from ..starts.choosing import MOST_KNOWN, choose
from ..starts.looks import looks
from ..starts.pool import bins_at, draw_pixels, probabilities_at
from ..text import plural
from ..vector.class_field import is_blank
from ..vector.layer import Vectors, repaired, single_parts, texts_of
from ..vector.placing import shapes_on
from ..vector.writing import write_vectors
from .borrowing import as_job_of
from .fusion import learn_fusion
from .job import Job
from .parameters import (
    FusemapsParameters,
    MapparcelsParameters,
    MapregionParameters,
    SuggestParameters,
)
from .parcels import describe_parcels
from .regional import learn_region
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
        job.feedback.warn(f"Only {plural(len(chosen), 'place is', 'places are')} left to label.")
    is_coded = samples and samples.field(field).dtype.kind in "iuf"
    fields = {
        field: np.ma.masked_all(len(chosen), np.int32) if is_coded else np.full(len(chosen), None),
        SUGGESTED: np.arange(1, len(chosen) + 1, dtype=np.int32),
    }
    points = shapely.points(pool.places[chosen, :2])
    write_vectors(job.draft("OUTPUT"), points, "Point", pool.crs, fields, feedback=job.feedback)
    return {"COUNT": len(chosen)}


def _of_images(job: Job[SuggestParameters], samples: Vectors | None, learn: bool) -> _Pool:
    stack = open_stack(job, job.feedback.stage(0, 0.1))
    region, step, model = job_region(job, stack.grid), job.feedback.stage(0.1, 0.5), None
    if learn:
        model, stack = learn_region(as_job_of(job, MapregionParameters), stack, region, step)
    features = model.features if model else looks(stack, PixelSample.take(stack, job.threads, step))
    source = ImageFeatures(stack, features)
    return _of_pixels(job, region, lambda box: stack.read(box).mappable, source, model, samples)


def _of_maps(job: Job[SuggestParameters], samples: Vectors | None, learn: bool) -> _Pool:
    fusing = as_job_of(job, FusemapsParameters)
    sources, region = open_sources(fusing, job.feedback.stage(0, 0.1))
    placed = [WarpedClassMap.of(one.map, region.grid, one.map.legend) for one in sources]

    def has_data(window: Window) -> Mask:
        return np.any([own.labels(window) != NONE for own in placed], axis=0)

    if learn:
        fit = learn_fusion(fusing, sources, region, job.feedback.stage(0.1, 0.5))
        return _of_pixels(job, region, has_data, fit.source, fit.model, samples)
    shares = [
        Shares(number, own, len(one.map.legend), NEIGHBOURHOODS)
        for number, (own, one) in enumerate(zip(placed, sources, strict=True))
    ]
    return _of_pixels(job, region, has_data, MapFeatures(shares, []), None, samples)


def _of_pixels(
    job: Job[SuggestParameters],
    region: Region,
    has_data: Callable[[Window], Mask],
    source: RasterSource,
    model: Model | None,
    samples: Vectors | None,
) -> _Pool:
    """Describe some of the pixels that no sample lies on. With a model, do so as it sees them."""
    grid, shapes = source.grid, _shapes(samples, source.grid)
    seen = interior_points(shapes)
    seen = seen[grid.holds(*grid.rowcol(*seen.T))]
    rows, cols = draw_pixels(region, has_data, job.params.SEED, job.threads, job.feedback)
    places, (down, across) = centres_of(grid, rows, cols), pixels_of(grid, seen)
    free = ~np.isin(rows * grid.width + cols, down * grid.width + across)
    free[shapely.STRtree(shapely.points(places)).query(shapes, "intersects")[1]] = False
    rows, cols, places = rows[free], cols[free], places[free]
    if not len(places):
        return _Pool(grid.crs, places, places, None, seen)
    seen = seen[np.sort(np.random.default_rng(job.params.SEED).permutation(len(seen))[:MOST_KNOWN])]
    first, second, third = job.feedback.stage(0.5, 1).stages(3)
    if not model:
        values = PointFeatures.read(source, np.r_[places, seen], 0, job.threads, first).values
        return _Pool(grid.crs, places, values[:, : len(rows)], None, values[:, len(rows) :])
    some = np.r_[places[:1], seen]  # never none
    values = PointFeatures.read(source, some, 0, job.threads, first, model.bins).values
    bins = bins_at(model, source, rows, cols, job.threads, second)
    probabilities = probabilities_at(model, source, rows, cols, job.threads, third)
    return _Pool(grid.crs, places, bins, probabilities, model.bins.apply(values[:, 1:]))


def _of_parcels(job: Job[SuggestParameters], samples: Vectors | None, learn: bool) -> _Pool:
    """Describe the middle of each parcel that no sample lies in."""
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
