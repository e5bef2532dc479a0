"""What the names of files and bands say: dates, band numbers and roles."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from datetime import date, timedelta
from pathlib import PurePosixPath

from ..catalogue import Layer
from ..catalogue.values import exists

_SPELLINGS = {
    "coastal": "coastal|aerosol",
    "rededge": "red.?edge(?!.?[234])",
    "swir2": "swir.?2|swir.?22",
    "swir1": "swir|swir.?1|swir.?16",
    "nir": "nir|near.?infra.?red",
    "thermal": "thermal|tirs?|lwir|lwir11|lst",
    "blue": "blue",
    "green": "green(?!.i$)",
    "red": "(?<!infra.)red(?!.?edge)",
}
_QUANTITIES = {
    "radar": "vv|vh|hh|hv|sigma0|gamma0",
    "height": "dem|dsm|dtm|chm|elevation|height",
    "class": "class|classes|land.?cover|land.?use",
    "thermal": "temperature|lwir12",
    "reflectance": "nir0[89]|red.?edge.?[234]|yellow",
}
_BAND = re.compile(
    r"(?<![a-z0-9])((s[rt]_)?b(and_?)?\d[\da]?|coastal|blue|green|red|rededge\d?|nir(0[89])?|"
    r"swir(1|2|16|22)?|lwir(11)?|thermal|vv|vh|hh|hv)(?![a-z0-9])",
    re.IGNORECASE,
)
_VARIANT = re.compile(r"_(\d0m|[fs]re|r[12])(?![a-z0-9])")
_YEAR = r"(?<!\d)(19[7-9]\d|20[0-4]\d)"
_DAY = re.compile(_YEAR + r"[-_.:]?([01]\d)[-_.:]?([0-3]\d)(?:\d{6})?(?!\d)")
_DAY_OF_YEAR = re.compile(r"(?:\.a?|doy|^l[ceot]\d{7})(19[7-9]\d|20[0-4]\d)([0-3]\d\d)(?!\d)", re.I)
_MONTH_OR_YEAR = re.compile(_YEAR + r"(?:[-_.]?(0[1-9]|1[0-2]))?(?!\d)")
_PRODUCT_FOLDERS = re.compile(
    r"(/(img_data|qi_data|r\d0m|masks?|clouds?(_?masks?)?))+$", re.IGNORECASE
)


def public_path(layer: Layer) -> PurePosixPath:
    """Give a layer's path in full, and without the signature that an address may carry."""
    path = layer.path.partition("?")[0]
    if exists(layer.path):
        path = os.path.abspath(layer.path)  # noqa: PTH100  # `resolve` would follow links
    return PurePosixPath(path.replace("\\", "/"))


def stem_of(layer: Layer) -> str:
    """Give a file's name without its ending, or the layer's name for a connection."""
    path = public_path(layer)
    return path.stem if path.suffix[1:].isalnum() and "=" not in path.stem else layer.name


def folder_of(layer: Layer) -> str:
    """Give the folder of a file's scene, above those that only sort the scene's files."""
    return _PRODUCT_FOLDERS.sub("", "/" + str(public_path(layer).parent))


def short_name(description: str) -> str:
    """Drop what GDAL says after a Sentinel-2 band's name, as in “SCL, Scene Classification”."""
    return re.sub(r"^([A-Z][A-Z\d]{1,2}), .*", r"\1", description.strip())


def band_in(text: str) -> str | None:
    """Find the band that a name speaks of, such as SR_B4. The last one counts."""
    found = list(_BAND.finditer(text))
    return found[-1][0] if found else None


def band_id(name: str) -> str:
    """Write B04, SR_B4 and band4 alike, as b4."""
    return re.sub(r"^(s[rt]_)?b(and_?)?0?(?=\d)", "b", (band_in(name) or name).lower())


def without_band(stem: str) -> str:
    """Give what the band files of one scene share in their names."""
    before, _, after = stem.rpartition(band) if (band := band_in(stem)) else (stem, "", "")
    return _VARIANT.sub("", (before + after).lower())


def role_in(name: str) -> str | None:
    """Find the role that a name spells out."""
    return _first_spelt(_SPELLINGS, name)


def quantity_in(name: str) -> str | None:
    """Find what a band without a role measures."""
    return _first_spelt(_QUANTITIES, name)


def _first_spelt(spellings: dict[str, str], name: str) -> str | None:
    for meaning, pattern in spellings.items():
        if re.search(rf"(?<![a-z0-9])({pattern})1?(?![a-z0-9])", name.lower()):
            return meaning
    return None


def day_in(text: str) -> str | None:
    """Find a whole date, and write it as 2021-07-09."""
    for parts in _DAY.findall(text):
        with suppress(ValueError):  # digits that only look like a date
            return date(*map(int, parts)).isoformat()
    for year, day in _DAY_OF_YEAR.findall(text):
        if 1 <= int(day) <= 366:
            return (date(int(year), 1, 1) + timedelta(int(day) - 1)).isoformat()
    return None


def date_in(text: str) -> str | None:
    """Find a day, or else a month (2021-07), or else a year."""
    rough = _MONTH_OR_YEAR.search(text)
    return day_in(text) or (rough and "-".join(filter(None, rough.groups())))


def month_of(day: str | None) -> int | None:
    """Give the month of a date such as 2021-07-09, if it has one."""
    return int(day[5:7]) if day and len(day) > 4 else None


def without_date(text: str) -> str:
    """Give what the files of a series share in their names."""
    return _MONTH_OR_YEAR.sub("", _DAY.sub("", text))
