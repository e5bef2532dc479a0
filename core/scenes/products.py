"""The rows of `products.json`: what each product's files are called, and what they hold."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array, Mask
from ..catalogue.images import PRODUCT_TABLE


@dataclass(frozen=True)
class Sensor:
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each role, the bands that can have it. The first that a scene holds gets it."""
    extra: Sequence[str] = ()
    """Bands that are left out when a whole product is given."""
    orders: Sequence[Sequence[str]] = ()
    """The roles in a file that holds all bands, for each number of bands."""


@dataclass(frozen=True)
class Product:
    """A kind of image. Its patterns are for lower-case text, and the first row that fits counts."""

    name: str
    sensor: Sensor = Sensor()
    files: str | None = None
    """In the path of a band file as delivered. The group `scene` is what all its files share."""
    names: str | None = None
    """In the names of a scene's bands, with spaces between them."""
    tag: str | None = None
    """The tag PRODUCT_TYPE, which GDAL gives to what it reads from the product."""
    stems: str | None = None
    """In a file's name, where that tells only the sensor."""
    quantity: str = "reflectance"
    level_1: bool = False
    dtype: str | None = None
    """As delivered. A file of another type may have been rescaled already."""
    scale: float = 1.0
    offset: float = 0.0
    offset_since: Sequence[str] = ()
    """The processing baseline that brought the offset, and the day on which it came."""
    thermal: Sequence[float] = (1.0, 0.0)
    """The scale and offset that give kelvin."""
    full_range: bool = False
    """Whether the largest number of an integer type stands for a reflectance of 1."""
    signed_square: float | None = None
    """If given, a number q stands for sign(q) × (q / this)²."""
    fill: Sequence[float] = ()
    mask: str | None = None
    """Its mask's rule, where the mask's name suggests another."""
    needs: Sequence[str] = ()
    """Roles without which a product that has its metadata is a broken download."""


@dataclass(frozen=True)
class MaskRule:
    """How a mask says that a pixel is clear. Snow is land cover, so it is clear."""

    name: str
    words: str | None = None
    """In the name of the mask's file or band."""
    clear: Sequence[int] = ()
    bits: Sequence[int] = ()
    """A pixel is clear if none of these is set."""
    bands: Sequence[int] = ()
    """For a file of several bands: a pixel is clear if one of these says so."""

    def is_clear(self, codes: Array) -> Mask:
        if self.bits:
            return codes.astype(np.int32) & sum(1 << bit for bit in self.bits) == 0
        return np.isin(codes, self.clear, kind="table")


_SENSORS = {name: Sensor(**row) for name, row in PRODUCT_TABLE["sensors"].items()}
PRODUCTS = {
    row["name"]: Product(**row | {"sensor": _SENSORS.get(row.get("sensor"), Sensor())})
    for row in PRODUCT_TABLE["products"]
}
MASK_RULES = {row["name"]: MaskRule(**row) for row in PRODUCT_TABLE["masks"]}
NOT_MEASUREMENT = re.compile(PRODUCT_TABLE["not_measurements"])


def product_of_file(path: str) -> tuple[Product, str | None] | None:
    """Find the product that delivers a band file of this name, and the name of its scene."""
    text = path.lower().replace("\\", "/")
    tail = text if text.startswith("sentinel2_l") else "/".join(text.split("/")[-2:])
    name_starts = tail.rfind("/") + 1
    for product in PRODUCTS.values():
        for found in re.finditer(product.files, tail) if product.files else ():
            if found.end() > name_starts or not found["scene"]:  # not by its folder alone
                return product, found["scene"]
    return None


def product_of_bands(stem: str, names: Sequence[str], tag: str | None) -> Product | None:
    """Find the product of files that were renamed or exported.

    B4 is red on some sensors and near infrared on others, so numbers count only with a clue.
    """
    text = " ".join(names).lower()
    named = [p for p in PRODUCTS.values() if p.names and re.search(p.names, text)]
    hinted = [p for p in PRODUCTS.values() if p.stems and re.search(p.stems, stem.lower())]
    if named and hinted and not named[0].sensor.roles and named[0].quantity == "reflectance":
        return replace(named[0], sensor=hinted[0].sensor)
    tagged = [product for product in PRODUCTS.values() if tag and product.tag == tag]
    specific = [product for product in named if not product.stems]
    return next(iter([*tagged, *specific, *hinted, *named]), None)


def rule_named(text: str) -> MaskRule | None:
    """Find the rule of a mask file or band with this name."""
    for rule in MASK_RULES.values():
        if rule.words and re.search(rf"(?<![a-z])({rule.words})(?![a-z])", text.lower()):
            return rule
    return None
