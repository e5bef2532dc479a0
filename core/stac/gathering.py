"""Turn a search's items into local scenes: choose them, fetch them, and replace any that fails."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

import numpy as np
import shapely
from affine import Affine
from rasterio.features import geometry_mask

from ..arrays import Mask
from ..feedback import Feedback
from ..parallel import thread_map
from ..raster.grid import Grid, Window
from ..raster.region import covering
from ..raster.source import Raster, UnreadableError
from ..scenes.scene import Scene
from ..scenes.seasons import Seasons, by_season
from ..scenes.view import ClearPixels
from ..text import plural
from .choosing import Clear, choose, clear_share
from .datasets import MASK, Dataset
from .fetching import Fetcher, Plan, megabytes, size_of
from .items import Item
from .reading import WITNESS, mask_of, open_copy, scene_of
from .searching import DEGREES
from .web import FetchError

_FOOTPRINT_PIXELS = 1000  # a side


@dataclass
class Gatherer:
    fetcher: Fetcher
    dataset: Dataset
    bands: list[str]
    area: Grid
    """The output's pixels."""
    threads: int
    resources: ExitStack
    """Closes the scenes' files."""
    _masks: Plan = field(default_factory=dict)
    _shares: dict[Item, float] = field(default_factory=dict)
    _scenes: dict[Item, Scene] = field(default_factory=dict)

    def tiles(self, items: Sequence[Item], feedback: Feedback) -> dict[Item, Scene]:
        """Fetch all the items that reach into the area."""
        plan = self.fetcher.plan(dict.fromkeys(items, self.bands), self.area)
        inside = {item: own for item, own in plan.items() if any(c.size for c in own.values())}
        if inside:
            self._fetch(inside, f"{len(inside):,} of {plural(len(items), 'tile')}", feedback)
        return self._scenes

    def scenes(
        self, items: Sequence[Item], seasons: Seasons, views: int, feedback: Feedback
    ) -> dict[Item, Scene]:
        """Fetch the scenes that each season needs. Each round but the last loses an item."""
        looking, fetching = feedback.stage(0, 0.2), feedback.stage(0.2, 1)
        cells = self._cells(items)
        while True:
            failures = len(self.fetcher.failed)
            candidates = self._best_versions(items)
            self._measure([item for item in candidates if item not in self._shares], cells, looking)
            if len(self.fetcher.failed) > failures:
                continue
            chosen = self._choose(candidates, seasons, cells, views, feedback)
            if new := [item for item in chosen if item not in self._scenes]:
                plan = self.fetcher.plan({item: self._needed(item) for item in new}, self.area)
                if len(self.fetcher.failed) > failures:
                    continue
                count = f"{len(new):,} of {plural(len(candidates), 'scene')}"
                self._fetch(plan, f"{len(new):,} more" if self._scenes else count, fetching)
            if len(self.fetcher.failed) == failures:
                chosen.sort(key=lambda item: (item.date, item.id))
                return {item: self._scenes[item] for item in chosen}
            looking = fetching = feedback.silent()

    def _needed(self, item: Item) -> list[str]:
        return [*self.bands, WITNESS] if item.offset is None else self.bands

    def _best_versions(self, items: Sequence[Item]) -> list[Item]:
        """Keep one version of each scene: with a known offset, of the best collection, the last."""

        def merit(item: Item) -> tuple[object, ...]:
            first = item.collection == self.dataset.collections[0]
            return item.offset is not None, first, item.processed

        usable = (item for item in items if item not in self.fetcher.failed)
        return list({item.acquisition: item for item in sorted(usable, key=merit)}.values())

    def _cells(self, items: Sequence[Item]) -> Grid:
        """Give the grid on which views are counted: the masks', or for footprints a coarse one."""
        area = self.area
        if self.dataset.mask_rule:
            usable = [item for item in items if item not in self.fetcher.failed]
            grid = self.fetcher.example(usable, [MASK])[0].grid
            return grid.crop(covering(grid, area.bounds, area.crs))
        step = math.ceil(max(area.window.shape) / _FOOTPRINT_PIXELS)
        shape = max(area.height // step, 1), max(area.width // step, 1)
        return Grid(area.crs, area.transform @ Affine.scale(step), *shape)

    def _measure(self, items: Sequence[Item], cells: Grid, feedback: Feedback) -> None:
        """Find how much of the area each item shows clearly."""
        if items and self.dataset.mask_rule:
            plan = self.fetcher.plan({item: [MASK] for item in items}, self.area)
            self.fetcher.require_room(plan)
            if not self._masks:
                size = megabytes(size_of(plan))
                feedback.info(
                    f"Looking at the cloud masks of {plural(len(plan), 'scene')}: {size}."
                )
            self._masks |= self.fetcher.fetch(plan, feedback.stage(0, 0.6))

        def share(item: Item) -> float | None:
            try:
                with ExitStack() as files:
                    return clear_share(self._clear(item, cells, files), cells)
            except UnreadableError:
                return None

        items = [item for item in items if item not in self.fetcher.failed]
        shares = thread_map(share, items, self.threads, feedback.stage(0.6, 1))
        for item, found in zip(items, shares, strict=True):
            if found is None:
                self.fetcher.leave_out(item, FetchError("its cloud mask is damaged"))
            else:
                self._shares[item] = found

    def _choose(
        self, items: Sequence[Item], seasons: Seasons, cells: Grid, views: int, feedback: Feedback
    ) -> list[Item]:
        chosen = []
        for own in by_season(items, seasons).values():
            with ExitStack() as files:
                shares = {item: self._shares[item] for item in own}
                chosen += choose(
                    shares, lambda item: self._clear(item, cells, files), cells, views, feedback
                )
        return list(dict.fromkeys(chosen))

    def _clear(self, item: Item, cells: Grid, files: ExitStack) -> Clear:
        if item in self._masks:
            raster = open_copy(item, MASK, self._masks[item][MASK], self.dataset)
            files.enter_context(closing(raster))
            return ClearPixels(mask_of(raster, self.dataset), cells).read
        (outline,) = cells.place(np.array([item.footprint]), DEGREES)

        def covered(window: Window) -> Mask:
            if outline is None or shapely.is_empty(outline):
                return np.zeros(window.shape, bool)
            return ~geometry_mask([outline], window.shape, cells.crop(window).transform)

        return covered

    def _fetch(self, plan: Plan, count: str, feedback: Feedback) -> None:
        self.fetcher.require_room(plan)
        files = [copy for copies in plan.values() for copy in copies.values()]
        if kept := sum(copy.path.exists() for copy in files):
            feedback.info(f"Going on from an earlier run, which fetched {plural(kept, 'file')}.")
        feedback.info(f"Downloading {count}: {megabytes(size_of(plan))}.")
        for item, copies in self.fetcher.fetch(plan, feedback).items():
            try:
                rasters: dict[str, Raster] = {}
                for band, copy in (copies | self._masks.get(item, {})).items():
                    rasters[band] = open_copy(item, band, copy, self.dataset)
                    self.resources.callback(rasters[band].close)
                self._scenes[item] = scene_of(item, rasters, self.bands, self.dataset, self.area)
            except UnreadableError:
                self.fetcher.leave_out(item, FetchError("one of its files is damaged"))
            except FetchError as cause:
                self.fetcher.leave_out(item, cause)
