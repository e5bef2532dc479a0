"""The bands of a job: what each one is, and where it is read."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..catalogue.images import ROLES
from ..raster.source import Source
from ..scenes.names import band_id, stem_of
from ..scenes.scene import Scene
from ..scenes.view import Mosaic


@dataclass(frozen=True)
class Band:
    """A band as a model remembers it. Models of format 1 have no field after `label`."""

    file: str
    number: int
    of: int
    name: str | None
    role: str | None = None
    scene: int = 0
    """Bands of one scene have the same gaps: a gap in one masks them all."""
    label: str = ""
    """What features and the report call it. No two bands of a job share one."""
    date: str | None = None
    quantity: str | None = None
    """Reflectance, thermal, radar, height, embedding, class or other."""
    mask: str | None = None
    view: int | None = None
    """Bands of one view were taken together, so indices combine them. None stands for `scene`."""
    position: int = 0
    """Its place among the bands as they were given."""
    series: str | None = None
    """The bands of a series are one measurement on many dates, and fill each other's gaps."""


type Entry = tuple[Band, Source, int]
"""A band, what holds it, and its number there."""


def stack_entries(mosaics: Sequence[Sequence[Scene]]) -> list[Entry]:
    """List the bands of scenes, each of which may be a mosaic of several tiles."""
    entries: list[Entry] = []
    for view, tiles in enumerate(mosaics):
        scene, places = tiles[0], _places(tiles)
        for key, channel in scene.bands.items():
            band = Band(
                stem_of(channel.raster.layer),
                channel.number,
                len(channel.raster.bands),
                channel.name,
                channel.role,
                scene=view,
                date=scene.date,
                quantity=channel.quantity,
                mask=scene.mask.rule.name if scene.mask else None,
                view=view,
                position=channel.position,
            )
            entries.append((band, *places[key]))
    labelled = _labelled([band for band, _, _ in entries])
    return [(band, source, at) for band, (_, source, at) in zip(labelled, entries, strict=True)]


def _places(tiles: Sequence[Scene]) -> dict[str, tuple[Source, int]]:
    """Give each band's source and number. A file that needs no change is read directly."""
    scene = tiles[0]
    is_plain = len(tiles) == 1 and not scene.mask
    if is_plain and all(channel.is_as_stored for channel in scene.channels):
        return {key: (channel.raster, channel.number) for key, channel in scene.bands.items()}
    by_grid = defaultdict(list)
    for key, channel in scene.bands.items():
        by_grid[channel.raster.grid].append(key)
    places: dict[str, tuple[Source, int]] = {}
    for keys in by_grid.values():
        mosaic = Mosaic(tiles, keys)
        places |= {key: (mosaic, number) for number, key in enumerate(keys, 1)}
    return places


def in_standard_order(entries: Sequence[Entry]) -> list[Entry]:
    """Sort by date and by wavelength, so that a model does not depend on the order of files."""
    dated = all(band.date for band, _, _ in entries)
    with_roles = {band.view for band, _, _ in entries if band.role}

    def key(entry: Entry) -> tuple[object, ...]:
        band = entry[0]
        role = ROLES.index(band.role) if band.role else len(ROLES)
        name = band_id(band.name or "") if band.view in with_roles else ""
        return band.date if dated else "", band.view, role, len(name), name

    return sorted(entries, key=key)


def _labelled(bands: list[Band]) -> list[Band]:
    several = len({band.scene for band in bands}) > 1
    seen = Counter[str]()
    names = Counter(band.name for band in bands)
    dates = Counter(file for file, _ in {(band.file, band.date) for band in bands})
    labelled = []
    for band in bands:
        own = band.role or band.name or (f"band {band.number}" if band.of > 1 else "")
        is_ambiguous = several or not own or (band.of == 1 < names[band.name] and not band.role)
        source = band.date if dates[band.file] > 1 and band.date else band.file
        label = f"{source} {own}".strip() if is_ambiguous else own
        if several and band.name and " " in band.name and names[band.name] == 1:
            label = band.name
        seen[label] += 1
        labelled.append(
            replace(band, label=f"{label} ({seen[label]})" if seen[label] > 1 else label)
        )
    return labelled
