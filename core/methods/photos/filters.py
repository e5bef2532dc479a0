"""Leave out photos from another time or place."""

from collections.abc import Sequence

import numpy as np
import shapely
from rasterio.crs import CRS

from ...catalogue import Extent, Layer
from ...dates import readings
from ...errors import LandweaveError
from ...raster.grid import parse_crs
from ...vector.layer import Vectors
from ...vector.zones import Zones
from .photo import NO_POSITION, Photo
from .table import WGS84


def period(start: str | None, end: str | None) -> tuple[str, str]:
    """Parse the first and last day to ISO text. Either is empty if it is open."""
    first, last = _day("FROM", start), _day("TO", end)
    if first and last and _first_day(first) > _last_day(last):
        raise LandweaveError(f"FROM ({start}) is after TO ({end}): swap them.")
    return first and _first_day(first), last and _last_day(last)


def keep_period(photos: Sequence[Photo], first: str, last: str) -> None:
    """Leave out photos from another time. One with only a year stays if all that year does."""
    for photo in photos if first or last else ():
        if not photo.taken:
            photo.leave_out("no date")
        elif _first_day(photo.taken) < first or (last and _last_day(photo.taken) > last):
            photo.leave_out("outside the period")


def keep_area(photos: Sequence[Photo], extent: Extent | None, mask: Layer | None, crs: CRS) -> None:
    """Leave out the photos outside an extent or a mask.

    `crs` is that of an extent which names none. Photos without a position are in no area.
    """
    if not (extent or mask):
        return
    places = np.array([photo.place or (np.nan, np.nan) for photo in photos])
    inside = np.isfinite(places[:, 0])
    if extent:
        window = np.array([shapely.box(*extent.bounds)])
        frame = Zones(window, parse_crs(extent.crs) if extent.crs else crs)
        inside[inside] = frame.at(places[inside][:, 0], places[inside][:, 1], WGS84) >= 0
    if mask:
        polygons = Vectors.read(mask)
        zones = Zones(polygons.polygons(polygons.crs), polygons.crs)
        inside[inside] = zones.at(places[inside][:, 0], places[inside][:, 1], WGS84) >= 0
    for photo, kept in zip(photos, inside, strict=True):
        if not kept:
            photo.leave_out("outside the area" if photo.place else NO_POSITION)


def _day(name: str, text: str | None) -> str:
    days = set(filter(None, readings(text))) if text else {""}
    if len(days) != 1:
        raise LandweaveError(f"{name} cannot be “{text}”: write 2017, 2017-05 or 2017-05-31.")
    return days.pop()[:10]


def _first_day(date: str) -> str:
    return f"{date}-01-01"[:10]


def _last_day(date: str) -> str:
    return date[:10] + "0000-12-31"[len(date) :]
