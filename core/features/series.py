"""Fill the gaps of a long time series from the dates before and after."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from ..arrays import Floats
from ..scenes.names import without_date
from .bands import Band, Entry

LEAST_DATES = 6
"""With fewer, dates are seasons apart, and one says little of the next."""


def with_series(entries: Sequence[Entry]) -> list[Entry]:
    """Mark the bands that are repeated on enough known days to be a series."""
    days = defaultdict(set)
    for band, _, _ in entries:
        if len(band.date or "") >= len("2021-07") and band.quantity not in ("class", "embedding"):
            days[_key(band)].add(band.date)
    return [
        (replace(band, series=_key(band)), source, at)
        if len(days[_key(band)]) >= LEAST_DATES and band.date in days[_key(band)]
        else (band, source, at)
        for band, source, at in entries
    ]


def _key(band: Band) -> str:
    unnamed = f"band {band.number}" if band.of > 1 else band.file
    return band.role or without_date(band.name or unnamed).casefold() or "value"


def day_of(band: Band) -> int:
    """Count the days of the calendar up to a band's date, or the middle of its month."""
    return date.fromisoformat(f"{band.date}-15"[:10]).toordinal()


def fill_series(bands: Sequence[Band], layers: dict[str, Floats]) -> None:
    """Interpolate each series in time, in place. Its ends repeat the nearest clear date."""
    series = defaultdict(list)
    for band in bands:
        if band.series:
            series[band.series].append((day_of(band), band.label))
    for members in series.values():
        days, labels = zip(*sorted(members), strict=True)
        _interpolate([layers[label] for label in labels], [day - days[0] for day in days])


def _interpolate(planes: Sequence[Floats], days: Sequence[int]) -> None:
    gaps = [np.isnan(plane) for plane in planes]
    if not any(gap.any() for gap in gaps):
        return
    # Forwards, note the last clear value and its day at each gap. Backwards, meet the next ones.
    before = []
    value, when = np.full((2, *planes[0].shape), np.nan, np.float32)
    for plane, gap, day in zip(planes, gaps, days, strict=True):
        before.append((value[gap], when[gap]))
        np.copyto(value, plane, where=~gap)
        np.copyto(when, day, where=~gap)
    value.fill(np.nan)
    for plane, gap, day, (last, last_day) in zip(
        planes[::-1], gaps[::-1], days[::-1], before[::-1], strict=True
    ):
        following = value[gap]
        share = (day - last_day) / np.maximum(when[gap] - last_day, 1)
        between = last + share * (following - last)
        plane[gap] = np.where(np.isnan(between), np.fmax(last, following), between)
        np.copyto(value, plane, where=~gap)
        np.copyto(when, day, where=~gap)
