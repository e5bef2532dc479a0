"""Group scenes by place and date: files of one date are a scene, and neighbours a mosaic."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from difflib import SequenceMatcher

from .names import band_id, public_path, stem_of
from .scene import Scene, overlap

_SAME_PLACE = 0.5  # of the smaller image, that the other covers
_SAME_FOOTPRINT = 0.95
_MOSAIC_DAYS = 45  # between neighbouring tiles; three passes of Landsat


def joined(scenes: Sequence[Scene]) -> list[Scene]:
    """Make one scene of files that bring other bands of the same place and date."""
    result: list[Scene] = []
    alike: dict[object, list[int]] = defaultdict(list)
    for scene in scenes:
        key = scene.date or _numbers(scene)
        earlier = alike[key] if key else []
        if not scene.date and result and not result[-1].date:
            earlier = [*earlier, len(result) - 1]  # by its number, or else with the file before
        at = next((at for at in earlier if _complements(result[at], scene)), None)
        if at is None:
            alike[key].append(len(result))
            result.append(scene)
        else:
            result[at] = merged(result[at], scene)
    return result


def merged(first: Scene, second: Scene) -> Scene:
    """Put two scenes' bands together. A role that both have stays with the better band."""
    held = {channel.role for channel in second.channels if not _is_stand_in(channel.name)}
    own = [replace(c, role=None) if c.role in held else c for c in first.channels]
    held = {channel.role for channel in own}
    other = [replace(c, role=None) if c.role in held else c for c in second.channels]
    return replace(
        first,
        channels=(*own, *other),
        mask=first.mask or second.mask,
        notes=tuple(dict.fromkeys(first.notes + second.notes)),
    )


def _is_stand_in(name: str | None) -> bool:
    """Tell the narrow near infrared, which has the role only where the wide one is missing."""
    return bool(name) and band_id(name or "") in ("b8a", "nir08")


def _complements(a: Scene, b: Scene) -> bool:
    def keys(scene: Scene) -> set[str]:
        return {
            (channel.name or "").lower() if _is_stand_in(channel.name) else key.lower()
            for key, channel in scene.bands.items()
        }

    def family(scene: Scene) -> set[str]:
        return {c.quantity.replace("thermal", "reflectance") for c in scene.channels} - {"other"}

    if a.product and b.product and a.product.sensor != b.product.sensor:
        return False
    return overlap(a, b) > _SAME_PLACE and not keys(a) & keys(b) and family(a) == family(b) != set()


def _numbers(scene: Scene) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+(?![\dm])", stem_of(scene.channels[0].raster.layer)))


def with_layers_joined(scenes: Sequence[Scene]) -> list[Scene]:
    """Make one scene of single bands without roles that follow each other at one place and date."""
    result: list[Scene] = []
    for scene in scenes:
        last = result[-1] if result else None
        if (
            last
            and _is_loose(last)
            and _is_loose(scene)
            and last.date == scene.date
            and overlap(last, scene) > _SAME_FOOTPRINT
        ):
            result[-1] = merged(last, scene)
        else:
            result.append(scene)
    return result


def _is_loose(scene: Scene) -> bool:
    singles = all(len(c.raster.bands) == 1 and not c.role for c in scene.channels)
    return singles and not scene.mask and not scene.product


def mosaics(scenes: Sequence[Scene]) -> list[list[Scene]]:
    """Group tiles with the same bands: those of one date first, and then of dates close by."""
    groups = [[scene] for scene in scenes]
    for same_date in (True, False):
        result: list[list[Scene]] = []
        alike: dict[object, list[list[Scene]]] = defaultdict(list)
        for group in groups:
            first = group[0]
            earlier = alike[frozenset(first.bands), first.date if same_date else None]
            fitting = [other for other in earlier if _are_neighbours(other, group)]
            if fitting:
                min(fitting, key=lambda other: _difference(other[0], first)).extend(group)
            else:
                earlier.append(group)
                result.append(group)
        groups = result
    return groups


def _are_neighbours(group: Sequence[Scene], other: Sequence[Scene]) -> bool:
    a, b = group[0], other[0]
    if a.frame == b.frame or _days(a, b) > _MOSAIC_DAYS or _unit(a) != _unit(b):
        return False
    if not 0.8 < a.grid.metres / b.grid.metres < 1.25:
        return False
    is_one_day = a.date == b.date and len(a.date or "") == len("2021-07-09")
    most = _SAME_FOOTPRINT if is_one_day else _SAME_PLACE
    return all(overlap(one, two) < most for one in group for two in other)


def _unit(scene: Scene) -> bool:
    """Tell reflectance from stored numbers, which must not share a mosaic."""
    return any(channel.scale != 1 for channel in scene.channels)


def _days(a: Scene, b: Scene) -> int:
    """Count the days between two scenes. A bare year may be a tile's number, so it counts as 0."""
    if not (a.month and b.month):
        return 0
    first, second = (date.fromisoformat(f"{scene.date}-15"[:10]) for scene in (a, b))
    return abs((first - second).days)


def _difference(a: Scene, b: Scene) -> tuple[int, float]:
    first, second = (str(public_path(scene.channels[0].raster.layer)) for scene in (a, b))
    return _days(a, b), -SequenceMatcher(None, first[-99:], second[-99:]).ratio()
