"""The classes of a map."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, translated
from ..errors import LandweaveError
from .colours import colours_for

MAX_CLASSES = 255
MAX_CODE = 2**31 - 2


class Category(NamedTuple):
    code: int
    name: str
    colour: str

    @property
    def is_named(self) -> bool:
        """A class without a name goes by its code."""
        return self.name != str(self.code)


def tidy(name: str) -> str:
    """Give a name single spaces, composed accents and no control characters."""
    return " ".join(re.sub(r"[\x00-\x1f]", " ", unicodedata.normalize("NFC", name)).split())


def name_key(name: str) -> str:
    """Reduce a name to a key that all spellings of one class share."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


def whole_number(text: str) -> int | None:
    """Parse 12, 12.0 or a spreadsheet's 1.20E+01. Other text, as 91E0 or 0201, is a name."""
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-").replace(",", ".")
    if match := re.fullmatch(r"([+-]?(?:0|[1-9][0-9]{0,17}))(?:\.00?)?", text):
        return int(match[1])
    is_scientific = re.fullmatch(r"-?[0-9](\.[0-9]+)?[eE]\+0[0-9]", text)
    return int(float(text)) if is_scientific and float(text).is_integer() else None


def class_name(code: int, label: str) -> str:
    """Take the name from another program's label, which may repeat the code: "1 - Water"."""
    name = re.sub(rf"^{code}(\s*[-–:=.]\s*(?=[^\W\d])|[.,]0+$)", "", tidy(label))
    return name if name and re.sub("[,. ]", "", name) != str(code) else str(code)


@dataclass(frozen=True)
class Legend:
    """Classes by rising code. Arrays of labels hold positions in it; files hold the codes."""

    categories: tuple[Category, ...]

    @classmethod
    def named(cls, names: Mapping[int, str], colours: Mapping[int, str] | None = None) -> Legend:
        """Make a legend with the given colours, and else with colours that suit the names."""
        codes = sorted(names)
        suited = colours_for([names[code] for code in codes])
        return cls(
            tuple(
                Category(int(code), names[code], (colours or {}).get(code, colour))
                for code, colour in zip(codes, suited, strict=True)
            )
        )

    @classmethod
    def from_json(cls, classes: Iterable[Mapping[str, Any]]) -> Legend:
        categories = (
            Category(int(c["code"]), str(c["name"]), f"#{int(c['colour'][1:7], 16):06x}")
            for c in classes
        )
        return cls(tuple(categories))

    def to_json(self) -> list[dict[str, Any]]:
        return [category._asdict() for category in self]

    def __len__(self) -> int:
        return len(self.categories)

    def __iter__(self) -> Iterator[Category]:
        return iter(self.categories)

    @cached_property
    def codes(self) -> Array:
        return np.array([category.code for category in self], np.int64)

    @property
    def names(self) -> list[str]:
        return [category.name for category in self]

    @cached_property
    def dtype(self) -> str:
        """The smallest type that holds every code and a nodata value."""
        if self.codes.min() < 0 or self.codes.max() > 65534:
            return "int32"
        return "uint8" if self.codes.max() < 255 else "uint16"

    @cached_property
    def nodata(self) -> int:
        return int(np.iinfo(self.dtype).max) if 0 in self.codes else 0

    def encode(self, labels: Array) -> Array:
        """Convert positions to codes. Those after the last are nodata."""
        table = np.append(self.codes, self.nodata).astype(self.dtype)
        if labels.dtype == table.dtype == np.uint8:
            return translated(labels, table.tobytes().ljust(256, table[-1:].tobytes()))
        return table.take(labels, mode="clip")

    def positions(self, codes: Array) -> Array:
        """Convert codes, which must all be in the legend, to positions."""
        return np.searchsorted(self.codes, codes)

    def including(self, other: Legend) -> Legend:
        """Add the classes and names that only `other` has."""
        names = {c.code: c.name for c in other}
        names |= {c.code: c.name for c in self if c.is_named or c.code not in names}
        return Legend.named(names, {c.code: c.colour for c in self})

    def in_style(self, style: Legend) -> Legend:
        """Take a style's names where this legend has none, and its colours where they agree."""
        classes = {c.code: c for c in self}
        for shown in style:
            category = classes.get(shown.code)
            if not (category and category.is_named):
                classes[shown.code] = shown
            elif name_key(category.name) == name_key(shown.name):
                classes[shown.code] = category._replace(colour=shown.colour)
        return Legend(tuple(sorted(classes.values())))


def check_size(legend: Legend, name: str) -> None:
    if len(legend) > MAX_CLASSES:
        raise LandweaveError(f"“{name}” brings more than {MAX_CLASSES} classes: merge some.")
