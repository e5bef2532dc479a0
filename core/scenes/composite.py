"""The median of each season's clear views, wherever the scenes' files are."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from ..arrays import Array, Floats, Mask
from ..errors import LandweaveError
from ..feedback import Feedback
from ..raster.grid import Grid, Window
from ..raster.region import Region
from ..raster.writer import Bands
from ..text import plural
from ..work.tiles import COUNTS, write_tiles
from ..work.workers import Workers
from .choosing import family_of
from .median import median
from .scene import Scene
from .seasons import Seasons, by_season
from .view import View, unit_vectors

_CLEAR, _HIDDEN, _DAMAGED = _STATES = range(3)

type _Seen = dict[View, int]
"""What each scene was like in one box."""


class Composite:
    """Scenes by season. The `fallback` scenes fill only what the others leave empty."""

    def __init__(
        self, scenes: list[Scene], fallback: list[Scene], seasons: Seasons, feedback: Feedback
    ) -> None:
        self._feedback = feedback
        self._main, self._spare = by_season(scenes, seasons), by_season(fallback, seasons)
        if not self._main:
            raise LandweaveError("No scene was taken in the months of SEASONS: widen them.")
        own = [scene for members in self._main.values() for scene in members]
        used = own + [scene for name in self._main for scene in self._spare.get(name, [])]
        self._bands = {
            family: _common_bands([scene for scene in used if family_of(scene) == family], feedback)
            for family in dict.fromkeys(map(family_of, own))
        }
        self.rasters = [s.bands[band].raster for s in own for band in self._bands[family_of(s)]]
        """The files from which a grid is chosen."""

    def write(
        self,
        region: Region,
        outputs: Mapping[str, Path],
        workers: Workers,
        tags: Mapping[str, str] | None = None,
    ) -> None:
        """Write OUTPUT, and CLEAR_VIEWS if it is among the outputs."""
        groups, names = self._groups(region.grid)
        every = [view for group in groups.values() for part in group for view in part]

        def compute(window: Window) -> dict[str, Array]:
            seen: _Seen = {}
            values, counts = zip(
                *(_season(*group, window, seen) for group in groups.values()), strict=True
            )
            inside = region.inside(window)
            gaps = np.array([(_unseen(season) & inside).sum() for season in values])
            states = [seen.get(view) == state for state in _STATES for view in every]
            return {
                "OUTPUT": np.concatenate(values),
                "CLEAR_VIEWS": np.array(counts),
                COUNTS: np.r_[gaps, states],
            }

        described = {"OUTPUT": Bands(names, tags=tags or {}), "CLEAR_VIEWS": Bands(list(groups))}
        most_views = max(len(own) + len(other) for own, other in groups.values())
        size = 4 * max(map(len, self._bands.values())) * (most_views + 3 * len(groups))
        asked = {name: (path, described[name]) for name, path in outputs.items()}
        counted = write_tiles(region, asked, compute, size, workers, self._feedback)
        gaps, states = np.split(counted, [len(groups)])
        _account(
            every,
            states.reshape(len(_STATES), -1),
            dict(zip(groups, gaps, strict=True)),
            region.output,
            self._feedback,
        )

    def _groups(self, grid: Grid) -> tuple[dict[str, tuple[list[View], list[View]]], list[str]]:
        """Give the own and the fallback views of each season and family, and the bands' names."""
        bands = self._bands

        def views(scenes: Sequence[Scene], family: str) -> list[View]:
            return [View(s, bands[family], grid) for s in scenes if family_of(s) == family]

        groups, names = {}, []
        for (season, own), family in product(self._main.items(), bands):
            if members := views(own, family):
                name = season if len(bands) == 1 else f"{season} {family}"
                groups[name] = members, views(self._spare.get(season, []), family)
                names += [f"{season} {band}" for band in bands[family]]
                unmasked = sum(not v.scene.mask for v in members) if family == "optical" else 0
                lacking = f", {unmasked} without a cloud mask" if unmasked else ""
                self._feedback.info(f"{name}: {plural(len(members), 'scene')}{lacking}.")
        return groups, names


def _common_bands(scenes: Sequence[Scene], feedback: Feedback) -> list[str]:
    counts = Counter(band for scene in scenes for band in scene.bands)
    common = [band for band, count in counts.items() if count == len(scenes)]
    if not common:
        raise LandweaveError("The scenes have no band in common: name their roles in BANDS.")
    if others := [band for band in counts if band not in common]:
        feedback.warn(f"These bands are left out, as some scenes lack them: {', '.join(others)}.")
    return common


def _season(
    own: list[View], spare: list[View], window: Window, seen: _Seen
) -> tuple[Floats, Array]:
    """The median and the number of clear views. Fallback scenes fill gaps, and are not counted."""
    clear = _clear_views(own, window, seen)
    values = median(clear) if clear else np.full((own[0].count, *window.shape), np.nan, np.float32)
    counts = np.sum([np.zeros(window.shape, bool), *(~_unseen(view) for view in clear)], axis=0)
    if spare and np.isnan(values).any() and (others := _clear_views(spare, window, seen)):
        np.copyto(values, median(others), where=np.isnan(values))
    return unit_vectors(values) if family_of(own[0].scene) == "embedding" else values, counts


def _unseen(values: Floats) -> Mask:
    """Find the pixels that have no band at all."""
    unseen = np.isnan(values[0])
    for plane in values[1:] if unseen.any() else ():
        unseen &= np.isnan(plane)
    return unseen


def _clear_views(views: list[View], window: Window, seen: _Seen) -> list[Floats]:
    """Neighbouring tiles of one pass overlap, and show the same view there."""
    passes = defaultdict(list)
    for view in (view for view in views if view.covers(window)):
        try:
            values = view.read(window)
        except LandweaveError:
            seen[view] = _DAMAGED
            continue
        seen[view] = _HIDDEN if values is None else _CLEAR
        if values is not None:
            scene = view.scene
            passes[
                (scene.product.name, scene.date) if scene.product and scene.delivery else view
            ].append(values)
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
