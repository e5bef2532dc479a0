"""Open the class maps that a job is given."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...assess.maps import Map, harmonised
from ...catalogue import Layer
from ...errors import LandweaveError
from ...feedback import Feedback
from ...legends.legend import Legend, check_size, name_key
from ...legends.table import Crosswalk
from ...raster.classmap import ClassMap
from ...raster.grid import Grid
from ...raster.region import Gridded, Region, require_overlap
from ...raster.source import NotRasterError, Raster
from ...text import plural
from ...vector.layer import Vectors
from ...vector.polygonmap import PolygonMap
from ..job import Job
from ..parameters import Parameters

MAX_MAPS = 20
_COARSEST_MCD12Q1 = 2000  # metres


def require_several(maps: Sequence[Layer]) -> None:
    if not 2 <= len(maps) <= MAX_MAPS:
        raise LandweaveError(f"MAPS has {plural(len(maps), 'layer')}: give from 2 to {MAX_MAPS}.")


def open_source(
    job: Job[Parameters], layer: Layer, band: int | None = None, crosswalk: Crosswalk | None = None
) -> ClassMap | PolygonMap:
    """The codes that the crosswalk calls nodata are masked."""
    nodata = crosswalk.nodata if crosswalk else ()
    masked = tuple((band or 1, code, code) for code in nodata)
    raster = _open(job, replace(layer, nodata=layer.nodata + masked), crosswalk)
    if isinstance(raster, PolygonMap):
        return raster
    if band is None and len(raster.bands) > 1:
        raise LandweaveError(
            f"“{raster.name}” has {len(raster.bands)} bands, and a class map has one: choose the "
            "classified raster, or one of its bands."
        )
    opened = class_map(job, raster, band or 1)
    if crosswalk and crosswalk.name == "MODIS IGBP" and raster.grid.metres < _COARSEST_MCD12Q1:
        opened.fill += (0,)
        job.feedback.info(
            f"By its pixels “{raster.name}” is MCD12Q1, in which 0 is fill. If its 0 is water, "
            "choose the legend MCD12C1."
        )
    return opened


def class_map(job: Job[Parameters], raster: Raster, band: int = 1) -> ClassMap:
    """A raster as a land-cover map. The log says how its classes were understood."""
    opened = ClassMap.of_land_cover(raster, band)
    names = {c.code: c.name for c in opened.known}
    if fill := [code for code in opened.fill if code >= 0 or code in names]:
        job.feedback.info(
            f"In “{raster.name}”, {' and '.join(map(str, fill))} is fill, and no class."
        )
    if opened.stored.is_garbled:
        job.feedback.warn(
            f"Some class names of “{raster.name}” are not in the encoding UTF-8, and are left out: "
            "name the classes in its style or in a LEGEND."
        )
    if stale := [
        c for c in opened.styled if c.is_named and name_key(c.name) != name_key(names[c.code])
    ]:
        job.feedback.warn(
            f"The style of “{raster.name}” calls {stale[0].code} “{stale[0].name}”, and its file "
            f"“{names[stale[0].code]}”. The file's names are used."
        )
    return opened


def open_map_or_probabilities(job: Job[Parameters], layer: Layer) -> ClassMap | PolygonMap | Raster:
    """A raster of several bands is taken for probabilities."""
    opened = _open(job, layer)
    return (
        class_map(job, opened) if isinstance(opened, Raster) and len(opened.bands) == 1 else opened
    )


def _open(
    job: Job[Parameters], layer: Layer, crosswalk: Crosswalk | None = None
) -> Raster | PolygonMap:
    try:
        return job.open(layer)
    except NotRasterError as not_raster:
        if not Vectors.readable(layer):
            raise not_raster from None
    return PolygonMap.read(Vectors.read(layer), job.params.MAP_FIELD, job.feedback, crosswalk)


def counted(
    job: Job[Parameters],
    source: ClassMap | PolygonMap,
    feedback: Feedback,
    within: Region | None = None,
) -> Map:
    found = Map.count(source, job.threads, feedback, within)
    if not found.own.pixels:
        raise LandweaveError(
            f"“{source.name}” has no data in the area to map: leave it out, or check its nodata "
            "value."
            if within
            else f"“{source.name}” is all nodata: check its nodata value."
        )
    return found


def written_map(job: Job[Parameters], feedback: Feedback) -> Map:
    """The job's own OUTPUT."""
    return counted(job, open_source(job, Layer.at(str(job.draft("OUTPUT")))), feedback)


def recoded(mapped: Map, crosswalk: Crosswalk, taken: Legend | None = None) -> tuple[Map, str]:
    """The map in the crosswalk's classes, and a list of the codes that those lack, with areas.

    Such a code stays a class of its own, under a number that is not `taken`.
    """
    lacking = crosswalk.lacking(mapped.source.name, mapped.own.hectares)
    used = np.r_[crosswalk.legend.codes, list(lacking), taken.codes if taken else []]
    spare = dict(zip(lacking, itertools.count(int(used.max()) + 1)))
    extra = Legend.named({new: f"code {old} (not in the legend)" for old, new in spare.items()})
    legend = crosswalk.legend.including(extra)
    check_size(legend, mapped.name)
    listed = ", ".join(f"{lacking[old]} as class {new}" for old, new in spare.items())
    return mapped.recoded(crosswalk.code_of | spare, legend), listed


def distinct_names(maps: Sequence[Gridded]) -> list[str]:
    names = [one.name for one in maps]
    return [f"{name} ({n})" if names.count(name) > 1 else name for n, name in enumerate(names, 1)]


def open_together(
    job: Job[Parameters], layers: Sequence[Layer], feedback: Feedback
) -> tuple[list[Map], Legend, Grid]:
    """Maps under one legend, and the finest raster's grid."""
    sources = [open_source(job, layer) for layer in layers]
    grid = common_grid(sources)
    steps = feedback.stages(len(sources))
    maps = [counted(job, source, step) for source, step in zip(sources, steps, strict=True)]
    return *harmonised(maps, job.feedback), grid


def common_grid(sources: Sequence[ClassMap | PolygonMap]) -> Grid:
    finest = min(sources, key=lambda s: (isinstance(s, PolygonMap), round(s.grid.metres, 3)))
    for source in sources:
        require_overlap(source.name, source.grid, finest.grid, f"“{finest.name}”")
    return finest.grid
