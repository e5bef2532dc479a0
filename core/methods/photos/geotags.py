"""Position, heading and time from a photo's EXIF."""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from .images import DAMAGE
from .photo import Photo, place_at

_BAD_TAG = (*DAMAGE, ZeroDivisionError)


def read_geotags(photo: Photo, image: Image.Image) -> None:
    """Fill in a photo's position, heading and time from its EXIF.

    A tag that is absent or makes no sense is left empty, and costs no other.
    """
    with suppress(*_BAD_TAG):
        exif = image.getexif()
        with suppress(*_BAD_TAG):
            details = exif.get_ifd(IFD.Exif)
            times = details.get(Base.DateTimeOriginal), details.get(Base.DateTimeDigitized)
            photo.taken = next(filter(None, map(_time, (*times, exif.get(Base.DateTime)))), None)
        gps = exif.get_ifd(IFD.GPSInfo)
        with suppress(*_BAD_TAG):
            photo.place = _place(gps)
        if math.isfinite(heading := float(gps[GPS.GPSImgDirection])):
            photo.heading = heading % 360


def _place(gps: Mapping[int, Any]) -> tuple[float, float] | None:
    """Read the position. A receiver without a fix repeats its last one, and marks it as void."""
    if gps.get(GPS.GPSStatus, "")[:1] in ("V", "v", b"V"):
        return None
    return place_at(
        _degrees(gps, GPS.GPSLongitude, GPS.GPSLongitudeRef, "EW"),
        _degrees(gps, GPS.GPSLatitude, GPS.GPSLatitudeRef, "NS"),
    )


def _degrees(gps: Mapping[int, Any], value: int, side: int, sides: str) -> float:
    """Read a latitude or longitude. Without its side of the globe, a number is no position."""
    parts = gps[value] if isinstance(gps[value], tuple) else (gps[value],)
    # Some receivers write 0/0 for seconds that they do not use.
    whole, *rest = map(float, parts)
    size = whole + sum(part / 60**n for n, part in enumerate(rest, 1) if not math.isnan(part))
    letter = gps[side].strip().upper()[0]
    return abs(size) if sides.index(letter) == 0 else -abs(size)


def _time(text: object) -> str | None:
    try:
        plain = str(text).strip("\0 ")[:19].replace("-", ":").replace("/", ":").replace("T", " ")
        return datetime.strptime(plain, "%Y:%m:%d %H:%M:%S").isoformat()
    except ValueError:
        return None
