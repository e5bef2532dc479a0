"""Seasons as ranges of months, named so that they hold in both hemispheres."""

import re
from collections.abc import Sequence
from typing import Protocol

from ..catalogue.parsing import as_list
from ..errors import LandweaveError
from .names import month_of

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
_PRESETS = {
    "year": "1-12",
    "halves": "4-9,10-3",
    "quarters": "3-5,6-8,9-11,12-2",
    "months": ",".join(map(str, range(1, 13))),
}
WHOLE_YEAR, UNDATED, EACH_DATE = "year", "undated", "dates"

type Seasons = dict[str, set[int]]


class Dated(Protocol):
    @property
    def date(self) -> str | None: ...


def parse_seasons(text: str) -> Seasons:
    if text.strip().lower() == EACH_DATE:
        return {EACH_DATE: set()}
    seasons = {}
    for part in as_list(_PRESETS.get(text.strip().lower(), text)):
        if not (found := re.fullmatch(r"0?([1-9]|1[0-2])(?: ?[-–] ?0?([1-9]|1[0-2]))?", part)):
            raise LandweaveError(
                f"SEASONS cannot hold “{part}”: give {', '.join(_PRESETS)}, {EACH_DATE}, or "
                "ranges of months such as 6-9,10-11."
            )
        first, last = int(found[1]) - 1, int(found[2] or found[1]) - 1
        months = {(first + step) % 12 + 1 for step in range((last - first) % 12 + 1)}
        name = _MONTHS[first] if first == last else f"{_MONTHS[first]}-{_MONTHS[last]}"
        seasons[WHOLE_YEAR if len(months) == 12 else name] = months
    return seasons


def by_season[T: Dated](scenes: Sequence[T], seasons: Seasons) -> dict[str, list[T]]:
    """Group scenes by the seasons that have any. Those without a date are a season of their own."""
    if EACH_DATE in seasons:
        days = sorted({scene.date or UNDATED for scene in scenes})
        return {day: [s for s in scenes if (s.date or UNDATED) == day] for day in days}
    grouped = {
        name: [s for s in scenes if name == WHOLE_YEAR or month_of(s.date) in months]
        for name, months in seasons.items()
    }
    if WHOLE_YEAR not in seasons:
        grouped[UNDATED] = [scene for scene in scenes if not month_of(scene.date)]
    return {name: members for name, members in grouped.items() if members}
