"""Choose the fewest scenes that give each pixel enough clear views, the clearest first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..arrays import Mask
from ..feedback import Feedback
from ..raster.grid import Grid, Window
from .items import Item

SIDE = 1024

type Clear = Callable[[Window], Mask]
"""Says which pixels of a window a scene shows clearly."""


def clear_share(clear: Clear, area: Grid) -> float:
    """Measure how much of an area a scene shows clearly."""
    return sum(int(clear(window).sum()) for window in area.window.split(SIDE)) / area.window.size


def choose(
    shares: Mapping[Item, float],
    clear_of: Callable[[Item], Clear],
    area: Grid,
    views: int,
    feedback: Feedback,
) -> list[Item]:
    """Take each scene that shows a pixel which still lacks views, in the order of `shares`."""
    counts = np.zeros(area.window.shape, np.uint8)
    windows, chosen = area.window.split(SIDE), []
    for tiles in _passes(shares):
        seen = np.zeros(area.window.shape, bool)  # tiles of one pass overlap, and are one view
        for item in tiles:
            feedback.check()
            clear, helps = clear_of(item), False
            for window in windows:
                at = window.within(area.window)
                new = clear(window) & ~seen[at] & (counts[at] < views)
                seen[at] |= new
                helps |= bool(new.any())
            if helps:
                chosen.append(item)
        counts += seen
        windows = [w for w in windows if counts[w.within(area.window)].min() < views]
        if not windows:
            break
    return chosen


def _passes(shares: Mapping[Item, float]) -> list[list[Item]]:
    """Group scenes by day, the clearest day first. Equally clear days are spread over time."""
    by_day = defaultdict(list)
    for item in sorted(shares, key=lambda item: (-shares[item], item.id)):
        if shares[item]:
            by_day[item.date, item.product.name if item.product else ""].append(item)
    days = [by_day[day] for day in sorted(by_day)]

    def rank(number: int) -> tuple[object, ...]:
        tiles: Sequence[Item] = days[number]
        share = min(sum(shares[item] for item in tiles), 1)
        halving = f"{number:012b}"[::-1]  # 0, 8, 4, 12, 2...
        return -round(share, 2), min(item.cloud_cover for item in tiles), halving

    return [days[number] for number in sorted(range(len(days)), key=rank)]
