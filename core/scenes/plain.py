"""Plain rasters as scenes. Dates, bands and masks come from their tags and their names."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from ..errors import LandweaveError
from ..features.bands import describe_bands
from ..features.stack import places
from ..feedback import Feedback
from ..raster.source import Raster
from .scene import Channel, Clouds, Scene

_MASK = re.compile(r"(?<![a-z])(qa_pixel|scl|fmask|clm|clouds?(?:_?mask)?|mask)(?![a-z])")
_BAND = re.compile(
    r"(?<![a-z0-9])((s[rt]_)?b\d[\da]?|blue|green|red|nir|swir[12]?|thermal)(_\d0m)?(?![a-z0-9])"
)
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.:]?([01]\d)[-_.:]?([0-3]\d)(?!\d)")
_DATE_TAG = re.compile("^date(time)?$|acqui|sensing|start_time", re.IGNORECASE)


def plain_scenes(
    rasters: Sequence[Raster], masks: Sequence[Raster], roles: str | None, feedback: Feedback
) -> list[Scene]:
    """`masks` are given in the order of the scenes. Without them, masks are found by name."""
    found = [r for r in rasters if len(r.bands) == 1 and _MASK.search(_stem(r))]
    groups = defaultdict(list)
    for raster in rasters:
        if raster not in found:
            stem = _BAND.sub("", _stem(raster)) if len(raster.bands) == 1 else _stem(raster)
            groups[Path(raster.layer.path).parent, stem].append(raster)

    # A folder often holds a DEM or a reference too. The scenes are what has the most bands.
    counts = {key: sum(len(r.bands) for r in group) for key, group in groups.items()}
    named = {key: set(_scene(group, None).bands) for key, group in groups.items()}
    alike = Counter(counts.values())
    ranked = sorted(counts, key=lambda key: -counts[key] * alike[counts[key]])
    scenes = []
    for key, group in groups.items():
        usual = ranked[0]
        shared = {name for name in named[key] & named[usual] if not name.startswith("band ")}
        if counts[key] == counts[usual] or 2 * len(shared) > counts[usual]:
            scenes.append((key, _scene(group, roles)))
        else:
            feedback.warn(f"“{group[0].name}” is left out: its bands are not those of the scenes.")
    if masks and len(masks) != len(scenes):
        raise LandweaveError(
            f"There are {len(masks)} CLOUD_MASKS for {len(scenes)} plain rasters: give one for "
            "each."
        )
    paired: Sequence[Raster | None] = masks or [_mask_for(key, found) for key, _ in scenes]
    return [_masked(scene, mask) for (_, scene), mask in zip(scenes, paired, strict=True)]


def _stem(raster: Raster) -> str:
    return Path(raster.layer.path).stem.lower()


def _scene(files: Sequence[Raster], roles: str | None) -> Scene:
    bands, mask = {}, None
    for band, (raster, number) in zip(describe_bands(files, roles), places(files), strict=True):
        channel = Channel(raster.layer, number)
        if band.name and _MASK.fullmatch(band.name.lower()):
            mask = channel, _kind(band.name)
        else:
            token = len(files) > 1 and _BAND.search(_stem(raster))
            own = band.name or (token[1].upper() if token else f"band {number}")
            bands[band.role if band.role and band.role not in bands else own] = channel
    return Scene(files[0].name, _date(files[0]), bands, mask)


def _date(raster: Raster) -> date | None:
    tags = [value for key, value in raster.dataset.tags().items() if _DATE_TAG.search(key)]
    path = Path(raster.layer.path)
    for text in (*tags, path.stem, path.parent.name):
        for parts in _DATE.findall(text):
            with suppress(ValueError):  # digits that only look like a date
                return date(*map(int, parts))
    return None


def _mask_for(scene: tuple[Path, str], masks: Sequence[Raster]) -> Raster | None:
    """The one in the same folder with the same numbers in its name, or else the same words."""

    def parts(stem: str, pattern: str) -> list[str]:
        return re.findall(pattern, re.sub(r"_\d0m$", "", _MASK.sub("", stem)))

    near = [mask for mask in masks if Path(mask.layer.path).parent == scene[0]]
    for pattern in (r"[a-z]+|\d+", r"\d+"):
        wanted = parts(scene[1], pattern)
        alike = [mask for mask in near if parts(_stem(mask), pattern) == wanted]
        if alike and (wanted or pattern != r"\d+"):
            return min(alike, key=lambda mask: list(Clouds).index(_kind(_stem(mask))))
    return None


def _kind(name: str) -> Clouds:
    words = _MASK.findall(name.lower())
    return next((kind for kind in Clouds if kind.value in words), Clouds.NONZERO)


def _masked(scene: Scene, mask: Raster | None) -> Scene:
    if not mask:
        return scene
    kind = _kind(f"{_stem(mask)} {mask.dataset.descriptions[0] or ''}")
    return replace(scene, mask=(Channel(mask.layer), kind))
