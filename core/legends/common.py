"""The published products' legends, and the common classes that they are all brought to."""

import csv
import re
from pathlib import Path

from ..catalogue.classes import PRODUCTS
from ..errors import LandweaveError
from .legend import Category, Legend

NODATA = "nodata"
_NAMES = "Artificial|Cropland|Forest|Shrubland|Grassland|Bare|Water|Wetland|Snow and ice"
COMMON = Legend.named(dict(enumerate(_NAMES.split("|"), 1)))
"""The first eight are in the order of LUCAS."""


def find_product(name: str) -> str:
    """Find a product by its name or its file's, in any spelling, or by a part only it has."""

    def key(text: str) -> str:
        return re.sub(r"[\W_]", "", text.casefold())

    whole = [p for p, file in PRODUCTS.items() if key(name) in (key(p), key(file))]
    matches = whole or [p for p in PRODUCTS if key(name) in key(p)]
    if len(matches) != 1:
        raise LandweaveError(
            f"“{name}” is neither a file nor a built-in legend: give a table, a style, a map, or "
            f"one of {', '.join(PRODUCTS)}."
        )
    return matches[0]


def product_classes(product: str) -> list[tuple[Category, Category | None]]:
    """List the producer's classes, each with its common class or None for nodata."""
    path = Path(__file__).with_name("products") / f"{PRODUCTS[product]}.csv"
    rows = {int(r["code"]): r for r in csv.DictReader(path.read_text("utf-8").splitlines())}
    common: dict[str, Category | None] = {NODATA: None, **{c.name: c for c in COMMON}}
    # Where the producer has no colours, the common class suggests one.
    shades = Legend.named({code: row["class"] for code, row in rows.items()})
    return [
        (Category(code, rows[code]["label"], rows[code]["colour"] or shade), common[name])
        for code, name, shade in shades
    ]
