"""The days for which scenes are wanted."""

from __future__ import annotations

from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta

from ..errors import LandweaveError

_YEAR = timedelta(364)


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    @classmethod
    def between(cls, start: str | None, end: str | None) -> Period | None:
        """Span two years, months or days in ISO 8601. A day alone starts or ends a year."""
        if start and end:
            period = cls(_days(start).first, _days(end).last)
            if period.first > period.last:
                raise LandweaveError(f"FROM ({start}) is after TO ({end}): swap them.")
            return period
        if not (only := start or end):
            return None
        period = _days(only)
        if period.first < period.last:
            return period
        day = period.first
        return cls(day, day + _YEAR) if start else cls(day - _YEAR, day)

    @classmethod
    def last_year(cls) -> Period:
        return _days(str(date.today().year - 1))

    @property
    def interval(self) -> str:
        """As a STAC search takes it."""
        return f"{self.first}T00:00:00Z/{self.last}T23:59:59Z"

    def __str__(self) -> str:
        return f"from {self.first} to {self.last}"


def _days(text: str) -> Period:
    year, *rest = map(int, text[:10].split("-"))
    if not rest:
        return Period(date(year, 1, 1), date(year, 12, 31))
    month = rest[0]
    first, last = (rest[1], rest[1]) if rest[1:] else (1, monthrange(year, month)[1])
    return Period(date(year, month, first), date(year, month, last))
