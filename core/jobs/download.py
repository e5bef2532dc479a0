"""Imagery, heights and land cover of an extent, from a STAC catalogue."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from affine import Affine

from ..arrays import Array
from ..catalogue import Extent, Layer
from ..dates import readings
from ..errors import LandweaveError
from ..feedback import Feedback
from ..legends.table import read_class_list
from ..raster.classmap import ClassMap
from ..raster.globe import Bounds
from ..raster.grid import TILE, Grid, Window, parse_crs
from ..raster.region import Gridded, Region
from ..raster.source import MAX_BANDS
from ..raster.writer import Bands
from ..scenes.composite import Composite
from ..scenes.provenance import Provenance
from ..scenes.scene import Scene
from ..scenes.seasons import by_season, parse_seasons
from ..scenes.view import View
from ..stac.catalogues import Catalogue
from ..stac.copies import Copier
from ..stac.datasets import DATASETS, MASK, Dataset
from ..stac.fetching import SMALLER, Fetcher
from ..stac.gathering import Gatherer
from ..stac.items import Item
from ..stac.period import Period
from ..stac.searching import DEGREES, find_items, lonlat_bounds, nothing_here, with_same_bands
from ..stac.store import store
from ..stac.web import Web
from ..text import items as listed
from ..work.tiles import COUNTS, write_tiles
from .job import Job
from .parameters import DownloadParameters
from .shared.common import job_grid

MOST_PIXELS = 500_000_000
_MOST_VALUES = 10**10  # in the output, each of 4 bytes
_DEGREE = 111_320  # metres


@dataclass
class _Frame:
    """An extent, as something that a grid can cover."""

    name: str
    grid: Grid


class _Blockwise(Region):
    """Its tiles come in squares of four, which share the large blocks of providers' files. So each
    block is decoded once, however wide the extent is."""

    def tiles(self, side: int = TILE) -> list[Window]:
        return sorted(super().tiles(side), key=lambda t: (t.row // 2 // side, t.col // 2 // side))


def download(job: Job[DownloadParameters]) -> dict[str, float]:
    params, dataset, feedback = job.params, DATASETS[job.params.PRODUCT], job.feedback
    bounds, period = lonlat_bounds(params.EXTENT), _period(params, dataset)
    seasons, wanted = parse_seasons(params.SEASONS), _wanted_bands(params.BANDS, dataset)
    _require_desktop_size(bounds, dataset)
    if job.wants("CLEAR_VIEWS") and not dataset.has_scenes:
        raise LandweaveError(f"{dataset.name} has no views to count: leave CLEAR_VIEWS empty.")
    with ExitStack() as resources:
        web = resources.enter_context(closing(Web(feedback)))
        catalogue = Catalogue(params.CATALOGUE, web)
        items = find_items(catalogue, dataset, bounds, period, feedback)
        items, bands = with_same_bands(items, dataset, wanted, feedback)
        groups = by_season(items, seasons) if dataset.has_scenes else {"": items}
        if not groups:
            raise LandweaveError(f"No scene {period} is in the months of SEASONS: widen them.")
        items = list(dict.fromkeys(chain(*groups.values())))

        folder = resources.enter_context(store(catalogue.address, dataset.name, bounds, period))
        fetcher = Fetcher(catalogue, Copier(web, catalogue.read, folder), dataset, feedback)
        region = _region(job, params.EXTENT, fetcher.example(items, bands))
        _require_writable(region.output, len(groups) * len(bands))
        gatherer = Gatherer(fetcher, dataset, bands, region.output, job.threads, resources)
        fetching, writing = feedback.stage(0.02, 0.7), feedback.stage(0.7, 1)
        if dataset.has_scenes:
            scenes = gatherer.scenes(items, seasons, params.VIEWS, fetching)
        else:
            scenes = gatherer.tiles(items, fetching)
        if not scenes:
            has_failed = len(fetcher.failed) > len(items) / 2
            raise fetcher.failure() if has_failed else _nothing_clear(dataset, bounds, period)

        source = _provenance(dataset, catalogue, list(scenes))
        if dataset.has_scenes:
            _warn_of_empty_seasons(groups, scenes, feedback)
            composite = Composite(list(scenes.values()), [], seasons, writing)
            composite.write(region, job.drafts(["OUTPUT", "CLEAR_VIEWS"]), job.workers, source.tags)
        elif not _write_mosaic(job, dataset, list(scenes.values()), region, source.tags, writing):
            raise nothing_here(dataset, bounds)
    feedback.info(f"Dates: {', '.join(source.dates)}.")
    feedback.info(source.notice)
    return {"SCENE_COUNT": len(scenes), "MEGABYTES": round(web.received / 1e6, 3)}


def _nothing_clear(dataset: Dataset, bounds: Bounds, period: Period | None) -> LandweaveError:
    if dataset.kind != "optical":
        return nothing_here(dataset, bounds)
    return LandweaveError(
        f"No {dataset.name} scene {period} has a clear pixel in the extent: choose a longer "
        "period, or Sentinel-1, which sees through clouds."
    )


def _period(params: DownloadParameters, dataset: Dataset) -> Period | None:
    period = Period.between(_date("FROM", params.FROM), _date("TO", params.TO))
    return period or (Period.last_year() if dataset.has_scenes else None)


def _date(name: str, text: str | None) -> str | None:
    if not (text and text.strip()):
        return None
    meanings = set(filter(None, readings(text)))
    if len(meanings) != 1:
        raise LandweaveError(
            f"{name} cannot be “{text}”: give a year, month or day, as 2023, 2023-05 or 2023-05-01."
        )
    return meanings.pop()


def _wanted_bands(text: str | None, dataset: Dataset) -> list[str]:
    wanted = [band.lower() for band in listed(text)] if dataset.has_scenes else []
    offered = [band for band in dataset.assets if band != MASK]
    if unknown := [band for band in wanted if band not in offered]:
        raise LandweaveError(
            f"{dataset.name} has no band “{unknown[0]}”: give BANDS some of {', '.join(offered)}."
        )
    return wanted


def _require_desktop_size(bounds: Bounds, dataset: Dataset) -> None:
    """Refuse an extent that is too large, before anything is contacted."""
    west, south, east, north = bounds
    widest = math.cos(math.radians((south + north) / 2))
    area = (east - west) * widest * (north - south) * _DEGREE**2
    if area > (most := MOST_PIXELS * dataset.metres**2):
        raise LandweaveError(
            f"The extent covers {area / 1e6:,.0f} km², and the limit for {dataset.name} is "
            f"{most / 1e6:,.0f} km²: choose a smaller EXTENT, and download a large area in parts."
        )


def _require_writable(grid: Grid, bands: int) -> None:
    if bands > MAX_BANDS or bands * grid.window.size > _MOST_VALUES:
        raise LandweaveError(
            f"The output would have {bands:,} bands of {grid.width:,} by {grid.height:,} pixels, "
            f"and the limits are {MAX_BANDS:,} bands and {4 * _MOST_VALUES // 10**9} GB: {SMALLER}."
        )


def _region(job: Job[DownloadParameters], extent: Extent, files: Sequence[Gridded]) -> Region:
    """Lay the output on the pixels of a scene's files, over all of the extent."""
    extent = replace(extent, crs=extent.crs or DEGREES.to_string())
    west, south, east, north = extent.bounds
    corner = Affine(east - west, 0, west, 0, south - north, north)
    frame = _Frame("the extent", Grid(parse_crs(str(extent.crs)), corner, 1, 1))
    # With the files' own corner, the tiles are those of a local composite, and fit their blocks.
    is_own_grid = not (job.params.CRS or job.params.SNAP_TO or job.params.RESOLUTION)
    grid = job_grid(job, files, cover=[frame, *files] if is_own_grid else [frame])
    return _Blockwise.select(grid, extent)


def _provenance(dataset: Dataset, catalogue: Catalogue, items: Sequence[Item]) -> Provenance:
    dates = {item.id: item.date[:4] if dataset.kind == "classes" else item.date for item in items}
    years = sorted(day[:4] for day in dates.values())
    credit = dataset.credit.format(years="-".join(dict.fromkeys([years[0], years[-1]])))
    return Provenance(dataset.name, catalogue.name, dataset.licence, credit, dates)


def _warn_of_empty_seasons(
    groups: Mapping[str, list[Item]], scenes: Mapping[Item, Scene], feedback: Feedback
) -> None:
    if empty := [name for name, own in groups.items() if not any(item in scenes for item in own)]:
        feedback.warn(f"Left out, as no usable scene is clear there: {', '.join(empty)}.")


def _write_mosaic(
    job: Job[DownloadParameters],
    dataset: Dataset,
    tiles: Sequence[Scene],
    region: Region,
    tags: Mapping[str, str],
    feedback: Feedback,
) -> bool:
    """Join tiles of heights or classes, and tell whether any pixel has data."""
    grid, (name,) = region.grid, dataset.assets
    legend = read_class_list(Layer.at(dataset.legend)).legend if dataset.legend else None
    bands = Bands([name], legend, tags)
    views = [View(tile, [name], grid) for tile in tiles]

    def compute(window: Window) -> dict[str, Array]:
        out, empty = bands.blank(window.shape)[0], np.ones(window.shape, bool)
        for view in (view for view in views if view.covers(window)):
            if legend:
                values, known = ClassMap(view.scene.rasters[0]).read_on(grid, window)
                known &= np.isin(values, legend.codes)
            elif (heights := view.read(window)) is not None:
                values, known = heights[0], ~np.isnan(heights[0])
            else:
                continue
            np.copyto(out, values, "unsafe", known & empty)
            empty &= ~known
        return {"OUTPUT": out, COUNTS: np.array((empty & region.inside(window)).sum())}

    outputs = {"OUTPUT": (job.draft("OUTPUT"), bands)}
    gaps = int(write_tiles(region, outputs, compute, 32, job.workers, feedback))
    if 0 < gaps < region.window.size:
        feedback.info(f"Pixels with no data, as at sea: {gaps:,} of {region.window.size:,}.")
    return gaps < region.window.size
