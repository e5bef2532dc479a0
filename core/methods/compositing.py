"""Seasonal composites from downloaded scenes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from ..arrays import Array, Floats
from ..catalogue import Layer
from ..errors import LandweaveError
from ..feedback import Feedback
from ..job import Job
from ..raster.grid import Box, Grid
from ..raster.handles import allow_many_files
from ..raster.region import Region
from ..raster.source import Raster
from ..raster.writer import Bands
from ..scenes.finding import find_scenes
from ..scenes.median import median
from ..scenes.scene import Scene
from ..scenes.seasons import by_season, parse_seasons
from ..scenes.view import View
from ..work.tiles import COUNTS, write_tiles
from .common import job_grid, job_region

_CLEAR, _HIDDEN, _DAMAGED = _STATES = range(3)

type _Seen = dict[View, int]
"""What each scene was like in one box."""


def composite(job: Job) -> None:
    outputs = {name: job.draft(name) for name in ("OUTPUT", "CLEAR_VIEWS") if job[name]}
    write_composite(job, job["SCENES"], outputs, job.feedback, whole=False)


def write_composite(
    job: Job,
    given: Sequence[Layer],
    outputs: Mapping[str, Path],
    feedback: Feedback,
    *,
    whole: bool,
) -> None:
    """If `whole`, EXTENT and MASK are not applied."""
    allow_many_files()
    seasons = parse_seasons(job["SEASONS"] or "halves")
    open_raster = cache(job.open)
    main = by_season(_usable(job, given, job["CLOUD_MASKS"] or [], open_raster), seasons)
    spare = (
        by_season(_usable(job, job["FALLBACK"], [], open_raster), seasons)
        if job["FALLBACK"]
        else {}
    )
    if not main:
        raise LandweaveError("No scene was taken in the months of SEASONS: widen them.")
    bands = _common_bands(
        [s for name in main for s in (*main[name], *spare.get(name, []))], feedback
    )
    rasters = [
        open_raster(s.bands[band].layer) for each in main.values() for s in each for band in bands
    ]
    grid = job_grid(job, rasters, cover=rasters)

    def views(scenes: Sequence[Scene]) -> list[View]:
        return [View(scene, bands, grid, open_raster) for scene in scenes]

    groups = [(views(scenes), views(spare.get(name, []))) for name, scenes in main.items()]
    for name, scenes in main.items():
        unmasked = sum(not scene.mask for scene in scenes)
        feedback.info(
            f"{name}: {len(scenes)} scenes"
            + f", {unmasked} without a cloud mask" * bool(unmasked)
            + "."
        )
    every = [view for group in groups for part in group for view in part]

    def compute(box: Box) -> dict[str, Array]:
        seen: _Seen = {}
        values, counts = zip(
            *(_season(*group, box, len(bands), seen) for group in groups), strict=True
        )
        gaps = np.isnan([season[0] for season in values]).sum(axis=(1, 2))
        states = [seen.get(view) == state for state in _STATES for view in every]
        return {
            "OUTPUT": np.concatenate(values),
            "CLEAR_VIEWS": np.array(counts),
            COUNTS: np.r_[gaps, states],
        }

    described = {
        "OUTPUT": Bands([f"{season} {band}" for season in main for band in bands]),
        "CLEAR_VIEWS": Bands(list(main)),
    }
    size = 4 * len(bands) * (max(len(own) + len(other) for own, other in groups) + 3 * len(groups))
    region = Region.select(grid) if whole else job_region(job, grid)
    asked = {name: (path, described[name]) for name, path in outputs.items()}
    gaps, states = np.split(
        write_tiles(region, asked, compute, size, job.workers, feedback), [len(main)]
    )
    _account(
        every, states.reshape(len(_STATES), -1), dict(zip(main, gaps, strict=True)), grid, feedback
    )


def _usable(
    job: Job, given: Sequence[Layer], masks: Sequence[Layer], open_raster: Callable[[Layer], Raster]
) -> list[Scene]:
    scenes = []
    for scene in find_scenes(given, masks, job["BANDS"], open_raster, job.feedback):
        try:
            for channel in (*scene.bands.values(), *(scene.mask or ())[:1]):
                open_raster(channel.layer)
        except LandweaveError as error:
            job.feedback.warn(f"“{scene.name}” is left out: {error}")
        else:
            scenes.append(scene)
    if not scenes:
        raise LandweaveError(
            f"No usable scene was found in “{given[0].name}”: give Sentinel-2 Level-2A or Landsat "
            "Collection 2 Level-2 products, or GeoTIFFs."
        )
    return scenes


def _common_bands(scenes: Sequence[Scene], feedback: Feedback) -> list[str]:
    counts = Counter(band for scene in scenes for band in scene.bands)
    common = [band for band, count in counts.items() if count == len(scenes)]
    if not common:
        raise LandweaveError("The scenes have no band in common: name their roles in BANDS.")
    if others := [band for band in counts if band not in common]:
        feedback.warn(f"These bands are left out, as some scenes lack them: {', '.join(others)}.")
    return common


def _season(
    own: list[View], spare: list[View], box: Box, bands: int, seen: _Seen
) -> tuple[Floats, Array]:
    """The median and the number of clear views. Fallback scenes fill gaps, and are not counted."""
    clear = _clear_views(own, box, seen)
    values = median(clear) if clear else np.full((bands, *box.shape), np.nan, np.float32)
    counts = np.sum([np.zeros(box.shape, bool), *(~np.isnan(view[0]) for view in clear)], axis=0)
    if not counts.all() and (others := _clear_views(spare, box, seen)):
        np.copyto(values, median(others), where=counts == 0)
    return values, counts


def _clear_views(views: list[View], box: Box, seen: _Seen) -> list[Floats]:
    """Neighbouring tiles of one pass overlap, and show the same view there."""
    passes = defaultdict(list)
    for view in (view for view in views if view.covers(box)):
        try:
            values = view.read(box)
        except LandweaveError:
            seen[view] = _DAMAGED
            continue
        seen[view] = _HIDDEN if values is None else _CLEAR
        if values is not None:
            passes[(view.scene.platform, view.scene.taken) if view.scene.platform else view].append(
                values
            )
    for first, *others in passes.values():
        for other in others:
            np.copyto(first, other, where=np.isnan(first))
    return [parts[0] for parts in passes.values()]


def _account(
    views: list[View], states: Array, gaps: dict[str, int], grid: Grid, feedback: Feedback
) -> None:
    for view, (clear, hidden, damaged) in zip(views, states.T, strict=True):
        if damaged:
            feedback.warn(
                f"Part of “{view.scene.name}” is left out: it is damaged or incomplete, so copy or "
                "download it again."
            )
        elif hidden and not clear:
            feedback.warn(f"“{view.scene.name}” has no clear pixel here.")
    if not states[0].any():
        raise LandweaveError(
            f"No scene has a clear pixel in the area ({grid.describe()}): add scenes."
        )
    if empty := [f"{count:,} in {season}" for season, count in gaps.items() if count]:
        feedback.info(f"Pixels with no clear view: {', '.join(empty)}.")
