"""The classes that a QGIS style or colour map shows."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree  # nosec B405

from ..catalogue import Layer
from ..tables.sheets import MAX_BYTES
from .colours import parse_colour
from .legend import Legend, class_name, whole_number

_COPYING = 2  # seconds by which a copy of a map may be younger than the copy of its style
_RULE = re.compile(r"""\s*"?([^"=]+?)"?\s*=\s*(?:'((?:[^']|'')*)'|(-?\d+))\s*""")
_COLOUR_MAP_LINE = re.compile(
    r"\s*(-?[\d.]+)" + r"[, ]\s*(\d{1,3})" * 3 + r"(?:[, ]\s*\d{1,3}\b)?[, ]?(.*)"
)


class Entry(NamedTuple):
    value: str
    label: str
    colour: str | None


@dataclass(frozen=True)
class Style:
    entries: tuple[Entry, ...]
    field: str | None = None
    """The field by which a vector layer is drawn."""

    def legend(self) -> Legend:
        """Make a legend of the entries whose values are codes."""
        coded = {code: e for e in self.entries if (code := whole_number(e.value)) is not None}
        return Legend.named(
            {code: class_name(code, entry.label) for code, entry in coded.items()},
            {code: entry.colour for code, entry in coded.items() if entry.colour},
        )


def parse_style(xml: str | bytes) -> Style | None:
    """Parse the classes of a .qml file or of one renderer. None if it has none, or is damaged."""
    try:
        root = ElementTree.fromstring(xml)  # noqa: S314  # nosec B314
    except (ElementTree.ParseError, ValueError, LookupError):
        return None
    renderer = next(root.iter("renderer-v2"), None)
    style = _raster_style(root) if renderer is None else _vector_style(renderer)
    return style if style.entries else None


def parse_colour_map(text: str) -> Style | None:
    """Parse the lines "value, red, green, blue, alpha, label", as QGIS exports them."""
    lines = [line for line in text.splitlines() if not re.match(r"\s*(#|INTERPOLATION:|$)", line)]
    matches = [match for line in lines if (match := _COLOUR_MAP_LINE.fullmatch(line))]
    if not matches or len(matches) < len(lines):
        return None
    entries = []
    for m in matches:
        value, red, green, blue, label = m.group(1, 2, 3, 4, 5)
        entries.append(Entry(_plain(value), label, parse_colour(f"{red},{green},{blue}")))
    return Style(tuple(entries))


def style_of(layer: Layer) -> Style | None:
    """Find the style that QGIS shows the layer in, or would on opening its file."""
    if layer.style is not None:
        return parse_style(layer.style)
    if xml := _geopackage_style(layer):
        return parse_style(xml)
    file = _style_file(layer)
    return parse_style(file.read_bytes()) if file else None


def is_outdated(layer: Layer) -> bool:
    """Tell whether the .qml beside a file was saved for an earlier file of that name."""
    file = _style_file(layer)
    return file is not None and file.stat().st_mtime < Path(layer.path).stat().st_mtime - _COPYING


def _style_file(layer: Layer) -> Path | None:
    """Find the .qml beside a layer's file."""
    if not layer.file:
        return None
    beside = Path(layer.path).with_suffix(".qml")
    return beside if beside.is_file() and beside.stat().st_size <= MAX_BYTES else None


def _geopackage_style(layer: Layer) -> str | None:
    if not (layer.file and layer.path.lower().endswith(".gpkg")):
        return None
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    try:
        layers = pyogrio.list_layers(layer.path)
        if "layer_styles" not in layers[:, 0]:
            return None
        meta, _, _, columns = pyogrio.raw.read(layer.path, layer="layer_styles")
        first = next(name for name, geometry in layers if geometry)
        name = layer.options.get("layername", first)
        saved = dict(zip(meta["fields"], columns, strict=True))
        rows = zip(saved["f_table_name"], saved["useAsDefault"], saved["styleQML"], strict=True)
        styles = [(default == 1, xml) for table, default, xml in rows if table == name]
    except (DataSourceError, DataLayerError, KeyError, StopIteration):
        return None
    return max(reversed(styles), key=lambda row: row[0])[1] if styles else None


def _raster_style(root: ElementTree.Element) -> Style:
    items = list(root.iter("paletteEntry"))
    for shader in root.iter("colorrampshader"):
        stops = list(shader.iter("item"))
        # A ramp of measurements has labels such as "<= 5" or "10 m". One of classes has words.
        worded = all(
            re.search(r"[^\W\d]{2}", re.sub(r"^[<>=\s]*[-\d.,]+\s*\S*$", "", s.get("label", "")))
            for s in stops
        )
        if shader.get("colorRampType") == "EXACT" or worded:
            items += stops
    entries = []
    for item in items:
        value, colour = _plain(item.get("value", "")), parse_colour(item.get("color", ""))
        entries.append(Entry(value, item.get("label", ""), colour))
    return Style(tuple(entries))


def _vector_style(renderer: ElementTree.Element) -> Style:
    colours = {s.get("name"): _symbol_colour(s) for s in renderer.iterfind("symbols/symbol")}
    entries = []
    fields = {renderer.get("attr", "").strip('"')} - {""}
    for category in renderer.iterfind("categories/category"):
        values = [value.get("value", "") for value in category.iter("val")]  # merged categories
        label = category.get("label", "") if len(values) < 2 else ""
        for value in values or [category.get("value", "")]:
            if value.strip() and category.get("type") != "NULL":
                entries.append(Entry(_plain(value), label, colours.get(category.get("symbol"))))
    for rule in renderer.iterfind("rules//rule"):
        if match := _RULE.fullmatch(rule.get("filter", "")):
            fields.add(match[1])
            value = match[3] or match[2].replace("''", "'")
            label = "" if _RULE.fullmatch(rule.get("label", "")) else rule.get("label", "")
            entries.append(Entry(value, label, colours.get(rule.get("symbol"))))
    return Style(tuple(entries), fields.pop()) if len(fields) == 1 else Style(())


def _symbol_colour(symbol: ElementTree.Element) -> str | None:
    """Read the fill of a symbol's first layer, or its outline if it is hollow."""
    layer = symbol.find("layer")
    if layer is None:
        return None
    options = {o.get("name"): o.get("value", "") for o in layer.iterfind("Option/Option")}
    options |= {prop.get("k"): prop.get("v", "") for prop in layer.iterfind("prop")}
    fill = options.get("color", "")
    hollow = options.get("style") == "no" or fill.split(",")[3:4] == ["0"]
    outline = options.get("outline_color") or options.get("line_color", "")
    return parse_colour(outline if hollow or not fill else fill)


def _plain(value: str) -> str:
    """Drop empty decimals, as QGIS writes the 3 of a field of fractions as 3.000000."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", value.strip())
