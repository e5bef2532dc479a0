"""Seasons as ranges of months, named so that they hold in both hemispheres."""

import re

from ..catalogue.parsing import as_list
from ..errors import LandweaveError
from .scene import Scene

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
_PRESETS = {
    "year": "1-12",
    "halves": "4-9,10-3",
    "quarters": "3-5,6-8,9-11,12-2",
    "months": ",".join(map(str, range(1, 13))),
}
WHOLE_YEAR, UNDATED = "year", "undated"

type Seasons = dict[str, set[int]]


def parse_seasons(text: str) -> Seasons:
    seasons = {}
    for part in as_list(_PRESETS.get(text.strip().lower(), text)):
        if not (found := re.fullmatch(r"0?([1-9]|1[0-2])(?: ?[-–] ?0?([1-9]|1[0-2]))?", part)):
            raise LandweaveError(
                f"SEASONS cannot hold “{part}”: give {', '.join(_PRESETS)}, or ranges of months "
                "such as 6-9,10-11."
            )
        first, last = int(found[1]) - 1, int(found[2] or found[1]) - 1
        months = {(first + step) % 12 + 1 for step in range((last - first) % 12 + 1)}
        name = _MONTHS[first] + f"-{_MONTHS[last]}" * (first != last)
        seasons[WHOLE_YEAR if len(months) == 12 else name] = months
    return seasons


def by_season(scenes: list[Scene], seasons: Seasons) -> dict[str, list[Scene]]:
    """Only the seasons that have scenes. Those without a date are a season of their own."""
    grouped = {
        name: [s for s in scenes if name == WHOLE_YEAR or s.month in months]
        for name, months in seasons.items()
    }
    if WHOLE_YEAR not in seasons:
        grouped[UNDATED] = [scene for scene in scenes if not scene.month]
    return {name: members for name, members in grouped.items() if members}
