"""Tell which published product a class map is, from its names, colours, file name and codes."""

import re
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from .colours import rgb, theme
from .common import product_classes
from .legend import Category, Legend

# How the products' files are commonly named.
_FILES = {
    "ESA WorldCover": r"world.?cover",
    "Dynamic World": r"dynamic.?world|\bdw\b",
    "Esri": r"\besri\b|\bio.?lulc",
    "CORINE": r"corine|\bclc\b",
    "CORINE grid codes": r"corine|\bclc\b",
    "CCI-LC": r"cci\b|\bc3s\b|\blccs\b",
    "GLC_FCS30": r"fcs.?30",
    "GLC2000": r"glc.?2000",
    "CLCD": r"\bclcd\b",
    "CNLUCC": r"cnlucc",
    "MCD12Q1": r"mcd12q1",
    "MCD12C1": r"mcd12c1",
    "MODIS IGBP": r"^(?!.*mcd12).*\b(igbp|modis)\b",
    "NLCD": r"\bnlcd\b",
}
# Where two products have the same codes, their pixels tell them apart: the least and most metres.
_PIXELS = {"ESA WorldCover": (0, 15), "GLC_FCS30": (15, 60), "CCI-LC": (100, 1200)}
_SMALL = 50  # anyone's legend may be made of codes below this
_FEWEST_CODES = 4
_MOST = 0.75
_SAME_COLOUR = 8


class Recognised(NamedTuple):
    product: str
    by: str
    """The evidence, in words."""


def recognise(codes: Collection[int], known: Legend, name: str, metres: float) -> Recognised | None:
    """Find the one built-in legend that has all these codes, and that the evidence points to.

    `known` has the map's own names and colours. Without clear evidence there is no answer.
    """
    own = [category for category in known if category.code in codes]
    fitting = [
        product
        for product in _FILES
        if codes and set(codes) <= _classes(product).keys() and not _contradicts(own, product)
    ]
    words = f"{name} {re.sub(r'[^a-z]+', ' ', name.casefold())}".casefold()
    by_codes = fitting if _are_telling(codes) else []
    same_names = {product: _same_names(own, product) for product in fitting}
    evidence = {
        "class names": [p for p in fitting if same_names[p] == max(same_names.values()) > 0],
        "colours": [p for p in fitting if _has_colours(own, p)],
        "file name and codes": [p for p in fitting if re.search(_FILES[p], words)],
        "codes": by_codes,
        "codes and pixel size": [
            p for p in by_codes if p in _PIXELS and _PIXELS[p][0] <= metres < _PIXELS[p][1]
        ],
    }
    for by, products in evidence.items():
        meanings = {tuple(_classes(p)[code][1] for code in sorted(codes)) for p in products}
        if len(meanings) == 1:
            return Recognised(products[0], by)
    return None


@cache
def _classes(product: str) -> dict[int, tuple[Category, Category | None]]:
    return {own.code: (own, common) for own, common in product_classes(product)}


def _are_telling(codes: Collection[int]) -> bool:
    """Tell whether the codes are unlike those that people make up, such as 10, 20, 30 and 40."""
    ordered = sorted(set(codes) - {0})
    counted = [ordered[0] * n for n in range(1, len(ordered) + 1)] if ordered else []
    return len(ordered) >= _FEWEST_CODES and ordered[-1] >= _SMALL and ordered != counted


def _same_names(own: list[Category], product: str) -> int:
    """Count the classes that have the product's names, or give 0 unless most of them do."""

    def letters(name: str) -> str:
        return re.sub(r"[\W\d_]", "", name.casefold())

    named = [c for c in own if c.is_named]
    same = sum(letters(c.name) == letters(_classes(product)[c.code][0].name) for c in named)
    return same if same >= max(_MOST * len(named), 3) else 0


def _has_colours(own: list[Category], product: str) -> bool:
    def alike(one: str, other: str) -> bool:
        return all(abs(a - b) <= _SAME_COLOUR for a, b in zip(rgb(one), rgb(other), strict=True))

    theirs = _classes(product)
    # Colours that we gave for want of any say nothing.
    ours = Legend.named({code: common.name for code, (_, common) in theirs.items() if common})
    made_up = {category.colour for category in ours}
    same = sum(alike(c.colour, theirs[c.code][0].colour) for c in own if c.colour not in made_up)
    return same >= max(_MOST * len(own), 3)


def _contradicts(own: list[Category], product: str) -> bool:
    """Tell whether the map's names give its codes another meaning."""
    verdicts = []
    for category in own:
        theirs = [c.name for c in _classes(product)[category.code] if c]
        if kind := theme(category.name):
            verdicts.append(kind in map(theme, theirs))
    return sum(verdicts) < _MOST * len(verdicts)
