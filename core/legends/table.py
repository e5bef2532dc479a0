"""What a map's codes mean and which belong together: a user's table, or a built-in one."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from ..catalogue import Layer
from ..catalogue.values import exists
from ..errors import LandweaveError
from ..feedback import Feedback
from ..tables.reading import Row
from ..text import hectares as in_words
from .colours import parse_colour, theme
from .common import COMMON, NODATA, find_product, product_classes
from .legend import Legend, check_size, name_key, tidy
from .listing import legend_rows


@dataclass(frozen=True)
class Crosswalk:
    """The class that each of a map's codes stands for."""

    name: str
    code_of: dict[int, int]
    legend: Legend
    nodata: tuple[int, ...] = ()
    by_name: Mapping[str, int] = field(default_factory=dict)
    """A code of the map for each name in the table."""
    coloured: frozenset[int] | None = None
    """The classes for which the table gives a colour. None for all."""

    def codes_for(self, classes: Legend, layer: str) -> dict[int, int]:
        """Find the map's own code for each class of a layer that has only names."""
        if lacking := [c.name for c in classes if name_key(c.name) not in self.by_name]:
            raise LandweaveError(
                f"The classes of “{layer}” are names, and the legend “{self.name}” lacks "
                f"{', '.join(lacking[:8])}: add them, or choose a MAP_FIELD that holds its codes."
            )
        return {c.code: self.by_name[name_key(c.name)] for c in classes}

    @property
    def is_common(self) -> bool:
        """Whether it is a built-in legend, or an edited copy of one."""
        common = {category[:2] for category in COMMON}
        return sum(category[:2] in common for category in self.legend) > len(self.legend) / 2

    def lacking(self, layer: str, hectares: Mapping[int, float]) -> dict[int, str]:
        """List the codes of a map that this crosswalk lacks, each with its area in words."""
        codes = sorted(hectares.keys() - self.code_of.keys())
        if len(codes) == len(hectares):
            raise LandweaveError(
                f"The legend “{self.name}” has none of the codes of “{layer}” "
                f"({', '.join(map(str, codes[:8]))}): choose the legend of this map."
            )
        return {code: f"{code} ({in_words(hectares[code])} ha)" for code in codes}

    def links(self, target: Legend) -> dict[int, int]:
        """Find the class of `target` that each of its classes plainly is, where there is one."""
        by_name = {name_key(c.name): c.code for c in target}
        links = {}
        for category in self.legend:
            alike = [c.code for c in target if theme(c.name) == theme(category.name) != ""]
            same_code = [c for c in target if c.code == category.code]
            if name_key(category.name) in by_name:
                links[category.code] = by_name[name_key(category.name)]
            elif self.is_common:
                links |= {category.code: alike[0]} if len(alike) == 1 else {}
            elif same_code and str(category.code) in (category.name, same_code[0].name):
                links[category.code] = category.code
        return links

    def onto(self, target: Legend, feedback: Feedback) -> Crosswalk:
        """Restate it in the codes and names of `target`, if that has names to go by."""
        if not (links := self.links(target)):
            return self
        theirs = {c.code: c.name for c in target}
        spare = itertools.count(target.codes.max() + 1)
        new = {c.code: links[c.code] if c.code in links else int(next(spare)) for c in self.legend}
        pairs = (f"{c.name} is {theirs.get(new[c.code], 'unmatched')}" for c in self.legend)
        feedback.info(f"In “{self.name}”, {'; '.join(pairs)}.")
        legend = Legend.named({new[c.code]: theirs.get(new[c.code], c.name) for c in self.legend})
        return replace(self, code_of={k: new[v] for k, v in self.code_of.items()}, legend=legend)


def read_crosswalk(file: Layer) -> Crosswalk:
    """Read a crosswalk. Without a class number, codes of one name merge into the lowest."""
    if product := built_in(file):
        classes = product_classes(product)
        code_of = {original.code: common.code for original, common in classes if common}
        legend = Legend(tuple(c for c in COMMON if c.code in code_of.values()))
        masked = tuple(original.code for original, common in classes if not common)
        names = {name_key(original.name): original.code for original, _ in classes}
        return Crosswalk(product, code_of, legend, masked, names)
    return crosswalk_of(legend_rows(file))


def read_class_list(file: Layer) -> Crosswalk:
    """Read the classes to map. A built-in legend gives the product's; a table may lack codes."""
    if not (product := built_in(file)):
        return crosswalk_of(legend_rows(file, codes_needed=False))
    own = Legend(tuple(own for own, common in product_classes(product) if common))
    return replace(read_crosswalk(file), code_of={c.code: c.code for c in own}, legend=own)


def crosswalk_of(listed: list[Row]) -> Crosswalk:
    """Make the crosswalk that the rows of a legend describe."""
    name, rows = listed[0].table, rows_by_code(listed)
    names = {
        name_key(row[key]): code
        for key in ("class", "name", "alias")
        for code, row in rows.items()
        if row[key] and not (key == "class" and row[key].isdecimal())
    }
    nodata = [
        code
        for code, row in rows.items()
        if name_key(row["class"] or row["name"]) in (NODATA, "no data")
    ]
    rows = {code: row for code, row in rows.items() if code not in nodata}
    if not rows:
        raise LandweaveError(f"“{name}” calls every code nodata: give some a class.")
    code_of, legend = _classes(rows)
    coloured = frozenset(code_of[code] for code, row in rows.items() if row["colour"])
    return Crosswalk(name, code_of, legend, tuple(nodata), names, coloured)


def built_in(file: Layer) -> str | None:
    """Find the product that a LEGEND names, or None for a table."""
    if exists(file.path) or re.search(r"\.[a-z]+$", file.name, re.IGNORECASE):
        return None
    return find_product(file.name)


def colour_in(row: Row) -> str:
    if not (colour := parse_colour(row["colour"])):
        raise row.error(f"has the colour “{row['colour']}”: write it as #rrggbb")
    return colour


def rows_by_code(rows: Iterable[Row]) -> dict[int, Row]:
    row_of: dict[int, Row] = {}
    for row in rows:
        if (first := row_of.setdefault(row.integer("code"), row)) is not row:
            raise row.error(f"repeats the code {row['code']} of row {first.number}: keep one")
    return row_of


def _classes(rows: dict[int, Row]) -> tuple[dict[int, int], Legend]:
    numbered = any(re.fullmatch(r"[+−-]?\d[\d.,eE+]*", row["class"]) for row in rows.values())
    code_of = {}
    names = dict[int, str]()
    colours = dict[int, str]()
    lowest = dict[str, int]()
    for code, row in sorted(rows.items()):
        name = tidy(row["name"] if numbered else row["class"] or row["name"])
        if not (numbered or name):
            raise row.error("has neither a name nor a class: give it one")
        target = row.integer("class") if numbered else lowest.setdefault(name_key(name), code)
        code_of[code] = target
        if name and name_key(names.setdefault(target, name)) != name_key(name):
            raise row.error(f"calls class {target} “{name}”, not “{names[target]}”: use one name")
        if row["colour"]:
            colours.setdefault(target, colour_in(row))
    legend = Legend.named({code: str(code) for code in code_of.values()} | names, colours)
    check_size(legend, row.table)
    return code_of, legend
