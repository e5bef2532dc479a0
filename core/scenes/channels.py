"""Name the bands of a scene's files, and find their roles."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from rasterio.enums import ColorInterp

from ..catalogue.images import ROLES
from ..errors import LandweaveError
from ..raster.source import Raster
from .names import band_id, band_in, quantity_in, role_in, stem_of
from .products import Product, Sensor
from .scene import Channel

LEAVE_OUT, NO_ROLE = "-", "other"
_SYNONYMS = {"_": LEAVE_OUT, "skip": LEAVE_OUT, "–": LEAVE_OUT, "": NO_ROLE, "none": NO_ROLE}
_COLOURS = ("red", "green", "blue")
_INFRARED = ("rededge", "nir", "swir1", "swir2")


def channels_of(raster: Raster, *, palettes: bool = True) -> list[Channel]:
    """List a file's bands by name. A picture with a palette gives its three colours."""
    if palettes and (palette := _palette(raster)):
        return [
            Channel(raster, 1, role, role, "reflectance", lookup=lookup)
            for role, lookup in zip(_COLOURS, palette, strict=True)
        ]
    channels = []
    for number in raster.bands:
        name = (
            (raster.dataset.descriptions[number - 1] or "").partition(", central wave")[0].strip()
        )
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
    for role, candidates in {"nir": ["nir08"], **sensor.roles}.items():
        present = [ids.index(band) for band in (*candidates, "nir08") if band in ids]
        present = [at for at in present if ids[at] != "nir08" or role == "nir"]
        if present and role not in roles and not roles[present[0]]:
            roles[present[0]] = role
    order = next((order for order in sensor.orders if len(order) == len(channels)), None)
    if order:
        roles = [None if role == NO_ROLE else role for role in order]
    described = []
    for channel, text, band, role in zip(channels, texts, ids, roles, strict=True):
        quantity = quantity_of(role) or quantity_in(text) or "other"
        if band in sensor.roles.get("thermal", ()):
            quantity = "thermal"
        elif product and not role and quantity == "other":
            is_own = order or re.fullmatch(r"[ab]\d[\da]?", band)
            quantity = product.quantity if is_own else quantity
        if quantity == "class" and not _holds_codes(channel.raster):
            quantity = "other"
        described.append(replace(channel, role=role, quantity=quantity))
    return described


def _holds_codes(raster: Raster) -> bool:
    return len(raster.bands) == 1 and "int" in raster.dataset.dtypes[0]


def quantity_of(role: str | None) -> str | None:
    return role and ("thermal" if role == "thermal" else "reflectance")


def with_true_zeros(channels: Sequence[Channel]) -> list[Channel]:
    """Keep the zeros of water in the infrared, in files that declare 0 as nodata."""
    witness = next((c for c in channels if c.role in _COLOURS), channels[0])
    is_unnamed = 4 <= len(channels) <= 7 and not any(c.name or c.role for c in channels)

    def may_be_zero(channel: Channel) -> bool:
        raster = channel.raster
        return (
            (channel.number >= 4 if is_unnamed else channel.role in _INFRARED)
            and channel is not witness
            and raster.dataset.nodatavals[channel.number - 1] == 0
            and channel.offset == raster.dataset.offsets[channel.number - 1] == 0
            and raster.grid == witness.raster.grid
        )

    where = witness.raster, witness.number
    return [replace(c, zero_where=where) if may_be_zero(c) else c for c in channels]


def parse_bands(text: str | None) -> tuple[list[str], set[str]]:
    """Split BANDS into the roles in order, and the names of the bands to leave out."""
    text = (text or "").strip().lower()
    words = re.split(r"\s*[,;]\s*" if re.search("[,;]", text) else r"\s+", text) if text else []
    unwanted = {word for word in words if len(word) > 1 and word[0] == "-"}
    roles = []
    for word in (_SYNONYMS.get(word, word) for word in words if word not in unwanted):
        role = word if word in (LEAVE_OUT, NO_ROLE) else role_in(word)
        if not role:
            raise LandweaveError(
                f"BANDS has the unknown role “{word}”: use {', '.join(ROLES)}, “other” for a band "
                "without a role, or a dash to leave a band out."
            )
        roles.append(role)
    return roles, {word[1:].strip() for word in unwanted}


def spread_roles(roles: list[str], counts: Sequence[int], first: str) -> list[str]:
    """Give a role to every band of files with these numbers of bands."""
    if len(roles) == sum(counts) or (max(counts) == 1 and sum(counts) % len(roles) == 0):
        return roles * (sum(counts) // len(roles))
    if len(roles) > max(counts):
        raise LandweaveError(
            f"BANDS names {len(roles)} bands, but “{first}” has {counts[0]} and all images "
            f"together {sum(counts)}: name the bands of one image, or all in a row."
        )
    padded = roles + [NO_ROLE] * max(counts)
    return [role for n in counts for role in (padded[:n] if n >= len(roles) else [NO_ROLE] * n)]


def is_called(channel: Channel, names: set[str]) -> set[str]:
    """Find those of the names that mean this band."""
    own = {channel.role, channel.name and band_id(channel.name), (channel.name or "").lower()}
    return {name for name in names if name in own or band_id(name) in own}
