"""Dates as people write them, as ISO 8601 text of the precision that they have."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from dateutil import parser

_FILLERS = datetime(2000, 1, 1, 0, 0), datetime(2004, 3, 3, 3, 3)
_SPREADSHEET_ZERO = datetime(1899, 12, 30)


def readings(text: str) -> tuple[str | None, str | None]:
    """Read a date with the day before the month, and after it. None where that cannot be."""
    text = re.sub(r"^(\d{4}):(\d\d):(\d\d)", r"\1-\2-\3", text.strip()).removesuffix(".0")
    if serial := re.fullmatch(r"([2-6]\d{4})([.,]\d+)?", text):  # a spreadsheet's count of days
        day = (_SPREADSHEET_ZERO + timedelta(int(serial[1]))).date().isoformat()
        return day, day
    if numbers := re.match(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})\b(.*)", text):
        first, mark, second, year, rest = numbers.groups()
        day_first = _iso(f"{year}-{second}-{first}{rest}")
        month_first = _iso(f"{year}-{first}-{second}{rest}")
        return day_first, None if mark == "." and day_first else month_first
    return _iso(text), _iso(text)


def column_order(texts: Iterable[str]) -> int | None:
    """Find which of the `readings` a column uses, if its own dates show that."""
    pairs = [pair for pair in map(readings, set(texts)) if any(pair)]
    fitting = [order for order in (0, 1) if all(pair[order] for pair in pairs)]
    return fitting[0] if len(fitting) == 1 else None


def _iso(text: str) -> str | None:
    """Parse a date to ISO text, of the precision that it is written in.

    What is not written differs between two parses with different fillers.
    """
    if not re.search(r"(?<!\d)(18|19|20)\d\d(\d{4})?(?!\d)", text):
        return None
    try:
        first, other = (parser.parse(text, default=d, ignoretz=True) for d in _FILLERS)
    except (ValueError, OverflowError):
        return None
    if (ordered := re.match(r"\d{4}\D(\d\d?)\D", text)) and int(ordered[1]) != first.month:
        return None
    lengths = {"year": 0, "month": 4, "day": 7, "hour": 10}
    unknown = (n for part, n in lengths.items() if getattr(first, part) != getattr(other, part))
    return first.isoformat()[: next(unknown, 19)] or None
