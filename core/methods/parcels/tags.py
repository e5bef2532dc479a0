"""OpenStreetMap's tags, and the tables that turn them into widths and categories."""

from __future__ import annotations

import csv
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Mask
from ...catalogue import Layer
from ...errors import LandweaveError
from ...feedback import Feedback
from ...legends.legend import name_key
from ...tables.reading import read_table
from ...vector.layer import Vectors, texts_of

ANY = "*"
MAX_WIDTH = 1000
MAX_CATEGORIES = 100
_LINE_KEYS = ("highway", "railway", "waterway", "fclass")
_NO = ("", "no", "f", "false", "0", "0.0", "n")


def shipped(table: str) -> Layer:
    return Layer.at(str(Path(__file__).with_name("tables") / f"{table}.csv"))


def shipped_rows(table: str) -> list[list[str | int]]:
    rows = csv.reader(Path(shipped(table).path).read_text("utf-8").splitlines())
    return [[int(cell) if cell.isdecimal() else cell for cell in row] for row in rows]


def tag(vectors: Vectors, key: str) -> Array:
    """Each feature's value in lower case, or "". GDAL keeps the rarer tags in one field."""
    if found := vectors.find_field(key):
        return np.array(
            [
                re.sub(r"(?<=\d)\.0$", "", name_key(text)) if text else ""
                for text in texts_of(vectors.fields[found])
            ],
            object,
        )
    values = np.full(len(vectors.ids), "", object)
    pattern = re.compile(rf'"{re.escape(key)}"=>"([^"]*)"')
    for index, others in enumerate(vectors.fields.get("other_tags", ())):
        if others and (match := pattern.search(others)):
            values[index] = match[1].casefold()
    return values


def is_set(vectors: Vectors, key: str) -> Mask:
    return ~np.isin(tag(vectors, key), _NO)


def gives_labels(vectors: Vectors) -> Mask:
    """The features that land-use labels are often taken from, which must not become features."""
    return is_set(vectors, "landuse") | (tag(vectors, "leisure") == "park")


def read_widths(file: Layer | None) -> dict[str, float]:
    """The user's rows replace the built-in ones of their class."""
    columns = {
        "class": ("highway", "fclass", "type", "road class"),
        "width": ("width m", "metres", "meters"),
    }
    widths = read_widths(shipped("widths")) if file and file != shipped("widths") else {}
    own = set()
    for row in read_table(file or shipped("widths"), columns, ["class", "width"]):
        if (name := name_key(row["class"])) in own or not name:
            raise row.error(
                f"repeats the class “{name}”: keep one" if name else "has no class: give it one"
            )
        widths[name] = row.amount("width")
        own.add(name)
        if widths[name] > MAX_WIDTH:
            raise row.error(f"has a width over {MAX_WIDTH:,}: give it in metres")
    return widths


def line_classes(vectors: Vectors, field: str | None) -> Array:
    """From the user's field, or else from the tags. A layer that has neither is all of one
    class."""
    if field and vectors.find_field(field):
        return np.array([name or ANY for name in tag(vectors, field)], object)
    classes = np.where(tag(vectors, "natural") == "coastline", "coastline", "").astype(object)
    for key in _LINE_KEYS:
        classes = np.where(classes == "", tag(vectors, key), classes)
    return (
        classes
        if any(classes) or "other_tags" in vectors.fields
        else np.full(len(classes), ANY, object)
    )


def line_widths(
    vectors: Vectors,
    classes: Array,
    widths: dict[str, float],
    *,
    own_field: bool,
    feedback: Feedback,
) -> Array:
    """0 for what does not cut. An unknown tag is seldom a street, but a user's own class is."""
    other = widths[ANY] if own_field else 0
    if unknown := Counter(name for name in classes if name and name not in widths):
        listed = ", ".join(f"{name} ({count:,})" for name, count in unknown.most_common(8))
        outcome = f"are {other:g} m wide" if other else "do not cut"
        feedback.info(
            f"These kinds of line in “{vectors.name}” have no listed width, so they {outcome}: "
            f"{listed}."
        )
    return np.array([widths.get(name, other) for name in classes], float) * ~is_set(
        vectors, "tunnel"
    )


class Rule(NamedTuple):
    key: str
    values: list[str]
    category: str


def read_rules(file: Layer | None) -> list[Rule]:
    columns = {"key": ("tag", "field"), "values": ("value",), "category": ("group", "class")}
    rules, spelt = [], dict[str, str]()
    for row in read_table(file or shipped("categories"), columns, list(columns)):
        if not all(row[column] for column in columns):
            raise row.error(
                f"lacks its key, values or category: fill them in, with {ANY} for any value"
            )
        values = [name_key(row["values"]), *re.split(r"[\s,;|]+", name_key(row["values"]))]
        category = spelt.setdefault(name_key(row["category"]), row["category"])
        rules.append(Rule(row["key"].casefold(), values, category))
    return rules


def categories(vectors: Vectors, rules: list[Rule], field: str | None = None) -> Array:
    """Each feature's category, or "": from the user's field, or by the first rule that fits."""
    if field:
        spelt: dict[str, str] = {}
        found = [
            spelt.setdefault(name_key(text), " ".join(text.split()))
            for text in texts_of(vectors.field(field))
        ]
        if len(spelt) > MAX_CATEGORIES:
            raise LandweaveError(
                f"The field “{field}” of “{vectors.name}” has more than {MAX_CATEGORIES} values: "
                "group them with a table of CATEGORIES."
            )
        return np.array(found, object)
    tags = {key: tag(vectors, key) for key in {"fclass", *(rule.key for rule in rules)}}
    if any(tags["fclass"] == "building"):  # Geofabrik's buildings
        tags["building"] = tag(vectors, "type")
    found_in = np.full(len(vectors.ids), "", object)
    for key, values, category in reversed(rules):
        # Geofabrik's files keep a tag's value in fclass, whatever its key was.
        for given in (tags[key], tags["fclass"]):
            if (has := np.flatnonzero(given != "")).size:
                fits = [
                    v in values or (ANY in values and given is tags[key] and v != "no")
                    for v in given[has]
                ]
                found_in[has[fits]] = category
    if not any(rule.key == "landuse" or "park" in rule.values for rule in rules):
        found_in[gives_labels(vectors)] = ""
    return found_in
