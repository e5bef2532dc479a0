"""A legend as a table that a user wrote: what a map's codes mean, and which belong together."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..catalogue import Layer
from ..errors import LandweaveError
from ..tables.reading import Row, read_table
from .legend import MAX_CLASSES, Legend, name_key

_COLUMNS = {
    "code": ("value", "map code", "pixel value"),
    "name": ("class name", "label"),
    "class": ("class code", "new code"),
    "colour": ("color",),
}


@dataclass(frozen=True)
class Crosswalk:
    """The class that each of a map's codes stands for."""

    code_of: dict[int, int]
    legend: Legend


def read_crosswalk(file: Layer) -> Crosswalk:
    """Without a class number, codes of one name merge into the lowest of them."""
    rows: dict[int, Row] = {}
    for row in read_table(file, _COLUMNS, ["code"]):
        first = rows.setdefault(row.integer("code"), row)
        if first is not row:
            raise row.error(f"repeats the code {row['code']} of row {first.number}: keep one")
    numbered = any(re.fullmatch(r"[+−-]?\d[\d.,eE+]*", row["class"]) for row in rows.values())
    code_of, names, colours, lowest = {}, dict[int, str](), dict[int, str](), dict[str, int]()
    for code, row in sorted(rows.items()):
        name = row["name"] if numbered else row["class"] or row["name"]
        if not (numbered or name):
            raise row.error("has neither a name nor a class: give it one")
        target = row.integer("class") if numbered else lowest.setdefault(name_key(name), code)
        code_of[code] = target
        if name and name_key(names.setdefault(target, name)) != name_key(name):
            raise row.error(f"calls class {target} “{name}”, not “{names[target]}”: use one name")
        if colour := row["colour"].removeprefix("#").lower():
            if not re.fullmatch("[0-9a-f]{6}", colour):
                raise row.error(f"has the colour “{row['colour']}”: write it as #rrggbb")
            colours.setdefault(target, f"#{colour}")
    names = {code: str(code) for code in code_of.values()} | names
    if len(names) > MAX_CLASSES:
        raise LandweaveError(f"“{file.name}” has more than {MAX_CLASSES} classes: merge some.")
    return Crosswalk(code_of, Legend.named(names, colours))
