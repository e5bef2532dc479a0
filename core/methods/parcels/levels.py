"""A land-use legend in two levels: EULUC, or the user's own."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...catalogue import Layer
from ...catalogue.values import exists
from ...errors import LandweaveError
from ...feedback import Feedback
from ...legends.legend import Legend, name_key
from ...legends.listing import legend_rows
from ...legends.table import built_in, colour_in, read_class_list, rows_by_code
from ...tables.reading import Row
from ...vector.classes import Classes, in_class_list
from .tags import shipped


@dataclass(frozen=True)
class Levels:
    legend: Legend
    """The samples' classes, under their own codes."""
    coarse: Legend | None = None
    parents: Array | None = None
    """The coarse code of each class."""

    def coarsened(self, codes: Array) -> Array:
        return np.asarray(self.parents)[self.legend.positions(codes)]


def levelled(
    classes: Classes, file: Layer | None, feedback: Feedback | None = None
) -> tuple[Classes, Levels]:
    """The classes with the table's names and colours, and its codes if they had none.

    Without a file, EULUC serves if every class is plainly one of its own.
    """
    is_euluc = not file or (name_key(file.name) == "euluc" and not exists(file.path))
    table = file if file and not is_euluc else shipped("euluc")
    rows = {} if built_in(table) else rows_by_code(legend_rows(table, codes_needed=False))
    if not any(row["level1"] for row in rows.values()):  # a class list, as other methods take
        listed = read_class_list(table)
        classes = in_class_list(classes, listed, "the samples", feedback or Feedback())
        return classes, Levels(classes.legend)
    found = {}
    for code, name, _ in classes.legend:
        named = _named(rows, name)
        if not classes.from_text and code in rows and (file or code > 100 or code in named):
            found[code] = code
        elif named:
            found[code] = named[0]
    if lacking := [c.name for c in classes.legend if c.code not in found]:
        if file:
            raise LandweaveError(
                f"The legend “{file.name}” lacks the classes {', '.join(lacking[:10])}: add "
                "them, or leave LEGEND empty."
            )
        return classes, Levels(classes.legend)
    renumber = classes.numbered and len(set(found.values())) == len(found)
    code_of = found if renumber else {code: code for code in found}
    own = {code_of[code]: rows[listed] for code, listed in found.items()}
    names = {code: row["name"] or str(code) for code, row in own.items()}
    names |= {
        code_of[c.code]: c.name
        for c in classes.legend
        if classes.from_text or not (file or c.name.isdigit())
    }
    chosen = {code_of[c.code]: c.colour for c in classes.legend if c.code in classes.coloured}
    listed_colours = {code: colour_in(row) for code, row in own.items() if row["colour"]}
    legend = Legend.named(names, chosen | listed_colours if file else listed_colours | chosen)
    classes = classes.recoded(code_of, legend) if renumber else replace(classes, legend=legend)
    return classes, Levels(legend, *_coarse([own[c.code] for c in legend], rows))


def _named(rows: dict[int, Row], name: str) -> list[int]:
    """The codes of the rows with this name, and then of those whose name begins with its words."""
    key, keys = name_key(name), {code: name_key(row["name"]) for code, row in rows.items()}
    alike = [code for code, own in keys.items() if f"{own} ".startswith(f"{key} ")]
    return sorted(alike, key=lambda code: keys[code] != key)


def _coarse(own: list[Row], rows: dict[int, Row]) -> tuple[Legend | None, Array | None]:
    """The first level is another row's code, or a name. A class without one stands for itself."""
    given = [row["level1"] or row["code"] for row in own]
    spare = itertools.count(max(rows) + 1)
    code_of = dict[str, int]()
    names = {}
    for text in given:
        if name_key(text) not in code_of:
            code = code_of[name_key(text)] = int(text) if text.isdecimal() else next(spare)
            names[code] = rows[code]["name"] if code in rows else text
    parents = np.array([code_of[name_key(text)] for text in given])
    if all(code == row.integer("code") for code, row in zip(parents, own, strict=True)):
        return None, None
    return Legend.named(names), parents
