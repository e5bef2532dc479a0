"""What each input band is: its name, its role, and the scene that it belongs to."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import PurePath

from ..catalogue.images import ROLES
from ..errors import LandweaveError
from ..raster.source import Raster

_SPELLINGS = {
    "coastal": "coastal|aerosol",
    "rededge": "red.?edge(?!.?[234])",
    "swir2": "swir.?2|swir.?22",
    "swir1": "swir|swir.?1|swir.?16",
    "nir": "nir|near.?infra.?red",
    "thermal": "thermal|tirs?|lwir",
    "blue": "blue",
    "green": "green",
    "red": "(?<!infra.)red(?!.?edge)",
}
_VISIBLE = {2: "blue", 3: "green", 4: "red"}
SENTINEL_2 = {1: "coastal", **_VISIBLE, 5: "rededge", 8: "nir", 11: "swir1", 12: "swir2"}
LANDSAT_8 = {1: "coastal", **_VISIBLE, 5: "nir", 6: "swir1", 7: "swir2", 10: "thermal"}
LANDSAT_7 = dict(enumerate(("blue", "green", "red", "nir", "swir1", "thermal", "swir2"), 1))
_SKIPS = ("", "-", "_", "other", "none", "skip")


@dataclass(frozen=True)
class Band:
    """Bands of one scene were taken together: indices combine them, and a gap masks them all."""

    file: str
    number: int
    of: int
    name: str | None
    role: str | None = None
    scene: int = 0
    label: str = ""
    """What features and the report call it. No two bands of a job share one."""


def describe_bands(rasters: Sequence[Raster], roles: str | None) -> list[Band]:
    """The bands of all rasters in a row. `roles` is the BANDS parameter."""
    images = [_bands_of(raster) for raster in rasters]
    bands = [band for image in images for band in image]
    found = _given_roles(roles, rasters) if roles else _named_roles(images)
    bands = [replace(band, role=role) for band, role in zip(bands, found, strict=True)]
    return _labelled(_in_scenes(bands, [size for image in images for size in _seasons_of(image)]))


def _bands_of(raster: Raster) -> list[Band]:
    file, names = PurePath(raster.layer.path).stem, raster.dataset.descriptions
    if not PurePath(raster.layer.path).suffix[1:].isalnum() or "=" in file:  # a connection string
        file = raster.name
    bands = []
    for number in raster.bands:
        name = (names[number - 1] or "").strip()
        unnamed = re.fullmatch(r"((band|layer)[ _]?\d+)?", name, re.IGNORECASE)
        bands.append(Band(file, number, len(raster.bands), None if unnamed else name))
    return bands


def _given_roles(text: str, rasters: Sequence[Raster]) -> list[str | None]:
    words = re.split(r"\s*[,;]\s*" if re.search("[,;]", text) else r"\s+", text.strip().lower())
    roles = [None if word in _SKIPS else _spelt_role(word) for word in words]
    for word, role in zip(words, roles, strict=True):
        if not role and word not in _SKIPS:
            raise LandweaveError(
                f"BANDS has the unknown role “{word}”: use {', '.join(ROLES)}, or a dash."
            )
    counts = [len(raster.bands) for raster in rasters]
    if len(roles) == sum(counts) or (max(counts) == 1 and sum(counts) % len(roles) == 0):
        return roles * (sum(counts) // len(roles))
    if len(roles) > max(counts):
        raise LandweaveError(
            f"BANDS names {len(roles)} bands, but “{rasters[0].name}” has {counts[0]} and all "
            f"images together {sum(counts)}: name the bands of one image, or all in a row."
        )
    padded = roles + [None] * max(counts)
    return [r for n in counts for r in (padded[:n] if n >= len(roles) else [None] * n)]


def _spelt_role(name: str) -> str | None:
    for role, spellings in _SPELLINGS.items():
        if re.search(rf"(?<![a-z0-9])({spellings})1?(?![a-z0-9])", name):
            return role
    return None


def _named_roles(images: list[list[Band]]) -> list[str | None]:
    def text(band: Band) -> str:
        return (band.name or (band.file if band.of == 1 else "")).lower()

    singles = [image[0] for image in images if len(image) == 1]
    roles = []
    for image in images:
        fellows = singles if len(image) == 1 else image
        sensor = _sensor(image[0].file.lower(), " ".join(map(text, fellows)))
        for band in image:
            number = re.search(r"(?<![a-z0-9])b(\d\d?)(?![a-z0-9])", text(band))
            roles.append(
                _spelt_role(text(band)) or (sensor.get(int(number[1])) if number else None)
            )
    return roles


def _sensor(file: str, names: str) -> dict[int, str]:
    """B4 is red on some sensors and near infrared on others, so numbers count only with a clue."""
    if re.match(r"l[co]0?[89]", file) or re.search("sr_b6|st_b10", names):
        return LANDSAT_8
    if re.match(r"l[et]0?[457]", file) or "st_b6" in names:
        return LANDSAT_7
    sentinel = re.match(r"s2|sentinel|t\d\d[a-z]{3}_", file) or re.search("b8a|b08", names)
    return SENTINEL_2 if sentinel and "hls.l30" not in file else {}


def _seasons_of(image: list[Band]) -> list[int]:
    """The band counts of the parts of a file that repeats its bands, as a composite does."""
    prefixes, _, rests = zip(*((band.name or "").partition(" ") for band in image), strict=True)
    sizes = [len(list(run)) for _, run in groupby(prefixes)]
    return sizes if all(rests) and rests == rests[: sizes[0]] * len(sizes) else [len(image)]


def _in_scenes(bands: list[Band], counts: list[int]) -> list[Band]:
    """Files that follow each other share a scene if they bring other roles, or are single bands."""
    placed: list[Band] = []
    scene, held, single = -1, set[str](), False
    for count in counts:
        image = bands[len(placed) : len(placed) + count]
        roles = {band.role for band in image if band.role}
        joins = (roles and held) or (single and count == 1 and not roles and not held)
        if not joins or roles & held:
            scene, held = scene + 1, set()
        held, single = held | roles, count == 1
        placed += [replace(band, scene=scene) for band in image]
    return placed


def _labelled(bands: list[Band]) -> list[Band]:
    several = len({band.scene for band in bands}) > 1
    seen = Counter[str]()
    names = Counter(band.name for band in bands)
    labelled = []
    for band in bands:
        own = band.role or band.name or (f"band {band.number}" if band.of > 1 else "")
        label = f"{band.file} {own}".strip() if several or not own else own
        if several and band.name and " " in band.name and names[band.name] == 1:
            label = band.name
        seen[label] += 1
        labelled.append(replace(band, label=label + f" ({seen[label]})" * (seen[label] > 1)))
    return labelled
