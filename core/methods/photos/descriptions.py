"""Classes, and the words that tell a vision-language model what each looks like."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...catalogue import Layer
from ...catalogue.photos import NO_COVER
from ...errors import LandweaveError
from ...legends.legend import MAX_CLASSES, Legend, name_key, tidy
from ...tables.reading import read_table
from ...text import plural

BROAD = {
    "Vegetated": ("Cropland", "Forest", "Shrubland", "Grassland", "Wetland"),
    "Artificial": ("Artificial",),
    "Bare": ("Bare",),
    "Water": ("Water", "Snow and ice"),
}
"""The first level of the FAO's Land Cover Classification System, and the classes within each."""

_MOST_DESCRIPTIONS = 2000
_COMMON: dict[str, list[str]] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
_BUILT_IN = {name_key(name): texts for name, texts in _COMMON.items()} | {
    name_key(name): [text for part in parts for text in _COMMON[part]]
    for name, parts in BROAD.items()
}
_COLUMNS = {"class": ("name", "class name", "label"), "description": ("descriptions", "prompt")}


@dataclass(frozen=True)
class Descriptions:
    """Classes are numbered from 1, in the order in which they were given."""

    of_class: Mapping[str, Sequence[str]]
    of_no_cover: Sequence[str]

    @classmethod
    def built_in(cls, names: Iterable[str] = BROAD) -> Descriptions:
        return cls._gather(((name, "") for name in names), "The legend")

    @classmethod
    def from_text(cls, text: str) -> Descriptions:
        """Such as `Forest; Vineyard: rows of vines, a terraced vineyard`."""
        entries = [entry.partition(":") for entry in re.split(r"[;\n]", text) if entry.strip()]
        if len(entries) == 1 and not entries[0][1]:
            entries = [name.partition(":") for name in text.split(",") if name.strip()]
        if any(":" in texts or not name.strip() for name, _, texts in entries):
            raise LandweaveError(
                "CLASSES cannot be read: put a semicolon between classes and a colon after a "
                "name, as in “Forest; Vineyard: rows of vines, a terraced vineyard”."
            )
        pairs = ((name, sentence) for name, _, texts in entries for sentence in texts.split(","))
        return cls._gather(pairs, "CLASSES")

    @classmethod
    def from_table(cls, file: Layer) -> Descriptions:
        rows = read_table(file, _COLUMNS, ["class"])
        if nameless := [row for row in rows if not row["class"]]:
            raise nameless[0].error("has a description and no class: give it one")
        return cls._gather(((row["class"], row["description"]) for row in rows), f"“{file.name}”")

    @classmethod
    def _gather(cls, pairs: Iterable[tuple[str, str]], where: str) -> Descriptions:
        """Group descriptions by class. One with none gets the built-in ones, or its name."""
        names: dict[str, str] = {}
        texts: dict[str, dict[str, None]] = {name_key(NO_COVER): {}}
        for name, text in pairs:
            names.setdefault(name_key(name), tidy(name))
            texts.setdefault(name_key(name), {}).update({tidy(text): None} if tidy(text) else {})
        full = {
            key: list(sentences) or _BUILT_IN.get(key, [key]) for key, sentences in texts.items()
        }
        no_cover = full.pop(name_key(NO_COVER))
        if not 2 <= len(full) <= MAX_CLASSES or sum(map(len, texts.values())) > _MOST_DESCRIPTIONS:
            raise LandweaveError(
                f"{where} names {plural(len(full), 'class', 'classes')} of land cover: give from 2 "
                f"to {MAX_CLASSES}, with no more than {_MOST_DESCRIPTIONS:,} descriptions."
            )
        return cls({names[key]: sentences for key, sentences in full.items()}, no_cover)

    @property
    def legend(self) -> Legend:
        return photo_legend(dict(enumerate(self.of_class, 1)))

    def rows(self) -> list[tuple[str, str]]:
        """List the descriptions as the table that `from_table` reads."""
        groups = {**self.of_class, NO_COVER: self.of_no_cover}
        return [("class", "description"), *((n, t) for n, texts in groups.items() for t in texts)]


def photo_legend(numbered: Mapping[int, str]) -> Legend:
    green = {code: "#5a9e4b" for code, name in numbered.items() if name_key(name) == "vegetated"}
    return Legend.named(numbered, green)
