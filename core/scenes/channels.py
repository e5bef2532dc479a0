"""Name the bands of a scene's files, and find their roles."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from rasterio.enums import ColorInterp

from ..raster.source import Raster
from .names import band_id, band_in, day_in, quantity_in, role_in, short_name, stem_of, without_date
from .products import MASK_RULES, NOT_MEASUREMENT, Product, Sensor
from .scene import Channel

NO_ROLE = "other"
_COLOURS = ("red", "green", "blue")
_GRANULE = re.compile(r"^.*\d{8}(T\d{6})?(_T\d\d[A-Z]{3})?_(?=\D)")  # as Earth Engine's toBands has


def channels_of(raster: Raster, *, palettes: bool = True) -> list[Channel]:
    """List a file's bands by name. A picture with a palette gives its three colours."""
    if palettes and (palette := _palette(raster)):
        return [
            Channel(raster, 1, role, role, "reflectance", lookup=lookup)
            for role, lookup in zip(_COLOURS, palette, strict=True)
        ]
    channels = []
    for number in raster.bands:
        name = short_name(raster.dataset.descriptions[number - 1] or "")
        if re.fullmatch(r"((band|layer)[ _]?\d+)?", name, re.IGNORECASE):
            name = (band_in(stem_of(raster.layer)) or "") if len(raster.bands) == 1 else ""
        channels.append(Channel(raster, number, name or None))
    return channels


def _palette(raster: Raster) -> list[tuple[float, ...]] | None:
    dataset = raster.dataset
    if dataset.count > 1 or dataset.colorinterp[0] != ColorInterp.palette:
        return None
    colours = [colour for _, colour in sorted(dataset.colormap(1).items())]
    if dataset.dtypes[0] != "uint8" or all(c[:3] == (n, n, n) for n, c in enumerate(colours)):
        return None
    colours += [(0, 0, 0, 0)] * (256 - len(colours))
    return [tuple(c[part] if c[3] else float("nan") for c in colours) for part in range(3)]


def with_roles(channels: Sequence[Channel], product: Product | None) -> list[Channel]:
    """Give bands the roles that their names spell, or that their sensor's numbers have."""
    sensor = product.sensor if product else Sensor()
    texts = [
        c.name or (stem_of(c.raster.layer) if len(c.raster.bands) == 1 else "") for c in channels
    ]
    roles = [role_in(text) for text in texts]
    ids = [band_id(text) for text in texts]
    for role in dict.fromkeys([*sensor.roles, "nir"]):
        candidates = [*sensor.roles.get(role, ()), *(["nir08"] if role == "nir" else [])]
        at = next((ids.index(band) for band in candidates if band in ids), None)
        if at is not None and role not in roles and not roles[at]:
            roles[at] = role
    order = next((order for order in sensor.orders if len(order) == len(channels)), None)
    if order:
        roles = [None if role == NO_ROLE else role for role in order]
    described = []
    for channel, text, band, own in zip(channels, texts, ids, roles, strict=True):
        quantity = quantity_of(own) or quantity_in(text) or "other"
        if band in sensor.roles.get("thermal", ()):
            quantity = "thermal"
        elif product and not own and quantity == "other":
            is_own = order or re.fullmatch(r"[ab]\d[\da]?", band)
            quantity = product.quantity if is_own else quantity
        if quantity == "class" and not _holds_codes(channel.raster):
            quantity = "other"
        described.append(replace(channel, role=own, quantity=quantity))
    return described


def _holds_codes(raster: Raster) -> bool:
    return len(raster.bands) == 1 and "int" in raster.dataset.dtypes[0]


def quantity_of(role: str | None) -> str | None:
    return role and ("thermal" if role == "thermal" else "reflectance")


def in_product_order(channels: Sequence[Channel], product: Product) -> list[Channel]:
    """Sort band files by wavelength, whatever their names."""
    roles = list(product.sensor.roles)
    return sorted(channels, key=lambda c: roles.index(c.role) if c.role in roles else len(roles))


def parts_of(channels: list[Channel], *, rename: bool) -> list[tuple[str | None, list[Channel]]]:
    """Split a file's bands by the dates or seasons in their names.

    With `rename`, the dates are taken out of the names, so that all dates have the same bands.
    """
    names = [channel.name or "" for channel in channels]
    days = [day_in(name) for name in names]
    if all(days):
        by_day = defaultdict(list)
        for day, name, channel in zip(days, names, channels, strict=True):
            short = without_date(_GRANULE.sub("", name)).strip(" _-.") or "value"
            by_day[day].append(replace(channel, name=short) if rename else channel)
        return list(by_day.items())
    prefixes, _, rests = zip(*(name.partition(" ") for name in names), strict=True)
    sizes = Counter(prefixes)
    if all(rests) and len(sizes) > 1 and rests == rests[: sizes[prefixes[0]]] * len(sizes):
        runs = groupby(channels, lambda channel: (channel.name or "").partition(" ")[0])
        return [(None, list(run)) for _, run in runs]
    return [(None, channels)]


def split_off_quality(channels: list[Channel]) -> tuple[list[Channel], Channel | None]:
    """Give the bands that are measurements, and the best of the file's mask bands."""
    masks = [
        channel
        for rule in MASK_RULES.values()
        for channel in channels
        if rule.words and re.fullmatch(rule.words, (channel.name or "").lower())
    ]
    kept = [
        channel
        for channel in channels
        if channel not in masks and not NOT_MEASUREMENT.fullmatch((channel.name or "").lower())
    ]
    return kept, next(iter(masks), None)
