"""Names for temporary outputs, which QGIS would all call OUTPUT."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..core.catalogue import Algorithm, Parameter
from .language import tr

_LONGEST = 60
_FILE_ENDING = re.compile(r"\.(tiff?|vrt|jp2|img|gpkg|shp|geojson|csv|zip|tar)$", re.IGNORECASE)


def output_name(entry: Algorithm, output: Parameter, inputs: Mapping[str, Any]) -> str:
    """Name an output after the title, or else after the first input layer."""
    title = " ".join(str(inputs.get("TITLE") or "").split())
    if title and output.name == "OUTPUT":
        return title
    subject = title or _first_layer(inputs) or tr(entry.title)
    return f"{subject[:_LONGEST]} - {tr(output.label)}"


def file_name(name: str, extension: str) -> str:
    """Make a name safe for a file on any system, and short enough for Windows' paths."""
    safe = re.sub(r"[^\w ,()-]+", "_", name)[:_LONGEST].strip()
    return f"{safe}.{extension}"


def _first_layer(inputs: Mapping[str, Any]) -> str:
    for value in inputs.values():
        layer = value[0] if isinstance(value, list) and value else value
        if isinstance(layer, dict) and layer.get("name"):
            return _FILE_ENDING.sub("", layer["name"])
    return ""
